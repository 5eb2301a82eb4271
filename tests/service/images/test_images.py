import base64
import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, read_jsonl, store_histories
from support.images import dicom, nifti, save_xray, xray, xray_manifest
from support.servers import Raw

from radline.domain.images import NOTICE
from radline.imaging.cpr_rag.phantoms import draw_phantom
from radline.imaging.folder import read_card

HISTORY = [
    (
        "2020-01-01",
        "CT CHEST",
        "A 6 mm right upper lobe nodule, attached to the pleura. Follow-up CT in 6 months.",
    ),
    ("2020-02-01", "XR CHEST", "No pleural effusion."),
]


@pytest.fixture
def attached(radline, cxr_model, monkeypatch):
    monkeypatch.setenv("RADLINE_CXR_MODEL", str(cxr_model))
    store_histories(P1=HISTORY)
    assert (
        radline("attach", "P1", save_xray(Path("wet.png"), ["Effusion"], 99), "--date", "2020-07-01").status
        == 0
    )
    Path("wet.png").unlink()


def ask(radline, question, *options):
    return json.loads(radline("ask", "P1", question, "--json", *options).out)


def documented(name):
    """The manual's example of that name, as a module in the current folder."""
    code = re.search(rf"```python\n(# {name}\.py\n.*?)```", (ROOT / "docs/imaging.md").read_text(), re.DOTALL)
    Path(f"{name}.py").write_text(code[1])


@pytest.mark.parametrize(
    ("question", "method", "words"),
    [
        ("Draft a report for the attached X-ray", "draft_cxr_report", "pleural effusion"),
        ("What does the attached image show?", "draft_cxr_report", "pleural effusion"),
        ("Does the attached X-ray show an effusion?", "ask_cxr", "Yes. The probability"),
        ("is there cardiomegaly in wet.png", "ask_cxr", "No. The probability"),
        ("Is there no effusion on the attached X-ray, as on CT?", "ask_cxr", "was put as"),
        ("Classify the x-ray", "classify_cxr", "Probabilities: Effusion"),
    ],
)
def test_chat_calls_the_image_tools(radline, attached, question, method, words):
    answer = ask(radline, question)
    assert (answer["method"], answer["citations"], answer["verdict"]) == (method, [], None)
    assert answer["answer"].startswith(f"[{NOTICE}]")
    assert words in answer["answer"].replace("Pleural", "pleural")


def test_questions_on_the_history_never_reach_the_image_model(radline, attached):
    answer = ask(radline, "Did the X-ray show an effusion?")
    assert (answer["verdict"], answer["draft"], "attached X-ray" in answer["note"]) == ("no", None, True)
    assert ask(radline, "Is the nodule attached to the pleura?")["method"] == "builtin"
    assert (
        "No X-ray is attached"
        in ask(radline, "Classify the attached X-ray", "--as-of", "2020-06-01")["answer"]
    )


def test_chat_reads_the_image_that_was_named_or_none(radline, attached):
    radline("attach", "P1", save_xray(Path("et.png")), "--date", "2021-05-01")
    for words, name in (
        ("wet.png", "wet.png"),
        ("the attached X-ray of July 2020", "wet.png"),
        ("it", "et.png"),
    ):
        assert ask(radline, f"Classify {words}")["draft"]["image"] == name
    assert "No such image has that date" in ask(radline, "Classify the attached X-ray of 2019")["answer"]


@pytest.mark.parametrize(
    "question",
    [
        "What did the radiologist write about the last X-ray?",
        "What is the probability that the nodule on the X-ray is malignant?",
        "Is there pleural attachment of the nodule?",
        "Classify the findings by Lung-RADS",
    ],
)
def test_words_that_only_sound_like_an_image_tool_go_to_the_reports(radline, attached, question):
    assert ask(radline, question)["method"] == "builtin"


def test_chat_drafts_an_attached_ct(radline, attached, ct_model, monkeypatch):
    radline("attach", "P1", nifti(Path("a.nii"), draw_phantom(["Cardiomegaly"], np.random.default_rng(99))))
    assert "radline ct train" in ask(radline, "Draft a report of the attached CT")["answer"]
    monkeypatch.setenv("RADLINE_CT_MODEL", str(shutil.copytree(ct_model, "m")))
    typed = iter(["Draft a report of the attached CT", "exit"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    out = radline("chat", "P1").out
    assert all(words in out for words in (NOTICE, "The heart is enlarged.", "simulated"))
    assert radline("forget", "phantom-0-00001", "--yes").status == 0
    assert b"The heart is enlarged" not in Path("radline.db").read_bytes()


def test_an_llm_calls_an_image_tool_and_never_sees_the_draft(radline, attached, model_server):
    server = model_server(lambda request: Raw(calls=[("classify_cxr", {})]))
    assert ask(radline, "How does it look today?")["draft"]["probabilities"]["Effusion"] > 0.5
    (request,) = server.requests
    assert "classify_cxr" in [tool["function"]["name"] for tool in request.body["tools"]]


def test_a_draft_stays_off_the_timeline_and_the_worklist_unless_asked_for(radline, attached):
    def outputs(*options):
        radline("timeline", "in.csv", *options)
        return Path("out/timelines.jsonl").read_text(), radline("worklist", "--json").out

    before, page = outputs(), Path("out/patients/P1.html")
    assert '"overdue"' in before[1]
    ask(radline, "Draft a report for the attached X-ray")
    assert outputs("--drafts") == before
    assert "for research only" in page.read_text()
    assert read_jsonl("out/drafts.jsonl")[0]["notice"] == NOTICE
    assert outputs() == before
    assert ("for research only" in page.read_text(), Path("out/drafts.jsonl").exists()) == (False, False)


def test_forget_removes_attached_images(radline, attached, monkeypatch):
    monkeypatch.setenv("RADLINE_CXR_MODEL", "unfinished")
    Path("unfinished/work").mkdir(parents=True)
    assert b"wet.png" in b"".join(file.read_bytes() for file in Path().glob("radline.db*"))
    assert "unfinished is no finished model" in radline("forget", "P1", "--yes").err
    assert b"wet.png" not in b"".join(file.read_bytes() for file in Path().glob("radline.db*"))


def test_attach_takes_the_headers_date_and_warns_of_another_patient(radline):
    store_histories(P1=HISTORY)
    image = dicom(Path("a.dcm"), xray(), PatientID="P2", StudyDate="20210304")
    result = radline("attach", "P1", image)
    assert ("4 Mar 2021" in result.out, "another patient id" in result.err) == (True, True)
    assert radline("attach", "p1", image).status == 2


def test_a_sites_own_xray_model_plugs_in(radline, xrays, monkeypatch):
    documented("site_model")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("RADLINE_CXR_MODEL", "python:site_model:read")
    result = json.loads(radline("cxr", "classify", xrays.parent / "1.png").out)
    assert (result["notice"], list(result["probabilities"])) == (NOTICE, ["Effusion"])
    assert json.loads(radline("cxr", "eval", xrays, "--json").out.splitlines()[0])["auc"] > 0.7
    assert "does not draft" in radline("cxr", "report", xrays.parent / "1.png").err


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [{'trained_on': 'x', 'report': 'Clear.'}]", ""),
        ("return [{'trained_on': 'x', 'probabilities': {'a': 7}}]", "unusable reading"),
        ("return []", "0 reading(s) for 1"),
        ("raise KeyError('secret')", "raised KeyError at"),
    ],
)
def test_a_sites_ct_model_is_checked(radline, phantoms, monkeypatch, tmp_path, body, message):
    Path(f"{tmp_path.name}.py").write_text(f"def read(requests):\n    {body}\n")
    monkeypatch.syspath_prepend(tmp_path)
    result = radline(
        "ct", "report", phantoms.parent / "phantom-0-00001.nii.gz", "--model", f"python:{tmp_path.name}:read"
    )
    assert (message in result.err, NOTICE in result.out, "secret" in result.err) == (True, not message, False)


def test_a_3d_encoder_plugs_in_and_a_folder_cannot_name_code_by_itself(radline, phantoms, monkeypatch):
    documented("site_encoder")
    monkeypatch.syspath_prepend(Path.cwd())
    shutil.copytree(phantoms.parent, "few")
    Path("few/manifest.csv").write_text("\n".join(phantoms.read_text().splitlines()[:4]))
    for stage in ("organs", "index"):
        radline(
            "ct",
            "train",
            "few/manifest.csv",
            "--out",
            "m",
            "--stage",
            stage,
            "--encoder",
            "python:site_encoder:encode",
        )
    report = ["ct", "report", "few/phantom-0-00009.nii.gz", "--model", "m"]
    assert "set RADLINE_CT_ENCODER" in radline(*report).err
    monkeypatch.setenv("RADLINE_CT_ENCODER", "python:site_encoder:encode")
    assert radline(*report).status == 0


def seeing(logprobs=None):
    def script(request):
        if request.step == "Verdict":
            if logprobs == "refused" and request.body.get("logprobs"):
                return Raw("logprobs are not supported", 400)
            rivals = [
                {"token": t, "logprob": math.log(p)} for t, p in (("yes", 0.6), ("no", 0.2), ("maybe", 0.2))
            ]
            tokens = [
                {"token": '{"answer": "', "logprob": 0, "top_logprobs": []},
                {**rivals[0], "top_logprobs": rivals},
            ]
            return Raw('{"answer": "yes"}', logprobs=tokens if logprobs == "given" else None)
        return {"questions": ["Heart?", "Lungs?"]} if request.step == "Plan" else {"answer": "Fine."}

    return script


@pytest.mark.parametrize("llm", ["openai:vision", "ollama:vision"])
def test_a_vision_llm_plans_then_answers_and_gives_its_probabilities(radline, model_server, llm):
    server = model_server(seeing("given"), llm)
    image = dicom(Path("a.dcm"), xray(), PatientName="Hidden^Name")
    draft = json.loads(radline("cxr", "report", image, "--json", "--add-question", "Ribs?").out)
    assert [pair["question"] for pair in draft["pairs"]] == ["Heart?", "Lungs?", "Ribs?"]
    sent = json.dumps(server.requests[-1].body)
    assert "Lungs? Fine." in sent
    assert b"Hidden" not in base64.b64decode(re.search(r'iVBOR[^"]+', sent)[0])
    assert json.loads(radline("cxr", "classify", image).out)["probabilities"]["Edema"] == pytest.approx(0.75)


@pytest.mark.parametrize("logprobs", [None, "refused"])
def test_no_probability_is_invented(radline, model_server, logprobs):
    model_server(seeing(logprobs))
    result = json.loads(radline("cxr", "classify", save_xray(Path("a.png"))).out)
    assert ("probabilities" in result, result["verdicts"]["Edema"]) == (False, True)


def test_an_image_does_not_leave_the_machine_unasked(radline):
    result = radline("cxr", "report", save_xray(Path("a.png")), "--llm", "openai:gpt-5")
    assert (result.status, "RADLINE_ALLOW_REMOTE" in result.err) == (2, True)


def test_an_llms_questions_are_used_unless_they_give_the_answer_away(
    radline, model_server, encoder, tmp_path
):
    questions = [
        {"sentence": 1, "question": "How is the silhouette?"},
        {"sentence": 2, "question": "Left effusion?"},
    ]
    server = model_server(lambda request: {"questions": questions})
    header = ["image", "patient_id", "report"]
    manifest = xray_manifest(tmp_path / "data", 4, header, report=lambda _: "Normal heart. Left effusion.")
    assert radline("cxr", "train", manifest, "--out", "m", "--encoder", encoder, "--epochs", 1).status == 0
    repertoire = read_card(Path("m")).config["repertoire"]
    assert repertoire["questions"] == ["What is seen regarding pleural effusion?"]
    assert (set(repertoire["words"]), len(server.requests)) == ({"how", "silhouette"}, 1)


def test_radgraph_f1_needs_its_extra(radline, cxr_model, xrays):
    assert ".[radgraph]" in radline("cxr", "eval", xrays, "--model", cxr_model, "--radgraph").err
