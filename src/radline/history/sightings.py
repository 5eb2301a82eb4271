"""A lesion as it was known at each exam that mentions it: its size, its course, and what was said of it."""

import datetime
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile

from radline.domain.answers import Citation, Statement
from radline.domain.findings import Finding
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.descriptions import Description, denies_nodules, feature
from radline.history.grid import Row
from radline.history.growth import (
    Step,
    ball_diameter,
    compare,
    compare_solid,
    compare_volume,
    is_cystic,
    solid_mm,
    stated_measures,
    volume_mm3,
)
from radline.nlp.attributes.scores import schemes, stated_scores
from radline.nlp.text.quantities import INTERVAL, MONTH, interval, month_number
from radline.nlp.text.tags import tag
from radline.nlp.words.profiles import profiles

_LARGEST_LYMPH_NODE_MM = 10
_LONG_STABLE_DAYS = {True: 5 * 365 - 90, False: 2 * 365 - 60}
"""By whether it is a subsolid nodule."""
_FEARED_SCORES = re.compile(r"(?:(?:BI|LI|PI|O)-RADS (?:[45][ABC]?|M|TIV)|TI-RADS 5|Bosniak (?:III|IV))")
_HARMLESS_SCORES = re.compile(r"(?:(?:BI|LI|PI|O|TI)-RADS [12]|Bosniak II?)")
_DATE = re.compile(rf"(?:({MONTH})\W+(?:\d\d?\w*\W+)?)?((?:19|20)\d\d)(?:-(\d\d))?", re.IGNORECASE)


def sightings(chart: Chart, row: Row) -> list["Sighting"]:
    """Oldest first. None of them looks at a later report."""
    known: list[Sighting] = chart.sightings.setdefault(row, [])
    if not known:
        for cell in row.mentioned:
            before = known[-1] if known and known[-1].cell.change != "resolved" else None
            known.append(Sighting(chart, cell, before))
    return known


def sighting(chart: Chart, row: Row, cell: Cell) -> "Sighting":
    return next(one for one in reversed(sightings(chart, row)) if one.cell is cell)


def latest(chart: Chart, row: Row) -> "Sighting":
    return sightings(chart, row)[-1]


def _density(finding: Finding) -> str | None:
    return finding.density or ("ground-glass" if finding.concepts[:1] == ("ground-glass opacity",) else None)


class Sighting:
    def __init__(self, chart: Chart, cell: Cell, before: "Sighting | None") -> None:
        self.chart, self.cell, self.before, self.exam = chart, cell, before, cell.exam
        self.words = Description(chart, cell)
        self.modality = chart.modality(cell.exam).removeprefix("PET/")
        self.measures = stated_measures(cell, with_bounds=True)
        self.volume_mm3 = volume_mm3(cell)
        self.steps = self._steps()
        """Since the last exam of this modality to give each measure."""
        self.growth = self._growth()
        """The measurements that show it to be growing now."""
        self.is_growing = self._is_growing()
        self.steady_since = self._steady_since()
        """The earliest sighting from which it is known not to have grown."""

    def so_far(self) -> Iterator["Sighting"]:
        """This one and the earlier ones, newest first."""
        one: Sighting | None = self
        while one:
            yield one
            one = one.before

    def ever(self, name: str) -> Citation | None:
        return next((found for one in self.so_far() if (found := one.words.says(name))), None)

    @property
    def citation(self) -> Citation:
        return self.chart.cite_cells(self.cell)[0]

    @cached_property
    def sized(self) -> "Sighting | None":
        """The last to give a size."""
        return next((one for one in self.so_far() if one.measures or one.volume_mm3), None)

    @property
    def size_mm(self) -> float | None:
        """By the measure that its organ is judged on."""
        if (sized := self.sized) is None:
            return None
        return next(iter(sized.measures.values()), round(ball_diameter(sized.volume_mm3 or 0), 1))

    @cached_property
    def density(self) -> str | None:
        stated = ({_density(f) for f in one.cell.findings} - {None, "calcified"} for one in self.so_far())
        found = next(filter(None, stated), set())
        return next((d for d in ("part-solid", "ground-glass", "subsolid", "solid") if d in found), None)

    @property
    def is_subsolid(self) -> bool:
        return self.density not in (None, "solid")

    @property
    def solid_mm(self) -> float | None:
        return next((size for one in self.so_far() if (size := solid_mm(one.cell))), None)

    def _alike(self) -> Iterator["Sighting"]:
        return (one for one in islice(self.so_far(), 1, None) if one.modality == self.modality)

    def _steps(self) -> list[Step]:
        given = (
            (compare, self.measures),
            (compare_solid, solid_mm(self.cell)),
            (compare_volume, self.volume_mm3),
        )
        found = (
            next(filter(None, (between(one.cell, self.cell) for one in self._alike())), None)
            for between, is_given in given
            if is_given
        )
        return list(filter(None, found))

    def _growth(self) -> Step | None:
        if grown := next((step for step in self.steps if step.grew), None):
            return grown
        if self.cell.change == "better" or not any(step.change_mm > 0 for step in self.steps):
            return None
        # Steps that are each too small to count add up, back to where it last shrank or stood larger.
        for one in self._alike():
            steps = [between(one.cell, self.cell) for between in (compare, compare_solid, compare_volume)]
            if grown := next((step for step in steps if step and step.grew), None):
                return None if self._has_paused(one) else grown
            if any(step and step.change_mm <= 0 for step in steps) or any(s.shrank for s in one.steps):
                break
        return None

    def _has_paused(self, first: "Sighting") -> bool:
        """Whether the growth since then was all in one earlier step, and this exam calls it stable."""
        between = (one for one in self._alike() if one.exam.date > first.exam.date)
        sizes = (f.measurement for f in self.cell.findings if f.measurement)
        if any(size.previous_mm and size.previous_mm < (size.largest_mm or 0) for size in sizes):
            return False
        return self.cell.change == "stable" and any(step.grew for one in between for step in one.steps)

    def _is_growing(self) -> bool:
        change = self.cell.change
        if (
            change == "better"
            and self.measures
            and any(one.measures == self.measures for one in self._alike())
        ):
            return False  # it recalls an earlier size: "where the 13 mm nodule was"
        if self.growth:
            return not (change != "worse" and self.words.says("artefact"))
        if self.cell.organ == "lung" and self.before and self.words.says("solid-appears"):
            return True
        if change == "worse":
            return not (self._is_within_error() or (self.steps and self.words.says("artefact")))
        is_silent = change is None and not self.steps
        return is_silent and self.before is not None and self.before.is_growing

    @property
    def growing(self) -> str | None:
        """The word for it. It is only possible where a report hedges, and no sizes bear that out."""
        if not self.is_growing:
            return None
        if self.growth is None and self.cell.change is None and self.before and self.before.is_growing:
            return self.before.growing
        return "possibly growing" if self.growth is None and self.cell.is_change_unsure else "growing"

    def _is_within_error(self) -> bool:
        """Whether "worse" rests on two sizes that are too close to tell apart, or on no change of size."""
        is_smaller = any(step.shrank for step in self.steps)
        grows = self.words.says("grows") or any(f.is_change_hedged for f in self.cell.findings)
        is_no_larger = self.steps and all(step.change_mm <= 0 for step in self.steps)
        if is_no_larger and (is_smaller or not grows or self.words.has_words("long-ago")):
            return True
        is_compared = any(f.measurement and f.measurement.previous_mm for f in self.cell.findings)
        if not (self.before or is_compared or grows):
            return True
        for finding in (f for f in self.cell.findings if f.change == "worse"):
            before, after = finding.measurement and finding.measurement.previous_mm, finding.size_mm
            if tag(finding.text).has("trend", "worse") or not (before and after):
                return False
            if not self.steps and profiles()[self.cell.organ].is_real_change(before, after):
                return False
        return True

    def _steady_since(self) -> "Sighting":
        if self.is_growing or self.before is None:
            return self
        if not self.steps:
            is_vouched_for = self.cell.change in ("stable", "better") and self.modality != "X-ray"
            return self.before.steady_since if is_vouched_for or not self.measures else self
        return next(one for one in self._alike() if one.cell is self.steps[0].earlier).steady_since

    @cached_property
    def steady_days(self) -> int:
        """How long it is known not to have grown, by like sizes or by the radiologist's word."""
        if self.is_growing:
            return 0
        if self.before and not self.steps and self.cell.change not in ("stable", "better"):
            return 0 if self.measures else self.before.steady_days
        first = self.steady_since
        earlier = (self.exam.date - first.exam.date).days + first.stated_steady_days
        return max(earlier, self.stated_steady_days)

    @property
    def is_long_stable(self) -> bool:
        return self.steady_days >= _LONG_STABLE_DAYS[self.is_subsolid]

    @property
    def is_harmless(self) -> bool:
        return bool(self.benignity) or (self.is_long_stable and not self.worry)

    @property
    def stated_steady_days(self) -> int:
        """As in "stable for three years", and "unchanged since 2019", which may mean its last day."""
        days = [
            interval(span)[1]
            for found in self.words.matches("for-years")
            for span in INTERVAL.finditer(found[0])
        ]
        for found in self.words.matches("since"):
            name, year, number = _DATE.findall(found[0])[-1]
            month = month_number(name) if name else min(int(number or 12), 12) or 12
            days.append((self.exam.date - datetime.date(int(year), month, 28)).days)
        return 0 if self.is_growing else max([0, *days])

    @cached_property
    def worry(self) -> Statement | None:
        """What makes a report fear it. It lasts for one more mention, unless that one is reassuring."""
        for one in takewhile(lambda one: not one.explained_away, islice(self.so_far(), 2)):
            if score := next(filter(_FEARED_SCORES.fullmatch, one.cell.scores), None):
                return Statement(text=score, citations=(one.citation,))
            if found_score := one._ownerless_score():
                return found_score
            if found := one.words.says("suspicious"):
                return Statement(text="suspicious", citations=(found,))
            if one.own_benignity or one.cell.change == "better":
                break
        return None

    def _ownerless_score(self) -> Statement | None:
        """A feared score that the report ties to no finding goes to the largest of its organ."""
        cells = [
            cell for _, cell in self.chart.cells_in[self.exam.report_id] if cell.organ == self.cell.organ
        ]
        own = [one for one in schemes() if self.cell.organ in one.organs and self.cell.organ != "lung"]
        if not own or max(cells, key=lambda cell: cell.size_mm or 0) is not self.cell:
            return None
        for scheme, value, span in stated_scores(self.chart.texts[self.exam.report_id], (), own):
            score = f"{scheme.name} {value}"
            if _FEARED_SCORES.fullmatch(score) and not any(score in cell.scores for cell in cells):
                return Statement(text=score, citations=(self.chart.cite(self.exam, span.start, span.end),))
        return None

    @cached_property
    def benignity(self) -> Statement | None:
        """Why it is harmless. A later report that doubts it or sees it grow takes that back."""
        has_grown = False
        for one in self.so_far():
            if one.own_benignity or one.is_doubted:
                is_a_guess = one.words.says("probably") and not is_cystic(one.cell.findings[0])
                return None if has_grown and is_a_guess else one.own_benignity
            has_grown = has_grown or one.is_growing
        return None

    @property
    def is_doubted(self) -> bool:
        is_feared = any(map(_FEARED_SCORES.fullmatch, self.cell.scores))
        names = ("suspicious", "malignancy", "spiculated", "indeterminate")
        return not self.explained_away and (
            is_feared or (self.is_growing and self.cell.organ == "lung") or any(map(self.words.says, names))
        )

    @cached_property
    def own_benignity(self) -> Statement | None:
        if score := next(filter(_HARMLESS_SCORES.fullmatch, self.cell.scores), None):
            return Statement(text=score, citations=(self.citation,))
        reason = next(((text, found) for text, found in self._reassurances() if found), None)
        return Statement(text=reason[0], citations=(reason[1],)) if reason and not self.is_doubted else None

    def _reassurances(self) -> Iterator[tuple[str, Citation | None]]:
        says, is_lung = self.words.says, self.cell.organ == "lung"
        yield "the report finds no nodule", self.explained_away
        if is_lung and not self.is_subsolid:
            yield "benign calcification", says("benign-calcium")
            yield "calcified", None if says("other-calcium") else says("calcified") or self._as_calcified()
            yield "like a lymph node on the pleura", self._as_a_lymph_node()
        if self.cell.organ in ("lung", "adrenal", "kidney"):
            yield "contains fat", says("fat")
        if self.words.typed and not self.cell.is_uncertain:
            yield f"called {self.words.typed}", says("benign")
        if named := next(self.words.matches("benign"), None):
            # A lung nodule has a guideline for what is only probably benign.
            is_hedged = self.words.has_words("possibly") or (is_lung and says("probably"))
            yield f"called {' '.join(named[0].lower().split())}", None if is_hedged else says("benign")

    @cached_property
    def explained_away(self) -> Citation | None:
        """The report finds no nodule after all: in an addendum, after a doubt, or where a scar is left."""
        findings = self.cell.findings
        if self.modality != "CT" or self.cell.organ != "lung":
            return None
        if self.cell.change == "better" and (site := self.words.has_words("where-it-was")):
            return site
        if not (denial := denies_nodules(self.chart, self.exam)):
            return None
        is_a_nodule = any(f.concepts[0] in ("nodule", "mass") for f in findings)
        if self.before and not is_a_nodule and (self.cell.change == "better" or not self.measures):
            return denial
        last = denies_nodules(self.chart, self.exam, after=findings[0].span.end)
        if last and self.chart.section_at(last) == "addendum":
            return last
        is_outright = last and feature("no-nodule-at-all").match(self.chart.texts[last.report_id], last.start)
        return last if is_outright and findings[0].uncertain else None

    def _as_calcified(self) -> Citation | None:
        """As the second of "calcified granulomas, 8 mm on the left and 4 mm on the right" is."""
        return self.citation if any(f.density == "calcified" for f in self.cell.findings) else None

    @property
    def is_like_a_node(self) -> bool:
        return any(one._as_a_lymph_node() for one in self.so_far())

    def _as_a_lymph_node(self) -> Citation | None:
        says = self.words.says
        if (self.size_mm or 0) >= _LARGEST_LYMPH_NODE_MM or says("unlike-a-node"):
            return None
        is_named = any("perifissural" in finding.traits for finding in self.cell.findings)
        shaped = says("like-a-node") if is_named or says("on-the-pleura") else None
        return says("on-a-fissure") or shaped
