"""What the readers of X-rays and of CT share."""

import datetime
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, dcmread
from pydicom.misc import is_dicom
from pydicom.pixels.decoders.base import get_decoder

from radline.domain.errors import ImageError
from radline.domain.images import ImageKind
from radline.imaging.readers import jpeg
from radline.nlp.layout.exams import names_another_part
from radline.readers.dates import parse_date

jpeg.register()


def format_of(path: Path) -> Literal["folder", "nifti", "dicom", "picture"]:
    if path.is_dir():
        return "folder"
    if path.stat().st_size == 0:
        raise ImageError("the file is empty")
    if path.name.lower().endswith((".nii", ".nii.gz")):
        return "nifti"
    return "dicom" if is_dicom(path) else "picture"


class _Silence:
    """Ignores warnings while any thread is inside. Python's own context restores the filters as each one
    leaves, which would let another reader's warnings out, or silence all for good."""

    def __init__(self) -> None:
        self._lock, self._inside, self._filters = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._filters.enter_context(warnings.catch_warnings(action="ignore"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._filters.close()


_SILENCE = _Silence()


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders fail in many ways, and their warnings and errors may quote a header's values."""
    try:
        with _SILENCE:
            yield
    except ImageError:
        raise
    except FileNotFoundError:
        raise ImageError("there is no such file") from None
    except PermissionError:
        raise ImageError("permission to read it was denied") from None
    except Exception:
        raise ImageError("the file is damaged or cut short") from None


def pixels_of(data: Dataset) -> NDArray[np.number]:
    """A compression that nothing here decodes is named, since such a file is not damaged."""
    syntax = data.file_meta.TransferSyntaxUID
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        raise ImageError(f"its compression, {syntax.name}, cannot be read; export it uncompressed") from None
    if not decoder.is_available:
        raise ImageError(f"its compression, {syntax.name}, needs: pip install 'pylibjpeg[openjpeg]'")
    return data.pixel_array


def other_part(header: Dataset) -> str | None:
    """The body part that a DICOM header names, unless it includes the chest."""
    part = str(header.get("BodyPartExamined") or "")
    if part:
        return part if names_another_part(part, is_a_part=True) else None
    title = f"{header.get('StudyDescription') or ''} {header.get('SeriesDescription') or ''}"
    return "another part" if names_another_part(title, is_a_part=False) else None


def study_date(header: Dataset) -> datetime.date | None:
    moment = parse_date(str(header.get("StudyDate") or ""))
    return moment.date() if moment else None


def kind_of(path: Path) -> ImageKind:
    """Which reader a file or folder is for."""
    with decoding():
        form = format_of(path)
        is_slice = form == "dicom" and dcmread(path, stop_before_pixels=True).get("Modality") == "CT"
    return "ct" if form in ("folder", "nifti") or is_slice else "cxr"
