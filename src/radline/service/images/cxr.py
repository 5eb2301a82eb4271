"""Trains and scores X-ray models."""

from pathlib import Path

from radline.domain.documents import Problem
from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.images import Pair
from radline.domain.runs import Progress, Result
from radline.domain.settings import BUILT_IN, Settings
from radline.imaging.folder import claim, read_card
from radline.imaging.labels.topics import report_pairs
from radline.imaging.manifest import Manifest, hold_out, read_manifest
from radline.imaging.options import CxrOptions
from radline.imaging.qrad.model import QRad
from radline.imaging.qrad.scoring import CxrScores
from radline.imaging.qrad.train import QRadTraining
from radline.imaging.training import Trainer
from radline.imaging.trials import score_card, unseen
from radline.models.radgraph import radgraph_scorer
from radline.service.images.models import card_of, load_image_model
from radline.store.writing import replacing
from radline.views.roc import draw_roc


def train_cxr(
    path: Path, folder: Path, options: CxrOptions, settings: Settings, progress: Progress
) -> list[Problem] | None:
    """Resumes a stopped run of the same job. Returns the skipped rows, or None outside the main process."""
    hold_out(manifest := read_manifest(path))
    job = digest(manifest.fingerprint(), options.fingerprint(), settings.llm)
    card = claim(folder, "cxr")
    if card and card.job != job:
        raise InputError(f"{folder} holds a model of other data or options; give --out another folder.")
    trainer = Trainer(folder, options, progress)
    trainer.job = job
    if card is None:
        training = QRadTraining(manifest, options, trainer)
        training.run(folder, _converted(manifest, settings, options.cache or trainer.work, trainer))
    if not trainer.accelerator.is_main_process:
        return None
    model = QRad(folder, read_card(folder))
    score_card(folder, manifest, lambda cases: CxrScores(model, cases, False, progress))
    trainer.clear()
    return manifest.problems


def _converted(manifest: Manifest, settings: Settings, cache: Path, trainer: Trainer) -> list[list[Pair]]:
    reports = [case.report if case.split == "train" else "" for case in manifest.cases]
    if settings.llm == BUILT_IN or not any(reports):
        return [report_pairs(report) for report in reports]
    from radline.agents.images.report_questions import LlmConverter

    with trainer.accelerator.main_process_first():  # the others then find every answer in the cache
        return LlmConverter(settings, cache).convert_all(reports, trainer.progress)


def evaluate_cxr(
    path: Path, plot: Path, compare: bool, with_radgraph: bool, settings: Settings, progress: Progress
) -> tuple[list[Result], Manifest]:
    manifest = unseen(read_manifest(path), card_of("cxr", settings))
    radgraph = radgraph_scorer() if with_radgraph else None
    scores = CxrScores(load_image_model("cxr", settings), manifest, compare, progress)
    results = list(scores.results(radgraph))
    if not results:
        raise manifest.refusal("it has no labels, reports or answers that this model can be scored on")
    if results[0].table == "classes":
        with replacing(plot) as partial:
            draw_roc(partial, *scores.curves()[:3])
    return results, manifest
