"""A conversation with the rules, which keeps its subject from one question to the next."""

import re

from radline.agents.chat.rules.answering import answer_by_rules
from radline.domain.answers import Answer
from radline.history.questions.reading import Question, read_question
from radline.nlp.linking.names import name_findings
from radline.tools.history import HistoryTools


class RuleConversation:
    def __init__(self, tools: HistoryTools) -> None:
        self._tools = tools
        self._previous: Question | None = None

    def answer(self, words: str) -> Answer:
        """Each question must pass through here, whoever answers it, so that the next can lean on it."""
        question = self._read(words)
        self._previous = question if question.has_subject or question.intent == "rads" else self._previous
        return answer_by_rules(self._tools, question)

    def listing_asked_for(self, words: str) -> str | None:
        """ "summary" or "unplaced", when the words ask for the whole of either."""
        question = self._read(words)
        is_whole = question.intent == "unplaced" or (
            question.intent == "summary" and not question.has_subject
        )
        return question.intent if is_whole else None

    def _read(self, words: str) -> Question:
        """A name that a person gave a row, such as "Target 1", stands for what the row is."""
        timeline = self._tools.chart.timeline
        given = {correction.name for correction in timeline.corrections}
        for group in sorted((g for g in timeline.groups if g.name in given), key=lambda g: -len(g.name)):
            name = rf"(?:the )?(?<!\w){re.escape(group.name)}(?!\w)"
            words = re.sub(
                name, f"the {name_findings(group.findings)}".replace("\\", ""), words, flags=re.IGNORECASE
            )
        return read_question(words, self._tools.chart.days, self._previous)
