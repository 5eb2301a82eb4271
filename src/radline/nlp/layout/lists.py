"""Gives the items of a list what its header says of them all: "Unchanged:", "New nodules:"."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from radline.domain.findings import Change, Finding
from radline.nlp.layout.sections import Passage
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.text.tags import TRENDS, Tags, tag
from radline.nlp.trends import read_change
from radline.nlp.words.kinship import family, is_vague

_HEADER_END = re.compile(r":[*_ \t]{0,8}\r?\n")
_BULLET = re.compile(r"\s*(?:([-–*•·])|\(?(?:(\d)\d?|([a-h]))[.)](?!\d))")
_LONGEST_HEADER = 160


def with_list_headers(text: str, passages: list[Passage], findings: list[Finding]) -> list[Finding]:
    """An item's own trend stands. What a header denies is dropped."""
    lists = [(header, items) for header, items in _lists(text, passages) if items]
    starts = [items[0].start for _, items in lists]
    kept = []
    for finding in findings:
        at = bisect_right(starts, finding.span.start) - 1
        if at < 0 or finding.span.start >= lists[at][1][-1].sentence.end:
            kept.append(finding)
            continue
        header, items = lists[at]
        item = items[bisect_right(items, finding.span.start, key=lambda item: item.start) - 1]
        if _denies(header):
            if not item.sentence.is_item or tag(text, item.start, item.sentence.end).among("verb", "size"):
                kept.append(finding)
        elif (change := _change(header, item)) and _is_listed(finding, header, item):
            kept.append(_changed(finding, change))
        else:
            kept.append(finding)
    return kept


def _denies(header: Tags) -> bool:
    """As "There is no evidence of:" does."""
    return header.has("negation", "before") and not header.among(
        "finding", "trend", "organ", "chest", "except"
    )


def _lists(text: str, passages: list[Passage]) -> Iterator[tuple[Tags, list[Passage]]]:
    """A list ends with its paragraph, at the next header, or where its kind of bullet does."""
    colons = list(_HEADER_END.finditer(text))
    remaining = iter(passages)
    passage = next(remaining, None)
    for colon, following in zip(colons, [*colons[1:], None], strict=False):
        line = text.rfind("\n", 0, colon.start()) + 1
        start = max(line, text.rfind(". ", line, colon.start()) + 1, colon.start() - _LONGEST_HEADER)
        header = settle_negated_trends(tag(text, start, colon.start() + 1))
        if not header.among("trend", "negation"):
            continue
        end = text.rfind("\n", 0, following.start()) if following else len(text)
        items: list[Passage] = []
        while passage and passage.start < end:
            if passage.start >= colon.end():
                if items and not _goes_on(text, items[0], passage):
                    break
                items.append(passage)
            passage = next(remaining, None)
        yield header, items


def _goes_on(text: str, first: Passage, passage: Passage) -> bool:
    if passage.section != first.section:
        return False
    if not passage.sentence.opens_line:
        return True
    bullet = _bullet(text, passage)
    is_set_apart = passage.sentence.opens_paragraph or bool(
        passage.opens_field and passage.label.among("organ", "chest")
    )
    return bullet == _bullet(text, first) and (bullet is not None or not is_set_apart)


def _bullet(text: str, passage: Passage) -> int | None:
    """A mark, a number or a letter."""
    bullet = _BULLET.match(text, text.rfind("\n", 0, passage.start) + 1)
    return bullet and bullet.lastindex


def _change(header: Tags, item: Passage) -> Change | None:
    """None for a header that is only a template's question, as "New or growing nodules:" is."""
    if (
        len({t.value for t in header.of("trend", *TRENDS)}) != 1
        or header.has("except")
        or header.has("negation")
    ):
        return None
    change = read_change(header, None)
    is_marked = item.sentence.is_item
    return change if change != "resolved" or (is_marked and not header.has("conjunction", "with")) else None


def _is_listed(finding: Finding, header: Tags, item: Passage) -> bool:
    """Under "Stable nodules:", an effusion is not one of them."""
    if finding.change or tag(finding.text).has("trend"):
        return False
    named = {family(t.value) for t in header.of("finding")}
    if not named:
        return item.sentence.opens_line
    is_a_lesion = is_vague(finding.concepts[0]) and bool(finding.size_mm)
    return is_a_lesion or not named.isdisjoint(map(family, finding.concepts))


def _changed(finding: Finding, change: Change) -> Finding:
    gone = {"size_mm": None, "measurement": None} if change == "resolved" else {}
    return finding.model_copy(update={"change": change, **gone})
