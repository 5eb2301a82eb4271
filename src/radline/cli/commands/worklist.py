"""`radline worklist`"""

import sys
from argparse import Namespace

from radline.cli.settings import settings_of
from radline.domain.errors import InputError
from radline.service.worklist import worklist, write_worklist
from radline.views.terminal import printable
from radline.views.worklist import dateline, worklist_json, worklist_lines


def run(options: Namespace) -> int:
    if options.out and options.out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError("--out takes a .csv or .xlsx file.")
    found = worklist(options.as_of, settings_of(options), options.all)
    if options.out:
        write_worklist(found, options.out)
        print(f"{len(found.patients)} patient(s) written to {options.out}", file=sys.stderr)
    if options.json or options.out:
        print(dateline(found), file=sys.stderr)
        sys.stdout.writelines(f"{line}\n" for line in worklist_json(found) if options.json)
    else:
        sys.stdout.writelines(f"{printable(line).plain}\n" for line in worklist_lines(found))
    return 0
