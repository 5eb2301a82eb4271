"""Whether a lesion needs someone, or else the reason that it does not."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

from radline.domain.answers import Citation, Statement
from radline.domain.guidelines import Assessment
from radline.domain.timelines import Exam, Specimen
from radline.domain.worklists import Status
from radline.history.advice.conditions import is_live
from radline.history.advice.followups import FollowUp, first_overdue_day
from radline.history.advice.traces import discharge, waiver
from radline.history.cancer import known_cancer
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.chart import Chart, wording
from radline.history.descriptions import denies_nodules
from radline.history.grid import Row, capital, is_gone, is_nodule
from radline.history.guidelines.tables import table
from radline.history.guidelines.telling import verdict
from radline.history.sightings import Sighting, latest
from radline.nlp.layout.exams import lies_in
from radline.nlp.linking.groups import main_family
from radline.nlp.subjects import is_complex, organs_named
from radline.nlp.words.profiles import whole_organ

_NEEDS_A_PLAN_MM, _WORTH_A_PLAN_MM = 5.5, 10
"""In the lung, where it is a mean that rounds to 6; and elsewhere."""
_PROMPT_DAYS = 100
"""The longest wait that is a plan for a lesion which grows or is feared."""


class Need(NamedTuple):
    status: Status
    reason: str
    """It follows the lesion's name and size."""
    citation: Citation
    is_by_guideline: bool = False


class Lesion:
    """One row that is worth watching, as the last exam leaves it."""

    def __init__(self, chart: Chart, row: Row, follow_ups: list[FollowUp]) -> None:
        self.chart, self.row, self.seen = chart, row, latest(chart, row)
        self.is_lung = row.group.organ == "lung"
        own = (item for item in follow_ups if _is_for(item, row))
        self.advice = [item for item in own if item.outcome or is_live(chart, item, follow_ups)]
        self.assessment = self._assessment()
        self.verdict = next(self._verdicts())

    @property
    def statement(self) -> Statement:
        found = self.verdict
        text, cited = (
            (found.reason, (found.citation,)) if isinstance(found, Need) else (found.text, found.citations)
        )
        return Statement(text=f"{capital(self.row.group.name)}: {text}.", citations=cited)

    def _assessment(self) -> Assessment | None:
        """The latest. A lung's is for all the report's nodules, while the one that decides it remains."""
        mentions = {cell.exam.report_id for cell in self.row.mentioned}
        remaining = {row.group.id for row in self.chart.rows if not is_gone(row)}
        for one in reversed(self.chart.timeline.assessments):
            is_shared = self.is_lung and is_nodule(self.row) and one.organ == "lung"
            is_its_own = one.group_id == self.row.group.id or (
                is_shared and one.group_id in {None, *remaining}
            )
            if one.report_id in mentions and one.agreement and is_its_own:
                later = (s for s in self.seen.so_far() if s.exam.date > self.chart.exam(one.report_id).date)
                return None if any(s.modality != "X-ray" for s in later) else one
        return None

    def _verdicts(self) -> Iterator[Need | Statement]:
        """The first is the verdict."""
        seen = self.seen
        yield from self._settled()
        yield from self._passed_over()
        if seen.is_growing and not self._is_worked_up() and not self._may_grow():
            yield Need("growing", _growth_words(seen), seen.citation)
        if seen.benignity:
            yield seen.benignity
        for need in self._against_the_guideline():
            # A guideline goes by size, so a radiologist's fear says more.
            yield from () if self._pending() else self._feared()
            yield need
        yield from self._planned()
        yield from self._of_a_cancer()
        if (specimen := self._inconclusive()) and not waiver(seen) and seen.cell.change != "better":
            yield Need(
                "needs a decision", f"its biopsy was {specimen.result}, with no plan", specimen.citations[-1]
            )
        yield from self._feared()
        if seen.is_long_stable:
            yield self._said(f"no growth in {seen.steady_days / 365.25:.0f} years", seen.citation)
        if waived := waiver(seen):
            yield self._said("the report asks for no follow-up", waived)
        if self.assessment and self.assessment.group_id == self.row.group.id:
            own = self.assessment
            if own.optional or not (own.months or own.work_up) or self.advice or self._is_treated():
                yield self._said(verdict(own), *own.citations[:1])
        elif self.assessment:
            yield self._said(
                f"{table(self.assessment.guideline).title} goes by another finding", seen.citation
            )
        yield from self._unplanned()

    def _said(self, text: str, *citations: Citation) -> Statement:
        return Statement(text=text, citations=citations)

    def _settled(self) -> Iterator[Statement]:
        known = self.row.group.outcome
        if known and known.diagnosis and known.result in ("benign", "malignant"):
            day = known.diagnosis.citations[0].date if known.diagnosis.citations else datetime.date.max
            if not (self.seen.is_growing and self.seen.exam.date > day):
                yield self._said("it has a diagnosis by pathology", *known.diagnosis.citations)

    def _passed_over(self) -> Iterator[Need | Statement]:
        """A later exam that can judge it does not mention it."""
        chart, row, seen = self.chart, self.row, self.seen
        where = lies_in(row.group.name) or chart.regions(seen.exam)
        later = [
            cell
            for cell in row.since
            if cell.state != "failed"
            and cell.exam.date > seen.exam.date
            and chart.can_judge(cell.exam, row.group.organ, where)
        ]
        if denial := next((c for c in row.since if c.absence and c.exam.date > seen.exam.date), None):
            yield self._said(f"the report of {denial.exam.date} denies it", *chart.cite_cells(denial))
        if not later:
            return
        exam = later[-1].exam
        is_planned = any(
            item.is_firm and (item.exam.date > seen.exam.date or not item.outcome) for item in self.advice
        )
        if (
            self._would_be_missed([cell.exam for cell in later])
            and not is_planned
            and not _says_all_is_well(chart, later[-1].exam, row)
        ):
            what = "chest CT" if self.is_lung else "exam"
            yield Need("needs a decision", f"the {what} of {exam.date} omits it", seen.citation)
        yield self._said(f"the exam of {exam.date} shows its organ, and raises no concern", chart.cite(exam))

    def _would_be_missed(self, later: list[Exam]) -> bool:
        seen, own = self.seen, self.assessment
        if seen.benignity or waiver(seen) or self._is_worked_up():
            return False
        if seen.worry and not known_cancer(self.chart, seen.exam):
            return True
        if self.is_lung:
            return (seen.size_mm or 0) >= _NEEDS_A_PLAN_MM and is_nodule(self.row) and not seen.is_long_stable
        is_for_life = self.row.group.organ in ("vessel", "pancreas") and bool(self.assessment or self.advice)
        is_unseen = all(
            self.row.group.organ not in organs_named(self.chart.texts[e.report_id]) for e in later
        )
        is_unsettled = self.assessment is not None and is_unseen
        return is_for_life or is_unsettled or bool(own and own.agreement == "missing" and not self.advice)

    def _inconclusive(self) -> Specimen | None:
        """The last specimen since a biopsy of it was advised, when none gave it a diagnosis."""
        group = self.row.group
        asked = [
            item.exam.date
            for item in self.advice
            if item.advice.kind == "biopsy" and self.row in item.rows[:1]
        ]
        reports = (
            one for one in self.chart.timeline.pathology if one.date >= min(asked, default=datetime.date.max)
        )
        near = (group.organ, "node") if self.is_lung else (group.organ,)
        specimens = [
            s
            for one in reports
            for s in one.specimens
            if whole_organ(s.organ or "") in near and s.result and s.citations
        ]
        specimens = [s for s in specimens if s.group_id in (None, group.id) or s.organ != group.organ]
        is_open = ("non-diagnostic", "indeterminate", *(() if group.organ == "node" else ("negative",)))
        return specimens[-1] if specimens and all(one.result in is_open for one in specimens) else None

    def _is_worked_up(self, since: datetime.date | None = None) -> bool:
        """A biopsy or a referral for it has taken place, and no pathology left it open."""
        if self._inconclusive():
            return False
        day = since or self.seen.exam.date
        done = (item for item in self.advice if item.outcome in ("done", "done late"))
        return any(item.advice.kind != "imaging" and (item.closed_on or day) >= day for item in done)

    def _feared(self) -> Iterator[Need]:
        if not (worry := self.seen.worry) or waiver(self.seen):
            return
        if not self._is_worked_up(since=min(one.exam.date for one in self.seen.so_far() if one.worry)):
            new, plan = "new and " if self._is_new() else "", "prompt plan" if self._pending() else "plan"
            yield Need("needs a decision", f"{new}{worry.text}, with no {plan}", worry.citations[0])

    def _may_grow(self) -> bool:
        """A harmless lesion outside the lung does, and Lung-RADS lets ground glass grow slowly."""
        if self.is_lung:
            own = self.assessment
            return bool(
                own
                and own.agreement == "agrees"
                and (own.category in ("1", "2") or own.optional)
                and own.guideline != "fleischner"
            )
        return bool(self.seen.benignity) and not self.assessment

    def _against_the_guideline(self) -> Iterator[Need]:
        own = self.assessment
        if (
            not own
            or own.group_id != self.row.group.id
            or own.optional
            or own.agreement not in ("later", "missing")
        ):
            return
        day = self.chart.exam(own.report_id).date
        wait = datetime.timedelta(own.months[1] * DAYS_IN_A_MONTH) if own.months else datetime.timedelta(0)
        is_vouched_for = (waived := waiver(self.seen)) and (
            "how long it has been stable" in own.unknown or self.chart.section_at(waived) == "addendum"
        )
        priors = self.chart.find(wording("outside-priors"), [self.chart.exam(own.report_id)])
        is_vouched_for = is_vouched_for or (
            not self.seen.is_growing and any(self.chart.section_at(one) == "addendum" for one in priors)
        )
        elsewhere = [item for item in self._pending() if item.exam.report_id != own.report_id]
        is_covered = any(item.rank > 1 or item.due < first_overdue_day(day + wait) for item in elsewhere)
        was_seen_to = (
            not self.is_lung
            and not own.months
            and any(item.outcome in ("done", "done late") for item in self.advice)
            and not self.seen.is_growing
            and not own.work_up
        )
        if not (is_vouched_for or is_covered or was_seen_to or self._is_worked_up() or self._is_treated()):
            is_unread = any(one.may_be == "advice" for one in self.chart.unplaced.get(own.report_id, ()))
            absent = "its advice was not understood" if is_unread else "the report gives no advice"
            advice = absent if own.agreement == "missing" else "the report gives a later date"
            yield Need(
                "needs a decision", f"{verdict(own)}, and {advice}", own.citations[0], is_by_guideline=True
            )

    def _pending(self) -> list[FollowUp]:
        return [item for item in self.advice if not item.outcome]

    def _planned(self) -> Iterator[Statement]:
        for item in self._pending():
            is_slow = item.rank <= 1 and (item.due - self.seen.exam.date).days > _PROMPT_DAYS
            is_agreed = self.assessment is not None and self.assessment.agreement == "agrees"
            if not (self.seen.worry and is_slow and not is_agreed) and (
                item.advice.test != "X-ray" or self.seen.modality == "X-ray"
            ):
                yield self._said(f"it has a plan, {item.label}", self.chart.cite_item(item.advice))

    def _is_treated(self) -> bool:
        return bool(self.seen.ever("treated"))

    def _of_a_cancer(self) -> Iterator[Need | Statement]:
        seen = self.seen
        if self._is_new() and any("metastasis" in finding.concepts for finding in seen.cell.findings):
            yield Need("needs a decision", "new, and called metastatic", seen.citation)
        if treated := seen.ever("treated"):
            yield self._said("it is a known or treated tumour, and is not growing", treated)
        cancer = known_cancer(self.chart, seen.exam)
        is_named = any(
            f.concepts[0] in ("metastasis", "tumor", "neoplasm") and not f.uncertain
            for f in self.row.group.findings
        )
        has_shrunk = any(
            one.cell.change == "better" or any(s.shrank for s in one.steps) for one in seen.so_far()
        )
        # A first report that names a cancer does not show that anyone knows of it.
        is_known = cancer and (cancer.date < seen.exam.date or self.chart.section_at(cancer) != "impression")
        if cancer and is_known and (is_named or has_shrunk):
            yield self._said("it is part of a known cancer, and is neither new nor growing", cancer)

    def _is_new(self) -> bool:
        chart, row, last = self.chart, self.row, self.seen.cell
        if last.change == "new" or last.state == "recurrent":
            return True
        where = lies_in(row.group.name) or chart.regions(last.exam)
        earlier = (cell.exam for cell in row.cells if cell.exam.date < last.exam.date)
        is_first = len(row.mentioned) == 1 and last.change is None
        return is_first and any(chart.can_judge(exam, row.group.organ, where) for exam in earlier)

    def _unplanned(self) -> Iterator[Need | Statement]:
        seen, size = self.seen, self.seen.size_mm
        if done := next((item for item in self.advice if item.outcome and item.rank > 1), None):  # noqa: SIM102
            if self._is_worked_up(since=done.exam.date):
                yield self._said(f"the {done.tests} was done", *filter(None, [done.evidence]))
        is_a_mass = "mass" in seen.cell.findings[0].concepts
        if self.is_lung and is_nodule(self.row):
            is_large = is_a_mass or (size or 0) >= _NEEDS_A_PLAN_MM or bool(seen.words.says("spiculated"))
            if is_large and seen.cell.change != "better":
                yield Need("needs a decision", "no plan", seen.citation)
            what = (
                "it is shrinking"
                if is_large
                else "it is under 6 mm"
                if size
                else "no report gives it a size or a concern"
            )
            yield self._said(what, seen.citation)
        if (raised := seen.words.raises("malignancy")) and not (self.advice or seen.cell.change == "better"):
            yield Need("needs a decision", "cancer is raised, with no plan", raised)
        is_open = (
            seen.words.says("indeterminate")
            or seen.cell.change == "new"
            or (is_a_mass and self.row.is_lesion)
        )
        is_large = (size or (_WORTH_A_PLAN_MM if is_a_mass else 0)) >= _WORTH_A_PLAN_MM
        if (
            is_open
            and is_large
            and not self.advice
            and seen.cell.change not in ("stable", "better")
            and not self._is_under_a_threshold()
        ):
            yield Need("needs a decision", "unexplained, with no plan", seen.citation)
        yield self._said(
            "no report fears it or advises on it, and no guideline's threshold is met", seen.citation
        )

    def _is_under_a_threshold(self) -> bool:
        return self.row.group.organ in ("adrenal", "neck", "node") and not known_cancer(
            self.chart, self.seen.exam
        )


def lesions(chart: Chart, follow_ups: list[FollowUp]) -> list[Lesion]:
    biopsied = {row for item in follow_ups if item.advice.kind == "biopsy" for row in item.rows[:1]}
    return [
        Lesion(chart, row, follow_ups)
        for row in chart.rows
        if not is_gone(row) and (row in biopsied or _is_watched(chart, row))
    ]


def _is_for(item: FollowUp, row: Row) -> bool:
    """An exam of the organ shows all its lesions, where a needle reaches one."""
    if row in item.rows:
        return True
    return item.advice.organ == row.group.organ and (not item.rows or item.advice.kind == "imaging")


def _says_all_is_well(chart: Chart, exam: Exam, row: Row) -> bool:
    organ = row.group.organ
    return bool(
        discharge(chart, exam, organ, can_judge=True) or (organ == "lung" and denies_nodules(chart, exam))
    )


def _is_watched(chart: Chart, row: Row) -> bool:
    """A lesion, a node, an aneurysm or whatever a report fears. A simple cyst only in the pancreas."""
    findings, organ = row.group.findings, row.group.organ
    if organ == "device":
        return False
    if any(one.group_id == row.group.id for one in chart.timeline.assessments) or latest(chart, row).worry:
        return True
    if organ == "lung":
        return is_nodule(row)
    if main_family(findings[-1]) == "cyst" and organ != "pancreas":
        return any(map(is_complex, row.mentioned[-1].findings))
    return row.is_lesion or any("aneurysm" in finding.concepts for finding in findings)


def _growth_words(seen: Sighting) -> str:
    """The sizes, and the radiologist's word beside them where it differs."""
    if (step := seen.growth) is None:
        return "has grown"
    measure = "" if step.measure in ("long axis", "diameter") else f"{step.measure} "
    against = (
        f", though the report calls it {seen.cell.word}" if seen.cell.change in ("stable", "better") else ""
    )
    return f"has grown ({measure}{' to '.join(step.amounts)} since {step.earlier.exam.date}){against}"
