"""Scores the answers that the rules give in conversations about the tuning cases.

Usage: conversations.py benchmarks/cases/conversations/*.jsonl
"""

import datetime
import json
import re
import sys
from collections import Counter
from pathlib import Path

from compile_cases import read_case

from radline import Report, build_timeline
from radline.agents.chat.rules.conversation import RuleConversation
from radline.history.chart import Chart
from radline.tools.history import HistoryTools
from radline.tools.search import search_words

CASES = Path(__file__).parent / "cases"
COLUMNS = ("patient_id", "report_id", "date", "exam", "text")
MOST_CHARACTERS, MOST_REPORTS, MOST_SIZES = 500, 4, 6
NUMBER = re.compile(r"\d*\.?\d+")
CENTIMETRES = re.compile(r"[\d.]+(?: ?[x×] ?[\d.]+)* ?cm\b")


def tools_for(patient):
    rows, *_ = read_case(next(CASES.glob(f"**/tuning/{patient}.case")))
    reports = [Report(**dict(zip(COLUMNS, row, strict=True))) for row in rows]
    return HistoryTools(Chart(build_timeline(reports), reports), datetime.date.today(), search_words)


def figures(text):
    """The words and numbers of an answer, with lengths in millimetres and dates as years."""
    text = re.sub(r"\b\d\d? [A-Z][a-z]{2} (?=\d{4})", "", text).lower()
    text = CENTIMETRES.sub(
        lambda cm: " x ".join(f"{10 * float(n):g}" for n in NUMBER.findall(cm[0])) + " mm", text
    )
    return {*re.findall("[a-z]+", text), *(f"{float(n):g}" for n in NUMBER.findall(text))}, text


def judged(label, answer):
    """To say that the reports don't say, when they do, is wrong. So is an answer that pastes the history."""
    if answer.verdict == "not_understood":
        return "abstained"
    if "unknown" in (answer.verdict, label["answer"]):
        return "right" if answer.verdict == label["answer"] else "wrong"
    words, text = figures(answer.answer)
    dates = {str(cited.date) for cited in answer.citations}
    checks = (
        label["answer"] in (None, answer.verdict),
        words.issuperset(token.lower() for token in label["has"]),
        not label["cites"] or dates.intersection(label["cites"]),
        len(answer.answer) <= MOST_CHARACTERS,
        len(dates) <= MOST_REPORTS,
        len(set(re.findall(r"([\d.]+) ?mm\b", text))) <= MOST_SIZES,
    )
    return "right" if all(checks) else "wrong"


def score(path):
    """The share of answers that are right, abstained and wrong."""
    labels = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    tools = {patient: tools_for(patient) for patient in {label["patient_id"] for label in labels}}
    chats = {label["conversation"]: RuleConversation(tools[label["patient_id"]]) for label in labels}
    counts = Counter(
        judged(label, chats[label["conversation"]].answer(label["question"])) for label in labels
    )
    return {outcome: round(counts[outcome] / len(labels), 3) for outcome in ("right", "abstained", "wrong")}


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, json.dumps(score(name)))
