"""Tells Radline's own files in an output folder from other people's, by what is in them."""

import csv
import hashlib
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from radline.domain.errors import InputError
from radline.store.writing import replacing
from radline.views.fhir.bundle import SOURCE
from radline.views.tables import sheets
from radline.views.worklist import HEADER as WORKLIST_HEADER
from radline.views.worklist import titles

PROBLEMS_HEADER = ("kind", "source", "line", "reason")
BUNDLES, DRAFTS = "timelines.fhir.ndjson", "drafts.jsonl"
_KEYS = {
    "run.json": {"pseudonymised", "set_aside"},
    "timelines.jsonl": {"groups", "grouped_by"},
    "rejections.jsonl": {"patient_id", "quote", "kept"},
    DRAFTS: {"patient_id", "trained_on"},
}
_HEADERS = {
    **{f"{name}.csv": header for name, header in sheets.headers(0).items()},
    "problems.csv": PROBLEMS_HEADER,
    "timelines.xlsx": sheets.grid_header(0),
}
NAMES = ("index.html", BUNDLES, *_KEYS, *_HEADERS)
_TELLING_COLUMNS = 8
_CHECKSUMS = ".radline-checksums.json"


def claim_folder(folder: Path, names: Collection[str], is_pseudonymised: bool) -> None:
    """Refuses to put these files where they would overwrite another's, or break a pseudonym."""
    for name in names:
        if (path := folder / name).exists() and not is_ours(path):
            raise InputError(f"{path} is not Radline's, and would be overwritten; give --out another folder.")
    if not is_pseudonymised:
        _refuse_beside_pseudonyms(folder)
    elif any(map(_is_a_worklist, folder.glob("*"))) or (
        any(own_files(folder)) and not _has_pseudonyms(folder)
    ):
        raise InputError(f"{folder} holds identified output; give --out another folder.")


def claim_worklist(path: Path) -> None:
    if path.exists() and not _is_a_worklist(path):
        raise InputError(f"{path} is not a worklist as Radline wrote it; give --out another name.")
    refuse_if_edited(path.parent, [path.name])
    _refuse_beside_pseudonyms(path.parent)


@contextmanager
def with_checksum(path: Path) -> Iterator[Path]:
    """Writes a file that people may go on to edit, and notes its checksum so that their edits will show."""
    _note(path, None)  # or a run that is killed in between would leave the earlier file's
    with replacing(path) as partial:
        yield partial
    _note(path, _checksum(path))


def refuse_if_edited(folder: Path, names: Collection[str]) -> None:
    """For files that are about to be overwritten or removed."""
    for name, written in _checksums(folder).items():
        path = folder / name
        if name in names and (is_ours(path) or _is_a_worklist(path)) and _checksum(path) != written:
            raise InputError(
                f"{path} was edited since Radline wrote it, and would be lost; move it, or change --out."
            )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksums(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _note(path: Path, checksum: str | None) -> None:
    before = _checksums(path.parent)
    after = {name: one for name, one in (before | {path.name: checksum}).items() if one}
    if after != before:
        with replacing(path.parent / _CHECKSUMS) as partial:
            partial.write_text(json.dumps(after), "utf-8")


def own_files(folder: Path) -> Iterator[Path]:
    paths = (*(folder / name for name in NAMES), *folder.glob("patients/*.html"))
    return (path for path in paths if path.is_file() and is_ours(path))


def is_ours(path: Path) -> bool:
    try:
        if path.suffix == ".html":
            with path.open("rb") as page:
                return b'<html lang="en" data-stamp="' in page.read(256)
        if path.name == BUNDLES:
            with path.open("rb") as file:
                start = file.read(256)
            return not start or f'"meta":{{"source":"{SOURCE}"'.encode() in start
        if path.name in _KEYS:
            with path.open("rb") as file:
                first = file.read(2**20) if path.suffix == ".json" else file.readline()
            return not first or _KEYS[path.name] <= set(json.loads(first))
    except (OSError, ValueError, TypeError):
        return False
    return path.name in _HEADERS and _has_header(path, _HEADERS[path.name])


def _is_a_worklist(path: Path) -> bool:
    headers = WORKLIST_HEADER, titles(WORKLIST_HEADER)
    return path.suffix.lower() in (".csv", ".xlsx") and any(_has_header(path, one) for one in headers)


def _has_header(path: Path, ours: Sequence[str]) -> bool:
    """Ours, or its start, as a release with fewer columns wrote it. An added column is someone's work."""
    try:
        found = [name for name in _first_row(path) if not re.fullmatch(r"exam_\d+", name)]
    except Exception:  # whatever cannot be read is not ours
        return False
    return found == list(ours[: max(len(found), _TELLING_COLUMNS)])


def _first_row(path: Path) -> list[str]:
    if path.suffix.lower() == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as text:
            return next(csv.reader(text))
    from openpyxl import load_workbook

    with path.open("rb") as file:
        row = next(load_workbook(file, read_only=True).worksheets[0].iter_rows(values_only=True))
    return [str(cell) for cell in row if cell is not None]


def _has_pseudonyms(folder: Path) -> bool:
    run = folder / "run.json"
    return run.is_file() and is_ours(run) and bool(json.loads(run.read_bytes() or "{}").get("pseudonymised"))


def _refuse_beside_pseudonyms(folder: Path) -> None:
    if _has_pseudonyms(folder):
        raise InputError(f"{folder} holds pseudonymised output; give --out another folder.")
