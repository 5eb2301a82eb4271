"""The lesions that have appeared since a baseline, and whether each is unequivocal."""

from radline.domain.findings import Finding
from radline.domain.response import NewLesion
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.response.lesions import Lesions, diameter, is_node
from radline.history.response.rules import rules
from radline.history.response.visits import Visit
from radline.nlp.linking.groups import main_family


class NewLesions:
    def __init__(self, lesions: Lesions, targets: list[Row], non_targets: list[Row], baseline: Visit) -> None:
        self._lesions, self._baseline = lesions, baseline
        self._targets, self._non_targets = targets, non_targets
        self._found: dict[Row, NewLesion] = {}
        self._named: set[Row] = set()
        """Those that a report calls tumour."""

    @property
    def is_only_inferred(self) -> bool:
        """There are unequivocal ones, and each is so by its size alone."""
        firm = [row for row, one in self._found.items() if not one.is_equivocal]
        return bool(firm) and self._named.isdisjoint(firm)

    def at(self, visit: Visit) -> tuple[NewLesion, ...]:
        """Call it for each visit in turn. A lesion that was equivocal is judged again each time."""
        for row in visit.among(self._lesions.rows):
            cells = visit.mentions(row)
            if any(cell.absence or cell.change == "resolved" for cell in visit.spoken(row)):
                self._found.pop(row, None)
            elif (known := self._found.get(row)) and not known.is_equivocal:
                continue
            elif new := [f for cell in cells for f in cell.findings if known or self._is_new(row, cell, f)]:
                self._judge(row, cells, new[0], visit)
        firm = [one for one in self._found.values() if not one.is_equivocal]
        if not firm and (cited := visit.says("new-disease")):
            firm = [NewLesion(group_id=None, is_equivocal=False, citation=cited)]
        return *firm, *(one for row, one in self._found.items() if one.is_equivocal and visit.mentions(row))

    def _judge(self, row: Row, cells: list[Cell], finding: Finding, visit: Visit) -> None:
        limits, lesions = rules(), self._lesions
        is_old = min(row.spoken) <= self._baseline.columns[-1]
        is_among_old = is_old and row not in self._found
        nature = lesions.nature(finding) if is_among_old else lesions.nature_of(row, cells)
        size = next(filter(None, (diameter(row, cell) for cell in cells)), None)
        is_healing = row.group.organ == "bone" and any(
            lesions.says("healing", f) for cell in cells for f in cell.findings
        )
        if nature == "benign" or is_healing or (is_node(row) and size and size < limits.abnormal_node_mm):
            self._found.pop(row, None)
            return
        least = limits.measurable_node_mm if is_node(row) else limits.measurable_mm
        is_large = (size or (0 if is_node(row) else finding.size_mm) or 0) >= least
        is_plain = is_large and finding.density in (None, "solid") and (nature or row.group.organ != "bone")
        is_firm = nature == "tumour" or (nature != "doubted" and (is_plain or visit.states("PD")))
        if row in self._found and all(cell.change in ("stable", "better") for cell in cells):
            # To name an unchanged lesion in passing does not confirm it.
            is_singled_out = any(not f.plural for cell in cells for f in cell.findings)
            is_firm = is_firm and (is_singled_out or visit.states("PD"))
        if nature == "tumour":
            self._named.add(row)
        cited = lesions.chart.cite_item(finding)
        self._found[row] = NewLesion(group_id=row.group.id, is_equivocal=not is_firm, citation=cited)

    def _is_new(self, row: Row, cell: Cell, finding: Finding) -> bool:
        """The report says so, it is back, or it is the first metastasis in an organ seen before."""
        if main_family(finding) == "fracture" and row in self._non_targets:
            return False  # a known deposit has given way
        if row in self._targets:
            return finding.change == "new" and finding is not cell.measured and cell.state != "recurrent"
        if finding.change == "new" or (cell.state == "recurrent" and row in self._non_targets):
            return True
        if cell is not row.mentioned[0] or finding.change or self._lesions.nature(finding) != "tumour":
            return False
        is_recalled = finding.measurement and finding.measurement.previous_mm
        earlier = (one.mentioned[0] for one in self._lesions.rows if one.group.organ == row.group.organ)
        is_first = not any(one.exam.date < cell.exam.date for one in earlier)
        was_seen = any(one.is_imaged for one in self._baseline.cells(row))
        return (
            is_first and was_seen and bool(finding.size_mm) and not (is_recalled or finding.is_organ_guessed)
        )
