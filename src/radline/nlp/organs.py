"""Decides which organ a finding belongs to."""

from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.anatomy import takes
from radline.nlp.words.kinship import family, has_habit, is_beyond_the_lung, is_of_the_lung, is_vague, lies_in
from radline.nlp.words.lexicon import Concept, concepts, is_a, shipped_list, vocabulary
from radline.nlp.words.profiles import CHEST
from radline.nlp.words.schema import Kind

UNSURE = "unsure"
ELSEWHERE = "elsewhere"
NEIGHBOURS = ("hilum", "diaphragm", "device")
"""Reports use these to locate lung findings, so they seldom own one."""
ANY_ORGAN = ("usually", "any", "nearby", "pleural", "bronchial", "cause")
"""The values of a concept's `organ` that leave the organ to its sentence."""
IN_THE_HEAD = ("brain", "head")
_SHOWS_NO_PLEURA = ("bone", *IN_THE_HEAD)
_HAS_EFFUSIONS = (*_SHOWS_NO_PLEURA, "heart", "soft-tissue", "pelvis", "neck")
_SPOTS = ("nodule", "micronodules")
REGIONS: dict[str, list[str]] = shipped_list("kinship")["regions"]


class Around(NamedTuple):
    """The organs that surround a clause, nearest first."""

    sentence: str | None = None
    field: str | None = None
    before: str | None = None
    """Of the sentence before."""
    exam: str | None = None

    @property
    def nearest(self) -> str:
        return next(filter(None, self), "lung")

    @property
    def headings(self) -> "Around":
        """Only those that the layout gives, which outlast a change of subject."""
        return Around(field=self.field, exam=self.exam)

    def keeping(self, is_kept: Callable[[str], bool]) -> "Around":
        return Around(*[organ if organ and is_kept(organ) else None for organ in self])


def settled(organ: str, head: Tag | None = None) -> str:
    """The organ that a region means when nothing says more, or the space that holds what is beside it."""
    if organ in REGIONS:
        organ = next((one for one in REGIONS[organ] if can_hold(one, head)), REGIONS[organ][0])
    return organ if head is None or organ in CHEST else lies_in(concept_elsewhere(head, organ), organ)


def named_organ(tags: Tags, near: Tag | None = None) -> str | None:
    """The organ that the tags name; of several, the one closest to `near`."""
    kinds = {t.kind for t in tags}
    organs = _organ_tags(tags, near, kinds) if "organ" in kinds or "finding" in kinds else Tags()
    chest = tags.of("chest") if "chest" in kinds else Tags()
    if "zone" in kinds or ("unit" in kinds and "level" in kinds):
        chest += tags.of("zone") + tags.of("unit", "lobe") + tags.of("level")[:1]
    if not organs:
        return (chest[0].value if chest[0].kind == "chest" else "lung") if chest else None
    is_in_a_lobe = "level" in kinds and tags.has("unit", "lobe")
    named = [*(chest if is_in_a_lobe else chest.of("chest")), *organs]
    closest = min(named, key=lambda t: _distance(t, near)) if named[1:] else named[0]
    is_in_a_zone = near is not None and "zone" in kinds and tags.before(near, 0).has("zone")
    if (is_in_a_lobe or is_in_a_zone) and closest in organs and _distance(closest, near) > 1:
        return "lung"
    if closest.kind == "finding":
        concept = concepts()[closest.value]
        return concept.home or concept.organ
    return closest.value if closest.kind in ("organ", "chest") else "lung"


def _organ_tags(tags: Tags, near: Tag | None, kinds: set[Kind]) -> Tags:
    """In "renal artery" and "iliac node" the last word decides, and any organ is more exact than a region."""
    organs = Tags(
        [t for t in tags if t.kind == "organ" and t.value not in NEIGHBOURS and can_hold(t.value, near)]
    )
    if organs and ("chest" in kinds or ("unit" in kinds and "level" in kinds)):  # the lung has segments too
        organs = organs.without(organs.of("organ", "segment"))
    if len(organs) > 1:
        exact = [t for t in organs if t.value not in REGIONS] or organs
        organs = Tags(
            t for t, after in zip(exact, [*exact[1:], None], strict=True) if not after or t.gap(after)
        )
    implying = [t for t in tags if t.kind == "finding" and t is not near and is_beyond_the_lung(t.value)]
    # Atheroma is usually a vessel's, but not beside the name of the heart.
    organs += [t for t in implying if not (organs and concepts()[t.value].home)]
    return organs


def can_hold(organ: str, head: Tag | None) -> bool:
    """A cyst that is named beside a vein or a drain is not in it."""
    return head is None or head.kind != "finding" or _can_hold(organ, head.value, head.text)


@lru_cache(maxsize=10_000)
def _can_hold(organ: str, concept: str, words: str) -> bool:
    return concept not in concepts() or takes(organ, _outside_the_lung(concept, words))


def concept_elsewhere(head: Tag, organ: str) -> str:
    """An effusion in a knee is no pleural effusion, so a word of the lung's list is looked up again."""
    if organ == "node" and family(head.value) not in ("node", "operation"):
        return "lymph node"
    return _outside_the_lung(head.value, head.text)


@lru_cache(maxsize=10_000)
def _outside_the_lung(concept: str, words: str) -> str:
    if not is_of_the_lung(concept) or has_habit("anywhere", [concept]):
        return concept
    meanings = vocabulary("signs").meanings.get(tuple(words.split()), ())
    fallback = "hypodensity" if is_vague(concept) else words or concept
    return next((value for kind, value in meanings if kind == "finding"), fallback)


def can_leave_the_lung(head: Tag) -> bool:
    """ "Pleural fluid" cannot, whatever is around it, and "fluid" can."""
    concept = _outside_the_lung(head.value, head.text)
    return (
        concept in concepts()
        and concepts()[concept].organ not in (*CHEST, "cause")
        and (has_habit("anywhere", [head.value]) or not is_of_the_lung(concept))
    )


def field_organ(label: Tags) -> str | None:
    """The organ of a heading; of several, the first."""
    if not label:
        return None
    if parts := {t.value for t in label.of("chest")}:
        return parts.pop() if len(parts) == 1 else "lung"
    organs = [t.value for t in label.of("organ") if t.value != "device"]
    return next((organ for organ in organs if organ not in REGIONS), next(iter(organs), None))


@lru_cache(maxsize=1024)
def region_of(title: str) -> str | None:
    """The organ or region that an exam is of, unless it shows the lungs."""
    if shows_lungs(title):
        return None
    if is_a(title.lower(), "head-exam"):
        return "head"
    return next((t.value for t in tag(title).of("organ") if t.value not in NEIGHBOURS), None)


@lru_cache(maxsize=1024)
def shows_lungs(title: str) -> bool:
    tags = tag(title)
    return tags.has("chest") or tags.has("unit", "zone") or is_a(title.lower(), "wide-exam")


def _distance(tag: Tag, head: Tag | None) -> float:
    if head is None:
        return tag.first
    return tag.gap(head) + (0.5 if tag.first > head.first else 0)


def organ_of(head: Tag, own: Tags, around: Around) -> str:
    concept, named = concepts().get(head.value), named_organ(own, head)
    around = around.keeping(lambda organ: can_hold(organ, head))
    if head.text and around.before == "node" and has_habit("never a node unless said", [head.value]):
        around = around._replace(before=None)
    if concept is None or not concept.is_of_the_lung:
        return _beyond_the_lung(concept, named, around)
    if concept.organ not in ANY_ORGAN:
        return concept.organ
    elsewhere = most_exact(named, around) if can_leave_the_lung(head) and not own.has("chest") else None
    if elsewhere and _may_leave(concept, named, head, own, around):
        return elsewhere
    is_far = bool(around.exam) and not any(organ in CHEST for organ in (named, *around))
    if is_far and concept.family != "effusion" and not own.among("zone", "unit", "organ"):
        return ELSEWHERE  # a band on an exam of the knee is no scar in the lung
    around = around.keeping((*CHEST, *NEIGHBOURS).__contains__)
    match concept.organ:
        case "usually" | "any":
            return _by_context(concept, named, own, around)
        case "nearby":
            return named or UNSURE
        case "pleural":
            return _pleural(head, own, around)
        case "bronchial":
            return "airway" if own.has("chest", "airway") else ELSEWHERE
    return ELSEWHERE


def most_exact(named: str | None, around: Around) -> str | None:
    """The nearest organ, unless the lung is nearer. A region counts only when there is none."""
    known = [organ for organ in (named, *around) if organ and organ not in NEIGHBOURS]
    if not known or known[0] in CHEST:
        return None
    exact = (organ for organ in takewhile(lambda organ: organ not in CHEST, known) if organ not in REGIONS)
    return next((organ for organ in exact if named not in REGIONS or organ in REGIONS[named]), known[0])


def _may_leave(concept: Concept, named: str | None, head: Tag, own: Tags, around: Around) -> bool:
    """An effusion or an opacity is the lung's even after a sentence on the heart."""
    if named:
        return True
    if head.is_a("effusion") and around.nearest not in _HAS_EFFUSIONS and not around.field:
        return False
    if (own.has("organ", "hilum") and around.field in (None, "node", "mediastinum")) or own.has(
        "organ", "diaphragm"
    ):
        return False
    if concept.family == "effusion" and (
        own.has("zone") or (own.has("side") and not own.has("unit", "lobe"))
    ):
        # Or else it would have been called ascites, or pericardial.
        is_a_collection = head.is_a("collection") and around.exam is not None
        return is_a_collection or any(organ in _SHOWS_NO_PLEURA for organ in around.headings)
    if around.field:
        return True
    is_the_lungs = concept.organ in ("usually", "pleural") and concept.family not in _SPOTS
    return not is_the_lungs or bool(around.exam) or (concept.organ == "pleural" and not own.has("side"))


def _beyond_the_lung(concept: Concept | None, named: str | None, around: Around) -> str:
    if concept and concept.organ != "any":
        return concept.organ
    if concept and concept.home:
        can_be = (concept.home, *concept.also_in)
        if concept.family != "calculus":
            around = around.headings  # the rest are seldom away from home
        return next((organ for organ in (named, *around) if organ in can_be), concept.home)
    return most_exact(named, around) or ELSEWHERE


def _by_context(concept: Concept, organ: str | None, own: Tags, around: Around) -> str:
    is_usual = concept.organ == "usually"
    if organ is None and not is_usual and own.has("organ", "hilum"):
        return (
            "lung" if concept.name in ("mass", "tumor") and own.among("size", "side") else UNSURE
        )  # or it is a node
    if is_usual and concept.family not in ("nodule", "cavity"):
        around = around.headings  # an effusion or opacity is the lung's even after a sentence on the heart
    organ = organ or next(filter(None, around), "lung" if is_usual else UNSURE)
    return "pleura" if organ in CHEST and concept.family == "effusion" else organ


def _pleural(head: Tag, own: Tags, around: Around) -> str:
    """Bare "fluid" and "thickening" are findings only of the pleura, or of an airway's wall."""
    organ, is_fluid = named_organ(own, head), head.value == "fluid"
    if not is_fluid and (own.has("chest", "airway") or "airway" in (around.sentence, around.field)):
        return "airway"
    if organ is None:
        return (
            "pleura"
            if "pleura" in (around.sentence, around.field)
            else UNSURE
            if not is_fluid or own.has("side")
            else ELSEWHERE
        )
    is_lining = any(t.value == "pleura" or t.is_a("pleural-lining") for t in own.of("chest"))
    is_pleural = is_lining or around.field == "pleura" or (is_fluid and own.has("zone", "lower"))
    return "pleura" if organ in CHEST and is_pleural else ELSEWHERE
