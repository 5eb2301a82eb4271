"""A frozen encoder of volumes. Any callable from volumes to tokens will do; a 2D model reads slab by slab."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from radline.imaging.encoder import Encoder, Preprocessing
from radline.imaging.interface import PLUG_IN, load_plug_in

VolumeEncoder = Callable[[Tensor], Tensor]
"""Maps a (scans, 64, 256, 256) tensor of `Image.pixels` to (scans, tokens, features)."""

GRID = 4
_SLICES_A_SLAB = 2
_LUNG, _SOFT_TISSUE = (-1000, -200), (-160, 240)


class SlabEncoder:
    def __init__(self, source: str | Path, optics: Preprocessing | int, device: torch.device) -> None:
        self.flat = Encoder(source, optics).to(device)

    def __call__(self, volumes: Tensor) -> Tensor:
        return torch.stack([self.flat(self._pictures(volume)).flatten(0, 1) for volume in volumes])

    def _pictures(self, volume: Tensor) -> Tensor:
        """A slab's colour channels are a lung window, a soft-tissue window and a maximum projection. Without
        windows, fat and fluid look alike."""
        slabs = volume.unflatten(0, (-1, _SLICES_A_SLAB))
        units = (slabs.mean(dim=1) * 2 - 1) * 1000
        windows = [((units - low) / (high - low)).clamp(0, 1) for low, high in (_LUNG, _SOFT_TISSUE)]
        return torch.stack(
            [self.flat.resized(views) for views in torch.stack([*windows, slabs.amax(dim=1)], dim=1)]
        )


def volume_encoder(source: str | Path, optics: Preprocessing | None, device: torch.device) -> VolumeEncoder:
    if str(source).startswith(PLUG_IN):
        plugged: VolumeEncoder = load_plug_in(str(source))
        return plugged
    return SlabEncoder(source, optics or GRID, device)
