"""Frozen encoders of volumes: a video transformer, a 2D model slab by slab, or a site's own callable."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModel
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from radline.imaging.encoder import Encoder, Preprocessing
from radline.imaging.interface import PLUG_IN, load_plug_in
from radline.imaging.runtime import loading

VolumeEncoder = Callable[[Tensor], Tensor]
"""Maps a (scans, 64, 256, 256) tensor of `Image.pixels` to (scans, tokens, features)."""

GRID, _CELLS = 4, 8
"""The tokens along each side of a slab, and of a whole scan."""
_BLOCKS = (4, 2, 4)
"""How the generator's 32 visual tokens divide a scan: head to foot, front to back, right to left."""
_SLICES_A_SLAB = 2
_LUNG, _SOFT_TISSUE = (-1000, -200), (-160, 240)


class SlabEncoder:
    """Encodes each pair of slices as a picture, apart from the others."""

    def __init__(self, source: str | Path, optics: Preprocessing | None, device: torch.device) -> None:
        self._flat = Encoder(source, optics or GRID).to(device)
        self.optics, self.save = self._flat.optics, self._flat.save

    def __call__(self, volumes: Tensor) -> Tensor:
        return torch.stack([self._flat(self._pictures(volume)).flatten(0, 1) for volume in volumes])

    def _pictures(self, volume: Tensor) -> Tensor:
        """A slab's colour channels are its two windows and a maximum projection."""
        slabs = volume.unflatten(0, (-1, _SLICES_A_SLAB))
        views = torch.stack([*_windows(slabs.mean(dim=1)), slabs.amax(dim=1)], dim=1)
        return torch.stack([self._flat.resized(slab) for slab in views])


class VideoEncoder:
    """V-JEPA 2, with a scan's slices as its frames. Its patches are 3D, and attend across the whole scan."""

    def __init__(self, source: str | Path, optics: Preprocessing | None, device: torch.device) -> None:
        with loading(f"the encoder {source}", "--encoder"):
            model = AutoModel.from_pretrained(source, dtype=torch.float32)
        self._model, self.save = model.requires_grad_(False).eval().to(device), model.save_pretrained
        self.optics = optics or Preprocessing(
            size=model.config.crop_size, mean=IMAGENET_DEFAULT_MEAN, std=IMAGENET_DEFAULT_STD, grid=_CELLS
        )

    def __call__(self, volumes: Tensor) -> Tensor:
        """Each token is a cell of the scan, from the middle layer and the last."""
        config, optics = self._model.config, self.optics
        clips = torch.stack([*_windows(volumes), volumes], dim=1)
        clips = _resized(clips, (config.frames_per_clip, optics.size, optics.size)).transpose(1, 2)
        mean, std = (torch.tensor(values).to(volumes)[:, None, None] for values in (optics.mean, optics.std))
        states = self._model(
            (clips - mean) / std, skip_predictor=True, output_hidden_states=True
        ).hidden_states
        chosen = (states[at].float() for at in (len(states) // 2, -1))
        patches = torch.cat([functional.layer_norm(state, state.shape[-1:]) for state in chosen], dim=-1)
        side = optics.size // config.patch_size
        cells = _resized(patches.transpose(1, 2).unflatten(2, (-1, side, side)), (optics.grid,) * 3)
        return _block_by_block(cells)


def _windows(pixels: Tensor) -> list[Tensor]:
    """The lung and soft-tissue windows. Without them, fat and fluid look alike."""
    units = (pixels * 2 - 1) * 1000
    return [((units - low) / (high - low)).clamp(0, 1) for low, high in (_LUNG, _SOFT_TISSUE)]


def _resized(values: Tensor, shape: Sequence[int]) -> Tensor:
    """Adaptive average pooling of the last three axes, as products of matrices, which every device has."""
    for axis, size in enumerate(shape, -3):
        if values.shape[axis] != size:
            weights = functional.adaptive_avg_pool1d(torch.eye(values.shape[axis]), size).to(values)
            values = (values.movedim(axis, -1) @ weights).movedim(-1, axis)
    return values


def _block_by_block(cells: Tensor) -> Tensor:
    """From (scans, features, depth, rows, columns) to tokens, with those of one block in a run. The generator
    averages runs, so each of its visual tokens has one place in all three directions."""
    for axis, blocks in zip((2, 4, 6), _BLOCKS, strict=True):
        cells = cells.unflatten(axis, (blocks, -1))
    return cells.permute(0, 2, 4, 6, 3, 5, 7, 1).flatten(1, -2)


def volume_encoder(source: str | Path, optics: Preprocessing | None, device: torch.device) -> VolumeEncoder:
    if str(source).startswith(PLUG_IN):
        plugged: VolumeEncoder = load_plug_in(str(source))
        return plugged
    with loading(f"the encoder {source}", "--encoder"):
        is_video = AutoConfig.from_pretrained(source).model_type == "vjepa2"
    return (VideoEncoder if is_video else SlabEncoder)(source, optics, device)
