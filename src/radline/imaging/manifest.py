"""Reads a training manifest into cases, and splits them by patient."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from radline.domain.documents import Problem
from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.images import Pair
from radline.domain.limits import MAX_REPORT_CHARACTERS
from radline.readers.tables.plain import read_plain_table

Split = Literal["train", "validation", "test"]

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_NORMAL = re.compile(r"no[ _]findings?|normal", re.IGNORECASE)
_HELD_OUT = 0.1


@dataclass
class Case:
    """One image, with all that its rows say."""

    image: Path
    patient_id: str
    line: int
    split: Split | None = None
    report: str = ""
    indication: str = ""
    labels: frozenset[str] | None = None
    """None when no row gives any; empty for an image with no finding."""
    pairs: list[Pair] = field(default_factory=list)


@dataclass
class Manifest:
    path: Path
    cases: list[Case] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def name(self) -> str:
        """With its folder, since most are called manifest.csv."""
        return "/".join(self.path.resolve().parts[1:][-2:])

    def of(self, split: Split) -> list[Case]:
        return [case for case in self.cases if case.split == split]

    def skip(self, line: int, reason: str) -> None:
        self.problems.append(Problem(source=str(self.path), line=line, reason=reason))

    def refusal(self, reason: str) -> InputError:
        first = f" The first row skipped: line {p[0].line}, {p[0].reason}." if (p := self.problems) else ""
        return InputError(f"{self.path}: {reason}.{first}")

    def fingerprint(self) -> str:
        return digest(
            *(
                (c.image.name, c.patient_id, c.split, c.report, c.indication, sorted(c.labels or ()), c.pairs)
                for c in self.cases
            )
        )


def read_manifest(path: Path) -> Manifest:
    """A bad row is skipped and named. Rows that contradict one another stop the reading."""
    manifest, by_image = Manifest(path), dict[Path, Case]()
    for line, row in read_plain_table(path, ("image", "patient_id")):
        if fault := _fault(row, path):
            manifest.skip(line, fault)
        elif row:
            image = _image(row, path)
            _merge(
                by_image.setdefault(image, Case(image, row["patientid"], line)), row, f"{path}, line {line}"
            )
    manifest.cases = list(by_image.values())
    if not manifest.cases:
        raise manifest.refusal("it has no usable row")
    _share_splits(manifest)
    _check_spellings(manifest)
    return manifest


def hold_out(manifest: Manifest) -> None:
    """Gives every case a split. Where none is named, a tenth of the patients are kept for testing;
    where none is for validation, a tenth are taken from training."""
    has_no_splits = not any(case.split for case in manifest.cases)
    for case in manifest.cases:
        case.split = case.split or "train"
    patients = sorted({case.patient_id for case in manifest.of("train")}, key=digest)
    if not patients:
        raise manifest.refusal("it has no row to train on")
    share = round(len(patients) * _HELD_OUT)
    test, rest = (patients[:share], patients[share:]) if has_no_splits else ([], patients)
    validation = [] if manifest.of("validation") else rest[:share]
    moved: dict[str, Split] = {**dict.fromkeys(test, "test"), **dict.fromkeys(validation, "validation")}
    for case in manifest.cases:
        case.split = moved.get(case.patient_id, case.split)


def classes_of(cases: Sequence[Case]) -> list[str]:
    return sorted({label for case in cases for label in case.labels or ()})


def _image(row: dict[str, str], manifest: Path) -> Path:
    return (manifest.parent / Path(row["image"]).expanduser()).resolve()


def _fault(row: dict[str, str] | None, manifest: Path) -> str | None:
    if row is None:
        return "the row is malformed; look for a stray quote or separator"
    faults = {
        "it names no image": not row["image"],
        "it has no patient_id": not row["patientid"],
        "its image does not exist": not os.path.exists(manifest.parent / Path(row["image"]).expanduser()),  # noqa: PTH110 (Path.exists raises on an overlong name)
        "a question needs its answer, and an answer its question": bool(row.get("question"))
        != bool(row.get("answer")),
        f"its report is over {MAX_REPORT_CHARACTERS:,} characters": len(row.get("report", ""))
        > MAX_REPORT_CHARACTERS,
    }
    return next((fault for fault, holds in faults.items() if holds), None)


def _merge(case: Case, row: dict[str, str], where: str) -> None:
    split = row.get("split", "").lower()
    if split and split not in _SPLITS:
        raise InputError(f"{where}: a split is train, validation or test.")
    given = {
        "patient_id": row["patientid"],
        "split": _SPLITS.get(split),
        "report": row.get("report"),
        "indication": row.get("indication"),
    }
    for name, value in given.items():
        if value and getattr(case, name) not in (None, "", value):
            raise InputError(f"{where}: the image has another {name} on an earlier line.")
        setattr(case, name, value or getattr(case, name))
    if row.get("question"):
        case.pairs.append(Pair(question=row["question"], answer=row["answer"]))
    # An empty cell means no finding, unless the row is there for its report or question.
    if row.get("labels") or ("labels" in row and not (row.get("question") or row.get("report"))):
        case.labels = frozenset([*(case.labels or ()), *_labels(row["labels"])])


def _labels(cell: str) -> Iterator[str]:
    names = (name.strip() for name in cell.split("|"))
    return (name for name in names if name and not _NORMAL.fullmatch(name))


def _check_spellings(manifest: Manifest) -> None:
    """A label typed in two ways would become two classes, each wrongly absent from the other's images."""
    spelled: dict[str, str] = {}
    for case in manifest.cases:
        for label in case.labels or ():
            first = spelled.setdefault(re.sub(r"[\s_\0-]", "", label.casefold()), label)
            if first != label:
                raise InputError(
                    f"{manifest.path}, line {case.line}: {label!r} was spelled {first!r} before."
                )


def _share_splits(manifest: Manifest) -> None:
    """Gives all of a patient's images the split that any of them names."""
    first: dict[str, Case] = {}
    for case in manifest.cases:
        if case.split and first.setdefault(case.patient_id, case).split != case.split:
            raise InputError(
                f"{manifest.path}: lines {first[case.patient_id].line} and {case.line} put one patient in two"
                " splits, which would flatter the scores."
            )
    for case in manifest.cases:
        case.split = first.get(case.patient_id, case).split
