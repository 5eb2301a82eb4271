"""Finds the sentences that assert or deny a kind of finding in an organ."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.questions.other_organs import stands_for_all, uses
from radline.nlp.organs import NEIGHBOURS, field_organ, named_organ, region_of
from radline.nlp.phrases import concept_in, phrase_organ, phrase_tags
from radline.nlp.syntax.negation import denied, purposes, settle_negated_trends
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.anatomy import kinship_of, read_structures
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import CHEST, whole_organ

_ANY_LESION = ("lesion", "mass", "focus", "tumor", "metastasis")
"""To deny one of these in an organ is to deny the others."""


class Mentions(NamedTuple):
    asserted: list[Citation]
    denied: list[Citation]


def mentions(chart: Chart, exams: Iterable[Exam], kinds: Iterable[str]) -> Mentions:
    """In the lung."""
    asked, found = set(kinds), Mentions([], [])
    families = set(map(family, asked))
    for exam in exams:
        # An X-ray can miss what a CT showed.
        can_deny = (
            "nodule" not in families
            or chart.is_chest_ct(exam)
            or not any(map(chart.is_chest_ct, chart.exams))
        )
        for cited, around in _sentences(chart, exam):
            tags = settle_negated_trends(tag(chart.texts[exam.report_id], cited.start, cited.end))
            named = {t for t in tags.of("finding") if t.value in asked or family(t.value) in families}
            named = {t for t in named if _may_be_the_lungs(t, tags, around)}
            if named.difference(denied(tags), purposes(tags)):
                found.asserted.append(cited)
            elif can_deny and (
                (named & denied(tags).keys() and not tags.has("trend", "new"))
                or wording("clear").search(cited.quote)
            ):
                found.denied.append(cited)
    return found


def _may_be_the_lungs(head: Tag, tags: Tags, around: str | None) -> bool:
    if phrase_organ(Tags([head])) == "lung" or tags.has("chest"):
        return True
    return (named_organ(tags, head) or around or "lung") in (*CHEST, *NEIGHBOURS)


def mentions_elsewhere(
    chart: Chart, exams: Iterable[Exam], organ: str | None, head: Tag, structures: tuple[str, ...]
) -> Mentions:
    """With no organ, in any. To call the organ normal is to deny a lesion in it."""
    found = Mentions([], [])
    for exam in exams:
        for cited, around in _sentences(chart, exam):
            text = chart.texts[exam.report_id]
            tags = settle_negated_trends(phrase_tags(text, cited.start, cited.end, organ or "abdomen"))
            organs = {t.value for t in tags.of("organ")} or {whole_organ(named_organ(tags) or around or "")}
            scope, parts = denied(tags), read_structures(organ or "", text, cited.start, cited.end)
            if structures and kinship_of(structures, parts) <= 0 and not uses(cited.quote, head.text):
                continue
            if kinship_of(structures, parts) < 0 or (organ and organ not in organs | _implied(tags)):
                continue
            heads = [t for t in tags.of("finding") if _is_the_same(head, t, organ, t in scope)]
            if set(heads).difference(scope, purposes(tags)):
                found.asserted.append(cited)
            elif (set(heads) & scope.keys() and not tags.has("trend", "new")) or (
                organ and head.value in _ANY_LESION and _is_normal(tags) and (structures or not parts)
            ):
                found.denied.append(cited)
    return found


def _implied(tags: Tags) -> set[str | None]:
    return {phrase_organ(Tags([head])) for head in tags.of("finding")}


def _is_the_same(asked: Tag, stated: Tag, organ: str | None, is_denied: bool) -> bool:
    one, other = (concept_in(organ or "soft-tissue", head) for head in (asked, stated))
    if is_denied and organ and one in _ANY_LESION and other in _ANY_LESION:
        return True
    is_akin = one == other or family(one) == family(other) == "node"
    return is_akin and (stands_for_all(asked, one) or uses(stated.text, asked.text))


def _is_normal(tags: Tags) -> bool:
    return tags.has("normal") and not tags.among("finding", "except", "size", "trend")


def _sentences(chart: Chart, exam: Exam) -> Iterator[tuple[Citation, str | None]]:
    """Each with the organ of its heading, or else of its exam."""
    for passage in chart.passages(exam):
        if passage.section not in ("context", "footer"):
            around = field_organ(passage.label) or region_of(exam.exam)
            yield chart.cite(exam, passage.start, passage.sentence.end), around
