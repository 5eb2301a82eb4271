"""QRad's text decoder: a linear projection of the image's tokens, and a few layers that read it."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from radline.domain.reports import Frozen
from radline.imaging.encoder import pooled
from radline.imaging.features import Standardiser

_GATE_GRID, _GATE_GAIN = 4, 7.0


class Shape(Frozen):
    image_tokens: int
    image_width: int
    vocabulary: int
    classes: int
    """How many classes there are. Each has a token, numbered after the vocabulary, that ends its question."""
    width: int
    layers: int
    heads: int
    dropout: float


@dataclass
class LayerCache:
    """Keys and values, stacked. The image's are worked out once, and the text's grow as it is read."""

    image: Tensor
    text: Tensor | None = None


@dataclass
class DecoderState:
    """All that the decoder keeps of a batch of images and of the text so far."""

    gate: Tensor
    layers: list[LayerCache]


class Decoder(nn.Module):
    """Attention alone needs far more than a few thousand images to match a linear probe. So one more
    projection, of the whole image and starting from zero, is gated into the last states: a probe that the
    question steers.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.standardise = Standardiser(shape.image_tokens, shape.image_width)
        self.projection = nn.Linear(shape.image_width, shape.width)
        self.gate = _zero_linear((1 + _GATE_GRID**2) * shape.image_width, shape.width)
        self.places = nn.Parameter(torch.randn(shape.image_tokens, shape.width) * 0.2)
        self.embedding = nn.Embedding(shape.vocabulary + shape.classes, shape.width)
        self.memories = nn.ModuleList(nn.Linear(shape.width, 2 * shape.width) for _ in range(shape.layers))
        self.layers = nn.ModuleList(_Layer(shape) for _ in range(shape.layers))
        self.norm, self.head = nn.LayerNorm(shape.width), nn.Linear(shape.width, shape.vocabulary)

    def see(self, features: Tensor) -> DecoderState:
        standard = self.standardise(features)
        whole, tokens = pooled(standard, _GATE_GRID).flatten(1), self.projection(standard) + self.places
        return DecoderState(
            self.gate(whole)[:, None] * _GATE_GAIN / whole.shape[1] ** 0.5,
            [LayerCache(_split(memory(tokens), 2, self.shape.heads)) for memory in self.memories],
        )

    def forward(self, state: DecoderState, ids: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        """A state for each new token. `visible` says which tokens, cached or new, each of them may see."""
        embedded = self.embedding(ids)
        states = embedded + _sinusoids(positions, self.shape.width)
        for layer, cache in zip(self.layers, state.layers, strict=True):
            states = layer(states, cache, visible[:, None])
        states = self.norm(states)
        # Class questions alone train the gate, if there are any: a report's wording is noise to a probe.
        of_text = states * (state.gate.detach() if self.shape.classes else state.gate)
        gated: Tensor = states + torch.where(
            (ids >= self.shape.vocabulary)[..., None], embedded * state.gate, of_text
        )
        return gated


class _Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, self.heads, self.drop = shape.width, shape.heads, nn.Dropout(shape.dropout)
        self.text_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.image_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.text_out, self.image_out = nn.Linear(width, width), _zero_linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, states: Tensor, cache: LayerCache, visible: Tensor) -> Tensor:
        new = _split(self.text_in(states), 3, self.heads)
        cache.text = new[1:] if cache.text is None else torch.cat([cache.text, new[1:]], dim=3)
        states = states + self.drop(self.text_out(_attend(new[0], cache.text, visible)))
        query = _split(self.image_in(states), 1, self.heads)[0]
        states = states + self.drop(self.image_out(_attend(query, cache.image, None)))
        output: Tensor = states + self.drop(self.think(states))
        return output


def _zero_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


def _split(joined: Tensor, parts: int, heads: int) -> Tensor:
    """Reshapes a joint projection to the axes: part, image, head, token, feature."""
    return joined.view(*joined.shape[:2], parts, heads, -1).permute(2, 0, 3, 1, 4)


def _attend(query: Tensor, memory: Tensor, visible: Tensor | None) -> Tensor:
    return (
        functional.scaled_dot_product_attention(query, memory[0], memory[1], visible)
        .transpose(1, 2)
        .flatten(2)
    )


def _sinusoids(positions: Tensor, width: int) -> Tensor:
    """Sinusoidal positions, which set no limit on length."""
    angles = positions[..., None] * 10_000 ** -torch.linspace(0, 1, width // 2, device=positions.device)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
