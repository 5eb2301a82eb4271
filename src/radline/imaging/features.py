"""A frozen encoder's features, kept on disk so that each image is encoded once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import gather_object
from torch import Tensor, nn

from radline.domain.errors import ImageError
from radline.domain.hashing import digest
from radline.imaging.manifest import Case, Manifest
from radline.imaging.prefetch import read_ahead
from radline.imaging.training import Trainer
from radline.store.writing import replacing


def encoded(
    cases: Sequence[Case],
    read: Callable[[Case], Tensor | None],
    encode: Callable[[Tensor], Tensor],
    batch: int,
    trainer: Trainer,
) -> Iterator[tuple[Sequence[Case], Tensor]]:
    """Batches of cases with their features, on the device. A case that is read as None is left out."""
    pictures, done = zip(cases, read_ahead(cases, read, batch, trainer.workers), strict=True), 0
    while taken := list(islice(pictures, batch)):
        if ready := [(case, pixels) for case, pixels in taken if pixels is not None]:
            with torch.inference_mode(), trainer.accelerator.autocast():
                features = encode(torch.stack([pixels for _, pixels in ready]).to(trainer.device))
            yield [case for case, _ in ready], features
        done += len(taken)
        trainer.progress("Encoding", done, len(cases))


class FeatureCache:
    def __init__(self, folder: Path, encoder: str) -> None:
        self.folder, self.encoder = folder, encoder

    def __getitem__(self, case: Case) -> Tensor:
        return torch.from_numpy(np.load(self._path(case)))

    def fill(
        self,
        manifest: Manifest,
        prepare: Callable[[Path], Tensor],
        encode: Callable[[Tensor], Tensor],
        batch: int,
        trainer: Trainer,
    ) -> None:
        """Encodes what is missing. An image that cannot be read leaves the manifest, with its reason."""
        accelerator, refused = trainer.accelerator, dict[int, str]()
        own = manifest.cases[accelerator.process_index :: accelerator.num_processes]
        missing = [case for case in own if case.split != "test" and not self._path(case).exists()]

        def read(case: Case) -> Tensor | None:
            try:
                return prepare(case.image)
            except ImageError as error:
                refused[case.line] = f"its image is refused: {error}"
                return None

        for cases, features in encoded(missing, read, encode, batch, trainer):
            for case, tokens in zip(cases, features.half().cpu(), strict=True):
                self._keep(case, tokens)
        refused = dict(sorted(gather_object(list(refused.items()))))
        for line, reason in refused.items():
            manifest.skip(line, reason)
        manifest.cases = [case for case in manifest.cases if case.line not in refused]
        if not manifest.of("train"):
            raise manifest.refusal("it has no readable image to train on")

    def _keep(self, case: Case, tokens: Tensor) -> None:
        with replacing(self._path(case)) as partial, partial.open("wb") as file:
            np.save(file, tokens.numpy())

    def _path(self, case: Case) -> Path:
        state = case.image.stat()
        return self.folder / f"{digest(self.encoder, case.image, state.st_size, state.st_mtime_ns)}.npy"


class Standardiser(nn.Module):
    """Subtracts the training images' mean at each token, and scales each feature to unit variance."""

    mean: Tensor
    scale: Tensor

    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(tokens, width))
        self.register_buffer("scale", torch.ones(width))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale

    def fit(self, samples: Iterable[Tensor]) -> None:
        total, squares, count = torch.zeros_like(self.mean), torch.zeros_like(self.mean), 0
        for sample in samples:
            total, squares, count = total + sample, squares + sample.float() ** 2, count + 1
        self.mean = total / count
        self.scale = ((squares / count - self.mean**2).mean(dim=0).clamp(min=0) + 1e-4).rsqrt()
