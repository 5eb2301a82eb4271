"""The shared loop and its helpers, on networks of a few weights."""

import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from radline.imaging import precedents, training
from radline.imaging.encoder import pooled
from radline.imaging.features import encoded
from radline.imaging.options import Options
from radline.imaging.precedents import Entry, Precedents, unit
from radline.imaging.training import Schedule, Trainer

POINTS = list(torch.randn(23, 4, generator=torch.Generator().manual_seed(0)))


class Line(nn.Module):
    def __init__(self, dropout=0, stop_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Dropout(dropout), nn.Linear(3, 1))
        self.passes, self.stop_at = [], stop_at

    def forward(self, points):
        if len(self.passes) == self.stop_at:
            raise KeyboardInterrupt
        self.passes.append(len(points))
        return functional.mse_loss(self.layers(points[:, :3]), points[:, 3:])


def trainer(folder="m", **options):
    Path(folder, "work").mkdir(parents=True, exist_ok=True)
    return Trainer(Path(folder), Options(encoder="", precision="no", **options), lambda *_: None)


def fitted(line, folder, **options):
    schedule = Schedule(epochs=2, batch=8, rate=0.1)
    trainer(folder, **options).fit("Fitting", line, POINTS, lambda points, _: torch.stack(points), schedule)
    return nn.utils.parameters_to_vector(line.parameters()).tolist()


def test_micro_batches_add_up_to_the_whole_batch():
    whole, split = Line(), Line()
    assert fitted(split, "split", micro_batch=3) == pytest.approx(fitted(whole, "whole"), abs=1e-5)
    assert (whole.passes[:3], split.passes[:9]) == ([8, 8, 7], [3, 3, 2, 3, 3, 2, 3, 3, 1])


@pytest.mark.parametrize("stop_at", [1, 3, 5])
def test_a_run_resumes_within_an_epoch_and_ends_the_same(stop_at, monkeypatch):
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        fitted(Line(0.5, stop_at), "stopped")
    resumed = Line(0.5)
    assert fitted(resumed, "stopped") == fitted(Line(0.5), "whole")
    assert len(resumed.passes) == 6 - stop_at


def test_the_next_batch_is_read_while_one_is_encoded_and_little_more():
    was_read = [threading.Event() for _ in range(40)]

    def read(number):
        was_read[number].set()
        return None if number == 1 else torch.tensor(number)

    def encode(numbers):
        if 0 in numbers:
            assert all(event.wait(60) for event in was_read[:8])
            assert not any(event.is_set() for event in was_read[10:])
        return -numbers

    batches = list(encoded(range(40), read, encode, 4, trainer(workers=2)))
    assert [number for cases, _ in batches for number in cases] == [0, *range(2, 40)]
    assert all((-features).tolist() == cases for cases, features in batches)


@pytest.mark.parametrize(("side", "grid"), [(37, 4), (16, 4), (7, 8), (4, 4)])
def test_pooling_by_a_matrix_is_adaptive_average_pooling(side, grid):
    tokens = torch.randn(2, 1 + side**2, 3, generator=torch.Generator().manual_seed(0))
    cells = functional.adaptive_avg_pool2d(tokens[:, 1:].mT.unflatten(2, (side, side)), grid).flatten(2).mT
    assert torch.allclose(pooled(tokens, grid), torch.cat([tokens[:, :1], cells], dim=1), atol=1e-5)


def test_batched_retrieval_finds_the_nearest_cases_of_other_patients(monkeypatch):
    monkeypatch.setattr(precedents, "_BLOCK", 16)
    random = np.random.default_rng(0)
    owners = random.zipf(1.5, 50).clip(max=12)
    vectors = unit(random.normal(size=(13, 8))[owners] + random.normal(0, 0.3, (50, 8)))
    entries = [Entry(case="", patient=str(owner), labels=(), texts=("",)) for owner in owners]
    found = Precedents(entries, vectors[:, None]).nearest_each(0, vectors, 3, [[str(o)] for o in owners])
    cosines = np.where(owners[:, None] == owners, -2, vectors @ vectors.T)
    assert [positions.tolist() for positions, _ in found] == (-cosines).argsort()[:, :3].tolist()
