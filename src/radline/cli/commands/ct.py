"""`radline ct`"""

import sys
from argparse import Namespace

from radline.cli.images import draft_each, report_problems, report_training, training_options
from radline.cli.progress import progress_bar
from radline.domain.extras import require
from radline.domain.settings import Settings, load_settings
from radline.imaging.options import PAPER_CT_ENCODER, CtOptions
from radline.service.images.models import card_of
from radline.tools.images import draft_ct_report
from radline.views.scores import print_scores
from radline.views.terminal import printable


def run(options: Namespace) -> int:
    require("imaging")
    settings = load_settings(llm=getattr(options, "llm", None), ct_model=getattr(options, "model", None))
    actions = {"train": _train, "report": _report, "eval": _evaluate, "simulate": _simulate}
    return actions[options.action](options, settings)


def _train(options: Namespace, settings: Settings) -> int:
    from radline.service.images.ct import train_ct

    is_chosen = "ct_encoder" in settings.model_fields_set
    encoder = PAPER_CT_ENCODER if options.recipe == "paper" and not is_chosen else settings.ct_encoder
    choices = training_options(CtOptions, options, encoder=encoder, generator=settings.ct_generator)
    with progress_bar() as progress:
        problems = train_ct(options.manifest, options.out, choices, progress)
    return 0 if problems is None else report_training(options.out, problems)


def _report(options: Namespace, settings: Settings) -> int:
    return draft_each("ct", draft_ct_report, options, settings)


def _evaluate(options: Namespace, settings: Settings) -> int:
    from radline.service.images.ct import evaluate_ct

    with progress_bar() as progress:
        results, manifest = evaluate_ct(
            options.manifest, not options.quick, settings, progress, options.bertscore
        )
    print_scores(results, options.json)
    trained = f" It was trained on {card.trained_on}." if (card := card_of("ct", settings)) else ""
    print(
        printable(f"{len(manifest.cases):,} scan(s) of patients whom the model never saw.{trained}").plain,
        file=sys.stderr,
    )
    return report_problems(manifest.problems)


def _simulate(options: Namespace, settings: Settings) -> int:
    from radline.imaging.cpr_rag.simulation import simulate

    with progress_bar() as progress:
        manifest = simulate(options.out, options.reports, options.cases, options.seed, progress)
    print(f"Wrote {options.cases} simulated scan(s) and {manifest}")
    return 0
