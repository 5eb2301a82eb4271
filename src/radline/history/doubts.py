"""A patient's open doubts, ranked by what is at stake if Radline has it wrong."""

from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from typing import Any

from radline.domain.doubts import DoubtKind, OpenDoubt
from radline.domain.findings import Unplaced
from radline.domain.hashing import digest
from radline.domain.reports import Span
from radline.domain.worklists import Agenda, WorkItem
from radline.history.cells import Cell
from radline.history.concern import is_current, is_of_a_minor_kind, is_recent, is_serious
from radline.history.corrections.advice import advice_words
from radline.history.corrections.replay import REWORDED
from radline.history.grid import Row, is_gone
from radline.history.outcomes import unsure_resections
from radline.history.overview import Overview
from radline.history.worklist.attention import agenda
from radline.history.worklist.passages import is_alarming, worth_a_look


class Stake(Enum):
    """An importance, and its reason."""

    IDENTITY = 100, "One person may be split in two, or two mixed up"  # a merge changes every other doubt
    MISSED_ADVICE = 90, "Advice may be missed"
    DISPUTED_ADVICE = 90, "It decides pending advice"
    MISSED_SUSPICIOUS = 85, "A new, growing or suspicious lesion may be missed"
    SUSPICIOUS = 80, "It concerns a growing or suspicious lesion"
    NOT_APPLIED = 75, "A person's correction is not applied"
    MISSED_LESION = 72, "A lesion may be missed"
    LISTED = 70, "It may change the worklist"
    NEWS = 60, "It concerns a finding that is new or worse"
    REWORDED = 55, "A correction's report has changed"
    LESION = 50, "It concerns a lesion or a serious finding"
    CALM_WORDS = 45, "It may be a lesion or advice, though nothing seems pending"
    EARLY_MENTION = 40, "It is an early mention of a finding that matters"
    KEPT_APART = 35, "A correction left a finding to be checked"
    FINDING = 30, "It concerns a current finding"
    WORDS = 25, "Nothing in it points to a lesion or advice"
    OUTDATED = 20, "A later exam has covered it"
    MINOR = 15, "It concerns a minor finding"
    OLD = 10, "It concerns an old finding"
    OLD_WORDS = 5, "It is old, and nothing in it points to a lesion or advice"
    DECEASED = 0, "The patient has died"

    def __init__(self, importance: int, words: str) -> None:
        self.importance, self.words = importance, words


def open_doubts(overview: Overview, pending: Agenda | None = None) -> list[OpenDoubt]:
    """The most important first, then the newest. `pending` saves working the agenda out again."""
    doubts = _Doubts(overview, pending)
    every = (*doubts.cells(), *doubts.resections(), *doubts.advice(), *doubts.unplaced(), *doubts.flags())
    found = {one.id: one for one in every}
    return sorted(found.values(), key=lambda one: (one.importance, str(one.date or "")), reverse=True)


class _Doubts:
    def __init__(self, overview: Overview, pending: Agenda | None) -> None:
        self._overview, self._chart, self._pending = overview, overview.chart, pending
        self._timeline = overview.chart.timeline

    def cells(self) -> Iterator[OpenDoubt]:
        """One for a cell, since confirming it settles both its link and its values."""
        for row in self._chart.rows:
            for cell in (cell for cell in row.mentioned if cell.needs_a_look):
                link = cell.findings[0].link
                yield self._doubt(
                    "value" if cell.disputes else "link",
                    self._stake_of_cell(row, cell),
                    about=row.group.name,
                    reason="; ".join([*([link.reason] if link and cell.is_doubtful else []), *cell.disputes]),
                    report_id=cell.exam.report_id,
                    evidence=tuple(span for finding in cell.findings for span in finding.evidence),
                    row_id=row.group.id,
                )

    def resections(self) -> Iterator[OpenDoubt]:
        for group, cited in unsure_resections(self._timeline, self._chart.texts):
            row = next(row for row in self._chart.rows if row.group.id == group.id)
            yield self._doubt(
                "resection",
                self._stake_of_cell(row, row.mentioned[-1]),
                about=group.name,
                reason="it is not mentioned after an operation that may have taken it out",
                report_id=cited.report_id,
                evidence=(Span(start=cited.start, end=cited.end),),
                row_id=group.id,
            )

    def advice(self) -> Iterator[OpenDoubt]:
        for advice in (item.advice for item in self._overview.disputed_advice):
            yield self._doubt(
                "advice",
                Stake.DISPUTED_ADVICE,
                about=advice_words(advice),
                reason="; ".join(advice.disputes),
                report_id=advice.report_id,
                evidence=advice.evidence,
                advice=advice,
            )

    def unplaced(self) -> Iterator[OpenDoubt]:
        listed = worth_a_look(self._chart, self._overview.follow_ups)
        for item in self._timeline.unplaced:
            yield self._doubt(
                "unplaced",
                self._stake_of_words(item, item in listed),
                about=item.text,
                reason=item.reason,
                report_id=item.report_id,
                evidence=item.evidence,
            )

    def flags(self) -> Iterator[OpenDoubt]:
        for one in (one for one in self._timeline.corrections if one.flag):
            if_applied = Stake.REWORDED if one.flag == REWORDED else Stake.KEPT_APART
            stake = if_applied if one.is_applied else Stake.NOT_APPLIED
            yield self._doubt("correction", stake, about=one.description, reason=one.flag, number=one.number)

    def _stake_of_cell(self, row: Row, cell: Cell) -> Stake:
        items = [item for item in self._unhandled if item.finding_id == row.group.id]
        matters = (row.is_lesion or is_serious(row)) and not is_of_a_minor_kind(row)
        news = self._overview.news.get(row)
        is_latest = any(cell is one for one in row.mentioned[-2:])
        if not is_latest and (items or (matters and news)):
            return Stake.EARLY_MENTION
        if any(item.risk == 2 or item.status == "growing" for item in items) or (matters and news == "worse"):
            return Stake.SUSPICIOUS
        if items:
            return Stake.LISTED
        if news:
            return Stake.NEWS if matters or news == "malpositioned" else Stake.FINDING
        if is_of_a_minor_kind(row):
            return Stake.MINOR
        if is_gone(row):
            # If the words that end it are another finding's, a lesion drops out of sight.
            return Stake.LESION if matters and cell is row.mentioned[-1] else Stake.OLD
        if matters:
            return Stake.LESION if is_latest else Stake.EARLY_MENTION
        return Stake.FINDING if is_latest and is_current(self._chart, row) else Stake.OLD

    def _stake_of_words(self, item: Unplaced, is_listed: bool) -> Stake:
        if is_listed and item.may_be == "advice":
            return Stake.MISSED_ADVICE
        if is_listed:
            return Stake.MISSED_SUSPICIOUS if is_alarming(item) else Stake.MISSED_LESION
        if item.may_be:
            return Stake.CALM_WORDS if item in self._chart.unsettled else Stake.OUTDATED
        return Stake.WORDS if is_recent(self._chart, self._chart.exam(item.report_id)) else Stake.OLD_WORDS

    @cached_property
    def _unhandled(self) -> list[WorkItem]:
        pending = self._pending or agenda(self._chart, self._overview.follow_ups)
        handled = {item.id for item in self._timeline.handled}
        return [item for item in pending.items if item.id not in handled]

    def _doubt(self, kind: DoubtKind, stake: Stake, **parts: Any) -> OpenDoubt:
        if any(item.status == "deceased" for item in self._timeline.handled):
            stake = Stake.DECEASED
        patient_id, report_id = self._timeline.patient_id, parts.get("report_id")
        # Rows that begin in one sentence may swap ids on a replay, but they keep their names.
        place = (parts.get(name) for name in ("report_id", "evidence", "about", "advice", "number"))
        return OpenDoubt(
            id=digest(patient_id, kind, *map(str, place), length=16),
            patient_id=patient_id,
            kind=kind,
            importance=stake.importance,
            stake=stake.words,
            date=self._chart.exam(report_id).date if report_id else None,
            **parts,
        )
