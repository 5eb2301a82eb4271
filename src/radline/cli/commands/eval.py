"""`radline eval`"""

import sys
from argparse import Namespace
from pathlib import Path

from radline.cli.settings import settings_of
from radline.domain.errors import InputError
from radline.domain.extras import require
from radline.eval.gold import read_gold, read_histories, read_timelines
from radline.eval.spans import read_marked
from radline.views.scores import print_scores
from radline.views.terminal import printable


def run(options: Namespace) -> int:
    require("eval")
    from radline.eval.experiments import Experiments, score_given, score_marked

    if options.spans and options.grid:
        raise InputError("--grid needs gold timelines, so it cannot go with --spans.")
    settings, paths = settings_of(options), [Path(path) for path in options.golds]
    beside = [paths[0].with_name(f"reports.{suffix}") for suffix in ("csv", "jsonl")]
    reports = Path(options.reports or next(filter(Path.exists, beside), beside[0]))
    given = read_timelines(Path(options.timelines)) if options.timelines else None
    if options.spans:
        files, histories = read_marked(paths, reports)
        if unread := sorted({one.report_id for file in files for one in file if not one.patient_id}):
            note = f"{len(unread)} labelled report(s), such as {unread[0]}, were not read from {reports}"
            print(printable(f"{note}; their findings count as missed.").plain, file=sys.stderr)
        if given:
            print_scores([score_marked(files, given, settings.organs)], options.json)
            return 0
        experiments = Experiments([], histories, settings)
        print_scores([score_marked(files, experiments.timelines(), settings.organs)], options.json)
    else:
        golds = [read_gold(path, settings.organs) for path in paths]
        histories = read_histories(reports, golds)
        if given:
            print_scores(score_given(golds, given, histories), options.json)
            return 0
        experiments = Experiments(golds, histories, settings)
        print_scores(experiments.grid() if options.grid else experiments.configured(), options.json)
    if usage := experiments.builder.models.take_usage():
        print(
            f"{usage['calls']} call(s); {experiments.failures} step(s) failed and scored as empty.",
            file=sys.stderr,
        )
    return 1 if experiments.failures else 0
