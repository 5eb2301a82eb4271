"""Shows how a sentence was read.

To learn which words decided a value, the reader is run again with those words blanked out. So this holds no
rule of the reader's, and cannot disagree with it.
"""

import datetime
from collections.abc import Iterable, Iterator
from typing import Literal

from radline.domain.findings import Finding, Reading, Recommendation, Unplaced
from radline.domain.reports import Frozen, Report, Span
from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.mentions import sort_tags
from radline.nlp.text.tags import WHERE, Tag, Tags, tag, untagged_words
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import whole_organ

_BLANK = "~"
"""It is no word, and unlike a run of spaces it starts no column of a table."""
_ALWAYS_SHOWN = ("type", "organ", "place", "size_mm", "trend", "certainty", "test", "months")
_DEFAULTS = (None, "stated")
_PLACING = ("organ", "structure", *WHERE)


class Cue(Frozen):
    """Words of the sentence, or the exam's title, which has no offsets."""

    text: str
    start: int | None = None
    end: int | None = None
    tags: tuple[str, ...] = ()
    """What the word lists make of them, each as kind:value."""


class Value(Frozen):
    name: str
    value: str | float | bool | None
    cues: tuple[Cue, ...] = ()
    """The words without which it would be otherwise. With none, it is what holds unless words say more."""


class Explained(Frozen):
    kind: Literal["finding", "denial", "advice"]
    text: str
    start: int
    end: int
    values: tuple[Value, ...]


class Explanation(Frozen):
    sentence: str
    exam: str
    tags: tuple[Cue, ...]
    statements: tuple[Explained, ...]
    unused_sizes: tuple[Value, ...]
    """Each is named by its words. Its cues are what kept it from being any finding's size."""
    unplaced: tuple[Unplaced, ...]


Values = dict[str, str | float | bool | None]


class _Said(Frozen):
    kind: Literal["finding", "denial", "advice"]
    span: Span
    values: Values
    head: Span | None = None
    """The words that name it."""
    denial: Span | None = None


def explain(sentence: str, exam: str = "") -> Explanation:
    trials = _Trials(sentence := "\n".join(sentence.splitlines()), exam)
    sizes = (cue for cue in trials.cues if any(name.startswith("size:") for name in cue.tags))
    return Explanation(
        sentence=sentence,
        exam=exam,
        tags=tuple(cue for cue in trials.cues if cue.tags),
        statements=tuple(map(trials.explained, trials.read())),
        unused_sizes=tuple(filter(None, map(trials.if_unused, sizes))),
        unplaced=trials.whole.reading().unplaced,
    )


class _Trials:
    def __init__(self, text: str, exam: str) -> None:
        self._text, self._title = text, Cue(text=exam)
        self._readings: dict[frozenset[Cue], list[_Said]] = {}
        self.whole = ParsedReport(self._report(frozenset()))
        self.cues = _cues(self.whole)

    def read(self, *blanked: Cue) -> list[_Said]:
        if (key := frozenset(blanked)) not in self._readings:
            self._readings[key] = list(_statements(ParsedReport(self._report(key))))
        return self._readings[key]

    def explained(self, said: _Said) -> Explained:
        values = (
            Value(name=name, value=value, cues=() if value in _DEFAULTS else self._deciding(said, name))
            for name, value in said.values.items()
            if value is not None or name in _ALWAYS_SHOWN
        )
        start, end = said.span.start, said.span.end
        return Explained(
            kind=said.kind, text=self._text[start:end], start=start, end=end, values=tuple(values)
        )

    def if_unused(self, size: Cue) -> Value | None:
        """A size's cues are the words without which it would count."""

        def counts(*blanked: Cue) -> bool:
            with_it, without = self.read(*blanked), self.read(size, *blanked)
            return [said.values for said in with_it] != [said.values for said in without]

        if counts():
            return None
        others = (cue for cue in self.cues if cue.tags and not cue.tags[0].startswith("size:"))
        return Value(name=size.text, value=None, cues=tuple(filter(counts, others)))

    def _deciding(self, said: _Said, name: str) -> tuple[Cue, ...]:
        if name == "denial":
            return self._at(said.denial)
        head = self._at(said.head)
        others = [cue for cue in (*self.cues, self._title) if cue.text and cue not in head]
        changing = [cue for cue in others if self._effect(said, name, cue) == "changed"]
        # Without another finding's noun, that finding's words would fall to this one.
        own = self._at(said.span)
        found = [cue for cue in changing if cue in own] or changing
        if name == "type":
            return tuple(cue for cue in self.cues if cue in (*head, *found))
        found += [cue for cue in head if f"{name}:{said.values[name]}" in cue.tags]
        needed = [cue for cue in others if self._effect(said, name, cue) == "gone"]
        if name in ("organ", "place"):  # without the words that place it, it may be no finding at all
            placing = [cue for cue in needed if any(t.partition(":")[0] in _PLACING for t in cue.tags)]
            found = [cue for cue in (*self.cues, self._title) if cue in (*found, *placing)]
        return tuple(found or self._last_standing(said, name, others) or head or needed)

    def _last_standing(self, said: _Said, name: str, cues: list[Cue]) -> list[Cue]:
        """Where each of several cues would do, they are blanked one after another until the value changes."""
        own = self._at(said.span)
        outside = [cue for cue in cues if cue not in own]
        blanked, deciding = outside if self._effect(said, name, *outside) == "none" else [], []
        for cue in [cue for cue in reversed(cues) if cue not in blanked]:
            effect = self._effect(said, name, *blanked, cue)
            if effect == "none":
                blanked.append(cue)
            elif effect == "changed":
                deciding.append(cue)
        return deciding[::-1]

    def _effect(self, said: _Said, name: str, *blanked: Cue) -> Literal["none", "changed", "gone"]:
        is_advice = said.kind == "advice"
        rivals = [
            other
            for other in self.read(*blanked)
            if (other.kind == "advice") == is_advice and (said.head or said.span).overlap(other.span) > 0
        ]
        if not rivals:
            return "gone"
        same = max(
            rivals,
            key=lambda other: (other.head == said.head, len(other.values.items() & said.values.items())),
        )
        if same.values.get(name) == said.values[name]:
            return "none"
        # In another organ every word is read otherwise, which tells nothing of this value.
        is_elsewhere = whole_organ(str(same.values.get("organ"))) != whole_organ(
            str(said.values.get("organ"))
        )
        return "gone" if is_elsewhere and name != "organ" else "changed"

    def _at(self, span: Span | None) -> tuple[Cue, ...]:
        return tuple(
            cue for cue in self.cues if span and span.start < (cue.end or 0) and (cue.start or 0) < span.end
        )

    def _report(self, blanked: frozenset[Cue]) -> Report:
        text = self._text
        for cue in blanked - {self._title}:
            text = text[: cue.start] + _BLANK * len(cue.text) + text[cue.end :]
        exam = "" if self._title in blanked else self._title.text
        return Report(patient_id="-", report_id="-", date=datetime.date.today(), exam=exam, text=text)


def _cues(parsed: ParsedReport) -> list[Cue]:
    """Every phrase and word, in reading order."""
    text = parsed.report.text
    own = tag(text)
    found = [*own, *untagged_words(text, 0, len(text), own)]
    meant = Tags(
        [*own, *(t for clause in parsed.clauses for t in (*clause.heads, *clause.structures) if t.text)]
    )
    if parsed.reading().recommendations:
        meant += tag(text, words=vocabulary("advice"))
    return [
        Cue(
            text=text[start:end],
            start=start,
            end=end,
            tags=tuple(
                dict.fromkeys(f"{t.kind}:{t.value}" for t in meant if t.start < end and start < t.end)
            ),
        )
        for start, end in sorted({(t.start, t.end) for t in found})
    ]


def _statements(parsed: ParsedReport) -> Iterator[_Said]:
    reading = parsed.reading()
    for finding in reading.findings:
        head = _head(finding, parsed.clauses)
        yield _Said(kind="finding", span=finding.span, values=_of_finding(finding), head=head)
    yield from _denials(parsed, reading)
    for advice in reading.recommendations:
        yield _Said(kind="advice", span=advice.evidence[0], values=_of_advice(advice))


def _denials(parsed: ParsedReport, reading: Reading) -> Iterator[_Said]:
    """The reader describes in full only those that may matter to a row."""
    for passage in (passage for passage in parsed.passages if passage.section not in ("context", "footer")):
        denials = sort_tags(tag(parsed.report.text, passage.start, passage.sentence.end)).denials
        for noun in Tags(denials).of("finding"):
            head, cue = _span(noun), denials[noun]
            if any(finding.span.overlap(head) for finding in reading.findings):
                continue
            described = (
                _of_finding(finding)
                for finding in reading.denied
                if finding.span.overlap(head) and noun.value in finding.concepts
            )
            values = next(described, {"type": noun.value})
            yield _Said(
                kind="denial",
                span=Span(start=min(cue.start, noun.start), end=max(cue.end, noun.end)),
                values={name: value for name, value in values.items() if value not in _DEFAULTS}
                | {"denial": True},
                head=head,
                denial=_span(cue),
            )


def _of_finding(finding: Finding) -> Values:
    place, sizes, device = finding.place, finding.measurement, finding.device
    sites = (_joined([site.side, site.level, "lobe" if site.is_lobe else None], " ") for site in place.sites)
    return {
        "type": finding.type,
        "organ": finding.organ,
        "place": _joined([*sites, *place.segment, *place.structures]),
        "size_mm": finding.size_mm,
        "short_axis_mm": finding.short_axis_mm,
        "axes_mm": _joined((f"{mm:g}" for mm in sizes.axes_mm), " x ")
        if sizes and len(sizes.axes_mm) > 1
        else None,
        **(
            {name: value or None for name, value in sizes if name not in ("axes_mm", "short_mm")}
            if sizes
            else {}
        ),
        "suv": finding.suv,
        "scores": _joined(f"{score.name} {score.value}" for score in finding.scores),
        **({name: value or None for name, value in device} if device else {}),
        "density": finding.density,
        "trend": finding.change,
        "certainty": "uncertain" if finding.uncertain else "stated",
    }


def _of_advice(advice: Recommendation) -> Values:
    fields = ("kind", "test", "organ", "months", "condition", "optional", "urgent")
    return {name: getattr(advice, name) or None for name in fields}


def _joined(parts: Iterable[str | None], between: str = ", ") -> str | None:
    return between.join(filter(None, parts)) or None


def _head(finding: Finding, clauses: list[Clause]) -> Span | None:
    nouns = [c.head for c in clauses if not c.is_implied and finding.span.overlap(_span(c.head))]
    return next((_span(noun) for noun in sorted(nouns, key=lambda n: n.value not in finding.concepts)), None)


def _span(words: Tag) -> Span:
    return Span(start=words.start, end=words.end)
