"""A pydicom decoder for the JPEGs that Pillow cannot read: 12-bit, lossless and JPEG-LS."""

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder

DECODER_DEPENDENCIES = dict.fromkeys(
    (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes),
    ("imagecodecs",),
)
_END_OF_IMAGE, _MOST_PADDING = b"\xff\xd9", 8


def register() -> None:
    for syntax in DECODER_DEPENDENCIES:
        get_decoder(syntax).add_plugin("radline", (__name__, decode.__name__))


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode(frame: bytes, runner: DecodeRunner) -> bytes:
    """Decodes into an array of the header's size, so that a damaged frame cannot claim a larger one."""
    if _END_OF_IMAGE not in frame.rstrip(b"\0")[-_MOST_PADDING:]:
        raise ValueError("The frame is cut short.")  # libjpeg would fill the rest with grey
    channels = (runner.samples_per_pixel,) if runner.samples_per_pixel > 1 else ()
    pixels = np.empty((runner.rows, runner.columns, *channels), "u1" if runner.bits_stored <= 8 else "u2")
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(frame, out=pixels)
    else:
        unconverted = "RGB" if channels else None  # pydicom converts colours, by the header
        pixels = imagecodecs.jpeg8_decode(
            frame, colorspace=unconverted, outcolorspace=unconverted, out=pixels
        )
    runner.set_option("planar_configuration", 0)
    return pixels.astype(f"<u{runner.bits_allocated // 8}").tobytes()
