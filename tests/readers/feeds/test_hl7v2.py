import re
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.feeds import (
    ADVICE,
    CLEAR,
    NODULE,
    REPORT,
    encoded,
    hl7,
    mdm,
    msh,
    obr,
    obx,
    oru,
    outcomes,
    pdf,
    pid,
    read,
    saved,
    segment,
)

from radline.domain.documents import Identifier, Merger, Person

PDF = pdf(REPORT)


def attached(data, encoding="Base64", subtype="PDF"):
    return obx(f"^AP^{subtype}^{encoding}^{data}", kind="ED", name="PDF")


TEXTS = {
    "ADD": [obx(NODULE[:20]).rstrip("|F"), f"ADD|{REPORT[20:]}||||||F"],
    "note": [obx(NODULE), f"NTE|1||{ADVICE}"],
    "coded": [obx(NODULE), obx(f"R3^{ADVICE}", kind="CWE")],
    "deleted line": [obx("Draft line.", "D"), "NTE|1||Its note.", obx()],
    "wrapped": [obx(f"{NODULE}\n{ADVICE}")],
    "plain ED": [attached(REPORT, "A", "")],
    "hexadecimal ED": [attached(PDF.hex(), "Hex")],
    "Base64 ED": [attached(encoded(PDF))],
    "ED cut after encoding": [attached(encoded(PDF)[:301]), attached(encoded(PDF)[301:])],
    "ED cut before encoding": [attached(encoded(PDF[:301])), attached(encoded(PDF[301:]))],
    "ED with line breaks": [attached(f"{encoded(PDF)[:76]}\\X0D0A\\{encoded(PDF)[76:]}")],
    "Base64 as text": [obx(encoded(PDF)[:200]), obx(encoded(PDF)[200:])],
    "text and its printed copy": [obx(), attached(encoded(pdf("Elm Hospital.", NODULE, ADVICE)))],
    "impression and the whole": [obx(ADVICE), attached(encoded(PDF))],
    "key image": [obx(), attached("AAAA", subtype="JPEG")],
}


@pytest.mark.parametrize("results", TEXTS.values(), ids=TEXTS)
def test_the_text_is_read_wherever_it_is(results):
    (document,) = read(hl7(oru(*results)))
    assert document.text.split() == REPORT.split()


def test_a_stub_is_never_taken_for_the_report():
    stub = obx("See the attached report.")
    assert read(hl7(oru(stub, attached(encoded(PDF)))))[0].text.endswith(REPORT)
    (problem,) = read(hl7(oru(stub, attached(encoded(PDF[:99])))))
    assert (problem.kind, "PDF" in problem.reason, problem.patient) == ("skipped", True, "700")
    assert "address" in read(hl7(oru(stub, obx("report.pdf", kind="RP"))))[0].reason
    assert outcomes(hl7(oru(obx(), attached(encoded(PDF[:99]))))) == ["final", "doubt"]


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("Heart normal (series 2\\31). Lungs clear.", "Heart normal (series 2\\31). Lungs clear."),
        ("\\H\\Lungs\\N\\ \\T\\ pleura:\\.br\\clear\\.sp2\\\\F\\\\S\\\\R\\", "Lungs & pleura:\nclear\n|^~"),
        ("Nodule, 6 \\XC397\\ 14 \\XC3\\\\X97\\ 2 \\XD7\\ 1 mm.", "Nodule, 6 × 14 × 2 × 1 mm."),
    ],
)
def test_escapes(sent, meant):
    assert read(hl7(oru(obx(sent))))[0].text == meant


def test_each_message_has_its_own_character_set():
    parts = [
        hl7([msh(charset=name), pid(name=family), obr(), obx(), ""], encoding=codec).read_bytes()
        for name, codec, family in [
            ("8859/2", "iso8859-2", "Wałęsa"),
            ("8859/1", "latin-1", "Zoë"),
            ("8859/1", "utf-8", "Zoë"),
        ]
    ]
    assert [d.person.name for d in read(saved(b"".join(parts), ".hl7"))] == ["Wałęsa", "Zoë", "Zoë"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.translate(str.maketrans("|^~\\&", "#$*!@")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"FHS|^~\\&\rBHS|^~\\&\r{text}\rBTS|1\rFTS|1".encode(),
        lambda text: f"\x0b{text}\x1c\r".encode(),
        lambda text: f"2024-03-01 12:00 in\n{text}\n2024-03-01 12:01|INFO|done\nbye".encode(),
        lambda text: "".join(
            f"\x1b[32m2024-03-01 12:00 INFO\x1b[0m {s}\n" for s in text.split("\r")
        ).encode(),
        lambda text: text.replace("\r", "\\r").encode(),
    ],
    ids=["other delimiters", "UTF-16", "batch", "MLLP", "log", "prefixed lines", "escaped ends"],
)
def test_framing(change):
    message = oru(obx().rstrip("|F"))
    assert read(saved(change("\r".join(message)), ".hl7"))[0].text == REPORT


def test_a_continued_message_is_joined_and_an_unfinished_one_is_doubted():
    first = oru(obx(NODULE), "DSC|part2")
    assert (
        read(hl7(first, [msh(pointer="part2"), pid(), obr(), obx(ADVICE)]))[0].text.split() == REPORT.split()
    )
    assert outcomes(hl7(first)) == ["final", "doubt"]


def test_a_message_that_has_lost_its_header_is_named():
    assert outcomes(hl7(oru()[1:], oru())) == ["skipped", "final"]


@pytest.mark.parametrize(
    ("order", "result", "text", "outcome"),
    [
        *((code, code, "Interpretation to follow.", "set aside") for code in "OISN"),
        ("I", "F", REPORT, "skipped"),
        ("", "I", "Interpretation to follow.", "set aside"),
        ("F", "U", "", "set aside"),
        *((code, "P", REPORT, "preliminary") for code in ("A", "P", "R", "", "Wet Read")),
        ("A", "F", f"{NODULE}~ADDENDUM: {ADVICE}", "addendum"),
        ("M", "C", REPORT, "corrected"),
        ("", "C", REPORT, "corrected"),
        ("X", "F", REPORT, "cancelled"),
        ("C", "W", REPORT, "cancelled"),
        ("F", "D", REPORT, "cancelled"),
    ],
)
def test_statuses(order, result, text, outcome):
    assert outcomes(hl7(oru(obx(text, result), status=order))) == [outcome]


def test_some_results_after_a_final_report_are_an_addendum():
    assert outcomes(hl7(oru(), oru(obx(ADVICE), status="A"))) == ["final", "addendum"]


def test_an_order_message_counts_only_when_it_speaks_of_results():
    messages = (
        [msh("ORM^O01"), pid(), f"ORC|{control}", obr(status=status), obx()]
        for control, status in [("NW", ""), ("RE", "F"), ("OC", "X")]
    )
    assert outcomes(hl7(*messages)) == ["set aside", "final", "cancelled"]


def test_an_order_control_belongs_to_the_next_order_only():
    assert outcomes(hl7([msh(), pid(), "ORC|CA", obr("A0"), obr(), obx()])) == ["cancelled", "final"]


def test_a_combined_result_is_one_exam_unless_its_modalities_differ():
    def combined(exam):
        return read(
            hl7([msh(), pid(), "ORC|CN", obr(exam=exam), "ORC|RE", obr("A2", exam="CT ABDOMEN"), obx()])
        )

    first, second = combined("CT CHEST")
    assert (first.kind, second.report_id, second.exam) == ("set aside", "A2", "CT CHEST / CT ABDOMEN")
    assert [(d.exam, d.text) for d in combined("XR CHEST")] == [("XR CHEST", REPORT), ("CT ABDOMEN", REPORT)]


def test_the_date_is_the_one_nearest_the_exam():
    order = {"date": "", "issued": "20240302", "more": {6: "20240105"}}
    messages = oru(obx(more={14: "20240301"}), **order), oru(**order)
    assert [str(document.date) for document in read(hl7(*messages))] == ["2024-03-01", "2024-03-02"]
    assert outcomes(hl7(oru(date="20240231", issued="20240302"))) == ["skipped"]


def test_sections_and_values_are_named():
    results = (
        obx("Pneumothorax", name="11329-0^History"),
        obx(CLEAR, name="1^Findings"),
        obx("9", kind="NM", name="2^Nodule diameter", more={6: "mm"}),
        obx("300", kind="NM", name="3^DLP", more={6: "mGy.cm"}),
    )
    expected = f"HISTORY: Pneumothorax FINDINGS: {CLEAR} Nodule diameter: 9 mm."
    assert read(hl7(oru(*results)))[0].text.split() == expected.split()
    assert outcomes(hl7(oru(obx("1^Not detected", kind="CE", name="1^RSV"), exam="RSV PCR"))) == ["set aside"]


def test_the_patient():
    numbers = "111-22-3333^^^^SS~9^^^ELM^PI~700^^^ELM&1.2&ISO^MR~55^^^&1.3&ISO^MR~V1^^^OAK^VN~8^^^OAK^AN"
    phone = "^NET^Internet^a@b.invalid~^PRN^PH^^^555^0100"
    patient = segment("PID", {3: numbers, 5: "Vale^Ina^B", 7: "195002031200", 8: "F", 13: phone})
    (document,) = read(hl7(oru(patient=patient, more={16: "7^Reed^Al"})))
    assert (document.patient_id, document.issuer, document.clinician) == ("700", "ELM", "Reed, Al")
    assert document.aliases == (Identifier(number="55", issuer="1.3"),)
    assert document.person == Person(
        name="Vale, Ina", birth_date="1950-02-03", sex="female", phone="555 0100"
    )
    assert read(hl7(oru(patient=pid("700"))))[0].issuer == ""


@pytest.mark.parametrize("event", ["A18", "A34", "A40", "A47"])
def test_merges(event):
    (merger,) = read(
        hl7([msh(f"ADT^{event}"), pid("5^^^OAK^MR~701^^^ELM^MR"), "MRG|700^^^ELM^MR"]), kind=Merger
    )
    assert (merger.retired.number, merger.surviving) == ("700", Identifier(number="701", issuer="ELM"))
    assert outcomes(hl7([msh(f"ADT^{event}"), pid()])) == ["skipped"]
    assert outcomes(hl7([msh(f"ADT^{event}"), pid("UNKNOWN"), "MRG|700"])) == ["skipped"]


@pytest.mark.parametrize(
    ("document", "outcome"),
    [
        ({}, "final"),
        ({"completion": "DI"}, "preliminary"),
        ({"event": "T01", "completion": "DI", "text": ""}, "set aside"),
        ({"event": "T03", "text": ""}, "set aside"),
        ({"event": "T01", "text": ""}, "skipped"),
        ({"event": "T06", "parent": "D0"}, "addendum"),
        ({"event": "T10", "parent": "D0"}, "corrected"),
        ({"event": "T11", "text": ""}, "cancelled"),
        ({"event": "T04", "availability": "CA"}, "cancelled"),
        ({"event": "T04", "availability": "OB"}, "superseded"),
        ({"kind": "DS"}, "set aside"),
    ],
)
def test_documents(document, outcome):
    assert outcomes(hl7(mdm(**document))) == [outcome]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(9, 400), st.sampled_from(["", "|", "^", "~", "\\", "\r", "&"]))))
def test_a_damaged_message_has_an_outcome_and_spares_the_next(edits):
    text = "\r".join(oru(obx(), attached("QUJD"), "NTE|1||x"))
    for at, mark in edits:
        text = text[:at] + mark + text[at + 1 :]
    *damaged, last = read(hl7([text], oru(number="B2")))
    assert (bool(damaged), last.report_id) == (True, "B2")


@pytest.mark.parametrize("prefix", ["", "v3:"])
@pytest.mark.parametrize("is_attached", [True, False])
def test_what_a_cda_revision_deleted_is_left_out(prefix, is_attached):
    revised = REPORT.replace(
        "9", '<content revised="delete">2</content><content revised="insert">9</content>'
    )
    cda = f"<ClinicalDocument><structuredBody><section><text>{revised}</text></section></structuredBody>"
    cda = re.sub("<(/?)", rf"<\1{prefix}", f"{cda}</ClinicalDocument>")
    assert (
        read(hl7(oru(attached(encoded(cda), subtype="XML") if is_attached else obx(cda))))[0].text == REPORT
    )


LONG = (
    "The heart is of normal size and there is no pleural effusion. In the left lower lobe lies a spiculated "
    "nodule measuring 23 x 17.5 mm, and the airways are patent. Recommend chest CT in 12 months."
)


def test_pieces_of_a_fixed_width_break_no_size_or_finding():
    for width in range(30, 200):
        pieces = (obx(LONG[at : at + width]) for at in range(0, len(LONG), width))
        text = " ".join(read(hl7(oru(*pieces)))[0].text.split())
        assert "spiculated nodule" in text, width
        assert "23 x 17.5 mm" in text, width
        assert "12 months" in text, width


@pytest.mark.parametrize("pad", [False, True])
def test_lines_that_were_wrapped_between_words_stay_apart(pad):
    for width in range(30, 150):
        lines = (line.ljust(width if pad else 0) for line in textwrap.wrap(LONG, width))
        assert read(hl7(oru(*map(obx, lines))))[0].text.split() == LONG.split(), width
