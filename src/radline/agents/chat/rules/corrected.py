"""Tells which of people's corrections bear on an answer."""

from radline.agents.chat.rules.asking import Asking
from radline.domain.answers import Answer
from radline.domain.corrections import Logged
from radline.history.corrections.advice import ADVICE_KINDS
from radline.history.questions.query import OF_ADVICE


def bears_on(correction: Logged, asking: Asking, answer: Answer) -> bool:
    """It changed a row that is cited or asked about, or advice or a dismissed row that the question spans."""
    query, subject = asking.query, asking.subject
    is_of_the_organ = asking.organ is None or correction.organ in (None, asking.organ)
    if correction.kind in ADVICE_KINDS:
        return is_of_the_organ and (query.ask in OF_ADVICE or bool(query.guideline))
    if correction.row_ids:
        is_of_them_all = subject and not subject.is_definite  # a count leaves out what was resected
        rows = {*asking.sentences.rows_of(*answer.citations), *(asking.exact if is_of_them_all else ())}
        return any(row.group.id in correction.row_ids for row in rows)
    is_of_another = (subject.is_definite and asking.named) or query.score or query.topics or query.treatment
    return is_of_the_organ and not is_of_another
