"""Labels each sentence of a report by one of the schemes in `words`."""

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
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.lexicon import WORD, word_list

Scheme = Literal["chexpert", "ct_rate"]
Certainty = Literal["present", "uncertain"]
_MATCHED = "matched"
_DENIAL = re.compile(r"\bnot?\b", re.IGNORECASE)
"""Inside a match. To the engine, "not enlarged" is a trend: it has not grown."""
_OPENS_WITH_DENIAL = re.compile(r"no (?:(?!\b(?:but|is|are|was|were|with|chang\w+)\b)[^;])*", re.IGNORECASE)


@dataclass(frozen=True)
class Rule:
    """What earns a label; `words/chexpert.toml` explains the fields."""

    concepts: frozenset[str]
    patterns: tuple[re.Pattern[str], ...]
    unless: re.Pattern[str] | None


@dataclass
class LabelledSentence:
    text: str
    section: str
    tags: Tags
    labels: dict[str, Certainty] = field(default_factory=dict)

    def add(self, label: str, is_hedged: bool) -> None:
        if self.labels.get(label) != "present":
            self.labels[label] = "uncertain" if is_hedged else "present"


@cache
def rules(scheme: Scheme) -> dict[str, Rule]:
    return {
        label: Rule(
            frozenset(entry.get("concepts", ())),
            tuple(re.compile(pattern, re.IGNORECASE) for pattern in entry.get("patterns", ())),
            re.compile(entry["unless"], re.IGNORECASE) if "unless" in entry else None,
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
        sentence = LabelledSentence(words + "." * (not words.endswith("?")), passage.section, tag(words))
        _match_patterns(sentence, rules(scheme))
        sentences.append(sentence)
    starts = [passage.start for passage in passages]
    for finding in parsed.reading().findings:
        sentence = sentences[max(0, bisect_right(starts, finding.span.start) - 1)]
        for label, is_hedged in _labels_of(finding, rules(scheme)):
            sentence.add(label, is_hedged)
    return sentences


def labels_of(sentences: Iterable[LabelledSentence]) -> dict[str, Certainty]:
    """One plain statement outweighs any number of hedged ones."""
    found = [item for sentence in sentences for item in sentence.labels.items()]
    return dict(sorted(found, key=lambda item: item[1] == "present"))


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
            tags = _with_finding(sentence.text, match)
            head = next(t for t in tags if t.value == _MATCHED)
            asserted = sort_tags(tags).tags
            is_denied = _DENIAL.search(match[0]) or _OPENS_WITH_DENIAL.fullmatch(
                sentence.text, 0, match.start()
            )
            if head in asserted and not asserted.has("trend", "resolved") and not is_denied:
                sentence.add(
                    label, asserted.up_to(head).has("hedge") or "borderline" in sentence.text.lower()
                )


def _with_finding(text: str, match: re.Match[str]) -> Tags:
    """The sentence's tags, with the match's last word as a finding."""
    tags = tag(text)
    word = len(re.findall(WORD, text[: match.end()])) - 1
    head = Tag("finding", _MATCHED, match[0].lower(), match.end() - 1, match.end(), word, word)
    return Tags(sorted([*tags, head], key=lambda t: t.start))
