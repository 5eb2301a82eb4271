"""Doubts that arise only when a patient's documents are seen together."""

from collections.abc import Iterator

from radline.store.same_exam import Stored
from radline.store.versions import STANDING, Record


def doubts(record: Record) -> Iterator[tuple[Stored, str]]:
    """Each with the document that raises it."""
    standing = {one.stored.document.report_id for one in record.documents if one.fate in STANDING}
    for stored, _, fate in record.documents:
        if fate == "set aside" and stored.document.report_id in standing:
            reason = "a report with the id of this cancellation still stands, as it may be another exam's"
            yield stored, f"{reason}; remove it if it was meant"
