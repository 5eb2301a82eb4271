"""Trains and scores CT models."""

from pathlib import Path

from radline.domain.documents import Problem
from radline.domain.runs import Progress, Result
from radline.domain.settings import Settings
from radline.imaging.cpr_rag.bertscore import BertScore
from radline.imaging.cpr_rag.model import CprRag
from radline.imaging.cpr_rag.scoring import CtScores
from radline.imaging.cpr_rag.texts import keep_labelled_cases
from radline.imaging.cpr_rag.train import CprRagTraining
from radline.imaging.folder import claim
from radline.imaging.manifest import Manifest, hold_out, read_manifest
from radline.imaging.options import CtOptions
from radline.imaging.training import Trainer
from radline.imaging.trials import score_card, unseen
from radline.service.images.models import card_of, load_image_model


def train_ct(path: Path, folder: Path, options: CtOptions, progress: Progress) -> list[Problem] | None:
    """Resumes a stopped run of the same job. Returns the skipped rows, or None outside the main process."""
    keep_labelled_cases(manifest := read_manifest(path))
    hold_out(manifest)
    card = claim(folder, "ct")
    training = CprRagTraining(manifest, folder, card, options, trainer := Trainer(folder, options, progress))
    training.run()
    if not trainer.accelerator.is_main_process:
        return None
    if "index" in training.config.stages:
        model = CprRag(folder, training.card, options.encoder)
        score_card(folder, manifest, lambda cases: CtScores(model, cases, False, progress))
    if "generator" in training.config.stages:
        trainer.clear()
    return manifest.problems


def evaluate_ct(
    path: Path, compare: bool, settings: Settings, progress: Progress, bertscore: str | None = None
) -> tuple[list[Result], Manifest]:
    """`bertscore` names the text encoder of that score, which is left out without one."""
    keep_labelled_cases(manifest := read_manifest(path))
    manifest = unseen(manifest, card_of("ct", settings))
    scorer = BertScore(bertscore) if bertscore else None  # first, so that a wrong name costs no drafts
    scores = CtScores(load_image_model("ct", settings), manifest, compare, progress, scorer)
    return list(scores.results()), manifest
