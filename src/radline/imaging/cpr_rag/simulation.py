"""Writes a training set of phantoms, each paired with a real report whose labels it shows."""

import csv
import gzip
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import nibabel
import numpy as np

from radline.domain.errors import InputError
from radline.domain.limits import MAX_REPORT_CHARACTERS
from radline.domain.runs import Progress
from radline.imaging.cpr_rag.phantoms import SPACING_MM, draw_phantom
from radline.imaging.labels.ct_rate import LABELS, read_ct_report
from radline.imaging.readers.volumes import PHANTOM
from radline.readers.tables.columns import plain_header
from radline.readers.tables.plain import read_plain_table
from radline.store.writing import replacing

_TEXT_COLUMNS = ("report_text", "report", "text", "findings_en", "findings")
_SPLITS = ("train",) * 4 + ("test",) + ("train",) * 3 + ("validation", "test")
_MARKS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}


def simulate(folder: Path, reports: Path, cases: int, seed: int, progress: Progress) -> Path:
    """One phantom for each of the first reports. Returns the manifest."""
    chosen = list(islice(_labelled(reports), cases))
    if len(chosen) < cases:
        raise InputError(f"{reports} has {len(chosen)} report(s), and each phantom needs its own.")

    def write(number: int) -> list[str]:
        (text, labels), name = chosen[number], f"phantom-{seed}-{number + 1:05}"
        _save(draw_phantom(labels, np.random.default_rng([abs(seed), number])), folder / f"{name}.nii.gz")
        return [
            f"{name}.nii.gz",
            name,
            _SPLITS[number % len(_SPLITS)],
            "|".join(labels) or "No Finding",
            f" {text}" if text[0] in "=+-@" else text,  # or a spreadsheet runs it; reading trims the space
        ]

    rows = [["image", "patient_id", "split", "labels", "report"]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for row in pool.map(write, range(cases)):
            rows.append(row)
            progress("Drawing", len(rows) - 1, cases)
    with (
        replacing(folder / "manifest.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file).writerows(rows)
    return folder / "manifest.csv"


def _labelled(path: Path) -> Iterator[tuple[str, list[str]]]:
    """By the table's own 18 columns where it has them, and by the labeller otherwise."""
    for line, row in read_plain_table(path, ["|".join(_TEXT_COLUMNS)]):
        if row is None:
            raise InputError(
                f"{path}, line {line}: the row is malformed; look for a stray quote or separator."
            )
        text = next(filter(None, (row.get(plain_header(name)) for name in _TEXT_COLUMNS)), "")
        if len(text) > MAX_REPORT_CHARACTERS:
            raise InputError(f"{path}, line {line}: the report is over {MAX_REPORT_CHARACTERS:,} characters.")
        marks = {label: row[plain_header(label)].lower() for label in LABELS if plain_header(label) in row}
        if unclear := [label for label, mark in marks.items() if mark not in _MARKS]:
            raise InputError(f"{path}, line {line}: {unclear[0]} must be 0 or 1.")
        if text:
            read = read_ct_report(text).labels if len(marks) < len(LABELS) else ()
            yield text, [name for name in LABELS if (_MARKS[marks[name]] if name in marks else name in read)]


def _save(units: np.ndarray, path: Path) -> None:
    depth, height, width = SPACING_MM
    file = nibabel.Nifti1Image(units.T, np.diag([-width, -height, -depth, 1]))
    file.header["descrip"] = PHANTOM
    with replacing(path) as partial:
        partial.write_bytes(gzip.compress(file.to_bytes(), compresslevel=1, mtime=0))
