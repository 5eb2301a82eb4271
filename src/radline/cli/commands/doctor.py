"""`radline doctor`"""

from argparse import Namespace

from radline.domain.extras import EXTRAS, install_command, is_installed
from radline.domain.settings import load_settings
from radline.service.doctor import examine, try_models


def run(options: Namespace) -> int:
    settings = load_settings(llm=options.llm)
    print("Settings")
    for name, value in settings.shown().items():
        written = str(value).lower() if isinstance(value, bool) else value
        print(f"  RADLINE_{name.upper():<17}{written or '-'}")
    print("Extras")
    for extra in EXTRAS:
        state = "installed" if is_installed(extra) else f"not installed: {install_command(extra)}"
        print(f"  {extra:<10}{state}")
    print("Models", flush=True)
    checks = list(try_models(settings))
    for check in checks:
        print(f"  {'ok' if check.passed else 'FAILED':<8}{check.model}: {check.detail}")
    if not all(check.passed for check in checks):
        return 1
    if lead := examine(settings):
        print(f"Exam\n  {lead}")
    return 0
