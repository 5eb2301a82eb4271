"""An evaluation's tables in the terminal."""

import json
from collections.abc import Iterable
from itertools import groupby

from radline.domain.runs import Result
from radline.views.terminal import printable

_ROW_WIDTH = 42
_MOST_COLUMNS = 16


def print_scores(results: Iterable[Result], as_json: bool) -> None:
    """Prints each row as it arrives, since a grid on a local model takes hours."""
    for (table, _), rows in groupby(results, key=lambda result: (result.table, list(result.scores))):
        for number, (_, row, scores) in enumerate(rows):
            if as_json:
                print(json.dumps({"table": table, "row": row, **scores}), flush=True)
                continue
            if len(scores) > _MOST_COLUMNS:
                print(f"\n{table}: {printable(row).plain}")
                for name, value in scores.items():
                    print(f"  {name:<{_ROW_WIDTH - 2}}  {value:>6g}", flush=True)
                continue
            if number == 0:
                print(f"\n{table:<{_ROW_WIDTH}}", *(f"{name:>6}" for name in scores), sep="  ")
            print(
                f"  {printable(row).plain:<{_ROW_WIDTH - 2}}",
                *(f"{value:>{max(6, len(name))}g}" for name, value in scores.items()),
                sep="  ",
                flush=True,
            )
