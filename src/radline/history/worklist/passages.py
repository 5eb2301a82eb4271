"""Which of the words that were not understood may hide something to act on."""

from radline.domain.findings import Unplaced
from radline.history.advice.followups import FollowUp
from radline.history.chart import Chart
from radline.history.descriptions import feature
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.kinship import family

_ALARMS = ("suspicious", "malignancy", "spiculated", "indeterminate")


def worth_a_look(chart: Chart, follow_ups: list[FollowUp]) -> list[Unplaced]:
    """Newest first. The rest stay on the patient's page."""
    return [
        item for item in chart.unsettled if item.may_be == "advice" or not _is_calm(chart, item, follow_ups)
    ]


def _is_calm(chart: Chart, item: Unplaced, follow_ups: list[FollowUp]) -> bool:
    tags = tag(item.text)
    if tags.has("trend", "new", "worse") or any(feature(name).search(item.text) for name in _ALARMS):
        return False
    own = (one for one in follow_ups if one.exam.report_id == item.report_id and one.is_firm)
    is_planned = any(one.advice.organ == item.organ and not one.is_screening for one in own)
    return is_planned or _measures_anatomy(chart, item, tags)


def _measures_anatomy(chart: Chart, item: Unplaced, tags: Tags) -> bool:
    """As "Isthmus 3 mm" does: it brings in nothing new, and the report's impression passes over it."""
    named = tags.up_to(tags.first("negation")).of("finding")
    if not tags.has("size") or any(family(one.value) != "node" for one in named):
        return False
    passages = chart.passages(chart.exam(item.report_id))
    own = next((p for p in passages if p.sentence.end > item.span.start), None)
    is_left_out = own and own.section == "findings" and any(p.section == "impression" for p in passages)
    brings_in = tags.has("article", "a") or tags.has("conjunction", "there") or tags.has("hedge")
    return bool(is_left_out) and (tags.has("normal") or not brings_in)
