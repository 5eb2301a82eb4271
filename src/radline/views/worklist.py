"""The worklist as JSON lines, as tables and as terminal text."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from radline.domain.corrections import date_word
from radline.domain.dates import day
from radline.domain.documents import Person
from radline.domain.timelines import Timeline
from radline.domain.worklists import Callee, LogLine, Section, WorkEntry, WorkItem, Worklist
from radline.history.grid import capital
from radline.history.narrative import action_words

HEADER = (
    *("patient_id", "section", "kind", "status", "reason", "due", "report_id", "report_date", "quote"),
    *("also", "action", "as_of", "newest_report", "notice", "organ"),
    *("name", "birth_date", "phone", "clinician", "lesion", "size_mm", "risk", "basis", "listed_on"),
    *("contact", "notes", "risk_reason"),
)
_ITEMS_HEADER = (
    *("patient_id", "name", "birth_date", "phone", "clinician", "section"),
    *("item_id", "kind", "status", "organ", "lesion", "size_mm", "risk", "risk_reason", "basis"),
    *("reason", "due"),
    *("listed_on", "report_id", "report_date", "quote", "action", "action_date", "note"),
)
_LOG_HEADER = ("patient_id", "name", "recorded", "by", "what", "whom", "date", "about", "note", "undone_by")
HEADINGS = {
    "act": "To act on",
    "screening": "Routine screening",
    "metastatic": "Known metastatic disease",
    "handled": "Handled",
    "upcoming": "Not yet due",
}
_TITLES = {
    "patient_id": "Record number",
    "birth_date": "Date of birth",
    "clinician": "Ordered by",
    "also": "Other items",
    "size_mm": "Size (mm)",
    "risk_reason": "Why that risk",
    "basis": "Plan comes from",
    "listed_on": "On the list since",
    "report_id": "Report number",
    "item_id": "Item code",
}
RISKS = ("routine", "raised", "high")
BY_GUIDELINE = "a guideline's arithmetic, not the radiologist's word"
_QUOTE_CHARACTERS = 140


def dateline(worklist: Worklist) -> str:
    newest = (
        f"The newest report is of {day(worklist.newest_report)}."
        if worklist.newest_report
        else "No report yet."
    )
    return " ".join([f"As of {day(worklist.as_of)}.", newest, *worklist.notices])


def worklist_json(worklist: Worklist) -> Iterator[str]:
    dates = worklist.model_dump(mode="json", exclude={"patients", "left_out"})
    return (json.dumps(entry.model_dump(mode="json") | dates) for entry in worklist.patients)


def _patient_rows(worklist: Worklist, in_words: bool = True) -> Iterator[list[object]]:
    """A patient's first item has the columns, and the others are in `also`."""
    for entry in worklist.patients:
        first, *others = entry.items
        values = _values(entry, first, in_words) | {
            "also": " | ".join(f"{status_words(item)}: {'; '.join(_item_words(item))}" for item in others),
            "as_of": worklist.as_of,
            "newest_report": worklist.newest_report,
            "notice": " ".join(worklist.notices),
            "notes": " | ".join(f"{_when(line)}: {log_words(line)}" for line in entry.log if not line.undone),
        }
        yield [values[column] for column in HEADER]


def _item_rows(worklist: Worklist) -> Iterator[list[object]]:
    every = (_values(entry, item, in_words=True) for entry in worklist.patients for item in entry.items)
    return ([values[column] for column in _ITEMS_HEADER] for values in every)


def _log_rows(worklist: Worklist) -> Iterator[list[object]]:
    for entry in worklist.patients:
        for line in entry.log:
            yield [
                *(entry.patient_id, entry.name, line.signed.at.date(), line.signed.by, line.what, line.whom),
                *(line.date, line.about or _numbers(line), line.note, line.undone and line.undone.by),
            ]


def csv_rows(worklist: Worklist) -> Iterator[list[object]]:
    return _patient_rows(worklist, in_words=False)


SHEETS: dict[str, tuple[Sequence[str], Callable[[Worklist], Iterator[list[object]]]]] = {
    "worklist": (HEADER, _patient_rows),
    "items": (_ITEMS_HEADER, _item_rows),
    "log": (_LOG_HEADER, _log_rows),
}


def titles(header: Sequence[str]) -> list[str]:
    """A workbook is for people, where a CSV file keeps the names that programs rely on."""
    return [_TITLES.get(column) or capital(column.replace("_", " ")) for column in header]


def _values(entry: WorkEntry, item: WorkItem, in_words: bool) -> dict[str, object]:
    return {
        **dict(entry),
        **dict(item),
        **({"status": status_words(item), "section": HEADINGS[entry.section]} if in_words else {}),
        "phone": phone_words(entry),
        "item_id": item.id,
        "reason": ". ".join(filter(None, (item.reason, doubt_words(item)))),
        "risk": RISKS[item.risk],
        "report_date": item.citation and item.citation.date,
        "quote": _quote(item),
        "action": what_was_done(item),
        "action_date": item.action and item.action.date,
        "note": item.action and item.action.note,
    }


def worklist_lines(worklist: Worklist, is_filtered: bool = False) -> Iterator[str]:
    yield dateline(worklist)
    if not worklist.patients:
        nobody = "Nobody is listed so far." if worklist.notices else "Nobody needs a call."
        yield "Nobody matches." if is_filtered else nobody
    for section in get_args(Section):
        if entries := [entry for entry in worklist.patients if entry.section == section]:
            yield from ("", HEADINGS[section])
            yield from (line for entry in entries for line in _entry_lines(entry))
    if worklist.left_out:
        yield from ("", f"{worklist.left_out} more have been handled; --all shows them.")


def patient_lines(timeline: Timeline, items: Sequence[WorkItem], callee: Callee) -> Iterator[str]:
    """With the ids and numbers that an action, a letter or an undo takes."""
    clinician = next((item.clinician for item in items if item.clinician), "")
    yield _who(timeline.patient_id, timeline.details or Person(), phone_words(callee), clinician)
    yield from [f"  {item.id}  {_item_line(item)}" for item in items] or ["  Nothing is on the worklist."]
    yield from map(log_line, callee.log)


def log_line(line: LogLine) -> str:
    undone = f"; undone by {line.undone.by}" if line.undone else ""
    return f"{line.kind} {line.number}, {_when(line)}: {log_words(line)}{undone}"


def _entry_lines(entry: WorkEntry) -> Iterator[str]:
    yield _who(entry.patient_id, entry, phone_words(entry), entry.clinician)
    yield from (f"  {_item_line(item)}" for item in entry.items)
    if tries := contacts(entry.log):
        yield f"  {len(tries)} contact(s), the last on {_when(tries[-1])}: {log_words(tries[-1])}"


def _who(patient_id: str, person: Person | Callee, phone: str, clinician: str) -> str:
    born, ordered = (
        person.birth_date and f"born {day(person.birth_date)}",
        clinician and f"ordered by {clinician}",
    )
    return " | ".join(filter(None, (patient_id, person.name, born, phone, ordered)))


def _item_line(item: WorkItem) -> str:
    quote = _quote(item)
    cut = quote and f'"{quote[:_QUOTE_CHARACTERS]}{"..." if quote[_QUOTE_CHARACTERS:] else ""}"'
    return f"{status_words(item):<16} {' | '.join(filter(None, (*_item_words(item), cut)))}"


def _item_words(item: WorkItem) -> Iterator[str]:
    words = (
        item.reason,
        lesion_words(item).casefold() not in item.reason.casefold() and lesion_words(item),
        item.risk and f"{RISKS[item.risk]} risk: {item.risk_reason}",
        item.basis == "guideline" and BY_GUIDELINE,
        item.due and f"due {day(item.due)}",
        doubt_words(item),
        what_was_done(item),
    )
    return (str(one) for one in words if one)


def status_words(item: WorkItem) -> str:
    if item.status == "outcome unknown" and item.is_awaited:
        return "awaiting work-up"
    return "not yet due" if item.status == "open" else item.status


def phone_words(callee: Callee) -> str:
    return f"{callee.phone} (wrong number)" if callee.is_wrong_number else callee.phone


def lesion_words(item: WorkItem) -> str:
    return ", ".join(filter(None, (item.lesion, f"{item.size_mm:g} mm" if item.size_mm else "")))


def reason_apart(item: WorkItem) -> str:
    """For a page, which names the lesion above it."""
    lesion = re.escape(lesion_words(item))
    rest = re.sub(rf"^{lesion}: |, for the {lesion}", "", item.reason, flags=re.IGNORECASE)
    return capital(rest)


def dialled(phone: str) -> str:
    """Empty unless it is one plain number, with no extension."""
    number = re.sub(r"[ ().-]", "", phone)
    return number if re.fullmatch(r"\+?[0-9]{5,15}", number) else ""


def doubt_words(item: WorkItem) -> str:
    waiting = item.doubted_report
    return f"The report of {day(waiting)} may close this, but is in doubt." if waiting else ""


def what_was_done(item: WorkItem) -> str:
    if (action := item.action) is None:
        return ""
    done = ": ".join(filter(None, (action_words(action), action.note)))
    return f"Reopened, as {item.reopened}. It was {done}" if item.reopened else capital(done)


def contacts(log: tuple[LogLine, ...]) -> list[LogLine]:
    return [line for line in log if line.is_a_try]


def log_words(line: LogLine) -> str:
    if line.what == "letter":
        what = f"letter to the {line.whom}"
    elif line.what == "new number":
        what = _numbers(line)
    elif line.whom:
        what = f"call to the {line.whom}, {line.what}" + (f" ({said})" if (said := _numbers(line)) else "")
    else:
        what = line.what + (f" {date_word(line.what)} {day(line.date)}" if line.date else "")
    return ": ".join(filter(None, (what, line.note))) + (f" [{line.about}]" if line.about else "")


def _numbers(line: LogLine) -> str:
    wrong = line.phone if line.what == "wrong number" else ""
    return "; ".join(filter(None, (wrong, line.new_phone and f"new number {line.new_phone}")))


def _when(line: LogLine) -> str:
    return f"{day(line.signed.at)} by {line.signed.by}"


def _quote(item: WorkItem) -> str:
    return " ".join(item.citation.quote.split()) if item.citation else ""
