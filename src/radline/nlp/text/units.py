"""Finds the sizes whose unit is left out: "6 and 12 mm", "17 mm (was 14)", "a 3.8 x 3.1 mass"."""

import re

from radline.nlp.text.quantities import BARE_SIZE, lengths_mm, unit_of
from radline.nlp.text.tags import WHERE, Tag, Tags, number_tag, untagged_words
from radline.nlp.words.kinship import is_beyond_the_lung
from radline.nlp.words.lexicon import is_a

_DIGIT = re.compile(r"\d")
_JOINS = re.compile(r"[\s,]{0,3}(?:(?P<word>[a-z]{2,8})\.?|-?->|→|(?P<comma>(?<=,\s)))\s{0,3}", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"(?:([^\W\d_]+)|[^\w\s]|^)\s{0,3}$")
_DECLARED = re.compile(r"(?:\(|\bin )([mc]m)\)?\s?[:.\n]", re.IGNORECASE)
_DECLARED_REACH = 400
_ITEM_ENDS = re.compile(r"[,;.)\n]|$| ?(?:\(|-?>|→)")
_MEASURES = re.compile(
    r"measur(?:es|ing)\s(?:[a-z]{2,13}\s)?\d[\d.]{0,4}(?=[,;)]|\s*$)"
    r"|\d\s?[x×]\s?\d|(?<![\w-])(?<!sub\s)(?:centi|milli)met(?:er|re)",
    re.IGNORECASE,
)
_MOST_NUMBERED = 6
_LARGEST_CM = 30
_SMALLEST_NODULE_MM = 2


def with_bare_sizes(text: str, start: int, end: int, tags: Tags) -> Tags:
    """A number counts only where a neighbour, or the shape of the numbers, leaves one unit possible."""
    if not _DIGIT.search(text, start, end):
        return tags
    numbers = [
        number_tag(text, start, end, found)
        for found in BARE_SIZE.finditer(text, start, end)
        if not any(t.start < found.end() and found.start() < t.end and t.text != ": 0" for t in tags)
    ]
    if not numbers:
        return tags
    if not tags.among("organ", "chest", *WHERE):  # "a workload of 7 METs"
        tags = tags.without(t for n in numbers for t in tags.after(n, 0) if t.is_a("metabolic-equivalent"))
    unknown = untagged_words(text, start, end, [*tags, *numbers])
    numbers = [n for n in numbers if not unknown.after(n, 0).has_a("other-unit")]
    for unit_for, ordered in ((_shared_unit, numbers[::-1]), (_earlier_unit, numbers), (_only_unit, numbers)):
        for number in ordered:
            if number not in tags and (unit := unit_for(text, number, tags)):
                number.value = f"{number.value} {unit}"
                tags = Tags(sorted([*tags, number], key=lambda t: t.start))
    declared = [number for number in numbers if number not in tags and _ends_an_item(text, number, tags)]
    if declared and (unit := _declared_unit(text, declared[0].start) or _last_unit(declared, tags)):
        for number in declared:
            number.value = f"{number.value} {unit}"
        tags = Tags(sorted([*tags, *declared], key=lambda t: t.start))
    return tags


def has_an_unsure_size(text: str, start: int, end: int, tags: Tags) -> bool:
    """Whether it measures something in an unstated unit, or with no number that we can read."""
    if sizes := tags.of("size"):
        return all(_is_a_guess(size, tags) for size in sizes)
    found = _MEASURES.search(text, start, end)
    return found is not None and not any(t.start < found.end() <= t.end for t in tags)


def _is_a_guess(size: Tag, tags: Tags) -> bool:
    """A cyst of "4.5 x 3.2" is most likely in centimetres, and a mass surely is."""
    if size.text == size.value or unit_of(size.value) == "mm" or tags.has("finding", "mass"):
        return False
    axes = lengths_mm(f"{size.text} mm")
    return len(axes) > 1 and max(axes) >= _SMALLEST_NODULE_MM


def _ends_an_item(text: str, number: Tag, tags: Tags) -> bool:
    """As the 30 of "segment 7 metastasis 30 (was 42)" does, and the 2 of "target 2, ..." does not."""
    is_named = tags.before(number, 0).among("finding", "organ", "unit", "time") or text.endswith(
        "> ", 0, number.start
    )
    return bool(is_named and tags.up_to(number).among("organ", "unit") and _ITEM_ENDS.match(text, number.end))


def _last_unit(numbers: list[Tag], tags: Tags) -> str | None:
    """As in "RUL mass 24, subcarinal node 18 mm". A small number may be the lesion's own: "nodule 2"."""
    last = tags.past(numbers[-1]).first("size")
    if last is None or not tags.within(numbers[-1].end, last.start).among("organ", "unit"):
        return None
    are_sizes = all(
        tags.before(n, 0).among("finding", "unit") and max(lengths_mm(f"{n.value} mm")) > _MOST_NUMBERED
        for n in numbers
    )
    return "mm" if are_sizes and unit_of(last.value) == "mm" else None


def _declared_unit(text: str, at: int) -> str | None:
    """As "Target lesions (mm):" gives for its paragraph."""
    found = _DECLARED.findall(text, max(0, at - _DECLARED_REACH, text.rfind("\n\n", 0, at)), at)
    return found[-1].lower() if found else None


def _shared_unit(text: str, number: Tag, tags: Tags) -> str | None:
    """As in "4, 6 and 12 mm", "8 vs 6 mm" and "6 (image 30) and 12 mm"."""
    size = tags.past(number).first("size")
    if size is None:
        return None
    image = tags.after(number, 1).first("image")
    join = _JOINS.fullmatch(text[image.end if image else number.end : size.start].lstrip(")"))
    if not join or (join["word"] and not is_a(join["word"].lower(), "joins-sizes")):
        return None
    if join["comma"] is not None and not join["word"] and size.text == size.value:
        return None  # "segment 7, 9 mm": a list of sizes goes on to an "and"
    before = _WORD_BEFORE.search(text, max(0, number.start - 24), number.start)
    is_arrow = ">" in join[0] or "→" in join[0]
    is_labelled = before is None or (before[1] and not is_a(before[1].lower(), "before-a-size"))
    return None if is_labelled and not is_arrow else unit_of(size.value)


def _earlier_unit(text: str, number: Tag, tags: Tags) -> str | None:
    """As in "17 mm, was 14" and "12 x 8 mm (30 x 22)"."""
    size = Tags(reversed(tags.up_to(number))).first("size")
    if size is None:
        return None
    between, unit = tags.within(size.end, number.start), unit_of(size.value)
    ratio = max(lengths_mm(f"{number.value} {unit}")) / max(*lengths_mm(size.value), 0.1)
    is_update = between.before(number, 0).has("time", "now") or bool(
        between.before(number, 1).has("trend") and between.before(number, 0).among("same", "time")
    )  # "down to 12"
    if between.has("part", "uptake") or (between.among("finding", "organ") and not is_update):
        return None
    following = tags.after(number, 0)
    is_closed = not text[number.end : number.end + 1].strip(" ,;.)]\n") and not following.has("finding")
    if is_update or (between.before(number, 0).has("time", "previous") and size.gap(number) <= 8):
        return unit if is_closed and 0.1 < ratio < 10 else None
    kinds = [t.kind for t in between if not t.is_a("colon")]
    is_bracketed = kinds in (["bracket"], ["bracket", "date"]) and between[0].value == "open"
    is_bracketed = is_bracketed and between[-1].gap(number) == 0 and size.gap(between[0]) <= 1
    if not is_bracketed or not (
        following.has("bracket", "close") or tags.after(number, 1).among("date", "time")
    ):
        return None
    # A whole number in brackets may be an image's, unless it is close to the size.
    return unit if not number.value.isdigit() or 0.5 <= ratio <= 2 else None


def _only_unit(text: str, number: Tag, tags: Tags) -> str | None:
    """For several axes. "41 x 33" can only be millimetres, and a mass of "3.8 x 3.1" only centimetres."""
    axes = lengths_mm(f"{number.value} mm")
    if len(axes) < 2 or tags.has("organ", "device"):
        return None
    if size := min(tags.of("size"), key=number.gap, default=None):
        return unit_of(size.value)
    if max(axes) > _LARGEST_CM:
        return "mm"
    has_tenths = re.search("[.,]", number.value) is not None
    is_large = tags.has("finding", "mass") or (
        (tags.has("organ") or any(is_beyond_the_lung(t.value) for t in tags.of("finding")))
        and not tags.has("chest")
        and not tags.has("finding", "calculus")
    )
    return "cm" if has_tenths and (is_large or max(axes) < _SMALLEST_NODULE_MM) else None
