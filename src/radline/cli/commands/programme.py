"""`radline programme`"""

from argparse import Namespace
from collections.abc import Iterable

from radline.cli.printing import print_lines
from radline.cli.settings import settings_of
from radline.domain.errors import InputError
from radline.domain.reports import Frozen
from radline.service.programme import programme, programme_patients
from radline.views.programme import cases_lines, programme_lines


def run(options: Namespace) -> int:
    settings = settings_of(options)
    period = {name: getattr(options, name) for name in ("since", "until", "as_of")}
    if options.list:
        cases = programme_patients(
            options.list, options.value, settings, kind=options.kind, limit=None, **period
        )
        _show(cases, cases_lines(cases), options)
    elif options.value or options.kind:
        raise InputError("--class and --kind narrow a list of patients, so give --list MEASURE too.")
    else:
        figures = programme(settings=settings, **period)
        _show(figures, programme_lines(figures), options)
    return 0


def _show(found: Frozen, lines: Iterable[str], options: Namespace) -> None:
    if options.json:
        print(found.model_dump_json())
    else:
        print_lines(lines)
