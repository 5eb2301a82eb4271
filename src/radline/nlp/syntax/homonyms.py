"""Settles the place words that have two meanings, most of them in the lung and in another organ."""

from dataclasses import replace

from radline.nlp.organs import IN_THE_HEAD, NEIGHBOURS, Around
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.profiles import CHEST

_OF_A_LIMB = ("bone", "soft-tissue")


def settle_homonyms(tags: Tags, around: Around) -> Tags:
    if (
        tags.has("trend", "only")
        and tags[-1].means("side", "left")
        and tags.before(tags[-1], 0).has("finding")
    ):
        tags = Tags(tags[:-1])  # "only a sliver of air left"
    tags = _with_comparatives(tags.without([*_shapes(tags), *_taken_back(tags)]))
    is_of_the_heart = around.exam == "heart" or tags.has("organ", "heart")
    if is_of_the_heart and not tags.among("chest", "unit", "side"):
        tags = tags.without(t for t in tags.of("zone") if t.is_a("apex"))
    if around.exam in _OF_A_LIMB:
        tags = tags.without(t for t in tags.of("chest") if t.is_a("any-tissue"))
    if around.headings.nearest not in CHEST:
        return tags.without(_not_of_the_lung(tags, around))
    segments = [t for t in tags.of("segment") if t.is_a("numbered-segment") and not _is_apart(t, tags)]
    is_of_an_organ = any(t.value not in (*NEIGHBOURS, "segment") for t in tags.of("organ"))
    if not segments or is_of_an_organ or not (tags.has("side") or tags.has("chest")):
        return tags
    if tags.has("unit", "lobe") and not tags.has("level"):
        return tags  # "segment 7 of the right lobe" is the liver's
    of_the_lung = [t for t in tags.of("organ", "segment") if any(t.gap(one) < 0 for one in segments)]
    added = [] if tags.has("level") else [new for segment in segments for new in _lobe_of(segment, tags)]
    return Tags(sorted([*tags.without(of_the_lung), *added], key=lambda t: t.start))


def _taken_back(tags: Tags) -> Tags:
    """The first side or lobe of "the right, correction left, lower lobe"."""
    slips = Tags()
    for cue in tags.of("correction"):
        meant = tags.after(cue, 1).first("side", "level")
        slips += tags.before(cue, 1).of(meant.kind) if meant and cue.is_a("retake") else []
    return slips


def _with_comparatives(tags: Tags) -> Tags:
    """ "And smaller" is a limit after a size, and else a trend: "it is fainter and smaller"."""
    for word in tags.of("bound", "many"):
        goes_on = tags.after(word, 0).has_a("comparison") or tags.after(word, 0).has("conjunction", "and")
        if word.is_a("or-smaller") and not (goes_on or tags.before(word, 2).has("size")):
            word.kind, word.value = "trend", "better"
    return tags


def _is_apart(segment: Tag, tags: Tags) -> bool:
    """In "segment 5 metastasis 31 mm, LUL metastasis 16 mm", each item keeps its side to itself."""
    marks = tags.of("conjunction", "stop", "comma", "and")
    sizes, findings = tags.of("size"), tags.of("finding")
    is_spread = tags.after(segment, 0).has("finding", "metastasis")
    closers = findings if is_spread and len(sizes) < 2 else sizes
    ends = Tags(mark for one in closers for mark in marks.past(one)[:1] if closers.past(mark))
    item = tags.between(ends, segment)
    is_a_nodule = tags.has("finding", "nodule") and not item.has("finding")
    return bool(ends) and not (is_a_nodule or item.among("side", "chest", "level"))


def _shapes(tags: Tags) -> Tags:
    """Any organ has a base, an apex and a convexity."""
    shapes = [t for t in tags.among("organ", "zone") if t.is_a("shape")]
    if not (shapes and any(t.value not in NEIGHBOURS and t not in shapes for t in tags.of("organ"))):
        return Tags()
    is_of_the_lung = bool(tags.among("chest", "unit"))
    return Tags(t for t in shapes if not is_of_the_lung and _is_of_something(t, tags))


def _is_of_something(shape: Tag, tags: Tags) -> bool:
    """As "the base of the bladder" is, where "the right base" is the lung's."""
    return any(t.gap(shape) == 1 for t in tags.after(shape, 1).of("article", "the")) and not tags.before(
        shape, 0
    ).has("side")


def _not_of_the_lung(tags: Tags, around: Around) -> Tags:
    """The thyroid has a "mid right lobe", and the brain a "CP angle"."""
    if around.headings.nearest in IN_THE_HEAD:
        return Tags(t for t in tags.among("zone", "chest") if t.is_a("angle"))
    levels, lobes = tags.of("level"), tags.of("unit", "lobe")
    # An exam of the neck reaches the upper lobes, and no other.
    seen = levels.of("level", "upper") if around.headings.nearest == "neck" else levels
    is_a_lungs = tags.has("chest") or any(level.gap(lobe) <= 0 for level in seen for lobe in lobes)
    return levels if lobes and not is_a_lungs else Tags()


def _lobe_of(segment: Tag, tags: Tags) -> list[Tag]:
    """A segment with a side is the lung's: the liver's have none."""
    number = int(segment.text.rpartition(" ")[2])
    level = (
        "upper"
        if number <= 3 or (number <= 5 and tags.has("side", "left"))
        else "middle"
        if number <= 5
        else "lower"
    )
    return [replace(segment, kind="level", value=level), replace(segment, kind="unit", value="lobe")]
