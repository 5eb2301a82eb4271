"""Which of the words that were not understood may hide something to act on."""

import re

from radline.domain.findings import Unplaced
from radline.history.advice.followups import FollowUp
from radline.history.advice.traces import discharge
from radline.history.chart import Chart
from radline.history.descriptions import feature
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import vocabulary

_NAME = re.compile(r"[^\W\d]")
_ALARMS = ("suspicious", "malignancy", "spiculated", "indeterminate")


def worth_a_look(chart: Chart, follow_ups: list[FollowUp]) -> list[Unplaced]:
    """Newest first. The rest stay on the patient's page."""
    return [item for item in chart.unsettled if not _is_calm(chart, item, follow_ups)]


def is_alarming(item: Unplaced) -> bool:
    """It speaks of something new, growing or suspicious."""
    return _is_feared(item) or tag(item.text).has("trend", "new", "worse")


def _is_feared(item: Unplaced) -> bool:
    return any(feature(name).search(item.text) for name in _ALARMS)


def _is_calm(chart: Chart, item: Unplaced, follow_ups: list[FollowUp]) -> bool:
    tags, own = tag(item.text), [one for one in follow_ups if one.exam.report_id == item.report_id]
    is_planned = any(one.is_firm and item.organ in (one.advice.organ, None) for one in own)
    if item.may_be == "advice":
        is_left_to_a_guideline = any(one.guideline and one.advice.text in item.text for one in own)
        is_a_contingency = is_planned and tag(item.text, words=vocabulary("advice")).has("condition")
        return is_left_to_a_guideline or is_a_contingency or _is_closed(chart, item)
    if _is_feared(item):
        return False
    if _is_closed(chart, item):
        return True
    is_routine = all(one.is_screening and one.advice.organ == "lung" for one in own)
    return not tags.has("trend", "new", "worse") and (
        (is_planned and not is_routine) or _measures_anatomy(chart, item, tags)
    )


def _is_closed(chart: Chart, item: Unplaced) -> bool:
    """Whether the report goes on to end that organ's follow-up."""
    exam = chart.exam(item.report_id)
    ended = discharge(chart, exam, item.organ or next(chart.subjects(exam).of_the_exam()), can_judge=True)
    return bool(ended and ended.start >= item.span.end)


def _measures_anatomy(chart: Chart, item: Unplaced, tags: Tags) -> bool:
    """As "Isthmus 3 mm" does: it brings in nothing new, and the report's impression passes over it."""
    named = tags.up_to(tags.first("negation")).of("finding")
    is_named = _NAME.search(item.text, 0, tags.of("size")[0].start) if tags.has("size") else None
    if not is_named or any(family(one.value) != "node" for one in named):
        return False
    section, exam = chart.section_at(chart.cite_item(item)), chart.exam(item.report_id)
    is_left_out = section == "findings" and "impression" in chart.sections(exam)
    is_left_out = is_left_out or (item.organ in ("vessel", "heart") and len(tags.of("size")) > 1)
    brings_in = tags.has("article", "a") or tags.has("conjunction", "there") or tags.has("hedge")
    return is_left_out and (tags.has("normal") or not brings_in)
