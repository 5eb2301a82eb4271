"""`radline attach`"""

import sys
from argparse import Namespace

from radline.domain.settings import load_settings
from radline.service.images.attachments import attach
from radline.tools.attached import NAMES


def run(options: Namespace) -> int:
    attachment = attach(options.patient, options.image, options.date, load_settings())
    for warning in attachment.warnings:
        print(f"radline: {warning}", file=sys.stderr)
    kind = NAMES[attachment.kind]
    print(
        f'Attached the {kind}, dated {attachment.date}. In chat, try "draft a report of the attached {kind}".'
    )
    return 0
