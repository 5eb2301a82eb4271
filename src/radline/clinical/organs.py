"""Decides which organ a finding belongs to."""

from radline.clinical.lexicon import concepts
from radline.clinical.places import read_place
from radline.clinical.tags import Tag, Tags

CHEST = ("lung", "airway", "pleura")
UNSURE = "unsure"
_NEIGHBOURS = ("hilum", "diaphragm", "device")
"""Reports use these to locate lung findings, so they seldom own one."""


def named_organ(tags: Tags, near: Tag | None = None) -> str | None:
    """The organ that the tags name; of several, the one closest to `near`."""
    organs = Tags(t for t in tags.of("organ") if t.value not in _NEIGHBOURS)
    organs += [
        t
        for t in tags.of("finding")
        if t.value in concepts() and concepts()[t.value].family == "other" and t is not near
    ]
    chest = tags.of("chest")
    is_placed = any(site.level for site in read_place(tags).sites) if tags.among("unit", "zone") else False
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
    concept = concepts().get(head.value)
    default = concept.organ if concept else "usually"
    if default == "cause":
        return "elsewhere"
    if default not in ("usually", "any", "nearby", "pleural", "bronchial"):
        return default
    organ = named_organ(own, head)
    if default == "nearby":
        return organ or UNSURE
    if default == "bronchial":
        return "airway" if own.has("chest", "airway") else "elsewhere"
    if default == "pleural":
        if any(t.value == "pleura" or t.text.startswith(("fissur", "hemithora")) for t in own.of("chest")):
            return "pleura" if organ in CHEST else organ or "pleura"
        if organ is None and "pleura" in around[:2]:
            return "pleura"
        return UNSURE if organ is None and head.value == "thickening" else "elsewhere"
    if organ is None and own.has("organ", "hilum") and default == "any":
        return UNSURE
    if organ is None and default == "usually" and concept and concept.family not in ("nodule", "cavity"):
        around = around[1:2]  # an effusion or opacity is the lung's even after a sentence on the heart
    organ = organ or next(filter(None, around), "lung" if default == "usually" else UNSURE)
    return "pleura" if organ in CHEST and concept and concept.family == "effusion" else organ
