"""How much a row matters: whether it is news, whether it is minor, and its rank among other organs' rows."""

from functools import cache
from typing import Any

from radline.domain.findings import Finding
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.grid import Row, is_nodule
from radline.history.growth import growth
from radline.history.remarks import remarks
from radline.history.sightings import latest
from radline.nlp.words.kinship import family, is_vague
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.screening import Phrases

ALARMING = ("malpositioned", "worse", "recurrent", "new")
"""The states of a cell that make it news."""
_NEWS_LASTS_DAYS = 183
_ONE_VISIT_DAYS = 31


def _lists() -> dict[str, Any]:
    return word_list("concern", __package__)


@cache
def _worries() -> Phrases:
    return Phrases(rf"(?<!non.)\b(?:{'|'.join(_lists()['worries'])})")


def _is_among(concept: str, names: list[str]) -> bool:
    return concept in names or family(concept) in names


def _is_of_a_minor_kind(finding: Finding, organ: str) -> bool:
    minor = _lists()["minor"]
    names = [*minor["any"], *minor.get(organ, ())]
    definite = [concept for concept in finding.concepts if not is_vague(concept)] or finding.concepts
    if definite and all(_is_among(concept, names) for concept in definite):
        return True
    # A concept can be as broad as "neoplasm", and then only the report's own noun tells.
    noun = finding.type.lower().removesuffix(")").removesuffix("s")
    return len(definite) == 1 and " or " not in noun and noun.rpartition("(")[2] in names


def is_serious(row: Row) -> bool:
    """As it was last named: what a first report feared may have been ruled out."""
    named = (f for f in reversed(row.group.findings) if not all(map(is_vague, f.concepts)))
    return any(_is_among(name, _lists()["serious"]) for name in next(named, row.group.findings[-1]).concepts)


def is_of_a_minor_kind(row: Row) -> bool:
    findings = row.group.findings
    # A later report may say only "the lesion" of what an earlier one called a cyst.
    named = [f for f in findings if not all(map(is_vague, f.concepts))] or findings
    return all(_is_of_a_minor_kind(finding, row.group.organ) for finding in named)


def is_minor(chart: Chart, row: Row) -> bool:
    """Of a trivial kind, and nothing that a report or a person said of it calls for a look."""
    findings, last = row.group.findings, row.mentioned[-1]
    if not is_of_a_minor_kind(row):
        return False
    stands_out = (
        last.state in ALARMING
        or last.is_uncertain
        or last.scores
        or last.suv
        or row.group.outcome
        or any((f.size_mm or 0) > _lists()["largest_minor_mm"] for f in findings)
        or any(cell.needs_a_look or cell.corrected_by or cell.change == "worse" for cell in row.mentioned)
        or (len(row.measured) > 1 and any(step.grew for step in growth(chart, row).steps))
        or any(found for cell in row.mentioned[-2:] for found in chart.find_in(_worries(), cell))
        or any(remarks(chart, row))
    )
    return not stands_out


def is_recent(chart: Chart, exam: Exam) -> bool:
    return (chart.exams[-1].date - exam.date).days <= _NEWS_LASTS_DAYS


def is_current(chart: Chart, row: Row) -> bool:
    return is_recent(chart, row.mentioned[-1].exam) and not is_passed_over(chart, row)


def is_passed_over(chart: Chart, row: Row) -> bool:
    """A later exam shows its organ, and its report is silent."""
    last = row.mentioned[-1]
    # A film's silence does not outdate a scan.
    return any(
        chart.modality(cell.exam) != "X-ray" or chart.modality(last.exam) == "X-ray"
        for cell in row.since
        if not chart.may_lack_findings(cell.exam)
    )


def is_emergency(row: Row) -> bool:
    """Of a kind that cannot wait, unless its last report calls it long-standing."""
    findings = row.mentioned[-1].findings
    named = [name for f in (row.group.findings[0], *findings) for name in f.concepts[:2]]
    if "pulmonary" in row.group.name and "thrombus" in map(family, named):
        named.append("pulmonary embolism")
    return any(_is_among(name, _lists()["urgent"]) for name in named) and not any(
        wording("long-standing").search(finding.text) for finding in findings
    )


def news(chart: Chart, row: Row) -> str | None:
    """One of `ALARMING`, "first reported" or "reported again", when that is the latest word and is recent."""
    last = row.mentioned[-1]
    if row.outcome not in ("present", "not mentioned") or not is_current(chart, row):
        return None
    if last.state in ALARMING:
        return last.state
    step = growth(chart, row).since_last if len(row.measured) > 1 else None
    if (step and step.later is last and step.grew) or _grew_within(chart, row):
        return "worse"
    return None if last.change else _unannounced(chart, row)


def is_active(chart: Chart, row: Row) -> bool:
    """A lesion that was new or worse within the last weeks. A PET or an MRI that follows a CT so soon seldom
    compares again, and does not make old news of it."""
    if not row.is_lesion or row.group.organ == "device" or row.outcome not in ("present", "not mentioned"):
        return False
    lately = (
        c for c in reversed(row.mentioned) if (chart.exams[-1].date - c.exam.date).days <= _ONE_VISIT_DAYS
    )
    return next((cell.state in ALARMING for cell in lately if cell.change), False)


def _grew_within(chart: Chart, row: Row) -> bool:
    """By its solid part or its volume, whatever its diameter did."""
    steps = latest(chart, row).steps if row.group.organ == "lung" else ()
    return any(step.grew for step in steps if step.measure in ("solid component", "volume"))


def _unannounced(chart: Chart, row: Row) -> str | None:
    """Reports often leave out the word "new"."""
    last = row.mentioned[-1]
    if len(row.mentioned) == 1:
        is_later = last.exam.date > chart.exams[0].date
        return "first reported" if is_later and (row.is_lesion or is_serious(row)) else None
    if row.is_lesion or not is_serious(row):
        return None
    alike = next(
        (c for c in reversed(row.before) if chart.modality(c.exam) == chart.modality(last.exam)), None
    )
    return "reported again" if alike and alike.state == "silent" else None


def weight(chart: Chart, row: Row, told: str | None) -> int:
    """A lesion that changes outranks one that stays, which outranks a change in anything slighter."""
    known = row.group.outcome
    result = known.result if known else None
    is_followed = is_nodule(row) if row.group.organ == "lung" else row.is_lesion
    kind = 0 if result == "benign" else 3 if is_serious(row) else 2 if is_followed else 0
    change = 9 if told == "malpositioned" else 0 if told is None else 4 if kind else 1
    stated = sum(remark.weight for remark in remarks(chart, row)) + (4 if result == "malignant" else 0)
    return kind + change + stated
