"""Finds what a report says that became no finding, no advice, and no normal or absent statement.

A word that the lists lack is no evidence that a sentence is harmless. So a sentence about the body is passed
over only when it denies, calls something normal, or holds nothing but the plain words of words/remarks.toml.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import Generic, Literal, TypeVar

from radline.domain.findings import Finding, Recommendation, Unplaced
from radline.domain.reports import Report, Span
from radline.nlp.layout.sections import Passage
from radline.nlp.measurements import size_roles
from radline.nlp.organs import named_organ, settled
from radline.nlp.syntax.discourse import Heard
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.remarks import is_an_aside, unknown_words
from radline.nlp.text.tags import WHERE, Tag, Tags
from radline.nlp.words.kinship import family, has_habit, is_vague
from radline.nlp.words.profiles import profiles, whole_organ

_Item = TypeVar("_Item", Finding, Recommendation)
_Doubt = tuple[str, Literal["lesion", "advice"] | None]
_ADVICE: _Doubt = ("advice that was not understood", "advice")
_SIZE: _Doubt = ("a size that belongs to no finding", "lesion")
_LESION: _Doubt = ("a lesion that could not be placed", "lesion")
_FINDING: _Doubt = ("a finding that could not be placed", None)
_WORDS: _Doubt = ("words that were not understood", None)


def unplaced_in(
    report: Report,
    heard: Iterable[Heard],
    findings: list[Finding],
    advice: Iterable[Recommendation],
    unread_advice: Iterable[Passage],
) -> list[Unplaced]:
    """At most one item for a sentence, in reading order."""
    stated, advised = _Spans(findings), _Spans(advice)
    items = {item.span.start: item for item in (_item(report, p, _ADVICE, None) for p in unread_advice)}
    for sentence in heard:
        span = Span(start=sentence.passage.sentence.start, end=sentence.passage.sentence.end)
        if own := stated.touching(span):
            doubt = _SIZE if _leaves_a_size(report.text, sentence.asserted, own) else None
            doubt = doubt or (_FINDING if _leaves_a_finding(sentence.asserted, own) else None)
        else:
            doubt = None if advised.touching(span) else _doubt(report.text, sentence)
        if doubt:
            organ = named_organ(sentence.tags) or next(filter(None, sentence.around), "")
            items.setdefault(span.start, _item(report, sentence.passage, doubt, whole_organ(settled(organ))))
    return [items[start] for start in sorted(items)]


def _item(report: Report, passage: Passage, doubt: _Doubt, organ: str | None) -> Unplaced:
    start, end = passage.sentence.start, passage.sentence.end
    return Unplaced(
        report_id=report.report_id,
        text=report.text[start:end],
        evidence=(Span(start=start, end=end),),
        reason=doubt[0],
        may_be=doubt[1],
        organ=organ if organ in profiles() else None,
    )


def without_a_row(left: list[Finding], shown: list[Finding]) -> Iterator[Unplaced]:
    """Findings that could only continue a row, and found none.

    That something has gone, or is a diagnosis offered for a finding of the same report, hides nothing. Nor
    does "two lesions", when the report goes on to measure two.
    """
    reports = {finding.report_id for finding in left}
    by_report: dict[str, list[Finding]] = {one: [] for one in reports}
    for finding in shown:
        by_report.get(finding.report_id, []).append(finding)
    stated = {one: _Spans(findings) for one, findings in by_report.items()}
    for finding in {(f.report_id, f.span.start): f for f in left}.values():
        kind = family(finding.concepts[0]) if finding.concepts else ""
        is_news = finding.size_mm is not None or finding.change in ("new", "worse")
        is_bare = finding.section != "findings" or kind == "measurement"
        is_a_remark = finding.change == "resolved" or (is_bare and not is_news)
        is_normal = "normal-size" in finding.traits and finding.change not in ("new", "worse")
        kin = (f for f in by_report[finding.report_id] if f.organ == finding.organ and f.size_mm)
        is_listed = finding.count is not None and len(list(islice(kin, finding.count))) == finding.count
        if not (is_a_remark or is_normal or is_listed or stated[finding.report_id].touching(finding.span)):
            reason, may_be = _LESION if is_news or has_habit("focal", [kind]) else _FINDING
            yield Unplaced(
                report_id=finding.report_id,
                text=finding.text,
                evidence=finding.evidence,
                reason=reason,
                may_be=may_be,
                organ=None if finding.is_organ_guessed else whole_organ(finding.organ),
            )


class _Spans(Generic[_Item]):
    """Looks items up by where they stand, in logarithmic time."""

    def __init__(self, items: Iterable[_Item]) -> None:
        self._items: list[_Item] = sorted(items, key=lambda item: item.evidence[0].start)
        self._reach = list(accumulate((item.evidence[0].end for item in self._items), max))

    def touching(self, span: Span) -> list[_Item]:
        first = bisect_left(self._reach, span.start + 1)
        last = bisect_left(self._items, span.end, key=lambda item: item.evidence[0].start)
        return [item for item in self._items[first:last] if item.evidence[0].end > span.start]


def _leaves_a_finding(asserted: Tags, findings: list[Finding]) -> bool:
    """Whether a sentence that gave findings names one more, outside all of them."""
    return not asserted.has("normal") and any(
        family(t.value) not in ("other", "aeration")
        and not any(f.span.start <= t.start < f.span.end for f in findings)
        for t in asserted.of("finding")
    )


def _leaves_a_size(text: str, asserted: Tags, findings: list[Finding]) -> bool:
    """Whether a sentence that gave findings also measures something that none of them holds."""
    if not asserted.has("size"):
        return False
    held = {length for f in findings if f.measurement for length in f.measurement.lengths_mm}
    for size in asserted.of("size"):
        if held.isdisjoint(lengths_mm(size.value)):
            owner = next((f for f in findings if f.span.start <= size.start < f.span.end), None)
            if owner and (owner.organ == "device" or owner.change == "resolved" or owner.plural):
                continue
            own = asserted.within(owner.span.start, owner.span.end) if owner else asserted
            if size_roles(text, own).get(size) == "current" and not own.has("normal"):
                return True
    return False


def _doubt(text: str, heard: Heard) -> _Doubt | None:
    passage, tags, _, asserted = heard
    edges = [t.start for t in tags if t.means("conjunction", "stop") or _opens_a_denial(t, tags)]
    doubts = [
        _doubt_in(text, heard, asserted.within(start, end), start, end)
        for start, end in pairwise([passage.sentence.start, *edges, passage.sentence.end])
    ]
    return next((doubt for doubt in (_SIZE, _LESION, _FINDING, _WORDS) if doubt in doubts), None)


def _opens_a_denial(tag: Tag, tags: Tags) -> bool:
    """In "there is a whorl, and no mass" the denial does not excuse what came before it."""
    is_next = tag.kind == "conjunction" and tags.after(tag, 1).has("negation", "before")
    return (
        (is_next or tag.means("negation", "before"))
        and tags.up_to(tag).has_a("presenting")
        and _is_described(tags.up_to(tag))
    )


def _is_described(tags: Tags) -> bool:
    return (tags.has("article", "a") or tags.has("degree")) and not tags.has("negation")


def _doubt_in(text: str, heard: Heard, asserted: Tags, start: int, end: int) -> _Doubt | None:
    """For one of a sentence's statements."""
    tags, sentence = heard.tags.within(start, end), heard.passage.sentence
    names = [t.value for t in asserted.of("finding") if not t.is_a("normal-air")]
    is_normal = tags.has("normal")
    if not (names or asserted.has("size")) and (is_normal or tags.among("negation", "purpose")):
        return None
    is_aside = is_an_aside(text, sentence)
    if not is_normal and "current" in size_roles(text, asserted).values():
        return _SIZE
    if names := [name for name in names if not (is_normal and (is_vague(name) or family(name) == "node"))]:
        return _LESION if has_habit("focal", map(family, names)) else None if is_aside else _FINDING
    is_of_the_body = tags.among(*WHERE, "organ", "chest") or heard.passage.label.among("organ", "chest")
    is_of_the_body += tags.of("conjunction", "there") + tags.of("same", "diagnosis")
    is_a_verdict = heard.passage.section == "impression" and (sentence.is_item or heard.passage.opens_field)
    if is_aside or is_normal or tags.among("negation", "purpose") or not (is_of_the_body or is_a_verdict):
        return None
    unknown = unknown_words(text, sentence, heard.tags).within(start, end)
    return _WORDS if unknown or tags.has("degree") or tags.has("trend", "new", "worse", "better") else None
