"""A pretrained vision model, as a short sequence of tokens for each picture."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel
from transformers.image_processing_base import ImageProcessingMixin
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from radline.domain.reports import Frozen
from radline.imaging.runtime import loading


class Preprocessing(Frozen):
    """What an encoder expects of its input."""

    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    grid: int
    """The side of the square that its patches are pooled to."""


class Encoder(nn.Module):
    def __init__(self, source: str | Path, optics: Preprocessing | int) -> None:
        """`optics` is a trained model's saved preprocessing. A new model gives only its grid's side."""
        super().__init__()
        with loading(f"the encoder {source}", "--encoder"):
            whole = AutoModel.from_pretrained(source, dtype=torch.float32)
            self.backbone = getattr(whole, "vision_model", whole)
            self.optics = (
                _preprocessing(source, self.backbone.config, optics) if isinstance(optics, int) else optics
            )
            if self.backbone.main_input_name != "pixel_values":
                raise ValueError("it is not an image model")
        self._save_pretrained = whole.save_pretrained
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> Tensor:
        """A summary token and the grid, from pictures of one or three channels that `resized` made.

        The middle layer joins the last: what an encoder learned from photographs keeps more texture there.
        """
        mean, std = (
            pixels.new_tensor(values)[:, None, None] for values in (self.optics.mean, self.optics.std)
        )
        states = self.backbone(pixel_values=(pixels - mean) / std, output_hidden_states=True).hidden_states
        return torch.cat(
            [pooled(_normed(states[at]), self.optics.grid) for at in (len(states) // 2, -1)], dim=-1
        )

    def resized(self, pixels: NDArray[np.float32] | Tensor) -> Tensor:
        """Gives (channels, rows, columns). The picture is squeezed square, as a crop could cut off a lung."""
        channels = torch.as_tensor(pixels).reshape(1, -1, *pixels.shape[-2:])
        return functional.interpolate(channels, (self.optics.size,) * 2, mode="bilinear", antialias=True)[0]

    def save(self, folder: Path) -> None:
        self._save_pretrained(folder)


def _preprocessing(source: str | Path, config: Any, grid: int) -> Preprocessing:
    has_no_config = Path(source).is_dir() and not Path(source, "preprocessor_config.json").exists()
    stated = {} if has_no_config else ImageProcessingMixin.get_image_processor_dict(source)[0]
    size = stated.get("crop_size") or stated.get("size") or getattr(config, "image_size", 224)
    return Preprocessing(
        size=min(size.values()) if isinstance(size, dict) else size,
        mean=stated.get("image_mean", IMAGENET_DEFAULT_MEAN),
        std=stated.get("image_std", IMAGENET_DEFAULT_STD),
        grid=grid,
    )


def _normed(states: Tensor) -> Tensor:
    """A convolutional network gives a map, and a transformer tokens."""
    tokens = states.flatten(2).transpose(1, 2) if states.ndim == 4 else states
    return functional.layer_norm(tokens.float(), tokens.shape[-1:])


def pooled(tokens: Tensor, grid: int) -> Tensor:
    """A summary token, then the patch tokens pooled to `grid` by `grid`.

    The summary is the class token if there is one, and otherwise the mean.
    """
    side = math.isqrt(tokens.shape[1])
    summary = tokens[:, :1] if tokens.shape[1] > side * side else tokens.mean(dim=1, keepdim=True)
    patches = tokens[:, -side * side :]
    if side != grid:
        patches = _averages(side, grid).to(tokens) @ patches
    return torch.cat([summary, patches.to(tokens.dtype)], dim=1)


def _averages(side: int, grid: int) -> Tensor:
    """Adaptive average pooling as a matrix, cells by patches: Apple's GPUs pool only to sizes that divide."""
    along = functional.adaptive_avg_pool1d(torch.eye(side), grid).T.contiguous()
    return torch.kron(along, along)
