"""A conversation with the rules, which keeps its subject and its last answer from turn to turn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from radline.agents.chat.rules.answering import answer_by_rules
from radline.agents.chat.rules.asking import Asking
from radline.agents.chat.rules.corrected import bears_on
from radline.domain.answers import Answer
from radline.history.narrative import corrections_note
from radline.history.questions.context import Turn, readings
from radline.history.questions.kinds import SAME
from radline.history.questions.mentions import Sentences
from radline.history.questions.parsing import parse
from radline.history.questions.query import OF_ADVICE, Query, Subject
from radline.history.questions.spelling import uses
from radline.history.questions.subjects import fits
from radline.tools.history import HistoryTools

_ASKING = r"(?:what|how|which|where|when|why|was|were|is|are|did|do|has|have|had|does|remind|any\w*)\b"
_PART = re.compile(
    rf""".+?(?: [?!;]+ | (?<!\bvs)\.(?=\ |$) | \ [-–—]\ (?=\S+\ \S+\ \S|{_ASKING}) | :\  | $
        | ,\ (?:and\ |so\ |but\ )?(?={_ASKING}\S*\ \w+\ \w|any\ \w)
        | \ and\ (?=(?:how|what|where)\ \w+\ \w))""",
    re.IGNORECASE | re.VERBOSE,
)
"""A sentence, or a clause before one that asks."""
_MOST_PARTS = 4


class RuleConversation:
    def __init__(self, tools: HistoryTools) -> None:
        self._tools, self._sentences = tools, Sentences(tools.chart)
        self._previous: Turn | None = None
        self._signs = frozenset[str]()
        """What the last answer adds to the next question's."""
        self._asked: list[Asking] = []
        """The questions that the last message was parsed into."""

    def answer(self, words: str) -> Answer:
        """Each question must pass through here, whoever answers it, so that the next can lean on it."""
        before, tried, self._asked = self._previous, [], []
        for parts in self._partings(words):
            self._previous = before
            tried.append((self._answer(parts[-_MOST_PARTS:]), self._previous))
            if tried[-1][0].verdict != "not_understood":
                break
        answer, self._previous = tried[0 if tried[-1][0].verdict == "not_understood" else -1]
        self._signs = frozenset(["after-a-miss"] if answer.verdict == "not_understood" else [])
        return answer

    def corrections_note(self, answer: Answer) -> str | None:
        """Names the corrections that bear on an answer to the last question, the rules' or a model's."""
        timeline = self._tools.chart.timeline
        return corrections_note(timeline, lambda one: any(bears_on(one, a, answer) for a in self._asked))

    def _partings(self, words: str) -> Iterator[list[Query]]:
        """Ways to split a message: into sentences, then with a preamble, as in "hip pain, any met?"."""
        parts = self._parts(words)
        opening, comma, rest = parts[-1].text.rpartition(", ")
        preamble, question = self._read(opening), self._read(rest)
        is_apart = comma and question.subject and not (preamble.form or preamble.left_over)
        if not (is_apart and preamble.topics and question.subject.head):
            yield parts
        if is_apart and not any(time.period or time.exam for time in preamble.times):
            yield [*parts[:-1], preamble, question]

    def _answer(self, parts: list[Query]) -> Answer:
        questions = [part for part in parts if _asks(part)]
        if not questions or parts[-1].text.endswith("?") or not questions[-1].text.endswith("?"):
            questions.append(parts[-1])
        answers, barred = [], [w for part in parts if "exclusion" in part.signs for w in part.left_over]
        for part in parts[: parts.index(questions[-1]) + 1]:
            if part in questions:
                answers.append(self._turn(replace(part, left_over=(*part.left_over, *barred))))
            else:
                self._note(part)
        return _joined(answers)

    def listing_asked_for(self, words: str) -> str | None:
        """ "summary" or "unplaced", when the words ask for the whole of either."""
        query = self._parts(words)[-1]
        is_whole = query.ask == "unplaced" or (query.ask == "summary" and not query.subject)
        return query.ask if is_whole else None

    def _parts(self, words: str) -> list[Query]:
        """One for each sentence that says something."""
        queries = [self._read(part) for part in _PART.findall(" ".join(words.split()))]
        queries = [q for q in queries if q != Query(q.text, signs=q.signs)] or [Query(words)]
        is_a_prod = queries[1:] and queries[-1] == Query(queries[-1].text, "open")  # "any advice? What?"
        return queries[:-1] if is_a_prod else queries

    def _read(self, words: str) -> Query:
        """A name that a person gave a row, such as "Target 1", stands for that row."""
        chart, ids = self._tools.chart, []
        given = {correction.name for correction in chart.timeline.corrections}
        for group in sorted(
            (g for g in chart.timeline.groups if g.name in given), key=lambda g: -len(g.name)
        ):
            words, count = re.subn(rf"(?:the )?(?<!\w){re.escape(group.name)}(?!\w)", "it", words, flags=re.I)
            ids += [group.id] if count else []
        query = parse(words, chart.days, self._is_reported)
        if query.rival is not None and ids:
            return replace(query, left_over=(*query.left_over, "than"))
        return replace(query, subject=replace(query.subject, row_ids=tuple(ids)))

    def _note(self, query: Query) -> None:
        """A sentence that only sets the scene gives the next its subject, and no more than its findings."""
        if query.quality is not None and query.quality.head and not query.subject.head:
            query = replace(query, subject=query.quality, quality=None)  # "the letter mentions a cyst"
        subject = query.subject
        subject = subject.without(self._idle(subject) if subject.head else self._unreported(subject))
        if subject.stand_in == "anything" and (subject.sites or subject.place.sites):
            subject = replace(subject, stand_in="one")  # "there was something on an adrenal"
        is_unplaced = Subject(query.text).head and not (subject.head or query.ask in OF_ADVICE)
        is_dated = any(time.period for time in query.times)
        if subject.stand_in == "anything" or is_unplaced:
            self._previous = Turn(Query(query.text), Subject(), is_lost=True)
        elif (
            subject.head
            or subject.organ
            or subject.stand_in == "one"
            or subject.picks
            or query.ask
            or is_dated
        ):
            query = readings(replace(query, subject=subject), self._previous)[0]
            subject = replace(query.subject, article="the")
            self._previous = Turn(replace(query, subject=subject), subject, is_a_scene=True)

    def _idle(self, subject: Subject) -> Sequence[str]:
        """Its words that describe no row of its kind, as those of "a sweet lady with a cyst" do not."""
        missing = (fit.missing for fit in fits(self._tools.chart, subject) if fit.kind == SAME)
        fewest = min(missing, key=len, default=subject.words)
        text = subject.text.split()
        beside = text[max(0, len(subject.text[: subject.head.start].split()) - 1)] if subject.head else ""
        return [word for word in subject.words if word in fewest or word != beside]

    def _unreported(self, subject: Subject) -> list[str]:
        return [word for word in subject.words if not self._is_reported(word)]

    def _is_reported(self, word: str) -> bool:
        return any(uses(text, word) for text in self._tools.chart.texts.values())

    def _turn(self, query: Query) -> Answer:
        tried = []
        for reading in readings(query, self._previous):
            asking = Asking(self._tools, self._sentences, replace(reading, signs=reading.signs | self._signs))
            tried.append((asking, answer_by_rules(asking)))
            if tried[-1][1].verdict != "not_understood" or asking.named:
                break
        asking, answer = tried[0 if tried[-1][1].verdict == "not_understood" else -1]
        self._asked.append(asking)
        if asking.subject.tags or not query.topics:
            self._previous = self._remembered(asking, answer)
        return answer

    def _remembered(self, asking: Asking, answer: Answer) -> Turn:
        cited, subject = {(c.report_id, c.start) for c in answer.citations}, asking.subject
        named = dict.fromkeys(asking.named)
        rows = [row for row in named if any((f.report_id, f.span.start) in cited for f in row.group.findings)]
        if not named and answer.verdict in (None, "yes") and asking.query.ask not in OF_ADVICE:
            rows = [*owners] if len(owners := self._sentences.rows_of(*answer.citations)) == 1 else []
        if is_ambiguous := answer.verdict == "not_understood" and len(named) > 1:
            rows = []
        is_about = answer.verdict != "not_understood" or (rows and asking.query.form != "date")
        days = tuple(sorted({c.date for c in answer.citations})) if is_about else ()
        is_sought = asking.query.form in ("open", "which") and asking.query.ask not in OF_ADVICE
        is_sought = is_sought and not (subject.row_ids or (subject.head and not asking.query.ask))
        is_unsettled = (
            asking.query.left_over and subject.head and not subject.stand_in and len(asking.exact) != 1
        )
        is_stray = (
            asking.query.ask in OF_ADVICE or len(subject.words) > 2 or "patient" in asking.query.signs
        ) or (asking.query.form == "which" and len(asking.query.text.split()) == 2)  # no name of a finding
        is_unnamed = subject.words and not (subject.head or subject.row_ids or rows)
        is_a_test = asking.query.ask in OF_ADVICE and is_unnamed and not (subject.tags or asking.exact)
        if is_a_test or (answer.verdict == "not_understood" and is_stray and not subject.tags):
            subject = Subject()
        elif answer.verdict == "not_understood" and (is_sought or is_unsettled or is_unnamed):
            return Turn(asking.query, Subject(), is_lost=True)
        if asking.query.ask == "recurred" and not rows and answer.verdict != "no":
            return Turn(asking.query, Subject(), is_lost=True)  # what came back is not what was removed
        is_denied = (
            answer.verdict == "no" and asking.query.ask is None and not (subject.is_definite or asking.exact)
        )
        if self._previous and self._previous.rows and is_denied:
            return Turn(asking.query, self._previous.subject, self._previous.rows, days, is_denied=True)
        if self._previous and not (subject or rows or subject.stand_in):
            before = self._previous
            is_lost = before.is_lost and asking.query.ask in OF_ADVICE
            return Turn(asking.query, before.subject, before.rows, days, is_lost=is_lost)
        # A word that no report has would stop every later question too. Their answers name the row.
        return Turn(
            asking.query,
            subject.without(self._unreported(subject) if subject.head else ()),
            tuple(rows),
            days,
            is_lost=is_ambiguous,
        )


def _asks(query: Query) -> bool:
    """Whether a sentence before the last is a question too, or only sets the scene."""
    is_asked = query.text.endswith("?") or re.match(rf"(?:so |and )?{_ASKING}", query.text)
    is_a_clause = re.fullmatch(r"when (?:he|she|they|we|it|the|this) .*,", query.text)
    return bool(is_asked and query.form and not is_a_clause)


def _joined(answers: list[Answer]) -> Answer:
    """One answer to several questions. It has a verdict only if one of them alone asks for it."""
    if unsure := [answer for answer in answers if answer.verdict in ("not_understood", "unknown")]:
        return unsure[0]
    verdicts = {answer.verdict for answer in answers} - {None}
    return Answer(
        answer=" ".join(dict.fromkeys(answer.answer for answer in answers)),
        verdict=verdicts.pop() if len(verdicts) == 1 else None,
        citations=tuple(dict.fromkeys(citation for answer in answers for citation in answer.citations)),
    )
