"""A programme's figures in words, for the terminal and the workspace."""

from collections.abc import Iterator
from typing import NamedTuple

from radline.domain.dates import day
from radline.domain.programme import CLASSES, LOST_AFTER_DAYS, Cases, Event, Figure, Measure, Programme, Share
from radline.history.grid import capital
from radline.views.found import quoted


class Wording(NamedTuple):
    title: str
    unit: str
    """What one event is called."""
    classes: dict[str, tuple[str, str]]
    """A name and a meaning for each."""
    kinds: dict[str, str]


WORDINGS: dict[Measure, Wording] = {
    "follow_ups": Wording(
        "Follow-ups",
        "follow-up",
        {
            "on_time": ("Done on time", "within 30 days of the due date, or sooner if urgent"),
            "late": ("Done late", ""),
            "undated": ("Done, date unknown", ""),
            "in_hand": ("Overdue, in hand", "scheduled or snoozed"),
            "overdue": ("Overdue", f"by up to {LOST_AFTER_DAYS} days"),
            "lost": ("Lost", f"over {LOST_AFTER_DAYS} days past due"),
            "untraced": ("Outcome unknown", "a biopsy or a referral"),
            "replaced_late": ("Replaced when overdue", ""),
            "pending": ("Still in time", ""),
            "replaced": ("Replaced in time", "by a new plan or a discharge"),
            "declined": ("Declined", ""),
            "deceased": ("Deceased", ""),
            "optional": ("Optional or conditional", ""),
        },
        {"report": "The radiologist's date", "assumed": "An assumed date", "guideline": "A guideline's date"},
    ),
    "lung_rads": Wording(
        "Lung-RADS",
        "exam",
        {
            "0": ("Category 0", "incomplete"),
            "1": ("Category 1", "negative"),
            "2": ("Category 2", "benign"),
            "3": ("Category 3", "probably benign"),
            "4": ("Category 4", "no letter given"),
            "4A": ("Category 4A", "suspicious"),
            "4B": ("Category 4B", "very suspicious"),
            "4X": ("Category 4X", "with added features"),
        },
        {},
    ),
    "agreement": Wording(
        "Guideline agreement",
        "assessment",
        {
            "agrees": ("Agrees", ""),
            "optional": ("Agrees, as it is optional", "an optional exam is left out or put off"),
            "sooner": ("Advises sooner", ""),
            "not_needed": ("Advises more", "the guideline gives no follow-up"),
            "later": ("Advises later", ""),
            "missing": ("Advises none", "the guideline gives a follow-up"),
        },
        {
            "fleischner": "Fleischner",
            "bts": "BTS",
            "lung-rads": "Lung-RADS",
            "incidental": "Incidental findings",
        },
    ),
    "diagnoses": Wording(
        "Days to diagnosis",
        "lesion",
        {
            name: (f"{capital(name).replace('-', ' to ').replace('_', ' ')} days", "")
            for name in CLASSES["diagnoses"]
        },
        {"malignant": "Malignant", "benign": "Benign", "other": "Other diagnosis"},
    ),
    "unread": Wording(
        "Not understood",
        "item",
        {"advice": ("Words that may be advice", ""), "report": ("Reports that could not be read", "")},
        {},
    ),
}


def how_many(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def percent(count: int, of: int) -> str:
    """Only all is 100%, and only none is 0%."""
    if not of:
        return "n/a"
    whole = (200 * count + of) // (2 * of)
    return "<1%" if count and not whole else ">99%" if whole == 100 and count < of else f"{whole}%"


def share_words(share: Share) -> str:
    return f"{percent(share.count, share.of)} ({share.count:,} of {share.of:,})"


def event_words(event: Event) -> str:
    """What is known of it but its class and its quote."""
    if event.measure == "agreement":
        about = f"For the {event.lesion}, the" if event.lesion else "The"
        return f"{about} guideline ({WORDINGS['agreement'].kinds[event.kind]}) gives {event.words}."
    if event.days is not None:
        wait = how_many(event.days, "day")
        return f"{capital(event.lesion or '')}: {event.kind}, {wait} after its first mention."
    if not (course := event.course):
        return "" if event.citation else f"The report of {day(event.date)}."
    about = f"for the {event.lesion or event.organ}"
    basis = {"assumed": " (assumed)", "guideline": " (a guideline's, not the radiologist's)"}.get(
        event.kind, ""
    )
    parts = (
        f"{capital(event.words)} {about}",
        event.value != "optional" and f"due {day(course.due)}{basis}",
        course.closed_on
        and f"{'replaced' if course.outcome == 'superseded' else 'done'} by {day(course.closed_on)}",
        course.action
        and f"recorded as {course.action}{f' ({day(course.action_date)})' if course.action_date else ''}",
    )
    return "; ".join(part for part in parts if isinstance(part, str)) + "."


def programme_lines(found: Programme) -> Iterator[str]:
    period = found.period
    ends = f"from {day(period.since or 'the first')} to {day(period.until or 'the newest')}"
    yield from (f"Reports {ends}, judged as of {day(found.as_of)}.", *found.notices)
    medians = ", ".join(f"{days:g} ({kind})" for kind, days in found.median_days.items())
    sums = {
        "follow_ups": f"Of those done or past due: {share_words(found.on_time)} on time,"
        f" {share_words(found.done)} done.",
        "agreement": f"Reports agree in {share_words(found.agrees)}.",
        "diagnoses": f"Median days from the first mention: {medians}.",
    }
    for measure, wording in WORDINGS.items():
        figure: Figure = getattr(found, measure)
        yield from ("", f"{wording.title} ({measure}): {how_many(figure.total, wording.unit)}")
        yield from [f"  {sums[measure]}"] if figure.total and measure in sums else []
        for value, (name, _) in wording.classes.items():
            if count := figure.counts[value]:
                yield f"  {count:>7,}  {name:<32}{value}"
    yield from ("", "`--list MEASURE --class CLASS` gives the patients behind a figure.")


def cases_lines(found: Cases) -> Iterator[str]:
    yield from found.notices
    for patient in found.patients:
        yield from ("", f"{patient.patient_id}  {patient.name}".strip())
        for event in patient.events:
            yield f"  {WORDINGS[event.measure].classes[event.value][0]}. {event_words(event)}".rstrip()
            yield from [quoted(event.citation)] if event.citation else []
    yield from ("", f"{found.events:,} in {how_many(found.total, 'patient')}, as of {day(found.as_of)}.")
