"""A model's folder: its card, its weights, and who it was trained on."""

import hmac
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from radline.domain.errors import InputError
from radline.domain.images import NOTICE, ImageKind
from radline.domain.reports import Frozen
from radline.store.writing import replacing

FORMAT = 2
CARD, WORK, WEIGHTS, ENCODER = "model.json", "work", "model.safetensors", "encoder"
_TITLES = {"cxr": "QRad chest X-ray model", "ct": "CPR-RAG chest CT model"}


class _Version(Frozen):
    """Read before the rest of a card, whose other fields a newer format may have changed."""

    format: int = FORMAT


class Card(_Version):
    """A model's description and settings. It is saved last, so a folder with a card holds a whole model."""

    kind: ImageKind
    trained_on: str
    job: str = ""
    """A hash of the data and the options."""
    config: dict[str, Any]
    scored_on: str = ""
    scores: dict[str, float] = Field(default_factory=dict)
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    patients: tuple[str, ...] = ()
    """Pseudonyms of the patients in the training and validation data."""

    def pseudonym(self, name: object) -> str:
        return hmac.new(self.salt.encode(), str(name).encode(), "sha256").hexdigest()[:16]

    def with_patients(self, patient_ids: Iterable[str]) -> "Card":
        return self.model_copy(
            update={"patients": tuple(sorted({*self.patients, *map(self.pseudonym, patient_ids)}))}
        )

    def with_scores(self, scored_on: str, scores: Mapping[str, float]) -> "Card":
        return self.model_copy(update={"scored_on": scored_on, "scores": dict(scores)})

    def save(self, folder: Path) -> None:
        with replacing(folder / "README.md") as partial:
            partial.write_text(self._markdown(), "utf-8")
        with replacing(folder / CARD) as partial:
            partial.write_text(self.model_dump_json(indent=1), "utf-8")

    def _markdown(self) -> str:
        rows = "".join(f"| {name} | {value:.3f} |\n" for name, value in self.scores.items())
        scores = f"On {self.scored_on}.\n\n| Measure | Value |\n|---|---|\n{rows}" if rows else "None yet.\n"
        return (
            f"# {_TITLES[self.kind]}\n\nMade by `radline {self.kind} train`. Each output says: {NOTICE}\n\n"
            "Treat this folder as patient data. Its index holds sentences of the training reports, and its"
            " weights can repeat them.\n\n"
            f"## Training data\n\n{self.trained_on[0].upper()}{self.trained_on[1:]}.\n\n## Scores\n\n{scores}"
        )


def find_folder(name: str) -> Path:
    """A folder, or else a model on the Hugging Face hub."""
    if (path := Path(name).expanduser()).is_dir():
        return path
    if name.count("/") != 1 or path.is_absolute() or path.parent.is_dir():
        raise InputError(f"There is no model folder {name}.")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name))
    except Exception:  # the hub's client has many errors, and no common base for them
        raise InputError(f"{name} is no folder here, and the model hub does not give it.") from None


def read_card(folder: Path, kind: ImageKind | None = None) -> Card:
    try:
        saved = (folder / CARD).read_bytes()
        if _Version.model_validate_json(saved).format > FORMAT:
            raise InputError(f"{folder} was written by a newer Radline; upgrade to open it.")
        card = Card.model_validate_json(saved)
    except (OSError, ValidationError):
        if (folder / WORK).is_dir():
            raise InputError(f"The training of {folder} is unfinished; its command carries on.") from None
        raise InputError(f"{folder} is not a Radline model: it has no readable {CARD}.") from None
    if kind and card.kind != kind:
        raise InputError(f"{folder} is a model for `radline {card.kind}`.")
    return card


def claim(folder: Path, kind: ImageKind) -> Card | None:
    """Makes the folder ready for training, and gives the card of any model that is in it."""
    try:
        if (folder / CARD).exists():
            return read_card(folder, kind)
        if folder.exists() and any(folder.iterdir()) and not (folder / WORK).is_dir():
            raise InputError(f"{folder} holds other files; give --out a new or empty folder.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / WORK).mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
    return None
