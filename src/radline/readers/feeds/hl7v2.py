"""Reads HL7 v2 ORU messages, alone, in a batch or in an interface engine's log."""

import base64
import logging
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from radline.domain.documents import Note, Problem
from radline.readers.attachments import attachment_text
from radline.readers.dates import parse_date
from radline.readers.files import Source, UnreadableError
from radline.readers.items import Entry, Item

logging.getLogger("hl7").setLevel(logging.CRITICAL)  # its errors quote the message

STARTS_A_MESSAGE = re.compile(r"MSH\|\^~")
_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}\|")
_OUTSIDE = re.compile(r"\x1c|<EB>|\d{4}-\d\d-\d\d[ T]\d\d:|[BF][HT]S\|")
_HEADINGS = {"IMP": "IMPRESSION", "ADT": "ADDENDUM", "ADN": "ADDENDUM"}
_NOT_THE_REPORT = re.compile(r"\bTCM\b|\bUID\b|DICOM Study")
_DATE_FIELDS = ((7, 1), (8, 1), (27, 4), (6, 1), (22, 1))
"""In OBR, best first: observed, ended, scheduled, requested, reported."""


def read_hl7(source: Source) -> Iterator[Item]:
    count = 0
    for line, segments in _messages(source):
        count += 1
        try:
            yield from _read_message(str(source), line, segments)
        except (AssertionError, LookupError, ValueError):
            yield Problem(source=str(source), line=line, reason="the HL7 message is malformed")
    if not count:
        raise UnreadableError("it holds no HL7 message")
    yield Note(source=str(source), text=f"HL7 v2, {count} message(s)")


def _messages(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Logs spell the segment end as <R>, wrap long segments, and put lines of their own between messages."""
    first, segments = 0, list[str]()
    for number, line in enumerate(source.lines(), 1):
        for piece in filter(None, line.rstrip("\r\n").split("<R>")):
            start = STARTS_A_MESSAGE.search(piece)
            if segments and (start or _OUTSIDE.match(piece)):
                yield first, segments
                segments = []
            if start:
                first, segments = number, [piece[start.start() :]]
            elif segments and _SEGMENT.match(piece):
                segments.append(piece.rstrip("\x1c"))
            elif segments:
                segments[-1] += f"\n{piece}"
    if segments:
        yield first, segments


def _read_message(source: str, line: int, segments: list[str]) -> Iterator[Item]:
    import hl7

    message = hl7.parse("\r".join(segments))
    if _field(message[0], 9, 1) != "ORU":
        yield Problem(source=source, line=line, reason="an HL7 message that is no result", kind="set aside")
        return
    orders: list[tuple[Entry, list[Any]]] = []
    patient = control = ""
    for segment in message:
        match _field(segment, 0):
            case "PID":
                patient = _patient(segment)
            case "ORC":
                control = _field(segment, 1)
            case "OBR":
                orders.append((_order(Entry(source, line, patient), segment, control), []))
            case "OBX":
                orders[-1][1].append(segment)
    if not orders:
        raise ValueError("no OBR")
    for entry, results in orders:
        yield _with_results(entry, results, message).admit()


def _field(segment: Any, number: int, component: int | None = None) -> str:
    whole = str(segment[number]) if number < len(segment) else ""
    return whole if component is None else [*whole.split("~")[0].split("^"), *[""] * component][component - 1]


def _patient(segment: Any) -> str:
    """The medical record number, where the list says which that is."""
    identifiers = [repeat.split("^") for repeat in _field(segment, 3).split("~")]
    typed = (parts[0] for parts in identifiers if parts[4:5] in (["MR"], ["MRN"]))
    return next(typed, "") or identifiers[0][0] or _field(segment, 2, 1)


def _order(entry: Entry, segment: Any, control: str) -> Entry:
    entry.id = _field(segment, 3, 1) or _field(segment, 2, 1)
    entry.exam = _field(segment, 4, 5) or _field(segment, 4, 2) or _field(segment, 4, 1)
    entry.moment = next(filter(None, (_moment(_field(segment, *place)) for place in _DATE_FIELDS)), None)
    entry.issued = _moment(_field(segment, 22, 1))
    entry.category = _field(segment, 24, 1)
    entry.status = "cancelled" if control in ("CA", "OC") else _field(segment, 25, 1)
    return entry


def _moment(stamp: str) -> datetime | None:
    digits = re.match(r"\d{8}(?:\d{2}){0,3}", stamp)
    return parse_date(f"{digits[0][:8]}T{digits[0][8:].ljust(6, '0')}") if digits else None


def _with_results(entry: Entry, results: list[Any], message: Any) -> Entry:
    lines, heading, kinds = [], None, {_field(result, 2) for result in results}
    for result in results:
        kind, name, value = _field(result, 2), _field(result, 3), _field(result, 5)
        entry.status = entry.status or _field(result, 11)
        if kind == "ED" and not kinds & {"TX", "FT"}:
            try:
                lines.append(attachment_text(base64.b64decode(_field(result, 5, 5))))
            except UnreadableError as error:
                entry.why_no_text = str(error)
        elif kind in ("TX", "FT", "ST", "") and not _NOT_THE_REPORT.search(name):
            text = "\n".join(map(message.unescape, value.replace("\\.br\\", "~").split("~")))
            section = _HEADINGS.get(re.split(r"[&^]", _field(result, 3, 1))[-1])
            if section and section != heading and not text.lstrip(" *").upper().startswith(section):
                lines.append(f"\n{section}:")
            heading = section
            lines.append(text)
    entry.text = "\n".join(lines).strip("\n")
    if "NM" in kinds and not entry.text.strip():
        entry.category = "laboratory"
    return entry
