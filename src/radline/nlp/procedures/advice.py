"""Reads what a pathologist recommends."""

from collections.abc import Iterator, Sequence

from radline.domain.findings import Recommendation, Unplaced
from radline.domain.reports import Report, Span
from radline.domain.timelines import Specimen
from radline.nlp.layout.sections import Passage
from radline.nlp.procedures.results import words
from radline.nlp.procedures.specimens import own_words
from radline.nlp.recommendations import read_recommendations, unread_advice
from radline.nlp.subjects import Subjects
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import whole_organ

OPEN_RESULTS = ("non-diagnostic", "indeterminate")


def open_first(specimens: Sequence[Specimen]) -> list[Specimen]:
    """Advice is likeliest to be for a specimen that gave no diagnosis."""
    return sorted(specimens, key=lambda one: one.result not in OPEN_RESULTS)


def read_pathology_advice(
    report: Report, specimens: Sequence[Specimen]
) -> tuple[tuple[Recommendation, ...], tuple[Unplaced, ...]]:
    """And the sentences that sound like a request, and were not understood."""
    passages = [
        Passage(Sentence(span.start, span.end), kind if kind == "recommendation" else "findings")
        for kind, span in sorted(own_words(report.text), key=lambda pair: pair[1].start)
    ]
    sampled = _Sampled(report, passages, specimens)
    read = read_recommendations(report, passages, (), sampled)
    unread = (
        Unplaced(
            report_id=report.report_id,
            text=said,
            evidence=(Span(start=passage.start, end=passage.sentence.end),),
            reason="it may be advice",
            may_be="advice",
            organ=organ or next(sampled.of_the_exam(guesses=False), None),
        )
        for passage, organ in unread_advice(report, passages, read)
        if not _only_correlates(said := report.text[passage.start : passage.sentence.end])
        and not words("bench-work").search(said)
    )
    return tuple(one for one in read if _is_for_the_patient(one, read, passages)), tuple(unread)


def _is_for_the_patient(advice: Recommendation, read: list[Recommendation], passages: list[Passage]) -> bool:
    if advice.days is not None:
        return True
    is_headed = any(p.section == "recommendation" and p.start == advice.evidence[0].start for p in passages)
    if not (is_headed or tag(advice.text, words=vocabulary("advice")).among("advice", "urgent")):
        return False  # "EBUS, station 7" is a specimen's label
    if advice.kind != "imaging":
        return advice.test != "referral" or not words("bench-work").search(advice.text)
    is_beside = any(one is not advice and one.evidence == advice.evidence for one in read)
    return not (_only_correlates(advice.text) or (advice.test == "imaging" and is_beside))


def _only_correlates(sentence: str) -> bool:
    return bool(words("correlation").search(sentence)) and not words("another-exam").search(sentence)


class _Sampled(Subjects):
    """Advice that names no organ is for what was sampled."""

    def __init__(self, report: Report, passages: Sequence[Passage], specimens: Sequence[Specimen]) -> None:
        super().__init__("", report.text, passages, ())
        self._specimens, self.regions = specimens, frozenset()

    def of_the_exam(self, guesses: bool = True) -> Iterator[str]:
        yield from (whole_organ(one.organ) for one in open_first(self._specimens) if one.organ)
        yield from ["lung"] if guesses else ()
