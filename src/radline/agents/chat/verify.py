"""Decides what the user gets, once a model's answer has been checked."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from radline.agents.chat.rules.conversation import RuleConversation
from radline.agents.claims.check import Checked
from radline.agents.claims.figures import dates_in, sides_in, sizes_in
from radline.agents.claims.record import Record
from radline.domain.answers import Answer, Verdict

_OPENING = re.compile(
    r"\W*(?:(?P<yes>yes)\s*(?:[^\w\s]|$)|(?P<no>no)\s*(?:[^\w\s]|$)|the reports (?:don['’]t|do not) say)",
    re.I,
)
_WITHHELD = "The model's answer was withheld, since the reports did not bear it out."
_MOST_QUOTES = 3


@dataclass
class Delivery:
    record: Record
    questions: Sequence[str]
    """The conversation's, of which the last is being answered."""
    model: str
    is_trusted: Callable[[], bool]
    has_looked: bool
    """The model used a tool."""

    def of(self, checked: Checked) -> Answer:
        """A trusted model's answer is never replaced by the rules'. Any other is held by them."""
        answer = self._standing(checked)
        if self.is_trusted():
            return answer or self._withheld(checked)
        if answer is None:
            return self.without_the_model("the reports did not bear it out")
        if not self._is_disputed(answer):
            return answer
        if self._by_rules.verdict == "unknown" and answer.verdict != "no" and self.has_looked:
            # It may have found the thing under a word that our lists lack.
            return answer.model_copy(update={"note": f"The built-in rules disagree: {self._by_rules.answer}"})
        return self._by_rules.model_copy(update={"note": f"The model disagrees: {answer.answer}"})

    def without_the_model(self, why: str) -> Answer:
        return self._by_rules.model_copy(update={"note": f"The model's answer was not used: {why}."})

    def _standing(self, checked: Checked) -> Answer | None:
        """The first sentence is the answer, and the rest mean little without it."""
        if 0 in checked.faults or not (statements := checked.standing(self.record)):
            return None
        text = " ".join(statement.text for statement in statements)
        citations = tuple(dict.fromkeys(c for statement in statements for c in statement.citations))
        if not citations and _verdict(text) not in ("no", "unknown"):
            return None
        note = f"{len(checked.faults)} sentence(s) were withheld, as unsupported." if checked.faults else None
        return Answer(answer=text, verdict=_verdict(text), citations=citations, method=self.model, note=note)

    def _withheld(self, checked: Checked) -> Answer:
        numbers = [n for sentence in checked.sentences for n in sentence.numbers if self.record.has(n)]
        citations = self.record.citations(numbers[:_MOST_QUOTES])
        text = f"{_WITHHELD} These are the sentences that it cited." if citations else _WITHHELD
        return Answer(answer=text, verdict="not_understood", citations=citations, method=self.model)

    @cached_property
    def _by_rules(self) -> Answer:
        rules = RuleConversation(self.record.tools)
        return [rules.answer(question) for question in self.questions][-1]

    def _is_disputed(self, answer: Answer) -> bool:
        ours = self._by_rules
        if ours.verdict == "not_understood":
            unplaced = self.record.chart.timeline.unplaced
            return answer.verdict == "no" and any(
                item.text in c.quote for item in unplaced for c in ours.citations
            )
        if "unknown" in (answer.verdict, ours.verdict) or (answer.verdict and ours.verdict):
            return answer.verdict != ours.verdict
        periods = {
            date[:length] for date in dates_in(ours.answer) for length in (4, 7, None)
        }  # year, month, day
        return (
            _conflict(sizes_in(answer.answer), sizes_in(ours.answer))
            or _conflict(sides_in(answer.answer), sides_in(ours.answer))
            or _conflict(dates_in(answer.answer), periods)
        )


def _conflict(one: Set[object], other: Set[object]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def _verdict(text: str) -> Verdict | None:
    """People read the text and programs read the verdict, so the one is taken from the other."""
    opening = _OPENING.match(text)
    return opening and ("yes" if opening["yes"] else "no" if opening["no"] else "unknown")
