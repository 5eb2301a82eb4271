"""Fleischner and BTS, for lung nodules that are found outside screening."""

import math
from typing import NamedTuple

from radline.domain.guidelines import NoduleGuideline
from radline.domain.timelines import Exam
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.grid import Row
from radline.history.guidelines.patient import Patient
from radline.history.guidelines.ruling import Ruling, described, solid_grows
from radline.history.guidelines.tables import Facts, Plan, Rule, table
from radline.history.sightings import Sighting

_YOUNGEST = {"fleischner": 35, "bts": 18}
_LARGEST_MM = 30
_MINUTE_MM = 3
_SLACK = 0.1
"""What "under 6 mm" is taken to be under it."""


class Nodule(NamedTuple):
    row: Row
    seen: Sighting


def applies(name: NoduleGuideline, patient: Patient, exam: Exam) -> bool:
    if (patient.age(exam) or _YOUNGEST[name]) < _YOUNGEST[name]:
        return False
    return name == "bts" or not (patient.has_cancer(exam) or patient.is_immunosuppressed(exam))


def ruling(name: NoduleGuideline, patient: Patient, exam: Exam, nodules: list[Nodule]) -> Ruling | None:
    """That of the nodule which needs the most. None when one is a mass, or none has a size."""
    followed = [nodule.seen for nodule in nodules if not nodule.seen.benignity]
    if any((seen.size_mm or 0) > _LARGEST_MM and not seen.is_subsolid for seen in followed):
        return None
    rulings = [_ruling(name, patient, exam, nodule, followed) for nodule in nodules]
    best = max(filter(None, rulings), key=lambda one: one.urgency, default=None)
    is_blind = None in rulings and best is not None and not best.plan.asks_for_something
    return None if is_blind else best


def is_told_apart(row: Row, seen: Sighting) -> bool:
    """A bare "the nodule", with no place or size, is one of the others."""
    return bool(seen.size_mm) or any(finding.place.sites or finding.plural for finding in row.group.findings)


def diameter(seen: Sighting, size: float | None) -> float | None:
    """A stated limit stands for a size just under it."""
    if size is None:
        return _MINUTE_MM if seen.ever("minute") else None
    is_limit = seen.sized and seen.sized.cell.is_bound and seen.sized.words.says("under")
    return size - 1 + _SLACK if is_limit else size


def _ruling(
    name: NoduleGuideline, patient: Patient, exam: Exam, nodule: Nodule, followed: list[Sighting]
) -> Ruling | None:
    seen, risk = nodule.seen, patient.risk(exam)
    size = _size(name, seen)
    if not size and not seen.benignity:
        return None
    alike = [one for one in followed if one.is_subsolid == seen.is_subsolid]
    steady = seen.steady_days / DAYS_IN_A_MONTH
    facts: Facts = {
        **size,
        "benign": bool(seen.benignity),
        "density": "ground-glass" if seen.density == "subsolid" else seen.density or "solid",
        "several": len(alike) > 1 or any(f.plural for one in alike for f in one.cell.findings),
        "risk": risk and risk[0],
        "steady": steady,
        "growing": seen.is_growing,
        "solid_mm": seen.solid_mm,
        "solid_grows": solid_grows(seen),
        "doubling": _doubling_days(seen),
        "brock": _brock(seen),
    }
    rule = table(name).rule_for(facts)
    assert rule  # each table ends in rules that any size meets
    at_low_risk = (not risk and table(name).rule_for({**facts, "risk": "low"})) or rule
    unknown = {
        "the patient's risk": at_low_risk is not rule,
        "the patient's age": name == "fleischner" and patient.age(exam) is None,
        "its density": seen.density in (None, "subsolid") and not seen.benignity,
        "the size of its solid part": seen.density == "part-solid" and not seen.solid_mm,
        "how long it has been stable": seen.cell.change == "stable" and not steady,
    }
    about = ["one of several"] if facts["several"] and not seen.benignity else []
    about += [f"{risk[0]} risk"] if risk and not seen.benignity else []
    return Ruling(
        nodule.row,
        seen,
        _from_today(rule, steady),
        ", ".join([described(nodule.row, seen), *about]),
        unknown=tuple(what for what, is_unknown in unknown.items() if is_unknown),
        may_be_waived=at_low_risk.optional or not at_low_risk.asks_for_something,
        as_written=rule,
        citations=(risk[1],) if risk else (),
    )


def _size(name: NoduleGuideline, seen: Sighting) -> dict[str, float]:
    """BTS goes by volume where it can, and Fleischner by the mean, with halves rounded up."""
    sized = seen.sized
    if sized and sized.volume_mm3 and not seen.is_subsolid and (name == "bts" or not sized.measures):
        return {"mm3": sized.volume_mm3}
    size = diameter(seen, (sized and name == "bts" and sized.cell.size_mm) or seen.size_mm)
    return {"mm": size if name == "bts" else math.floor(size + 0.5)} if size else {}


def _from_today(rule: Rule, steady: float) -> Plan:
    if not (rule.from_first and rule.months):
        return rule
    low, high = (max(1, round(months - steady)) for months in rule.months)
    return rule.model_copy(update={"months": (low, high)})


def _doubling_days(seen: Sighting) -> float | None:
    if stated := next(seen.words.matches("doubling"), None):
        return int(stated["number"]) * (DAYS_IN_A_MONTH if stated["unit"].lower() == "month" else 1)
    return next((step.doubling_days for step in seen.steps if step.volumes_mm3), None)


def _brock(seen: Sighting) -> float | None:
    scores = (
        s.value for one in seen.so_far() for f in one.cell.findings for s in f.scores if s.name == "Brock"
    )
    return next((float(value.strip("<>% ")) - (_SLACK if "<" in value else 0) for value in scores), None)
