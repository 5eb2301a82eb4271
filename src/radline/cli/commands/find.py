"""`radline find`"""

from argparse import Namespace

from radline.cli.printing import print_lines
from radline.cli.settings import settings_of
from radline.domain.cohorts import Filter
from radline.service.find import find
from radline.views.found import found_lines


def run(options: Namespace) -> int:
    given = {name: value for name in Filter.model_fields if (value := getattr(options, name))}
    page = {"offset": options.offset, "limit": None if options.all else options.limit}
    found = find(
        options.question, settings_of(options), as_of=options.as_of, unsure=options.unsure, **page, **given
    )
    if options.json:
        print(found.model_dump_json())
    else:
        print_lines(found_lines(found))
    return 0
