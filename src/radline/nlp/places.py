"""Reads side, lobe, zone and segment from a clause's tags."""

from dataclasses import replace

from radline.domain.findings import Place, Side, Site
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.schema import Kind

PLACE_KINDS: tuple[Kind, ...] = ("side", "level", "zone", "unit", "segment")
_SIDES: dict[str, Side] = {"left": "left", "right": "right", "both": "both"}
_DIRECTIONS = (
    "apical",
    "superior",
    "inferior",
    "anterior",
    "posterior",
    "medial",
    "lateral",
    "basal",
    "lingular",
)


def read_place(tags: Tags) -> Place:
    largest = next((t for t in tags if t.kind == "trait" and t.is_a("largest")), None)
    if largest and (whole := read_place(tags.within(0, largest.start))).side == "both":
        return whole  # "nodules in both lungs, the largest on the right" are in both lungs
    emphasis = next(iter(tags.of("emphasis")), None)
    if emphasis:
        # "Emphysema, worst on the right" is not a right-sided finding.
        stated = read_place(tags.within(0, emphasis.start))
        if stated.sites:
            return stated
        place = read_place(tags.without(tags.of("emphasis")))
        both = tuple(site.model_copy(update={"side": "both" if site.side else None}) for site in place.sites)
        return place if emphasis.value == "aside" or emphasis.is_a("confining") else Place(sites=both)
    sites = _sites(tags)
    return Place(sites=tuple(dict.fromkeys(sites)), segment=_segment(tags, sites))


def _sites(tags: Tags) -> list[Site]:
    sides = Tags(t for t in tags.of("side") if not _counts_lesions(t, tags))
    levels = [(t, unit) for t in tags.of("level") if (unit := _unit_of(t, tags))]
    levels += [
        (t, t)
        for t in tags.of("zone")
        if not any(unit.value == "lobe" and _qualifies(t, unit, tags) for _, unit in levels)
    ]
    sites = []
    for level, unit in sorted(levels, key=lambda pair: pair[0].first):
        is_lobe = unit.value == "lobe"
        side = _side_of(level, unit, sides, tags)
        if is_lobe and level.value == "middle" and side != "left":
            side = "right"
        sites.append(Site(side=side, level=level.value, is_lobe=is_lobe))
    placed = {site.side for site in sites}
    for side_tag in sides:
        is_redundant = "both" in placed or (side_tag.is_a("bare-both") and len(sides) > 1)
        if side_tag.value not in placed and not is_redundant:
            sites.append(Site(side=_SIDES[side_tag.value]))
    if not sites and tags.of("chest").has_a("both-lungs"):
        return [Site(side="both")]
    return sites


def _counts_lesions(side: Tag, tags: Tags) -> bool:
    """In "both right lower lobe nodules", "both" is no side."""
    if not side.is_a("counting-side"):
        return False
    following = tags.after(side, 2)
    return following.has("side", "left", "right") or not (
        following.among("unit", "zone", "level", "chest") or not following.has("finding")
    )


def _unit_of(level: Tag, tags: Tags) -> Tag | None:
    """The "lobe" or "zone" that ends a chain such as "upper and middle lobes"."""
    last = level
    for tag in tags:
        if tag.last < level.first:
            continue
        if tag.gap(last) > 1:
            break
        if tag.kind == "unit":
            return tag
        if tag.kind in ("level", "side", "conjunction", "zone"):
            last = tag
    return level if tags.before(level, 0).has("side") else None


def _qualifies(zone: Tag, lobe: Tag, tags: Tags) -> bool:
    """ "Apical" names a segment, not another place, when it goes with a lobe."""
    between = tags.within(min(zone.end, lobe.end), max(zone.start, lobe.start))
    return not between.has("conjunction", "and") or not (
        tags.before(zone, 1).has("side") or zone.is_a("two-sided-zone")
    )


def _side_of(level: Tag, unit: Tag, sides: Tags, tags: Tags) -> Side | None:
    own = [t for t in sides if t.first <= level.first <= t.last + 1]
    after = Tags(
        t
        for t in sides.after(unit, 3)
        if not tags.within(unit.end, t.start).has("conjunction")
        and not tags.after(t, 0).among("level", "zone")
    )
    if found := own[-1:] or after:
        return _SIDES[found[0].value]
    if earlier := [t for t in sides if t.last < level.first]:
        return _SIDES[earlier[-1].value]
    if unit.is_a("plural-place"):
        return "both"
    return _SIDES[sides[0].value] if len({t.value for t in sides}) == 1 else None


def _segment(tags: Tags, sites: list[Site]) -> tuple[str, ...]:
    found = {t.value for t in tags.of("segment")}
    if "apical" in found and any(site.is_lobe and site.level == "lower" for site in sites):
        found = found - {"apical"} | {"superior"}  # the lower lobe's apical segment has two names
    return tuple(direction for direction in _DIRECTIONS if direction in found)


def on_side(place: Place, side: Side) -> Place:
    """The part of a two-sided place that lies on one side."""
    sites = [
        site.model_copy(update={"side": side}) for site in place.sites if site.side in (side, "both", None)
    ]
    return Place(
        sites=tuple(dict.fromkeys(sites)) or (Site(side=side),),
        segment=place.segment,
        structures=place.structures,
    )


def opposite(sides: Tags) -> Tags:
    flipped = {"left": "right", "right": "left"}
    return Tags(replace(t, value=flipped.get(t.value, t.value)) for t in sides)


def place_words(place: Place) -> str:
    """Such as "right upper lobe" or "left, rib". Empty for a place that is no more than a side."""
    sites = [
        f"{s.side or ''} {s.level} {'lobe' if s.is_lobe else 'zone'}".strip() for s in place.sites if s.level
    ]
    parts = [path.rpartition("/")[2] for path in place.structures]
    return ", ".join([*sites, *([place.side] if parts and place.side else []), *parts])
