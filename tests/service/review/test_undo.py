import pytest
from support import store_histories
from support.correcting import change, correct, patient, redo, row_id, rows, undo

from radline import Settings
from radline.domain.errors import ConflictError, InputError, NotFoundError
from radline.service.review import edits

HISTORY = [
    ("2020-01-01", "CT CHEST", "A 6 mm right upper lobe nodule. Small left effusion. An odd streak."),
    ("2021-01-01", "CT CHEST", "The right upper lobe nodule measures 7 mm."),
]
NODULE = "right upper lobe nodule"


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=HISTORY)


def undone():
    return [bool(one.undone) for one in patient().timeline.corrections]


def test_undo_takes_ones_own_last_change_unless_another_is_chosen():
    correct("resize", NODULE, "R2", size_mm=9)
    correct("rename", "effusion", name="Fluid", by="Colleague")
    undo()
    assert undone() == [True, False]
    with pytest.raises(NotFoundError, match="of yours"):
        undo()
    undo(number=2)
    assert undone() == [True, True]


def test_what_rests_on_an_addition_goes_and_comes_back_with_it():
    before = rows()
    correct("add", report="R1", start=56, end=66, name="scar")
    correct("resize", "scar", "R1", size_mm=3, by="Colleague")
    correct("resize", NODULE, "R2", size_mm=7)
    assert [one.dependents for one in patient().timeline.corrections] == [(2,), (), ()]
    after = rows()
    undo(number=1)
    assert (rows(), undone()) == (before, [True, True, False])
    redo()
    assert (rows(), undone()) == (after, [True, True, False, False, False])
    with pytest.raises(NotFoundError):
        redo(number=2)


def test_the_name_of_a_split_part_goes_with_the_split_and_its_size_does_not():
    correct("split", NODULE, "R2")
    correct("rename", "(2)", name="Later")
    correct("resize", "Later", "R2", size_mm=8)
    undo(number=1)
    assert rows()[NODULE] == [("R1", 6), ("R2", 8)]


def test_a_redo_that_no_longer_fits_is_refused():
    correct("resize", "effusion", "R1", size_mm=20)
    undo()
    correct("dismiss", "effusion", "R1")
    with pytest.raises(InputError, match="cannot be redone"):
        redo()
    assert (list(rows()), undone()) == ([NODULE], [True, False])


def test_a_request_that_is_sent_twice_acts_once():
    correct("rename", "effusion", name="Fluid")
    dismissal = {"kind": "dismiss", "row_id": row_id(NODULE), "report_id": "R2"}
    for act, shape, fields in (
        (edits.correct, edits.Correcting, dismissal),
        (edits.undo, edits.Revisiting, {}),
        (edits.redo, edits.Revisiting, {}),
    ):
        request = change(shape, request_id=act.__name__, **fields)
        assert act(request, Settings()) == act(request, Settings())
        with pytest.raises(ConflictError):
            act(request.model_copy(update={"request_id": None}), Settings())
    assert undone() == [False, True, False]
