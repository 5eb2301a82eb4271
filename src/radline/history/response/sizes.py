"""The size that RECIST counts for a lesion, whether or not the report gives one."""

from collections.abc import Sequence

from radline.domain.answers import Citation
from radline.domain.response import TargetSize
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.response.lesions import Lesions, diameter, is_called_in, is_node
from radline.history.response.rules import rules, words


def counted(
    lesions: Lesions, row: Row, cells: Sequence[Cell], before: TargetSize | None = None
) -> TargetSize:
    """At the time point of these cells, given its size at the one before."""
    known, last = row.group.outcome, cells[-1].exam.date
    if known and known.resected and known.resected_by and known.resected_by <= last:
        return TargetSize(basis="removed", citation=known.resected.citations[0])
    if before and before.basis == "removed":
        return before
    said = [
        _denied(lesions, row, cell) if cell.absence else _mentioned(lesions, row, cell, before)
        for cell in reversed(cells)
        if cell.findings or cell.absence
    ]
    if said:
        return min(said, key=lambda size: (size.basis != "measured", size.mm is None))
    if before and before.basis == "gone" and any(cell.is_imaged for cell in cells):
        return before
    return TargetSize()


def _denied(lesions: Lesions, row: Row, cell: Cell) -> TargetSize:
    """ "No adenopathy" leaves a node of normal size. What cannot be assessed has not gone."""
    cited = lesions.chart.cite_cells(cell)[0]
    around = (one for one in lesions.chart.statements(cell.exam) if one.start <= cited.start < one.end)
    if any(words("unassessed").search(one.quote) for one in around):
        return TargetSize(citation=cited)
    return _too_small(cited) if is_node(row) else TargetSize(mm=0, basis="gone", citation=cited)


def _mentioned(lesions: Lesions, row: Row, cell: Cell, before: TargetSize | None) -> TargetSize:
    cited, small, size = lesions.chart.cite_cells(cell)[0], rules().too_small_mm, diameter(row, cell)

    def says(name: str) -> bool:
        return any(lesions.says(name, finding) for finding in cell.findings)

    if cell.word == "resected" or is_called_in(cell, "treatment change"):
        return TargetSize(basis="removed", citation=cited)
    # These outrank a size, since "the 35 mm mass cannot be measured" names it by its old one.
    if says("unmeasurably-small") and (size is None or size >= small):
        return _too_small(cited)
    if says("unassessed") or (size is None and says("obscured")):
        return TargetSize(citation=cited)
    if size is not None and cell.change != "resolved":
        return TargetSize(mm=size, basis="measured", citation=cited)
    is_under = cell.is_bound and (cell.size_mm or 0) <= (rules().abnormal_node_mm if is_node(row) else small)
    if is_under or says("too-small") or (is_node(row) and says("normal-node")):
        return _too_small(cited)
    if cell.change == "resolved":
        return TargetSize(mm=0, basis="gone", citation=cited)
    if cell.change == "stable" and before and before.mm is not None:
        return TargetSize(mm=before.mm, basis="unchanged", citation=cited)
    return TargetSize(citation=cited)


def _too_small(cited: Citation) -> TargetSize:
    return TargetSize(mm=rules().too_small_mm, basis="too small", citation=cited)
