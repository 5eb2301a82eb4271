from pathlib import Path
from threading import Barrier, Event

import torch

from radline.imaging.features import encoded
from radline.imaging.interface import Image
from radline.imaging.manifest import Case, Manifest
from radline.imaging.options import Options
from radline.imaging.training import Trainer
from radline.imaging.trials import readable

CASES = [Case(Path(str(number)), "P1", number) for number in range(20)]
GIVE_UP = 30


def test_more_scans_than_a_batch_are_read_at_once_while_the_encoder_works_but_not_all():
    four_at_once, seventh, started = Barrier(4), Event(), []

    def read(case):
        started.append(case.line)
        if case.line < 4:
            four_at_once.wait(GIVE_UP)
        if case.line == 6:
            seventh.set()
        return torch.tensor(case.line)

    def encode(batch):
        assert seventh.wait(GIVE_UP)
        assert len(started) <= batch[-1] + 7
        return batch

    trainer = Trainer(Path(), Options(encoder="", workers=4, precision="no"), lambda *_: None)
    batches = [features for _, features in encoded(CASES, read, encode, 2, trainer)]
    assert torch.cat(batches).tolist() == list(range(20))


def test_scoring_reads_ahead_too():
    second = Event()

    def read(path):
        if path.name == "1":
            second.set()
        return Image("ct", path.name, None)

    images = readable(Manifest(Path("m.csv"), CASES), read, lambda *_: None)
    assert next(images)[1].name == "0"
    assert second.wait(GIVE_UP)
