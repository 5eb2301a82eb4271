"""Scores whole timelines. A cell is what one report says about one row; cells match by their evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from radline.eval.gold import Cohort, Histories, Labelled, Mention, Quote, Row
from radline.metrics.coreference import Coreference, best_pairs, harmonic_mean

_LEAST_OVERLAP = 0.3
_TIE_BREAK = 1e-3
_LONGEST_FLAG = 400
"""In characters. To flag a whole report is to point at nothing."""
_STILL_THERE = re.compile(r"\b(persist|again\b|remain|redemonstrat)", re.IGNORECASE)


class _Cell(NamedTuple):
    row: int
    name: str
    organ: str
    mentions: list[Mention]


def score_timelines(gold: Cohort, predicted: Cohort, histories: Histories) -> dict[str, float]:
    counts, coreference = Counter[str](), Coreference()
    for patient, truth in gold.items():
        timeline = predicted.get(patient, Labelled(patient_id=patient, groups=()))
        texts = {report.report_id: report.text for report in histories[patient]}
        counts += _compare(truth, timeline, list(texts), coreference)
        counts.update(reports=len(texts), unplaced=len(timeline.unplaced))
        quotes = ((f, texts.get(f.report_id, "")) for row in timeline.groups for f in row.findings)
        counts["misquoted"] += sum(
            f.text != text[f.evidence[0].start : f.evidence[0].end] for f, text in quotes
        )

    def percent(part: str, whole: str) -> float:
        return 100 * counts[part] / max(1, counts[whole])

    return {
        "missed": percent("missed", "gold cells"),
        "silent": percent("silent", "gold cells"),
        "unplaced_per_report": counts["unplaced"] / counts["reports"],
        "unnecessary": percent("unnecessary", "cells"),
        **coreference.scores(),
        "size": percent("size_mm right", "size_mm"),
        "change": percent("change right", "change"),
        "curves": percent("whole curves", "curves"),
        "false_resolved": counts["false resolved"],
        "wrong_organ": percent("wrong organ", "pairs"),
        "wrong_links_flagged": percent("wrong links flagged", "wrong links")
        if counts["wrong links"]
        else 100,
        "right_links_flagged": percent("right links flagged", "right links"),
        "side_merges": counts["side_merges"],
        "misquoted": counts["misquoted"],
        "followup_f1": harmonic_mean(
            percent("followups right", "gold followups"), percent("followups right", "followups")
        ),
    }


def clusters(members: Iterable[tuple[Hashable, Hashable]]) -> list[set[Hashable]]:
    grouped = defaultdict(set)
    for cluster, member in members:
        grouped[cluster].add(member)
    return list(grouped.values())


def _compare(truth: Labelled, timeline: Labelled, order: list[str], coreference: Coreference) -> Counter[str]:
    """`order` has the patient's report ids, oldest first."""
    golds, cells = _cells(truth), _cells(timeline)
    overlaps = [[_overlap(gold.mentions, cell.mentions) for cell in cells] for gold in golds]
    pairs = _pair(golds, cells, overlaps)
    partner = {j: i for i, j in pairs}
    coreference.add(
        clusters((gold.row, i) for i, gold in enumerate(golds)),
        clusters((cell.row, partner.get(j, f"extra {j}")) for j, cell in enumerate(cells)),
    )
    wanted, given = ({(f.report_id, f.months) for f in side.followups} for side in (truth, timeline))
    counts = Counter(
        {"gold cells": len(golds), "gold followups": len(wanted), "followups right": len(wanted & given)}
    )
    missed = [gold for gold, row in zip(golds, overlaps, strict=True) if not any(row)]
    counts += _count_links([(golds[i], cells[j]) for i, j in pairs], order)
    counts.update(
        cells=len(cells),
        followups=len(given),
        missed=len(missed),
        silent=sum(not _is_flagged(gold, timeline.unplaced) for gold in missed),
        unnecessary=len(cells) - len(pairs),
        side_merges=sum(_mixes_sides(row, golds) for row in timeline.groups),
    )
    for i, j in pairs:
        counts += _compare_values(golds[i].mentions, cells[j].mentions)
        counts.update({"pairs": 1, "wrong organ": golds[i].organ != cells[j].organ})
    shown = [_curve(row) for row in timeline.groups]
    for curve in (curve for curve in map(_curve, truth.groups) if len(curve) > 1):
        counts.update({"curves": 1, "whole curves": any(_is_whole(one, curve) for one in shown)})
    return counts


def _is_flagged(gold: _Cell, unplaced: Iterable[Quote]) -> bool:
    return any(
        item.report_id == mention.report_id and item.touches(span, _LONGEST_FLAG)
        for item in unplaced
        for mention in gold.mentions
        for span in mention.evidence
    )


def _count_links(pairs: list[tuple[_Cell, _Cell]], order: list[str]) -> Counter[str]:
    """A link joins a paired cell to the last one in its row, and is right when their golds share a row."""
    counts, gold_row_before = Counter[str](), dict[int, int]()
    for gold, cell in sorted(pairs, key=lambda pair: order.index(pair[0].mentions[0].report_id)):
        if cell.row in gold_row_before:
            kind = "right links" if gold_row_before[cell.row] == gold.row else "wrong links"
            counts[kind] += 1
            counts[f"{kind} flagged"] += any(m.link and m.link.doubtful for m in cell.mentions)
        gold_row_before[cell.row] = gold.row
    return counts


def _curve(row: Row) -> dict[str, set[float]]:
    """The sizes that a row shows, by report."""
    sizes = defaultdict(set)
    for mention in row.findings:
        if mention.size_mm is not None:
            sizes[mention.report_id].add(mention.size_mm)
    return sizes


def _is_whole(shown: dict[str, set[float]], right: dict[str, set[float]]) -> bool:
    return shown.keys() == right.keys() and all(shown[report] <= right[report] for report in right)


def _cells(timeline: Labelled) -> list[_Cell]:
    cells: dict[tuple[int, str], _Cell] = {}
    for number, row in enumerate(timeline.groups):
        for mention in row.findings:
            cells.setdefault(
                (number, mention.report_id), _Cell(number, row.name, row.organ, [])
            ).mentions.append(mention)
    return list(cells.values())


def _overlap(these: list[Mention], those: list[Mention]) -> float:
    """The best Dice overlap of any two spans, or 0 when it is too small to count."""
    pairs = (
        (a, b)
        for x in these
        for y in those
        if x.report_id == y.report_id
        for a in x.evidence
        for b in y.evidence
    )
    best = max((2 * a.overlap(b) / max(1, a.end - a.start + b.end - b.start) for a, b in pairs), default=0)
    return best if best >= _LEAST_OVERLAP else 0


def _pair(golds: list[_Cell], cells: list[_Cell], overlaps: list[list[float]]) -> list[tuple[int, int]]:
    """Between equal overlaps, rows that agree elsewhere win."""
    agreement: dict[tuple[int, int], float] = defaultdict(float)
    for gold, row in zip(golds, overlaps, strict=True):
        for cell, overlap in zip(cells, row, strict=True):
            agreement[gold.row, cell.row] += overlap
    return best_pairs(
        [
            [
                overlap and overlap + _TIE_BREAK * agreement[gold.row, cell.row]
                for cell, overlap in zip(cells, row, strict=True)
            ]
            for gold, row in zip(golds, overlaps, strict=True)
        ]
    )


def _compare_values(golds: list[Mention], mentions: list[Mention]) -> Counter[str]:
    counts = Counter[str]()
    for field in ("size_mm", "change"):
        right, given = ({getattr(m, field) for m in side} - {None} for side in (golds, mentions))
        if not right and any(_STILL_THERE.search(m.text) for m in golds):
            given.discard("stable")  # "persists" may be read as stable or as no trend
        counts[field] += bool(right or given)
        counts[f"{field} right"] += bool(given and given <= right)
        counts["false resolved"] += "resolved" in given - right
    return counts


def _mixes_sides(row: Row, golds: list[_Cell]) -> bool:
    """Whether left and right both occur in the row's name and those of the gold rows that it matches."""
    sides = {_side(row.name)}
    for mention in row.findings:
        quoted = {_side(gold.name) for gold in golds if _overlap(gold.mentions, [mention])}
        sides |= quoted if len(quoted) == 1 else set()
    return {"left", "right"} <= sides


def _side(name: str) -> str | None:
    sides = set(re.findall(r"\b(left|right)\b", name.lower().replace("lingula", "left ")))
    return sides.pop() if len(sides) == 1 else None
