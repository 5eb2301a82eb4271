"""Tells what kind of result a pathologist's sentence gives."""

from radline.domain.timelines import Result
from radline.nlp.attributes.patterns import listed
from radline.nlp.words.screening import Phrases

RESULTS: tuple[Result, ...] = ("malignant", "indeterminate", "non-diagnostic", "benign", "negative", "other")
"""In one specimen, each outranks those after it."""
_REACH = 150
"""In characters: how far from a disease the words that deny or doubt it may stand."""


def words(*keys: str) -> Phrases:
    return listed("pathology", *keys, package=__package__)


def result_of(sentence: str) -> Result:
    found: set[Result] = set()
    for result in RESULTS[:-1]:
        for match in words("results", result).finditer(sentence):
            found.add(
                _as_stated(result, sentence[: match.start()][-_REACH:], sentence[match.end() :][:_REACH])
            )
    return min(found, key=RESULTS.index, default="other")


def is_stated(sentence: str, start: int, end: int) -> bool:
    """Whether these words are neither denied nor recalled from an earlier report."""
    return _as_stated("benign", sentence[:start][-_REACH:], sentence[end:][:_REACH]) == "benign"


def _as_stated(result: Result, lead: str, rest: str) -> Result:
    if result in ("non-diagnostic", "negative"):
        return result
    lead = lead.rpartition(";")[2]
    lead = lead[max((turn.start() for turn in words("stance", "turn").finditer(lead)), default=0) :]
    if words("stance", "recalled").search(lead):
        return "other"
    is_doubted = words("stance", "doubted-before").search(lead) or words("stance", "doubted-after").match(
        rest
    )
    # The "not" of "does not exclude" denies nothing.
    denials = words("stance", "doubted-before").sub("", lead)
    last = denials.rpartition(",")[2]
    denials = denials if words("stance", "listing").search(last + rest) else last
    if words("stance", "denied-before").search(denials) or words("stance", "denied-after").match(rest):
        return "other" if result == "benign" else "negative"
    return "indeterminate" if is_doubted and result == "malignant" else result
