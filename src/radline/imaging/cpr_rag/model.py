"""A trained CPR-RAG model: it reads each organ, retrieves its precedent, and drafts from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import torch
from safetensors.torch import load_model
from torch import Tensor

from radline.domain.errors import InputError, SettingsError
from radline.domain.images import ImageReading, Precedent
from radline.domain.reports import Frozen
from radline.imaging.cpr_rag.encoders import volume_encoder
from radline.imaging.cpr_rag.generator import Generator, Wording, compressed
from radline.imaging.cpr_rag.organs import ORGAN_LABELS, OrganReader
from radline.imaging.cpr_rag.retrieval import Query, Retriever, Search, context_of, refined
from radline.imaging.cpr_rag.texts import NORMAL, tidied, without_outline
from radline.imaging.encoder import Preprocessing
from radline.imaging.folder import ENCODER, WEIGHTS, Card
from radline.imaging.interface import PLUG_IN, Image, ImageRequest
from radline.imaging.labels.ct_rate import ORGANS
from radline.imaging.precedents import Precedents
from radline.imaging.runtime import best_device

LONGEST_REPORT = {False: 384, True: 768}
"""In tokens, keyed by `Config.is_whole`."""
_BORROWED_WORDING = (
    "The wording, with any side or lobe, follows other patients' reports, less their sizes and dates."
)
_SIMULATED = "The model was trained on simulated phantoms, so this says nothing of a real patient."


class Writer(Protocol):
    """Drafts from retrieved text and probabilities, for a model with no generator."""

    name: str

    def __call__(self, context: Mapping[str, str], organs: Mapping[str, Mapping[str, float]]) -> str: ...


class Config(Frozen):
    encoder: str
    optics: Preprocessing | None
    tokens: int
    width: int
    is_whole: bool
    """Whether it learned whole reports, and not only a sentence for each finding."""
    is_simulated: bool
    stages: dict[str, str]
    """The finished training stages, each with a hash of its data and options."""
    smoothing: float = 1
    generator: str | None = None
    revision: str | None = None
    reads_context: bool = True
    wording: Wording = "brief"


@dataclass(frozen=True)
class Scan:
    """All that is kept of a volume once it is encoded."""

    visual: Tensor
    query: Query

    @property
    def organs(self) -> dict[str, dict[str, float]]:
        return {
            organ: {name: self.query.probabilities[name] for name in names} for organ, names in ORGANS.items()
        }


@torch.no_grad()
def queries_of(reader: OrganReader, features: Tensor, patients: Sequence[Sequence[str]]) -> list[Query]:
    embeddings, logits = reader(features)
    rows = zip(embeddings.cpu().numpy(), logits.sigmoid().tolist(), patients, strict=True)
    return [
        Query(vectors, dict(zip(ORGAN_LABELS, chances, strict=True)), own) for vectors, chances, own in rows
    ]


def load_reader(folder: Path, config: Config, device: torch.device) -> OrganReader:
    reader = OrganReader(config.tokens, config.width)
    load_model(reader, folder / WEIGHTS)
    return reader.to(device).eval()


def encoder_source(folder: Path, config: Config, allowed: str) -> str | Path:
    """A folder may come from anywhere, so it never gets to choose code to run."""
    if not config.encoder.startswith(PLUG_IN):
        return folder / ENCODER
    if config.encoder != allowed:
        raise SettingsError(
            f"This model needs its own encoder; set RADLINE_CT_ENCODER={config.encoder} to run it."
        )
    return allowed


class CprRag:
    def __init__(self, folder: Path, card: Card, allowed_encoder: str, writer: Writer | None = None) -> None:
        self.folder, self.card, self.config = folder, card, Config.model_validate(card.config)
        if "index" not in self.config.stages:
            raise InputError(f"{folder} has no index yet; run `radline ct train` with --stage index.")
        self.device, self._writer = best_device(), writer
        self._retriever: Retriever | None = None
        source = encoder_source(folder, self.config, allowed_encoder)
        self._encoder = volume_encoder(source, self.config.optics, self.device)
        self._reader = load_reader(folder, self.config, self.device)

    def __call__(self, requests: Sequence[ImageRequest]) -> list[ImageReading]:
        return [self._draft(self.examine(request.image)) for request in requests]

    @torch.inference_mode()
    def examine(self, image: Image) -> Scan:
        features = self._encoder(torch.from_numpy(image.pixels)[None].to(self.device))
        (query,) = queries_of(self._reader, features, [list(map(self.card.pseudonym, image.patient_ids))])
        return Scan(compressed(self._reader.standardise(features[0])).cpu(), query)

    @property
    def retriever(self) -> Retriever:
        precedents = Precedents.load(self.folder)
        if self._retriever is None or self._retriever.precedents is not precedents:
            self._retriever = Retriever(precedents, self.config.smoothing)
        return self._retriever

    def write(self, scans: Sequence[Scan], precedents: Sequence[Sequence[Precedent]]) -> list[str]:
        is_outlined = bool(self.config.generator) and not self.config.is_whole
        contexts = [context_of(found, is_outlined) for found in precedents]
        if self.config.generator:
            visual = torch.stack([scan.visual for scan in scans]).to(self.device)
            texts = self._generator.write(
                visual, contexts if self.config.reads_context else [{}] * len(scans)
            )
        elif self._writer:
            texts = [
                self._writer(context, scan.organs) for scan, context in zip(scans, contexts, strict=True)
            ]
        else:
            texts = [" ".join(context.values()) or NORMAL for context in contexts]
        return [tidied(without_outline(text) if is_outlined else text) for text in texts]

    def _draft(self, scan: Scan) -> ImageReading:
        precedents = refined(self.retriever.retrieve([scan.query], Search())[0])
        how = (
            f"{self._writer.name} wrote the text"
            if self._writer
            else "the retrieved findings are listed as they are"
        )
        notes = {
            _SIMULATED: self.config.is_simulated,
            f"The model has no generator, so {how}.": not self.config.generator,
            _BORROWED_WORDING: True,
        }
        (report,) = self.write([scan], [precedents])
        return ImageReading(
            trained_on=self.card.trained_on,
            report=report or "The generator wrote nothing.",
            probabilities=dict(scan.query.probabilities),
            organs=scan.organs,
            precedents=tuple(precedents) if self.config.reads_context else None,
            warnings=tuple(note for note, holds in notes.items() if holds),
        )

    @cached_property
    def _generator(self) -> Generator:
        config = self.config
        longest = LONGEST_REPORT[config.is_whole]
        generator = Generator.trained(
            self.folder, config.generator or "", config.revision, config.width, longest, config.wording
        )
        return generator.to(self.device)
