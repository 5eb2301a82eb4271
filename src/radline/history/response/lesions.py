"""What the reports take each lesion to be."""

from collections.abc import Iterator, Sequence
from typing import Literal

from radline.domain.findings import Finding
from radline.history.cells import Cell
from radline.history.chart import Chart, wording
from radline.history.grid import Row
from radline.history.response.roles import Role, role_of
from radline.history.response.rules import is_asserted, rules, words
from radline.nlp.linking.groups import main_family
from radline.nlp.words.lexicon import word_list

Nature = Literal["tumour", "suspected", "doubted", "benign"]
_Stretch = tuple[tuple[int, int], tuple[int, int]]
"""The offsets of some words, and those of their sentence."""
_FAMILIES = ("nodule", "cavity", "node")
_REAL_CHANGE_MM = 3


def listed(table: str, name: str) -> list[str]:
    return list(word_list("words", __package__)[table][name])


def is_node(row: Row) -> bool:
    return row.group.organ == "node"


def diameter(row: Row, cell: Cell) -> float | None:
    """The longest diameter, or a node's short axis. A node's only size is taken for its short axis."""
    if not (found := cell.measured) or (cell.is_bound and not _is_one_of_a_list(found)):
        return None
    axes = found.measurement.axes_mm[:2] if found.measurement else ()
    return (found.short_axis_mm or min(axes, default=found.size_mm)) if is_node(row) else found.size_mm


class Lesions:
    """A chart's rows that could be a tumour."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self._natures: dict[Finding, Nature | None] = {}
        self._row_natures: dict[Row, Nature | None] = {}
        self._words: dict[Finding, list[_Stretch]] = {}
        self.rows = {
            row: at
            for at, row in enumerate(chart.rows)
            if any(map(_is_a_lesion, row.group.findings)) or any(map(self.role, row.mentioned))
        }

    def says(self, name: str, finding: Finding) -> bool:
        """Whether a list's phrase is asserted in its words, or in a remark that follows them."""
        text = self.chart.texts[finding.report_id]
        if finding.is_type_corrected and name in ("tumour", "benign"):
            return bool(words(name).search(finding.type))
        if finding.is_certainty_corrected and name in ("certain", "doubted"):
            return name == "doubted" and finding.uncertain
        if finding not in self._words:
            self._words[finding] = list(self._stretches(finding))
        return any(
            is_asserted(found, *sentence)
            for stretch, sentence in self._words[finding]
            for found in words(name).finditer(text, *stretch)
        )

    def _stretches(self, finding: Finding) -> Iterator[_Stretch]:
        """They end at the next finding, the next sentence's end or the line's."""
        text, span = self.chart.texts[finding.report_id], finding.evidence[-1]
        sentences = [p.sentence for p in self.chart.passages(self.chart.exam(finding.report_id))]
        starts = (one.span.start for one in self.chart.findings_in[finding.report_id])
        limit = min((at for at in starts if at >= span.end), default=len(text))
        after = next((one for one in sentences if one.start >= span.end), None)
        for one in sentences:
            whole = one.start, one.end
            for own in finding.evidence:
                if own.start < one.end and one.start < own.end:
                    end = min(one.end, max(limit, own.end) if own is span else own.end)
                    yield (max(own.start, one.start), end), whole
            if one is after and one.end <= limit and words("remark").match(text, one.start):
                yield whole, whole

    def nature(self, finding: Finding) -> Nature | None:
        if finding not in self._natures:
            self._natures[finding] = self._nature(finding)
        return self._natures[finding]

    def _nature(self, finding: Finding) -> Nature | None:
        if finding.concepts[:1] and finding.concepts[0] in listed("concepts", "never"):
            return "benign"
        is_tumour, is_benign = self.says("tumour", finding), self.says("benign", finding)
        if self.says("certain", finding) and (is_tumour or not is_benign):
            return "tumour"
        if self.says("doubted", finding) or (finding.uncertain and not is_tumour):
            return "benign" if is_benign and not is_tumour else "doubted"
        if self.says("suspected", finding) and (is_tumour or not is_benign):
            return "suspected"
        if is_tumour or words("tumour").search(finding.type):
            return "tumour"
        return "benign" if is_benign else None

    def nature_of(self, row: Row, cells: Sequence[Cell] | None = None) -> Nature | None:
        """The last firm word on it, or else the last of any. Words on it alone outrank words on several."""
        if cells is not None:
            return self._last_word(cells)
        if row not in self._row_natures:
            self._row_natures[row] = self._over_time(row)
        return self._row_natures[row]

    def _over_time(self, row: Row) -> Nature | None:
        result = row.group.outcome and row.group.outcome.result
        if result in ("malignant", "benign"):
            return "tumour" if result == "malignant" else "benign"
        # What a tumour leaves behind, such as a scar, says nothing of what it was.
        return self._last_word([cell for cell in row.mentioned if cell.change not in ("better", "resolved")])

    def _last_word(self, cells: Sequence[Cell]) -> Nature | None:
        findings = [finding for cell in cells for finding in cell.findings]
        said = [(f, nature) for f in findings if (nature := self.nature(f))]
        firm = [(f, nature) for f, nature in said if nature in ("tumour", "benign")]
        ranked = [pair for pair in firm if not pair[0].plural] or firm or said
        return ranked[-1][1] if ranked else None

    def role(self, cell: Cell) -> Role | None:
        """Whether the report calls it a target. Words on this lesion alone outrank words on several."""
        own = [f for f in cell.findings if not f.plural] or cell.findings
        return next(filter(None, (role_of(self.chart.texts[f.report_id], f.span) for f in own)), None)

    def is_a_diagnosis(self, finding: Finding) -> bool:
        """As a request's "breast cancer" is, where "breast mass" is something seen."""
        return not finding.plural and bool(wording("cancer").search(finding.naming))

    def is_disease(self, row: Row, cell: Cell) -> bool:
        """Whether it counts as tumour at this exam, given that the patient's cancer is active."""
        nature = self.nature_of(row)
        if nature in ("benign", "doubted") or cell.change == "resolved":
            return False
        if is_node(row):
            size = diameter(row, cell)
            return (
                size >= rules().abnormal_node_mm
                if size
                else bool(nature) or is_called(row, "lymphadenopathy")
            )
        if nature or is_called(row, "mass"):
            return True
        sizes = [one.size_mm or 0 for one in row.measured]
        has_changed = bool(sizes) and max(sizes) - min(sizes) >= _REAL_CHANGE_MM
        is_large = (cell.size_mm or 0) >= rules().measurable_mm
        return has_changed or (is_large and row.group.organ not in listed("organs", "incidental"))

    def is_measurable(self, row: Row, cell: Cell, is_named: bool = False) -> bool:
        """A radiologist who names a bone lesion as a target is taken to measure its soft tissue."""
        limits = rules()
        least = limits.measurable_node_mm if is_node(row) else limits.measurable_mm
        if self.chart.modality(cell.exam) == "X-ray":
            least = limits.measurable_on_radiograph_mm
        is_soft = is_named or any(self.says("soft-tissue-part", f) for f in cell.findings)
        is_an_organ = any(is_called_in(cell, one) for one in listed("concepts", "unmeasurable"))
        if (row.group.organ == "bone" and not is_soft) or (is_an_organ and not is_named):
            return False
        return (diameter(row, cell) or 0) >= least


def _is_one_of_a_list(finding: Finding) -> bool:
    """Its noun is plural, as in "40 mm RUL and 30 mm LLL metastases", but its place and size are one's."""
    lobes = [site for site in finding.place.sites if site.is_lobe]
    places = len(lobes) + sum("segment" in path for path in finding.place.structures)
    return finding.plural and places == 1 and not words("limit").search(finding.text)


def _is_a_lesion(finding: Finding) -> bool:
    is_named = any(one in listed("concepts", "also") for one in finding.concepts)
    return finding.organ != "device" and (
        is_named
        or main_family(finding) in _FAMILIES
        or "metastasis" in finding.concepts
        or bool(words("spread").search(finding.text))
    )


def is_called(row: Row, concept: str) -> bool:
    return any(is_called_in(cell, concept) for cell in row.mentioned)


def is_called_in(cell: Cell, concept: str) -> bool:
    return any(finding.concepts[:1] == (concept,) for finding in cell.findings)
