"""Reads advice of further imaging, a biopsy or a referral."""

import re
from collections.abc import Iterable, Iterator, Sequence

from radline.domain.findings import AdviceKind, Finding, Recommendation
from radline.domain.reports import Report
from radline.nlp.advice import KINDS, Advice
from radline.nlp.layout.sections import Passage
from radline.nlp.linking.groups import is_focal
from radline.nlp.subjects import Subjects
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.patterns import one_of, whole_words
from radline.nlp.words.profiles import whole_organ

_REPLACES, _ADDS = (whole_words("advice", name) for name in ("replaces", "adds"))
_MAY_ASK = re.compile(rf"{whole_words('request', 'asks').pattern}|\b{one_of('request', 'period')}")
"""For text in lower case, in which it is several times as fast."""


def read_recommendations(
    report: Report, passages: list[Passage], findings: Iterable[Finding], subjects: Subjects | None = None
) -> list[Recommendation]:
    """An addendum wins: it may take an organ's advice back, or give other advice in its place."""
    found: list[Recommendation] = []
    subjects = subjects or Subjects(report.exam, report.text, passages, findings)
    added: list[Recommendation] = []
    is_revised = False
    for passage in sorted(passages, key=lambda passage: passage.section == "addendum"):
        if passage.section in ("context", "footer"):
            continue
        advice = Advice(report, passage, subjects)
        given = list(advice.recommendations(KINDS)) if advice.gives_advice() else []
        if passage.section == "addendum":
            is_revised = is_revised or advice.says(_REPLACES)
            overruled = advice.overruled(given, is_revised and not advice.says(_ADDS))
            found = [old for old in found if (old.kind, old.organ) not in overruled]
        (added if passage.section == "addendum" else found).extend(given)
    return _without_vague(found + added)


def _without_vague(advice: list[Recommendation]) -> list[Recommendation]:
    """A bare "follow-up is advised" adds nothing to a named test of the same organ."""

    def is_vague(one: Recommendation) -> bool:
        return one.test == "imaging" and one.days is None and not one.urgent

    named = {one.organ for one in advice if one.kind == "imaging" and not is_vague(one)}
    return [one for one in advice if not (is_vague(one) and named and one.known_organ in (*named, None))]


def unread_advice(
    report: Report,
    passages: list[Passage],
    recommendations: Iterable[Recommendation],
    findings: Sequence[Finding] = (),
) -> list[tuple[Passage, str | None]]:
    """The sentences that sound like a request and were not read as one, each with its organ if that is plain.

    Advice that is denied, rejected, past, quoted or only clinical was understood, so it is not among them.
    """
    read = {advice.evidence[0].start for advice in recommendations}
    subjects = Subjects(report.exam, report.text, passages, ())
    return [
        (passage, _organ_of(passage, subjects, findings))
        for passage in passages
        if passage.section not in ("context", "footer")
        and passage.sentence.start not in read
        and _may_ask(report.text, passage)
        and Advice(report, passage, subjects).is_unread()
    ]


def _organ_of(passage: Passage, subjects: Subjects, findings: Sequence[Finding]) -> str | None:
    """The one that it names, or else the only one in which the report has a lesion."""
    start, end = passage.sentence.start, passage.sentence.end
    organs = set(subjects.named(start, end, start)) or {whole_organ(f.organ) for f in findings if is_focal(f)}
    return organs.pop() if len(organs) == 1 else None


def _may_ask(text: str, passage: Passage) -> bool:
    """A quick look. A test's name may ask for it with no other word."""
    start, end = passage.sentence.start, passage.sentence.end
    if passage.section == "recommendation" or _MAY_ASK.search(text[start:end].lower()):
        return True
    return bool(tag(text, start, end, vocabulary("advice")).among(*KINDS, "advice"))


def read_claimed_advice(
    report: Report, passage: Passage, kind: AdviceKind, subjects: Subjects
) -> Iterator[Recommendation]:
    """A model says that this is advice. It needs no cue that we know, but must name a test to come."""
    advice = Advice(report, passage, subjects)
    if passage.section not in ("context", "footer") and not advice.words.has("guideline", "definition"):
        yield from advice.recommendations([kind])
