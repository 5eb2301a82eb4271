"""What a guideline gives for one lesion at one exam."""

from dataclasses import dataclass

from radline.domain.answers import Citation
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.grid import Row
from radline.history.guidelines.tables import Plan
from radline.history.sightings import Sighting
from radline.nlp.linking.names import name_findings

_NEVER = 1000


@dataclass(frozen=True)
class Ruling:
    row: Row | None
    seen: Sighting | None
    plan: Plan
    reason: str
    category: str | None = None
    unknown: tuple[str, ...] = ()
    may_be_waived: bool = False
    """For all that is known of the patient, the radiologist is free to advise nothing."""
    as_written: Plan | None = None
    """With its months counted from the first exam, as a report may quote them."""
    source: str | None = None
    citations: tuple[Citation, ...] = ()

    @property
    def urgency(self) -> tuple[bool, float, bool, float]:
        plan = self.plan
        wait = plan.months[1] if plan.months else 0 if plan.asks_for_something else _NEVER
        size = (self.seen and not self.seen.benignity and self.seen.size_mm) or 0
        return plan.asks_for_something and not plan.optional, -wait, plan.work_up, size


def solid_grows(seen: Sighting) -> bool:
    if any(step.measure == "solid component" and step.grew for step in (*seen.steps, seen.growth) if step):
        return True
    was_ground_glass = seen.before is not None and seen.before.density == "ground-glass"
    is_stated = seen.words.says("solid-appears") and seen.cell.change != "new"
    return seen.density == "part-solid" and bool(was_ground_glass or is_stated)


def described(row: Row, seen: Sighting) -> str:
    """Such as "right upper lobe nodule, 7 mm mean diameter, stable for 6 months"."""
    known = [f for cell in row.mentioned if cell.exam.date <= seen.exam.date for f in cell.findings]
    # A row's name may come from a later report.
    name = row.group.name if row.mentioned[-1].exam.date <= seen.exam.date else name_findings(known)
    parts, sized = [name], seen.sized
    if seen.density and seen.density not in name:
        parts.append(seen.density)
    if sized and sized.measures:
        measure, size = next(iter(sized.measures.items()))
        parts.append(f"{size:g} mm" if measure == "long axis" else f"{size:g} mm {measure}")
    if sized and sized.volume_mm3:
        parts.append(f"{sized.volume_mm3:g} mm³")
    if seen.solid_mm:
        parts.append(f"solid part {seen.solid_mm:g} mm")
    if seen.benignity:
        parts.append(seen.benignity.text)
    elif seen.growing:
        parts.append(seen.growing)
    elif months := round(seen.steady_days / DAYS_IN_A_MONTH):
        parts.append(f"no growth in {months} month{'s' if months > 1 else ''}")
    return ", ".join(parts)
