"""The ledger in words."""

from radline.domain.ledger import LedgerEntry, LedgerLine, Undone

_PLURALS = {"report": "report(s)", "joined": "row(s) joined to others", "merger": "notice(s) of a merge"}


def sources_words(entry: LedgerEntry) -> str:
    more = entry.files - len(entry.sources)
    return ", ".join(entry.sources) + (f" and {more:,} more" if more else "") or "no file read"


def outcome_words(entry: LedgerEntry) -> str:
    counts = sorted(entry.outcomes.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{count:,} {_PLURALS.get(name, name)}" for name, count in counts) or "nothing stored"


def line_words(line: LedgerLine) -> str:
    where = f"{line.source}, line {line.line}" if line.line else line.source
    which = f" (patient {line.patient_id}, report {line.report_id})" if line.patient_id else ""
    return f"{line.outcome.capitalize()}: {where}{which}: {line.reason}"


def undone_words(undone: Undone) -> str:
    words = f"This takes {undone.removed:,} document(s) of {undone.patients:,} patient(s) out of the store."
    return f"{words} {undone.kept:,} stay, since another import holds them too." if undone.kept else words
