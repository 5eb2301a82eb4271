import pytest
from support import HEADER, chart, read_jsonl, report, write_csv
from support.made import DENIED, exam, made, row, said

from radline import Report
from radline.domain.timelines import Outcome
from radline.history.worklist.attention import agenda

GONE, NEW = {"change": "resolved"}, {"change": "new"}


def words(chart):
    (only,) = chart.rows
    return [cell.word for cell in only.cells], only.outcome


@pytest.mark.parametrize(
    ("cells", "shown", "outcome"),
    [
        (({}, None), ["present", "not mentioned"], "not mentioned"),
        (({}, DENIED, None), ["present", "absent", "not mentioned"], "absent"),
        (({}, GONE, DENIED), ["present", "resolved", "absent"], "resolved"),
        (({}, DENIED, None, NEW), ["present", "absent", "not mentioned", "recurrent"], "present"),
        (({}, GONE, {}, {}), ["present", "resolved", "recurrent", "present"], "present"),
        (({}, DENIED, {"change": "stable"}), ["present", "absent", "stable"], "present"),
        ((DENIED, NEW), ["not mentioned", "new"], "present"),
    ],
)
def test_absent_is_not_resolved_and_what_comes_back_is_recurrent(cells, shown, outcome):
    assert words(made(len(cells), row("pneumothorax", "lung", "pneumothorax", *cells))) == (shown, outcome)


def test_the_outcome_is_judged_on_the_last_exam_that_shows_the_organ():
    exams = [exam("2020-01-01", covers=["liver"]), exam("2020-02-01", "MRI BRAIN", covers=["brain"])]
    assert words(made(exams, row("cyst", "liver", "cyst", {}))) == (["present", "not imaged"], "present")
    assert words(made(exams, row("cyst", "liver", "cyst", {}, {}))) == (["present", "present"], "present")


@pytest.mark.parametrize(
    ("first", "text", "later", "word"),
    [
        ("CT CHEST ABDOMEN PELVIS", "2 cm lytic lesion in the left iliac bone.", "MRI BRAIN", "not imaged"),
        ("CT CHEST ABDOMEN PELVIS", "2 cm lytic lesion in the left iliac bone.", "CT CHEST", "not imaged"),
        (
            "CT CHEST ABDOMEN PELVIS",
            "2 cm lytic lesion in the left iliac bone.",
            "XR PELVIS",
            "not mentioned",
        ),
        ("CT CHEST", "15 mm subcarinal lymph node.", "CT ABDOMEN PELVIS", "not imaged"),
        ("CT CHEST", "15 mm subcarinal lymph node.", "PET/CT", "not mentioned"),
        ("CT CHEST", "15 mm para-aortic lymph node.", "CT CHEST", "not mentioned"),
        ("CT ABDOMEN", "15 mm portacaval lymph node.", "MRI LIVER", "not mentioned"),
        ("CT ABDOMEN", "4 cm infrarenal aortic aneurysm.", "CT HEAD", "not imaged"),
        ("CT ABDOMEN", "4 cm infrarenal aortic aneurysm.", "US AORTA", "not mentioned"),
        ("CT ABDOMEN", "Compression fracture of L2.", "MRI LUMBAR SPINE", "not mentioned"),
        ("CT ABDOMEN", "Compression fracture of L2.", "XR KNEE", "not imaged"),
        ("CT CHEST ABDOMEN", "Right internal jugular central line.", "XR CHEST", "not mentioned"),
        ("XR CHEST", "Right internal jugular central line.", "CT HEAD", "not imaged"),
    ],
)
def test_an_organ_that_lies_in_many_regions_is_imaged_only_in_the_rows_own(first, text, later, word):
    history = chart(("2020-01-01", first, text), ("2020-02-01", later, "Nothing acute."))
    assert words(history)[0] == ["present", word]


@pytest.mark.parametrize(
    ("again", "word"),
    [
        ("Lingular mass 24 mm, previously 35 mm.\nIMPRESSION: Stable lingular mass.", "stable"),
        ("Lingular mass 24 mm, previously 35 mm.", "better"),
        ("Lingular mass 17 mm, previously 24 mm.\nIMPRESSION: Stable lingular mass.", "better"),
    ],
)
def test_a_copied_comparison_yields_to_the_reports_own_word(again, word):
    first = "Lingular mass 24 mm, previously 35 mm."
    assert words(chart(("2020-01-01", "CT CHEST", first), ("2020-03-01", "CT CHEST", again)))[0][1] == word


@pytest.mark.parametrize(
    ("later", "is_growing"),
    [
        ("13 mm, previously 13 mm when remeasured.", False),
        ("16 mm, previously 13 mm when remeasured.", True),
        ("13 mm, previously 13 mm.", True),
    ],
)
def test_growth_is_from_the_prior_as_it_was_remeasured(later, is_growing):
    history = chart(
        ("2020-01-01", "CT CHEST", "Lingular nodule, 10 mm."),
        ("2021-01-01", "CT CHEST", f"The lingular nodule measures {later}"),
    )
    assert ("growing" in [item.status for item in agenda(history, []).items]) == is_growing
    assert history.rows[0].cells[0].size_mm == 10


def test_a_device_is_placed_malpositioned_and_removed():
    low = {"device": {"tip": "right main bronchus", "is_malpositioned": True}}
    history = made(4, row("tube", "device", "tube", NEW, low, {}, GONE))
    assert words(history) == (["placed", "malpositioned", "present", "removed"], "removed")


def test_a_tip_is_written_where_it_changes_and_where_it_is_last_given():
    tips = ({"device": {"tip": tip}} for tip in ("SVC", "SVC", "atrium", "atrium", "atrium"))
    (line,) = made(5, row("line", "device", "device", *tips)).rows
    assert [line.attributes(cell) for cell in line.cells] == [
        ["tip SVC"],
        [],
        ["tip atrium"],
        [],
        ["tip atrium"],
    ]


@pytest.mark.parametrize(("day", "outcome"), [("2020-03-01", "resected"), ("2019-03-01", "not mentioned")])
def test_a_resection_ends_a_row_unless_it_is_seen_afterwards(day, outcome):
    known = Outcome(resected=said("Lobectomy"), resected_by=day)
    assert words(made(2, row("nodule", "lung", "nodule", {}, outcome=known)))[1] == outcome


def test_an_exam_has_its_time_where_the_source_gives_one(radline):
    dates = ("2020-01-01 14:05", "2020-01-01 06:30", "2020-01-02")
    rows = [["P1", f"R{n}", date, "XR CHEST", f"A {n} mm RUL nodule."] for n, date in enumerate(dates, 5)]
    radline("timeline", write_csv("in.csv", rows, HEADER))
    (line,) = read_jsonl("out/timelines.jsonl")
    assert [one["time"] for one in line["reports"]] == ["06:30", "14:05", None]


def test_a_time_changes_no_cache_key():
    plain = report("A nodule.")
    assert Report(**plain.model_dump(), time="10:00").model_dump_json() == plain.model_dump_json()


def names(*exams):
    return [row.group.name for row in chart(*exams).rows]


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("UTERUS  AV   8.9 x 5.1 x 5.8 cm", []),
        ("Uterus | RV | 78 x 40 x 45 mm", []),
        ("SPLEEN  homog  10 cm", []),
        ("SPLEEN  homog  17 cm", ["splenic enlargement"]),
        ("RT TESTIS   hypo   8 mm", ["right testicular nodule"]),
        ("UTERUS  fibroid   3.9 x 3.1 cm", ["uterine fibroid"]),
    ],
)
def test_an_organs_own_size_on_a_worksheet_is_no_lesion(line, rows):
    assert names(("2025-01-10", "US PELVIS", line)) == rows


def test_an_ovarys_own_size_is_not_its_cysts():
    first = ("2025-01-10", "US PELVIS", "3.8 cm right ovarian cyst.")
    rows = chart(first, ("2025-04-10", "US PELVIS", "Right ovary is well seen, 2.0 x 1.2 x 1.3 cm.")).rows
    assert [[cell.size for cell in row.mentioned] for row in rows] == [["38 mm"]]


def test_a_summary_of_known_metastases_opens_no_row():
    first = ("2025-01-10", "CT ABDOMEN", "2.5 cm segment VII metastasis.")
    (row,) = chart(
        first, ("2025-04-10", "CT ABDOMEN", "Segment 7 lesion 20 mm. Liver mets are smaller.")
    ).rows
    assert (row.mentioned[-1].size, row.mentioned[-1].word) == ("20 mm", "better")


@pytest.mark.parametrize(
    ("title", "is_placed"),
    [("CT Schädel", False), ("ECOGRAFIA MAMARIA", False), ("TC TORAX ABDOMEN Y PELVIS", True), ("CT", True)],
)
def test_a_title_in_unknown_words_does_not_put_a_nodule_in_the_lung(title, is_placed):
    (row,) = chart(("2025-01-10", title, "There is a 12 mm nodule.")).rows
    assert (row.group.organ == "lung", row.mentioned[0].needs_a_look) == (is_placed, not is_placed)


def test_an_icd_keeps_its_name_when_a_report_calls_it_a_pacemaker():
    first = ("2025-01-10", "XR CHEST", "Single-lead defibrillator.")
    assert names(first, ("2025-02-10", "XR CHEST", "Pacemaker leads unchanged.")) == ["ICD"]
