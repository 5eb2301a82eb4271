"""`radline eval`"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from radline.domain.settings import load_settings
from radline.eval.experiments import Experiments, Result, score_given
from radline.eval.gold import read_histories, read_timelines

_ROW_WIDTH = 42


def run(options: Namespace) -> int:
    golds = [read_timelines(Path(path)) for path in options.golds]
    histories = read_histories(
        Path(options.reports or Path(options.golds[0]).with_name("reports.csv")), golds
    )
    if options.timelines:
        _show(score_given(golds, read_timelines(Path(options.timelines)), histories), options.json)
        return 0
    experiments = Experiments(golds, histories, load_settings(llm=options.llm))
    _show(experiments.grid() if options.grid else experiments.configured(), options.json)
    if usage := experiments.builder.models.take_usage():
        print(
            f"{usage['calls']} call(s); {experiments.failures} step(s) failed and scored as empty.",
            file=sys.stderr,
        )
    return 1 if experiments.failures else 0


def _show(results: Iterable[Result], as_json: bool) -> None:
    """Row by row, since a grid on a local model takes hours."""
    for table, rows in groupby(results, key=lambda result: result.table):
        for number, (_, row, scores) in enumerate(rows):
            if as_json:
                print(json.dumps({"table": table, "row": row, **scores}), flush=True)
                continue
            if number == 0:
                print(f"\n{table:<{_ROW_WIDTH}}", *(f"{name:>6}" for name in scores), sep="  ")
            print(
                f"  {row:<{_ROW_WIDTH - 2}}",
                *(f"{value:>{max(6, len(name))}g}" for name, value in scores.items()),
                sep="  ",
                flush=True,
            )
