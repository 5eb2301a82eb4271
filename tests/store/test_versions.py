import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.imports import CLEAR, NODULE

from radline.domain.documents import UNDATED, Document
from radline.store.same_exam import Stored
from radline.store.versions import settle

SMALLER = NODULE.replace("14", "12")
ADDED = f"{NODULE}\nADDENDUM: The referrer was told."
LATER = "2023-09-01"


def sent(text, date="2023-03-14", report_id="A", exam="CT CHEST", by=None, **fields):
    """`by` is its import; without one, it came alone."""
    document = Document(patient_id="P", report_id=report_id, date=date, exam=exam, text=text, **fields)
    return Stored(document, imports=frozenset(by or ()))


def no_id(text, made_up, **fields):
    return sent(text, report_id=made_up, has_own_id=False, **fields)


CASES = {
    "an id that is used again later": ([sent(NODULE), sent(CLEAR, LATER)], [NODULE, CLEAR]),
    "an X-ray with the CT's id": ([sent(NODULE), sent(CLEAR, exam="XR CHEST")], [NODULE, CLEAR]),
    "two regions under one id": ([sent(NODULE), sent(CLEAR, exam="CT ABDOMEN")], [NODULE, CLEAR]),
    "two times of day": ([sent(NODULE, time="08:00:00"), sent(SMALLER, time="20:00:00")], [NODULE, SMALLER]),
    "two texts in one export": ([sent(NODULE, by="1"), sent(CLEAR, by="1")], [NODULE, CLEAR]),
    "the same words on two days": ([sent(CLEAR, by="1"), sent(CLEAR, LATER, by="1")], [CLEAR, CLEAR]),
    "today's wet read": ([sent(NODULE), sent(CLEAR, "2023-03-15", status="preliminary")], [NODULE, CLEAR]),
    "two files of one name": ([no_id(NODULE, "report"), no_id(CLEAR, "report")], [NODULE, CLEAR]),
    "an edited file": ([no_id(NODULE, "report"), no_id(SMALLER, "report")], [SMALLER]),
    "a text sent again": ([sent(NODULE), sent(CLEAR)], [CLEAR]),
    "a date put right": ([sent(NODULE), sent(NODULE, LATER)], [NODULE]),
    "signed the next day": ([sent(CLEAR, status="preliminary"), sent(NODULE, "2023-03-15")], [NODULE]),
    "a final with no id": ([no_id(NODULE, "x"), no_id(CLEAR, "y", status="preliminary")], [NODULE]),
    "an older export, later": ([sent(ADDED), sent(NODULE)], [ADDED]),
    "an addendum with no id": ([no_id(NODULE, "x"), no_id(ADDED, "y")], [ADDED]),
    "one dictation, two accessions": ([sent(NODULE), sent(NODULE, report_id="B")], [NODULE]),
    "one exam from two systems": (
        [sent(f"{NODULE} Signed.", report_id="ELM2301"), sent(NODULE, report_id="2301")],
        [f"{NODULE} Signed."],
    ),
    "a cancellation with no date": ([sent(NODULE), sent("", UNDATED, status="cancelled")], []),
    "another exam's cancellation": (
        [sent(NODULE), sent("", LATER, exam="CXR", status="cancelled")],
        [NODULE],
    ),
    "final after cancelled": (
        [sent("", status="cancelled", issued="2023-03-14T09:00"), sent(NODULE, issued="2023-03-14T10:00")],
        [NODULE],
    ),
    "a time with an offset and one without": (
        [
            sent(NODULE, issued="2023-03-14T10:00-05:00"),
            sent("", status="cancelled", issued="2023-03-14T11:00"),
        ],
        [],
    ),
    "a superseded text alone": ([sent(NODULE, status="superseded")], []),
    "a text marked superseded later": ([sent(NODULE), sent(NODULE, status="superseded")], []),
    "a superseded text and its heir": ([sent(SMALLER), sent(NODULE, status="superseded")], [SMALLER]),
    "a chain, in any order": (
        [sent(SMALLER, report_id="C", amends=["B"]), sent(CLEAR), sent(NODULE, LATER, "B", amends=["A"])],
        [SMALLER],
    ),
    "a chain through a superseded link": (
        [
            sent(CLEAR),
            sent(NODULE, LATER, "B", amends=["A"], status="superseded"),
            sent(SMALLER, LATER, "C", amends=["B"]),
        ],
        [SMALLER],
    ),
    "an addendum finds its own exam": (
        [
            sent(NODULE),
            sent(CLEAR, LATER, exam="XR CHEST"),
            sent("The referrer was told.", "2023-10-01", status="addendum"),
        ],
        [ADDED.replace("\n", "\n\n"), CLEAR],
    ),
}


@pytest.mark.parametrize(("documents", "texts"), CASES.values(), ids=CASES)
def test_a_text_supersedes_another_only_when_it_is_the_same_exam(documents, texts):
    assert [report.text for report in settle("P", documents).reports] == texts


def test_an_exam_keeps_the_id_that_it_was_given():
    earlier, known = sent(NODULE), sent(CLEAR, LATER)
    known.report_id = "A"
    assert [report.report_id for report in settle("P", [earlier, known]).reports] == ["A~2023-03-14", "A"]


@given(
    st.lists(
        st.builds(
            sent,
            text=st.sampled_from([NODULE, SMALLER, ADDED, CLEAR]),
            date=st.sampled_from(["2023-03-14", "2023-03-15", LATER]),
            report_id=st.sampled_from("AB"),
            exam=st.sampled_from(["CT CHEST", "XR CHEST", ""]),
            by=st.sampled_from("12"),
            status=st.sampled_from(
                ["preliminary", "final", "corrected", "addendum", "superseded", "cancelled"]
            ),
            amends=st.sampled_from([(), (), ("A",), ("B",)]),
        ),
        max_size=8,
    )
)
def test_every_text_is_read_or_listed_and_ids_are_unique(documents):
    record = settle("P", documents)
    assert sorted(map(id, documents)) == sorted(id(one.stored) for one in record.documents)
    assert len({report.report_id for report in record.reports}) == len(record.reports)
    shown = " ".join(one.text for one in (*record.reports, *record.versions))
    for stored in documents:
        assert all(word in shown for word in stored.words.replace("ADDENDUM:", "").split())
