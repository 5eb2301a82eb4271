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


def tools_for(patient):
    rows, *_ = read_case(next(CASES.glob(f"**/tuning/{patient}.case")))
    reports = [Report(**dict(zip(COLUMNS, row, strict=True))) for row in rows]
    return HistoryTools(Chart(build_timeline(reports), reports), datetime.date.today(), search_words)


def judged(label, answer):
    """To say that the reports don't say, when they do, is wrong."""
    if answer.verdict == "not_understood":
        return "abstained"
    if "unknown" in (answer.verdict, label["answer"]):
        return "right" if answer.verdict == label["answer"] else "wrong"
    words = re.findall(r"[a-z]+|\d+(?:\.\d+)?", re.sub(r"-\d\d-\d\d", "", answer.answer.lower()))
    is_cited = not label["cites"] or any(str(cited.date) in label["cites"] for cited in answer.citations)
    is_right = label["answer"] in (None, answer.verdict) and set(label["has"]) <= set(words) and is_cited
    return "right" if is_right else "wrong"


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
