import json
import math
import re
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from support.images import nifti

from radline.domain.images import Precedent
from radline.imaging.cpr_rag import retrieval
from radline.imaging.cpr_rag.bertscore import BertScore
from radline.imaging.cpr_rag.generator import Generator, Sample
from radline.imaging.cpr_rag.organs import ORGAN_LABELS, OrganReader, organ_loss
from radline.imaging.cpr_rag.phantoms import draw_phantom
from radline.imaging.cpr_rag.scoring import label_scorer, retrieval_scores
from radline.imaging.cpr_rag.texts import case_texts, tagged, without_outline
from radline.imaging.labels.ct_rate import ORGANS, read_ct_report
from radline.imaging.manifest import Case
from radline.imaging.precedents import Entry, Precedents

SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
LABELS = np.array([[1, 1], [1, 0], [1, 0], [0, 0]], np.float32)


def precedent(organ, *labels):
    return Precedent(case="c", organ=organ, similarity=1, labels=labels, text="Words.")


def scan(*labels):
    return nifti(Path("scan.nii.gz"), draw_phantom(labels, np.random.default_rng(99)))


def drafted(result):
    assert result.status == 0, result.err
    return json.loads(result.out)


def test_equation_1_is_attention_from_each_organs_query():
    torch.manual_seed(0)
    reader, tokens = OrganReader(3, 4).eval(), torch.randn(1, 3, 256)
    layer, x = reader.attention, tokens[0].numpy()
    (wq, wk, wv), heads = layer.in_proj_weight.detach().numpy().reshape(3, 256, 256), []
    q, k, v = reader.queries.detach().numpy() @ wq.T, x @ wk.T, x @ wv.T
    for part in np.split(np.arange(256), 16):
        weights = np.exp(q[:, part] @ k[:, part].T / 4)
        heads.append(weights / weights.sum(axis=1, keepdims=True) @ v[:, part])
    wanted = np.hstack(heads) @ layer.out_proj.weight.detach().numpy().T
    assert reader.attend(tokens)[0].detach().numpy() == pytest.approx(wanted, abs=1e-5)


def test_equation_2_sums_over_labels():
    loss = organ_loss(torch.tensor([[0.0, math.log(3)]]), torch.tensor([[1.0, 0.0]]))
    assert float(loss) == pytest.approx(-math.log(1 / 2) - math.log(1 / 4))


def test_equation_3_ranks_by_cosine_and_leaves_out_the_patient():
    entries = [
        Entry(case=name, patient=name[0], labels=(), texts=("",)) for name in ("a1", "a2", "b", "c", "d")
    ]
    index = Precedents(entries, np.array([[[1, 0]], [[9, 1]], [[30, 40]], [[4, 3]], [[0, 1]]], np.float32))
    positions, cosines = index.nearest(0, np.array([2, 0], np.float32), 2, ["a"])
    assert (positions.tolist(), cosines.tolist()) == ([3, 2], pytest.approx([0.8, 0.6]))


def test_equations_4_to_6():
    matrix = retrieval.prior(LABELS, 0.5)
    assert matrix == pytest.approx(np.array([[3.5 / 4, 1.5 / 4], [1.5 / 2, 1.5 / 2]]))
    expectation = retrieval.expected(np.array([0.8, 0.2]), matrix)
    assert expectation == pytest.approx([0.85, 0.45])
    scores = retrieval.rescored(np.array([0.5, 0.6, 0.7, 0.8]), LABELS, expectation, 0.3)
    assert scores == pytest.approx([0.89, 0.855, 0.955, 0.8])


def test_reranking_picks_from_the_pool_alone():
    entries = [
        Entry(case=c, patient=c, labels=ls, texts=(c,) * 5)
        for c, ls in (("a", ()), ("b", ("Pleural effusion",)))
    ]
    vectors = np.array([[[1, 0]] * 5, [[0.8, 0.6]] * 5], np.float32)
    query = retrieval.Query(vectors[0], dict.fromkeys(ORGAN_LABELS, 0.9), [], truth=())
    retriever = retrieval.Retriever(Precedents(entries, vectors), 1)
    for search, case in (({}, "b"), ({"weight": 0}, "a"), ({"pool": 1}, "a"), ({"is_oracle": True}, "a")):
        found = {p.organ: p.case for p in retriever.retrieve([query], retrieval.Search(**search))[0]}
        assert found == {**dict.fromkeys(ORGANS, "a"), "pleura": case}


def test_a_batch_of_queries_gets_what_each_would_alone_and_never_its_own_patient():
    random = np.random.default_rng(0)
    vectors = random.standard_normal((30, 5, 4), np.float32)
    entries = [
        Entry(case=f"{n % 7}-{n}", patient=str(n % 7), labels=ORGAN_LABELS[n % 9 :: 9], texts=("",) * 5)
        for n in range(30)
    ]
    queries = [
        retrieval.Query(own, dict(zip(ORGAN_LABELS, random.random(17), strict=True)), [entry.patient])
        for own, entry in zip(vectors, entries, strict=True)
    ]
    retriever, search = retrieval.Retriever(Precedents(entries, vectors), 1), retrieval.Search(pool=5)
    together = retriever.retrieve(queries, search)
    assert together == [retriever.retrieve([query], search)[0] for query in queries]
    for entry, found in zip(entries, together, strict=True):
        assert [p.case[0] != entry.patient for p in found] == [True] * 5


def test_equations_7_and_8_drop_a_normal_organ_and_tag_the_rest():
    context = retrieval.context_of(retrieval.refined([precedent("heart", "Cardiomegaly"), precedent("lung")]))
    assert tagged(context) == "[LUNG]:\n[HEART]: Words.\n[MEDIASTINUM]:\n[PLEURA]:\n[TRACHEA]:"


def test_no_finding_is_lost_or_taught_by_its_denial():
    assert (
        without_outline("[LUNG]: (Lung nodule)\n[HEART]:\n[PLEURA]: (Pleural effusion) Fluid")
        == "Lung nodule. Fluid"
    )
    case = Case(
        Path("a"), "1", 2, report="No nodule is seen in the lungs.", labels=frozenset(["Lung nodule"])
    )
    assert case_texts(case, is_whole=False).report == "Lung nodule."


def test_equations_10_and_11():
    found = [precedent("lung", "Emphysema", "Atelectasis"), precedent("heart", "Cardiomegaly")]
    scores = retrieval_scores([{"Emphysema", "Hiatal hernia", "Medical material"}], [found])
    assert scores == pytest.approx({"recall": 1 / 2, "precision": 1 / 3})


def test_false_alarms_and_rare_pairs_are_counted_as_in_tables_4_and_5():
    a, b, c = "Emphysema", "Cardiomegaly", "Hiatal hernia"
    known = [{a, b}] * 2 + [{a, c}] + [set()] * 197  # only the first pair reaches 1%
    truths = [{a, b}, {a, c}, {b, c}, set(), set()]
    scores = label_scorer(truths, known)([{a, b}, {a, b, c}, set(), {a}, set()])
    assert scores["rare_pair_f1"] == pytest.approx(
        1 / 2
    )  # a with c is found; b with c is missed, and invented
    assert (scores["false_alarms"], scores["ill_called_healthy"], scores["healthy"]) == (0.2, 0.2, 0.4)


def test_bertscore_agrees_with_its_authors_package():
    """The values are from bert-score 0.3.13."""
    score = BertScore("distilbert/distilbert-base-uncased")
    references = ["The heart is enlarged.", "No nodule is seen in either of the lungs."]
    texts = ["The heart is much larger than it ought to be in a person of this age.", "The lungs are clear."]
    assert list(map(score.f1, references, texts)) == pytest.approx([0.7841, 0.8351], abs=1e-4)
    assert score([references[0]] * 2, [references[0], ""]) == pytest.approx(1 / 2)


@pytest.fixture(scope="module")
def generator():
    return Generator(SMALL_LLM, None, 8, 32).eval()


def test_equation_9_is_the_likelihood_of_the_report_whatever_the_padding(generator):
    class NoDropout(Random):
        def random(self):
            return 1

    samples = [
        Sample(torch.randn(32, 8), {"lung": "A nodule. <|im_end|>"}, "Nodule."),
        Sample(torch.randn(32, 8), {}, "The heart is much enlarged."),
    ]
    surprises, end = [], generator.tokenizer.eos_token_id
    with torch.no_grad():
        for sample in samples:
            prompt, report = (
                generator._prompt(sample.context),
                [*generator.tokenizer.encode(sample.report), end],
            )
            assert prompt.count(end) == 2  # the template's own; the context's is text
            words = generator.llm.get_input_embeddings()(torch.tensor(prompt + report))
            whole = torch.cat([generator.projector(sample.visual) * generator._embedding_scale, words])
            chances = generator.llm(inputs_embeds=whole[None]).logits[0].log_softmax(dim=1)
            surprises += [-chances[31 + len(prompt) + at, token] for at, token in enumerate(report)]
        assert float(generator(generator.collate(samples, NoDropout()))) == pytest.approx(
            np.mean(surprises), abs=1e-3
        )


def test_only_the_projector_and_attention_adapters_learn_and_inputs_drop_out(generator):
    learning = {
        n: p for n, p in generator.named_parameters() if p.requires_grad and not n.startswith("projector")
    }
    assert all(
        re.search(r"self_attn\.[qkvo]_proj\.lora_[AB]", name) and 8 in p.shape for name, p in learning.items()
    )
    batch = generator.collate([Sample(torch.ones(32, 8), {"lung": "Nodule."}, "Nodule.")] * 1000, Random(0))
    assert float((batch.visual[:, 0, 0] == 0).float().mean()) == pytest.approx(0.2, abs=0.04)
    assert float((batch.ids[:, 0] < 0).float().mean()) == pytest.approx(0.25, abs=0.04)


def test_it_learns_from_voxels_and_lists_what_it_retrieves_without_sizes_or_dates(radline, ct_model):
    draft = drafted(radline("ct", "report", scan("Pleural effusion"), "--model", ct_model, "--json"))
    assert draft["organs"]["pleura"]["Pleural effusion"] > 0.5 > draft["organs"]["heart"]["Cardiomegaly"]
    assert "There is a [size] right pleural effusion." in draft["report"]
    assert [p["organ"] for p in draft["precedents"]] == list(ORGANS)
    assert "simulated" in draft["trained_on"]
    assert "simulated" in (ct_model / "README.md").read_text()
    assert not re.search(rb"23 mm|2021|phantom-0", (ct_model / "precedents.safetensors").read_bytes())


def test_eval_gives_the_comparisons(radline, ct_model, phantoms):
    result = radline("ct", "eval", phantoms, "--model", ct_model, "--json")
    scores = {(r["table"], r["row"]): r for r in map(json.loads, result.out.splitlines())}
    assert scores["classes", "mean"]["auc"] > 0.75
    assert scores["labels", "the model"]["micro_f1"] > scores["labels", "shuffled volumes"]["micro_f1"]
    assert scores["labels", "no retrieval"]["healthy"] == scores["retrieval", "oracle"]["recall"] == 1


def test_with_no_generator_the_llm_writes_and_its_sizes_are_taken_out(radline, ct_model, model_server):
    server = model_server(lambda request: {"sentences": ["A 12 mm effusion."]})
    draft = drafted(radline("ct", "report", scan("Pleural effusion"), "--model", ct_model, "--json"))
    assert draft["report"] == "A [size] effusion."
    assert re.search(r"pleura: Pleural effusion \S+ Passage: There is a \[size\]", server.requests[0].prompt)


def test_the_generator_trains_and_writes(radline, ct_model, phantoms):
    shutil.copytree(ct_model, "m")
    rows = phantoms.read_text().splitlines()
    (phantoms.parent / "train.csv").write_text(
        "\n".join(row for row in rows if not re.search(",(test|validation),", row))
    )
    options = ["--out", "m", "--stage", "generator", "--generator", SMALL_LLM, "--epochs", 2]
    assert radline("ct", "train", phantoms.parent / "train.csv", *options).status == 0
    draft = drafted(radline("ct", "report", scan("Pleural effusion"), "--model", "m", "--json"))
    assert "Pleural effusion" in read_ct_report(draft["report"]).labels
    assert not any("no generator" in warning for warning in draft["warnings"])
    assert re.fullmatch("[0-9a-f]{40}", json.loads(Path("m/model.json").read_text())["config"]["revision"])
    assert not Path("m/work").exists()


def test_a_forgotten_patient_is_never_retrieved(radline, ct_model, phantoms, monkeypatch):
    shutil.copytree(ct_model, "m")
    monkeypatch.setenv("RADLINE_CT_MODEL", "m")

    def closest(*options):
        draft = drafted(
            radline("ct", "report", phantoms.parent / "phantom-0-00001.nii.gz", "--json", *options)
        )
        return [p["case"] for p in draft["precedents"]]

    as_a_stranger, as_themselves = closest(), closest("--patient", "phantom-0-00001")
    own = Precedents.load(Path("m")).entries[0].case
    assert own in set(as_a_stranger) - set(as_themselves)
    assert radline("forget", "phantom-0-00001", "--yes").status == 0
    assert own not in closest()
    assert not Path("m/work").exists()


def test_stages_run_in_order_and_a_model_is_not_overwritten(radline, ct_model, phantoms):
    assert "--stage organs first" in radline("ct", "train", phantoms, "--out", "m", "--stage", "index").err
    assert "other data or options" in radline("ct", "train", phantoms, "--out", ct_model, "--seed", 5).err
    assert "for `radline ct`" in radline("cxr", "train", phantoms, "--out", ct_model).err
