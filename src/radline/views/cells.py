"""The words of a cell on the page."""

from radline.domain.settings import BUILT_IN
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.growth import solid_mm

_READERS = {BUILT_IN: "the built-in engine", "person": "a person"}
_GRADES = {"confirmed": "The rules confirm its", "model": "Only the model read its"}


def stated(cell: Cell, row: Row) -> list[str]:
    """What stands under the size and the change."""
    solid = solid_mm(cell)
    return [*row.attributes(cell), f"solid {solid:g} mm"] if solid else row.attributes(cell)


def provenance(cell: Cell) -> str:
    """Why it is in its row, who read it, and how far that is borne out."""
    readers = " and ".join(dict.fromkeys(_READERS.get(f.method, f.method) for f in cell.findings))
    corrected = f", and corrected by {cell.corrected_by}" if cell.corrected_by else ""
    link = cell.findings[0].link
    sentences = [link.reason if link else "", f"Read by {readers}{corrected}"]
    for grade, label in _GRADES.items():
        if values := cell.graded(grade):
            sentences.append(f"{label} {', '.join(values)}")
    if cell.disputes:
        sentences.append(f"Disputed: {'; '.join(cell.disputes)}")
    return ". ".join(filter(None, sentences))
