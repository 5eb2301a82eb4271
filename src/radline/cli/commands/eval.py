"""`radline eval`"""

import sys
from argparse import Namespace
from pathlib import Path

from radline.cli.settings import settings_of
from radline.domain.extras import require
from radline.eval.gold import read_gold, read_histories, read_timelines
from radline.views.scores import print_scores


def run(options: Namespace) -> int:
    require("eval")
    from radline.eval.experiments import Experiments, score_given

    settings = settings_of(options)
    golds = [read_gold(Path(path), settings.organs) for path in options.golds]
    beside = [Path(options.golds[0]).with_name(f"reports.{suffix}") for suffix in ("csv", "jsonl")]
    histories = read_histories(Path(options.reports or next(filter(Path.exists, beside), beside[0])), golds)
    if options.timelines:
        print_scores(score_given(golds, read_timelines(Path(options.timelines)), histories), options.json)
        return 0
    experiments = Experiments(golds, histories, settings)
    print_scores(experiments.grid() if options.grid else experiments.configured(), options.json)
    if usage := experiments.builder.models.take_usage():
        print(
            f"{usage['calls']} call(s); {experiments.failures} step(s) failed and scored as empty.",
            file=sys.stderr,
        )
    return 1 if experiments.failures else 0
