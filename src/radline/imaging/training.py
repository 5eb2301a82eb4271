"""The training loop that every stage shares: seeded, resumable, and distributed by Accelerate."""

import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import send_to_device
from torch import nn
from torch.utils.data import DataLoader

from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.runs import Progress
from radline.imaging.folder import WORK
from radline.imaging.options import Options
from radline.imaging.runtime import fastest_precision
from radline.store.writing import replacing

Item = TypeVar("Item")
_WARM_UP, _LONGEST_WARM_UP = 0.1, 100
_LONGEST_WAIT = timedelta(days=7)
"""How long other processes wait while the main one converts reports or builds an index by itself."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    decay: float = 0.01
    least_steps: int = 0
    """A small set gets more epochs, so that it still learns."""
    encoder_rate: float = 0

    def as_chosen(self, options: Options) -> "Schedule":
        length = {"epochs": options.epochs, "least_steps": 0} if options.epochs else {}
        return replace(self, batch=options.batch or self.batch, **length)

    def epochs_for(self, items: int) -> int:
        return max(self.epochs, math.ceil(self.least_steps / math.ceil(items / self.batch)))


class Trainer:
    def __init__(self, folder: Path, options: Options, progress: Progress) -> None:
        self.work, self.seed, self.job = folder / WORK, options.seed, ""
        """`job` stands for the data and the options: a checkpoint serves only the job that wrote it."""
        AcceleratorState._reset_state()  # or a second training in a process keeps the first's precision
        self.accelerator = Accelerator(
            mixed_precision=fastest_precision() if options.precision == "auto" else options.precision,
            kwargs_handlers=[
                DistributedDataParallelKwargs(find_unused_parameters=True),
                InitProcessGroupKwargs(timeout=_LONGEST_WAIT),
            ],
        )
        self.device = self.accelerator.device
        self.progress: Progress = progress if self.accelerator.is_main_process else lambda *_: None
        torch.manual_seed(self.seed)

    def fit(
        self,
        stage: str,
        learner: nn.Module,
        items: Sequence[Item],
        collate: Callable[[Sequence[Item], Random], Any],
        schedule: Schedule,
    ) -> None:
        """`learner` turns a batch into its loss. Each epoch is seeded afresh and saved, so a run that was
        stopped ends with the same weights as one that was not."""
        learner.to(self.device)
        optimizer = torch.optim.AdamW(_groups(learner, schedule), weight_decay=schedule.decay, fused=True)
        distributed, optimizer = self.accelerator.prepare(learner, optimizer)
        checkpoint = self.work / f"{digest(self.job, stage, length=16)}.pt"
        epochs = schedule.epochs_for(len(items))
        for epoch in range(self._resume(checkpoint, learner, optimizer), epochs):
            batches = self._batches(items, collate, schedule.batch, digest(self.seed, stage, epoch))
            distributed.train()
            for step, batch in enumerate(batches, epoch * len(batches)):
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * _rate_at(step, epochs * len(batches))
                self._step(distributed, optimizer, batch)
                self.progress(stage, step + 1, epochs * len(batches))
            self._save(checkpoint, learner, optimizer, epoch + 1)
        self.accelerator.unwrap_model(distributed, keep_fp32_wrapper=False).eval()
        self.accelerator.free_memory()

    def clear(self) -> None:
        """Removes the checkpoints and features, which are patient data too."""
        shutil.rmtree(self.work, ignore_errors=True)

    def _batches(
        self, items: Sequence[Item], collate: Callable[[Sequence[Item], Random], Any], size: int, seed: str
    ) -> DataLoader[Any]:
        """Every process gets as many batches, or one would wait for the others for ever."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        order = Random(seed).sample(range(len(items)), len(items))
        own = [
            order[at % len(order)]
            for at in range(rank, math.ceil(len(order) / processes) * processes, processes)
        ]
        torch.manual_seed(int(seed[:8], 16) + rank)
        return DataLoader(
            [own[start : start + size] for start in range(0, len(own), size)],  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=lambda batch: collate([items[at] for at in batch], Random(f"{seed}{batch}")),
            num_workers=4 if self.device.type == "cuda" else 0,
            multiprocessing_context="fork" if self.device.type == "cuda" else None,
        )

    def _step(self, learner: nn.Module, optimizer: Any, batch: Any) -> None:
        loss = learner(send_to_device(batch, self.device))
        if not loss.isfinite():
            raise InputError("Training diverged; try again with --precision no.")
        self.accelerator.backward(loss)
        self.accelerator.clip_grad_norm_(learner.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    def _save(self, path: Path, learner: nn.Module, optimizer: Any, epochs: int) -> None:
        if self.accelerator.is_main_process:
            weights = {name: value for name, value in learner.named_parameters() if value.requires_grad}
            with replacing(path) as partial:
                torch.save(
                    {"epochs": epochs, "weights": weights, "optimizer": optimizer.state_dict()}, partial
                )
        self.accelerator.wait_for_everyone()

    def _resume(self, path: Path, learner: nn.Module, optimizer: Any) -> int:
        if not path.exists():
            return 0
        saved = torch.load(path, map_location=self.device, weights_only=True)
        learner.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        return int(saved["epochs"])


def _groups(learner: nn.Module, schedule: Schedule) -> list[dict[str, Any]]:
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in learner.named_parameters():
        if parameter.requires_grad:
            rate = schedule.encoder_rate if name.startswith("encoder.") else schedule.rate
            groups.setdefault(rate, []).append(parameter)
    return [{"params": parameters, "peak": rate} for rate, parameters in groups.items()]


def _rate_at(step: int, steps: int) -> float:
    """A linear rise, then a cosine fall."""
    rise = min(_LONGEST_WARM_UP, math.ceil(steps * _WARM_UP))
    return min((step + 1) / rise, (1 + math.cos(math.pi * step / steps)) / 2)
