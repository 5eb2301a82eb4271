"""`radline forget`"""

import sys
from argparse import Namespace

from radline.cli.progress import progress_bar
from radline.cli.settings import settings_of
from radline.cli.talking import confirm
from radline.service.forget import configured_folders, forget_patient


def run(options: Namespace) -> int:
    def agrees(what: str) -> bool:
        return confirm(options, "forget a patient", f"Remove this patient's {what} for good?")

    with progress_bar() as progress:
        is_done = forget_patient(
            options.patient, settings := settings_of(options), agrees, progress, options.model
        )
    print(
        "Forgotten. Output folders, your input files and a model's weights are as they were."
        if is_done
        else "Nothing removed."
    )
    for name in (name for name, folder in configured_folders(settings).items() if is_done and not folder):
        print(f"radline: {name} is no finished model folder, so it was not purged.", file=sys.stderr)
    return 0
