"""The check on the name that a model gave a row."""

import re

from radline.agents.timeline.verify.kinds import CANCERS, names_a_cancer
from radline.domain.findings import Place
from radline.domain.timelines import History
from radline.nlp.kinds import own_words
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.linking.groups import OpenGroup
from radline.nlp.phrases import concept_in, phrase_organ, phrase_tags, place_in
from radline.nlp.places import read_place
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.kinship import continuity, family

_SIDES = ("right", "left")
_LONGEST = 80


def is_uncontradicted(name: str, group: OpenGroup, history: History) -> bool:
    """A leading model may use its own words, but no size, other side or lobe, or unstated cancer."""
    tags, place = phrase_tags(name, organ=group.organ), place_in(group.organ, name)
    if not name or len(name) > _LONGEST or tags.among("size", "date") or are_opposite(place.side, group.side):
        return False
    lobes = [site for finding in group.findings for site in finding.place.sites if site.is_lobe]
    if lobes and any(site.is_lobe for site in place.sites) and agreement(place.sites, lobes) < 0:
        return False
    return not tags.has("finding", *CANCERS) or any(names_a_cancer(one.text) for one in history.reports)


def is_supported(name: str, group: OpenGroup, words: set[str]) -> bool:
    """A name may say only what its group's findings say, in words that the reports or our lists use."""
    tags = phrase_tags(name, organ=group.organ)
    place = place_in(group.organ, name)
    untagged = [
        w[0]
        for w in re.finditer(r"[^\W\d_]{4,}", name.lower())
        if not any(t.start <= w.start() < t.end for t in tags)
    ]
    if (
        not name
        or tags.among("size", "trend", "date", "negation")
        or len(name) > _LONGEST
        or not words.issuperset(untagged)
    ):
        return False
    sides = {site.side for finding in group.findings for site in finding.place.sites}
    if place.side in _SIDES and (are_opposite(place.side, group.side) or not sides & {place.side, "both"}):
        return False
    if any(site.is_lobe for site in place.sites) and agreement(place.sites, group.sites) < 1.5:
        return False
    if not _is_in_its_organ(tags, place, group):
        return False
    kinds = {family(concept) for finding in group.findings for concept in finding.concepts}
    stated = {concept for finding in group.findings for concept in finding.concepts}
    named = [concept_in(group.organ, t) for t in tags.of("finding")]
    adds_a_diagnosis = any(concept in CANCERS and concept not in stated for concept in named)
    if group.organ != "lung" and not all(_is_stated(t, group) for t in tags.of("finding")):
        return False
    return not adds_a_diagnosis and all(
        any(continuity(kind, family(concept)) >= 3 for kind in kinds) for concept in named
    )


def _is_in_its_organ(tags: Tags, place: Place, group: OpenGroup) -> bool:
    """Outside the lung, a name may be less exact than its findings, but never more."""
    if phrase_organ(tags) not in (None, group.organ):
        return False
    if group.organ == "lung":
        return True
    sides = {site.side for finding in group.findings for site in finding.place.sites}
    if (side := read_place(tags).side) in _SIDES and not sides & {side, "both"} and not _is_said(side, group):
        return False
    return all(any(f"{own}/".startswith(f"{part}/") for own in group.structures) for part in place.structures)


def _is_stated(head: Tag, group: OpenGroup) -> bool:
    """One concept covers many diseases outside the lung, so the word itself must be the findings'."""
    kind = own_words(head, group.organ)
    return kind in ("lesion", "lymph node") or _is_said(head.text, group) or _is_said(kind, group)


def _is_said(words: str, group: OpenGroup) -> bool:
    return any(words in f"{finding.type} {finding.text}".lower() for finding in group.findings)
