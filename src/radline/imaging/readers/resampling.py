"""Brings a CT of any size and orientation to the one form that models take, a slice at a time."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import PIL.Image
from nibabel import orientations
from numpy.typing import NDArray
from scipy import ndimage

from radline.domain.errors import ImageError
from radline.domain.limits import MAX_VOXELS

Voxels = NDArray[np.float32]
SHAPE, FEWEST_SLICES = (64, 256, 256), 8
_TOWARDS = ("I", "P", "L")
_LIMIT = 1000
_AIR, _TISSUE, _LEAST_TISSUE = -400, (-200, 200), 0.01
_LEAST_LUNG = 0.1
"""As a share of the body's volume."""


def check_size(shape: Sequence[int]) -> None:
    if min(shape) < FEWEST_SLICES:
        raise ImageError(f"it has only {min(shape)} slice(s), so it is an X-ray or a scout, not a scan")
    if math.prod(shape) > MAX_VOXELS:
        raise ImageError(f"it has more than {MAX_VOXELS:,} voxels")


def prepared(slices: Iterable[NDArray[np.number]], axes: NDArray[np.floating]) -> Voxels:
    """`slices` are in Hounsfield units. `axes` is a NIfTI affine of their order, rows and columns.

    Resampling is linear and averages what it shrinks, so that no slice, and no nodule in it, is stepped over.
    """
    turn = orientations.ornt_transform(orientations.io_orientation(axes), orientations.axcodes2ornt(_TOWARDS))
    count, rows, columns = (SHAPE[int(axis)] for axis, _ in turn)
    stack = np.stack([_resized(_scaled(one), rows, columns).ravel() for one in slices])
    volume = _resized(stack, count, rows * columns).reshape(count, rows, columns)
    voxels: Voxels = np.ascontiguousarray(orientations.apply_orientation(volume, turn)).clip(0, 1)
    units = hounsfield(voxels)
    if units.min() > _AIR or ((units > _TISSUE[0]) & (units < _TISSUE[1])).mean() < _LEAST_TISSUE:
        raise ImageError("its values are not Hounsfield units, as it shows no air or no soft tissue")
    return voxels


def hounsfield(voxels: Voxels) -> Voxels:
    return (voxels * 2 - 1) * _LIMIT


def _body_and_lung(slices: Iterable[NDArray[np.number]]) -> tuple[float, float]:
    """The share of the voxels in each. Lung is taken to be air with body all round it."""
    solid = np.stack([units[::2, ::2] > _AIR for units in slices])
    body = np.stack([ndimage.binary_fill_holes(one) for one in solid])
    return float(body.mean()), float((body & ~solid).mean())


def lung_share(slices: Iterable[NDArray[np.number]]) -> float:
    """The share of these slices, given in Hounsfield units, that is lung."""
    return _body_and_lung(slices)[1]


def lung_in_body(voxels: Voxels) -> float:
    body, lung = _body_and_lung(map(hounsfield, voxels))
    return lung / body


def lung_warning(voxels: Voxels) -> tuple[str, ...]:
    is_little = lung_in_body(voxels) < _LEAST_LUNG
    return ("The scan shows little lung, so it may not be of the chest.",) if is_little else ()


def _scaled(units: NDArray[np.number]) -> Voxels:
    clipped = np.nan_to_num(units.astype(np.float32), nan=-_LIMIT).clip(-_LIMIT, _LIMIT)
    return np.asarray((clipped + _LIMIT) / (2 * _LIMIT), np.float32)


def _resized(plane: Voxels, rows: int, columns: int) -> Voxels:
    return np.asarray(PIL.Image.fromarray(plane).resize((columns, rows), PIL.Image.Resampling.BILINEAR))
