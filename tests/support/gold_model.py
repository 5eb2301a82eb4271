"""A script that answers with the gold labels: a perfect model, seen through its prompts alone."""

import csv
import re

from radline.agents.timeline.exam import papers
from radline.models.masking import without
from radline.nlp.layout.header_fields import without_personal_details
from radline.nlp.text.tags import tag
from support import read_jsonl


def _words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def _side(words):
    sides = {t.value for t in tag(words).of("side")}
    return sides.pop() if len(sides) == 1 else None


def exam_answer(request):
    """The right reply to a question of the exam, or None for any other request."""
    if request.step == "Extraction":
        paper = next((p for p in papers() if p.text == request.reports[0]), None)
        return paper and paper.model_dump(include={"findings", "recommendations"})
    answers = [answer for paper in papers() for answer in paper.findings]
    shown = [_words(text.partition(" => ")[0]) for *_, text in request.findings]
    rows = {_words(answer.quote): answer.rows for answer in answers}
    if request.step == "Assignments" and all(text in rows for text in shown):
        return {
            "assignments": [
                {"finding": n, "group": row} for n, text in enumerate(shown, 1) for row in rows[text]
            ]
        }
    return None


class GoldModel:
    def __init__(self, folder):
        with (folder / "reports.csv").open(encoding="utf-8", newline="") as file:
            self.reports = list(csv.DictReader(file))
        self.golds = {gold["patient_id"]: gold for gold in read_jsonl(folder / "gold.jsonl")}
        self.by_date = {}
        for report in self.reports:
            self.by_date.setdefault(report["date"], []).append(report)

    def __call__(self, request):
        if answer := exam_answer(request):
            return answer
        if request.step == "Summary":
            return {"paragraphs": []}  # the gold has none
        if request.step == "Assignments":
            return {"assignments": self._assignments(request.findings)}
        report, start, end = self._shown(request)
        gold = self.golds[report["patient_id"]]
        if request.step == "Names":
            return {"names": [group["name"] for group in gold["groups"]]}

        def is_shown(label):
            is_asked = "<faults>" not in request.prompt or _words(label["text"]) in faults
            return label["report_id"] == report["report_id"] and start <= _start(label) < end and is_asked

        faults = _words(request.prompt.partition("<faults>")[2].replace("\\n", " "))
        found = {}
        for group, label in self._labels(report):
            found.setdefault(_start(label), (label, []))[1].append(group)
        return {
            "findings": [_claim(*found[at]) for at in sorted(found) if is_shown(found[at][0])],
            "recommendations": [_advice(label) for label in gold["followups"] if is_shown(label)],
        }

    def _shown(self, request):
        """The first report in the prompt, and the stretch of it that is there."""
        text, date = request.reports[0], re.search(r"<report>\n(\S+)", request.prompt)[1]
        for report in self.by_date[date]:
            if without(None, without_personal_details(report["text"])) == text:
                return report, 0, len(report["text"])
        for report in self.by_date[date]:
            tail = text[-200:]
            if (at := report["text"].find(tail)) >= 0:
                return report, max(0, report["text"].find(text[:200])), at + len(tail)
        raise LookupError("no such report")

    def _labels(self, report):
        groups = self.golds[report["patient_id"]]["groups"]
        labels = [(g, f) for g in groups for f in g["findings"] if f["report_id"] == report["report_id"]]
        return sorted(labels, key=lambda label: _start(label[1]))

    def _assignments(self, findings):
        shown = [(int(number), date, text.partition(" => ")[0]) for number, date, text in findings]
        patients = set.intersection(*({r["patient_id"] for r in self.by_date[date]} for _, date, _ in shown))
        choices = [self._assigned(shown, patient) for patient in sorted(patients)]
        return max(choices, key=lambda answers: sum(one["group"] != "Other" for one in answers))

    def _assigned(self, shown, patient):
        answers, used = [], set()
        for number, date, text in shown:
            reports = [r for r in self.by_date[date] if r["patient_id"] == patient]
            labels = [(g["name"], f) for report in reports for g, f in self._labels(report)]
            # The same words may stand twice in a report, for two lesions.
            ranks = [(_likeness(text, f["text"]), (f["report_id"], _start(f)) not in used) for _, f in labels]
            best = labels[ranks.index(max(ranks))][1] if ranks and max(ranks)[0] else None
            names = [name for name, f in labels if best and _place(f) == _place(best)]
            used.add(best and _place(best))
            answers += [{"finding": number, "group": name} for name in names or ["Other"]]
        return answers


def _start(label):
    return label["evidence"][0]["start"]


def _place(label):
    return label["report_id"], _start(label)


def _claim(label, groups):
    """The gold has no type, side or place, so they come from the row's name."""
    name, text = groups[0]["name"], label["text"]
    places = tag(name).among("side", "level", "zone", "unit", "segment", "size")
    kind = "".join(c for at, c in enumerate(name) if not any(t.start <= at < t.end for t in places))
    kind = re.split(r"[(,/]| evolving| and | with ", kind.strip().removeprefix("and "))[0]
    side = _side(" ".join(group["name"] for group in groups))
    other = {"left": "right", "right": "left"}.get(side, "")
    is_corrected = any(
        _side(f["text"]) == other for f in groups[0]["findings"] if f["report_id"] < label["report_id"]
    )
    return {
        "quote": text,
        "type": " ".join(kind.split()),
        "organ": groups[0]["organ"],
        "side": side if _side(text) == side else None,
        "several": len(groups) > 1,
        "size_mm": label["size_mm"],
        "change": label["change"],
        "remarks": [{"says": "side corrected"}] if is_corrected and _side(text) == side else [],
    }


def _advice(label):
    interval = f"{label['months']:g} months" if label["months"] else ""
    return {"quote": label["text"], "kind": "imaging", "organ": label["organ"], "interval": interval}


def _likeness(shown, gold):
    """A held model's quote may be widened to its clause, and the rules cut their own."""
    shown, gold = set(_words(shown).split()), set(_words(gold).split())
    share = 2 * len(shown & gold) / (len(shown) + len(gold) or 1)
    return share if shown <= gold or gold <= shown or share >= 0.6 else 0
