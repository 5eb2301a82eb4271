"""Reads stated scores, such as LI-RADS 5 or a partial response, and ties each to its lesion."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from radline.domain.findings import Finding, Score
from radline.domain.reports import Span
from radline.nlp.attributes.patterns import cue, is_past
from radline.nlp.attributes.setting import Setting
from radline.nlp.layout.sections import read_passages
from radline.nlp.linking.geometry import agreement
from radline.nlp.linking.groups import is_focal
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import any_of
from radline.nlp.words.profiles import whole_organ
from radline.nlp.words.screening import Phrases

_IS = (
    r"[®™]?(?:[\s(,]{0,3}v?(?:ersion\s)?(?:20\d\d|[12]\.[01]|(?<=v)2)\)?)?"
    r"(?:[\s:=(-]{0,4}(?:category|cat\.?|score|assessment|class(?:ification)?|type|grade|final|overall"
    r"|is|of|now|remains)){0,3}[\s:=(-]{0,6}"
    r"(?:\[(?=[^]/|,]{1,30}]))?"  # a template's filled field, and not its list of choices
)
_VALUE_ENDS = r"(?![^\W_]|\.\d|\s?[mc]m\b)"
_LEGEND_VALUES = 3
"""So many categories of one scheme in a row, with no place named, are its legend."""


@dataclass(frozen=True, eq=False)
class Scheme:
    """scores.toml explains the fields."""

    name: str
    hints: tuple[str, ...]
    pattern: Phrases
    organs: tuple[str, ...]
    of_exam: bool
    of_patient: bool
    keeps_case: bool
    spellings: dict[str, str]

    def value(self, match: re.Match[str]) -> str:
        written = re.sub(r"[\s,:-]", "", match[match.lastindex or 0])
        return written if self.keeps_case else self.spellings.get(written.lower(), written.upper())

    def grades(self, finding: Finding) -> bool:
        if not self.organs:
            is_lesion = is_focal(finding) or finding.organ == "node" or finding.size_mm is not None
            return is_lesion and finding.organ != "device" and not cue("incidental").search(finding.type)
        if whole_organ(finding.organ) not in self.organs:
            return False
        return is_focal(finding) or finding.size_mm is not None

    def may_grade(self, finding: Finding) -> bool:
        """A score inside a finding's own words is evidence enough that it is a lesion."""
        return self.grades(finding) or (finding.organ != "lung" and finding.organ in self.organs)


@dataclass(frozen=True)
class _Stated:
    scheme: Scheme
    value: str
    start: int
    end: int
    at: int
    """Its passage."""


@cache
def schemes() -> list[Scheme]:
    return [
        Scheme(
            name,
            tuple(entry["hints"]),
            any_of((pattern.replace("{is}", _IS) for pattern in entry["patterns"]), after=_VALUE_ENDS),
            tuple(entry.get("organs", ())),
            entry.get("of_exam", False),
            entry.get("of_patient", False),
            entry.get("keeps_case", False),
            entry.get("spellings", {}),
        )
        for name, entry in word_list("scores", __package__).items()
    ]


def read_scores(setting: Setting) -> dict[int, tuple[Score, ...]]:
    """By finding. Each has at most one value of a scheme, the first that is stated."""
    scores: dict[int, dict[str, Score]] = {}
    for scheme in schemes():
        if not setting.has(scheme.hints):
            continue
        stated = list(_stated(setting, scheme))
        per_section = Counter(setting.passages[one.at].section for one in stated)
        for one in stated:
            is_per_lesion = per_section[setting.passages[one.at].section] > 1
            for index in _owners(setting, one, is_per_lesion):
                scores.setdefault(index, {}).setdefault(scheme.name, Score(name=scheme.name, value=one.value))
    return {index: tuple(found.values()) for index, found in scores.items()}


def read_score(text: str) -> Score | None:
    """Of words that are a score and nothing else, in any case."""
    for scheme in schemes():
        if match := scheme.pattern.fullmatch(text) or scheme.pattern.fullmatch(text.upper()):
            return Score(name=scheme.name, value=scheme.value(match))
    return None


def stated_scores(
    text: str, findings: Sequence[Finding], among: Iterable[Scheme]
) -> Iterator[tuple[Scheme, str, Span]]:
    """Each value that a report gives, of a finding or not, with its sentence. An addendum's stand alone."""
    bare = Setting(text, (), ())
    for scheme in (one for one in among if bare.has(one.hints) and one.pattern.search(text)):
        setting = Setting(text, read_passages(text), findings)
        stated = [(one.value, setting.passages[one.at]) for one in _stated(setting, scheme)]
        amended = [pair for pair in stated if pair[1].section == "addendum" and scheme.of_exam]
        for value, passage in dict(amended[-1:] or stated).items():
            yield scheme, value, Span(start=passage.start, end=passage.sentence.end)


def _stated(setting: Setting, scheme: Scheme) -> Iterator[_Stated]:
    """The values that the report gives its patient today."""
    found = [
        _Stated(scheme, scheme.value(match), *match.span(), at)
        for match in scheme.pattern.finditer(setting.text)
        if (at := setting.passage_at(match.end())) is not None
    ]
    legend = _legend(setting, found)
    for one in found:
        lead, rest = setting.around(one.at, one.start, one.end)
        is_unasserted = cue("unasserted").search(lead[-80:]) or cue("unmet").match(rest)
        if not (one in legend or is_unasserted or cue("definition").match(rest) or is_past(lead, rest)):
            yield one


def _legend(setting: Setting, stated: list[_Stated]) -> set[_Stated]:
    runs: list[list[_Stated]] = []
    for one in stated:
        if _describes_a_lesion(setting, one.at):
            continue
        if runs and one.at - runs[-1][-1].at <= 1:
            runs[-1].append(one)
        else:
            runs.append([one])
    legend: set[_Stated] = set()
    for run in runs:
        is_titled = cue("legend").search(setting.around(run[0].at, run[0].start, run[0].start)[0])
        if is_titled or len({one.value for one in run}) >= _LEGEND_VALUES:
            legend.update(run)
    return legend


def _describes_a_lesion(setting: Setting, at: int) -> bool:
    findings = (setting.findings[index] for index in setting.inside[at])
    return any(f.size_mm or f.place.sites or f.place.structures for f in findings)


def _owners(setting: Setting, stated: _Stated, is_per_lesion: bool) -> list[int]:
    scheme, at = stated.scheme, stated.at
    beside = [index for index in setting.inside[at] if scheme.grades(setting.findings[index])]
    if scheme.of_exam and len(beside) > 1 and not is_per_lesion:
        return []  # it sums them up
    if scheme.of_patient and not _is_said_of_a_lesion(setting, stated, is_per_lesion):
        return []
    for fits in (scheme.grades, scheme.may_grade):
        if (owner := setting.nearest(at, stated.start, fits)) is not None:
            return [owner]
    sentence = setting.passages[at].sentence
    ends_an_item = at > 0 and setting.passages[at - 1].sentence.is_item and not sentence.opens_line
    may_lean = not scheme.of_exam or is_per_lesion or (ends_an_item and bool(scheme.organs))
    if may_lean and (owner := setting.antecedent(at, scheme.grades)) is not None:
        return [owner]
    return [] if is_per_lesion or scheme.of_patient else _only_lesion(setting, stated)


def _is_said_of_a_lesion(setting: Setting, stated: _Stated, is_per_lesion: bool) -> bool:
    """As in "partial response of the mass" and "the mass is 18 mm, a partial response", and in a list that
    gives each lesion its own. In "progressive disease, with growth of the mass", it is only evidence."""
    passage = setting.passages[stated.at]
    if cue("overall").search(setting.text, passage.start, passage.sentence.end):
        return False
    if all(setting.findings[index].span.start < passage.start for index in setting.inside[stated.at]):
        return is_per_lesion and passage.section == "findings"
    if cue("of").match(setting.text, stated.end):
        rest = tag(setting.text, stated.end, passage.sentence.end)
        return not rest.up_to(rest.first("finding")).among("conjunction", "except")
    lead = tag(setting.text, passage.sentence.start, stated.start)
    return bool(lead.among("finding", "size"))


def _only_lesion(setting: Setting, stated: _Stated) -> list[int]:
    """The mentions of the exam's one lesion. Of an organ's lesions, the impression may single one out."""
    lesions = {index: f for index, f in enumerate(setting.findings) if stated.scheme.grades(f)}
    summed_up = [index for index, finding in lesions.items() if finding.section == "impression"]
    described = [index for index in lesions if index not in summed_up]
    if stated.scheme.organs and len(described) > 1:
        described = []
    mentions = [lesions[index] for index in (*described, *summed_up)]
    if not mentions or len(described) > 1 or len(summed_up) > 1 or any(f.plural for f in mentions):
        return []
    first, last = mentions[0], mentions[-1]
    if first.organ != last.organ or agreement(first.place.sites, last.place.sites) < 0:
        return []
    return [*described, *summed_up] if setting.may_be_about(stated.at, last) else []
