"""Whose an HL7 v2 message is (PID), and which record numbers it merges (MRG)."""

from typing import NamedTuple

from radline.domain.documents import Identifier
from radline.readers.feeds.common import SOCIAL_SECURITY_NUMBER, iso_date, person_name
from radline.readers.feeds.hl7_messages import Segment
from radline.readers.items import Entry, usable_id

_RECORD_TYPES = ("MR", "MRN")
_NOT_RECORD_TYPES = ("SS", "SSN", "AN", "VN", "DL", "PPN", "MA", "MC", "MB", "SN", "ACSN")
"""Table 0203: social security, account, visit, licence, passport, insurance and accession numbers."""


class _Listed(NamedTuple):
    identifier: Identifier
    type: str


def describe_patient(entry: Entry, pid: Segment) -> None:
    if numbers := _record_numbers(pid, 3) or _record_numbers(pid, 2):
        entry.patient, entry.issuer, entry.aliases = numbers[0].number, numbers[0].issuer, tuple(numbers[1:])
    entry.name = person_name(pid.get(5, 1, 1), pid.get(5, 2))
    entry.birth_date = iso_date(pid.get(7))
    entry.sex = pid.get(8)
    entry.phone = _phone(pid, 13) or _phone(pid, 14)


def merged_numbers(pid: Segment, mrg: Segment) -> list[tuple[Identifier, Identifier]]:
    """Each retired number with the one that survives it, which is the same issuer's where there is one."""
    surviving = _record_numbers(pid, 3) or _record_numbers(pid, 2)
    retired = _record_numbers(mrg, 1) or _record_numbers(mrg, 4)
    if not (surviving and retired and usable_id(surviving[0].number) and usable_id(retired[0].number)):
        return []
    by_issuer = {number.issuer: number for number in reversed(surviving)}
    pairs = [(old, by_issuer[old.issuer]) for old in retired if old.issuer in by_issuer]
    first = Identifier(number=retired[0].number, issuer=retired[0].issuer or surviving[0].issuer)
    return pairs or [(first, surviving[0])]


def _record_numbers(segment: Segment, field: int) -> list[Identifier]:
    """The patient's number, then the others. CX-4, the assigning authority, scopes each."""
    listed = [
        _Listed(
            Identifier(
                number=segment.get(field, repeat=at),
                issuer=segment.get(field, 4, 1, repeat=at) or segment.get(field, 4, 2, repeat=at),
            ),
            segment.get(field, 5, repeat=at).upper(),
        )
        for at in range(len(segment.repeats(field)))
        if segment.get(field, repeat=at)
    ]
    listed.sort(key=lambda item: (item.type not in _RECORD_TYPES, _is_another_kind(item)))
    if not listed:
        return []
    main = listed[0].identifier
    # One issuer's numbers of two types are two series, in which the same number can be two people.
    others = (
        item.identifier
        for item in listed[1:]
        if item.type in _RECORD_TYPES
        or (
            item.type in ("", "PI", "PT")
            and item.identifier.issuer not in ("", main.issuer)
            and not _is_another_kind(item)
        )
    )
    return list(dict.fromkeys([main, *(other for other in others if usable_id(other.number))]))


def _is_another_kind(item: _Listed) -> bool:
    return (
        item.type in _NOT_RECORD_TYPES
        or item.identifier.issuer.upper() in ("SS", "SSN", "SSA", "USSSA")
        or bool(SOCIAL_SECURITY_NUMBER.fullmatch(item.identifier.number))
    )


def _phone(pid: Segment, field: int) -> str:
    """An XTN holds the number whole, or as its area code and local number. It may hold an e-mail address."""
    for at in range(len(pid.repeats(field))):
        whole, area, local, unformatted = (pid.get(field, part, repeat=at) for part in (1, 6, 7, 12))
        number = whole or f"{area} {local}".strip() or unformatted
        if number and "@" not in number:
            return number
    return ""
