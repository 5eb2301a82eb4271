"""`radline forget`"""

import sys
from argparse import Namespace

from radline.cli.progress import progress_bar
from radline.domain.errors import InputError
from radline.domain.settings import load_settings
from radline.service.forget import configured_folders, forget_patient


def run(options: Namespace) -> int:
    def confirm(what: str) -> bool:
        if not options.yes and not sys.stdin.isatty():
            raise InputError("Add --yes to forget a patient without being asked.")
        return options.yes or input(f"Remove this patient's {what} for good? [y/N] ").lower() in ("y", "yes")

    with progress_bar() as progress:
        is_done = forget_patient(
            options.patient, settings := load_settings(), confirm, progress, options.model
        )
    print(
        "Forgotten. Output folders, your input files and a model's weights are as they were."
        if is_done
        else "Nothing removed."
    )
    for name in (name for name, folder in configured_folders(settings).items() if is_done and not folder):
        print(f"radline: {name} is no finished model folder, so it was not purged.", file=sys.stderr)
    return 0
