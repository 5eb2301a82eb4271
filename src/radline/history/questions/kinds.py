"""How near a finding's kind is to the kind that a question names."""

from collections.abc import Sequence

from radline.domain.findings import Finding
from radline.history.chart import wording
from radline.history.questions.spelling import affirms, uses
from radline.nlp.phrases import concept_in, phrase_organ
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.anatomy import kinship_of, read_structures
from radline.nlp.words.kinship import continuity, family, is_vague
from radline.nlp.words.lexicon import concepts, kinds_of, synonyms, word_list
from radline.nlp.words.profiles import CHEST

SAME, AKIN, LOOSE = 3, 2, 1
"""The very kind, one that a person could mean by the word, and one that it may turn into."""
ANY_LESION = ("lesion", "focus")
_UNEXPLAINED = (*ANY_LESION, "nodule", "mass", "tumor", "collection", "effusion", "thrombus", "enlargement")
A_GROWTH = (*ANY_LESION, "mass", "tumor", "metastasis")
"""To deny one of these outside the lung is to deny the others."""
_KIN = 1.5
_ANY_DEVICE = ("catheter", "catheters", "device", "devices", "hardware", "tubes", "lines")


def nearness(head: Tag, organ: str, findings: Sequence[Finding]) -> int:
    asked = head.value if organ == "node" else concept_in(organ, head)
    stated = {concept for finding in findings for concept in finding.concepts}
    families = set(map(family, stated))
    is_named = any(uses(finding.type.partition(" (")[0], head.text) for finding in findings)
    is_worded = is_named or any(affirms(finding.naming, head.text) for finding in findings)
    headed = {family(concept) for finding in findings for concept in finding.concepts[:1]}
    if organ == "node" and family(head.value) != "node":  # a node may be called a mass
        return SAME if is_named or head.value in stated else AKIN if family(head.value) == "nodule" else 0
    if asked == "metastasis" and not is_worded and any(wording("cancer").search(f.type) for f in findings):
        return LOOSE
    if not is_worded and any(_is_no_cancer(head, f.type) for f in findings):
        return 0
    if asked == "device":
        is_it = read_structures(asked, head.text) or is_worded or head.text in _ANY_DEVICE
        return SAME if organ == "device" and is_it else 0
    if (
        is_named
        or (
            asked in stated
            and (is_worded or stands_for_all(head, asked))
            and not _is_beside(asked, organ, findings)
        )
        or (organ in CHEST and is_general(head, asked) and family(asked) in headed)
        or (asked in ANY_LESION and not families.isdisjoint(("nodule", "cyst", "cavity")))
        or (family(asked) == "node" and "node" in families)
        or (
            family(asked) in stated
            and phrase_organ(Tags([head])) == organ != "lung"
            and _is_plain(head, asked)
        )
        or (asked == "cavity" and any("cavitary" in finding.traits for finding in findings))
    ):
        return SAME
    if asked in ("metastasis", "tumor") and any(wording("benign").search(f.type) for f in findings):
        return 0
    is_kin = any(continuity(family(asked), other, organ in CHEST) >= _KIN for other in families)
    if asked in stated and _is_beside(asked, organ, findings):
        return LOOSE
    if family(asked) in families and (stands_for_all(head, asked) or not stated.isdisjoint(_UNEXPLAINED)):
        return AKIN
    if is_worded and (is_kin or organ in CHEST or asked not in concepts()):
        return AKIN
    return LOOSE if is_kin or is_worded or (is_vague(asked) and any(f.size_mm for f in findings)) else 0


def _is_no_cancer(head: Tag, name: str) -> bool:
    """The lists put benign tumours in one concept with the cancers that they resemble."""
    return bool(wording("cancer").search(head.text) and wording("benign").search(name))


def _is_plain(head: Tag, asked: str) -> bool:
    """A gallstone is any stone of the gallbladder, but a hepatoma is not any nodule of the liver."""
    return family(asked) != "nodule" and stands_for_all(head, asked)


def _is_beside(asked: str, organ: str, findings: Sequence[Finding]) -> bool:
    """An opacity may be a pneumonia, but a shift of the midline is only told of with a haematoma."""
    seen = {concept for finding in findings for concept in finding.concepts[:1]}
    return not any(
        is_vague(one)
        or family(one) in ("nodule", "airspace")
        or continuity(family(one), family(asked), organ in CHEST) >= _KIN
        for one in seen
    )


def is_the_same(head: Tag, stated: Tag, organ: str, is_denied: bool) -> bool:
    """Whether a sentence's word names the kind that is asked about."""
    asked, other = concept_in(organ, head), concept_in(organ, stated)
    if _is_no_cancer(head, stated.text):
        return False
    if asked == "device":
        is_its_kind = kinship_of(read_structures(asked, head.text), read_structures(asked, stated.text)) > 0
        return other == asked and (is_its_kind or uses(stated.text, head.text))
    if asked != other and not family(asked) == family(other) == "node":
        return head.text == "clot" and family(other) == "thrombus"
    return (
        stands_for_all(head, asked)
        or uses(stated.text, head.text)
        or (is_denied and stands_for_all(stated, other))
    )


def bears_on(head: Tag, stated: Tag, organ: str, is_denied: bool) -> bool:
    """An empyema is an effusion, and a liver with no lesion has no metastasis."""
    asked, other = concept_in(organ, head), concept_in(organ, stated)
    if organ in CHEST:
        return not is_denied and is_general(head, asked) and family(asked) == family(other)
    return is_denied and asked in A_GROWTH and other in A_GROWTH


def stands_for_all(head: Tag, concept: str) -> bool:
    """The word "clot" asks after any thrombus, but "haemangioma" after only one of the neoplasms."""
    if concept in ("device", "lymph node") or concept not in concepts():
        return True
    if concepts()[concept].is_of_the_lung:
        return head.text not in kinds_of(concept)
    return head.text in synonyms(concept) or head.text == concept


def is_general(head: Tag, concept: str) -> bool:
    """As "effusion" is, which asks after an empyema too."""
    return concept in word_list("kinship")["asked"]["for_their_family"] and stands_for_all(head, concept)
