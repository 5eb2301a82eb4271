"""Finds the sentences that assert or deny a kind of finding, in any organ."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from radline.clinical.history.chart import Chart
from radline.clinical.kinship import family
from radline.clinical.negation import denied, purposes
from radline.clinical.tags import tag
from radline.domain.answers import Citation
from radline.domain.timelines import Exam

_CLEAR = re.compile(
    r"lungs?(?: \w+){0,3} clear|clear lungs|pleura\w*(?: \w+){0,3} (?:clear|normal)|normal chest",
    re.IGNORECASE,
)


class Mentions(NamedTuple):
    asserted: list[Citation]
    denied: list[Citation]


def mentions(chart: Chart, exams: Iterable[Exam], kinds: Iterable[str]) -> Mentions:
    asked, found = set(kinds), Mentions([], [])
    families = set(map(family, asked)) - {"other"}
    for exam in exams:
        for cited in chart.statements(exam):
            tags = tag(chart.texts[exam.report_id], cited.start, cited.end)
            named = {t for t in tags.of("finding") if t.value in asked or family(t.value) in families}
            if named - denied(tags) - purposes(tags):
                found.asserted.append(cited)
            elif (named & denied(tags) and not tags.has("trend", "new")) or (
                families and _CLEAR.search(cited.quote)
            ):
                found.denied.append(cited)
    return found
