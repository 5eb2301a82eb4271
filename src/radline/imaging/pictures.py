"""An image as a PNG: pixels only, with nothing of its file's header."""

import io

import PIL.Image

from radline.imaging.interface import Image

_LONGEST_SIDE = 1024


def as_png(image: Image) -> bytes:
    """A CT is shown as its middle coronal slice."""
    plane = (
        image.pixels if image.kind == "cxr" else image.pixels[:, image.pixels.shape[1] // 2].repeat(4, axis=0)
    )
    picture, file = PIL.Image.fromarray((plane * 255).round().astype("uint8")), io.BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(file, "PNG")
    return file.getvalue()
