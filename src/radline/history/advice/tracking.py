"""Follows each recommendation to its end: done, superseded, or still pending."""

import datetime
from collections.abc import Iterable
from itertools import groupby

from radline.domain.answers import Citation
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam, Pathology
from radline.history.advice.followups import FollowUp
from radline.history.advice.plans import are_alternatives, plans
from radline.history.advice.traces import discharge, lies_elsewhere, rows_in, samples, workup_trace
from radline.history.chart import Chart, wording
from radline.history.grid import Row
from radline.history.sightings import sighting
from radline.nlp.aims import modality_of_test
from radline.nlp.layout.exams import in_view, lies_in, modalities, reaches
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import profiles


def follow_ups(chart: Chart) -> list[FollowUp]:
    """In the order given. Advice that only repeats what is pending is left out, so its clock runs on."""
    sampled = (report for report in chart.timeline.pathology if report.advice)
    reports = sorted((*chart.exams, *sampled), key=lambda report: report.date)
    given = [
        item
        for exam in reports
        for item in plans(
            chart, exam, _given([FollowUp(a, exam) for a in chart.advice.get(exam.report_id, ())])
        )
    ]
    tracked = _folded(
        item
        for organ in dict.fromkeys(one.advice.known_organ for one in given)
        for item in _track(chart, reports, [one for one in given if one.advice.known_organ == organ])
    )
    actions = {
        (i.report_id, i.organ, i.test, i.citation.start, i.step): i.action
        for i in chart.timeline.handled
        if i.citation
    }
    for item in _pending(tracked):
        own = item.advice
        item.action = actions.get(
            (own.report_id, own.known_organ, own.test, own.evidence[0].start, item.step)
        )
    order = {exam.report_id: at for at, exam in enumerate(reports)}
    return sorted(tracked, key=lambda item: order[item.exam.report_id])


def implied_advice(tracked: Iterable[FollowUp]) -> list[Recommendation]:
    return [item.advice for item in tracked if item.guideline]


def _folded(tracked: Iterable[FollowUp]) -> list[FollowUp]:
    """Alternatives are one item, under the one that was done, or else the one that has an interval."""
    leads: dict[str, list[FollowUp]] = {}
    for item in sorted(
        tracked,
        key=lambda i: (i.outcome not in ("done", "done late"), i.outcome is not None, not i.advice.days),
    ):
        beside = leads.setdefault(item.exam.report_id, [])
        lead = next(
            (one for one in beside if one.advice.organ == item.advice.organ and are_alternatives(one, item)),
            None,
        )
        (lead.others if lead else beside).append(item)
    return [
        item
        for own in leads.values()
        for item in sorted(own, key=lambda i: (i.advice.evidence[0].start, i.step))
    ]


def _track(chart: Chart, reports: list[Exam], advice: list[FollowUp]) -> list[FollowUp]:
    """One organ's advice, which no other organ's can repeat or replace."""
    by_report = {key: list(own) for key, own in groupby(advice, lambda item: item.exam.report_id)}
    every: list[FollowUp] = []
    tracked: list[FollowUp] = []
    for exam in reports:
        tracked, given = _pending(tracked), by_report.get(exam.report_id, [])
        if not (tracked or given):
            continue
        _close_by_pathology(chart, tracked, exam.date)
        if isinstance(exam, Pathology):  # it shows no organ, so it replaces no plan
            given = [new for new in given if not any(_repeats(new, old) for old in _pending(tracked))]
            tracked, every = tracked + given, every + given
            continue
        for new in given:
            if every and wording("from-the-first").search(new.advice.text):
                first = every[0].exam.date
                new.counted_from = first if first + datetime.timedelta(new.days) > exam.date else None
        closable = [] if chart.is_doubted(exam) else tracked
        _hold(chart, [] if closable else _pending(tracked), exam)
        for old in _pending(closable):
            if not old.outcome and (evidence := _completion(chart, old, exam)):
                _complete(old, tracked, exam.date, evidence)
        for old in _pending(tracked):
            repeats = [new for new in given if _repeats(new, old)]
            if urgent := [
                new for new in repeats if new.is_firm and new.advice.urgent and not old.advice.urgent
            ]:
                urgent[0].urges, urgent[0].rows = old, tuple(dict.fromkeys((*old.rows, *urgent[0].rows)))
                old.close("superseded", exam.date, chart.cite_item(urgent[0].advice))
                continue
            given = [new for new in given if new not in repeats]
            if (
                closable
                and not repeats
                and (evidence := _replacement(chart, old, exam, given) or _ending(chart, old, exam))
            ):
                old.close("superseded", exam.date, evidence)
        tracked += given
        every += given
        _close_on_the_day(chart, exam, given)
    _close_by_pathology(chart, tracked, datetime.date.max)
    for item in _pending(tracked):
        _close_by_outcome(item)
    return every


def _hold(chart: Chart, pending: list[FollowUp], doubted: Exam) -> None:
    for item in pending:
        if not item.held_by and (_completion(chart, item, doubted) or _ending(chart, item, doubted)):
            item.held_by = doubted


def _pending(tracked: list[FollowUp]) -> list[FollowUp]:
    return [item for item in tracked if not item.outcome]


def _given(own: list[FollowUp]) -> list[FollowUp]:
    """Findings and impression often give the same advice, one of them more fully."""
    kept: list[FollowUp] = []
    for item in sorted(own, key=lambda item: (item.advice.days is None, not item.is_firm, -item.rank)):
        alike = (k for k in kept if _is_alike(item, k))
        if not any(
            item.advice.days == k.advice.days or (item.advice.days is None and not item.advice.urgent)
            for k in alike
        ):
            kept.append(item)
    return kept


def _is_alike(new: FollowUp, old: FollowUp) -> bool:
    one, other = new.advice, old.advice
    if new.rank > 2 and not _may_share_a_lesion(new, old):
        return False
    if (one.kind, one.organ) != (other.kind, other.organ) or not _may_share_a_place(one, other):
        return False
    if one.kind != "imaging" or one.test == "imaging":
        return True
    return (modality_of_test(one.test) or one.test) == (modality_of_test(other.test) or other.test)


def _may_share_a_lesion(one: FollowUp, other: FollowUp) -> bool:
    return not (one.rows and other.rows) or not set(one.rows).isdisjoint(other.rows)


def _may_share_a_place(one: Recommendation, other: Recommendation) -> bool:
    """A carotid and the aorta are both vessels."""
    return not (one.regions and other.regions) or not set(one.regions).isdisjoint(other.regions)


def _where(chart: Chart, item: FollowUp) -> frozenset[str]:
    """The regions that the advice names, or else those of the exam that gave it."""
    where = frozenset(item.advice.regions) or chart.regions(item.exam)
    if len(where) == 1:  # what an exam of the carotids found, one of the neck can follow
        where |= {"abdomen"} if "aorta" in where else lies_in(*where)
    return where - {"skeleton"}


def _serves(chart: Chart, exam: Exam, item: FollowUp) -> bool:
    """Whether the exam is of the right organ and kind, whenever it was."""
    advice, title = item.advice, chart.title(exam)
    tests = {advice.test, *advice.alternatives}
    titled = {t.value for t in tag(title, words=vocabulary("advice")).of("imaging")} - {"imaging"}
    if any(modality_of_test(test) is None for test in tests & titled):
        return chart.took_place(exam)  # such as bone densitometry, which no other exam resembles
    enough = {modality for test in tests for modality in _modalities_for(chart, item, test)}
    is_of_the_kind = not enough.isdisjoint(modalities(title)) and not lies_elsewhere(title, item.rows)
    if advice.known_organ is None:  # its finding may lie anywhere that the advising exam looked
        return (
            is_of_the_kind
            and chart.took_place(exam)
            and {*advice.regions} <= in_view(tuple(chart.regions(exam)))
        )
    return is_of_the_kind and chart.looks_at(exam, advice.organ, _where(chart, item))


def _modalities_for(chart: Chart, item: FollowUp, test: str) -> set[str]:
    """Bare "imaging" means another of the same, or else any that suits the organ."""
    organ = item.advice.organ
    profile = profiles()[organ]
    if test != "imaging":
        return profile.at_least(modality) if (modality := modality_of_test(test)) else set()
    if not chart.can_judge(item.exam, organ):
        is_too_small_for_a_film = chart.modality(item.exam) != "X-ray" and any(
            row.is_lesion for row in item.rows
        )
        return set(profile.modalities) - ({"X-ray"} if is_too_small_for_a_film else set())
    last = [modality.removeprefix("PET/") for modality in modalities(chart.title(item.exam))]
    # Only the ladder's lowest rung is a step down: a CT follows a renal mass as well as an MRI does.
    return {modality for same in (*last, *profile.ladder[1:]) for modality in profile.at_least(same)}


def _completion(chart: Chart, item: FollowUp, exam: Exam) -> Citation | None:
    advice = item.advice
    if advice.kind == "imaging":
        waited = (exam.date - (item.counted_from or item.exam.date)).days
        soonest = advice.earliest_days or advice.days or 0
        if item.after and not item.counted_from:
            soonest += item.after.days  # so that the first step's exam is not taken for both
        # Hours count as a day, so the exam may well be on the same date.
        is_time = advice.days == 1 or 2 * waited >= soonest
        is_the_alternative = chart.modality(exam) == "PET/CT" and "PET/CT" in advice.alternatives
        return chart.cite(exam) if (is_time or is_the_alternative) and _serves(chart, exam, item) else None
    return workup_trace(chart, advice, exam, item.rows)


def _ending(chart: Chart, item: FollowUp, exam: Exam) -> Citation | None:
    """Words that all its lesions have gone or are harmless, from an exam that can show as much."""
    organ = item.advice.organ
    denials = [c.absence for row, c in chart.spoken_in[exam.report_id] if c.absence and row in item.rows]
    if denials and len(denials) == len(item.rows) and chart.can_judge(exam, organ):
        return chart.cite_item(denials[0])
    own = [(row, cell) for row, cell in chart.cells_in[exam.report_id] if row in item.rows]
    is_as_good = chart.modality(exam) == chart.modality(item.exam) or chart.can_judge(exam, organ)
    if not own or len(own) < len(item.rows) or not is_as_good or lies_elsewhere(chart.title(exam), item.rows):
        return None
    seen = [sighting(chart, row, cell) for row, cell in own]
    is_over = all(
        one.cell.change == "resolved"
        or (one.own_benignity and one.before and not one.before.benignity and not item.is_screening)
        for one in seen
    )
    return seen[0].citation if is_over else None


def _close_by_outcome(item: FollowUp) -> None:
    """Once all its lesions are resected, or have proved benign where only a work-up was asked for."""
    days = [_settled_on(row, item) for row in item.rows]
    last = max(filter(None, days), default=None) if all(days) else None
    if last and last > item.exam.date and not item.is_screening:
        item.close("superseded", last, None)


def _settled_on(row: Row, item: FollowUp) -> datetime.date | None:
    known = row.group.outcome
    if known and known.resected:
        return known.resected_by
    is_benign = known and known.result == "benign" and not item.advice.days
    return known.diagnosis.citations[0].date if known and is_benign and known.diagnosis else None


def _close_on_the_day(chart: Chart, exam: Exam, given: list[FollowUp]) -> None:
    """Reports of one day come in no known order, so the CT that an X-ray asks for may precede it."""
    for item in given:
        if item.rank == 1 and (item.advice.days is None or item.advice.hours == 0):
            same_day = [
                e for e in chart.exams if e.date == exam.date and chart.modality(e) != chart.modality(exam)
            ]
            for done in [e for e in same_day if _serves(chart, e, item) and not chart.is_doubted(e)][:1]:
                item.close("done", done.date, chart.cite(done))


def _complete(item: FollowUp, tracked: list[FollowUp], day: datetime.date, evidence: Citation | None) -> None:
    """Of "CT, PET or biopsy", one will do."""
    item.close("done", day, evidence)
    for other in _pending(tracked):
        if are_alternatives(item, other):
            other.close("superseded", day, evidence)
            if day < other.late_from:
                item.outcome = "done"  # a PET in place of a CT at 3 months has those 3 months


def _close_by_pathology(chart: Chart, tracked: list[FollowUp], until: datetime.date) -> None:
    for result in chart.timeline.pathology:
        for item in _pending(tracked):
            is_in_time = not item.outcome and item.exam.date <= result.date <= until
            if item.is_of_pathology and result.date == item.exam.date:
                is_in_time = False  # one procedure may give several reports
            if (
                is_in_time
                and item.advice.kind != "imaging"
                and samples(chart, result, item.advice, item.rows)
            ):
                _complete(item, tracked, result.date, None)


def _repeats(new: FollowUp, old: FollowUp) -> bool:
    is_alike = _is_alike(new, old) and new.step == old.step
    if not new.is_firm:
        return is_alike
    is_as_pressing = old.is_firm and old.due <= new.due and (new.is_screening or not old.is_screening)
    return is_alike and is_as_pressing and new.advice.days in (old.advice.days, None)


def _replacement(chart: Chart, old: FollowUp, exam: Exam, given: list[FollowUp]) -> Citation | None:
    is_served = old.advice.kind == "imaging" and _serves(chart, exam, old)
    is_as_good = is_served or chart.can_judge(exam, old.advice.organ, _where(chart, old))
    given = [new for new in given if _may_share_a_place(new.advice, old.advice)]
    if old.advice.known_organ is None:
        is_as_good = is_served
    if old.advice.kind != "imaging":
        given = [new for new in given if _may_share_a_lesion(new, old)]
    for new in given:
        is_a_plan = new.is_firm and new.advice.kind == "imaging"
        if is_a_plan and (is_as_good or (new.rank >= old.rank and new.due <= old.due)):
            return chart.cite_item(new.advice)
        if new.is_firm and is_as_good and old.advice.kind == "imaging":
            return chart.cite_item(new.advice)
    has_new_plan = any(new.is_firm and new.advice.kind == old.advice.kind for new in given)
    organ, seen = old.advice.organ, chart.regions(exam)
    if profiles()[organ].is_scattered and seen and not reaches(seen, _where(chart, old)):
        return None  # a carotid scan does not end the follow-up of the aorta
    if lies_elsewhere(chart.title(exam), old.rows):
        return None
    ended = discharge(chart, exam, organ, is_as_good or has_new_plan)
    return ended if ended and not _is_of_another_lesion(chart, ended, old.rows) else None


def _is_of_another_lesion(chart: Chart, cited: Citation, rows: tuple[Row, ...]) -> bool:
    named = rows_in(chart, cited)
    return bool(named and rows) and rows[0] not in named and any(row.is_lesion for row in named)
