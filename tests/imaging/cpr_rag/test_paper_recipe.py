"""The paper's encoder and prompt, and what training and inference need on a GPU."""

import json
import re
import tarfile
from pathlib import Path
from random import Random

import ct_memory
import numpy as np
import pytest
import torch
from support import ROOT, write_csv
from support.images import nifti
from support.pretend_device import on_pretend_device
from transformers import VJEPA2Config, VJEPA2Model

from radline.domain.extras import require
from radline.imaging.cpr_rag.encoders import volume_encoder
from radline.imaging.cpr_rag.generator import Generator, Sample, compressed
from radline.imaging.manifest import read_manifest
from radline.imaging.options import PAPER_CT_ENCODER

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def video_encoder(tmp_path_factory):
    """V-JEPA 2, tiny and untrained."""
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("video")
    sizes = {"hidden_size": 24, "num_attention_heads": 2, "num_hidden_layers": 2}
    predictor = {f"pred_{name}": value for name, value in sizes.items()}
    VJEPA2Model(
        VJEPA2Config(crop_size=32, patch_size=4, tubelet_size=8, **sizes, **predictor)
    ).save_pretrained(folder)
    return folder


def lungs_with_a_lesion(*places):
    """Each place is a slice, and the top left corner of a square in it."""
    volume = torch.full((1, 64, 256, 256), 0.1)
    for depth, row, column in places:
        volume[0, depth, row : row + 32, column : column + 32] = 0.55
    return volume


def difference(encode, one, other):
    """For each token."""
    return (encode(lungs_with_a_lesion(*one)) - encode(lungs_with_a_lesion(*other)))[0].norm(dim=1)


def test_the_3d_encoder_sees_depth_where_slabs_do_not(encoder, video_encoder):
    slabs, video = (volume_encoder(source, None, CPU) for source in (encoder, video_encoder))
    to_the_left, to_the_right = [(4, 32, 32), (5, 32, 64)], [(4, 32, 64), (5, 32, 32)]
    assert difference(slabs, to_the_left, to_the_right).max() == 0
    assert difference(video, to_the_left, to_the_right).max() > 1
    # What lies in the top slices informs the tokens of the lower half.
    assert difference(slabs, to_the_left, []).chunk(2)[1].max() == 0
    assert difference(video, to_the_left, []).chunk(2)[1].min() > 0


def test_a_visual_token_has_a_place_within_the_slice_and_not_only_a_depth(encoder, video_encoder):
    def brightest(source):
        """The visual token that a lesion changes most: at right front, left front, right back, and low."""
        encode = volume_encoder(source, None, CPU)
        clear = compressed(encode(lungs_with_a_lesion())[0])
        changes = (
            compressed(encode(lungs_with_a_lesion(place))[0]) - clear
            for place in ((4, 32, 32), (4, 32, 192), (4, 192, 32), (60, 32, 32))
        )
        return [int(change.norm(dim=1).argmax()) for change in changes]

    assert brightest(encoder) == [2, 2, 2, 30]
    assert brightest(video_encoder) == [0, 3, 4, 24]


def test_the_prompt_has_the_parts_of_figure_6_in_order(tiny_llm):
    generator = Generator(tiny_llm, None, 8, 64, "paper")
    text = generator.tokenizer.decode(generator._prompt({"heart": "Large {context} SLOT."}))
    context = "[LUNG]:\n[HEART]: Large {context} SLOT.\n[MEDIASTINUM]:\n[PLEURA]:\n[TRACHEA]:"
    role, request = r"You are a [^<]*radiologist[^<]*", r"[^<]*write[^<]*findings[^<]*"
    assert re.fullmatch(
        rf"<system>{role}</s><user>[^<]+:\n{re.escape(context)}\n{request}</s><assistant>", text
    )


def test_no_kernel_is_fetched_from_the_hub(tiny_llm, monkeypatch):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    require("imaging")
    assert not Generator(tiny_llm, None, 8, 8).llm.use_kernels


def test_inference_in_bf16_keeps_the_rotary_frequencies_and_the_adapters_of_training(tiny_llm, monkeypatch):
    monkeypatch.setattr("radline.imaging.cpr_rag.generator.fastest_precision", lambda: "bf16")
    learner = Generator(tiny_llm, None, 8, 8, dtype=torch.bfloat16).eval()
    for name, weights in learner.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weights, std=1e-3)
    learner.save(Path())
    writer = Generator.trained(Path(), tiny_llm, None, 8, 8, "brief")
    ids = torch.arange(200)[None]
    states = [one.llm(ids, output_hidden_states=True).hidden_states[-1] for one in (learner, writer)]
    assert states[1].dtype == torch.bfloat16
    assert torch.equal(*states)


def test_checkpointing_changes_no_gradient(tiny_llm):
    def gradients(recomputes):
        torch.manual_seed(0)
        generator = Generator(tiny_llm, None, 8, 16).train()
        torch.nn.init.normal_(generator.llm.lm_head.weight)
        if recomputes:
            generator.recompute_activations()
        samples = [Sample(torch.randn(32, 8), {}, report) for report in ("Nodule.", "Clear lungs.")]
        generator(generator.collate(samples, Random(0))).backward()
        return torch.cat([p.grad.flatten() for p in generator.parameters() if p.requires_grad])

    plain = gradients(recomputes=False)
    assert plain.abs().max() > 0
    assert torch.allclose(plain, gradients(recomputes=True))


def test_checkpointing_saves_the_memory_that_the_manuals_formula_says(tiny_llm):
    (plain, plain_formula), (least, least_formula) = (
        ct_memory.measured(tiny_llm, 2, 64, 16, recomputes) for recomputes in (False, True)
    )
    assert least < plain / 2
    assert (plain, least) == pytest.approx((plain_formula, least_formula), rel=0.1)


def test_the_paper_recipe_has_its_own_encoder_unless_one_is_chosen(radline, monkeypatch):
    chosen = []
    monkeypatch.setattr(
        "radline.service.images.ct.train_ct", lambda _, __, options, ___: chosen.append(options.encoder)
    )
    train = ["ct", "train", "manifest.csv", "--out", "m"]
    radline(*train)
    radline(*train, "--recipe", "paper")
    radline(*train, "--recipe", "paper", "--encoder", "named")
    monkeypatch.setenv("RADLINE_CT_ENCODER", "facebook/dinov2-small")
    radline(*train, "--recipe", "paper")
    assert chosen == ["facebook/dinov2-small", PAPER_CT_ENCODER, "named", "facebook/dinov2-small"]


def test_it_trains_and_drafts_on_a_device_as_on_the_cpu(radline, video_encoder, tiny_llm):
    with tarfile.open(ROOT / "tests/release/models-0.1.tar.xz") as archive:  # its generator writes real words
        archive.extractall(filter="data")
    for name in "abc":
        Path(f"{name}.nii.gz").write_bytes(Path("scan.nii.gz").read_bytes())
    Path("scans.csv").write_text(
        "image,patient_id,report,split\na.nii.gz,a,The heart is enlarged.,train\n"
        "b.nii.gz,b,There is emphysema.,train\nc.nii.gz,c,The lungs are clear.,test\n"
    )
    options = ["--recipe", "paper", "--encoder", video_encoder, "--generator", tiny_llm, "--micro-batch", 1]
    reports = [["ct", "report", "scan.nii.gz", "--json", "--model", model] for model in ("new", "ct")]
    results = on_pretend_device(
        ["ct", "train", "scans.csv", "--out", "new", "--epochs", 1, *options], *reports
    )
    for result in results:
        assert (result.status, result.operations > 100) == (0, True), result.err
    card = json.loads(Path("new/model.json").read_text())
    assert (card["format"], card["config"]["wording"], card["config"]["tokens"]) == (2, "paper", 8**3)
    assert {"labels: false_alarms", "labels: rare_pair_f1"} < set(card["scores"])
    for command, result in zip(reports, results[1:], strict=True):
        there, here = json.loads(result.out), json.loads(radline(*command).out)
        assert there["probabilities"] == pytest.approx(here["probabilities"], abs=1e-3)
        assert there["report"] == here["report"]
    assert "effusion" in there["report"]


def test_the_manuals_ct_rate_manifest_leaves_out_what_is_not_a_chest():
    for part, table in (("train", "train"), ("valid", "validation")):
        names = [f"{part}_{patient}_a_1.nii.gz" for patient in (1, 2)]
        Path(f"{part}_fixed/inner").mkdir(parents=True)
        for name in names:
            Path(f"{part}_fixed/inner", name).touch()
        write_csv(f"{table}_reports.csv", [[name, "Clear."] for name in names], ["VolumeName", "Findings_EN"])
        Path(f"no_chest_{part}.txt").write_text(f"dataset/{part}/{part}_2/{part}_2_a/{names[1]}\n")
    manual = (ROOT / "docs/cpr-rag.md").read_text("utf-8")
    exec(re.search(r"```python\n(# make_manifest.*?)```", manual, re.DOTALL)[1], {})
    cases = read_manifest(Path("manifest.csv")).cases
    assert [(case.patient_id, case.split) for case in cases] == [("train_1", "train"), ("valid_1", "test")]


def test_a_scan_that_is_not_of_the_chest_is_not_learned_from(radline, video_encoder):
    units = np.full((8, 32, 32), -1000, np.int16)
    units[:, 2:30, 2:30] = 30
    nifti(Path("head.nii"), units)
    units[:, 8:24, 8:24] = -850
    nifti(Path("chest.nii"), units)
    Path("m.csv").write_text("image,patient_id,report\nhead.nii,a,Clear.\nchest.nii,b,Clear.\n")
    result = radline("ct", "train", "m.csv", "--out", "m", "--stage", "organs", "--encoder", video_encoder)
    assert (result.status, "Trained on 1 chest" in result.out) == (1, True)
    assert re.search("line 2.*hardly any lung", result.err)
