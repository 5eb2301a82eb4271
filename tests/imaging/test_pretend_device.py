import json
from pathlib import Path

import pytest
from support.images import TINY_QRAD, save_xray, xray_manifest
from support.pretend_device import on_pretend_device
from support.published import tiny_model


def test_x_ray_models_train_and_read_on_a_device_as_on_the_cpu(radline, encoder, cxr_model, tmp_path):
    manifest = xray_manifest(tmp_path / "data", 10, ["image", "patient_id", "labels"])
    image = save_xray(Path("a.png"), ["Effusion"], 99)
    train = ["cxr", "train", manifest, "--encoder", encoder, "--epochs", 1, "--micro-batch", 4]
    reads = (
        ["cxr", "report", image, "--model", cxr_model, "--json", "--precedents", 1],
        ["cxr", "classify", image, "--model", tiny_model(tmp_path / "gemma")],
    )
    results = on_pretend_device(
        *reads,
        [*train, "--out", "paper", "--recipe", "paper", "--variant", "retrieval"],
        [*train, "--out", "small"],
        prelude=TINY_QRAD,
    )
    for result in results:
        assert (result.status, result.operations > 100) == (0, True), result.err
    for command, result in zip(reads, results, strict=False):
        there, here = json.loads(result.out), json.loads(radline(*command).out)
        assert there.pop("probabilities") == pytest.approx(here.pop("probabilities"), abs=1e-4)
        assert there == here
    for folder in ("paper", "small"):
        assert radline("cxr", "classify", image, "--model", folder).status == 0
