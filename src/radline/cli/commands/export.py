"""`radline export`"""

from argparse import Namespace

from radline.domain.settings import load_settings
from radline.service.batch.exports import export_store


def run(options: Namespace) -> int:
    patients = export_store(options.out, options.format, options.pseudonymise, load_settings())
    print(f"{patients} patient(s) written to {options.out}")
    return 0
