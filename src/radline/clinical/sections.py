"""Says which section and template field each sentence of a report is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from radline.clinical.lexicon import WORD, vocabulary
from radline.clinical.sentences import Sentence, split_sentences
from radline.clinical.tags import Tags, tag

STATES_FINDINGS = ("findings", "impression", "addendum")

_LABEL = re.compile(r"[*_=\s]{0,6}([^\W\d_][^:\n]{0,70}?)[*_\s]{0,4}(?::(?!\d)|\s[-–]\s|$)[*_\s]{0,40}")
_ASIDE = re.compile(r"\([^()]*\)|[\d/.#-]{2,}|\d")
_MAX_LABEL_WORDS = 6


@dataclass(slots=True)
class Passage:
    """A sentence in its setting."""

    sentence: Sentence
    section: str
    """findings, impression, addendum, recommendation, context or footer."""
    label: Tags = field(default_factory=Tags)
    """The template field or sub-heading that it stands under."""
    opens_field: bool = False
    label_start: int | None = None
    """Where the label is, when it stands right before this sentence."""
    is_detail: bool = False
    """It is a field such as "Size: 5 mm", which describes the finding above it."""


def read_passages(text: str) -> list[Passage]:
    passages = list(_under_headings(text))
    _end_context_sections(passages)
    _mark_guidelines(text, passages)
    return passages


def _under_headings(text: str) -> Iterator[Passage]:
    section, label, opens = "", Tags(), False
    for sentence in split_sentences(text):
        is_detail, label_start = False, None
        if sentence.opens_paragraph and not opens:
            label = Tags()
        while match := _LABEL.match(text, sentence.start, sentence.end):
            meanings = _heading(match[1])
            has_colon = ":" in match[0]
            if "section" in meanings and (has_colon or sentence.opens_line):
                if not (section in STATES_FINDINGS and _is_aside(meanings, sentence, match[1])):
                    section, label = meanings["section"], Tags()
            elif "field" in meanings and has_colon:
                is_detail = True
                break
            elif (found := _field_label(text, match, sentence)) is not None:
                label, label_start = found, sentence.start
                if (
                    (section in ("", "context", "footer")
                    and not found.has("finding")
                    and found.among("organ", "chest", "unit"))
                    or (section in ("", "context")
                    and found.among("chest", "organ", "finding", "unit"))
                ):
                    section = "findings"
                if (
                    found.has("finding")
                    and found.among("level", "side", "trend")
                    and match.end() < sentence.end
                ):
                    opens = True
                    break  # "New nodules: none" and "RUL nodule: 5 mm" are read whole
            else:
                break
            sentence, opens = replace(sentence, start=match.end()), True
        if sentence.start < sentence.end:
            yield Passage(sentence, section, label, opens, label_start, is_detail)
            opens = False


def _heading(label: str) -> dict[str, str]:
    words = tuple(re.findall(WORD, _ASIDE.sub(" ", label).lower()))
    if words[:1] == ("addendum",):
        words = words[:1]
    return dict(vocabulary("headings").meanings.get(words, ()))


def _is_aside(meanings: dict[str, str], sentence: Sentence, label: str) -> bool:
    """A "Comparison:" inside a list item or a line belongs to that item, and opens no section."""
    is_inline = not sentence.opens_line or sentence.is_item
    return meanings["section"] == "context" and is_inline and not label.isupper()


def _field_label(text: str, match: re.Match[str], sentence: Sentence) -> Tags | None:
    label = match[1]
    if len(_ASIDE.sub(" ", label).split()) > _MAX_LABEL_WORDS:
        return None
    tags = tag(text, *match.span(1))
    if ":" in match[0]:
        return None if tags.among("verb", "size", "negation") or tags.has("joint", "there") else tags
    # With no colon, only an organ's name alone on its line is a heading.
    is_alone = sentence.opens_line and text[sentence.end : sentence.end + 1] != "."
    names_organs = tags.among("chest", "organ") and len(label.split()) <= len(tags)
    is_bare = all(t.kind in ("chest", "organ", "unit", "joint") for t in tags)
    return tags if is_alone and names_organs and is_bare and match.end() == sentence.end else None


def _end_context_sections(passages: list[Passage]) -> None:
    """With no findings heading, the findings start where the opening sections stop."""
    headed = next((i for i, p in enumerate(passages) if p.section == "findings"), None)
    has_heading = headed is not None and not passages[headed].label
    is_one_line = not any(p.sentence.opens_line for p in passages[1:])
    last_opening = max(
        (i for i, p in enumerate(passages[:headed]) if p.section == "context" and p.opens_field),
        default=-1,
    )
    has_ended = False
    for index, passage in enumerate(passages):
        if passage.opens_field:
            has_ended = False
        elif passage.sentence.opens_line or is_one_line:
            has_ended = True
        if passage.section == "":
            passage.section = "context" if has_heading else "findings"
        elif passage.section == "context" and has_ended:
            is_body = index > last_opening and not has_heading
            if is_body or (headed is not None and index > headed):
                passage.section = "findings"


def _mark_guidelines(text: str, passages: list[Passage]) -> None:
    """Quoted guidelines speak of nodules in general. They run to the end of their paragraph."""
    quoting = False
    for passage in passages:
        sentence = passage.sentence
        quoting = quoting and not sentence.opens_paragraph
        start = sentence.start if passage.label_start is None else passage.label_start
        if not (quoting or _MAY_QUOTE.search(text, start, sentence.end)):
            continue
        advice = tag(text, start, sentence.end, vocabulary("advice"))
        tags = tag(text, start, sentence.end)
        if tags.among("side", "level", "image"):
            quoting = False
            continue
        quoting = quoting or _quotes_guideline(advice, tags, sentence)
        if quoting:
            passage.section = "footer"


_MAY_QUOTE = re.compile(r"fleisch|rads|guideline|categor|\bbts\b|society|\bacr\b|nccn", re.IGNORECASE)


def _quotes_guideline(advice: Tags, tags: Tags, sentence: Sentence) -> bool:
    if not advice.has("guideline", "source"):
        return False
    if advice.has("guideline", "definition") or len(tags.of("size")) > 1:
        return True
    source = advice.of("guideline", "source")[0]
    is_title = sentence.opens_line and source.first <= 1 and source.text not in _GRADES
    return is_title and not any(t.text in ("recommended", "recommend", "advised") for t in advice)


_GRADES = ("lung rads", "lungrads", "category", "recist", "acr")
