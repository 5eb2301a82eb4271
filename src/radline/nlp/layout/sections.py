"""Says which section and template field each sentence of a report is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from radline.nlp.layout.forms import Record, find_records
from radline.nlp.layout.guidelines import MAY_QUOTE, quotes_guideline
from radline.nlp.text.sentences import Sentence, split_sentences
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.lexicon import WORD, is_a, vocabulary
from radline.nlp.words.schema import Kind

STATES_FINDINGS = ("findings", "impression", "addendum")

_LABEL = re.compile(r"[*_=\s]{0,6}([^\W\d_][^:\n]{0,70}?)[*_\s]{0,4}(?::(?!\d)|\s[-–]\s|$)[*_\s]{0,40}")
_FINDINGS_HEADING = re.compile(
    r"(?:^|\.\s)[\W_]{0,8}findings?[*_ ]{0,4}(?::|$)", re.IGNORECASE | re.MULTILINE
)
_ASIDE = re.compile(r"\([^()]*\)|[\d/.#-]{2,}|\d")
_NAMES_A_TEST = re.compile(r"modality|exam|examination|study|procedure", re.IGNORECASE)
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


@lru_cache(maxsize=128)
def read_passages(text: str) -> list[Passage]:
    """Many steps ask for those of one patient's reports, so they share the list and must not change it."""
    passages = list(_Outline(text).passages())
    _mark_guidelines(text, passages)
    return passages


class _Outline:
    """Walks a report's headings."""

    def __init__(self, text: str) -> None:
        self.text = text
        heading = _FINDINGS_HEADING.search(text)
        self.findings_start = heading.start() if heading else 0
        self.is_one_line = "\n" not in text.strip()
        self.section = "context" if heading else "findings"
        self.resumes = "findings"
        """The section to go back to when an indication, a comparison or advice has ended."""
        self.label = Tags()
        self.opens = False

    def passages(self) -> Iterator[Passage]:
        records = find_records(self.text)
        record, covered = next(records, None), 0
        for sentence in split_sentences(self.text):
            while record and record.start < sentence.end:
                self._end_aside(sentence)
                section = self.resumes if self.section == "context" else self.section
                yield Passage(
                    Sentence(record.start, record.end, True), section, self.label, self.opens, record=record
                )
                self.opens, covered, record = False, record.end, next(records, None)
            if sentence.start >= covered:
                self._end_aside(sentence)
                yield from self._after_labels(sentence)

    def _end_aside(self, sentence: Sentence) -> None:
        if self.opens:
            return
        if sentence.opens_paragraph:
            self.label = Tags()
        is_past_opening = sentence.start >= self.findings_start
        context_ends = (
            self.section == "context" and is_past_opening and (sentence.opens_line or self.is_one_line)
        )
        advice_ends = self.section == "recommendation" and sentence.opens_paragraph and not sentence.is_item
        if context_ends or advice_ends:
            self.section = self.resumes

    def _after_labels(self, sentence: Sentence) -> Iterator[Passage]:
        label_start = None
        while match := _LABEL.match(self.text, sentence.start, sentence.end):
            is_alone = sentence.opens_line and self.text[match.end() : match.end() + 1] != "."
            if not is_alone and ":" not in match[0]:
                break
            section = _section(match[1])
            if (
                section == "context"
                and self.section == "recommendation"
                and _NAMES_A_TEST.fullmatch(match[1])
            ):
                section = "recommendation"
            if section:
                self.section, self.label = section, Tags()
                self.resumes = section if section in STATES_FINDINGS else self.resumes
            elif (label := self._field_label(match, is_alone and match.end() == sentence.end)) is not None:
                self.label, label_start = label, sentence.start
                if self.section in ("context", "footer") and label.among(*_NAMES_A_PART):
                    self.section = self.resumes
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
            yield Passage(sentence, self.section, self.label, self.opens, label_start)
            self.opens = False

    def _field_label(self, match: re.Match[str], is_alone: bool) -> Tags | None:
        words = _ASIDE.sub(" ", match[1]).split()
        if len(words) > _MAX_LABEL_WORDS:
            return None
        tags = tag(self.text, match.start(1), match.start(1) + len(match[1].partition("(none")[0]))
        if ":" in match[0]:
            if tags.among("verb", "size", "negation") or tags.has("conjunction", "there"):
                return None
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
        has_a_name = any(t.kind != "conjunction" for t in tags)
        return tags if may_head and has_a_name and is_name and len(words) <= len(tags) + 1 else None


def _section(label: str) -> str | None:
    words = tuple(re.findall(WORD, _ASIDE.sub(" ", label).lower()))
    if "addendum" in words[:3] and not any(is_a(word, "cross-reference") for word in words[:2]):
        words = ("addendum",)
    return dict(vocabulary("headings").meanings.get(words, ())).get("section")


def _mark_guidelines(text: str, passages: list[Passage]) -> None:
    """Quoted guidelines speak of nodules in general. One that opens a line runs to its paragraph's end."""
    quoting = False
    for passage in passages:
        sentence, start = passage.sentence, passage.start
        quoting = quoting and not sentence.opens_paragraph
        if quoting or MAY_QUOTE.search(text, start, sentence.end):
            is_quote = quotes_guideline(text, replace(sentence, start=start), quoting)
            passage.section = "footer" if is_quote else passage.section
            quoting = is_quote and (quoting or sentence.opens_line)


def with_section(text: str, heading: str, section: str) -> str:
    """The text with a section that its source kept apart, unless it is there already."""
    if not section.strip() or " ".join(section.split()) in " ".join(text.split()):
        return text
    has_heading = section.lstrip(" \n*").upper().startswith(heading)
    return "\n\n".join(filter(None, [text.rstrip(), section if has_heading else f"{heading}: {section}"]))
