"""Whether a lesion needs someone, or else the reason that it does not. The first rule to speak decides."""

import datetime
from collections.abc import Callable
from typing import NamedTuple

from radline.domain.answers import Citation, Statement
from radline.domain.dates import day
from radline.domain.guidelines import Assessment
from radline.domain.timelines import Exam
from radline.domain.worklists import Status
from radline.history.advice.followups import first_overdue_day
from radline.history.advice.traces import discharge, lies_elsewhere, waiver
from radline.history.cancer import known_cancer
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.chart import wording
from radline.history.descriptions import denies_nodules
from radline.history.grid import capital, is_nodule
from radline.history.guidelines import telling
from radline.history.guidelines.tables import table
from radline.history.worklist.lesions import Lesion
from radline.nlp.subjects import organs_named

_NEEDS_A_PLAN_MM, _WORTH_A_PLAN_MM = 5.5, 10
"""In the lung, where it is a mean that rounds to 6; and elsewhere."""
_PROMPT_DAYS = 100
"""The longest wait that is a plan for a lesion which is feared."""
_BY_VOLUME_DAYS = 335
"""BTS 2015 discharges a nodule whose volume has held for a year."""


class Verdict(NamedTuple):
    status: Status | None
    """None for a lesion that needs nobody."""
    reason: str
    """It follows the lesion's name and size."""
    citation: Citation
    is_by_guideline: bool = False


def verdict(lesion: Lesion) -> Verdict:
    found = next(filter(None, (rule(lesion) for rule in _RULES)), None)
    reason = "no report fears it or advises on it, and no guideline's threshold is met"
    return found or _quiet(reason, lesion.seen.citation)


def verdict_statement(lesion: Lesion, found: Verdict) -> Statement:
    return Statement(text=f"{capital(lesion.row.group.name)}: {found.reason}.", citations=(found.citation,))


def _quiet(reason: str, citation: Citation) -> Verdict:
    return Verdict(None, reason, citation)


def _undecided(reason: str, citation: Citation) -> Verdict:
    return Verdict("needs a decision", reason, citation)


def _diagnosed(lesion: Lesion) -> Verdict | None:
    known, seen = lesion.row.group.outcome, lesion.seen
    if not (known and known.diagnosis and known.result in ("benign", "malignant")):
        return None
    cited = (known.diagnosis.citations or (seen.citation,))[-1]
    has_grown_since = seen.is_growing and seen.exam.date > cited.date
    return None if has_grown_since else _quiet("it has a diagnosis by pathology", cited)


def _passed_over(lesion: Lesion) -> Verdict | None:
    """A later exam that can judge it does not mention it."""
    chart, seen = lesion.chart, lesion.seen
    since = [
        c for c in lesion.row.since if not chart.may_lack_findings(c.exam) and c.exam.date > seen.exam.date
    ]
    later = [cell.exam for cell in since if chart.can_judge(cell.exam, lesion.organ, lesion.regions)]
    for cell in since:
        if cell.absence and (cell.exam in later or chart.modality(cell.exam) == seen.modality):
            return _quiet(f"the report of {day(cell.exam.date)} denies it", chart.cite_item(cell.absence))
    if not later:
        return None
    exam, is_lung = later[-1], lesion.organ == "lung"
    is_planned = any(i.is_firm and (i.exam.date > seen.exam.date or not i.outcome) for i in lesion.advice)
    is_well = discharge(chart, exam, lesion.organ, can_judge=True) or (
        is_lung and denies_nodules(chart, exam)
    )
    if _would_be_missed(lesion, later) and not (is_planned or is_well):
        return _undecided(
            f"the {'chest CT' if is_lung else 'exam'} of {day(exam.date)} omits it", seen.citation
        )
    return _quiet(f"the exam of {day(exam.date)} shows its organ, and does not mention it", chart.cite(exam))


def _would_be_missed(lesion: Lesion, later: list[Exam]) -> bool:
    seen, own = lesion.seen, lesion.assessment
    if seen.benignity or waiver(seen) or lesion.is_worked_up():
        return False
    if seen.worry and not known_cancer(lesion.chart, seen.exam):
        return True
    if lesion.organ == "lung":
        return (seen.size_mm or 0) >= _NEEDS_A_PLAN_MM and is_nodule(lesion.row) and not seen.is_long_stable
    never_goes_away = lesion.organ in ("vessel", "pancreas")
    if never_goes_away or not any(_speaks_of(lesion, exam) for exam in later):
        return bool(own or lesion.advice or _unexplained(lesion))
    return own is not None and own.agreement == "missing" and not lesion.advice


def _speaks_of(lesion: Lesion, exam: Exam) -> bool:
    """Of the lesion's organ, on its side, and not just to say that it could not be seen."""
    return any(
        lesion.organ in organs_named(cited.quote)
        and not (lies_elsewhere(cited.quote, [lesion.row]) or wording("unseen").search(cited.quote))
        for cited in lesion.chart.statements(exam)
    )


def _growing(lesion: Lesion) -> Verdict | None:
    """With the sizes, and the radiologist's word beside them where it differs."""
    seen = lesion.seen
    if not seen.is_growing or lesion.is_worked_up() or _may_grow(lesion):
        return None
    if (step := seen.growth) is None:
        return Verdict(
            "growing", "has grown" if seen.growing == "growing" else "may have grown", seen.citation
        )
    measure = "" if step.measure in ("long axis", "diameter") else f"{step.measure} "
    reason = f"has grown ({measure}{' to '.join(step.amounts)} since {day(step.earlier.exam.date)})"
    if seen.cell.change in ("stable", "better") and not seen.cell.close_earlier_size:
        reason += f", though the report calls it {seen.cell.word}"
    return Verdict("growing", reason, seen.citation)


def _may_grow(lesion: Lesion) -> bool:
    """A harmless lesion outside the lung does, and Lung-RADS lets ground glass grow slowly."""
    own = lesion.assessment
    if lesion.organ != "lung":
        return bool(lesion.seen.benignity) and not own
    is_allowed = own and own.guideline != "fleischner" and (own.category in ("1", "2") or own.optional)
    return bool(own and is_allowed and own.agreement == "agrees")


def _benign(lesion: Lesion) -> Verdict | None:
    found = lesion.seen.benignity
    return _quiet(found.text, found.citations[0]) if found else None


def _against_the_guideline(lesion: Lesion) -> Verdict | None:
    own = lesion.assessment
    if not (own and lesion.decides and own.agreement in ("later", "missing")) or own.optional:
        return None
    if _is_vouched_for(lesion, own) or _is_seen_to(lesion, own):
        return None
    if not lesion.pending and (feared := _feared(lesion)):
        return feared  # a guideline goes by size, so a radiologist's fear says more
    is_unread = any(one.may_be == "advice" for one in lesion.chart.unplaced.get(own.report_id, ()))
    absent = "its advice was not understood" if is_unread else "the report gives no advice"
    advice = absent if own.agreement == "missing" else "the report gives a later date"
    return Verdict("needs a decision", f"{telling.verdict(own)}, and {advice}", own.citations[0], True)


def _is_vouched_for(lesion: Lesion, own: Assessment) -> bool:
    """The radiologist has seen earlier exams that are not at hand, or goes by volume."""
    chart, waived = lesion.chart, waiver(lesion.seen)
    if waived and ("how long it has been stable" in own.unknown or chart.section_at(waived) == "addendum"):
        return True
    if waived and lesion.seen.volume_mm3 and lesion.seen.steady_days >= _BY_VOLUME_DAYS:
        return True
    priors = chart.find(wording("outside-priors"), [chart.exam(own.report_id)])
    return not lesion.seen.is_growing and any(chart.section_at(one) == "addendum" for one in priors)


def _is_seen_to(lesion: Lesion, own: Assessment) -> bool:
    """By another report's advice, or by what has been done already."""
    wait = datetime.timedelta(own.months[1] * DAYS_IN_A_MONTH if own.months else 0)
    too_late = first_overdue_day(lesion.chart.exam(own.report_id).date + wait)
    elsewhere = (item for item in lesion.pending if item.exam.report_id != own.report_id)
    is_any_plan = not (own.months or own.work_up or lesion.seen.is_growing)
    return (
        any(item.rank > 1 or item.due < too_late for item in elsewhere)
        or (is_any_plan and bool(lesion.done))
        or lesion.is_worked_up()
        or lesion.seen.ever("treated") is not None
    )


def _planned(lesion: Lesion) -> Verdict | None:
    seen, own = lesion.seen, lesion.assessment
    needs_haste = seen.worry and not (own and own.agreement == "agrees")
    for item in lesion.pending:
        is_slow = item.rank <= 1 and (item.due - seen.exam.date).days > _PROMPT_DAYS
        if not (needs_haste and is_slow) and (item.advice.test != "X-ray" or seen.modality == "X-ray"):
            return _quiet(f"it has a plan, {item.label}", lesion.chart.cite_item(item.advice))
    return None


def _of_a_cancer(lesion: Lesion) -> Verdict | None:
    chart, seen = lesion.chart, lesion.seen
    if lesion.is_new and any("metastasis" in finding.concepts for finding in seen.cell.findings):
        return _undecided("new, and called metastatic", seen.citation)
    if treated := seen.ever("treated"):
        return _quiet("it is a known or treated tumour, and is not growing", treated)
    cancer = known_cancer(chart, seen.exam)
    # A first report that names a cancer does not show that anyone knows of it.
    first = lesion.row.group.findings[0]
    if not cancer or (
        cancer.report_id == first.report_id == seen.exam.report_id and cancer.start >= first.span.end
    ):
        return None
    findings = (finding for finding in lesion.row.group.findings if not finding.uncertain)
    is_named = any(finding.concepts[0] in ("metastasis", "tumor", "neoplasm") for finding in findings)
    has_shrunk = any(one.cell.change == "better" or any(s.shrank for s in one.steps) for one in seen.so_far())
    reason = "it is part of a known cancer, and is neither new nor growing"
    return _quiet(reason, cancer) if is_named or has_shrunk else None


def _inconclusive(lesion: Lesion) -> Verdict | None:
    specimen = lesion.inconclusive
    if not specimen or waiver(lesion.seen) or lesion.seen.cell.change == "better":
        return None
    return _undecided(f"its biopsy was {specimen.result}, with no plan", specimen.citations[-1])


def _feared(lesion: Lesion) -> Verdict | None:
    seen = lesion.seen
    if not seen.worry or waiver(seen):
        return None
    if lesion.is_worked_up(since=min(one.exam.date for one in seen.so_far() if one.worry)):
        return None
    new, plan = "new and " if lesion.is_new else "", "prompt plan" if lesion.pending else "plan"
    return _undecided(f"{new}{seen.worry.text}, with no {plan}", seen.worry.citations[0])


def _left_alone(lesion: Lesion) -> Verdict | None:
    seen, own = lesion.seen, lesion.assessment
    if seen.is_long_stable:
        return _quiet(f"no growth in {seen.steady_days / DAYS_IN_A_MONTH:.0f} months", seen.citation)
    if waived := waiver(seen):
        return _quiet("the report asks for no follow-up", waived)
    if own and not lesion.decides:
        return _quiet(f"{table(own.guideline).title} goes by another finding", seen.citation)
    if own and (own.optional or not (own.months or own.work_up) or lesion.advice):
        return _quiet(telling.verdict(own), own.citations[0])
    done = next((item for item in lesion.done if item.rank > 1), None)
    if done and lesion.is_worked_up(since=done.exam.date):
        return _quiet(f"the {done.tests} was done", done.evidence or lesion.chart.cite_item(done.advice))
    return None


def _nodule_without_a_guideline(lesion: Lesion) -> Verdict | None:
    seen = lesion.seen
    if not is_nodule(lesion.row):
        return None
    is_a_mass = "mass" in seen.cell.findings[0].concepts
    if not (is_a_mass or (seen.size_mm or 0) >= _NEEDS_A_PLAN_MM or seen.words.says("spiculated")):
        reason = "it is under 6 mm" if seen.size_mm else "no report gives it a size or a concern"
        return _quiet(reason, seen.citation)
    if seen.cell.change == "better":
        return _quiet("it is shrinking", seen.citation)
    return _undecided("no plan", seen.citation)


def _unexplained(lesion: Lesion) -> Verdict | None:
    seen, change = lesion.seen, lesion.seen.cell.change
    if lesion.advice or change == "better":
        return None
    if raised := seen.words.raises("malignancy"):
        return _undecided("cancer is raised, with no plan", raised)
    has_a_threshold = lesion.organ in ("adrenal", "neck", "node") and not known_cancer(
        lesion.chart, seen.exam
    )
    is_a_mass = lesion.row.is_lesion and "mass" in seen.cell.findings[0].concepts
    is_open = is_a_mass or change == "new" or lesion.organ == "pancreas" or seen.words.says("indeterminate")
    is_large = seen.size_mm >= _WORTH_A_PLAN_MM if seen.size_mm else is_a_mass
    if is_open and is_large and change != "stable" and not has_a_threshold:
        return _undecided("unexplained, with no plan", seen.citation)
    return None


_RULES: tuple[Callable[[Lesion], Verdict | None], ...] = (
    _diagnosed,
    _passed_over,
    _growing,
    _benign,
    _against_the_guideline,
    _planned,
    _of_a_cancer,
    _inconclusive,
    _feared,
    _left_alone,
    _nodule_without_a_guideline,
    _unexplained,
)
