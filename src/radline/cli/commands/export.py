"""`radline export`"""

from argparse import Namespace

from radline.cli.settings import settings_of
from radline.service.batch.exports import export_store


def run(options: Namespace) -> int:
    done = export_store(options.out, options.format, options.pseudonymise, settings_of(options))
    print(f"{done.patients} patient(s) written to {options.out}", *done.notices, sep="\n")
    return 0
