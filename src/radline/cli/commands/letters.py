"""`radline letters`"""

import sys
from argparse import Namespace

from radline.cli.settings import settings_of
from radline.cli.talking import say
from radline.service.letters import copy_templates, write_letter
from radline.views.terminal import printable


def run(options: Namespace) -> int:
    if options.action == "templates":
        written = copy_templates(options.folder)
        print(f"{len(written)} template(s) written. Edit them, and set RADLINE_LETTERS={options.folder}")
        return 0
    settings = settings_of(options)
    letter = write_letter(
        options.patient, options.to, settings, item_ids=options.item, by=options.by, preview=options.preview
    )
    sys.stderr.writelines(f"{printable(notice).plain}\n" for notice in letter.notices)
    say(*letter.text.splitlines())
    return 0
