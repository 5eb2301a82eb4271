"""The check on an LLM's answer."""

import re
from collections.abc import Sequence, Set

from radline.agents.chat.agent import Move
from radline.domain.answers import Answer, Statement, Verdict
from radline.domain.errors import StepError
from radline.nlp.text.quantities import MONTH, lengths_mm, month_number
from radline.nlp.text.tags import Tag, tag

_OPENING = re.compile(r"\W*(yes|no)\s*(?:[^\w\s]|$)", re.IGNORECASE)
_ON_A_DATE = re.compile(r"(?: \(\w+\))? on (\d{4}-\d\d-\d\d)")
_MONTH_AND_YEAR = re.compile(
    rf"\b(?:(\d\d?)\w{{0,2}} )?({MONTH})\.? (?:(\d\d?)\w{{0,2}},? )?(\d{{4}})", re.IGNORECASE
)


def checked_answer(move: Move, evidence: Sequence[Statement], question: str, method: str) -> Answer:
    """Each citation must be evidence that a tool gave, and must hold each size, date and side claimed."""
    if not all(1 <= number <= len(evidence) for number in move.evidence):
        raise StepError("it cited evidence that does not exist")
    cited = [evidence[number - 1] for number in move.evidence]
    if not move.text.strip() or not (cited or move.verdict == "unknown"):
        raise StepError("it gave no answer with evidence")
    citations = tuple(dict.fromkeys(c for statement in cited for c in statement.citations))
    support = " ".join([*(s.text for s in cited), *(f"{c.date} {c.quote}" for c in citations)])
    if not _sizes(move.text) <= _sizes(support):
        raise StepError("it gave a size that its evidence lacks")
    known = _dates(f"{support} {question}")
    if not all(any(date.startswith(claimed) for date in known) for claimed in _dates(move.text)):
        raise StepError("it gave a date that its evidence lacks")
    stated = {(size, str(c.date)) for c in citations for size in _sizes(c.quote)}
    if not _dated_sizes(move.text) <= stated | _dated_sizes(support):
        raise StepError("it gave a size under another exam's date")
    if not _sides(move.text) <= _sides(f"{support} {question}"):
        raise StepError("it gave a side that its evidence lacks")
    return Answer(answer=move.text, verdict=_verdict(move), citations=citations, method=method)


def settle(answer: Answer, by_rules: Answer, has_looked_further: bool) -> Answer:
    """A cited answer may still be wrong. If the rules dispute it they lead, and both answers are shown."""
    if not _is_disputed(answer, by_rules):
        return answer
    if by_rules.verdict == "unknown" and answer.verdict != "no" and has_looked_further:
        # It may have found the thing under a word that our lists lack.
        return answer.model_copy(update={"note": f"The built-in rules disagree: {by_rules.answer}"})
    return by_rules.model_copy(update={"note": f"The model disagrees: {answer.answer}"})


def _is_disputed(answer: Answer, by_rules: Answer) -> bool:
    if by_rules.verdict == "not_understood":
        return False
    if "unknown" in (answer.verdict, by_rules.verdict) or (answer.verdict and by_rules.verdict):
        return answer.verdict != by_rules.verdict
    said, ours = answer.answer, by_rules.answer
    our_periods = {date[:length] for date in _dates(ours) for length in (4, 7, None)}  # year, month, day
    return (
        _conflict(_sizes(said), _sizes(ours))
        or _conflict(_sides(said), _sides(ours))
        or _conflict(_dates(said), our_periods)
    )


def _conflict(one: Set[object], other: Set[object]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def _verdict(move: Move) -> Verdict | None:
    """People read the text and programs read the verdict, so the two must say the same."""
    opening = _OPENING.match(move.text)
    if not opening:
        return None if move.verdict == "open" else move.verdict
    said: Verdict = "yes" if opening[1].lower() == "yes" else "no"
    if move.verdict not in (said, "open"):
        raise StepError("it contradicted its own verdict")
    return said


def _dated_sizes(text: str) -> set[tuple[float, str]]:
    return {
        (mm, dated[1])
        for size in tag(text).of("size")
        if (dated := _ON_A_DATE.match(text, size.end))
        for mm in _lengths(size)
    }


def _sizes(text: str) -> set[float]:
    return {mm for size in tag(text).of("size") for mm in _lengths(size)}


def _lengths(size: Tag) -> set[float]:
    return {round(mm, 1) for mm in lengths_mm(size.text)}


def _sides(text: str) -> set[str]:
    return {side.value for side in tag(text).of("side", "left", "right")}


def _dates(text: str) -> set[str]:
    """As much of YYYY-MM-DD as each date gives. One in digits and slashes must be quoted as it is."""
    named = {
        f"{year}-{month_number(month):02}{f'-{int(lead or day):02}' if lead or day else ''}"
        for lead, month, day, year in _MONTH_AND_YEAR.findall(text)
    }
    rest = _MONTH_AND_YEAR.sub(" ", text)
    return named | set(re.findall(r"\b\d\d?/\d\d?/\d{2,4}\b|\b(?:19|20)\d\d(?:-\d\d){0,2}\b", rest))
