"""`radline attach`"""

import sys
from argparse import Namespace

from radline.cli.settings import settings_of
from radline.domain.dates import day
from radline.domain.images import IMAGE_NAMES
from radline.service.images.attachments import attach


def run(options: Namespace) -> int:
    attachment = attach(options.patient, options.image, options.date, settings_of(options))
    for warning in attachment.warnings:
        print(f"radline: {warning}", file=sys.stderr)
    kind = IMAGE_NAMES[attachment.kind]
    print(
        f"Attached the {kind}, dated {day(attachment.date)}."
        f' In chat, try "draft a report of the attached {kind}".'
    )
    return 0
