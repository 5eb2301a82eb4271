"""A summary that a trusted model writes. It is checked like an answer, and for what it leaves out."""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel

from radline.agents.asking import ask
from radline.agents.claims.check import ClaimChecker
from radline.agents.claims.record import Record
from radline.agents.prompting import fenced
from radline.domain.answers import Statement
from radline.domain.dates import day
from radline.domain.errors import UnusableReplyError
from radline.history.narrative import corrections_note, unplaced_note
from radline.history.overview import Overview
from radline.history.summary import essentials
from radline.history.summary.loose_ends import shortfalls
from radline.history.summary.stated import verdict
from radline.models.llm import Llm
from radline.prompts import prompt
from radline.tools.history import HistoryTools

_MOST_PARAGRAPHS = 6


class Summary(BaseModel):
    paragraphs: list[str]


def written_summary(llm: Llm, tools: HistoryTools) -> list[Statement]:
    """What still fails after a second try is withheld, and what it still omits is added in our words."""
    overview = Overview(tools.chart)
    record, facts = Record(tools), essentials(overview)
    if stated := verdict(tools.chart):
        words = f"The report of {day(stated.exam.date)} states {' and '.join(stated.words)}."
        facts.insert(0, Statement(text=words, citations=tuple(stated.citations)))
    worked = record.lines([*tools.list_findings(), *tools.list_recommendations()])
    given = f"{fenced('findings', worked)}\n{fenced('essentials', record.lines(facts))}"
    messages: list[BaseMessage] = [
        SystemMessage(prompt("summary")),
        HumanMessage(f"{record.shown(llm, given)}\n{given}"),
    ]
    checker = ClaimChecker(llm, record, f"{worked}\n{record.lines(facts)}", "Summarise the reports.")
    for _ in range(2):
        reply = ask(llm, messages, Summary, _MOST_PARAGRAPHS)
        checked = checker.check("\n\n".join(reply.paragraphs), facts)
        if not (checked.faults or checked.omitted):
            break
        messages += [AIMessage(reply.model_dump_json()), HumanMessage(checked.feedback(record))]
    if 0 in checked.faults or not checked.sentences:
        raise UnusableReplyError("its opening sentence did not pass the check")
    corrected = corrections_note(tools.chart.timeline)
    notes = filter(None, (unplaced_note(tools.chart), Statement(text=corrected) if corrected else None))
    # In our words, so that a guideline's arithmetic cannot pass for the radiologist's.
    added = (*checked.omitted, *shortfalls(tools.chart, overview.follow_ups), *notes)
    last = {"paragraph": checked.sentences[-1].paragraph + 1}
    return [*checked.standing(record), *(one.model_copy(update=last) for one in added)]
