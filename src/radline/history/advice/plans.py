"""What one report asks for: its advice, each piece tied to its lesions, and what it leaves to a guideline."""

import datetime
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from radline.domain.answers import Citation
from radline.domain.findings import IMPLIED, AdviceKind, Recommendation
from radline.domain.reports import Span
from radline.domain.timelines import Exam, Pathology
from radline.history.advice.followups import FollowUp
from radline.history.advice.traces import discharge, lies_elsewhere, rows_in
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.chart import Chart, wording
from radline.history.concern import ALARMING
from radline.history.grid import Row, is_gone, is_nodule
from radline.history.guidelines.assessing import deferral, nodule_ruling
from radline.history.guidelines.patient import Patient
from radline.history.guidelines.tables import Plan, table
from radline.history.remarks import lung_rads
from radline.history.sightings import Sighting, sighting, sightings
from radline.nlp.advice import KINDS
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.linking.groups import main_family
from radline.nlp.places import read_place
from radline.nlp.procedures.advice import open_first
from radline.nlp.text.quantities import INTERVAL, interval, lengths_mm
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.timing import next_step
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import vocabulary


def plans(chart: Chart, exam: Exam, items: list[FollowUp]) -> list[FollowUp]:
    if isinstance(exam, Pathology):
        return [replace(item, rows=_sampled(chart, exam, item.advice)) for item in _as_acts(items)]
    items = _with_steps(_with_guidelines(chart, exam, _as_acts(items)))
    for item in items:
        item.rows = rows_for(chart, item)
    return [i for i in items if i.advice.corrected_by or not (_is_for_larger(i) or _is_taken_back(chart, i))]


def _sampled(chart: Chart, report: Pathology, advice: Recommendation) -> tuple[Row, ...]:
    """The rows of a pathologist's specimens, those that were left open first."""
    rows = (row for one in open_first(report.specimens) for row in chart.rows if row.group.id == one.group_id)
    own = (row for row in dict.fromkeys(rows) if row.group.organ == advice.organ)
    return tuple(row for row in own if not (is_gone(row) or lies_elsewhere(advice.text, [row])))


def _as_acts(items: list[FollowUp]) -> list[FollowUp]:
    """A "referral for tissue sampling" or a "colonoscopy with biopsy" is one thing to arrange."""
    for biopsy in (item for item in items if item.advice.kind == "biopsy"):
        biopsy.through = next((one.advice for one in items if _leads_to(one, biopsy)), None)
    return [item for item in items if not any(one.through is item.advice for one in items)]


def _leads_to(way: FollowUp, biopsy: FollowUp) -> bool:
    advice = way.advice
    is_a_way = advice.kind == "referral" or (advice.test.endswith("ultrasound") and advice.days is None)
    is_together = (advice.evidence, advice.organ) == (biopsy.advice.evidence, biopsy.advice.organ)
    if not (is_a_way and is_together) or way.is_firm != biopsy.is_firm or advice.corrected_by:
        return False
    tests = tag(advice.text, words=vocabulary("advice")).among(*KINDS, "visit")
    joins = "in-order-to" if advice.test == "referral" else "in-one-sitting"
    for first, second in pairwise(tests):
        kinds, gap = (
            [t.kind.replace("visit", "referral") for t in (first, second)],
            advice.text[first.end : second.start],
        )
        if kinds == [advice.kind, "biopsy"] and wording(joins).fullmatch(gap.strip()):
            return True
        if kinds == ["biopsy", advice.kind] and wording("by-way-of").fullmatch(gap.strip()):
            return True
    return False


def _is_for_larger(item: FollowUp) -> bool:
    """As "ultrasound is recommended for nodules of 15 mm or more" is, when the nodule is 9 mm."""
    if not (found := wording("at-least").search(item.advice.text)):
        return False
    limit = min((mm for size in tag(found[0]).of("size") for mm in lengths_mm(size.value)), default=0)
    sizes = [cell.size_mm for row in item.rows for cell in row.mentioned if cell.exam is item.exam]
    return bool(sizes) and all(size and size < limit for size in sizes)


def _is_taken_back(chart: Chart, item: FollowUp) -> bool:
    """Words such as "booked for surveillance" ask for nothing when the report goes on to end it."""
    advice = item.advice
    is_vague = advice.test == "imaging" and advice.days is None and not item.guideline
    if not is_vague:
        return False
    organ = advice.known_organ or next(chart.subjects(item.exam).of_the_exam())
    ended = discharge(chart, item.exam, organ, can_judge=True)
    return ended is not None and ended.start >= advice.evidence[0].end


def are_alternatives(one: FollowUp, other: FollowUp) -> bool:
    """As in "PET/CT or biopsy", and not in "PET/CT and biopsy, for a primary or a metastasis"."""
    if one.exam is not other.exam or one.advice.evidence != other.advice.evidence or one.after or other.after:
        return False
    if one.guideline and other.guideline:
        return True
    text, kinds = one.advice.text, {one.advice.kind, other.advice.kind}
    tests = tag(text, words=vocabulary("advice")).among(*KINDS, "specialty")
    return any(
        kinds <= {"referral" if test.kind == "specialty" else test.kind for test in choice}
        for choice in _choices(text, tests)
    )


def _choices(text: str, tests: Tags) -> Iterator[list[Tag]]:
    """Each run of tests that is joined by "or": "CT, PET or biopsy", without a ", with referral" after it."""
    run, chosen = tests[:1], 0
    for before, test in pairwise(tests):
        gap = text[before.end : test.start]
        either = [*wording("alternative").finditer(gap)]
        if either and not wording("as-well").search(gap, either[-1].end()):
            chosen = len(run) + 1
        elif (
            wording("as-well").search(gap) or wording("together").search(gap.rpartition(",")[2]) or ";" in gap
        ):
            yield run[:chosen]
            run, chosen = [], 0
        elif chosen == len(run) and "," not in gap:
            chosen += 1  # "or a referral for biopsy"
        run.append(test)
    yield run[:chosen]


def _with_guidelines(chart: Chart, exam: Exam, items: list[FollowUp]) -> list[FollowUp]:
    lungs = [item for item in items if item.advice.organ == "lung"]
    untimed = [i for i in lungs if i.advice.days is None and i.rank <= 1 and not i.advice.urgent]
    if any(item.is_firm for item in lungs if item not in untimed) or chart.modality(exam) != "CT":
        return items
    category = lung_rads(chart, [exam])
    is_routine = category and category.weight == 0 and not untimed
    if is_routine and discharge(chart, exam, "lung", can_judge=True):
        return items
    if (plan := implied(chart, exam)) is None:
        return items
    if any(stands_for(one, plan) for one in chart.timeline.overruled):
        return [item for item in items if item not in untimed or item.advice.corrected_by]
    return [*(item for item in items if item not in untimed), *plan]


def implied(chart: Chart, exam: Exam) -> list[FollowUp] | None:
    """The alternatives that a report's category or named guideline gives. None if it has neither."""
    if category := lung_rads(chart, [exam]):
        plan = table("lung-rads").categories[category.text.removeprefix("Lung-RADS ")]
        return [*_implied(exam, category.citation, plan, category.text, "low-dose CT")]
    if (deferred := deferral(chart, exam)) and (ruling := nodule_ruling(Patient(chart), exam, deferred[0])):
        return [*_implied(exam, chart.cite(exam, *deferred[1:]), ruling.plan, table(deferred[0]).title, "CT")]
    return None


def stands_for(advice: Recommendation, plan: list[FollowUp]) -> bool:
    """Whether it is one of the plan's alternatives. Another size or category makes another plan."""
    key = attrgetter("report_id", "text", "test", "days", "optional", "alternatives")
    return any(key(item.advice) == key(advice) for item in plan)


def _implied(exam: Exam, cited: Citation, plan: Plan, guideline: str, test: str) -> Iterator[FollowUp]:
    def follow_up(kind: AdviceKind, name: str, **fields: object) -> FollowUp:
        evidence = [Span(start=cited.start, end=cited.end)]
        words = {"report_id": exam.report_id, "text": cited.quote, "evidence": evidence, "method": IMPLIED}
        advice = Recommendation.model_validate({**words, "kind": kind, "test": name, **fields})
        return FollowUp(advice, exam, guideline=guideline)

    if plan.months:
        earliest, days = (round(months * DAYS_IN_A_MONTH) for months in plan.months)
        timing = {"months": plan.months[1], "days": days, "earliest_days": earliest}
        more = ["PET/CT"] if plan.work_up else []
        yield follow_up("imaging", test, optional=plan.optional, alternatives=more, **timing)
    elif plan.work_up:
        yield follow_up("imaging", "PET/CT", alternatives=["CT"])
        yield follow_up("referral", "referral")
    if plan.work_up:
        yield follow_up("biopsy", "biopsy")


def _with_steps(items: list[FollowUp]) -> list[FollowUp]:
    """A later step stands in the first one's sentence, or in one such as "If stable, CT at 2 years"."""
    timed = sorted((item for item in items if item.advice.days and not item.guideline), key=lambda i: i.days)
    for item in timed:
        first = next(one for one in timed if one.advice.organ == item.advice.organ)
        is_later = first.is_firm and first.advice.evidence != item.advice.evidence and item.days > first.days
        if is_later and wording("if-stable").search(item.advice.text):
            item.after, item.advice = first, item.advice.model_copy(update={"condition": None})
    steps = [item for item in timed if item.is_firm and not item.after]
    while steps := [step for item in steps if (step := _next_step(item))]:
        items = [*items, *steps]
    return items


def _next_step(first: FollowUp) -> FollowUp | None:
    text = first.advice.text
    step, written = next_step(text, first.days), INTERVAL.search(text)
    if step is None and written and first.advice.corrected_by and not first.after:
        # Its words still give the old interval.
        step = next_step(text, interval(written)[1])
    if step is None:
        return None
    earliest, days, months = interval(step[0])
    if first.after and (step[0]["named"] or days <= first.days or first.counted_from):
        return None  # "then yearly" has no end, so each later report's own advice takes it on
    words = tag(text, step[1], words=vocabulary("advice"))
    update = {"days": days, "earliest_days": earliest, "months": months, "hours": None}
    advice = first.advice.model_copy(update={**update, "optional": words.has("advice", "optional")})
    is_from_the_first = step[0]["named"] or days <= first.days or wording("every").search(text, step[1])
    start = first.exam.date + datetime.timedelta(first.days) if is_from_the_first else None
    return FollowUp(advice, first.exam, after=first, counted_from=start)


def rows_for(chart: Chart, item: FollowUp) -> tuple[Row, ...]:
    """Those that its sentence names, places or follows the description of; or else all of its organ."""
    advice, cited = item.advice, chart.cite_item(item.advice)
    seen = {
        row: sighting(chart, row, cell)
        for row, cell in chart.cells_in[advice.report_id]
        if row.group.organ == advice.organ
        and (advice.known_organ or cell.findings[0].is_placeless)
        and cell.change != "resolved"
        and main_family(cell.findings[0]) not in ("surgery", "operation")
    }
    named = [] if item.guideline else [row for row in rows_in(chart, cited) if row in seen]
    if not any(row.is_lesion for row in named) and item.rank >= 1 and any(one.worry for one in seen.values()):
        named = []  # its sentence names only the setting, such as a cirrhosis
    rows = named or _placed(advice, seen)
    if rows and all(map(is_only_feared, rows)):  # "as a neoplasm is not excluded" is said of something seen
        place = seen[rows[0]].cell.findings[0].place
        rows += [
            r
            for r in seen
            if r not in rows and place.sites and seen[r].cell.findings[0].place.sites == place.sites
        ]
    if not rows:
        described = [] if item.guideline else [row for row in seen if seen[row].words.holds(cited.start)]
        lesions = [row for row in seen if row.is_lesion and not seen[row].benignity]
        if advice.test == "X-ray":
            lesions = [row for row in seen if not row.is_lesion] or lesions
        # Advice that follows the last of several nodules is for them all.
        is_for_all = not any(row.is_lesion for row in described) or (
            advice.organ == "lung" and any(map(is_nodule, described))
        )
        rows = (lesions or described or list(seen)) if is_for_all else described
        if item.rank > 1:
            rows = [row for row in rows if seen[row].worry] or rows
        is_harmless = rows and all(row.is_lesion and seen[row].benignity for row in rows)
        if is_harmless and not described and (unseen := _out_of_sight(chart, item)):
            return unseen
    return tuple(
        sorted(rows, key=lambda row: (_aptness(item, row, seen[row]), concern(seen[row])), reverse=True)
    )


def is_only_feared(row: Row) -> bool:
    return all(f.concepts[0] == "tumor" and f.uncertain and not f.size_mm for f in row.group.findings)


def _out_of_sight(chart: Chart, item: FollowUp) -> tuple[Row, ...]:
    """The open lesions that this exam cannot show. A film's advice is for those, and not for a granuloma."""
    if item.rank == 0 or chart.can_judge(item.exam, item.advice.organ):
        return ()
    rows = (row for row in chart.rows if row.is_lesion and row.group.organ == item.advice.known_organ)
    earlier = {row: [one for one in sightings(chart, row) if one.exam.date < item.exam.date] for row in rows}
    last = {row: own[-1] for row, own in earlier.items() if own}
    left = (
        row
        for row, one in last.items()
        if not (one.is_harmless or one.cell.change == "resolved" or is_gone(row))
    )
    return tuple(sorted(left, key=lambda row: concern(last[row]), reverse=True))


def _aptness(item: FollowUp, row: Row, seen: Sighting) -> tuple[bool, bool, bool]:
    """Among processes, a film is for the one that it names, or else for what is new or worse."""
    if item.advice.test != "X-ray" and item.advice.hours is None:
        return False, False, False
    named = {t.value for t in tag(item.advice.text).of("finding")}
    own = {concept for finding in row.group.findings for concept in finding.concepts}
    is_akin = not {*map(family, named)}.isdisjoint(map(family, own))
    return not named.isdisjoint(own), is_akin, seen.cell.state in ALARMING


def _placed(advice: Recommendation, seen: dict[Row, Sighting]) -> list[Row]:
    place = read_place(tag(advice.text))
    if place.side not in ("left", "right"):
        return []
    places = {row: one.cell.findings[0].place for row, one in seen.items() if row.is_lesion}
    return [
        row
        for row, own in places.items()
        if not are_opposite(place.side, own.side)
        and (not own.sites or agreement(place.sites, own.sites) >= 0)
    ]


def concern(seen: Sighting) -> tuple[bool, bool, bool, float]:
    return not seen.benignity, bool(seen.worry), seen.is_growing, seen.size_mm or 0
