import csv
import datetime
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import EXAMPLES, made, restore_release, store_histories
from support.servers import Raw

from radline import Filter, RadlineError, Settings, find, load_table, load_timeline, run_timelines, worklist
from radline.history.cohort.facts import facts
from radline.history.cohort.hits import as_hit
from radline.history.worklist.attention import agenda
from radline.nlp.words.lexicon import concepts, word_list
from radline.service.review import actions, edits
from radline.service.review.patients import open_patient
from radline.store.index import INDEX_TABLES

CT, BODY, BIOPSY = "CT CHEST", "CT CHEST ABDOMEN PELVIS", "SURGICAL PATHOLOGY"


def yearly(*texts, exam=CT):
    return [(f"{2020 + at}-01-01", exam, text) for at, text in enumerate(texts)]


def ids(found=None, **conditions):
    return " ".join(match.patient_id for match in (found or find(**conditions)).patients)


def only_hit(**conditions):
    ((hit,),) = (match.hits for match in find(**conditions).patients)
    return hit


def quotes(hit):
    return [citation.quote for citation in hit.citations]


def change(shape, patient, **fields):
    return shape(patient_id=patient, revision=open_patient(patient, Settings()).revision, **fields)


def correct(patient, **fields):
    row = load_timeline(patient).groups[0].id
    edits.correct(change(edits.Correcting, patient, row_id=row, **fields), Settings())


def sql(statement):
    with closing(sqlite3.connect("radline.db")) as db, db:
        return db.execute(statement).fetchall()


def test_the_conditions_hold_for_one_and_the_same_row():
    both = "A {} mm solid nodule in the right upper lobe. A 7 mm ground-glass nodule in the left lower lobe."
    store_histories(
        GG=yearly(*(f"A {mm} mm ground-glass nodule in the lingula." for mm in (5, 7, 9))),
        PS=yearly("A 6 mm part-solid right lower lobe nodule.", "The right lower lobe nodule has enlarged."),
        SMALL=yearly(*(f"A {mm} mm ground-glass nodule in the lingula." for mm in (2, 5))),
        TWO=yearly(both.format(6), both.format(12)),
    )
    found = find(Filter(type="nodule", density="subsolid", min_mm=6, growth="grew"))
    assert (ids(found), found.total, found.searched) == ("GG PS", 2, 4)
    measured, stated = (match.hits[0] for match in found.patients)
    assert measured.growth_basis == "long axis 7 mm on 1 Jan 2021, 9 mm on 1 Jan 2022"
    assert [quote[2] for quote in quotes(measured)] == ["7", "9"]
    assert (stated.growth_basis, stated.doubts) == ("stated", ("It was last measured on 1 Jan 2020.",))
    assert ids(density="ground-glass", side="left", growth="stable") == "TWO"
    assert ids(density="solid", side="left") == ""
    assert (ids(min_mm=5, max_mm=5), ids(min_mm=12)) == ("SMALL", "TWO")


def test_density_is_the_last_that_was_named():
    first = "A 6 mm ground-glass nodule in the lingula."
    store_histories(
        VAGUE=yearly(first, "Stable 6 mm noncalcified lingular nodule."),
        DENSER=yearly(first, "The lingular nodule is now a 7 mm part-solid nodule."),
        EITHER=yearly("A 6 mm subsolid nodule in the lingula."),
    )
    assert (ids(density="ground-glass"), ids(density="part-solid")) == ("VAGUE", "DENSER")
    assert (ids(density="ground-glass", unsure=True), ids(density="solid", unsure=True)) == ("EITHER", "")


def test_any_filter_finds_what_the_tracked_table_holds():
    run_timelines(EXAMPLES, settings=Settings(workers=1))
    rows, chance = load_table("tracked"), random.Random(0)
    choices = {
        "organ": (["lung", "node", "liver"], lambda row, organ: row["organ"] == organ),
        "type": (["nodule", "lesion", "metastasis"], lambda row, name: name in row["types"].split(" | ")),
        "side": (["left", "right"], lambda row, side: row["side"] in (side, "both")),
        "min_mm": ([0, 6, 10], lambda row, mm: row["size_mm"] is not None and row["size_mm"] >= mm),
        "growth": (["grew", "stable", "smaller"], lambda row, trend: row["growth"] == trend),
        "since": ([datetime.date(2023, 1, 1)], lambda row, day: row["last_date"] >= day),
        "follow_up": (["overdue", "growing"], lambda row, status: status in (row["follow_up"] or "")),
    }
    for _ in range(40):
        asked = {name: chance.choice(choices[name][0]) for name in chance.sample(list(choices), 3)}
        kept = [row for row in rows if all(choices[name][1](row, value) for name, value in asked.items())]
        hits = [hit for match in find(include_gone=True, **asked).patients for hit in match.hits]
        assert [hit.finding_id for hit in hits] == [row["finding_id"] for row in kept], asked
        assert all(hit.citations for hit in hits)


def test_a_dispute_and_a_doubtful_link_are_shown():
    link, grade = (
        {"reason": "", "doubtful": True},
        {"of": "size", "grade": "disputed", "dispute": "9 or 6 mm"},
    )
    chart = made.made(1, made.row("nodule", "lung", "nodule", {"link": link, "grades": [grade]}))
    (fact,) = facts(chart, agenda(chart, []), chart.timeline).facts
    doubtful, disputed = as_hit(fact, Filter()).doubts
    assert doubtful.endswith("is doubtfully linked.")
    assert disputed.endswith("9 or 6 mm.")


def test_each_trend_and_what_is_gone():
    nodule = "A 9 mm right upper lobe nodule."
    store_histories(
        NEW=yearly("The lungs are clear.", "A new 9 mm right upper lobe nodule."),
        UNSAID=yearly("The lungs are clear.", nodule),
        FIRST=yearly(nodule),
        LESS=yearly(nodule, "A 5 mm right upper lobe nodule."),
        SAME=yearly(nodule, nodule),
        GONE=yearly(nodule, "The right upper lobe nodule has resolved."),
    )
    trends = {name: ids(growth=name) for name in ("new", "smaller", "stable", "resolved", "grew")}
    assert trends == {
        "new": "NEW UNSAID",
        "smaller": "LESS",
        "stable": "SAME",
        "resolved": "GONE",
        "grew": "",
    }
    assert [len(match.hits[0].doubts) for match in find(growth="new").patients] == [0, 1]
    present = find(type="nodule")
    assert (present.total, present.gone, find(type="nodule", include_gone=True).total) == (5, 1, 6)


def test_types_match_through_the_word_lists():
    store_histories(
        MET=yearly("Liver: A 14 mm metastasis in segment VII.", exam=BODY),
        FEARED=yearly("A 12 mm left adrenal nodule, suspicious for metastasis.", exam=BODY),
        CYST=yearly("A simple 2 cm cyst in the left kidney.", exam=BODY),
        FLUID=yearly("Small bilateral pleural effusions. Subcutaneous emphysema of the chest wall."),
        PORT=yearly("A right chest port ends in the SVC."),
    )
    mets = find(type="Mets")
    assert (mets.filter.type, ids(mets)) == (("metastasis",), "FEARED MET")
    assert [bool(match.hits[0].doubts) for match in mets.patients] == [True, False]
    assert ids(type="met", organ="liver") == "MET"
    assert ids(type="renal cyst") == ids(type="cysts") == "CYST"
    assert ids(type="effusion", side="left") == "FLUID"
    assert ids(type="emphysema") == ""
    assert ids(type="port, cyst") == "CYST PORT"
    assert "“port” no synonyms" in find(type="port").notices[0]


def test_categories_are_the_latest_stated_of_a_finding_or_an_exam():
    two = "FINDINGS: A 9 mm solid right upper lobe nodule. A 4 mm left lower lobe nodule.\n\nIMPRESSION: {}."
    store_histories(
        EXAM=yearly(two.format("Lung-RADS 4A")),
        CALMED=yearly("A 9 mm right upper lobe nodule, Lung-RADS 4A.", two.format("Lung-RADS 2")),
        CLEAR=yearly("FINDINGS: No nodules.\n\nIMPRESSION: Lung-RADS 1."),
        LIVER=yearly("A 22 mm observation in segment VIII, LR-5.", exam="MRI LIVER"),
    )
    assert ids(category="lungrads 4") == ids(category="Lung-RADS category 4a") == "EXAM"
    assert ids(category="Lung-RADS") == "CALMED CLEAR EXAM"
    assert only_hit(category="Lung-RADS 1").kind == "category"
    assert ids(organ="lung") == "CALMED EXAM"
    of_the_exam = only_hit(category="Lung-RADS 4A", min_mm=6)
    assert "Lung-RADS 4A" in quotes(of_the_exam)[-1]
    assert "stated of the exam" in of_the_exam.doubts[0]
    assert only_hit(category="Lung-RADS 4A").name == of_the_exam.name  # and not the smaller nodule too
    assert only_hit(category="lr-5").categories == ("LI-RADS 5",)
    correct("LIVER", kind="dismiss", report_id="R1")
    assert ids(category="LI-RADS 5") == ""


def test_a_diagnosis_counts_unless_it_is_denied():
    def sampled(words, site="Lung, right upper lobe"):
        said = f"FINAL DIAGNOSIS:\n{site}, core biopsy: {words}."
        return [*yearly("A 15 mm right upper lobe nodule."), ("2020-02-01", BIOPSY, said)]

    store_histories(
        ADENO=sampled("Adenocarcinoma"),
        NSCLC=sampled("Non-small cell carcinoma"),
        DENIED=sampled("Necrotizing granuloma, negative for carcinoma"),
        LOOSE=sampled("Hepatocellular carcinoma", "Liver"),
    )
    assert ids(diagnosis="cancer") == ids(diagnosis="carcinoma") == "ADENO LOOSE NSCLC"
    assert ids(diagnosis="small cell carcinoma") == ""
    assert ids(diagnosis="malignant", min_mm=10) == "ADENO NSCLC"
    assert ids(diagnosis="granulomas") == ids(diagnosis="benign") == "DENIED"
    assert only_hit(diagnosis="HCC").kind == "specimen"
    assert "Adenocarcinoma" in " ".join(quotes(only_hit(diagnosis="adenocarcinoma")))


def test_dates_are_of_a_mention():
    nodule = "A 9 mm right upper lobe nodule."
    store_histories(GAP=yearly(nodule, "No effusion.", nodule), MID=yearly("No effusion.", nodule))
    year = {"since": "2020-06-01", "until": "2021-06-01"}
    assert ids(**year) == "MID"
    assert ids(since="2021-01-01") == "GAP MID"
    assert (ids(since="2021-01-01", mention="first"), ids(until="2021-01-01", mention="last")) == (
        "MID",
        "MID",
    )
    assert [str(one.date) for one in only_hit(until="2020-06-01").citations] == ["2020-01-01", "2022-01-01"]


@pytest.mark.parametrize("day", ["2021-06-01", "2023-01-15", "2024-09-01", "2030-01-01"])
@pytest.mark.parametrize("organs", [None, "lung"])
def test_follow_up_is_as_the_worklist_has_it_on_any_day(day, organs):
    run_timelines(EXAMPLES, settings=Settings(workers=1))
    day, settings = datetime.date.fromisoformat(day), Settings(organs=organs)
    statuses = ["overdue", "due", "growing", "outcome unknown", "needs a decision"]
    listed = {
        (entry.patient_id, item.id, item.status)
        for entry in worklist(day, settings).patients
        for item in entry.items
        if item.status in statuses
    }
    found = find(follow_up=statuses, as_of=day, settings=settings).patients
    assert {(one.patient_id, item.id, item.status) for one in found for item in one.items} == listed != set()


def test_follow_up_is_of_the_row_or_its_organ_and_follows_actions():
    grown = (
        "A {} mm right upper lobe nodule. A 4 mm lingular nodule. A 9 mm liver cyst. Chest CT in 6 months."
    )
    store_histories(P1=yearly(grown.format(6), grown.format(12), exam=BODY))
    assert only_hit(follow_up="growing", type="nodule").size_mm == 12
    assert (ids(follow_up="overdue", type="nodule"), ids(follow_up="overdue", type="cyst")) == ("P1", "")
    (item,) = find(follow_up="overdue").patients[0].items
    until = datetime.date.today() + datetime.timedelta(10)
    actions.act(change(actions.Acting, "P1", item_id=item.id, kind="snoozed", date=until), Settings())
    assert (ids(follow_up="overdue"), ids(follow_up="snoozed")) == ("", "P1")
    assert ids(follow_up="overdue", as_of=until) == "P1"


def test_as_of_ignores_later_reports():
    store_histories(P1=yearly("A 5 mm lingular nodule.", "A 9 mm lingular nodule."))
    assert [ids(max_mm=5, as_of=datetime.date(year, 6, 1)) for year in (2019, 2020, 2021)] == ["", "P1", ""]


def test_who_cannot_be_ruled_out_is_counted_and_listed(model_server):
    store_histories(
        CLEAR=yearly("Emphysema. A 4 mm lingular nodule."),
        UNSIZED=yearly("A lingular nodule."),
        UNREAD=yearly(
            "FINDINGS: The lungs show a 9 mm frobnitz of some kind.\nLiver: There is mild quuxing."
        ),
    )
    model_server(lambda _: Raw("no"))
    Path("more.csv").write_text("patient_id,date,text\nFAILED,2020-01-01,A lingular nodule.\n")
    run_timelines("more.csv")
    unsure = find(type="nodule", min_mm=6, unsure=True)
    assert unsure.unsure == {"unstated": 1, "unplaced": 1, "failed": 1}
    assert [match.hits[0].kind for match in unsure.patients] == ["failed", "unplaced", "finding"]
    assert unsure.patients[2].hits[0].doubts == ("No report gives its size.",)
    assert unsure.total == 0
    assert ids(organ="brain", unsure=True) == "FAILED"


def test_organs_limit_the_search():
    store_histories(P1=yearly("A 9 mm liver lesion.", exam=BODY), P2=yearly("A 9 mm lingular nodule."))
    lungs = Settings(organs="lung")
    assert ids(min_mm=6, settings=lungs) == "P2"
    assert [row["patient_id"] for row in load_table("tracked", lungs) if row["size_mm"] == 9] == ["P2"]
    with pytest.raises(RadlineError, match="and not liver"):
        find(organ="liver", settings=lungs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--organ", "thyroid"], "no organ 'thyroid'; choose from lung"),
        (["--type", "whorl"], "the type 'whorl'"),
        (["--type", "x') OR 1 --"], "No word list"),
        (["--type", "nodule,"], "the type ''"),
        (["--type", "liver metastasis"], "filters of their own"),
        (["--type", "GGN"], "give type nodule, and density ground-glass"),
        (["--density", "fluffy"], "density cannot be 'fluffy'"),
        (["--category", "Lung-RADS 7"], "no category 'Lung-RADS 7'"),
        (["--diagnosis", "%"], "the diagnosis '%'"),
        (["--follow-up", "late"], "follow_up cannot be 'late'"),
        (["--min-mm", "nan"], "min_mm cannot be 'nan'"),
        (["--min-mm", "9", "--max-mm", "0"], "min_mm 9.0 is beyond max_mm 0.0"),
        (["--mention", "first"], "needs since or until"),
        (["--limit", "-1"], "cannot be negative"),
        (["a question", "--type", "cyst"], "not both"),
    ],
)
def test_an_unknown_value_is_named(radline, arguments, message):
    store_histories(P1=yearly("A 9 mm lingular nodule."))
    result = radline("find", *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_the_command_pages_and_cites(radline):
    store_histories(**{f"P{n}": yearly("A 9 mm \x1b[2J lingular nodule.") for n in range(3)})
    out = radline("find", "--type", "mass", "--type", "nodules", "--offset", "1", "--limit", "1").out
    assert out.startswith("Filter: --type mass,nodule\n\nP1\n  Lingular nodule: lung; 9 mm\n    1 Jan 2020  ")
    assert "\x1b" not in out
    assert out.endswith("These are 2 to 2; --offset 2 gives the next.\n")
    found = json.loads(radline("find", "--min-mm", "0", "--limit", "1", "--all", "--json").out)
    assert [match["patient_id"] for match in found["patients"]] == ["P0", "P1", "P2"]


def test_the_index_follows_every_change(radline):
    store_histories(P1=yearly("A 9 mm lingular nodule."), P2=[("2021-01-01", CT, "A 14 mm lingular nodule.")])
    correct("P1", kind="resize", report_id="R1", size_mm=4)
    assert only_hit(max_mm=5).corrected
    edits.undo(change(edits.Revisiting, "P1", number=1), Settings())
    assert (ids(max_mm=5), ids(growth="grew")) == ("", "")
    assert radline("patients", "merge", "P2", "P1").status == 0
    assert (ids(type="nodule"), ids(growth="grew")) == ("P1", "P1")
    assert radline("patients", "part", "P2").status == 0
    assert (ids(type="nodule"), ids(growth="grew")) == ("P1 P2", "")
    assert radline("reports", "remove", "P2", load_timeline("P2").reports[0].report_id).status == 0
    assert ids(type="nodule") == "P1"
    run = store_histories(P3=yearly("A 7 mm lingular nodule. CT in 6 months."))
    assert ids(type="nodule") == "P1 P3"
    assert radline("imports", "undo", run.import_id, "--yes").status == 0
    assert not any(sql(f"SELECT * FROM {table} WHERE patient_id <> 'P1'") for table in INDEX_TABLES)


def test_a_forgotten_patient_leaves_no_byte(radline):
    store_histories(QX417=yearly("A 9 mm lingular nodule. CT in 6 months."), P2=yearly("Emphysema."))
    assert radline("forget", "QX417", "--yes").status == 0
    stored = b"".join(path.read_bytes() for path in Path().glob("radline.db*"))
    assert b"QX417" not in stored
    assert b"lingular" not in stored


def test_a_released_store_is_searched_whole_even_before_its_index_is_built():
    restore_release()
    found = find(type="nodule")
    assert found.total
    assert sql("SELECT patient_id FROM timelines EXCEPT SELECT patient_id FROM evidence") == []
    for table in INDEX_TABLES:
        sql(f"DELETE FROM {table}")
    assert find(type="nodule") == found


def test_the_tables_hold_what_is_searched(radline, monkeypatch):
    text = "A {} mm part-solid lingular nodule, Lung-RADS 4A. CT in 3 months."
    store_histories(**{"=P1": yearly(text.format(6), text.format(9))})
    (row,) = load_table("tracked")
    searched = {"side": "left", "density": "part-solid", "growth": "grew", "categories": "Lung-RADS 4A"}
    assert row.items() >= searched.items()
    assert (row["patient_id"], row["size_mm"], row["diagnosis"]) == ("=P1", 9, None)
    assert (row["follow_up"], row["follow_up_due"].year) == ("overdue | growing", 2021)
    assert load_table("patients")[0]["categories"] == "Lung-RADS 4A"
    assert [line["density"] for line in load_table("findings")] == ["part-solid"] * 2
    with pytest.raises(RadlineError, match="no table 'rows'"):
        load_table("rows")

    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen letters or more")
    assert radline("export", "--out", "hidden", "--pseudonymise").status == 0
    (hidden,) = csv.DictReader(Path("hidden/tracked.csv").read_text("utf-8-sig").splitlines())
    assert list(hidden) == list(row)
    assert (
        hidden.items()
        >= {**searched, "growth_basis": "measured", "follow_up": "", "follow_up_due": ""}.items()
    )


def test_the_types_that_cover_others_are_all_in_the_lists():
    lists = word_list("types", "radline.history.cohort")
    narrower = [
        *lists["covers"].values(),
        *(own for organs in lists["in_an_organ"].values() for own in organs.values()),
    ]
    assert {*lists["covers"], *lists["in_an_organ"]}.union(*narrower) <= set(concepts())


def test_the_command_lists_who_is_overdue_on_a_day(radline):
    advised = "A 7 mm right upper lobe nodule. Chest CT in 6 months."
    store_histories(
        LOST=[("2020-01-01", "CT CHEST", advised)],
        SEEN=[("2020-01-01", "CT CHEST", advised), ("2020-07-01", "CT CHEST", "The nodule has resolved.")],
    )

    def overdue(day):
        found = json.loads(radline("find", "--follow-up", "overdue", "--as-of", day, "--json").out)
        return [(one["patient_id"], [item["status"] for item in one["items"]]) for one in found["patients"]]

    assert (overdue("2020-03-01"), overdue("2021-01-01")) == ([], [("LOST", ["overdue"])])
    out = radline("find", "--follow-up", "overdue", "--type", "nodule").out
    assert ("LOST" in out, "Chest CT in 6 months" in out, "SEEN" in out) == (True, True, False), out
