"""`radline forget`"""

import sys
from argparse import Namespace

from radline.cli.progress import progress_bar
from radline.domain.errors import InputError
from radline.domain.settings import load_settings
from radline.service.forget import forget_patient


def run(options: Namespace) -> int:
    def confirm(what: str) -> bool:
        if not options.yes and not sys.stdin.isatty():
            raise InputError("Add --yes to forget a patient without being asked.")
        return options.yes or input(f"Remove this patient's {what} for good? [y/N] ").lower() in ("y", "yes")

    with progress_bar() as progress:
        is_done = forget_patient(options.patient, load_settings(), confirm, progress, options.model)
    print(
        "Forgotten. Output folders, your input files and a model's weights are as they were."
        if is_done
        else "Nothing removed."
    )
    return 0
