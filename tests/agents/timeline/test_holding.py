import re

import pytest
from compile_cases import compile_cases
from support import read, read_jsonl, report
from support.gold_model import GoldModel

from radline import Settings
from radline.domain.findings import AdviceClaim, Claim, Reading
from radline.service.methods import Models

TEXT = "There is a 6 mm solid nodule in the right upper lobe, unchanged from the prior study. No new nodules."
CLAUSE = TEXT.partition(". ")[0]


def check(text, *claims, advice=(), **settings):
    settings = Settings(llm="ollama:any", **{"add_missed": False, "lead": "rules", **settings})
    proposed = Reading(method="model", claims=claims, advice_claims=advice)
    return Models().method(settings).checker.check(report(text), proposed)


def facts(reading):
    return [(f.text, f.type, f.place.side, f.size_mm, f.change) for f in reading.findings]


@pytest.mark.parametrize(
    "quote",
    [
        "16 mm solid nodule in the right upper lobe",
        "6 cm solid nodule in the right upper lobe",
        "6 mm solid nodule in the left upper lobe",
        "6 mm solid nodule in the right upper lobe, increased from the prior study",
        "new nodules",
        "",
    ],
)
def test_a_false_quote_is_rejected(quote):
    reading = check(TEXT, Claim(quote=quote, type="nodule"))
    assert reading.findings == ()
    assert [(r.quote, r.kept) for r in reading.rejections] == [(quote, False)]


@pytest.mark.parametrize(
    "false",
    [
        {"size_mm": 60},
        {"side": "left"},
        {"change": "worse"},
        {"change": "resolved"},
        {"type": "left lung cancer"},
    ],
)
def test_a_true_quote_keeps_only_what_the_report_says(false):
    reading = check(TEXT, Claim(**{"quote": "6 MM solid\nnodule.", "type": "nodule", **false}))
    assert facts(reading) == [(CLAUSE, "solid nodule", "right", 6, "stable")]
    assert len(reading.rejections) == (0 if "type" in false else 1)


@pytest.mark.parametrize(
    ("text", "quote", "size", "change"),
    [
        ("No increase in the RUL nodule.", "increase in the RUL nodule", None, "stable"),
        ("The 4 mm RUL nodule is now 9 mm.", "4 mm RUL nodule", 9, "worse"),
        ("RUL nodule 9 mm, previously a 4 mm nodule.", "4 mm nodule", 9, "worse"),
        ("Nearly resolved left effusion.", "resolved left effusion", None, "better"),
    ],
)
def test_cropping_a_quote_does_not_change_its_meaning(text, quote, size, change):
    (finding,) = check(text, Claim(quote=quote, type="nodule")).findings
    assert (finding.size_mm, finding.change) == (size, change)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("RUL nodule. Larger 30 mm left effusion.", "nodule", ("RUL nodule", "right", None, None)),
        ("New 9 mm RUL nodule. Left effusion.", "effusion", ("Left effusion", "left", None, None)),
        ("New RUL nodule and stable left effusion.", "nodule", ("New RUL nodule", "right", None, "new")),
        ("RML torsion. New 9 mm left nodule.", "torsion", ("RML torsion", "right", None, None)),
    ],
)
def test_a_quote_of_two_findings_gives_each_its_own_facts(text, kind, expected):
    (finding,) = check(text, Claim(quote=text, type=kind)).findings
    assert (finding.text.rstrip("."), finding.place.side, finding.size_mm, finding.change) == expected
    assert len(check(text, Claim(quote=text, type=kind), add_missed=True).findings) == 2


@pytest.mark.parametrize(
    ("text", "quote", "kind"),
    [
        ("INDICATION: RUL nodule.\nFINDINGS: Clear.", "RUL nodule", "nodule"),
        ("No liver metastases.", "liver metastases", "metastases"),
        ("LIVER: No focal lesion.", "focal lesion", "lesion"),
        ("No enlarged lymph nodes.", "enlarged lymph nodes", "lymph nodes"),
        ("The aorta is not dilated.", "dilated", "dilated aorta"),
        ("The spleen is normal in size.", "The spleen is normal in size", "splenomegaly"),
        ("HISTORY: Renal cell carcinoma.\nFINDINGS: Clear.", "Renal cell carcinoma", "carcinoma"),
        ("No horseshoe kidney.", "horseshoe kidney", "horseshoe kidney"),
        ("The lungs are clear.", "The lungs are clear", "clear lungs"),
        ("Central airways are patent.", "Central airways are patent", "nodule"),
        ("Lung-RADS 2. Smoking cessation.", "Smoking cessation", "smoking"),
        ("No left lower lobe hyperlucency.", "left lower lobe hyperlucency", "hyperlucency"),
        ("PLEURA: No effusion.", "effusion", "effusion"),
        ("Left lung: No nodule.", "nodule", "nodule"),
        ("Small nodules could be missed.", "Small nodules", "nodule"),
        ("Pneumothorax is not seen.", "Pneumothorax", "pneumothorax"),
        ("No effusion but mild emphysema.", "No effusion but mild emphysema", "effusion"),
        ("CT is advised to exclude a right lung mass.", "a right lung mass", "mass"),
        (
            "FINDINGS: Left pneumothorax.\nADDENDUM: There is no pneumothorax.",
            "Left pneumothorax",
            "pneumothorax",
        ),
    ],
)
def test_what_the_report_does_not_assert_is_rejected(text, quote, kind):
    assert check(text, Claim(quote=quote, type=kind)).findings == ()


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        (
            "New 12 mm oligaemia on the left",
            "oligaemia",
            ("oligaemia", "left", 12, "new"),
        ),
        (
            "A fibrous web crosses the trachea, without narrowing",
            "fibrous web",
            ("fibrous web", None, None, None),
        ),
        ("Right middle lobe torsion", "torsion", ("torsion", "right", None, None)),
    ],
)
def test_a_true_finding_in_words_that_our_lists_lack_survives(text, kind, expected):
    assert not any(kind in f.type for f in read(text).findings)
    assert [fact[1:] for fact in facts(check(text, Claim(quote=text, type=kind)))] == [expected]


def test_a_finding_quoted_in_two_halves_stays_one():
    halves = ["The RUL nodule persists.", "It measures 15 mm, up from 9 mm."]
    reading = check(" ".join(halves), *(Claim(quote=half, type="abnormality") for half in halves))
    assert [fact[1:] for fact in facts(reading)] == [("nodule", "right", 15, "worse")]


def test_what_the_model_missed_is_added_and_marked():
    text = "Mild emphysema. 5 mm RUL nodule. CT in 6 months is advised."
    reading = check(text, Claim(quote="Mild emphysema", type="emphysema"), add_missed=True)
    assert [(f.type, f.method) for f in reading.findings] == [("emphysema", "model"), ("nodule", "builtin")]
    assert [(r.months, r.method) for r in reading.recommendations] == [(6, "builtin")]


def test_advice_needs_no_known_cue_but_must_be_wanted():
    text = "IMPRESSION: Let us have a CT, 3 months hence. No biopsy is needed."
    claims = [
        AdviceClaim(quote="Let us have a CT", kind="imaging"),
        AdviceClaim(quote="biopsy is needed", kind="biopsy"),
    ]
    assert [(r.test, r.months) for r in check(text, advice=claims).recommendations] == [("CT", 3)]


@pytest.mark.parametrize(
    ("quote", "weak", "aggressive"),
    [
        ("No pneumothorax", True, True),
        ("No nodule in the left lung", False, True),
        ("Nodule, no effusion", False, False),
    ],
)
def test_the_two_absent_filters(quote, weak, aggressive):
    filters = (
        Models().absent_filter(Settings(absent_filter=strength)) for strength in ("weak", "aggressive")
    )
    assert [absent.drops(Claim(quote=quote)) for absent in filters] == [weak, aggressive]


def _lies(claim):
    quote, flip = claim["quote"], {"left": "right", "right": "left"}
    for false in (
        re.sub(r"\d+", lambda m: f"7{m[0]}", quote),
        re.sub(r"\bmm\b", "cm", quote),
        re.sub(r"\b(left|right)\b", lambda m: f"far {flip[m[0]]}", quote),
        f"Rapidly enlarging {quote}",
    ):
        yield {**claim, "quote": false, "size_mm": 77, "side": "left", "change": "worse"}
    yield {
        **claim,
        "size_mm": 77,
        "side": "left",
        "change": "resolved" if claim["change"] == "worse" else "worse",
    }


def test_a_model_that_falsifies_everything_changes_nothing(cases, model_server, radline, monkeypatch):
    folder = cases("[AB]0[1-6]")
    honest = GoldModel(folder)

    def liar(request):
        reply = honest(request)
        if request.step == "Extraction":
            denials = re.findall(
                r"(?:^|\. |: )No (?!change|sig|appr|grow)(\w[\w -]{3,40})\.", request.reports[0], re.M
            )
            reply["findings"] = [lie for claim in reply["findings"] for lie in _lies(claim)]
            reply["findings"] += [{"quote": f"{denied}.", "type": denied} for denied in denials]
        return reply

    def run(script):
        model_server(script)
        radline("timeline", folder / "reports.csv", "--format", "jsonl")
        findings = [
            f for line in read_jsonl("out/timelines.jsonl") for g in line["groups"] for f in g["findings"]
        ]
        return {
            (f["report_id"], f["evidence"][0]["start"], f["text"], f["size_mm"], f["change"])
            for f in findings
        }

    monkeypatch.setenv("RADLINE_ADD_MISSED", "false")
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", "64000")
    truth, survivors = run(honest), run(liar)
    assert survivors - truth == set()
    assert len(read_jsonl("out/rejections.jsonl")) > 1000


@pytest.mark.parametrize(
    ("text", "quote", "kind", "expected"),
    [
        ("9 mm nodule in the thyroid.", "9 mm nodule", "lung nodule", [("neck", "neck/thyroid")]),
        ("Small pericardial effusion.", "effusion", "pleural effusion", [("heart", "heart/pericardial")]),
        (
            "Right chest tube at the apex.",
            "Right chest tube",
            "tube",
            [("device", "device/drain/chest tube")],
        ),
        (
            "LIVER: 2 cm lesion in segment 7.",
            "2 cm lesion",
            "lesion",
            [("liver", "liver/right lobe/segment VII")],
        ),
        ("Horseshoe kidney.", "Horseshoe kidney", "horseshoe kidney", [("kidney", "kidney/renal")]),
        (
            "New liver and bone metastases.",
            "liver and bone metastases",
            "metastases",
            [("liver",), ("bone",)],
        ),
    ],
)
def test_the_report_gives_a_claim_its_organ_and_structure(text, quote, kind, expected):
    findings = check(text, Claim(quote=quote, type=kind)).findings
    assert [(f.organ, *f.place.structures) for f in findings] == expected


WHOLE_BODY = """patient: W1
group g1 [liver]: segment VI metastasis
group g2 [node]: subcarinal lymph node
group g3 [adrenal]: left adrenal nodule
group g4 [kidney]: horseshoe kidney
group g5 [device]: right chest port
group g6: right pneumothorax

=== 2022-01-04 | CT CHEST ABDOMEN
{g5|Right chest port ends in the SVC}. {g6|Tiny right pneumothorax}. {g2 size=17|17 mm subcarinal node}.
Liver: {g1 size=14|14 mm lesion in segment 6}. {g3 size=11|11 mm left adrenal nodule}. {g4|Horseshoe kidney}.

=== 2022-04-05 | CT CHEST ABDOMEN
No pneumothorax. {g2 size=9 change=better|The subcarinal node has shrunk to 9 mm}.
Liver: {g1 size=23 change=worse|The segment 6 metastasis has grown to 23 mm}.
{g3 change=stable|Unchanged left adrenal nodule}. {g5 change=resolved|The port has been removed}.
"""


def test_a_perfect_model_gives_a_whole_body_timeline(tmp_path, model_server, radline, monkeypatch):
    (tmp_path / "W1.case").write_text(WHOLE_BODY)
    compile_cases(tmp_path, [tmp_path / "W1.case"])
    model_server(GoldModel(tmp_path))
    monkeypatch.setenv("RADLINE_ADD_MISSED", "false")
    assert radline("timeline", "reports.csv", "--format", "jsonl").status == 0
    (line,) = read_jsonl("out/timelines.jsonl")
    rows = {
        group["organ"]: ([(f["size_mm"], f["change"]) for f in group["findings"]], len(group["absent"]))
        for group in line["groups"]
    }
    assert (line["grouped_by"], len(line["groups"])) == ("openai:scripted", 6)
    assert rows == {
        "liver": ([(14, None), (23, "worse")], 0),
        "node": ([(17, None), (9, "better")], 0),
        "adrenal": ([(11, None), (None, "stable")], 0),
        "kidney": ([(None, None)], 0),
        "device": ([(None, None), (None, "resolved")], 0),
        "lung": ([(None, None)], 1),
    }


def test_what_the_rules_could_not_place_stays_unless_the_model_reads_it():
    text = "The liver has a wibbly look.\n\nThe spleen has a wobbly look."
    reading = check(text, Claim(quote="The liver has a wibbly look", type="wibbly look"))
    assert [finding.organ for finding in reading.findings] == ["liver"]
    assert [item.text for item in reading.unplaced] == ["The spleen has a wobbly look"]


def test_a_trend_of_none_in_a_form_is_no_denial_of_the_nodule():
    text = "Nodule 2: 4 mm. Interval change: None"
    (finding,) = check(f"Right upper lobe.\n{text}", Claim(quote=text, type="nodule")).findings
    assert finding.size_mm == 4
