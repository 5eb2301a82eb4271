"""An image as pictures: pixels only, with nothing of its file's header."""

import io
from typing import TYPE_CHECKING

import PIL.Image

from radline.imaging.interface import Image

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SLICES = 16
_LONGEST_SIDE = 1024
_WINDOW_TOP = 0.7
"""400 HU, which leaves both lung and soft tissue some contrast."""


def as_png(image: Image) -> bytes:
    """A CT is shown as its middle coronal slice."""
    plane = (
        image.pixels if image.kind == "cxr" else image.pixels[:, image.pixels.shape[1] // 2].repeat(4, axis=0)
    )
    _picture(plane).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def planes(image: Image) -> list[PIL.Image.Image]:
    """For a model that sees in two dimensions: an X-ray, or evenly spaced axial slices from head to foot."""
    if image.kind == "cxr":
        return [_picture(image.pixels)]
    step = max(1, len(image.pixels) // SLICES)
    return [_picture((plane / _WINDOW_TOP).clip(0, 1)) for plane in image.pixels[step // 2 :: step][:SLICES]]


def _picture(plane: "NDArray[np.floating]") -> PIL.Image.Image:
    picture = PIL.Image.fromarray((plane * 255).round().astype("uint8"))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return picture
