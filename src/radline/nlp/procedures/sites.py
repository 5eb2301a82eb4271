"""Reads the organ and the place that a specimen's label or an operation's name gives."""

import re

from radline.domain.findings import Place
from radline.nlp.organs import named_organ
from radline.nlp.places import read_place
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import read_structures
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import profiles, whole_organ

_STATION = re.compile(r"\b(?:[24]|1[0-2])[RL]\b")


def organ_in(words: str) -> str | None:
    """The first that is named, as a label goes from the organ to its part. A "neck node" is a node."""
    tags = tag(words)
    node = next(iter(tags.of("organ", "node")), None)
    is_node = node is not None and not tags.up_to(node).has("conjunction", "and", "with")
    organ = "node" if is_node else named_organ(tags)
    if organ is None and any(family(found.value) == "effusion" for found in tags.of("finding")):
        return "pleura"
    if organ is None and _STATION.search(words):
        return "node"
    return organ if organ and whole_organ(organ) in profiles() and organ != "device" else None


def place_in(words: str, organ: str) -> Place:
    place = read_place(tag(words))
    if whole_organ(organ) == "lung":
        return place
    sides = dict.fromkeys(site.model_copy(update={"level": None, "is_lobe": False}) for site in place.sites)
    return Place(
        sites=tuple(site for site in sides if site.side),
        structures=read_structures(organ, words),
    )
