"""A follow-up programme's figures and the patients behind them, from the store's index."""

import datetime
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from radline.domain import dates
from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError
from radline.domain.programme import (
    CLASSES,
    DONE,
    JUDGED,
    KINDS,
    Cases,
    Counted,
    Figure,
    Measure,
    Period,
    Programme,
    Share,
    Stretch,
    share,
)
from radline.domain.settings import Settings
from radline.domain.timelines import IndexEntry
from radline.history.periods import Column, columns
from radline.history.scope import Organs, chosen_organs
from radline.nlp.words.profiles import profiles
from radline.service.audit import record
from radline.service.earlier import IndexOn, index_on
from radline.service.stores import notices
from radline.store.programme import Count, Events

PAGE = 50
STALE_AFTER_DAYS = 30


@checked_arguments
def programme(
    since: datetime.date | None = None,
    until: datetime.date | None = None,
    settings: Settings | None = None,
    *,
    organ: str | None = None,
    as_of: datetime.date | None = None,
) -> Programme:
    """Counts what became of the stored patients' follow-ups, and their categories and diagnoses.

    Args:
        since: The first day whose reports are counted.
        until: The last such day. What became of their advice afterwards still counts.
        settings: In place of those in the environment.
        organ: Count only what concerns this one.
        as_of: The day to judge by, in place of today. Later reports and actions are ignored.

    Returns:
        A figure for each measure, by class and over time, and the shares that sum them up.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> figures = radline.programme()
        >>> figures.follow_ups.counts["on_time"] == figures.on_time.count > 0
        True
    """
    period = Period(since=since, until=until, organ=organ, as_of=as_of)
    with _opened(period, settings or Settings()) as opened:
        counts = {name: [c for part in opened.parts for c in part.counts(name)] for name in CLASSES}
        waits = [wait for part in opened.parts for wait in part.days_to_diagnosis()]
    stretches = _stretches(period, opened.day, {one.month for own in counts.values() for one in own})
    figures = {name: _figure(name, own, stretches) for name, own in counts.items()}
    states = figures["follow_ups"].counts
    judged = sum(states[state] for state in JUDGED)
    by_kind = {k: [days for own, days in waits if k in ("all", own)] for k in ("all", *KINDS["diagnoses"])}
    return Programme(
        period=period,
        as_of=opened.day,
        newest_report=opened.newest,
        on_time=share("follow_ups", states),
        done=Share(count=sum(states[state] for state in DONE), of=judged),
        agrees=share("agreement", figures["agreement"].counts),
        median_days={kind: statistics.median(days) for kind, days in by_kind.items() if days},
        notices=opened.notices,
        **figures,
    )


@checked_arguments
def programme_patients(
    measure: Measure,
    value: str | None = None,
    settings: Settings | None = None,
    *,
    kind: str | None = None,
    since: datetime.date | None = None,
    until: datetime.date | None = None,
    organ: str | None = None,
    as_of: datetime.date | None = None,
    offset: int = 0,
    limit: int | None = PAGE,
) -> Cases:
    """Lists the patients behind one of `programme`'s figures, those with the newest event first.

    Args:
        measure: follow_ups, lung_rads, agreement, diagnoses or unread.
        value: One of its classes, such as lost; or all of them.
        settings: In place of those in the environment.
        kind: One of its kinds, such as fleischner; or all of them.
        since: As for `programme`.
        until: As for `programme`.
        organ: As for `programme`.
        as_of: As for `programme`.
        offset: The patients to pass over.
        limit: The most patients to give; None gives all.

    Returns:
        A page of patients with their events and evidence, and the counts of both.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> radline.programme_patients("follow_ups", "on_time").events == radline.programme().on_time.count
        True
    """
    _check("measure", measure, [*CLASSES])
    _check("class", value, CLASSES[measure])
    _check("kind", kind, KINDS[measure])
    if offset < 0 or (limit is not None and limit < 0):
        raise InputError("The offset and the limit cannot be negative.")
    settings = settings or Settings()
    with _opened(Period(since=since, until=until, organ=organ, as_of=as_of), settings) as opened:
        members = [one for part in opened.parts for one in part.members(measure, value, kind)]
        by_patient: dict[str, dict[int, str]] = {}
        for one in sorted(members, reverse=True):
            by_patient.setdefault(one.patient_id, {})[one.number] = one.value
        page = [*by_patient][offset:][:limit]
        record(settings, "saw in a list", page)
        return Cases(
            patients=tuple(_counted(opened, one, by_patient[one]) for one in page),
            total=len(by_patient),
            events=len(members),
            offset=offset,
            as_of=opened.day,
            notices=opened.notices,
        )


class _Opened(NamedTuple):
    on_the_day: IndexOn
    parts: list[Events]
    day: datetime.date
    newest: datetime.date | None
    notices: tuple[str, ...]


@contextmanager
def _opened(period: Period, settings: Settings) -> Iterator[_Opened]:
    day, organs = period.as_of or datetime.date.today(), _organs(period, settings)
    if period.since and period.until and period.until < period.since:
        raise InputError(
            f"The period ends on {dates.day(period.until)}, before it starts on {dates.day(period.since)}."
        )
    with index_on(day, settings) as index:
        store, behind = index.store, index.behind
        newest = store.standings.newest_report()
        said = [*notices(store)]
        if settings.organs and organs:
            said.append(f"Only these organs are counted: {', '.join(organs)}.")
        if behind:
            said.append(f"{len(behind)} patient(s) are left out, because their timelines await an import.")
        if newest and (day - newest).days > STALE_AFTER_DAYS:
            said.append(
                f"The newest report is of {dates.day(newest)},"
                f" so follow-ups done since then count as overdue or lost."
            )
        parts = [store.index.events_in(period, organs, day, index.later)]
        parts += [index.redone.events_in(period, organs, day)] if index.redone else []
        yield _Opened(index, parts, day, newest, tuple(said))


def _organs(period: Period, settings: Settings) -> Organs:
    scope = chosen_organs(settings.organs)
    _check("organ", period.organ, scope or [*profiles()])
    return (period.organ,) if period.organ else scope


def _check(what: str, name: str | None, choices: Sequence[str]) -> None:
    if name is not None and name not in choices:
        others = f"choose from {', '.join(choices)}" if choices else "this measure has none"
        raise InputError(f"There is no {what} {name[:80]!r} to count; {others}.")


def _stretches(period: Period, day: datetime.date, months: set[str]) -> list[Column]:
    """Every measure has the same, from the period's start or else the first event."""
    if not months:
        return []
    since = period.since or datetime.date.fromisoformat(f"{min(months)}-01")
    return list(columns(since, min(period.until or day, day)))


def _figure(measure: Measure, counts: list[Count], stretches: list[Column]) -> Figure:
    def by_class(own: Iterable[Count]) -> dict[str, int]:
        sums = Counter[str]()
        for one in own:
            sums[one.value] += one.events
        return {value: sums[value] for value in CLASSES[measure]}

    def stretch(label: str, since: datetime.date, until: datetime.date) -> Stretch:
        first, last = str(since)[:7], str(until)[:7]
        own = by_class(one for one in counts if first <= one.month <= last)
        return Stretch(label=label, since=since, until=until, counts=own)

    return Figure(
        total=sum(one.events for one in counts),
        counts=by_class(counts),
        kinds={kind: by_class(one for one in counts if one.kind == kind) for kind in KINDS[measure]},
        trend=tuple(stretch(*column) for column in stretches),
    )


def _counted(opened: _Opened, patient_id: str, classes: dict[int, str]) -> Counted:
    events = opened.on_the_day.of(patient_id).events(patient_id)
    entry = IndexEntry.model_validate_json(next(opened.on_the_day.store.column("entry", [patient_id])))
    own = (events[number].model_copy(update={"value": value}) for number, value in classes.items())
    return Counted(patient_id=patient_id, name=entry.name, events=tuple(own))
