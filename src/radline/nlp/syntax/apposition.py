"""Decides whether a second finding word names the same thing as the first, or something else."""

from dataclasses import dataclass

from radline.nlp.organs import concept_elsewhere, named_organ
from radline.nlp.places import read_place
from radline.nlp.text.tags import WHERE, Tag, Tags
from radline.nlp.words.kinship import (
    describes,
    family,
    has_habit,
    is_of_the_lung,
    is_only_of_the_chest,
    is_vague,
)
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import CHEST, whole_organ
from radline.nlp.words.schema import Kind

_OPENERS: tuple[Kind, ...] = ("verb", "article", "degree", "organ", "chest", "size")


@dataclass(slots=True)
class Gap:
    """The words around a head that follows another."""

    so_far: Tags
    """The clause up to the head."""
    between: Tags
    conjunctions: Tags
    """Those among `between`."""
    own: Tags
    """The head's own phrase."""


def role_of(head: Tag, heads: Tags, has_diagnosis: bool, gap: Gap) -> str | None:
    """ "diagnosis" or "part" when the head belongs with those before it; None when it starts a clause."""
    if (
        heads[0].kind != "finding"
        or head.kind != "finding"
        or not head.text
        or gap.conjunctions.has("conjunction", "likewise")
    ):
        return None
    if _is_in_another_organ(head, heads, gap) or _follows_an_exception(heads[0], gap):
        return None
    if role := _after_cue(head, heads[0], gap):
        return role
    if not gap.conjunctions:
        is_far = heads[-1].gap(head) > 2 and named_organ(gap.so_far) in (*CHEST, None)
        if is_far and gap.between.has("verb") and _is_pleural(head) != _is_pleural(heads[0]):
            return None
        is_named_again = gap.between.among("verb", "bracket") and not gap.between.has_a("acquiring")
        return "diagnosis" if is_named_again else "part"
    if _ends_a_differential(head, gap):
        return "diagnosis"
    if _shares_the_subject(head, gap):
        return "diagnosis"
    if _measures_one_of_them(head, heads[0], gap):
        return "part"
    if gap.conjunctions.has("conjunction", "stop", "there"):
        return "diagnosis" if _is_afterthought(head, gap.own) else None
    if _is_elsewhere(gap, gap.conjunctions[-1]) or gap.conjunctions[-1].is_a("background"):
        return None
    return _after_conjunction(head, heads, has_diagnosis, gap)


def _is_in_another_organ(head: Tag, heads: Tags, gap: Gap) -> bool:
    """A line, a node and an operation are things of their own, whatever stands beside them."""
    kinds = family(heads[0].value), family(head.value)
    is_explained = gap.between.has("same") and not gap.conjunctions.has("conjunction", "and", "with", "stop")
    if "device" in kinds:
        if gap.between.has("verb") and gap.between.has("article", "a") and gap.between.has("trend", "new"):
            return True  # "the line was exchanged for a new port"
        return kinds[0] != kinds[1] or bool(gap.conjunctions and not gap.between.has("pronoun", "it"))
    if "cord compression" in kinds:  # an emergency, which must not hide in the row of its cause
        return kinds[0] != kinds[1]
    if "operation" in kinds and kinds[0] != kinds[1]:
        return not is_explained
    if is_explained or not (gap.conjunctions or is_only_of_the_chest(head.value)):
        return False
    here = named_organ(gap.so_far.up_to(next(iter(gap.conjunctions), None)))
    there = "lung" if is_only_of_the_chest(head.value) else named_organ(Tags([*gap.own, head]))
    return here is not None and there is not None and whole_organ(here) != whole_organ(there)


def _follows_an_exception(first: Tag, gap: Gap) -> bool:
    """As the second noun does in "apart from the RUL nodule, the nodules are stable"."""
    is_apart = bool(gap.conjunctions) and gap.conjunctions[-1].is_a("comma") and gap.own.has("trend")
    return is_apart and gap.so_far.up_to(first).has("except") and not gap.own.has("same")


def _ends_a_differential(head: Tag, gap: Gap) -> bool:
    """The last of "the differential includes metastasis, a second primary and infection"."""
    cue = next((t for t in gap.so_far.of("same") if t.is_a("differential")), None)
    is_bare = not gap.own.among(*WHERE, "size", "degree", "trend") and not _is_pleural(head)
    return cue is not None and is_bare and not gap.so_far.past(cue).has("conjunction", "stop", "there")


def _shares_the_subject(head: Tag, gap: Gap) -> bool:
    """As in "... and has turned into a cavity" or "..., and what remains is a scar"."""
    lead = gap.own.up_to(head)
    opener = lead.first("verb")
    is_led_by_verb = (
        opener is not None and opener is lead.first(*_OPENERS) and opener.gap(gap.conjunctions[-1]) <= 1
    )
    return (
        is_led_by_verb
        and gap.conjunctions[-1].value in ("and", "comma", "stop")
        and not lead.among(*WHERE)
        and not _is_pleural(head)
    )


def _measures_one_of_them(head: Tag, first: Tag, gap: Gap) -> bool:
    """As in "pleural implants; the index lesion is 11 mm"."""
    return (
        (first.value in ("pleural tumor", "metastasis") or gap.so_far.up_to(first).has("trait", "many"))
        and head.value in ("nodule", "lesion", "mass")
        and gap.own.up_to(head).has("trait", "larger")
        and not gap.own.among(*WHERE, "chest")
        and not gap.so_far.has("size")
    )


def _after_cue(head: Tag, first: Tag, gap: Gap) -> str | None:
    """As in "opacity, likely atelectasis"."""
    cue = Tags(reversed(gap.between)).first("same")
    if cue is None:
        return None
    if gap.conjunctions.past(cue).has("conjunction", "and", "with", "there", "stop"):
        return None
    if cue.is_a("cause") and not is_vague(first.value) and family(head.value) not in ("radiation", "surgery"):
        return "part"
    if cue.value == "evolution" and _is_pleural(first) and gap.conjunctions:
        return None  # an effusion is gone, whatever it leaves
    conjunction = next(reversed(gap.conjunctions.up_to(cue)), None)
    # "... and probable left effusion" only hedges a finding of its own.
    is_hedge = (
        conjunction is not None
        and conjunction.value in ("and", "with", "there")
        and not gap.between.past(conjunction).up_to(cue).among("verb", "pronoun")
    )
    is_distinct = _is_pleural(head) != _is_pleural(first) or gap.own.among(*WHERE)
    return None if (is_hedge and is_distinct) or _is_elsewhere(gap, cue) else "diagnosis"


def _after_conjunction(head: Tag, heads: Tags, has_diagnosis: bool, gap: Gap) -> str | None:
    conjunction, own, lead = gap.conjunctions[-1], gap.own, gap.own.up_to(head)
    is_density = (
        head.is_a("bare-ground-glass") and family(heads[0].value) == "nodule" and not own.among(*WHERE)
    )
    if conjunction.is_a("colon") or is_density:
        return "part"
    if conjunction.value == "or" and _is_pleural(head) == _is_pleural(heads[0]) and not lead.among(*WHERE):
        return "diagnosis" if has_diagnosis else "part"
    is_listed = (
        has_diagnosis
        and conjunction.value in ("comma", "or")
        and not own.among(*WHERE, "size", "degree", "trend")
    )
    is_predicate = (
        (lead.has("verb") and not lead.has("size")) or (lead.has("time") and not lead.has("trait", "known"))
    ) and not lead.among(*WHERE, "trend")
    if is_listed or is_predicate:
        return "diagnosis"
    if _is_part(head, heads, own) or _is_a_feature(head, heads[0], gap):
        return "part"
    return "diagnosis" if _is_afterthought(head, own) or _renames(head, heads[0], conjunction, own) else None


def _is_a_feature(head: Tag, first: Tag, gap: Gap) -> bool:
    """Outside the lung, as in "a collection with gas" and "an aneurysm with thrombus"."""
    is_elsewhere = not is_of_the_lung(first.value) or named_organ(gap.so_far, first) not in (*CHEST, None)
    name = concept_elsewhere(head, "")
    kind = family(name)
    is_own = (
        gap.own.among("organ", "chest", "side")
        or (kind in ("nodule", "cyst") and not gap.so_far.has("size") and gap.own.has("size"))
        or gap.own.has("trend", "new")
        or (
            kind == "enlargement" and name in concepts() and concepts()[name].organ != "any"
        )  # hydronephrosis
    )
    return (
        is_elsewhere
        and not is_own
        and gap.conjunctions[-1].value != "and"
        and has_habit("descriptive", [kind])
    )


def _is_part(head: Tag, heads: Tags, own: Tags) -> bool:
    last = heads[-1]
    if any(describes(earlier.value, head.value) for earlier in heads):
        return not own.has("trend", "new") or has_habit("focal", [family(last.value)])
    if last.gap(head) == 1 and {family(last.value), family(head.value)} == {"atelectasis", "airspace"}:
        return True
    return len(heads) == 1 and is_vague(last.value) and describes(head.value, last.value)


def _is_pleural(head: Tag) -> bool:
    return has_habit("sided", [family(head.value)])


def _is_afterthought(head: Tag, own: Tags) -> bool:
    """The end of "..., although malignancy is not excluded" is a differential, not a second finding."""
    is_hedged = own.up_to(head).among("hedge", "same") or own.has_a("afterthought")
    return bool(is_hedged) and not own.among(*WHERE, "size", "degree") and not _is_pleural(head)


def _renames(head: Tag, first: Tag, conjunction: Tag, own: Tags) -> bool:
    """As in "a nodule, a known hamartoma"."""
    is_bare = not own.among(*WHERE, "size", "count") and not own.has("trait", "another", "other")
    return (
        is_bare
        and conjunction.value == "comma"
        and all(has_habit("focal", [family(h.value)]) for h in (first, head))
    )


def _is_elsewhere(gap: Gap, divider: Tag) -> bool:
    """Whether the head has a place of its own that the clause so far does not share."""
    if not gap.own.among(*WHERE):
        return False
    here, there = read_place(gap.so_far.up_to(divider)), read_place(gap.own)
    if divider.kind == "same":
        return {here.side, there.side} == {"left", "right"}
    pairs = [(a, b) for a in here.sites for b in there.sites]
    return bool(pairs) and not any(_agree(a.side, b.side) and _agree(a.level, b.level) for a, b in pairs)


def _agree(one: str | None, other: str | None) -> bool:
    return one == other or one is None or other is None
