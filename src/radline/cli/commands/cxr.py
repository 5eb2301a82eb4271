"""`radline cxr`"""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from radline.cli.images import draft_each, read_each, report_problems, report_training, training_options
from radline.cli.progress import progress_bar
from radline.domain.errors import InputError
from radline.domain.extras import require
from radline.domain.images import ImageResult
from radline.domain.settings import Settings, load_settings
from radline.imaging.interface import Image, ImageModel
from radline.imaging.options import CxrOptions
from radline.readers.inputs import find_files
from radline.tools.images import ask_cxr, classify_cxr, draft_cxr_report
from radline.views.scores import print_scores

_BATCH = 16


def run(options: Namespace) -> int:
    require("imaging")
    settings = load_settings(llm=options.llm, cxr_model=getattr(options, "model", None))
    actions = {"train": _train, "report": _report, "ask": _ask, "classify": _classify, "eval": _evaluate}
    return actions[options.action](options, settings)


def _train(options: Namespace, settings: Settings) -> int:
    from radline.service.images.cxr import train_cxr

    choices = training_options(CxrOptions, options, encoder=settings.cxr_encoder)
    with progress_bar() as progress:
        problems = train_cxr(options.manifest, options.out, choices, settings, progress)
    return 0 if problems is None else report_training(options.out, problems)


def _report(options: Namespace, settings: Settings) -> int:
    draft = partial(
        draft_cxr_report,
        indication=options.indication,
        questions=options.question,
        extra_questions=options.add_question,
        precedents=options.precedents,
    )
    return draft_each("cxr", draft, options, settings)


def _ask(options: Namespace, settings: Settings) -> int:
    def answer(images: list[Image], model: ImageModel) -> list[ImageResult]:
        return [ask_cxr(images[0], model, options.question, options.indication)]

    return read_each("cxr", [options.image], answer, options, settings)


def _classify(options: Namespace, settings: Settings) -> int:
    options.json = True
    paths = [path for given in options.images for path in _files(given)]
    return read_each("cxr", paths, classify_cxr, options, settings, _BATCH if settings.cxr_model else 1)


def _files(given: str) -> list[Path]:
    """Expands a folder or glob. A name that matches nothing is kept, so that only it is refused."""
    try:
        return find_files([given])
    except InputError:
        return [Path(given)]


def _evaluate(options: Namespace, settings: Settings) -> int:
    from radline.service.images.cxr import evaluate_cxr

    plot = options.out / "roc.png"
    with progress_bar() as progress:
        results, manifest = evaluate_cxr(
            options.manifest, plot, not options.quick, options.radgraph, settings, progress
        )
    print_scores(results, options.json)
    notes = [f"{len(manifest.cases):,} image(s) of patients whom the model never saw."]
    if any(not case.report and case.labels is not None for case in manifest.cases):
        notes.append("Where a row has no report, its reference was composed from its labels.")
    if results[0].table == "classes":
        notes.append(f"ROC curves are in {plot}")
    print(*notes, file=sys.stderr)
    return report_problems(manifest.problems)
