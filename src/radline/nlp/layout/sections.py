"""Says which section and template field each sentence of a report is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from radline.nlp.layout.forms import Record
from radline.nlp.layout.guidelines import quoted
from radline.nlp.layout.headings import (
    ASIDE,
    BARE_HEADING,
    addendum_spans,
    at_inline_headings,
    findings_start,
    heading_of,
    observes,
    run_on_findings_start,
)
from radline.nlp.layout.tables import find_records
from radline.nlp.text.sentences import Sentence, split_sentences
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.kinship import family, has_habit
from radline.nlp.words.lexicon import is_a, vocabulary
from radline.nlp.words.patterns import one_of, whole_words
from radline.nlp.words.schema import Kind

STATES_FINDINGS = ("findings", "impression", "addendum")

_LABEL = re.compile(
    r"[*_=\[\s]{0,6}([^\W\d_](?:[^:\n]|(?<=\d):(?=\d\d\b)){0,70}?)[*_\]\s]{0,4}"
    r"(?::(?!\d)|(?<!\d):|\s[-–]\s|$)[*_\s]{0,40}"
)
_NAMES_A_TEST = whole_words("sections", "test")
_LIVER_TEMPLATE = whole_words("sections", "liver-template")
_TARGET = whole_words("forms", "target")
_HINT = re.compile(rf"\({one_of('sections', 'hint')}")
_DONE = re.compile(r"(?!imaged|visuali|included|scanned)[a-z]{3,}ed|out", re.IGNORECASE)
_SECTIONS = {"technique": "context", "lay": "footer"}
"""The section of each kind of heading that is not its own name."""
_MAX_LABEL_WORDS = 6
_NAMES_A_PART: tuple[Kind, ...] = ("chest", "organ", "unit")


@dataclass(slots=True)
class Passage:
    """A sentence, or a record of a form or table, in its setting."""

    sentence: Sentence
    section: str
    """findings, impression, addendum, recommendation, context or footer."""
    label: Tags = field(default_factory=Tags)
    """The template field or sub-heading that it stands under."""
    opens_field: bool = False
    label_start: int | None = None
    """Where the label is, when it stands right before this sentence."""
    record: Record | None = None

    @property
    def start(self) -> int:
        return self.sentence.start if self.label_start is None else self.label_start

    @property
    def names_a_target(self) -> bool:
        """It follows a label such as "Target 1", which stands for a lesion with no noun."""
        return self.label_start is not None and any(not t.text for t in self.label.of("finding"))


@lru_cache(maxsize=128)
def read_passages(text: str) -> list[Passage]:
    """Many steps ask for those of one patient's reports, so they share the list and must not change it."""
    passages = list(_Outline(text).passages())
    _mark_addenda(text, passages)
    labelled = [p.sentence if p.label_start is None else replace(p.sentence, start=p.start) for p in passages]
    for at in quoted(text, labelled):
        passages[at].section = "footer"
    return passages


class _Outline:
    """Walks a report's headings. Where it is unsure that an aside goes on, it reads on as findings."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.findings_start = findings_start(text)
        self.heading = "findings" if self.findings_start is None else "technique"
        """The kind of the last heading, as words/headings.toml names it."""
        self.is_one_line = "\n" not in text.strip()
        if self.is_one_line and self.findings_start is None and ":" in text:
            self.findings_start = run_on_findings_start(text)
        self.resumes = "findings"
        """The section to go back to when an indication, a comparison or advice has ended."""
        self.label = Tags()
        self.opens = False
        self.last: Passage | None = None

    @cached_property
    def _is_a_liver_template(self) -> bool:
        return _LIVER_TEMPLATE.search(self.text) is not None

    @property
    def section(self) -> str:
        return _SECTIONS.get(self.heading, self.heading)

    def passages(self) -> Iterator[Passage]:
        records = find_records(self.text)
        record, covered = next(records, None), 0
        for whole in split_sentences(self.text):
            while record and record.start < whole.end:
                yield from self._of_prose(whole, covered, self.text.rfind("\n", whole.start, record.start))
                self._end_aside(whole)
                yield from self._of_record(record)
                covered, record = record.end, next(records, None)
            yield from self._of_prose(whole, covered, whole.end)

    def _of_prose(self, whole: Sentence, covered: int, end: int) -> Iterator[Passage]:
        """The lines of a sentence that no record holds. A line above or below a row can look wrapped."""
        start = whole.start if whole.start >= covered else self.text.find("\n", covered, end) + 1 or end
        if start >= end:
            return
        if (start, end) != (whole.start, whole.end):
            words = self.text[start:end]
            start, end = end - len(words.lstrip()), start + len(words.rstrip())
            whole = replace(whole, start=start, end=end)
        for sentence in at_inline_headings(self.text, whole):
            self._end_aside(sentence)
            yield from self._after_labels(sentence)

    def _of_record(self, record: Record) -> Iterator[Passage]:
        if record.is_header:  # its first cell may say what the rows are of: "Liver lesions"
            first = tag(self.text, record.start, record.fields[0].end)
            first = first.without([] if first.has("organ") else first.of("finding", "lesion"))
            if first.has("organ") or (first.has("finding") and not self.label.among("organ", "finding")):
                self.label = first.among("organ", "finding")
            return
        section = self.resumes if self.section == "context" else self.section
        yield Passage(
            Sentence(record.start, record.end, True), section, self.label, self.opens, record=record
        )
        self.opens = False

    def _is_in_preamble(self, sentence: Sentence) -> bool:
        return self.findings_start is not None and sentence.start < self.findings_start

    def _end_aside(self, sentence: Sentence) -> None:
        if self.opens:
            return
        if sentence.opens_paragraph:
            self.label = Tags()
        if self.section == "context" and not self._is_in_preamble(sentence):
            lists_on = sentence.is_item and not sentence.opens_paragraph and self._follows_an_item()
            ends = (sentence.opens_line or self.is_one_line) and not lists_on
        else:
            ends = self.section == "recommendation" and sentence.opens_paragraph and not sentence.is_item
        if ends:
            self.heading = self.resumes

    def _follows_an_item(self) -> bool:
        return self.last is not None and self.last.sentence.is_item and self.last.sentence.opens_line

    def _is_under_the_wrong_heading(self, sentence: Sentence) -> bool:
        if self.heading == "context":
            return not self._is_in_preamble(sentence) and observes(self.text, sentence, needs_a_verb=True)
        if self.heading == "technique":
            return observes(self.text, sentence, needs_a_verb=self._is_in_preamble(sentence))
        if self.heading not in ("footer", "recommendation"):
            return False
        words = self.text, sentence.start, sentence.end
        is_advice = self.opens or tag(*words, vocabulary("advice")).among("advice", "imaging", "biopsy")
        if self.heading == "recommendation" and is_advice:
            return False
        return bool(tag(*words).among("side", "level")) and observes(self.text, sentence, needs_a_verb=False)

    def _after_labels(self, sentence: Sentence) -> Iterator[Passage]:
        label_start = None
        while match := self._label(sentence):
            is_alone = sentence.opens_line and self.text[match.end() : match.end() + 1] != "."
            if not (is_alone or ":" in match[0] or match.re is BARE_HEADING):
                break
            if heading := self._heading(match, sentence):
                self.heading, self.label = heading, Tags()
                self.resumes = heading if heading in STATES_FINDINGS else self.resumes
            elif (label := self._field_label(match, is_alone and match.end() == sentence.end)) is not None:
                self.label, label_start = self._under_its_organ(label, sentence), sentence.start
                if self.section in ("context", "footer") and label.among(*_NAMES_A_PART):
                    self.heading = self.resumes
                if (
                    label.has("finding")
                    and label.among("level", "side", "segment", "trend")
                    and match.end() < sentence.end
                ):
                    self.opens = True
                    break  # "New nodules: none" and "RUL nodule: 5 mm" are read whole
            else:
                break
            sentence, self.opens = replace(sentence, start=match.end()), True
        if sentence.start < sentence.end:
            if self.section not in STATES_FINDINGS and self._is_under_the_wrong_heading(sentence):
                self.heading = self.resumes
            self.last = Passage(sentence, self.section, self.label, self.opens, label_start)
            yield self.last
            self.opens = False

    def _under_its_organ(self, label: Tags, sentence: Sentence) -> Tags:
        """ "Left:" stays in the field above it, and so does "Cyst:" on that field's own line."""
        is_a_side = all(t.kind == "side" for t in label)
        is_a_lesion = not sentence.opens_line and label.has("finding") and not self.label.has("finding")
        if not (label and (is_a_side or is_a_lesion)) or label.among(*_NAMES_A_PART, "level", "zone"):
            return label
        at, organs = label[0].start, self.label.of("organ")
        outer = organs if len(organs) == 1 and not self.label.has("chest") else []
        return Tags([*(replace(t, start=at, end=at, first=-2, last=-2) for t in outer), *label])

    def _label(self, sentence: Sentence) -> re.Match[str] | None:
        span = sentence.start, sentence.end
        may_have_one = sentence.opens_line or self.text.find(":", *span) >= 0
        return BARE_HEADING.match(self.text, *span) or (
            _LABEL.match(self.text, *span) if may_have_one else None
        )

    def _heading(self, label: re.Match[str], sentence: Sentence) -> str | None:
        heading = heading_of(label[1])
        if self.heading == "recommendation" and _NAMES_A_TEST.fullmatch(label[1]):
            return self.heading
        return self._settled(label, sentence) if heading == "unsure" else heading

    def _settled(self, label: re.Match[str], sentence: Sentence) -> str:
        """ "Diagnosis" is the referrer's at the head of a report, and else the radiologist's."""
        name = label[1].lower()
        if self._is_in_preamble(sentence):
            return "context"
        if is_a(name, "remark-heading"):
            return "technique"
        has_begun = self.findings_start is not None or (
            self.last is not None and observes(self.text, self.last.sentence, needs_a_verb=False)
        )
        if is_a(name, "background-heading"):
            return self.resumes if has_begun or self._is_a_liver_template else "context"
        if has_begun:
            return "impression"
        is_the_last_line = not self.text[label.end() :].partition("\n")[2].strip()
        return "findings" if label.end() == sentence.end or is_the_last_line else "context"

    def _lesion_named(self, label: re.Match[str]) -> Tags:
        """As in "Lipoma: stable". Under the heading of another organ, more words name a lesion."""
        if not self.label.has("organ"):
            return Tags()
        signs = tag(self.text, *label.span(1), vocabulary("signs")).of("finding")
        return Tags(t for t in signs if has_habit("focal", [family(t.value)]))

    def _field_label(self, match: re.Match[str], is_alone: bool) -> Tags | None:
        words = ASIDE.sub(" ", match[1]).split()
        if len(words) > _MAX_LABEL_WORDS:
            return None
        tags = tag(self.text, match.start(1), match.start(1) + len(_HINT.split(match[1])[0]))
        if ":" in match[0]:
            if tags.among("verb", "size", "negation") or tags.has("conjunction", "there"):
                return None
            tags = tags or self._lesion_named(match)
            numbered = _TARGET.match(self.text, match.start(1))
            if numbered and tags.within(numbered.end(), match.end()).among("organ", "unit"):
                tags = tags.without(
                    tags.within(*numbered.span()).of("organ", "bone")
                )  # "T5 iliac node" is no vertebra
            names_a_target = (
                _TARGET.search(match[1]) and not tags.has("finding") and not tags.has("organ", "node")
            )
            if names_a_target and (tags.among("organ", "unit") or not match[1][1].isdigit()):
                tags.append(Tag("finding", "lesion", "", match.end(1), match.end(1), len(words), len(words)))
            # Under "Left lung:", an item "Upper lobe:" is the left one.
            outer = self.label.of("side") if tags.has("level") and not tags.has("side") else []
            return Tags([*(replace(t, first=-1, last=-1) for t in outer), *tags])
        # With no colon, only the name of an organ, or of the list of nodules, is a heading.
        is_name = all(t.kind in (*_NAMES_A_PART, "conjunction") or t.is_a("list-heading") for t in tags)
        may_head = (
            is_alone
            and self.section != "impression"
            and not (self.section == "recommendation" and self.opens)
        )
        is_a_statement = bool(words[1:]) and _DONE.fullmatch(words[-1])  # "Port removed"
        has_a_name = any(t.kind != "conjunction" for t in tags) and not is_a_statement
        return tags if may_head and has_a_name and is_name and len(words) <= len(tags) + 1 else None


def _mark_addenda(text: str, passages: list[Passage]) -> None:
    """An addendum may have headings of its own, and the original below it may have none."""
    if not (spans := addendum_spans(text)):
        return
    is_aside = False
    for passage in passages:
        if any(start < passage.sentence.end <= end for start, end in spans):
            is_aside = passage.section == "context" and (is_aside or passage.opens_field)
            passage.section = passage.section if is_aside or passage.section == "footer" else "addendum"
        elif passage.section == "addendum" and passage.sentence.end > spans[0][1]:
            passage.section = "findings"


def with_section(text: str, heading: str, section: str) -> str:
    """The text with a section that its source kept apart, unless it is there already."""
    if not section.strip() or " ".join(section.split()) in " ".join(text.split()):
        return text
    has_heading = section.lstrip(" \n*").upper().startswith(heading)
    return "\n\n".join(filter(None, [text.rstrip(), section if has_heading else f"{heading}: {section}"]))
