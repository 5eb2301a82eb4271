"""Applies people's corrections, in order, to a timeline that a method made."""

import re
from collections.abc import Sequence

from radline.domain.corrections import Anchor, Correction, Logged
from radline.domain.dates import day
from radline.domain.findings import Finding, Reading
from radline.domain.reports import Report
from radline.domain.response import Choices
from radline.domain.timelines import Group, Timeline
from radline.history.advice.plans import implied, stands_for
from radline.history.chart import Chart
from radline.history.corrections.advice import ADVICE_KINDS, AdviceReplay
from radline.history.corrections.anchors import Anchors, are_the_same_words
from radline.history.corrections.relinking import lift_doubts
from radline.history.corrections.rows import Entry, MisfitError, OpenRow, Rows
from radline.history.corrections.steps import Steps
from radline.nlp.linking.absences import with_absences
from radline.nlp.linking.groups import as_groups
from radline.nlp.linking.names import name_findings
from radline.nlp.linking.slips import with_slips_in_doubt
from radline.nlp.reading import ParsedReport
from radline.nlp.words.profiles import whole_organ

REWORDED = "Its report has changed since; check that it still holds."
_ISO_DATE = re.compile(r"(” (?:of|from) )(\d{4}-\d\d-\d\d)")
"""As release 0.1 wrote an exam's date in a description."""


def apply_corrections(
    timeline: Timeline, reports: Sequence[Report], corrections: Sequence[Correction]
) -> Timeline:
    if not corrections:
        return timeline
    replay = _Replay(timeline, reports)
    proposed = {entry: entry.finding for entry in replay.rows.entries}
    for number, correction in enumerate(corrections, 1):
        if not correction.undone:
            replay.apply(number, correction)
    if all(correction.undone for correction in corrections):
        return timeline.model_copy(update={"corrections": replay.log(corrections, ())})
    lift_doubts(replay.rows, proposed, reports)
    outcomes, named = replay.steps.outcomes(), replay.rows.named()
    rows = {name: row for row, (name, _) in named.items()}
    groups = [
        _with_not_imaged(group, timeline.groups).model_copy(
            update={"id": rows[group.name].id, "outcome": outcomes.get(rows[group.name])}
        )
        for group in as_groups(reports, list(named.values()))
    ]
    judged = [*replay.steps.judged, *replay.rows.put_back, *replay.advice.judged]
    unplaced = (
        item
        for item in timeline.unplaced
        if not any(f.report_id == item.report_id and are_the_same_words(f.span, item.span) for f in judged)
    )
    advice = replay.advice.all
    corrected = timeline.model_copy(
        update={
            "groups": with_absences(groups, reports, [_reading(report, groups) for report in reports]),
            "followups": tuple(one for one in advice if one.kind == "imaging"),
            "referrals": tuple(one for one in advice if one.kind != "imaging"),
            "unplaced": tuple(unplaced),
            "overruled": tuple(replay.advice.overruled.values()),
            "response_choices": Choices(
                targets=tuple(row.id for row in named if row.is_target),
                non_targets=tuple(row.id for row in named if row.is_target is False),
                baselines=tuple(replay.steps.baselines),
            ),
        }
    )
    for number, overruled in replay.advice.overruled.items():
        chart = Chart(corrected, reports)
        plan = implied(chart, chart.exam(overruled.report_id))
        if plan and not stands_for(overruled, plan) and corrections[number - 1].kind == "dismiss-advice":
            replay.steps.misfits[number] = "Its report now implies another follow-up"
    log = replay.log(corrections, [*named])
    return with_slips_in_doubt(corrected).model_copy(update={"corrections": log})


def _with_not_imaged(group: Group, proposed: Sequence[Group]) -> Group:
    """What a report said of a row goes where the row's first finding went."""
    own = {(finding.report_id, finding.span) for finding in group.findings}
    heirs = (
        one for one in proposed if one.not_imaged and (one.findings[0].report_id, one.findings[0].span) in own
    )
    said = tuple(words for one in heirs for words in one.not_imaged)
    return group.model_copy(update={"not_imaged": said}) if said else group


def _reading(report: Report, groups: Sequence[Group]) -> Reading:
    """What it denies, which the rules read for every method, and what people have left it asserting."""
    findings = (f for group in groups for f in group.findings if f.report_id == report.report_id)
    return Reading(findings=tuple(findings), denied=ParsedReport(report).denied())


class _Replay:
    def __init__(self, timeline: Timeline, reports: Sequence[Report]) -> None:
        self._timeline, self._reports, self._anchors = timeline, reports, Anchors(reports)
        self.rows, self.advice = Rows(timeline, self._anchors), AdviceReplay(timeline)
        self.steps = Steps(self.rows, reports)
        self._rests_on: dict[int, set[int]] = {}
        self._touched: dict[int, set[Entry]] = {}

    def apply(self, number: int, correction: Correction) -> None:
        cell = [found for anchor in correction.cell if (found := self._anchors.relocated(anchor))]
        relied_on = self.rows.relied_on = set()
        try:
            if not cell:
                raise MisfitError("Its words are no longer in the report")
            if correction.kind in ADVICE_KINDS:
                relied_on |= self.advice.apply(number, correction, cell)
            else:
                before = {entry: (entry.row, entry.finding) for entry in self.rows.entries}
                touched = self._touched[number] = self._rows_with(cell)
                self.steps.apply(number, correction, cell)
                touched |= self._rows_with(cell)
                self._take_advice_along(number, correction, before)
        except MisfitError as error:
            self.steps.misfits[number] = str(error)
        relied_on.discard(number)
        self._rests_on[number] = relied_on.union(*(self._rests_on[earlier] for earlier in relied_on))

    def _rows_with(self, cell: list[Anchor]) -> set[Entry]:
        return set(self.rows.of(*(entry.row for entry in self.rows.found(cell))))

    def _take_advice_along(
        self, number: int, correction: Correction, before: dict[Entry, tuple[OpenRow, Finding]]
    ) -> None:
        moved = {
            old: organ
            for entry, (_, old) in before.items()
            if entry.finding is not old
            and (organ := whole_organ(entry.finding.organ)) != whole_organ(old.organ)
        }
        if not moved:
            return
        rows: dict[OpenRow, list[Finding]] = {}
        for row, finding in sorted(before.values(), key=lambda pair: self._anchors.row_order([pair[1]])):
            rows.setdefault(row, []).append(finding)
        groups = as_groups(self._reports, [(name_findings(own), tuple(own)) for own in rows.values()])
        chart = Chart(self._timeline.model_copy(update={"groups": groups}), self._reports)
        self.advice.follow(number, correction.signed.by, chart, moved)

    def log(self, corrections: Sequence[Correction], standing: Sequence[OpenRow]) -> tuple[Logged, ...]:
        return tuple(self._logged(*pair, standing) for pair in enumerate(corrections, 1))

    def _logged(self, number: int, correction: Correction, standing: Sequence[OpenRow]) -> Logged:
        rows = {entry.row for entry in self._touched.get(number, ())}
        about = correction.advice or next((one.advice or one.finding for one in correction.cell), None)
        is_reworded = not correction.undone and not all(map(self._anchors.is_current, correction.cell))
        is_applied = number not in self.steps.misfits
        return Logged(
            number=number,
            kind=correction.kind,
            row_ids=tuple(row.id for row in standing if row in rows),
            organ=about and whole_organ(about.organ),
            name=None if correction.kind == "type" else correction.name,
            description=_ISO_DATE.sub(lambda found: f"{found[1]}{day(found[2])}", correction.description),
            signed=correction.signed,
            undone=correction.undone,
            redone=correction.redone,
            rechecked=correction.rechecked,
            is_applied=is_applied,
            dependents=tuple(later for later, earlier in self._rests_on.items() if number in earlier),
            flag=self.steps.flag(number) or (REWORDED if is_reworded and is_applied else None),
        )
