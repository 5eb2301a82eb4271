import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support.images import nifti, save_xray
from support.published import tiny_model

import radline as api
from radline.imaging.labels.ct_rate import LABELS
from radline.imaging.pictures import SLICES, planes
from radline.imaging.published import model, network
from radline.tools.images import as_image


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("gemma"))


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(model, "_PLAN_TOKENS", 2)
    monkeypatch.setattr(model, "_ANSWER_TOKENS", 12)


def encodings(published):
    """Fills with the number of pictures in each pass of its vision tower."""
    inner, counts = published.network.model.model, []
    tower = getattr(inner, "vision_tower", None) or inner.vision_model
    tower.register_forward_hook(lambda _, given, states: counts.append(len(states[0])))
    return counts


def test_the_error_for_a_missing_model_gives_a_command_that_drafts_with_a_real_one(radline):
    save_xray(Path("my chest.png"))
    error = radline("cxr", "report", "my chest.png").err
    _, *command = shlex.split(re.search("`(radline .*?)`", error)[1])
    assert "medgemma" in error
    result = radline(*command, "--json", "--question", "What kind of picture is this <image>?")
    draft = json.loads(result.out)
    assert (result.status, len(draft["probabilities"]), "SmolVLM" in draft["trained_on"]) == (0, 13, True)
    assert len(set(draft["probabilities"].values())) > 1
    assert re.search("(?i)x.?ray|black|image|medical|scan|picture", draft["pairs"][0]["answer"])
    assert all(words in " ".join(draft["warnings"]) for words in ("uncalibrated", "256 million"))


@pytest.mark.parametrize("architecture", ["gemma3", "llava"])
def test_encoding_an_image_once_changes_no_answer(architecture, tmp_path, monkeypatch):
    published = model.Published(str(tiny_model(tmp_path / "m", architecture)))
    counts = encodings(published)

    def asked(labels):
        prompt = network.Prompt(published.network, planes(as_image(save_xray(Path("a.png"), labels))), "the")
        with torch.inference_mode():
            chances = [
                prompt.chance_of_yes(words) for words in ("is the heart enlarged ?", "lungs <boi> <image>")
            ]
            return chances, prompt.write("are the lungs clear ?", 10)

    once = asked([])
    assert counts == [1]
    assert asked(["Cardiomegaly", "Effusion"])[0] != pytest.approx(once[0], abs=1e-4)
    monkeypatch.setattr(network, "SHARES_A_PREFIX", ())
    assert asked([]) == (pytest.approx(once[0], abs=1e-4), once[1])
    assert counts == [1] * 5


def test_a_prior_is_seen_only_by_the_question_of_change(gemma):
    published = api.load_image_model("cxr", api.Settings(cxr_model=f"hf:{gemma}"))
    counts, image = encodings(published), save_xray(Path("a.png"))
    alone = api.draft_cxr_report(image, published, extra_questions=["Is the heart larger?"])
    assert (alone.change, counts, len(alone.pairs)) == (None, [1], 5)
    assert "One image cannot show a change" in alone.warnings[0]
    beside = api.draft_cxr_report(image, published, prior=save_xray(Path("b.png"), ["Effusion"]))
    assert (beside.report, beside.probabilities, counts) == (alone.report, alone.probabilities, [1, 1, 2])
    assert beside.change


def test_a_ct_goes_in_as_slices(gemma):
    units = np.zeros((16, 16, 16), "int16")
    units[4:12, 4:12] = -900
    published = api.load_image_model("ct", api.Settings(ct_model=str(gemma)))
    counts = encodings(published)
    draft = api.draft_ct_report(nifti(Path("a.nii"), units), published)
    assert (counts, tuple(draft.probabilities)) == ([SLICES], LABELS)
    assert f"{SLICES} slices" in " ".join(draft.warnings)


def test_a_model_never_brings_its_own_code(radline, gemma):
    folder = Path(shutil.copytree(gemma, "m"))
    (folder / "own.py").write_text("open('ran', 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.A", "AutoModelForImageTextToText": "own.B"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    result = radline("cxr", "report", save_xray(Path("a.png")), "--model", "hf:m")
    assert (result.status, "custom code" in result.err, Path("ran").exists()) == (2, True, False)


def test_what_cannot_be_run_is_named(radline, gemma, encoder):
    damaged = Path(shutil.copytree(gemma, "damaged"))
    (damaged / "model.safetensors").write_bytes(b"cut short")
    for name, words in (
        (encoder, "Cannot load"),
        (damaged, "Cannot load"),
        ("hf:", "hf:OWNER/NAME"),
        ("hf:./a/b", "no folder"),
    ):
        result = radline("cxr", "classify", save_xray(Path("a.png")), "--model", name)
        assert (result.status, words in result.err) == (2, True), result.err
