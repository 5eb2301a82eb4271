"""Lung-RADS, for screening exams."""

from dataclasses import replace

from radline.domain.timelines import Exam
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.chart import Chart
from radline.history.descriptions import denies_nodules, feature
from radline.history.grid import Row, is_nodule
from radline.history.guidelines.nodules import diameter, is_told_apart
from radline.history.guidelines.patient import words
from radline.history.guidelines.ruling import Ruling, described, solid_grows
from radline.history.guidelines.tables import Plan, table
from radline.history.sightings import Sighting, sighting
from radline.nlp.linking.groups import main_family
from radline.nlp.words.profiles import A_YEAR_DAYS

_THICK_WALL_MM = 2
_ENLARGED_NODE_MM = 10
_GROWTH_MM = 1.5
_UNSET = Plan(gives="")
"""Until `_as` gives a ruling its category's plan."""
_PET_MM = 8
"""From this size of solid tissue, category 4A allows a PET/CT."""


def _order(category: str | None) -> int:
    return [None, *table("lung-rads").categories].index(category)


class Screening:
    """One patient's screening exams, which must be given in order: a category depends on the last."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._held: dict[Row, tuple[str, Exam, str | None]] = {}
        """Each nodule's category, the exam that first gave it that one, and what its size alone then gave."""

    def ruling(self, exam: Exam, stated: str | None) -> Ruling | None:
        chart = self._chart
        seen = [(row, sighting(chart, row, cell)) for row, cell in chart.cells_in[exam.report_id]]
        present = [(row, one) for row, one in seen if one.cell.change != "resolved"]
        lungs = [(row, one) for row, one in present if row.group.organ == "lung"]
        lungs = [(row, one) for row, one in lungs if is_told_apart(row, one)] or lungs
        rulings = [self._of_lesion(row, one, kind, stated) for row, one in lungs if (kind := _kind(row, one))]
        best = max(filter(None, rulings), key=lambda one: (_order(one.category), one.urgency), default=None)
        category = best.category if best else None
        if best and category in ("3", "4A", "4B") and (sign := _sign_of_cancer(best, present)):
            return _as("4X", replace(best, reason=f"{best.reason}, {sign}"))
        infection = next(((row, one) for row, one in lungs if _is_infection(one)), None)
        is_unclear = category != "4X" if stated == "0" else _order(category) < _order("0")
        if stated == "0" and is_unclear and best and any(chart.find(feature("infection"), [exam])):
            return _as("0", replace(best, reason=f"{best.reason}, beside what may be infection"))
        if infection and is_unclear and stated in (None, "0"):
            return _as("0", Ruling(*infection, _UNSET, f"{infection[0].group.name}, which may be infection"))
        is_unread = None in rulings or any(
            u.may_be == "lesion" for u in chart.unplaced.get(exam.report_id, ())
        )
        is_unread |= best is None and chart.is_doubted(exam) and not denies_nodules(chart, exam)
        is_blind = is_unread or (best is None and not denies_nodules(chart, exam)) or stated == "0"
        if stated and is_blind and _order(stated) > _order(category):
            reason = "the report's own category, as the findings that were read do not give it"
            return _as(stated, Ruling(None, None, _UNSET, reason, unknown=("what decides the category",)))
        if best or is_unread:
            return best
        has_had = any(row.outcome != "resolved" and is_nodule(row) for row in self._held)
        if has_had and not denies_nodules(chart, exam):
            return _as(
                "2", Ruling(None, None, _UNSET, "earlier nodules, which this report does not describe")
            )
        return _as("1", Ruling(None, None, _UNSET, "no nodule"))

    def _of_lesion(self, row: Row, seen: Sighting, kind: str, stated: str | None) -> Ruling | None:
        course, rules = self._course(row, seen), table("lung-rads")
        size = diameter(seen, seen.size_mm)
        facts = {
            "kind": kind,
            "mm": size and round(size + 1e-9, 1),
            "solid_mm": seen.solid_mm,
            "solid_grows": solid_grows(seen),
        }
        by_size = rule.category if (rule := rules.rule_for({**facts, "course": "baseline"})) else None
        was, since, by_size_then = self._held.get(row, (None, seen.exam, None))
        if _order(by_size) > _order(by_size_then):
            was = None  # it has crossed a threshold
        steady = (seen.exam.date - since.date).days / DAYS_IN_A_MONTH
        rule = rules.rule_for({**facts, "course": course, "was": was, "steady": steady})
        category, unknown = rule.category if rule else None, []
        if course in ("stable", "slow") and was and not (rule and ("was" in rule.when or kind == "airway")):
            category = was
        elif course == "stable" and row not in self._held and _order(category) > _order("2"):
            category, unknown = _stepped_down(seen, category, stated), ["its earlier categories"]
        if category is None:
            return None
        self._held[row] = category, since if category == was else seen.exam, by_size
        unknown += ["its density"] if seen.density is None and kind == "solid" else []
        unknown += ["the size of its solid part"] if kind == "part-solid" and not seen.solid_mm else []
        about = [course] if course in ("baseline", "new") else [f"category {was} before"] if was else []
        reason = ", ".join([described(row, seen), *about])
        return _as(category, Ruling(row, seen, _UNSET, reason, unknown=tuple(unknown)))

    def _course(self, row: Row, seen: Sighting) -> str:
        chart, change = self._chart, seen.cell.change
        if seen.is_growing:
            step = seen.growth
            is_slow = step is not None and step.days > A_YEAR_DAYS and step not in seen.steps
            is_by_volume = step is not None and step.volumes_mm3 and step.change_mm <= _GROWTH_MM
            return "slow" if is_slow or is_by_volume else "growing"
        if change == "new" and row not in self._held:
            return "new"
        if change in ("stable", "better", "worse") or any(
            one.modality == "CT" for one in [*seen.so_far()][1:]
        ):
            return "stable"
        has_prior = any(one.date < seen.exam.date and chart.is_chest_ct(one) for one in chart.exams)
        return (
            "new"
            if has_prior and not words("no-prior").search(chart.texts[seen.exam.report_id])
            else "baseline"
        )


def _as(category: str, ruling: Ruling) -> Ruling:
    plan, seen = table("lung-rads").categories[category], ruling.seen
    solid = seen and (seen.solid_mm if seen.is_subsolid else seen.size_mm)
    if category == "4A" and (solid or 0) >= _PET_MM:
        plan = plan.model_copy(update={"work_up": True, "gives": f"{plan.gives}, or PET/CT"})
    return replace(ruling, plan=plan, category=category)


def _stepped_down(seen: Sighting, by_size: str | None, stated: str | None) -> str | None:
    """For a stable nodule whose earlier exams are not at hand."""
    if seen.steady_days >= 365 or (by_size == "3" and not stated):
        return "2" if by_size != "4B" or seen.steady_days >= 2 * 365 else by_size
    if stated and _order("2") <= _order(stated) < _order(by_size):
        return stated
    return {"3": "2", "4A": "3"}.get(by_size or "", by_size)


def _kind(row: Row, seen: Sighting) -> str | None:
    says, finding = seen.words.says, seen.cell.findings[0]
    if main_family(finding) in ("cyst", "cavity") or "cyst" in finding.concepts:
        walls = [float(found["mm"] or found["thick"]) for found in seen.words.matches("wall")]
        is_thick = max(walls) >= _THICK_WALL_MM if walls else seen.ever("thick-wall")
        return "cyst" if is_thick or seen.ever("multilocular") else None
    if not (is_nodule(row) or "airway lesion" in finding.concepts) or seen.explained_away:
        return None
    if seen.ever("in-an-airway") or finding.organ == "airway":
        return (
            "subsegmental airway"
            if says("subsegmental") or (says("secretions") and not seen.before)
            else "airway"
        )
    if benign := seen.benignity:
        is_dense = "calci" in benign.text or any(
            word in benign.text for word in ("fat", "granulom", "hamartoma")
        )
        return "calcium or fat" if is_dense else "benign" if seen.is_like_a_node else _density(seen)
    return _density(seen)


def _density(seen: Sighting) -> str:
    return "ground-glass" if seen.density == "subsolid" else seen.density or "solid"


def _is_infection(seen: Sighting) -> bool:
    is_acute = seen.cell.change not in ("stable", "better")
    families = {main_family(finding) for finding in seen.cell.findings}
    return is_acute and "nodule" not in families and bool(seen.words.says("infection"))


def _sign_of_cancer(ruling: Ruling, present: list[tuple[Row, Sighting]]) -> str | None:
    if ruling.seen and ruling.seen.words.says("spiculated"):
        return "spiculated"
    for row, seen in present:
        is_thoracic = any(path.startswith(("mediastinal", "hilar")) for path in _structures(seen))
        is_enlarged = (seen.size_mm or 0) > _ENLARGED_NODE_MM or (
            not seen.size_mm and "lymphadenopathy" in seen.cell.findings[0].concepts
        )
        if row.group.organ == "node" and is_thoracic and is_enlarged and not seen.words.says("explained"):
            return f"with {row.group.name}"
    return None


def _structures(seen: Sighting) -> list[str]:
    return [path.removeprefix("node/") for f in seen.cell.findings for path in f.place.structures]
