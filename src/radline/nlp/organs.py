"""Decides which organ a finding belongs to."""

from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import Concept, concepts
from radline.nlp.words.profiles import CHEST

UNSURE = "unsure"
ELSEWHERE = "elsewhere"
NEIGHBOURS = ("hilum", "diaphragm", "device")
"""Reports use these to locate lung findings, so they seldom own one."""


def named_organ(tags: Tags, near: Tag | None = None) -> str | None:
    """The organ that the tags name; of several, the one closest to `near`."""
    organs = Tags(t for t in tags.of("organ") if t.value not in NEIGHBOURS)
    organs += [t for t in tags.of("finding") if family(t.value) == "other" and t is not near]
    chest = tags.of("chest")
    is_placed = tags.has("zone") or (tags.has("unit") and tags.has("level"))
    if is_placed:
        chest += tags.of("zone") + tags.of("unit", "lobe") + tags.of("level")[:1]
    if not organs:
        return (chest[0].value if chest[0].kind == "chest" else "lung") if chest else None
    closest = min([*chest, *organs], key=lambda t: _distance(t, near))
    if is_placed and tags.has("unit", "lobe") and closest in organs and _distance(closest, near) > 1:
        return "lung"
    if closest.kind == "finding":
        return concepts()[closest.value].organ
    return closest.value if closest.kind in ("organ", "chest") else "lung"


def _distance(tag: Tag, head: Tag | None) -> float:
    if head is None:
        return tag.first
    return tag.gap(head) + (0.5 if tag.first > head.first else 0)


def organ_of(head: Tag, own: Tags, around: list[str | None]) -> str:
    """`around` holds the organs of the sentence, the field and the sentence before, in that order."""
    concept = concepts()[head.value]
    match concept.organ:
        case "usually" | "any":
            return _by_context(concept, named_organ(own, head), own, around)
        case "nearby":
            return named_organ(own, head) or UNSURE
        case "pleural":
            return _pleural(head, own, around)
        case "bronchial":
            return "airway" if own.has("chest", "airway") else ELSEWHERE
        case "cause":
            return ELSEWHERE
    return concept.organ


def _by_context(concept: Concept, organ: str | None, own: Tags, around: list[str | None]) -> str:
    is_usual = concept.organ == "usually"
    if organ is None and not is_usual and own.has("organ", "hilum"):
        return UNSURE  # a hilar mass may be a tumour or a node
    if is_usual and concept.family not in ("nodule", "cavity"):
        around = around[1:2]  # an effusion or opacity is the lung's even after a sentence on the heart
    organ = organ or next(filter(None, around), "lung" if is_usual else UNSURE)
    return "pleura" if organ in CHEST and concept.family == "effusion" else organ


def _pleural(head: Tag, own: Tags, around: list[str | None]) -> str:
    """Bare "fluid" and "thickening" are findings only of the pleura, or of an airway's wall."""
    organ, is_fluid = named_organ(own, head), head.value == "fluid"
    if not is_fluid and (own.has("chest", "airway") or "airway" in around[:2]):
        return "airway"
    if organ is None:
        return (
            "pleura" if "pleura" in around[:2] else UNSURE if not is_fluid or own.has("side") else ELSEWHERE
        )
    is_lining = any(t.value == "pleura" or t.is_a("pleural-lining") for t in own.of("chest"))
    is_pleural = is_lining or (is_fluid and own.has("zone", "lower"))
    return "pleura" if organ in CHEST and is_pleural else ELSEWHERE
