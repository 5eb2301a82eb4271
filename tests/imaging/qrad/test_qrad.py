import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import write_csv
from support.images import FINDINGS, TINY_QRAD, save_xray, xray_manifest

from radline import Settings, classify_cxr, draft_cxr_report, load_image_model
from radline.domain.images import NOTICE, Pair
from radline.imaging import training
from radline.imaging.labels.sentences import chexpert_labels
from radline.imaging.precedents import Precedents
from radline.imaging.qrad.calibration import fit_temperature
from radline.imaging.qrad.generation import Writer
from radline.imaging.qrad.model import UNTRAINED
from radline.imaging.qrad.sequences import IGNORED, Layout, asking, pack, preface
from radline.imaging.qrad.words import END, FLAGGED, MARKS, NO, YES
from radline.tools.images import as_image


@pytest.fixture(scope="module")
def model(cxr_model):
    return load_image_model("cxr", Settings(cxr_model=str(cxr_model)))


@pytest.fixture
def features(model):
    with torch.no_grad():
        return model.encoder(
            model.encoder.resized(as_image(save_xray(Path("e.png"), ["Effusion"], 99)).pixels)[None]
        )


@pytest.fixture
def _brief(monkeypatch):
    """A decoder that has hardly trained writes on to the limit."""
    monkeypatch.setattr("radline.imaging.qrad.generation.LONGEST_TEXT", 8)


def lines(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def logits(model, features, layout):
    decoder, packed = model.generators.answerer, pack([layout])
    with torch.no_grad():
        return decoder.head(decoder(decoder.see(features), *packed[:3])[packed.targets != IGNORED])


def test_it_learns_from_pixels(radline, cxr_model, xrays):
    scores = {
        (r["table"], r["row"]): r
        for r in lines(radline("cxr", "eval", xrays, "--model", cxr_model, "--json"))
    }
    assert scores["classes", "mean"]["auc"] > 0.95
    f1 = {
        row: r["micro_f1_14"]
        for (table, row), r in scores.items()
        if table == "labels, uncertain as negative"
    }
    assert (
        f1["the model"]
        > 0.9
        > 0.7
        > max(v for row, v in f1.items() if row.startswith(("shuffled", "constant")))
    )
    assert {"template questions", "oracle questions"} <= f1.keys()
    assert Path("out/roc.png").read_bytes().startswith(b"\x89PNG")
    card = (cxr_model / "README.md").read_text()
    assert "composed from labels" in card
    assert "On 8 test images" in card


def test_it_drafts_answers_and_classifies_an_image_that_it_never_saw(radline, cxr_model):
    image, options = save_xray(Path("new.png"), ["Effusion"], 99), ["--model", cxr_model, "--json"]
    (draft,) = lines(radline("cxr", "report", image, *options, "--precedents", 2))
    assert chexpert_labels(draft["report"]) == {"Pleural Effusion": "present"}
    assert (draft["notice"], len(draft["precedents"])) == (NOTICE, 2)
    assert "Effusion" in draft["precedents"][0]["labels"]
    assert lines(radline("cxr", "ask", image, "is there any pleural fluid", *options))[0][
        "answer"
    ].startswith("Yes")
    assert lines(radline("cxr", "ask", image, "Is there a rib fracture?", *options))[0]["answer"] == UNTRAINED
    (classified,) = lines(radline("cxr", "classify", image, *options))
    assert (classified["image"], set(classified["probabilities"])) == ("new.png", set(FINDINGS))


def test_the_users_questions_replace_or_follow_the_plan(model):
    image = save_xray(Path("new.png"), ["Cardiomegaly"], 99)
    draft = draft_cxr_report(image, model, questions=["Is the heart big?"], extra_questions=["Any fracture?"])
    assert [pair.question for pair in draft.pairs] == ["What is seen regarding the heart?"]
    assert chexpert_labels(draft.report) == {"Cardiomegaly": "present"}
    assert UNTRAINED in draft.warnings[1]


def test_one_bad_image_does_not_stop_the_rest(radline, cxr_model):
    Path("bad.png").write_text("no image")
    result = radline("cxr", "classify", "bad.png", save_xray(Path("a.png")), "none.png", "--model", cxr_model)
    assert (result.status, len(result.out.splitlines()), len(result.err.splitlines())) == (1, 1, 2)
    assert radline("cxr", "report", "bad.png", "--model", cxr_model).status == 2


def test_a_probability_does_not_depend_on_the_rest_of_the_batch(model):
    images = [save_xray(Path(f"{n}.png"), FINDINGS[: n % 3], n) for n in range(5)]
    alone, together = classify_cxr(images[2:3], model)[0], classify_cxr(images, model)[2]
    assert together.probabilities == pytest.approx(alone.probabilities, abs=1e-5)


def test_a_probability_is_the_softmax_of_yes_and_no_and_sees_only_the_image(model, features):
    alone = Layout(model.words)
    alone.classify("Any pleural effusion?", 1)
    crowded = Layout(model.words).open(preface(model.words, "effusion?", "There is pleural effusion."))
    crowded.converse([Pair(question="Any pleural effusion?", answer="No pleural effusion.")])
    crowded.classify("Any cardiomegaly?", 0)
    crowded.classify("Any pleural effusion?", 1)
    (own,) = logits(model, features, alone)
    assert torch.allclose(logits(model, features, crowded)[-1], own, atol=1e-4)
    chance = (own[[YES, NO]] / model.config.temperature).softmax(0)[0]
    assert classify_cxr(["e.png"], model)[0].probabilities["Effusion"] == pytest.approx(
        float(chance), abs=1e-5
    )


def test_cached_decoding_writes_what_the_one_pass_of_training_would(model, features):
    opening, words = preface(model.words, "cough", ""), model.words
    with torch.no_grad():
        writer = Writer(model.generators.answerer, features[0], opening)
        questions = sorted(model.config.repertoire.questions)
        written = [writer.write(asking(words, question, FLAGGED))[0] for question in questions]
    layout = Layout(words).open(opening)
    layout.converse(
        [Pair(question=q, answer=words.decode(ids)) for q, ids in zip(questions, written, strict=True)],
        lambda question: FLAGGED,
    )
    one_pass = logits(model, features, layout)
    one_pass[:, [mark for mark in MARKS if mark != END]] = -torch.inf
    assert one_pass.argmax(dim=1).tolist() == [token for ids in written for token in (*ids, END)]


def test_the_image_is_encoded_once(model):
    calls = []
    with model.encoder.register_forward_hook(lambda _, pixels, __: calls.append(len(pixels[0]))):
        draft_cxr_report(save_xray(Path("a.png")), model, extra_questions=["Effusion?"], precedents=1)
    assert calls == [1]


def test_temperature_scaling_undoes_overconfidence():
    true = torch.randn(20_000, generator=torch.Generator().manual_seed(0))
    outcomes = true.sigmoid().bernoulli(generator=torch.Generator().manual_seed(1))
    assert fit_temperature(true * 3, outcomes) == pytest.approx(3, rel=0.05)


@pytest.mark.usefixtures("_brief")
def test_a_stopped_training_ends_with_the_same_weights(radline, xrays, encoder, monkeypatch):
    def train(out, *more):
        return radline("cxr", "train", xrays, "--out", out, "--encoder", encoder, "--epochs", 3, *more)

    steps, step = [], training.Trainer._step

    def counted(*arguments):
        steps.append(1)
        if len(steps) == 6:
            raise KeyboardInterrupt
        step(*arguments)

    assert train("whole").status == 0
    monkeypatch.setattr(training.Trainer, "_step", counted)
    assert train("stopped").status == 130
    assert "unfinished" in radline("cxr", "classify", save_xray(Path("a.png")), "--model", "stopped").err
    assert train("stopped").status == 0
    assert len(steps) == 10  # eight, and the two of the epoch that was cut
    assert Path("stopped/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()
    assert not Path("stopped/work").exists()
    assert "other data or options" in train("whole", "--seed", 1).err


@pytest.mark.parametrize("variant", ["retrieval", "no-lead", "no-class-questions", "captioning"])
@pytest.mark.usefixtures("_brief")
def test_each_variant_trains_on_reports_alone_with_no_test_rows(variant, radline, encoder, tmp_path):
    manifest = xray_manifest(
        tmp_path / "data",
        12,
        ["image", "patient_id", "report", "indication", "split"],
        report=lambda labels: (
            f"{'Small' if 'Effusion' in labels else 'No'} pleural effusion. The lungs are clear."
        ),
        indication=lambda labels: "Cough",
        split=lambda labels: "train",
    )
    options = ["--out", "m", "--encoder", encoder, "--epochs", 2, "--variant", variant]
    assert "no test rows" in radline("cxr", "train", manifest, *options).out
    (draft,) = lines(
        radline("cxr", "report", "data/1.png", "--model", "m", "--json", "--patient", "patient-1")
    )
    assert ("probabilities" in draft, "precedents" in draft) == (
        variant in ("retrieval", "no-lead"),
        variant == "retrieval",
    )
    assert all(precedent["similarity"] < 0.999 for precedent in draft.get("precedents", []))
    assert "trained on all its patients" in radline("cxr", "eval", manifest, "--model", "m").err


def test_questions_and_answers_alone_are_learned(radline, encoder, tmp_path):
    header = ["image", "patient_id", "question", "answer"]
    cells = {
        "question": lambda _: "Which base is wet?",
        "answer": lambda ls: "right" if "Effusion" in ls else "neither",
    }
    manifest = xray_manifest(tmp_path / "data", 20, header, **cells)
    radline("cxr", "train", manifest, "--out", "m", "--encoder", encoder, "--epochs", 30, "--batch", 8)
    for image, answer in (("data/0.png", "Neither"), ("data/1.png", "Right")):
        assert (
            lines(radline("cxr", "ask", image, "which base is wet", "--model", "m", "--json"))[0]["answer"]
            == answer
        )
    assert "does not draft" in radline("cxr", "report", "data/0.png", "--model", "m").err


def test_the_papers_recipe_trains_the_encoder_in_two_processes(encoder, tmp_path):
    manifest = xray_manifest(tmp_path / "data", 13)
    Path("data/2.png").write_text("no image")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--master-addr",
        "127.0.0.1",
    ]
    options = ["--out", "m", "--encoder", encoder, "--epochs", "1", "--recipe", "paper"]
    options += ["--variant", "retrieval", "--micro-batch", "1"]
    Path("tiny.py").write_text(f"{TINY_QRAD}import radline.cli.main\nradline.cli.main.main()")
    done = subprocess.run(
        [*launch, "tiny.py", "cxr", "train", manifest, *options],
        env={**os.environ, "ACCELERATE_USE_CPU": "true"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.count("Trained on 4 X-rays") == 1, done.stderr
    assert "line 4: its image is refused" in done.stderr
    assert len(Precedents.load(Path("m")).vectors) == 4
    before, after = (load_file(folder / "model.safetensors") for folder in (encoder, Path("m/encoder")))
    assert any(not torch.equal(before[name], after[name]) for name in before)


def test_a_model_folder_names_no_patient_and_forgets_one(radline, cxr_model):
    shutil.copytree(cxr_model, "m")
    assert not any(b"patient-" in file.read_bytes() for file in Path("m").iterdir() if file.is_file())
    before = Precedents.load(Path("m")).entries
    assert radline("forget", "patient-0", "--model", "m", "--yes").status == 0
    assert Precedents.load(Path("m")).entries == before[1:]
    assert radline("forget", "patient-0", "--model", "m", "--yes").status == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify", "a.png"], "radline cxr train"),
        (["classify", "a.png", "--model", "nowhere"], "no model folder"),
        (["classify", "a.png", "--model", "."], "not a Radline model"),
        (["train", "m.csv", "--out", "."], "holds other files"),
        (["train", "m.csv", "--out", "m", "--encoder", "./no/such/encoder"], "--encoder names another"),
    ],
)
def test_errors_say_what_to_do(radline, arguments, message):
    write_csv("m.csv", [[save_xray(Path("a.png")), "1", "Mass"]], ["image", "patient_id", "labels"])
    result = radline("cxr", *arguments)
    assert (result.status, message in result.err) == (2, True), result.err
