"""RECIST's thresholds, and the category that sizes alone give."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from radline.domain.reports import Frozen
from radline.domain.response import Category, Target, TargetSize, TimePoint
from radline.nlp.syntax.negation import denial_of
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import phrases
from radline.nlp.words.screening import Phrases

_REACH = 60
"""In characters."""


class Rules(Frozen):
    """recist.toml explains the fields."""

    source: str
    most_targets: int
    most_per_organ: int
    measurable_mm: float
    measurable_on_radiograph_mm: float
    measurable_node_mm: float
    abnormal_node_mm: float
    too_small_mm: float
    response_percent: float
    progression_percent: float
    progression_mm: float
    time_point_days: int
    categories: dict[Category, str]


class Verdict(NamedTuple):
    category: Category
    reason: str


@cache
def rules() -> Rules:
    return Rules(**word_list("recist", __package__))


def words(name: str) -> Phrases:
    return phrases("words", name, package=__package__)


def is_asserted(found: re.Match[str], start: int, end: int) -> bool:
    """Neither denied in its sentence, nor a heading that is answered with "none"."""
    text = found.string
    is_short = words("short-of").search(text, max(start, found.start() - _REACH), found.start())
    is_answered = words("answered-no").match(text, found.end())
    # "Cannot be measured" is not denied by its own "not".
    is_denied = not words("negative").search(found[0]) and denial_of(text, found.span(), start, end)
    return not (is_short or is_answered or is_denied)


def total(sizes: Sequence[TargetSize]) -> float:
    """Of those that can be counted. Rounding keeps a sum of decimals on its side of a threshold."""
    return round(sum(size.mm or 0 for size in sizes), 3)


def percent(size_mm: float | None, reference_mm: float | None) -> float | None:
    return round(100 * (size_mm / reference_mm - 1), 6) if size_mm is not None and reference_mm else None


def nadir(earlier: Sequence[TimePoint]) -> float:
    return min(point.sum_mm for point in earlier if point.sum_mm is not None)


def progression_from(nadir_mm: float) -> float:
    """The least sum that is progression."""
    limits = rules()
    return round(nadir_mm + max(limits.progression_mm, nadir_mm * limits.progression_percent / 100), 6)


def response_up_to(baseline_mm: float) -> float:
    """The greatest sum that is a partial response."""
    return round(baseline_mm * (100 - rules().response_percent) / 100, 6)


def of_targets(
    targets: Sequence[Target], sizes: Sequence[TargetSize], earlier: Sequence[TimePoint]
) -> Verdict:
    """The category that the targets alone give. `earlier` begins with the baseline."""
    limits, now, least = rules(), total(sizes), nadir(earlier)
    missing = sum(size.mm is None for size in sizes)
    said = f"the sum is {'at least ' if missing else ''}{now:g} mm"
    is_there = [
        size.mm is not None and (size.mm >= limits.abnormal_node_mm if target.is_node else size.mm > 0)
        for target, size in zip(targets, sizes, strict=True)
    ]
    if not (missing or any(is_there)):
        nodes = (
            f", or is a node under {limits.abnormal_node_mm:g} mm" if any(t.is_node for t in targets) else ""
        )
        return Verdict("CR", f"every target has gone{nodes}")
    if any(is_there) and any(point.category == "CR" for point in earlier):
        return Verdict("PD", "a target is back after a complete response")
    rise, grown = round(now - least, 3), percent(now, least)
    above = f"{rise:g} mm{f' ({_shown(grown)})' if grown else ''} above the nadir of {least:g} mm"
    if now >= progression_from(least) and any(is_there):
        return Verdict("PD", f"{said}, {above}")
    if missing:
        return Verdict(
            "NE",
            f"{missing} of {len(sizes)} targets cannot be counted"
            if sizes[1:]
            else "its one target cannot be counted",
        )
    first = earlier[0].sum_mm or 0
    change = percent(now, first) or 0
    said += f", {_shown(change)} {'below' if change < 0 else 'above'}" if change else ", the same as"
    said += f" the baseline of {first:g} mm" + (f" and {above}" if rise > 0 and least != first else "")
    return Verdict("PR" if now <= response_up_to(first) else "SD", said)


def _shown(change: float) -> str:
    return f"{round(abs(change), 1):g}%"
