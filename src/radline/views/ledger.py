"""The ledger in words."""

import re

from radline.domain.ledger import REPORTS, LedgerEntry, LedgerLine, Undone
from radline.domain.runs import Run

_PLURALS = {"joined": "row(s) joined to others", "merger": "notice(s) of a merge"}
_FOR_A_TERMINAL = re.compile(r" \((?:--[a-z]|`radline [^`]*`)[^()]*\)")


def sources_words(entry: LedgerEntry) -> str:
    more = entry.files - len(entry.sources)
    return ", ".join(entry.sources) + (f" and {more:,} more" if more else "") or "no file read"


def outcome_words(entry: LedgerEntry | Run) -> str:
    tally, counts = entry.tally, sorted(entry.outcomes.items(), key=lambda pair: -pair[1])
    words = f"{tally.new_reports + tally.repeats:,} report(s) of {tally.patients:,} patient(s)"
    if tally.patients:
        words += f": {tally.new_reports:,} new report(s), {tally.repeats:,} repeat(s)"
        words += f", {tally.new_patients:,} new patient(s)"
    others = [f"{count:,} {_PLURALS.get(name, name)}" for name, count in counts if name not in REPORTS]
    return f"{words}; also {', '.join(others)}" if others else words


def for_a_browser(message: str) -> str:
    """Leaves out options and commands, which messages put in brackets: "choose an order (--dates)"."""
    return _FOR_A_TERMINAL.sub("", message)


def line_words(line: LedgerLine) -> str:
    where = f"{line.source}, line {line.line}" if line.line else line.source
    which = f" (patient {line.patient_id}, report {line.report_id})" if line.patient_id else ""
    return f"{line.outcome.capitalize()}: {where}{which}: {line.reason}"


def undone_words(undone: Undone) -> str:
    words = f"This takes {undone.removed:,} report(s) and {undone.patients:,} patient(s) out of the store."
    repeats = f"The other {undone.kept:,} report(s) are repeats: what another import holds too stays."
    return f"{words} {repeats}" if undone.kept else words
