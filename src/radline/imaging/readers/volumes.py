"""Reads a chest CT from NIfTI or from a folder of DICOM slices."""

import math
from pathlib import Path
from typing import Any

import nibabel
from pydicom import dcmread

from radline.domain.errors import ImageError
from radline.imaging.interface import Image
from radline.imaging.readers.files import decoding, format_of, study_date
from radline.imaging.readers.resampling import check_size, lung_in_body, lung_warning, prepared
from radline.imaging.readers.series import IS_AN_XRAY, chest_series, in_order, slices_among, units_of

PHANTOM = b"Radline phantom"
_HARDLY_ANY_LUNG = 0.05
"""As a share of the body: half of what brings a warning, so that airless lungs are still learned from."""


def read_volume(path: Path) -> Image:
    with decoding():
        match format_of(path):
            case "nifti":
                return _from_nifti(path)
            case "folder":
                return _from_series(path)
            case "dicom":
                slices_among([dcmread(path, stop_before_pixels=True)])
                raise ImageError("it is one file of a CT; give the folder that has a file for each slice")
        is_picture = path.suffix.lower() in (".png", ".jpg", ".jpeg")
        raise ImageError(
            IS_AN_XRAY if is_picture else "it is not NIfTI or a DICOM folder; unpack it if it is packed"
        )


def read_chest(path: Path) -> Image:
    """For training and scoring, where nobody reads a warning: a head or an abdomen is refused."""
    scan = read_volume(path)
    if scan.warnings and lung_in_body(scan.pixels) < _HARDLY_ANY_LUNG:
        raise ImageError("it shows hardly any lung, so it is not of the chest")
    return scan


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
    check_size((*file.shape, 1)[:3])
    # NiBabel applies the header's slope and intercept. Its slices lie along the last axis.
    slices = (file.dataobj[:, :, at].reshape(file.shape[:2]) for at in range(file.shape[2]))
    voxels = prepared(slices, file.affine[:, [2, 0, 1, 3]])
    warnings = lung_warning(voxels)
    if not file.header["sform_code"] and not file.header["qform_code"]:
        warnings = ("The file gives no orientation, so left and right may be swapped.", *warnings)
    return Image("ct", str(path), voxels, warnings=warnings)


def _from_series(folder: Path) -> Image:
    series, warnings = chest_series(folder)
    ordered, axes = in_order(series)
    voxels = prepared(units_of(ordered), axes)
    patient = str(series[0].get("PatientID") or "") or None
    return Image("ct", str(folder), voxels, patient, study_date(series[0]), warnings + lung_warning(voxels))
