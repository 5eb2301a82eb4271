"""Says what a clause's finding is: its concepts, its density and its type in words."""

import re
from functools import cache

from radline.nlp.organs import UNSURE, concept_elsewhere
from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.kinship import describes, family, is_of_the_lung
from radline.nlp.words.lexicon import concepts, kinds_of, synonyms, word_list
from radline.nlp.words.profiles import CHEST

_PLURAL = re.compile(r"(?<![isu])(?<!ga)s$|ae$|foci$|ata$|nodularity$|metastatic disease$")
_DENSITIES = ("part-solid", "calcified", "ground-glass", "subsolid", "solid")
_PLEURAL_GROWTHS = ("thickening", "pleural thickening", "pleural tumor")
_SAYS_LITTLE = ("lesion", "focus", "density", "soft tissue")
_OFTEN_GUESSED = ("tumor", "infection")


def concepts_of(clause: Clause) -> tuple[str, ...]:
    """What was seen, then what it was taken to be."""
    if is_elsewhere(clause):
        return tuple(
            dict.fromkeys(concept_elsewhere(head, clause.organ) for head in _names_elsewhere(clause))
        )
    names = [head.value for head in _nouns(clause) if is_of_the_lung(head.value)] or [clause.head.value]
    if names[0] == "thickening" and names[1:] and not clause.tags.has("chest", "pleura", "airway"):
        names = names[1:]  # "thickening of the septal lines" is not the pleura's
    first = names[0]
    names = [name for name in names if _adds_to(first, name)]
    if len(set(names)) > 1:
        names = [name for name in names if name != "aeration"]
    if first in _PLEURAL_GROWTHS or _is_of_the_pleura(clause):
        names = ["pleural tumor" if _is_a_growth(name) else name for name in names]
    if first == "thickening" and clause.organ == "airway":
        names[0] = "bronchial wall thickening"
    return tuple(dict.fromkeys(concepts()[n].reads_as or n if n in concepts() else n for n in names))


def is_elsewhere(clause: Clause) -> bool:
    return clause.organ not in (*CHEST, UNSURE)


def _is_a_growth(name: str) -> bool:
    return family(name) in ("nodule", "micronodules") and name != "calcification"


def _adds_to(first: str, name: str) -> bool:
    """A nodule's wall thickening, or heart failure as an effusion's cause, is not what the finding is."""
    is_cause = name in concepts() and concepts()[name].organ == "cause"
    return name == first or (name != "thickening" and (not is_cause or describes(first, name)))


def _is_of_the_pleura(clause: Clause) -> bool:
    """A nodule at the costophrenic angle lies in the lung: those words give a zone, and no more."""
    tags, zones = clause.tags, {t.start for t in clause.tags.of("zone")}
    return (
        clause.organ == "pleura"
        and any(t.start not in zones for t in tags.of("chest", "pleura"))
        and not (tags.has("level") or tags.has("chest", "lung"))
    )


def _nouns(clause: Clause) -> list[Tag]:
    """The heads, less a "ground-glass" that only gives a nodule's density."""
    nodules = Tags(h for h in clause.heads if family(h.value) == "nodule" and h not in clause.diagnoses)
    return [
        h
        for h in clause.heads
        if not (h.is_a("bare-ground-glass") and (nodules.after(h, 3) or nodules.up_to(h)))
    ]


def is_plural(clause: Clause) -> bool:
    if clause.is_one:
        return False
    head = next((h for h in _nouns(clause) if h not in clause.diagnoses), clause.head)
    if head.text == "nodularity" and is_elsewhere(clause):
        return clause.tags.has("bound") or not clause.tags.has("size")
    following = next((h for h in clause.heads.past(head) if h.text), None)
    if following and head.text == "lesions" and len(clause.tags.of("size")) == 1:
        between = clause.tags.within(head.end, following.start)
        if between.has_a("colon") or (
            between.has("verb") and between.has("article", "a") and not between.has("same")
        ):
            head = following  # "two lesions: a metastasis of 24 mm, and ..."
    return (
        not head.text
        or _PLURAL.search(head.text) is not None
        or clause.tags.before(head, 4).has_a("distributive")
    )


def density_of(tags: Tags) -> str | None:
    now = next(reversed(tags.of("time", "now")), None)
    found = {t.value for t in (tags.past(now).of("density") if now else None) or tags.of("density")}
    if tags.has("part", "solid") or {"solid", "ground-glass"} <= found:
        return "part-solid"
    if any(tags.before(calcium, 0).has("partly") for calcium in tags.of("density", "calcified")):
        found.discard("calcified")  # cancers are partly calcified too
    return next((density for density in _DENSITIES if density in found), None)


def type_of(clause: Clause, names: tuple[str, ...], density: str | None) -> str:
    """Such as "part-solid nodule", "atelectasis or scarring" or "opacity (pneumonia)"."""
    if is_elsewhere(clause):
        return _type_elsewhere(clause)
    diagnosed = {head.value for head in clause.diagnoses} - {clause.head.value}
    seen = [name for name in names if name not in diagnosed] or [names[0]]
    taken_for = [name for name in names if name not in (*seen, *_OFTEN_GUESSED)]
    is_choice = any(
        clause.tags.before(h, 1).has("conjunction", "or") for h in clause.heads[1:] if h.value in seen
    )
    seen = [name for name in seen if is_choice or name not in _SAYS_LITTLE] or seen[:1]
    own = {h.value: h.text for h in reversed(clause.heads) if h.text in kinds_of(h.value) or _is_unlisted(h)}
    label = (" or " if is_choice else " and ").join(own.get(name, name) for name in seen)
    taken_for = [own.get(name, name) for name in taken_for]
    if density and family(seen[0]) == "nodule" and not label.startswith("calcif"):
        label = f"{density} {label}"
    return f"{label} ({' or '.join(taken_for)})" if taken_for else label


def _is_unlisted(head: Tag) -> bool:
    return (
        head.value in ("abnormality", "lesion") and bool(head.text) and head.text not in synonyms(head.value)
    )


def _names_elsewhere(clause: Clause) -> list[Tag]:
    """The words for the thing itself, and not for what it has: a mass "with necrosis" is a mass."""
    feature = clause.tags.past(clause.head).first("conjunction")
    return [*Tags(clause.heads).up_to(feature), *clause.diagnoses] or [clause.head]


def _type_elsewhere(clause: Clause) -> str:
    seen, *others = dict.fromkeys(own_words(head, clause.organ) for head in (clause.head, *clause.diagnoses))
    return f"{seen} ({' or '.join(others)})" if others else seen


def own_words(head: Tag, organ: str) -> str:
    """The concept's name where the report used a true synonym of it, and otherwise the report's words."""
    name = concept_elsewhere(head, organ)
    is_synonym = not head.text or (name in concepts() and head.text in synonyms(name))
    return name if is_synonym else _nouns_for_words().get(head.text) or re.sub(r"\bt (\d)", r"T\1", head.text)


@cache
def _nouns_for_words() -> dict[str, str]:
    return {word: noun for noun, words in word_list("nouns").items() for word in words}
