import json
from pathlib import Path

import pytest
from support.images import TINY_QRAD, save_xray, xray_manifest
from support.pretend_device import on_pretend_device


def test_qrad_trains_and_reads_on_a_device_as_on_the_cpu(radline, encoder, cxr_model, tmp_path):
    manifest = xray_manifest(tmp_path / "data", 10, ["image", "patient_id", "labels"])
    image = save_xray(Path("a.png"), ["Effusion"], 99)
    train = ["cxr", "train", manifest, "--out", "m", "--encoder", encoder, "--epochs", 1, "--micro-batch", 4]
    report = ["cxr", "report", image, "--model", cxr_model, "--json", "--precedents", 1]
    trained, drafted = on_pretend_device(
        [*train, "--recipe", "paper", "--variant", "retrieval"], report, prelude=TINY_QRAD
    )
    for result in (trained, drafted):
        assert (result.status, result.operations > 100) == (0, True), result.err
    there, here = json.loads(drafted.out), json.loads(radline(*report).out)
    assert there.pop("probabilities") == pytest.approx(here.pop("probabilities"), abs=1e-4)
    assert there == here
    assert radline("cxr", "classify", image, "--model", "m").status == 0
