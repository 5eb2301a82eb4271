import pytest
from support import HEADER, write_csv

from radline import (
    RadlineError,
    Settings,
    WorkFilter,
    log_call,
    run_timelines,
    undo_logged,
    worklist,
    write_letter,
)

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
