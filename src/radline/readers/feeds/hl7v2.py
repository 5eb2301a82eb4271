"""Reads HL7 v2 results (ORU), documents (MDM) and merges (ADT), alone, in a batch or in a log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from radline.domain.documents import Document, Merger, Note, Problem
from radline.nlp.layout.exams import modality
from radline.readers.dates import with_offset
from radline.readers.feeds.common import (
    parse_stamp,
    person_name,
    reads_as_a_report,
    unused,
    without_result,
)
from radline.readers.feeds.hl7_messages import (
    ABSENT,
    Message,
    Segment,
    batch_shortfalls,
    read_messages,
)
from radline.readers.feeds.hl7_patients import describe_patient, merged_numbers
from radline.readers.feeds.hl7_text import report_text, why_partly_read
from radline.readers.files import Source, UnreadableError
from radline.readers.items import Entry, Item, usable_id, with_gap

_PENDING = "pending"
_ORDER_STATUSES = {
    **dict.fromkeys("OISNYZ", _PENDING),
    **dict.fromkeys("APR", "preliminary"),
    **dict.fromkeys("CM", "corrected"),
    **dict.fromkeys("XDW", "cancelled"),
    "F": "final",
}
"""OBR-25, table 0123. Sites also put table 0085's D and W here."""
_RESULT_STATUSES = {
    **dict.fromkeys("INO", _PENDING),
    **dict.fromkeys("PRS", "preliminary"),
    **dict.fromkeys("FUV", "final"),
    **dict.fromkeys("AC", "corrected"),
    **dict.fromkeys("DWX", "cancelled"),
    "B": "addendum",
}
"""OBX-11, table 0085."""
_CANCELS = ("CA", "CR", "OC")
"""ORC-1, table 0119."""
_UNSIGNED = ("DI", "DO", "IN", "IP", "PA")
"""TXA-17, table 0271."""
_DOCUMENT_EVENTS = {"T05": "addendum", "T06": "addendum", "T09": "corrected", "T10": "corrected"}
_OTHER_DOCUMENTS = ("AR", "CD", "CN", "DS", "ED", "HP", "OP", "PC", "PH", "PN", "PR", "TS")
"""TXA-2, table 0270, less diagnostic imaging (DI) and surgical pathology (SP)."""
_RESULTS = ("ORU", "ORF", "OUL", "MDM")
"""An order message counts too, when it carries results (ORC-1 RE) or cancels them (OBR-25 X)."""
_MERGES = ("A18", "A30", "A34", "A36", "A39", "A40", "A46", "A47")
_REFILES = {
    "A24": "links two patients",
    "A29": "deletes a patient",
    "A37": "parts two patients",
    **dict.fromkeys(("A43", "A44", "A45"), "moves records to another patient"),
}
_NOT_PRODUCTION = {"T": "a training message (MSH-11)", "D": "a debugging message (MSH-11)"}
"""Table 0103."""

_Earlier = dict[tuple[str, str, str], datetime]
"""When each patient's order was last given each status, in the file so far."""


@dataclass
class _Order:
    pid: Segment
    orc: Segment
    obr: Segment
    txa: Segment = ABSENT
    results: list[Segment] = field(default_factory=list)
    """Its OBX and NTE segments."""

    @property
    def exam(self) -> str:
        """A site's own name for it comes first, unless that is only a code."""
        names = (
            self.obr.get(4, 5),
            self.obr.get(4, 2),
            self.obr.get(4),
            self.txa.get(25),
            self.txa.get(2, 2),
        )
        if " " not in names[0] and modality(names[0]) == "other" and modality(names[1]) != "other":
            return names[1]
        return next(filter(None, names), "")

    @property
    def id(self) -> str:
        numbers = (self.txa.get(12), self.obr.get(3), self.obr.get(2), self.orc.get(3), self.orc.get(2))
        return next(filter(usable_id, numbers), "")

    @property
    def moment(self) -> datetime | None:
        """Best first: when it was observed, begun, scheduled, reported and ordered."""
        obr, txa = self.obr, self.txa
        observed = (result.get(14) for result in self.results if result.name == "OBX")
        stamps = (obr.get(7), obr.get(8), txa.get(4), *observed, obr.get(27, 4), obr.get(22), txa.get(6))
        return parse_stamp(next((s for s in (*stamps, txa.get(7), obr.get(6)) if s.strip("0")), ""))


def read_hl7(source: Source) -> Iterator[Item]:
    count = 0
    earlier: _Earlier = {}
    for message in read_messages(source):
        count += 1
        try:
            yield from _read_message(str(source), message, earlier)
        except UnreadableError as error:
            yield Problem(source=str(source), line=message.line, reason=str(error))
    if not count:
        raise UnreadableError("it holds no HL7 message")
    for line, reason in batch_shortfalls(source):
        yield Problem(source=str(source), line=line, reason=reason, kind="doubt")
    yield Note(source=str(source), text=f"HL7 v2, {count} message(s)")


def _read_message(source: str, message: Message, earlier: _Earlier) -> Iterator[Item]:
    header = message.segments[0]
    kind, event = header.get(9).upper(), header.get(9, 2) or message.first("EVN").get(1)
    whole = Entry(source, message.line)
    describe_patient(whole, message.first("PID"))
    if header.name != "MSH" or not re.match(r"[A-Z]\w\w(?:_|$)", kind):
        yield unused(whole, "the HL7 message has no header (MSH) that gives its type", is_sound=False)
    elif reason := _NOT_PRODUCTION.get(header.get(11)):
        yield unused(whole, reason, is_sound=True)
    elif kind == "ADT" and event in _MERGES:
        yield from _mergers(whole, message)
    elif kind == "ADT" and (event in _REFILES or message.first("MRG").get(1)):
        what = _REFILES.get(event, "names a former record number (MRG-1)")
        yield unused(whole, f"an ADT message {what}, which is left to a person", is_sound=False)
    elif (
        kind[:3] not in _RESULTS
        and message.first("ORC").get(1) != "RE"
        and message.first("OBR").get(25) != "X"
    ):
        if reads_as_a_report(report_text([one for one in message.segments if one.name == "OBX"]).text):
            yield unused(
                whole, "its HL7 message type is not a result's, but it holds a report", is_sound=False
            )
        elif cancelled := list(_cancelled_orders(source, message)):
            yield from cancelled
        else:
            yield unused(whole, "an HL7 message that is no result", is_sound=True)
    elif orders := _orders(message):
        items = list(_read_orders(source, message, orders, earlier))
        reason = why_partly_read(message.segments, [one for order in orders for one in order.results])
        yield from (with_gap(item, reason) for item in items)
        if reason and not any(isinstance(item, Document) for item in items):
            yield Problem(
                source=source, line=message.line, reason=reason, kind="doubt", patient=whole.patient
            )
    else:
        yield unused(whole, "the HL7 message has no order (OBR) or document (TXA)", is_sound=False)


def _cancelled_orders(source: str, message: Message) -> Iterator[Document]:
    """They are kept, so that the store can tell when one follows its order's result."""
    for order in _orders(message) or [_Order(message.first("PID"), message.first("ORC"), ABSENT)]:
        if order.id and (order.orc.get(1) in _CANCELS or order.orc.get(5) == "CA"):
            entry = _entry(Entry(source, message.line, exam=order.exam), order, message)
            entry.status, entry.is_order_only = "cancelled", True
            sent = message.segments[0].get(7)
            # Its other dates are of the booking or of the result.
            entry.moment, entry.issued = None, with_offset(parse_stamp(sent), sent)
            if isinstance(outcome := entry.admit(), Document):
                yield outcome


def _mergers(whole: Entry, message: Message) -> Iterator[Item]:
    pid, pairs = ABSENT, []
    for segment in message.segments:
        if segment.name == "PID":
            pid = segment
        elif segment.name == "MRG":
            pairs += merged_numbers(pid, segment)
    if changed := [(old, new) for old, new in pairs if old != new]:
        yield from (Merger(line=message.line, retired=old, surviving=new) for old, new in changed)
    elif pairs:
        yield unused(whole, "a merge that changes no record number", is_sound=True)
    else:
        yield unused(whole, "the merge lacks a record number (PID-3, MRG-1)", is_sound=False)


def _orders(message: Message) -> list[_Order]:
    """An ORC belongs to the next OBR only, and a note to the order or observation before it."""
    orders: list[_Order] = []
    pid = orc = ABSENT
    current: _Order | None = None
    for segment in message.segments:
        if segment.name == "PID":
            current = current if segment.fields == pid.fields else None
            pid = segment
        elif segment.name == "ORC" and current and current.orc is ABSENT and _is_its_order(segment, current):
            current.orc = segment
        elif segment.name == "ORC":
            orc = segment
        elif segment.name == "OBR":
            # A long report is cut into parts, each under the same OBR.
            if not (current and segment.get(3) and segment.fields[2:] == current.obr.fields[2:]):
                current = _Order(pid, orc, segment)
                orders.append(current)
            orc = ABSENT
        elif segment.name == "TXA":
            if current is None or current.txa is not ABSENT:
                current = _Order(pid, orc, ABSENT)
                orders.append(current)
            current.txa = segment
        elif segment.name in ("OBX", "NTE") and current:
            current.results.append(segment)
    return orders


def _is_its_order(orc: Segment, order: _Order) -> bool:
    """OUL messages put the ORC after its OBR."""
    return not order.results and bool(orc.get(3)) and orc.get(3) == order.obr.get(3)


def _read_orders(source: str, message: Message, orders: list[_Order], earlier: _Earlier) -> Iterator[Item]:
    titles: dict[int, list[str]] = {}
    for at, order in enumerate(orders):
        entry = _entry(Entry(source, message.line), order, message)
        if (lead := _reported_under(orders, at)) is not None:
            if modality(order.exam) == modality(orders[lead].exam):
                titles.setdefault(lead, []).append(order.exam)
                yield unused(entry, "an order that is reported together with the next", is_sound=True)
                continue
            order.results = orders[lead].results
            entry.moment = order.moment or orders[lead].moment
        entry.exam = " / ".join(dict.fromkeys([*titles.get(at, []), order.exam]))
        yield from _with_results(entry, order, message, earlier)


def _reported_under(orders: list[_Order], at: int) -> int | None:
    """A combined result (ORC-1 CN) has its text under the last of its orders. So has an MDM."""
    order = orders[at]
    if any(result.name == "OBX" for result in order.results) or order.txa is not ABSENT:
        return None
    if order.orc.get(1) != "CN" and orders[-1].txa is ABSENT:
        return None
    with_text = (
        later
        for later in range(at + 1, len(orders))
        if orders[later].pid is order.pid and any(result.name == "OBX" for result in orders[later].results)
    )
    return next(with_text, None)


def _entry(entry: Entry, order: _Order, message: Message) -> Entry:
    obr, orc, txa = order.obr, order.orc, order.txa
    describe_patient(entry, order.pid)
    entry.id, entry.moment = order.id, order.moment
    if txa is ABSENT:
        entry.other_ids = (obr.get(2) or orc.get(2),)
    sent = message.segments[0].get(7)  # its zone is the default for the whole message
    stamps = (txa.get(8, repeat=-1), obr.get(22) if txa is ABSENT else "", sent)
    issued = next(filter(parse_stamp, stamps), "")
    entry.issued = with_offset(parse_stamp(issued), issued, sent)
    entry.category = obr.get(24) or {"DI": "RAD", "SP": "SP"}.get(txa.get(2), "")
    entry.clinician = person_name(obr.get(16, 2, 1), obr.get(16, 3)) or person_name(
        orc.get(12, 2, 1), orc.get(12, 3)
    )
    return entry


def _with_results(entry: Entry, order: _Order, message: Message, earlier: _Earlier) -> Iterator[Item]:
    statuses = [_result_status(result) for result in order.results if result.name == "OBX"]
    found = report_text(list(_standing(order.results)))
    entry.text, entry.why_no_text = found.text, found.unread or entry.why_no_text
    if (
        found.is_only_values
        and modality(entry.exam) == "other"
        and ("NM" in found.kinds or not entry.category)
    ):
        entry.category = "LAB"
    entry.status = _status(order, statuses, has_text=bool(found.text.strip() or found.unread))
    if order.txa is not ABSENT:
        _apply_document_status(entry, order.txa, message.segments[0].get(9, 2))
    _place_in_sequence(entry, order, earlier)
    only_restates = "U" in (r.get(11) for r in order.results) or message.segments[0].get(9, 2) == "T03"
    if (
        order.txa.get(2) in _OTHER_DOCUMENTS
        and modality(entry.exam) != "other"
        and reads_as_a_report(entry.text)
    ):
        yield unused(
            entry, "its document type (TXA-2) is not a report's, but it reads as one", is_sound=False
        )
    elif order.txa.get(2) in _OTHER_DOCUMENTS:
        yield unused(entry, "not a radiology report", is_sound=True)
    elif entry.status == _PENDING:
        entry.text = report_text(order.results).text
        yield without_result(entry)
    elif only_restates and not entry.text.strip() and entry.status != "cancelled":
        yield unused(entry, "a change of status that repeats no text", is_sound=True)
    elif message.segments[-1].name == "DSC":
        yield with_gap(entry.admit(), "the message goes on (DSC), and its next part does not follow it")
    else:
        yield with_gap(entry.admit(), found.unread and f"an attachment was not read: {found.unread}")


def _result_status(obx: Segment) -> str:
    return _RESULT_STATUSES.get(obx.get(11).upper(), obx.get(11))


def _standing(results: list[Segment]) -> Iterator[Segment]:
    """Less the observations that are deleted, wrong or not yet made, and their notes."""
    stands = True
    for result in results:
        if result.name == "OBX":
            stands = _result_status(result) not in ("cancelled", _PENDING)
        if stands:
            yield result


def _status(order: _Order, of_results: list[str], *, has_text: bool) -> str:
    """A site's own word, such as "Wet Read", is passed on as it is."""
    stated = _ORDER_STATUSES.get(order.obr.get(25).upper(), order.obr.get(25))
    if order.orc.get(1) in _CANCELS or stated == "cancelled" or (order.orc.get(5) == "CA" and not has_text):
        return "cancelled"
    is_wrong = any(result.get(11) in ("W", "D") for result in order.results)
    if "cancelled" in of_results and not has_text and (is_wrong or not stated):
        return "cancelled"
    if _PENDING in of_results and not has_text:
        return _PENDING
    standing = [status for status in of_results if status not in ("", "cancelled", _PENDING)]
    by_precedence = (word for word in ("addendum", "corrected", "preliminary") if word in standing)
    return stated or next(by_precedence, "") or next(iter(standing), "final")


def _apply_document_status(entry: Entry, txa: Segment, event: str) -> None:
    """Chapter 9: the event, completion (TXA-17) and availability (TXA-19, table 0273)."""
    has_parent = txa.get(13) not in ("", entry.id)
    if event == "T11" or txa.get(19) == "CA" or entry.status == "cancelled":
        entry.status = "superseded" if has_parent else "cancelled"  # a withdrawn addendum leaves its report
        return
    if has_parent:
        entry.amends = (txa.get(13),) if event in _DOCUMENT_EVENTS else ()
    if txa.get(19) == "OB":
        entry.status = "superseded"
    elif txa.get(17) in _UNSIGNED and not entry.text.strip() and entry.why_no_text == Entry.why_no_text:
        entry.status = _PENDING
    elif txa.get(17) in _UNSIGNED and _DOCUMENT_EVENTS.get(event) != "addendum":
        entry.status = "preliminary"
    else:
        entry.status = _DOCUMENT_EVENTS.get(event, entry.status)


def _place_in_sequence(entry: Entry, order: _Order, earlier: _Earlier) -> None:
    """What a status means only in the light of the messages before it."""
    issued = entry.issued or datetime.min
    issued = issued.replace(tzinfo=issued.tzinfo or UTC)
    if order.obr.get(25) == "A" and entry.status == "preliminary":
        # A final report cannot go back to "some results", so such a site means an addendum.
        final = earlier.get((entry.patient, entry.id, "final"))
        follows_final = final is not None and final <= issued
        is_draft = any(_result_status(result) == "preliminary" for result in order.results)
        if re.search(r"^\W*addendum\b", entry.text, re.IGNORECASE | re.MULTILINE) or (
            follows_final and not is_draft
        ):
            entry.status = "addendum"
    if entry.status != "cancelled" and earlier.get((entry.patient, entry.id, "cancelled")) == issued:
        entry.issued = entry.issued and entry.issued + timedelta(seconds=1)  # the later message wins a tie
    earlier[entry.patient, entry.id, entry.status] = issued
