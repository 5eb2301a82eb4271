"""`radline audit`"""

from argparse import Namespace

from radline.cli.printing import print_lines
from radline.cli.settings import settings_of
from radline.domain.audit import AuditLine
from radline.domain.dates import minute
from radline.service.audit import audit_lines


def run(options: Namespace) -> int:
    is_empty = True
    for line in audit_lines(settings_of(options), options.patient, options.by):
        is_empty = False
        if options.json:
            print(line.model_dump_json())
        else:
            print_lines([_words(line)])
    if is_empty and not options.json:
        print("The access log has no such line.")
    return 0


def _words(line: AuditLine) -> str:
    whom = line.patient_id or f"{line.patients:,} patients"
    return f"{minute(line.signed.at)}  {line.signed.by}  {line.what}: {whom}"
