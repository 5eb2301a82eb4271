"""Finds the sentences that assert or deny a kind of finding, in any organ."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart
from radline.nlp.organs import named_organ
from radline.nlp.syntax.negation import denied, purposes, settle_negated_trends
from radline.nlp.text.tags import Tag, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import word_list

_CLEAR = re.compile(
    r"lungs?(?: \w+){0,3} clear|clear lungs|pleura\w*(?: \w+){0,3} (?:clear|normal)|normal chest",
    re.IGNORECASE,
)
_FAR = ("abdomen", "neck")


class Mentions(NamedTuple):
    asserted: list[Citation]
    denied: list[Citation]


def mentions(chart: Chart, exams: Iterable[Exam], kinds: Iterable[str]) -> Mentions:
    asked, found = set(kinds), Mentions([], [])
    families = set(map(family, asked)) - {"other"}
    for exam in exams:
        # An X-ray can miss what a CT showed.
        can_deny = (
            "nodule" not in families
            or chart.is_chest_ct(exam)
            or not any(map(chart.is_chest_ct, chart.exams))
        )
        for cited in chart.statements(exam):
            tags = settle_negated_trends(tag(chart.texts[exam.report_id], cited.start, cited.end))
            named = {t for t in tags.of("finding") if t.value in asked or family(t.value) in families}
            named = {t for t in named if not families or named_organ(tags, t) not in _FAR}
            if named.difference(denied(tags), purposes(tags)):
                found.asserted.append(cited)
            elif can_deny and (
                (named & denied(tags).keys() and not tags.has("trend", "new"))
                or (families and _CLEAR.search(cited.quote))
            ):
                found.denied.append(cited)
    return found


def in_organ(chart: Chart, exams: Iterable[Exam], organ: Tag, kind: str) -> Mentions:
    """By the organ's own word or its adjective, since the word lists lump organs by region."""
    found = Mentions([], [])
    stems = word_list("synonyms", __package__)["organs"].get(organ.text.rstrip("s"), [organ.text[:5]])
    stem = "|".join(map(re.escape, stems))
    for cited in (c for exam in exams for c in chart.statements(exam)):
        if re.search(rf"\b(?:{stem})", cited.quote, re.IGNORECASE):
            tags = settle_negated_trends(tag(cited.quote))
            if named := {t for t in tags.of("finding") if family(t.value) == family(kind)}:
                (found.asserted if named.difference(denied(tags), purposes(tags)) else found.denied).append(
                    cited
                )
    return found
