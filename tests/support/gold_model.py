"""A script that answers with the gold labels: a perfect model, seen through its prompts alone."""

import csv
import re

from radline.nlp.text.tags import tag
from support import read_jsonl


def _words(text):
    return re.findall(r"\w+", text.lower())


class GoldModel:
    def __init__(self, folder):
        with (folder / "reports.csv").open(encoding="utf-8", newline="") as file:
            reports = list(csv.DictReader(file))
        self.golds = {gold["patient_id"]: gold for gold in read_jsonl(folder / "gold.jsonl")}
        self.by_text = {report["text"]: report for report in reports}
        self.by_date = {}
        for report in reports:
            self.by_date.setdefault(report["date"], []).append(report)

    def __call__(self, request):
        if request.step == "Assignments":
            return {"assignments": self._assignments(request.findings)}
        report = self.by_text[request.reports[0]]
        gold = self.golds[report["patient_id"]]
        if request.step == "Names":
            return {"names": [group["name"] for group in gold["groups"]]}
        found = {f["evidence"][0]["start"]: self._claim(f, name) for name, f in self._labels(report)}
        advice = [f for f in gold["followups"] if f["report_id"] == report["report_id"]]
        return {
            "findings": [claim for _, claim in sorted(found.items())],
            "recommendations": [{"quote": f["text"], "kind": "imaging"} for f in advice],
        }

    def _labels(self, report):
        groups = self.golds[report["patient_id"]]["groups"]
        return [
            (g["name"], f) for g in groups for f in g["findings"] if f["report_id"] == report["report_id"]
        ]

    def _claim(self, finding, name):
        """The gold has no type, so it is the row's name less its place."""
        places = tag(name).among("side", "level", "zone", "unit", "segment")
        kind = "".join(c for at, c in enumerate(name) if not any(t.start <= at < t.end for t in places))
        kind = " ".join(
            re.split(r"[(,/]| evolving| and | with ", kind.strip().removeprefix("and "))[0].split()
        )
        return {
            "quote": finding["text"],
            "type": kind,
            "size_mm": finding["size_mm"],
            "change": finding["change"],
        }

    def _assignments(self, findings):
        dates = {date for _, date, _ in findings}
        patients = set.intersection(*({r["patient_id"] for r in self.by_date[date]} for date in dates))
        answers = []
        for number, date, text in findings:
            labels = [
                label for r in self.by_date[date] if r["patient_id"] in patients for label in self._labels(r)
            ]
            scores = [_likeness(text, f["text"]) for _, f in labels]
            best = [name for (name, _), score in zip(labels, scores, strict=True) if score == max(scores) > 0]
            answers += [{"finding": int(number), "group": name} for name in best or ["Other"]]
        return answers


def _likeness(shown, gold):
    """The check may widen a quote to its whole clause."""
    shown, gold = " ".join(_words(shown)), " ".join(_words(gold))
    return len(gold) / len(shown) if gold in shown else len(shown) / len(gold) / 2 if shown in gold else 0
