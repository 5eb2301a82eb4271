"""The tree of structures in organs.toml. A structure is known by its path: "liver/right lobe/segment VII"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import Meaning, Vocabulary, word_list

SAME_STRUCTURE = 3.0

_UNSIDED = ("liver", "biliary", "pancreas", "spleen", "heart", "bowel")
_NUMBERED = {"liver": "segment", "bone": "rib"}
"""The noun of the structures that reports list by number."""
_NUMBER = r"(\d\d?)(?:[ab]|st|nd|rd|th)?\b"
_LIST = rf"{_NUMBER}(?:(?:,?\s(?:and|to|through)\s|\s?[,&–-]\s?){_NUMBER}(?![.,]\d|\s?(?:[mc]m|x)\b)){{0,11}}"
_RUNS = {
    "segment": re.compile(rf"\bseg(?:ment)?s\s{_LIST}", re.IGNORECASE),
    "rib": re.compile(rf"\bribs\s{_LIST}|\b{_LIST}(?<=[a-z])(?=\s(?:\w+\s)?rib)", re.IGNORECASE),
}
_THROUGH = re.compile(r"\s?(?:[-–]|to|through)\s?", re.IGNORECASE)


def structure_tags(organ: str, text: str, start: int, end: int) -> Tags:
    if organ not in word_list("organs"):
        return Tags()
    tags = tag(text, start, end, _parts(organ)).of("structure")
    if tags and organ in _NUMBERED and (listed := [*_by_number(organ, text, start, end, tags[0])]):
        kept = (t for t in tags if not any(t.start <= one.start < t.end for one in listed))
        tags = Tags(sorted([*kept, *listed], key=lambda t: t.start))
    return _with_ribs_between(text, tags) if organ == "bone" and tags[1:] else tags


def _by_number(organ: str, text: str, start: int, end: int, like: Tag) -> Iterator[Tag]:
    """Each of "segments 2, 6 and 8"."""
    noun = _NUMBERED[organ]
    for run in _RUNS[noun].finditer(text, start, end):
        for found in re.compile(_NUMBER, re.IGNORECASE).finditer(text, *run.span()):
            for named in tag(f"{noun} {found[1]}", words=_parts(organ)).of("structure"):
                yield replace(like, value=named.value, text=found[1], start=found.start(), end=found.end())


def _with_ribs_between(text: str, tags: Tags) -> Tags:
    """The 5th to 8th ribs are four."""
    order, between = ribs(), Tags()
    for first, last in pairwise(t for t in tags if t.value in order):
        if first.text.endswith((" to", " through")) or _THROUGH.fullmatch(text, first.end, last.start):
            inner = order[order.index(first.value) + 1 : order.index(last.value)]
            between += [replace(first, value=rib) for rib in inner]
    return Tags(sorted([*tags, *between], key=lambda t: t.start))


@cache
def ribs() -> list[str]:
    """Their paths, from the first down."""
    return [f"bone/{path}" for path in word_list("organs")["bone"]["parts"] if path.startswith("rib/")]


def read_structures(organ: str, text: str, start: int = 0, end: int | None = None) -> tuple[str, ...]:
    return innermost(t.value for t in structure_tags(organ, text, start, len(text) if end is None else end))


def innermost(paths: Iterable[str]) -> tuple[str, ...]:
    """Without those that only hold another: "segment VII of the right lobe" is one place."""
    found = list(dict.fromkeys(paths))
    return tuple(path for path in found if not any(other.startswith(f"{path}/") for other in found))


def kinship_of(these: Iterable[str], those: Iterable[str]) -> float:
    """From SAME_STRUCTURE down to 0 for no evidence either way; negative when they exclude each other."""
    return max((_kinship(one, other) for one in these for other in those), default=0)


def is_paired(organ: str, structures: Iterable[str] = ()) -> bool:
    paired = [
        f"{organ}/{part}/" if part else f"{organ}/"
        for part in word_list("organs").get(organ, {}).get("paired", ())
    ]
    return any(f"{path}/".startswith(tuple(paired)) for path in [*structures] or [organ])


def has_sides(organ: str, structures: Sequence[str]) -> bool:
    """Whether "left" places a finding there, as it does in a rib but not in a lobe of the liver."""
    return is_paired(organ, structures) or not (structures or organ in _UNSIDED)


def is_a_disc(structure: str) -> bool:
    """A level such as "L4-5", which the tree keeps under its upper vertebra."""
    return structure.startswith("bone/spinal/") and "-" in structure


def takes(organ: str, concept: str) -> bool:
    """Whether such a finding can be in the organ."""
    held = word_list("organs").get(organ, {}).get("takes")
    return held is None or concept in held or (family(concept) in held and family(concept) != "nodule")


def upper_limit_mm(organ: str, structures: Sequence[str]) -> float | None:
    """Of a structure that reports measure when it is normal. None where a size can only be a lesion's."""
    limits: dict[str, float] = word_list("organs").get(organ, {}).get("upper_mm", {})
    path = structures[0].partition("/")[2] if structures else ""
    while path not in limits and path and (organ in ("vessel", "heart", "bowel", "bone")):
        path = path.rpartition("/")[0]
    return limits.get(path)


def noun_of(organ: str, structure: str | None = None) -> str:
    """As a finding's name starts."""
    return structure.rpartition("/")[2] if structure else str(word_list("organs")[organ]["noun"])


@cache
def _kinship(one: str, other: str) -> float:
    outer, inner = sorted((one, other), key=len)
    if outer == inner:
        return SAME_STRUCTURE
    if inner.startswith(f"{outer}/"):
        return SAME_STRUCTURE - 0.5 - 0.5 * (inner.count("/") - outer.count("/"))
    return -1


@cache
def _parts(organ: str) -> Vocabulary:
    table = word_list("organs")[organ]
    entries: list[tuple[Meaning, list[str]]] = [
        (("structure", f"{organ}/{path}"), [pattern.removeprefix("~") for pattern in patterns])
        for path, patterns in table.get("parts", {}).items()
    ]
    return Vocabulary(iter([*entries, (("plain", "plain"), table.get("lookalikes", []))]))
