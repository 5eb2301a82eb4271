"""What a question across patients found, in words for the terminal and the workspace."""

import shlex
from collections.abc import Iterator

from radline.domain.answers import Citation
from radline.domain.cohorts import Filter, Found, Hit, Match
from radline.domain.dates import day
from radline.history.grid import capital
from radline.views.worklist import status_words

_REASONS = {
    "unstated": "with a finding whose size, side or density is not stated",
    "unplaced": "with words that were not understood",
    "failed": "with a report that could not be read or is in doubt",
}
_STATES: dict[str | None, str] = {"not mentioned": "not mentioned since", "absent": "denied since"}
_QUOTE_CHARACTERS = 200


def as_parameters(asked: Filter) -> dict[str, str]:
    """Its conditions, as the command's flags and the page's address take them."""

    def text(value: object) -> str:
        if isinstance(value, list):
            return ",".join(value)
        return f"{value:g}" if isinstance(value, float) else str(value).replace("True", "true")

    return {name: text(value) for name, value in asked.conditions.items()}


def as_flags(asked: Filter) -> str:
    flags = (
        [f"--{name.replace('_', '-')}", *([] if name == "include_gone" else [value])]
        for name, value in as_parameters(asked).items()
    )
    return shlex.join(word for flag in flags for word in flag)


def hit_words(hit: Hit) -> str:
    """All that is known of it but its name and its diagnosis."""
    parts = [
        hit.organ not in hit.name and hit.organ if hit.organ else None,
        hit.density not in hit.name and hit.density if hit.density else None,
        hit.size_mm is not None and f"{hit.size_mm:g} mm",
        hit.growth and f"{hit.growth} ({hit.growth_basis})",
        *(label for label in hit.categories if label != hit.name),
        hit.pathology_result and f"{hit.pathology_result} on pathology",
        hit.state not in ("present", hit.growth) and _STATES.get(hit.state, hit.state),
        hit.corrected and "corrected by a person",
    ]
    return "; ".join(part for part in parts if isinstance(part, str))


def unsure_words(found: Found) -> str:
    reasons = ", ".join(f"{count:,} {_REASONS[reason]}" for reason, count in found.unsure.items() if count)
    return reasons and f"{sum(found.unsure.values()):,} more cannot be ruled out: {reasons}."


def found_lines(found: Found) -> Iterator[str]:
    yield f"Filter: {as_flags(found.filter) or 'none'}"
    yield from found.notices
    for match in found.patients:
        yield from ("", match.patient_id, *_match_lines(match))
    yield from ("", f"{found.total:,} of {found.searched:,} patient(s) match, as of {day(found.as_of)}.")
    if found.gone:
        yield f"{found.gone:,} more had such a finding, which is gone; --include-gone adds them."
    if unsure := unsure_words(found):
        yield f"{unsure} {'They are those listed.' if found.lists_unsure else '--unsure lists them.'}"
    if (end := found.offset + len(found.patients)) < found.listed and found.patients:
        yield f"These are {found.offset + 1:,} to {end:,}; --offset {end} gives the next."


def _match_lines(match: Match) -> Iterator[str]:
    for hit in match.hits:
        yield f"  {': '.join(filter(None, (capital(hit.name), hit_words(hit))))}"
        yield from map(quoted, hit.citations)
        yield from (f"    ? {doubt}" for doubt in hit.doubts)
    for item in match.items:
        due = f"; due {day(item.due)}" if item.due else ""
        yield f"  {capital(status_words(item))}: {item.reason}{due}"
        yield from [quoted(item.citation)] if item.citation else []


def quoted(citation: Citation) -> str:
    quote = " ".join(citation.quote.split())
    return (
        f'    {day(citation.date)}  "{quote[:_QUOTE_CHARACTERS]}{"..." if quote[_QUOTE_CHARACTERS:] else ""}"'
    )
