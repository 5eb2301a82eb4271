"""Whether two documents of a patient are versions of one exam. When it is not plain, both are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cached_property

from radline.domain.documents import UNDATED, Document
from radline.nlp.layout.exams import covers_chest, modality

RANKS = {"preliminary": 0, "final": 1, "corrected": 2}
NEAR_DAYS = 30
"""Some exports date a version by its signing, and not by its exam."""
_MIDNIGHT = ("", "00:00:00")
_ADDENDUM = re.compile(r"\baddend", re.IGNORECASE)
_FIGURE = re.compile(r"\d+")
_SIZE = re.compile(r"\d ?[cm]m\b")
_SUFFIXED = re.compile(r"(\D*\d{5,}) \1(?:[-_./]?[A-Za-z]{1,8}\d?|[-_./]\d\d?)")
"""An accession, and the same with what a system adds for an addendum or a version."""
_SIMILAR = 0.7
_FEWEST_TELLING_LETTERS = 60
_MOST_WORDS_COMPARED = 1500


@dataclass(eq=False)
class Stored:
    """A document, with what the store knows of it."""

    document: Document
    digest: str = ""
    report_id: str | None = None
    """The id that its exam was given. It is kept, because corrections are tied to it."""
    fate: str | None = None
    imports: frozenset[str] = frozenset()
    is_removed: bool = False
    is_moved: bool = False
    merged_from: str | None = None
    """The id that it is filed under, when that patient was merged into this one."""

    @cached_property
    def words(self) -> str:
        return " ".join(self.document.text.split())

    @cached_property
    def letters(self) -> str:
        """What two printings of one text have in common."""
        return re.sub(r"[\W_]+", "", self.words).casefold()

    @property
    def is_held(self) -> bool:
        """It is stored as removed, so a person accepts it by restoring it."""
        return self.is_removed and bool(self.document.held)

    @property
    def rank(self) -> int:
        return RANKS.get(self.document.status, -1)

    def extends(self, other: "Stored") -> bool:
        """Whether it is the other's whole text, with an addendum."""
        is_longer = len(self.words) > len(other.words) > 0 and other.words in self.words
        return is_longer and bool(_ADDENDUM.search(self.words.replace(other.words, "")))

    def came_with(self, other: "Stored") -> bool:
        return not self.imports.isdisjoint(other.imports)


def issue_times(versions: Sequence[Stored]) -> dict[Stored, str]:
    """As texts that sort: in UTC if every time has an offset, and otherwise as the clock showed it."""
    times = {one: datetime.fromisoformat(one.document.issued) for one in versions if one.document.issued}
    if all(time.tzinfo for time in times.values()):
        times = {one: time.astimezone(UTC) for one, time in times.items()}
    return {one: times[one].replace(tzinfo=None).isoformat() if one in times else "" for one in versions}


def names(amendment: Document, other: Document) -> bool:
    """Whether it says that it replaces the other, or adds to it."""
    return any(id_ == other.report_id or id_ in other.other_ids for id_ in amendment.amends)


def share_an_order(a: Document, b: Document) -> bool:
    """Whether one has only the order's number, since two accessions under one order are two exams."""
    return any(id_ in a.other_ids and id_ in b.other_ids for id_ in (a.report_id, b.report_id))


def are_one_exam(one: Stored, other: Stored) -> bool:
    a, b = one.document, other.document
    if names(a, b) or names(b, a):
        return True
    share_an_id = (a.report_id == b.report_id and a.has_own_id and b.has_own_id) or _gained_an_id(a, b)
    if _are_two_views(one, other):
        return True
    if one.words == other.words:
        return _is_sent_again(one, other, share_an_id)
    if one.extends(other) or other.extends(one):
        return _same_kind(a, b) and (share_an_id or (a.date == b.date and not _times_differ(a, b)))
    if not share_an_id and a.date == b.date and not _times_differ(a, b):
        # Two systems may each give it an id or a prefix, and add a header or a signature to the text.
        if _digits(a) == _digits(b) != "":
            return _same_kind(a, b) and _one_holds_the_other(one, other)
        is_telling = min(len(one.letters), len(other.letters)) >= _FEWEST_TELLING_LETTERS
        if is_telling and _is_seldom_repeated(a, b) and _same_kind(a, b) and _one_holds_the_other(one, other):
            return True
    if share_an_id:
        return _versions_on_one_day(one, other) if a.date == b.date else _signed_later(one, other)
    if a.has_own_id or b.has_own_id or a.date != b.date or _times_differ(a, b) or _titles_differ(a, b):
        return False
    if one.rank != other.rank:
        return bool(a.exam) or similar(one, other)
    return a.report_id == b.report_id and not one.came_with(other) and similar(one, other)


def may_be_one_exam(one: Stored, other: Stored) -> bool:
    """Of two that are read apart: whether a person should look, lest one complete the other's advice."""
    a, b = one.document, other.document
    days = abs((a.date - b.date).days)
    share_an_id = a.report_id == b.report_id and a.has_own_id and b.has_own_id
    if _SUFFIXED.fullmatch(f"{a.report_id} {b.report_id}") and (days or one.rank != other.rank):
        return _same_kind(a, b) and (days <= NEAR_DAYS or "impression" not in other.letters)
    if days > NEAR_DAYS and not share_an_id:
        return False
    if not (a.exam or b.exam or days):  # either may be a radiograph
        return bool(_SIZE.search(one.words)) and not _times_differ(a, b) and similar(one, other)
    if not (_is_seldom_repeated(a, b) and _same_kind(a, b)):
        return False
    is_a_copy = bool(_SIZE.search(one.words) and _SIZE.search(other.words)) and _one_holds_the_other(
        one, other
    )
    if days:
        is_unaltered = days <= NEAR_DAYS or _FIGURE.findall(one.words) == _FIGURE.findall(other.words)
        return (is_a_copy and (share_an_id or days <= 7)) or (
            share_an_id and is_unaltered and similar(one, other)
        )
    if _times_differ(a, b):
        return is_a_copy or (share_an_id and similar(one, other))
    is_unproven = share_an_id or one.rank != other.rank or not (a.has_own_id and b.has_own_id)
    return (is_unproven and not _titles_differ(a, b)) or similar(one, other)


def can_amend(amendment: Document, body: Document) -> bool:
    """Whether an addendum or a cancellation that has the body's id can be about it."""
    if amendment.date == UNDATED or names(amendment, body):
        return True
    days = (amendment.date - body.date).days
    is_in_time = days == 0 or (days > 0 and (amendment.status == "addendum" or days <= NEAR_DAYS))
    return is_in_time and _same_kind(amendment, body)


def _gained_an_id(a: Document, b: Document) -> bool:
    """An accession may be given only after the first version was sent."""
    is_linked = share_an_order(a, b) or a.resource == b.resource != ""
    return is_linked and a.date == b.date and not _times_differ(a, b) and not _titles_differ(a, b)


def _is_sent_again(one: Stored, other: Stored, share_an_id: bool) -> bool:
    """Of two with one text."""
    a, b = one.document, other.document
    if a.date == b.date:  # one dictation is often filed under each of its accessions
        return share_an_id or not _times_differ(a, b) or _is_seldom_repeated(a, b)
    if share_an_id and abs((a.date - b.date).days) == 1 and _is_seldom_repeated(a, b):
        return True  # one source keeps its times in UTC
    # Its date was put right; but in one export, two dates are two exams.
    return share_an_id and (not one.came_with(other) or "corrected" in (a.status, b.status))


def _are_two_views(one: Stored, other: Stored) -> bool:
    """FHIR servers give a report both as a DiagnosticReport and as a document, dated by its signing."""
    a, b = one.document, other.document
    kinds = {a.resource.partition("/")[0], b.resource.partition("/")[0]}
    if kinds != {"DiagnosticReport", "DocumentReference"} or abs((a.date - b.date).days) > 3:
        return False
    return (
        (a.date == b.date or _is_seldom_repeated(a, b))
        and _same_kind(a, b)
        and _one_holds_the_other(one, other)
    )


def _one_holds_the_other(one: Stored, other: Stored) -> bool:
    return one.letters in other.letters or other.letters in one.letters


def _is_seldom_repeated(a: Document, b: Document) -> bool:
    """Radiographs are taken daily, and reported in the same words."""
    kinds = {modality(a.exam), modality(b.exam)}
    return "X-ray" not in kinds and kinds != {"other"}


def _versions_on_one_day(one: Stored, other: Stored) -> bool:
    a, b = one.document, other.document
    if not _same_kind(a, b):
        return False
    if one.rank != other.rank:
        return True
    if _times_differ(a, b):
        return False
    if similar(one, other):
        return True
    return not _titles_differ(a, b) and (
        (a.issued, a.version) != (b.issued, b.version) or not one.came_with(other)
    )


def _signed_later(one: Stored, other: Stored) -> bool:
    first, second = sorted((one, other), key=lambda stored: stored.rank)
    if first.rank == second.rank or not _same_kind(first.document, second.document):
        return False
    days = (second.document.date - first.document.date).days
    return days == 1 or (0 < days <= NEAR_DAYS and similar(one, other))


def _same_kind(a: Document, b: Document) -> bool:
    """Of modality and region, as far as both titles tell."""
    if not _titles_differ(a, b):
        return True
    modalities = {modality(a.exam), modality(b.exam)} - {"other"}
    if "other" in (modality(a.exam), modality(b.exam)) and {a.status, b.status} - set(RANKS):
        return True  # an addendum's title may be just "Addendum"
    return a.kind == b.kind and len(modalities) < 2 and covers_chest(a.exam) == covers_chest(b.exam)


def _digits(document: Document) -> str:
    return re.sub(r"\D", "", document.report_id).lstrip("0") if document.has_own_id else ""


def _titles_differ(a: Document, b: Document) -> bool:
    return bool(a.exam and b.exam) and a.exam.casefold() != b.exam.casefold()


def _times_differ(a: Document, b: Document) -> bool:
    return a.time != b.time and a.time not in _MIDNIGHT and b.time not in _MIDNIGHT


def similar(one: Stored, other: Stored) -> bool:
    if one.words in other.words or other.words in one.words:
        return True
    a, b = (stored.words.split()[:_MOST_WORDS_COMPARED] for stored in (one, other))
    return SequenceMatcher(None, a, b).ratio() >= _SIMILAR
