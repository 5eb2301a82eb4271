"""How kinds of finding relate: which describe one another, and which turn into one another."""

from collections.abc import Iterable
from functools import cache, lru_cache

from radline.nlp.words.lexicon import concepts, word_list
from radline.nlp.words.profiles import CHEST

SAME_FAMILY, CLOSE_KIN = 3.0, 1.8
Families = tuple[tuple[str, float], ...]
"""Those that a finding may belong to, each with its weight."""
_TREATMENTS = ("surgery", "radiation")


@lru_cache(maxsize=10_000)
def family(concept: str) -> str:
    """A finding in words that the lists lack is a family of its own, unless its ending tells."""
    if known := concepts().get(concept):
        return known.family
    endings = word_list("kinship")["endings"].items()
    return next((name for name, ends in endings if concept.endswith(tuple(ends))), concept)


@lru_cache(maxsize=10_000)
def is_vague(concept: str) -> bool:
    return concept in concepts() and concepts()[concept].vague


def has_habit(habit: str, families: Iterable[str]) -> bool:
    return not _habit(habit).isdisjoint(families)


@cache
def _habit(name: str) -> frozenset[str]:
    return frozenset(word_list("kinship")["habits"][name])


def describes(first: str, second: str) -> bool:
    """Whether the second concept, named beside the first, is part of its description."""
    parts = word_list("kinship")["describes"].get(family(first), ())
    return second in parts or family(second) in parts


@cache
def families(names: tuple[str, ...], is_spot: bool, is_many: bool, is_swarm: bool) -> dict[str, float]:
    """The families that a finding may belong to, with a weight each, the likeliest first.

    A spot is small, round or measured: an opacity that is one may well be a nodule. Many nodules may
    be called nodularity another time, and a swarm of tiny ones is nodularity.
    """
    definite = [name for name in names if not is_vague(name)]
    if cause := next((family(name) for name in definite if family(name) in _TREATMENTS), None):
        return {cause: 1.0}
    weights: dict[str, float] = {}
    for name in definite:
        # Diagnoses offered for a vague look are equals; a definite finding outranks its own.
        weights.setdefault(
            family(name), 1.0 if not weights or is_vague(names[0]) or family(name) == "cavity" else 0.5
        )
    for name in filter(is_vague, names):
        if is_spot and family(name) == "airspace":
            weights.setdefault("nodule", 0.6 if definite else 1.0)
        weights.setdefault(family(name), 0.6 if definite or weights else 1.0)
        for other in () if definite else word_list("kinship")["stands_for"].get(name, ()):
            weights.setdefault(other, 0.6)
    if is_swarm and "nodule" in weights:
        return {"micronodules": 1.0} | weights | {"nodule": 0.6}
    if is_many and "nodule" in weights:
        weights.setdefault("micronodules", 0.6)
    return weights


@lru_cache(maxsize=10_000)
def is_of_the_lung(concept: str) -> bool:
    return concept in concepts() and concepts()[concept].is_of_the_lung and family(concept) != "other"


@lru_cache(maxsize=10_000)
def is_beyond_the_lung(concept: str) -> bool:
    """Whether naming it names another organ, as "ascites" does."""
    known = concepts().get(concept)
    return known is not None and not is_of_the_lung(concept) and not known.needs_an_organ


@cache
def families_elsewhere(names: tuple[str, ...]) -> dict[str, float]:
    """What a finding outside the lung was called, in any of the ways in which its clause calls it."""
    return {family(name): 1.0 for name in sorted(names, key=is_vague)}


@cache
def continuity(earlier: str, later: str, is_lung: bool = True) -> float:
    if earlier == later:
        return SAME_FAMILY
    return float(
        word_list("kinship")["becomes" if is_lung else "becomes_elsewhere"].get(earlier, {}).get(later, 0)
    )


def closeness(earlier: Families, later: Families, is_lung: bool) -> float:
    """How readily the one goes on as the other, from SAME_FAMILY down to 0."""
    return max(continuity(was, now, is_lung) * min(a, b) for was, a in earlier for now, b in later)


def lies_in(concept: str, organ: str) -> str:
    """The space that holds it, if it is only beside the organ."""
    spaces = word_list("kinship")["beside"].get(family(concept), {})
    return next((space for space, organs in spaces.items() if organ in organs), organ)


@lru_cache(maxsize=10_000)
def is_only_of_the_chest(concept: str) -> bool:
    """As pneumonia is. A ground-glass look is borrowed for cysts and bones."""
    return concept in concepts() and concepts()[concept].organ in CHEST and not is_vague(concept)
