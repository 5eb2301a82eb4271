"""Gives a clause its organ, where its several nouns and its landmarks may disagree."""

from radline.nlp.organs import (
    ELSEWHERE,
    IN_THE_HEAD,
    NEIGHBOURS,
    REGIONS,
    UNSURE,
    Around,
    can_leave_the_lung,
    concept_elsewhere,
    named_organ,
    organ_of,
)
from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.kinship import family, has_habit, is_beyond_the_lung, is_only_of_the_chest, is_vague
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import CHEST, whole_organ

_OUTSIDE_THE_CHEST = (
    "neck", "abdomen", "liver", "biliary", "pancreas", "spleen", "adrenal", "kidney", "peritoneum", "pelvis",
)  # fmt: skip


def find_organ(clause: Clause, around: Around) -> str:
    """What a finding is taken to be says little of where it is: "edema from heart failure"."""
    explanation = clause.aside("same") or next(iter(clause.diagnoses), None)
    own = Tags([*clause.tags.up_to(explanation), *clause.borrowed])
    seen = [clause.head, *clause.heads.up_to(explanation)]
    organs = [organ_of(head, own, around) for head in seen]
    is_elsewhere = organs[0] not in (*CHEST, UNSURE)
    if is_elsewhere and not own.has("organ") and any(is_only_of_the_chest(h.value) for h in clause.diagnoses):
        return "lung"
    if is_elsewhere and explanation and named_organ(own, clause.head) in (None, *REGIONS):
        # In "lesions (cysts?) in both kidneys" a late organ is still better than the sentence before.
        later = named_organ(clause.tags.past(explanation).among("organ", "chest"))
        organs = [organ_of(head, own, around._replace(sentence=later or around.sentence)) for head in seen]
    if _first_noun_decides(clause, own, organs):
        return organs[0]
    organ = next((o for o in reversed(organs) if o not in (UNSURE, ELSEWHERE)), organs[0])
    if clause.diagnoses and explanation:
        organ = _by_diagnosis(clause, own, seen, organ)
    return _by_landmarks(clause, own, organ)


def _first_noun_decides(clause: Clause, own: Tags, organs: list[str]) -> bool:
    """As in "lower lobe fibrosis next to an osteophyte" and "an ovarian cyst with a ground-glass look"."""
    first, last, head = organs[0], organs[-1], clause.head
    if first not in CHEST:
        return last in CHEST and first == named_organ(own, head) and first not in (*NEIGHBOURS, *REGIONS)
    if (own.has("level") and own.has("unit", "lobe")) or own.has("chest", "lung"):
        return last not in CHEST or any(
            is_beyond_the_lung(h.value) or family(h.value) == "node" for h in clause.heads
        )
    return last not in CHEST and not (is_vague(head.value) or can_leave_the_lung(head))


def _by_diagnosis(clause: Clause, own: Tags, seen: list[Tag], organ: str) -> str:
    """ "A density, likely a hernia" is no lung finding; "a density, likely atelectasis" is one."""
    is_open = organ in (UNSURE, ELSEWHERE) or (organ in CHEST and all(is_vague(h.value) for h in seen))
    if not is_open:
        return organ
    diagnosed = organ_of(clause.diagnoses[0], clause.tags.without(own), Around(organ))
    is_artifact = family(clause.diagnoses[0].value) == "other"
    return organ if diagnosed in (UNSURE, ELSEWHERE) and not is_artifact else diagnosed


def _by_landmarks(clause: Clause, own: Tags, organ: str) -> str:
    if has_habit("lines the diaphragm", [clause.head.value]) and clause.landmarks.has("organ", "diaphragm"):
        return "pleura"
    marked = named_organ(clause.landmarks)
    is_placeless = organ in (*CHEST, UNSURE, ELSEWHERE) and not own.among("chest", "zone", "unit")
    if (organ == UNSURE and marked in CHEST) or (marked in _OUTSIDE_THE_CHEST and is_placeless):
        return marked or organ
    if organ in IN_THE_HEAD and not own.has("organ") and marked in _OUTSIDE_THE_CHEST[1:]:
        return marked or organ  # one report may hold exams of the head and of the body
    is_carried_over = organ not in (*CHEST, UNSURE) and not own.has("organ") and own.has("part", "uptake")
    if is_carried_over and clause.landmarks.has("organ", "bone"):
        return "bone"  # "a focus of activity over the skull"
    return organ


def is_stated(clause: Clause, around: Around) -> bool:
    """Whether its own words or its heading give its organ, as against what was said before it."""
    concept = concepts().get(clause.head.value)
    if concept and (
        concept.organ == clause.organ
        or (concept.home == clause.organ and not concept.also_in)
        or (concept.is_of_the_lung and not can_leave_the_lung(clause.head))
    ):
        return True
    stated = (named_organ(Tags([*clause.tags, *clause.borrowed]), clause.head), around.field, around.exam)
    if stated[0] == "groin":  # only a lump there may be a node
        return family(concept_elsewhere(clause.head, "soft-tissue")) != "nodule"
    if stated[0] == "segment":
        return True
    return any(
        organ and organ not in REGIONS and whole_organ(organ) == whole_organ(clause.organ) for organ in stated
    )
