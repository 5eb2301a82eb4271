"""Reads an image of either kind."""

from pathlib import Path

from pydicom import dcmread

from radline.domain.images import ImageKind
from radline.imaging.interface import Image
from radline.imaging.readers.files import decoding, format_of
from radline.imaging.readers.radiographs import read_radiograph


def read_image(path: Path, kind: ImageKind | None) -> Image:
    if (kind or _kind_of(path)) == "cxr":
        return read_radiograph(path)
    from radline.imaging.readers.volumes import read_volume

    return read_volume(path)


def _kind_of(path: Path) -> ImageKind:
    with decoding():
        form = format_of(path)
        is_slice = form == "dicom" and dcmread(path, stop_before_pixels=True).get("Modality") == "CT"
    return "ct" if form in ("folder", "nifti") or is_slice else "cxr"
