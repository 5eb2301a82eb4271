"""Reads a chest CT from NIfTI or from a folder of DICOM slices."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from pydicom import Dataset, dcmread
from pydicom.misc import is_dicom
from pydicom.pixels.processing import apply_modality_lut

from radline.domain.errors import ImageError
from radline.domain.limits import MAX_VOXELS
from radline.imaging.interface import Image
from radline.imaging.readers.files import decoding, format_of, pixels_of, study_date
from radline.imaging.readers.resampling import lung_warning, prepared

PHANTOM = b"Radline phantom"
_FEWEST_SLICES, _GAP, _SAME_PLACE_MM = 8, 1.5, 0.01
_IS_AN_XRAY = "it is an X-ray or a picture, not a CT; use `radline cxr`"
_IS_A_SCOUT = "it is a scout view, not a scan"


def read_volume(path: Path) -> Image:
    with decoding():
        match format_of(path):
            case "nifti":
                return _from_nifti(path)
            case "folder":
                return _from_series(path)
            case "dicom":
                _usable([dcmread(path, stop_before_pixels=True)])
                raise ImageError("it is one file of a CT; give the folder that has a file for each slice")
        is_picture = path.suffix.lower() in (".png", ".jpg", ".jpeg")
        raise ImageError(
            _IS_AN_XRAY if is_picture else "it is not NIfTI or a DICOM folder; unpack it if it is packed"
        )


def is_phantom(path: Path) -> bool:
    """A simulated scan is marked in its header, so it is recognised in any manifest."""
    return format_of(path) == "nifti" and _open(path).header["descrip"] == PHANTOM


def _open(path: Path) -> Any:
    """Kept open, or each slice would unzip the file from its start."""
    return nibabel.load(path, keep_file_open=True)


def _from_nifti(path: Path) -> Image:
    file = _open(path)
    if math.prod(file.shape[3:]) > 1:
        raise ImageError("it holds several volumes")
    _check_size((*file.shape, 1)[:3])
    # NiBabel applies the header's slope and intercept. Its slices lie along the last axis.
    slices = (file.dataobj[:, :, at].reshape(file.shape[:2]) for at in range(file.shape[2]))
    voxels = prepared(slices, file.affine[:, [2, 0, 1, 3]])
    warnings = lung_warning(voxels)
    if not file.header["sform_code"] and not file.header["qform_code"]:
        warnings = ("The file gives no orientation, so left and right may be swapped.", *warnings)
    return Image("ct", str(path), voxels, warnings=warnings)


def _from_series(folder: Path) -> Image:
    files = [
        f
        for f in sorted(folder.rglob("[!.]*"))
        if f.is_file() and (f.suffix.lower() == ".dcm" or is_dicom(f))
    ]
    series: dict[str, dict[str, Dataset]] = {}
    for header in _usable([dcmread(file, stop_before_pixels=True) for file in files]):
        series.setdefault(header.get("SeriesInstanceUID"), {})[
            header.get("SOPInstanceUID") or header.filename
        ] = header
    headers = list(max(series.values(), key=len).values())
    first = headers[0]
    _check_size((len(headers), first.Rows, first.Columns))
    ordered, axes = _in_order(headers)
    slices = (apply_modality_lut(pixels_of(data), data) for data in (dcmread(h.filename) for h in ordered))
    voxels = prepared(slices, axes)
    warnings = lung_warning(voxels)
    if len(series) > 1:
        warnings = (f"The folder has {len(series)} series; the one with the most slices was read.", *warnings)
    patient = str(first.get("PatientID") or "") or None
    return Image("ct", str(folder), voxels, patient, study_date(first), warnings)


def _usable(headers: Sequence[Dataset]) -> list[Dataset]:
    """The slices, without scouts, dose reports and the like."""
    images = [header for header in headers if "Rows" in header]
    of_ct = [header for header in images if header.get("Modality") == "CT"]
    slices = [h for h in of_ct if "LOCALIZER" not in h.get("ImageType", ()) and "ImagePositionPatient" in h]
    if not images:
        raise ImageError("it holds no DICOM image")
    if not of_ct:
        raise ImageError(_IS_AN_XRAY if images[0].get("Modality") in ("CR", "DX") else "it is not a CT")
    if not slices:
        is_scout = "LOCALIZER" in of_ct[0].get("ImageType", ())
        raise ImageError(_IS_A_SCOUT if is_scout else "it gives no slice positions; convert it to NIfTI")
    if len({(h.get("PatientID"), h.get("StudyInstanceUID")) for h in slices}) > 1:
        raise ImageError("it holds more than one patient or study; give the folder of one")
    return slices


def _in_order(headers: Sequence[Dataset]) -> tuple[list[Dataset], np.ndarray]:
    """The slices, sorted by position since file names and numbers need not follow it, and their affine."""
    cosines = np.array([header.ImageOrientationPatient for header in headers], float)
    if np.ptp(cosines, axis=0).max() > 0.01 or len({(h.Rows, h.Columns) for h in headers}) > 1:
        raise ImageError("its slices differ in orientation or size")
    along_row, down_column = cosines[0, :3], cosines[0, 3:]
    normal = np.cross(along_row, down_column)
    depths = np.array([header.ImagePositionPatient for header in headers], float) @ normal
    steps = np.diff(np.sort(depths))
    if steps.min() < _SAME_PLACE_MM:
        raise ImageError("two of its slices are at one position")
    if steps.max() > _GAP * np.median(steps):
        raise ImageError(
            f"the series has a gap of {steps.max():.3g} mm between slices {np.median(steps):.3g} mm apart"
        )
    axes = np.eye(4)
    # DICOM counts towards the left and the back, and NIfTI towards the right and the front.
    axes[:3, :3] = np.diag([-1, -1, 1]) @ np.column_stack([normal, down_column, along_row])
    return [headers[at] for at in np.argsort(depths)], axes


def _check_size(shape: Sequence[int]) -> None:
    if min(shape) < _FEWEST_SLICES:
        raise ImageError(f"it has only {min(shape)} slice(s), so it is an X-ray or a scout, not a scan")
    if math.prod(shape) > MAX_VOXELS:
        raise ImageError(f"it has more than {MAX_VOXELS:,} voxels")
