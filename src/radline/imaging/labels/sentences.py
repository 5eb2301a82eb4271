"""Labels a report's sentences by chexpert.toml or ct_rate.toml, and masks their particulars."""

import datetime
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from radline.domain.findings import Finding
from radline.domain.reports import Report
from radline.nlp.layout.sections import STATES_FINDINGS
from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.mentions import sort_tags
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.quantities import INTERVAL, QUANTITY
from radline.nlp.text.tags import Tags, tag, tag_as_finding
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import phrases
from radline.nlp.words.profiles import CHEST
from radline.nlp.words.screening import Phrases

Scheme = Literal["chexpert", "ct_rate"]
Certainty = Literal["present", "uncertain"]
_QUANTITY = re.compile(QUANTITY, re.IGNORECASE | re.VERBOSE)
_MARKS = {"size": "[size]", "volume": "[size]", "date": "[date]", "image": "[image]"}
_NUMBER = re.compile(r"(?<!\S)\S*\d(?:\S*[^\s.,;)])?")
NO_FINDING = "No Finding"
CHEXPERT_CLASSES = (NO_FINDING, *word_list("chexpert", __package__))
CHEXPERT_FIVE = ("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion")


@dataclass(frozen=True)
class Rule:
    """What earns a label; chexpert.toml explains the fields."""

    concepts: frozenset[str]
    patterns: tuple[Phrases, ...]
    unless: Phrases | None


@dataclass
class LabelledSentence:
    text: str
    section: str
    tags: Tags
    labels: dict[str, Certainty] = field(default_factory=dict)

    def add(self, label: str, is_hedged: bool) -> None:
        if self.labels.get(label) != "present":
            self.labels[label] = "uncertain" if is_hedged else "present"


def wording(name: str) -> Phrases:
    return phrases("wording", name, package=__package__)


@cache
def rules(scheme: Scheme) -> dict[str, Rule]:
    return {
        label: Rule(
            frozenset(entry.get("concepts", ())),
            tuple(map(Phrases, entry.get("patterns", ()))),
            Phrases(entry["unless"]) if "unless" in entry else None,
        )
        for label, entry in word_list(scheme, __package__).items()
    }


def label_sentences(text: str, scheme: Scheme) -> list[LabelledSentence]:
    """The sentences of the findings and the impression, each on one line and with its full stop."""
    parsed = ParsedReport(Report(patient_id="", report_id="", date=datetime.date.min, text=text))
    passages = [passage for passage in parsed.passages if passage.section in STATES_FINDINGS]
    sentences = []
    for passage in passages:
        words = " ".join(parsed.report.text[passage.start : passage.sentence.end].split())
        sentence = LabelledSentence(
            words if words.endswith("?") else f"{words}.", passage.section, tag(words)
        )
        _match_patterns(sentence, rules(scheme))
        sentences.append(sentence)
    starts = [passage.start for passage in passages]
    for finding in (one for one in parsed.reading().findings if one.organ in CHEST):
        sentence = sentences[max(0, bisect_right(starts, finding.span.start) - 1)]
        for label, is_hedged in _labels_of(finding, rules(scheme)):
            sentence.add(label, is_hedged)
    return sentences


def labels_of(sentences: Iterable[LabelledSentence]) -> dict[str, Certainty]:
    """One plain statement outweighs any number of hedged ones."""
    found = [item for sentence in sentences for item in sentence.labels.items()]
    return dict(sorted(found, key=lambda item: item[1] == "present"))


def without_particulars(text: str) -> str:
    """Masks what is true of one patient only: sizes, dates, intervals and any other word with a digit."""
    text = _QUANTITY.sub(lambda match: _MARKS[match.lastgroup or ""], text)
    return _NUMBER.sub(_masked, INTERVAL.sub("[interval]", text))


def without_sizes(text: str) -> str:
    """Puts `[size]` for each size that a model wrote, since it cannot measure."""
    return _QUANTITY.sub(lambda match: "[size]" if match.lastgroup in ("size", "volume") else match[0], text)


def _masked(word: re.Match[str]) -> str:
    return word[0] if wording("name-with-a-number").search(word[0]) else "[number]"


def _labels_of(finding: Finding, scheme: dict[str, Rule]) -> Iterator[tuple[str, bool]]:
    if finding.change == "resolved":
        return
    for position, concept in enumerate(finding.concepts):
        is_a_guess = position > 0 and tag(finding.text).has("hedge")
        for label, rule in scheme.items():
            if concept in rule.concepts and not (rule.unless and rule.unless.search(finding.text)):
                yield label, finding.uncertain or is_a_guess


def _match_patterns(sentence: LabelledSentence, scheme: dict[str, Rule]) -> None:
    """For what the timeline has no words for, such as an enlarged heart. The engine still judges denial."""
    for label, rule in scheme.items():
        matches = [match for pattern in rule.patterns for match in pattern.finditer(sentence.text)]
        if not matches or (rule.unless and rule.unless.search(sentence.text)):
            continue
        for match in matches:
            if denial_of(sentence.text, match.span()):
                continue
            tags, head = tag_as_finding(sentence.text, 0, len(sentence.text), match.span())
            asserted = sort_tags(tags).tags
            if head in asserted and not asserted.has("trend", "resolved"):
                is_hedged = asserted.up_to(head).has("hedge") or bool(wording("hedge").search(sentence.text))
                sentence.add(label, is_hedged)


def chexpert_labels(report: str) -> dict[str, Certainty]:
    """The classes that the report asserts or leaves in doubt."""
    labels = labels_of(label_sentences(report, "chexpert"))
    if labels.keys() <= {"Support Devices"}:
        labels[NO_FINDING] = "present"
    return labels
