"""Finds the chest scan among a folder's DICOM files, and puts its slices in order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, dcmread
from pydicom.misc import is_dicom
from pydicom.pixels.processing import apply_modality_lut

from radline.domain.errors import ImageError
from radline.imaging.readers.files import decoding, pixels_of
from radline.imaging.readers.resampling import FEWEST_SLICES, check_size, lung_share

Series = list[Dataset]
IS_AN_XRAY = "it is an X-ray or a picture, not a CT; use `radline cxr`"
_IS_A_SCOUT = "it is a scout view, not a scan"
_GAP, _SAME_PLACE_MM, _SAME_COSINE = 1.5, 0.01, 0.01
_SAMPLED_SLICES = 16
_NEARLY_ALL_LUNG = 0.7
"""Reconstructions of one chest differ in the lung that they show, by their kernel, plane and sampling."""


def chest_series(folder: Path) -> tuple[Series, tuple[str, ...]]:
    """The headers of the series to read, and warnings that tell of the choice."""
    files = [
        f
        for f in sorted(folder.rglob("[!.]*"))
        if f.is_file() and (f.suffix.lower() == ".dcm" or is_dicom(f))
    ]
    by_uid: dict[str, dict[str, Dataset]] = {}
    for header in slices_among([dcmread(file, stop_before_pixels=True) for file in files]):
        instances = by_uid.setdefault(header.get("SeriesInstanceUID"), {})
        instances[header.get("SOPInstanceUID") or header.filename] = header
    found = sorted((_without_strays(list(one.values())) for one in by_uid.values()), key=len, reverse=True)
    scans = [series for series in found if len(series) >= FEWEST_SLICES]
    return _with_most_lung(scans) if len(scans) > 1 else (found[0], ())


def _with_most_lung(scans: Sequence[Series]) -> tuple[Series, tuple[str, ...]]:
    """The pixels decide, since the headers of a chest's and an abdomen's series often name the same part.

    Of those that show nearly the most lung, an axial one is best, and then the one with most slices.
    """
    measured, faults = [], []
    for series in scans:
        try:
            with decoding():
                measured.append((_lung_volume(series), series))
        except ImageError as error:
            faults.append((series, error))
    if not measured:
        raise faults[0][1]
    most = max(volume for volume, _ in measured)
    chosen = max(
        (series for volume, series in measured if volume >= _NEARLY_ALL_LUNG * most),
        key=lambda series: (_is_axial(series), len(series)),
    )
    return chosen, (
        f"The folder has {len(scans)} series; {_name(chosen)} was read, as the fullest view of the lungs.",
        *(f"Passed over {_name(series)}, which may be the chest's: {error}." for series, error in faults),
    )


def _name(series: Series) -> str:
    number = str(series[0].get("SeriesNumber") or "")
    return f"{f'series {number}' if number.isdecimal() else 'one'} with {len(series)} slices"


def _is_axial(series: Series) -> bool:
    cosines = np.array(series[0].ImageOrientationPatient, float)
    return bool(np.abs(np.cross(cosines[:3], cosines[3:])).argmax() == 2)


def _lung_volume(series: Series) -> float:
    """In cubic millimetres, from a few evenly spaced slices."""
    ordered, _ = in_order(series)
    first, last = ordered[0], ordered[-1]
    sample = [ordered[int((at + 0.5) * len(ordered) / _SAMPLED_SLICES)] for at in range(_SAMPLED_SLICES)]
    area = first.Rows * first.Columns * np.prod(first.get("PixelSpacing") or 1)
    length = np.linalg.norm(np.subtract(last.ImagePositionPatient, first.ImagePositionPatient))
    return float(lung_share(units_of(sample)) * area * length)


def units_of(headers: Iterable[Dataset]) -> Iterator[NDArray[np.number]]:
    """Each slice in Hounsfield units."""
    for header in headers:
        data = dcmread(header.filename)
        yield apply_modality_lut(pixels_of(data), data)


def slices_among(headers: Sequence[Dataset]) -> list[Dataset]:
    """The slices, without scouts, dose reports and the like."""
    images = [header for header in headers if "Rows" in header]
    of_ct = [header for header in images if header.get("Modality") == "CT"]
    slices = [
        h
        for h in of_ct
        if "LOCALIZER" not in _image_type(h)
        and h.get("ImagePositionPatient")
        and h.get("ImageOrientationPatient")
    ]
    if not images:
        raise ImageError("it holds no DICOM image")
    if not of_ct:
        raise ImageError(IS_AN_XRAY if images[0].get("Modality") in ("CR", "DX") else "it is not a CT")
    if not slices:
        is_scout = "LOCALIZER" in _image_type(of_ct[0])
        raise ImageError(_IS_A_SCOUT if is_scout else "it gives no slice positions; convert it to NIfTI")
    if len({(h.get("PatientID"), h.get("StudyInstanceUID")) for h in slices}) > 1:
        raise ImageError("it holds more than one patient or study; give the folder of one")
    return slices


def _image_type(header: Dataset) -> tuple[str, ...]:
    return tuple(header.get("ImageType") or ())


def _without_strays(series: Series) -> Series:
    """Scanners put a reference image, which shows where the slices lie, into the series itself. It differs
    from them in plane, size or type. Odd images that are enough for a scan are no strays, and stay."""
    cosines = np.array([header.ImageOrientationPatient for header in series], float)
    is_parallel = np.abs(cosines - np.median(cosines, axis=0)).max(axis=1) <= _SAME_COSINE
    forms = [(h.Rows, h.Columns, _image_type(h)[:3]) for h in series]
    ((usual, _),) = Counter(forms).most_common(1)
    kept = [h for h, form, fits in zip(series, forms, is_parallel, strict=True) if fits and form == usual]
    return kept if len(series) - len(kept) < min(FEWEST_SLICES, len(kept)) else series


def in_order(headers: Sequence[Dataset]) -> tuple[list[Dataset], np.ndarray]:
    """The slices, sorted by position since file names and numbers need not follow it, and their affine."""
    check_size((len(headers), headers[0].Rows, headers[0].Columns))
    cosines = np.array([header.ImageOrientationPatient for header in headers], float)
    if np.ptp(cosines, axis=0).max() > _SAME_COSINE or len({(h.Rows, h.Columns) for h in headers}) > 1:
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
