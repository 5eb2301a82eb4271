"""The training loop that every stage shares: seeded, resumable, and distributed by Accelerate."""

import math
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import gather_object, send_to_device
from torch import nn
from torch.utils.data import DataLoader

from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.runs import Progress
from radline.imaging.folder import WORK
from radline.imaging.options import Options
from radline.imaging.prefetch import spare_cores
from radline.imaging.runtime import fastest_precision
from radline.store.writing import replacing

Item = TypeVar("Item")
Output = TypeVar("Output")
_WARM_UP, _LONGEST_WARM_UP = 0.1, 100
_LONGEST_WAIT = timedelta(days=7)
"""How long other processes wait while the main one converts reports or builds an index by itself."""
_SECONDS_BETWEEN_CHECKPOINTS = 300


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    """How many items each process takes for one step of the optimiser."""
    rate: float
    decay: float = 0.01
    least_steps: int = 0
    """A small set gets more epochs, so that it still learns."""
    encoder_rate: float = 0
    micro_batch: int | None = None
    """The most items in memory at once. A larger batch goes in several passes, whose gradients add up."""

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
        self.workers = spare_cores() if options.workers is None else options.workers
        """How many images or batches are prepared at once, while the network is busy."""
        self._micro_batch = options.micro_batch
        torch.manual_seed(self.seed)

    def fit(
        self,
        stage: str,
        learner: nn.Module,
        items: Sequence[Item],
        collate: Callable[[Sequence[Item], Random], Any],
        schedule: Schedule,
    ) -> None:
        """`learner` turns a batch into its mean loss. Each step is seeded afresh, so a run that resumes from
        a checkpoint ends with the same weights as one that never stopped."""
        learner.to(self.device)
        optimizer = torch.optim.AdamW(_groups(learner, schedule), weight_decay=schedule.decay, fused=True)
        distributed, optimizer = self.accelerator.prepare(learner, optimizer)
        checkpoint = self.work / f"{digest(self.job, stage, length=16)}.pt"
        each = math.ceil(len(items) / self.accelerator.num_processes / schedule.batch)
        steps = schedule.epochs_for(len(items)) * each
        step, saved_at = round(self._resume(checkpoint, learner, optimizer) * each), time.monotonic()
        distributed.train()
        while step < steps:
            epoch, done = divmod(step, each)
            for passes in self._batches(items, collate, schedule, digest(self.seed, stage, epoch), done):
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * _rate_at(step, steps)
                torch.manual_seed(
                    int(digest(self.seed, stage, step)[:8], 16) + self.accelerator.process_index
                )
                self._step(distributed, optimizer, passes)
                step += 1
                self.progress(stage, step, steps)
                if step % each == 0 or time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(checkpoint, learner, optimizer, step / each)
                    saved_at = time.monotonic()
        self.accelerator.wait_for_everyone()
        self.accelerator.unwrap_model(distributed, keep_fp32_wrapper=False).eval()
        self.accelerator.free_memory()

    def shared(self, items: Sequence[Item], work: Callable[[Sequence[Item]], list[Output]]) -> list[Output]:
        """Each process works on its share of the items, and all get the outputs of all, in order."""
        size = math.ceil(len(items) / self.accelerator.num_processes)
        own = items[self.accelerator.process_index * size :][:size]
        return list(gather_object(work(own) if own else []))

    def clear(self) -> None:
        """Removes the checkpoints and features, which are patient data too."""
        shutil.rmtree(self.work, ignore_errors=True)

    def _batches(
        self,
        items: Sequence[Item],
        collate: Callable[[Sequence[Item], Random], Any],
        schedule: Schedule,
        seed: str,
        done: int,
    ) -> DataLoader[Any]:
        """An epoch's batches after the first `done`, each as its passes with their shares of it.

        Every process gets as many batches, or one would wait for the others for ever.
        """
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        order = Random(seed).sample(range(len(items)), len(items))
        own = [
            order[at % len(order)]
            for at in range(rank, math.ceil(len(order) / processes) * processes, processes)
        ]
        most = self._micro_batch or schedule.micro_batch or schedule.batch

        def passes(batch: Sequence[int]) -> list[tuple[float, Any]]:
            random = Random(f"{seed}{batch}")
            return [
                (len(part) / len(batch), collate([items[at] for at in part], random))
                for part in batched(batch, most)
            ]

        # On a CPU the network needs the cores. Workers are forked, which is safe on Linux alone.
        workers = self.workers if self.device.type != "cpu" and sys.platform == "linux" else 0
        return DataLoader(
            batched(own, schedule.batch)[done:],  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=passes,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            pin_memory=self.device.type == "cuda",
        )

    def _step(self, learner: nn.Module, optimizer: Any, passes: Sequence[tuple[float, Any]]) -> None:
        losses = []
        for number, (share, batch) in enumerate(passes, 1):
            # The processes exchange gradients once a step, in its last pass.
            with self.accelerator.no_sync(learner) if number < len(passes) else nullcontext():
                loss = share * learner(send_to_device(batch, self.device, self.device.type == "cuda"))
                self.accelerator.backward(loss)
            losses.append(loss.detach())
        if not torch.stack(losses).isfinite().all():
            raise InputError("Training diverged; try again with --precision no.")
        self.accelerator.clip_grad_norm_(learner.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    def _save(self, path: Path, learner: nn.Module, optimizer: Any, epochs: float) -> None:
        """The place is kept in epochs, which mean the same to another number of processes."""
        if self.accelerator.is_main_process:
            weights = {name: value for name, value in learner.named_parameters() if value.requires_grad}
            with replacing(path) as partial:
                torch.save(
                    {"epochs": epochs, "weights": weights, "optimizer": optimizer.state_dict()}, partial
                )

    def _resume(self, path: Path, learner: nn.Module, optimizer: Any) -> float:
        if not path.exists():
            return 0
        saved = torch.load(path, map_location="cpu", weights_only=True)
        learner.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        return float(saved["epochs"])


def batched(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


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
