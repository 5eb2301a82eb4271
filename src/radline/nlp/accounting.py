"""Finds what a report says that became no finding, no advice, and no normal or absent statement.

A word that the lists lack is no evidence that a sentence is harmless. So a sentence about the body is passed
over only when it denies, calls something normal, or holds nothing but the plain words of words/remarks.toml.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import Generic, Literal, TypeVar

from radline.domain.findings import Finding, Recommendation, Unplaced
from radline.domain.reports import Report, Span
from radline.nlp.layout.sections import Passage
from radline.nlp.measurements import size_roles
from radline.nlp.organs import named_organ, settled
from radline.nlp.syntax.assertions import Part, asserted_parts, is_normal_now, is_one_denial
from radline.nlp.syntax.discourse import Heard
from radline.nlp.syntax.mentions import sort_tags
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.remarks import is_an_aside, unknown_words
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import TRENDS, WHERE, Tags
from radline.nlp.text.units import has_an_unsure_size
from radline.nlp.words.kinship import family, has_habit, is_vague
from radline.nlp.words.lexicon import is_a
from radline.nlp.words.profiles import profiles, whole_organ

_Item = TypeVar("_Item", Finding, Recommendation)
_Doubt = tuple[str, Literal["lesion", "advice"] | None]
_NEXT_WORD = re.compile(r"\s(?:any\s)?(\w+)", re.IGNORECASE)
_AXES = re.compile(r"\d\.\d ?[x×] ?\d\d?\.\d")
_ADVICE: _Doubt = ("advice that was not understood", "advice")
_SIZE: _Doubt = ("a size that belongs to no finding", "lesion")
_UNIT: _Doubt = ("a size whose number or unit is unclear", "lesion")
_DATES: _Doubt = ("sizes under dates that may have the day or the month first", "lesion")
_CORRECTION: _Doubt = ("a correction that fits no one finding", "lesion")
_LESION: _Doubt = ("a lesion that could not be placed", "lesion")
_FINDING: _Doubt = ("a finding that could not be placed", None)
_WORDS: _Doubt = ("words that were not understood", None)


def unplaced_in(
    report: Report,
    heard: Iterable[Heard],
    findings: list[Finding],
    advice: Iterable[Recommendation],
    unread_advice: Iterable[tuple[Passage, str | None]],
    unapplied_corrections: Iterable[Passage],
) -> list[Unplaced]:
    """At most one item for a sentence, in reading order."""
    stated, advised = _Spans(findings), _Spans(advice)
    items = {p.sentence.start: _item(report, p, _ADVICE, organ) for p, organ in unread_advice}
    items |= {p.sentence.start: _item(report, p, _CORRECTION, None) for p in unapplied_corrections}
    for sentence in heard:
        span = Span(start=sentence.passage.sentence.start, end=sentence.passage.sentence.end)
        own = stated.touching(span)
        is_advice = bool(advised.touching(span))
        doubt = None
        if own:
            doubt = _doubt_beside(report.text, sentence, own)
        elif not is_advice:
            doubt = (
                _known_doubt(report.text, sentence)
                or _bare_size(report.text, sentence)
                or _swept_up(sentence)
            )
        if not (doubt or is_advice) and (
            _has_unknown_words(report.text, sentence, own) or _denies_what_is_normal(report.text, sentence)
        ):
            doubt = _WORDS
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
        is_an_unknown_thing = "unknown" in finding.traits and not finding.is_organ_guessed
        is_a_summary = finding.section != "findings" and bool(by_report[finding.report_id])
        is_bare = is_a_summary or (kind == "measurement" and not is_an_unknown_thing)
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


def _doubt_beside(text: str, heard: Heard, findings: list[Finding]) -> _Doubt | None:
    if heard.passage.record and heard.passage.record.readings:
        return _DATES
    asserted = heard.statement.plain if heard.statement else Tags()
    if _leaves_a_size(text, asserted, findings) or _is_out_of_step(text, asserted, findings):
        return _SIZE
    sentence = heard.passage.sentence
    if any(f.organ != "device" for f in findings) and has_an_unsure_size(
        text, sentence.start, sentence.end, heard.tags
    ):
        return _UNIT
    return _FINDING if _leaves_a_finding(asserted, findings) else None


def _is_out_of_step(text: str, asserted: Tags, findings: list[Finding]) -> bool:
    """Whether sizes that are given "respectively" did not each go to a finding of their own."""
    if not asserted.of("plain").has_a("in-step"):
        return False
    sizes = list(size_roles(text, asserted).values()).count("current")
    return sizes > sum(f.size_mm is not None and not f.needs_row for f in findings)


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
            is_gone = (
                owner and owner.change == "resolved" and not asserted.before(size, 2).has_a("persisting")
            )
            if owner and (owner.organ == "device" or is_gone or owner.plural):
                continue
            own = asserted.within(owner.span.start, owner.span.end) if owner else asserted
            if size_roles(text, own).get(size) == "current" and not own.has("normal"):
                return True
    return False


def _known_doubt(text: str, heard: Heard) -> _Doubt | None:
    """For a size or a finding's name in a sentence that gave no finding."""
    asserted, sentence = heard.statement.plain if heard.statement else Tags(), heard.passage.sentence
    if not asserted.among("finding", "size"):
        return None
    stops = [t.start for t in heard.tags.of("conjunction", "stop")]
    doubts = []
    for start, end in pairwise([sentence.start, *stops, sentence.end]):
        own, is_normal = asserted.within(start, end), is_normal_now(heard.tags.within(start, end))
        names = [t.value for t in own.of("finding") if not t.is_a("normal-air")]
        names = [name for name in names if not (is_normal and (is_vague(name) or family(name) == "node"))]
        if not is_normal and "current" in size_roles(text, own).values():
            doubts.append(_SIZE)
        elif has_habit("focal", map(family, names)):
            doubts.append(_LESION)
        elif names and not is_an_aside(text, sentence, _is_a_verdict(heard)):
            doubts.append(_FINDING)
    return next((doubt for doubt in (_SIZE, _LESION, _FINDING) if doubt in doubts), None)


def _swept_up(heard: Heard) -> _Doubt | None:
    """For a measured, placed lesion that was read as denied, supposed or a landmark, and so has no row."""
    tags, statement = heard.tags, heard.statement
    if statement is None or tags.among("bound", "time", "comparative") or not tags.among(*WHERE, "organ"):
        return None
    excused = (t for t in (*statement.denials, *statement.supposed, *statement.landmarks) if t.kind == "size")
    return _LESION if any(tags.after(size, 4).has("finding") for size in excused) else None


def _bare_size(text: str, heard: Heard) -> _Doubt | None:
    """For "3.1 x 2.4" in a sentence that gave no finding, whatever its other words are."""
    tags, sentence = heard.tags, heard.passage.sentence
    if tags.among("size", "normal") or not _AXES.search(text, sentence.start, sentence.end):
        return None
    return None if is_an_aside(text, sentence) else _UNIT


def _has_unknown_words(text: str, heard: Heard, findings: list[Finding]) -> bool:
    """Whether it asserts something of the body, outside its findings, in words that no list knows."""
    tags, sentence = heard.tags, heard.passage.sentence
    if sentence.is_guessed and not findings and unknown_words(text, sentence, tags)[1:]:
        return True  # its "no" or "normal" may belong to another statement
    if is_one_denial(tags) or any(
        f.span.start <= sentence.start and sentence.end <= f.span.end for f in findings
    ):
        return False
    unknown = unknown_words(text, sentence, tags)
    unknown += [t for t in tags.among("plain", "emphasis") if t.is_a("secondary-sign")]
    is_plain = not (findings or tags.among("normal", "negation"))
    if not (unknown or (is_plain and tags.among("degree", "trend"))):
        return False
    parts = [
        part
        for part in asserted_parts(text, sentence, heard.statement or sort_tags(tags), unknown)
        if not any(f.span.start < part.end and part.start < f.span.end for f in findings)
    ]
    if parts and is_an_aside(text, sentence, _is_a_verdict(heard)):
        # "There is a whorl, which fits the patient's story" is no aside as a whole.
        presented = (Sentence(p.start, p.end) for p in parts if p.unknown and p.is_opened_by("there"))
        return not all(is_an_aside(text, words) for words in presented)
    if _is_of_the_body(heard):
        return any(part.unknown or (is_plain and part.is_qualified) for part in parts)
    return any(_tells_of_something(part, is_plain) for part in parts)


def _tells_of_something(part: Part, is_plain: bool) -> bool:
    """Where no word says that it is of the body. In "B has grown", even the subject is no word."""
    has_verb = part.tags.has("verb")
    if part.unknown:
        return part.is_qualified or has_verb or part.tags.has("trend", *TRENDS)
    return is_plain and has_verb and part.tags.has("trend", "new", "worse", "better", "resolved")


def _denies_what_is_normal(text: str, heard: Heard) -> bool:
    """ "The vein is not patent" and "no flow in the testis" are findings, though they only deny."""
    tags, sentence = heard.tags, heard.passage.sentence
    for cue in tags.of("negation", "before", "after"):
        normal = tags.after(cue, 0).first("normal")
        if normal and _is_of_the_body(heard) and not (normal.is_a("harmless") or cue.is_a("noun-denial")):
            return True
        word = _NEXT_WORD.match(text, cue.end, sentence.end)
        is_of_a_lesion = tags.between(tags.of("conjunction"), cue).among("finding", "pronoun")
        if word and is_a(word[1].lower(), "vital") and not is_of_a_lesion:
            return True
    return False


def _is_a_verdict(heard: Heard) -> bool:
    return heard.passage.section == "impression" or heard.tags.has("same", "diagnosis")


def _is_of_the_body(heard: Heard) -> bool:
    passage, tags = heard.passage, heard.tags
    return bool(
        tags.among(*WHERE, "organ", "chest", "same")
        or tags.has("conjunction", "there")
        or passage.label.among("organ", "chest")
        or passage.section == "impression"
    )
