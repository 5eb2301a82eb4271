"""Sentences on the rows: what is urgent, a lesion's course, and lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from radline.domain.answers import Citation, Statement
from radline.domain.dates import day
from radline.domain.findings import Finding
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.grid import Row, is_nodule
from radline.history.growth import Step
from radline.history.remarks import remarks
from radline.history.summary.phrasing import (
    Dates,
    counted,
    is_plural,
    joined,
    kinds,
    name,
    noted,
    sentence,
    size,
)
from radline.history.summary.trends import APPEARED, IMPROVED, UNANNOUNCED, WORSENED, Trends

_BEFORE_A_NAME = {
    "new": "new ",
    "recurrent": "recurrent ",
    "worse": "worsening ",
    "possibly worse": "possibly worsening ",
}
_MEASURED_ON = ("CT", "MRI", "X-ray", "ultrasound")
_TOLD_APART = ("response", "Lung-RADS")
"""Scores that are of the whole exam, and have sentences of their own."""
_TUMOUR = re.compile(r"\bmass(?! effect)|metasta|tumou?r|neoplas|cancer|carcinoma|sarcoma|lymphoma")
_A_TURN_MM = 2

Item = tuple[str, list[Citation]]
"""A row's words in a list, and what they rest on."""


class Teller:
    def __init__(self, trends: Trends) -> None:
        self.trends, self.chart, self.dates = trends, trends.chart, Dates(trends.chart)

    def urgent(self, row: Row) -> Statement:
        last, trend = row.mentioned[-1], self.trends.of[row]
        on = f"on {self.dates.exam(last.exam)}"
        if last.is_malpositioned:
            words = noted(f"the {name(row)} is malpositioned {on}", [last.tip and f"tip {last.tip}"])
            return sentence(words + self._silence(row), self.chart.cite_cells(last))
        onset = self.trends.onset(row)
        state = (
            last.word
            if last.is_change_unsure
            else last.state
            if last.state != "present"
            else "worse"
            if trend in WORSENED
            else ""
        )
        what = f"{'possible ' if last.is_uncertain else ''}{name(row)}"
        if onset is last or not self.trends.is_acute(onset):
            what = noted(_BEFORE_A_NAME.get(state, "") + what, [size(last)])
            words = f"{what} {_is(row)} reported {on}"
            return sentence(words + self._silence(row), self.chart.cite_cells(last))
        first = f"{'new' if onset.state in APPEARED else 'first reported'} {self.dates.when(onset.exam)}"
        now = noted(state or "still reported", [size(last)])
        words = f"the {what}, {first}, {_is(row)} {now} {on}{self._silence(row)}"
        return sentence(words, self.chart.cite_cells(onset, last))

    def course(self, row: Row) -> Statement:
        """Its baseline, its smallest or largest size, its latest, and how it stands."""
        last, cells = row.mentioned[-1], self._milestones(row)
        notes, cited = self._notes(row, is_full=True)
        trend = self._trend_word(row)
        is_gone = row.outcome == "resected"
        if not cells:
            first = row.mentioned[0]
            since = f", first reported {self.dates.when(first.exam)}," if first is not last else ""
            state = f"{_was(row)} {trend or 'reported'} on {self.dates.exact(last.exam)}"
            words = noted(f"the {_hedged(row)}{since} {state}", [size(last), *notes])
            cells = [first]
        else:
            words = f"the {_hedged(row)} measured {self._sizes(row, cells)}"
            if cells[-1] is last and not is_gone:
                words = noted(words, [trend, *notes])
            elif not is_gone:
                state = f"{_was(row)} {trend or 'still reported'} on {self.dates.exact(last.exam)}"
                words = noted(f"{words}, and {state}", [size(last), *notes])
        if is_gone:
            when, cited = self._end(row)
            words += f", and {_was(row)} resected{f' by {when}' if when else ''}"
        return sentence(words + self._silence(row), (*self.chart.cite_cells(*cells, last), *cited))

    def _milestones(self, row: Row) -> list[Cell]:
        """The first size and the last; and between them, by the last's modality, the smallest, the largest,
        and the one that it has just changed from."""
        if len(row.measured) < 3:
            return row.measured
        first, *between, last = row.measured
        alike = [cell for cell in between if self._kind(cell) == self._kind(last)]
        if not alike:
            return [first, last]
        ends, low, high = (_mm(first), _mm(last)), min(alike, key=_mm), max(alike, key=_mm)
        told = [first, last]
        if _mm(low) <= min(ends) - _A_TURN_MM:
            told.append(low)
        if _mm(high) >= max(ends) + _A_TURN_MM:
            told.append(high)
        if self.trends.of.get(row) in ("larger", "smaller") and _mm(alike[-1]) not in map(_mm, told):
            told.append(alike[-1])
        return [cell for cell in row.measured if any(cell is one for one in told)]

    def _sizes(self, row: Row, cells: list[Cell]) -> str:
        is_short = all(cell.short_axis_mm for cell in cells)
        sizes = [(cell.short_axis_mm if is_short else cell.size_mm) or 0 for cell in cells]
        kinds = {self._kind(cell) for cell in cells}
        extremes = {min(map(_mm, row.measured)): "smallest", max(map(_mm, row.measured)): "largest"}
        parts = []
        for at, (cell, mm) in enumerate(zip(cells, sizes, strict=True)):
            part = f"{mm:g} mm{' in short axis' if at == 0 else ''}" if is_short else size(cell)
            if 0 < at < len(cells) - 1 and (extreme := extremes.get(_mm(cell))) and sizes.count(mm) == 1:
                part += f" at {'their' if is_plural(row) else 'its'} {extreme}"
            if len(kinds) > 1 and self._kind(cell) in _MEASURED_ON:
                part += f" by {self._kind(cell)}"
            is_latest = cell is row.mentioned[-1]
            part += f" on {self.dates.exact(cell.exam)}" if is_latest else f" {self.dates.when(cell.exam)}"
            parts.append(
                noted(part, [(cell.remeasured_mm and f"remeasured as {cell.remeasured_mm:g} mm") or None])
            )
        return joined(parts)

    def other_measures(self, row: Row) -> Iterator[Statement]:
        grown = self.trends.growth.get(row) if row in self.trends.of else None
        for what, step in (("solid part", grown.solid), ("volume", grown.volume)) if grown else ():
            if step and step.change_mm:
                before, after = step.amounts
                words = f"its {what} went from {before} {self.dates.when(step.earlier.exam)}"
                words += f" to {after} {self.dates.when(step.later.exam)}"
                yield sentence(words, self.chart.cite_cells(step.earlier, step.later))

    def _kind(self, cell: Cell) -> str:
        return self.chart.modality(cell.exam).removeprefix("PET/")

    def _trend_word(self, row: Row) -> str | None:
        trend, last = self.trends.of.get(row), row.mentioned[-1]
        if trend == "measured larger":
            return None if last.close_earlier_size else last.change and f"reported as {last.change}"
        if trend in (*APPEARED, *WORSENED, *IMPROVED, *UNANNOUNCED):
            return trend
        return last.word if last.is_change_unsure else last.change

    def _silence(self, row: Row) -> str:
        if row.outcome != "not mentioned" or self.trends.of.get(row) != "stale":
            return ""
        return f"; later reports do not mention {'them' if is_plural(row) else 'it'}"

    def _notes(self, row: Row, is_full: bool = False) -> tuple[list[str], list[Citation]]:
        """What the radiologist said of it, besides its size and its trend."""
        last = row.mentioned[-1]
        notes = ["uncertain"] if last.is_uncertain and not _is_doubted(row) else []
        if last.close_earlier_size and len(row.measured) < 2:
            notes.append(last.close_earlier_size)
        is_telling = is_full or (row.is_lesion and row in self.trends.overview.news)
        said = list(remarks(self.chart, row)) if is_telling else []
        notes += [remark.text for remark in said]
        cited = [remark.citation for remark in said]
        if is_full and (graver := _graver_name(row)):
            notes.append(f"reported as {graver.type.partition(' (')[0]}")
            cited.append(self.chart.cite_item(graver))
        if is_full and last.suv:
            notes.append(f"SUV {last.suv:g}")
        notes += (f"{s.name} {s.value}" for f in last.findings for s in f.scores if s.name not in _TOLD_APART)
        return list(dict.fromkeys(notes)), cited

    def _end(self, row: Row) -> tuple[str, list[Citation]]:
        """By when it was gone, and the words that say so."""
        known, last = row.group.outcome, row.denial if row.outcome == "absent" else row.mentioned[-1]
        if row.outcome == "resected" and known and known.resected:
            return day(known.resected_by) if known.resected_by else "", [*known.resected.citations]
        assert last  # an absent row has its denial
        return self.dates.exact(last.exam), [*self.chart.cite_cells(last)]

    def merger(self, row: Row) -> Statement:
        fused = next(cell for cell in row.mentioned if any(f.is_merged for f in cell.findings))
        host = next(one for one in self.chart.rows if one.group is row.merged_into)
        words = f"the {name(row)} had merged with the {name(host)} by {self.dates.exact(fused.exam)}"
        return sentence(words, self.chart.cite_cells(fused))

    def lists(self, headed: Iterable[tuple[str, Sequence[Row]]], most: int) -> Iterator[Statement]:
        """A sentence for each heading and exam, the newest first. Each date is written once."""
        found: dict[Exam, dict[str, list[Row]]] = {}
        for heading, rows in headed:
            for row in rows:
                found.setdefault(row.mentioned[-1].exam, {}).setdefault(heading, []).append(row)
        for exam in sorted(found, key=self.chart.exams.index, reverse=True):
            when = f" on {self.dates.exact(exam)}"
            for heading, own in found[exam].items():
                yield _listed(heading + when, own, [self._item(row) for row in own], most)
                when = ""

    def last_reported(self, heading: str, rows: Sequence[Row], most: int) -> Iterator[Statement]:
        """For rows that later reports pass over."""
        if rows:
            whens = [self.dates.when(row.mentioned[-1].exam) for row in rows]
            yield _listed(heading, rows, [*map(self._item, rows)], most, whens)

    def ended(self, outcome: str, rows: Sequence[Row], most: int) -> Iterator[Statement]:
        """A report says that a thing is gone, and seldom when it went."""
        heading, preposition = ("reported absent", "on") if outcome == "absent" else (outcome, "by")
        items, whens = [], []
        for row in rows:
            when, cited = self._end(row)
            sized = row.measured[-1:] if is_nodule(row) and outcome == "absent" else []
            notes = [f"{size(cell)} {self.dates.when(cell.exam)}" for cell in sized]
            items.append((noted(name(row), notes), [*self.chart.cite_cells(*sized), *cited]))
            whens.append(when and f"{preposition} {when}")
        if rows:
            yield _listed(heading, rows, items, most, whens)

    def _item(self, row: Row) -> Item:
        last, grown, trend = row.mentioned[-1], self.trends.growth.get(row), self.trends.of.get(row)
        cells, sized = [last], size(last)
        step = grown.since_last if grown else None
        if grown and trend == "measured larger" and step and not step.grew:
            step = grown.since_first
        if step and step.later is last and step.change_mm and trend in (*WORSENED, *IMPROVED):
            cells, sized = [step.earlier, last], _change(step)
        elif not sized and row.measured and row.is_lesion:
            cells.insert(0, earlier := row.measured[-1])
            sized = f"{size(earlier)} {self.dates.when(earlier.exam)}"
        notes, cited = self._notes(row)
        if trend == "measured larger":
            notes.append(self._trend_word(row) or "")
        if misplaced := self.trends.was_misplaced(row):
            cells.insert(0, misplaced)
            notes.append(f"was malpositioned {self.dates.when(misplaced.exam)}")
        if row.group.organ == "device" and last.tip:
            notes.insert(0, f"tip {last.tip}")
        if last.is_malpositioned:
            notes.insert(0, "malpositioned")
        return noted(_hedged(row), [sized, *notes]), [*self.chart.cite_cells(*cells), *cited]

    def change(self, row: Row) -> Statement:
        """One row's news, as a sentence of its own."""
        words, cited = self._item(row)
        return sentence(
            f"{self.trends.of[row]} on {self.dates.exact(row.mentioned[-1].exam)}: {words}", cited
        )


def _listed(
    heading: str, rows: Sequence[Row], items: list[Item], most: int, whens: Sequence[str] = ()
) -> Statement:
    """Rows that share a date are put together. Those beyond the most are counted, and still cited."""
    if len(rows) == most + 1:
        most += 1  # a name is as short as "1 more"
    by_date: dict[str, list[str]] = {}
    for at, (words, _) in enumerate(items[:most]):
        by_date.setdefault(whens[at] if whens else "", []).append(words)
    left, more = rows[most:], []
    if nodules := sum(map(is_nodule, left)):
        more.append(counted(nodules, "more lung nodule"))
    if others := [row for row in left if not is_nodule(row)]:
        are_lesions = all(row.is_lesion and row.group.organ != "device" for row in others)
        more.append(counted(len(others), f"more {kinds(others)} lesion" if are_lesions else "other"))
    if len({*whens}) > 1:
        parts = [f"{joined(names)} {when}".rstrip() for when, names in by_date.items()]
        words = f"{heading}: {'; '.join([*parts, f'and {joined(more)}'] if more else parts)}"
    else:
        ((when, names),) = by_date.items()
        words = f"{f'{heading} {when}'.rstrip()}: {joined([*names, *more])}"
    return sentence(words, chain.from_iterable(cited for _, cited in items))


def _hedged(row: Row) -> str:
    return f"possible {name(row)}" if _is_doubted(row) else name(row)


def _is_doubted(row: Row) -> bool:
    return all(cell.is_uncertain for cell in row.mentioned)


def _graver_name(row: Row) -> Finding | None:
    """A row keeps the name that most reports gave it, though the last may call it something graver."""
    if _TUMOUR.search(row.group.name):
        return None
    firm = (finding for finding in row.mentioned[-1].findings if not finding.uncertain)
    return next((finding for finding in firm if _TUMOUR.search(finding.type.partition(" (")[0])), None)


def _mm(cell: Cell) -> float:
    return cell.size_mm or 0


def _change(step: Step) -> str:
    axis = "" if step.measure == "long axis" else f" {step.measure.removesuffix(' diameter')}"
    if step.measure == "mean diameter" and not step.earlier.remeasured_mm:
        before, after = step.earlier.size_mm or 0, step.later.size_mm or 0
        if (after - before) * step.change_mm > 0:
            return f"{before:g} to {after:g} mm"
    return f"{step.from_mm:g} to {step.to_mm:g} mm{axis}"


def _is(row: Row) -> str:
    return "are" if is_plural(row) else "is"


def _was(row: Row) -> str:
    return "were" if is_plural(row) else "was"
