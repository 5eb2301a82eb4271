"""Says how far a leading model's value is borne out by the rules."""

from radline.domain.findings import Grade, Graded
from radline.domain.reports import Span


def graded(of: Graded, theirs: object, ours: object, words: Span | None, agree: bool | None = None) -> Grade:
    """`ours` is None where the rules read nothing. `agree` is for values that need not be equal."""
    if ours is None:
        return Grade(of=of, grade="model", evidence=words)
    if theirs == ours if agree is None else agree:
        return Grade(of=of, grade="confirmed", evidence=words)
    return Grade.disputed(of, theirs or "not stated", ours, words)


def absent_by_the_rules(reading: str) -> Grade:
    return Grade.disputed("presence", None, reading)
