"""`radline export`"""

from argparse import Namespace

from radline.domain.settings import load_settings
from radline.service.batch.exports import export_store


def run(options: Namespace) -> int:
    done = export_store(options.out, options.format, options.pseudonymise, load_settings())
    print(f"{done.patients} patient(s) written to {options.out}", *done.notices, sep="\n")
    return 0
