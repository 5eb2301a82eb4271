"""Doubts a first mention that claims a past which only the other side has: writers mix up left and right."""

from collections.abc import Sequence

from radline.domain.findings import Finding, Link, Place, Side, Site
from radline.domain.timelines import Group, Timeline
from radline.nlp.linking import reasons
from radline.nlp.linking.geometry import agreement
from radline.nlp.linking.groups import main_family
from radline.nlp.words.anatomy import kinship_of

_REASONS = {side: reasons.SIDE_SLIP.format(side) for side in ("left", "right")}
_SIZE_RATIO = 1.5
"""Between an earlier size and the one that a report implies for it."""


def with_slips_in_doubt(timeline: Timeline) -> Timeline:
    """No row is changed. A cell that a person has confirmed or placed stays as they left it."""
    return timeline.model_copy(update={"groups": tuple(_doubted(g, timeline) for g in timeline.groups)})


def mirror_images(group: Group, timeline: Timeline) -> list[Group]:
    """The rows of the other side that its first cell would continue, if no row of its own side fits."""
    own, images = _earlier_rows(group, timeline)
    return [] if own else images


def _earlier_rows(group: Group, timeline: Timeline) -> tuple[list[Group], list[Group]]:
    """Those that could be the past that it claims: on its own side, and on the other."""
    cell = _first_cell(group)
    placed = next((f for f in cell if f.place.side in ("left", "right")), None)
    is_later = cell[0].report_id != timeline.reports[0].report_id
    if placed is None or not is_later or not any(map(_claims_a_past, cell)):
        return [], []
    order = [exam.report_id for exam in timeline.reports]
    earlier, mirrored = set(order[: order.index(placed.report_id)]), _mirrored(placed.place)
    own, images = [], []
    for other in (one for one in timeline.groups if one.organ == group.organ):
        past = [f for f in other.findings if f.report_id in earlier]
        if not past or past[-1].change == "resolved" or main_family(placed) not in map(main_family, past):
            continue
        sides = {f.place.side for f in past} - {None}
        if sides != {mirrored.side}:
            if _lay_at(past, placed.place):
                own.append(other)
        elif _lay_at(past, mirrored) and _sizes_fit(cell, past) and not _is_told_apart(other, cell):
            images.append(other)
    return own, images


def _doubted(group: Group, timeline: Timeline) -> Group:
    cell = _first_cell(group)
    if any(f.corrected_by and f.link and not (f.link.doubtful or f.link.probability) for f in cell):
        return group
    own, images = _earlier_rows(group, timeline)
    if images and not own:
        reason = _REASONS["left" if any(f.place.side == "right" for f in cell) else "right"]
    elif cell[0].link and cell[0].link.reason in _REASONS.values():  # a correction has taken its cause away
        reason = reasons.FIRST_IN_DOUBT if own else reasons.FIRST
    else:
        return group
    first_organ = cell[0].link.first_organ if cell[0].link else None
    link = Link(reason=reason, doubtful=reason != reasons.FIRST, first_organ=first_organ)
    doubted = (finding.model_copy(update={"link": link}) for finding in cell)
    return group.model_copy(update={"findings": (*doubted, *group.findings[len(cell) :])})


def _first_cell(group: Group) -> list[Finding]:
    return [f for f in group.findings if f.report_id == group.findings[0].report_id]


def _claims_a_past(finding: Finding) -> bool:
    is_compared = finding.change not in (None, "new") and "relative" not in finding.traits
    return is_compared or "known" in finding.traits or bool(_previous_mm(finding))


def _previous_mm(finding: Finding) -> float | None:
    return finding.measurement.previous_mm if finding.measurement else None


def _mirrored(place: Place) -> Place:
    """The lingula, which is of the left upper lobe, answers to the middle lobe."""
    side: Side = "left" if place.side == "right" else "right"
    sites = [site.model_copy(update={"side": side}) for site in place.sites]
    if "lingular" in place.segment or any(site.is_lobe and site.level == "middle" for site in sites):
        sites = [Site(side=side, level="upper" if side == "left" else "middle", is_lobe=True)]
    return Place(sites=tuple(sites), structures=place.structures)


def _lay_at(past: Sequence[Finding], place: Place) -> bool:
    sites = [site for finding in past for site in finding.place.sites]
    structures = [path for finding in past for path in finding.place.structures]
    exact = [site for site in sites if site.level] or sites
    return min(agreement(exact, place.sites), kinship_of(structures, place.structures)) >= 0


def _sizes_fit(cell: Sequence[Finding], past: Sequence[Finding]) -> bool:
    """A size that has changed by an unstated amount fits any."""
    stated = (_previous_mm(f) or (f.change in (None, "stable") and f.size_mm) for f in cell)
    implied, sizes = next(filter(None, stated), None), [f.size_mm for f in past if f.size_mm]
    return not (implied and sizes) or any(max(s, implied) <= _SIZE_RATIO * min(s, implied) for s in sizes)


def _is_told_apart(other: Group, cell: Sequence[Finding]) -> bool:
    """A section that speaks of both sides means two findings."""
    sections = {(f.report_id, f.section) for f in cell}
    return any((f.report_id, f.section) in sections and f.place.side for f in other.findings)
