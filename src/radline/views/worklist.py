"""The worklist as JSON lines, as a table and as terminal text."""

import json
from collections.abc import Iterator
from itertools import groupby

from radline.domain.worklists import WorkItem, Worklist
from radline.history.narrative import action_words

HEADER = (
    *("patient_id", "section", "kind", "status", "reason", "due", "report_id", "report_date", "quote"),
    *("also", "action", "as_of", "newest_report", "notice", "organ"),
)
HEADINGS = {
    "act": "To act on",
    "screening": "Routine screening",
    "metastatic": "Known metastatic disease",
    "handled": "Handled",
}
_QUOTE_CHARACTERS = 140


def dateline(worklist: Worklist) -> str:
    newest = (
        f"The newest report is of {worklist.newest_report}." if worklist.newest_report else "No report yet."
    )
    return " ".join([f"As of {worklist.as_of}.", newest, *worklist.notices])


def worklist_json(worklist: Worklist) -> Iterator[str]:
    dates = worklist.model_dump(mode="json", exclude={"patients", "left_out"})
    return (json.dumps(entry.model_dump(mode="json") | dates) for entry in worklist.patients)


def worklist_rows(worklist: Worklist) -> Iterator[list[object]]:
    for entry in worklist.patients:
        first, *others = entry.items
        yield [
            *(entry.patient_id, entry.section, first.kind, first.status, first.reason, first.due),
            *(first.report_id, first.citation and first.citation.date, _quote(first)),
            " | ".join(f"{item.status}: {item.reason}" for item in others),
            what_was_done(first),
            *(worklist.as_of, worklist.newest_report, " ".join(worklist.notices), first.organ),
        ]


def worklist_lines(worklist: Worklist) -> Iterator[str]:
    yield dateline(worklist)
    if not worklist.patients:
        yield "Nobody is listed so far." if worklist.notices else "Nobody needs a call."
    width = min(24, max((len(entry.patient_id) for entry in worklist.patients), default=0))
    for section, entries in groupby(worklist.patients, key=lambda entry: entry.section):
        yield from ("", HEADINGS[section])
        for entry in entries:
            first, *others = entry.items
            quote = _quote(first)
            parts = [
                f"{entry.patient_id:<{width}}  {first.status:<16} {first.reason}",
                first.due and f"due {first.due}",
                quote and f'"{quote[:_QUOTE_CHARACTERS]}{"..." if quote[_QUOTE_CHARACTERS:] else ""}"',
                what_was_done(first),
                others and f"{len(others)} more: {', '.join(dict.fromkeys(item.status for item in others))}",
            ]
            yield " | ".join(str(part) for part in parts if part)
    if worklist.left_out:
        yield from ("", f"{worklist.left_out} more have been handled; --all shows them.")


def what_was_done(item: WorkItem) -> str:
    if (action := item.action) is None:
        return ""
    done = ": ".join(filter(None, (action_words(action), action.note)))
    return f"Reopened, as {item.reopened}. It was {done}" if item.reopened else done[0].upper() + done[1:]


def _quote(item: WorkItem) -> str:
    return " ".join(item.citation.quote.split()) if item.citation else ""
