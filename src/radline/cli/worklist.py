"""`radline worklist`"""

import sys
from argparse import Namespace
from pathlib import Path

from radline.domain.errors import InputError
from radline.domain.settings import load_settings
from radline.domain.worklists import Worklist
from radline.records.writing import replacing
from radline.service.worklist import worklist
from radline.views.spreadsheets import csv_file, xlsx_file
from radline.views.terminal import printable
from radline.views.worklist import HEADER, dateline, worklist_json, worklist_lines, worklist_rows


def run(options: Namespace) -> int:
    if options.out and options.out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError("--out takes a .csv or .xlsx file.")
    found = worklist(options.as_of, load_settings())
    if options.out:
        _write(found, options.out)
        print(f"{len(found.patients)} patient(s) written to {options.out}", file=sys.stderr)
    if options.json or options.out:
        print(dateline(found), file=sys.stderr)
        sys.stdout.writelines(f"{line}\n" for line in worklist_json(found) if options.json)
    else:
        sys.stdout.writelines(f"{printable(line).plain}\n" for line in worklist_lines(found))
    return 0


def _write(found: Worklist, path: Path) -> None:
    header, rows = list(HEADER), worklist_rows(found)
    with replacing(path) as partial:
        if path.suffix.lower() == ".csv":
            with csv_file(partial, header) as add:
                list(map(add, rows))
        else:
            with xlsx_file(partial) as book:
                list(map(book.sheet("worklist", header), rows))
