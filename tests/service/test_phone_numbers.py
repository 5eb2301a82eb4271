from pathlib import Path

import pytest
from support import HEADER, write_csv

from radline import (
    RadlineError,
    Settings,
    WorkFilter,
    load_timeline,
    log_call,
    run_timelines,
    undo_logged,
    worklist,
    write_letter,
)
from radline.models.masking import without
from radline.service.review.lists import list_patients

TEXT = "There is a 7 mm right upper lobe nodule. Recommend chest CT in 6 months."


def store(phone, day=1):
    row = ["P1", f"R{day}", f"2021-01-0{day}", "CT CHEST", TEXT, phone]
    run_timelines(write_csv(f"{day}.csv", [row], [*HEADER, "phone"]), settings=Settings(workers=1))


def number():
    (entry,) = worklist().patients
    return entry.phone, entry.is_wrong_number


def test_a_wrong_number_is_marked_until_it_is_undone_or_answers(radline):
    store("555-0101")
    log_call("P1", "wrong number", whom="clinician")
    assert number() == ("555-0101", False)
    line = log_call("P1", "wrong number")
    assert "555-0101 (wrong number)" in radline("worklist").out
    assert "555-0101" not in write_letter("P1", "clinician", preview=True).text
    undo_logged("P1", line.kind, line.number)
    assert number() == ("555-0101", False)
    log_call("P1", "wrong number")
    store("(555) 0101", day=2)
    assert number() == ("(555) 0101", True)
    log_call("P1", "reached")
    assert number() == ("(555) 0101", False)


def test_a_new_number_outlasts_the_old_export_and_gives_way_to_a_newer_number(radline):
    store("555-0101")
    assert radline("worklist", "call", "P1", "new-number", "--new-phone", "555-0202").status == 0
    (entry,) = worklist(filter=WorkFilter(search="5550202")).patients
    assert (entry.phone, entry.contact) == ("555-0202", "untried")
    store("555-0101", day=2)
    assert number() == ("555-0202", False)
    store("555-0303", day=3)
    assert number() == ("555-0303", False)


@pytest.mark.parametrize("typed", ["", "ask her son"])
def test_a_new_number_needs_digits(typed):
    store("")
    with pytest.raises(RadlineError, match="at least 5 digits"):
        log_call("P1", "new number", new_phone=typed)


@pytest.mark.parametrize("organs", ["all", "lung"])
def test_pages_searches_and_exports_have_the_corrected_number_and_pseudonymised_ones_none(
    organs, radline, monkeypatch
):
    def holding(*flags):
        out = "study" if flags else "out"
        radline("export", "--out", out, "--organs", organs, *(flags or ["--format=fhir,csv,html"]))
        texts = {path.name: path.read_text("utf-8") for path in Path(out).rglob("*.*")}
        return [{name for name, text in texts.items() if one in text} for one in ("555-0101", "555-0202")]

    def found():
        return [list_patients(Settings(), one).total for one in ("555-0101", "555-0202")]

    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "a secret of some length")
    store("555-0101")
    files, _ = holding()
    assert len(files) == 3
    log_call("P1", "wrong number")
    assert holding() == [set(), set()]
    line = log_call("P1", "new number", new_phone="555-0202")
    assert (holding(), found()) == ([set(), files], [0, 1])
    assert holding("--pseudonymise", "--format=jsonl,csv,fhir") == [set(), set()]
    assert without(load_timeline("P1").details, "555 0101, 555 0202") == "[phone], [phone]"
    undo_logged("P1", line.kind, line.number)
    undo_logged("P1", line.kind, line.number - 1)
    assert (holding(), found()) == ([files, set()], [1, 0])
