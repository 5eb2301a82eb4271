"""Reads a chest X-ray from DICOM, PNG or JPEG."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray
from pydicom import Dataset, dcmread
from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut

from radline.domain.errors import ImageError
from radline.domain.limits import MAX_IMAGE_PIXELS
from radline.imaging.interface import Image
from radline.imaging.readers.files import decoding, format_of, other_part, pixels_of, study_date

_RADIOGRAPHY = ("CR", "DX", "DR", "RG", "OT", "SC", "")
_IS_A_SIDE_VIEW = "This is a side view; models are mostly trained on frontal ones."
_SIDE_VIEWS = ("LL", "RL", "LAT", "LATERAL")
_SMALLEST_SIDE = 32
_IS_A_CT = "it is a CT, not an X-ray; use `radline ct`"
_TOO_LARGE = f"it has more than {MAX_IMAGE_PIXELS // 10**6} million pixels"


def read_radiograph(path: Path) -> Image:
    with decoding():
        match format_of(path):
            case "folder":
                raise ImageError("it is a folder; name the X-rays in it, or use `radline ct` for a CT series")
            case "nifti":
                raise ImageError(_IS_A_CT)
            case "dicom":
                return _from_dicom(dcmread(path, defer_size="1 MB"), str(path))
        return _from_picture(path)


def _from_picture(path: Path) -> Image:
    try:
        file = PIL.Image.open(path, formats=("PNG", "JPEG"))
    except PIL.UnidentifiedImageError:
        raise ImageError("it is not a DICOM, PNG or JPEG image, or it is damaged") from None
    except PIL.Image.DecompressionBombError:
        raise ImageError(_TOO_LARGE) from None
    with file:
        _check_size(*file.size)
        picture = PIL.ImageOps.exif_transpose(file)
    is_deep = picture.mode.startswith("I")
    return Image("cxr", str(path), _stretched(np.asarray(picture if is_deep else picture.convert("L"))))


def read_frontal(path: Path) -> Image:
    """For training and scoring, where nobody reads a warning: a side view is refused."""
    image = read_radiograph(path)
    if _IS_A_SIDE_VIEW in image.warnings:
        raise ImageError("it is a side view")
    return image


def _from_dicom(data: Dataset, name: str) -> Image:
    modality = str(data.get("Modality") or "").upper()
    if modality not in _RADIOGRAPHY:
        raise ImageError(_IS_A_CT if modality == "CT" else f"its modality is {modality[:16]}, not X-ray")
    if part := other_part(data):
        raise ImageError(f"its header names {part[:16]}, not the chest")
    if int(data.get("NumberOfFrames") or 1) > 1:
        raise ImageError("it has several frames, and an X-ray has one")
    _check_size(data.Rows, data.Columns)
    pixels = pixels_of(data)
    pixels = (
        pixels.mean(axis=2) if pixels.ndim == 3 else apply_voi_lut(apply_modality_lut(pixels, data), data)
    )
    pixels = _stretched(pixels)
    is_side_view = str(data.get("ViewPosition") or "").upper() in _SIDE_VIEWS
    return Image(
        "cxr",
        name,
        1 - pixels if data.PhotometricInterpretation == "MONOCHROME1" else pixels,
        str(data.get("PatientID") or "") or None,
        study_date(data),
        (_IS_A_SIDE_VIEW,) if is_side_view else (),
    )


def _check_size(*sides: int) -> None:
    if np.prod(sides) > MAX_IMAGE_PIXELS:
        raise ImageError(_TOO_LARGE)
    if min(sides) < _SMALLEST_SIDE:
        raise ImageError(f"it is under {_SMALLEST_SIDE} pixels across")


def _stretched(pixels: NDArray[np.number]) -> NDArray[np.float32]:
    """Scales the picture's own range to 0-1, so that 8, 12 and 16 bits of one picture come out alike."""
    values = pixels.astype(np.float32)
    low, high = values.min(), values.max()
    if not high > low:
        raise ImageError("the image is blank")
    values -= low
    values /= high - low
    return values
