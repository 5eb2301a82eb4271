"""Reads one sentence into mentions: a finding's words, gathered from wherever the sentence put them."""

from dataclasses import dataclass, field
from itertools import pairwise

from radline.nlp.organs import (
    ELSEWHERE,
    NEIGHBOURS,
    REGIONS,
    UNSURE,
    Around,
    concept_elsewhere,
    settled,
)
from radline.nlp.syntax.clauses import Clause, split_clauses
from radline.nlp.syntax.coordination import (
    share_between_neighbours,
    share_earlier_sizes,
    share_metastases,
    split_lists,
)
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.syntax.negation import denied, purposes
from radline.nlp.syntax.placing import find_organ, is_stated
from radline.nlp.syntax.series import split_sizes
from radline.nlp.syntax.structures import join_bare_organs, joins_stations, split_places
from radline.nlp.text.tags import Tag, Tags, unspoken
from radline.nlp.words.anatomy import structure_tags
from radline.nlp.words.kinship import (
    family,
    is_of_the_lung,
)
from radline.nlp.words.profiles import CHEST
from radline.nlp.words.schema import Kind

_IN_A_NOUN_PHRASE: set[Kind] = {
    *("organ", "finding", "side", "level", "zone", "unit", "chest", "segment", "landmark"),
    *("article", "degree", "trait", "density", "time", "size"),
}


@dataclass(slots=True)
class Statement:
    """A sentence's tags, sorted into those that assert and those that do not."""

    tags: Tags
    denials: dict[Tag, Tag] = field(default_factory=dict)
    """Each denied tag, in reading order, with the cue that denies it."""
    landmarks: set[Tag] = field(default_factory=set)
    supposed: set[Tag] = field(default_factory=set)
    """What is only looked for or remembered: "evaluate for pneumonia"."""

    @property
    def plain(self) -> Tags:
        return self.tags.without(self.landmarks)


def sort_tags(tags: Tags) -> Statement:
    tags = settle_negated_trends(tags)
    supposed = purposes(tags)
    tags = tags.without(supposed)
    cues = denied(tags)
    if not cues:
        return Statement(tags, {}, _landmarks(tags), supposed)
    asserted = tags.without(cues)
    return Statement(asserted, {t: cues[t] for t in tags if t in cues}, _landmarks(asserted), supposed)


def _landmarks(tags: Tags) -> set[Tag]:
    """What a sentence names only to say where something else is: "next to the heart"."""
    scope: set[Tag] = set()
    for cue in tags.of("landmark"):
        if (
            cue.value == "inside"
            and not tags.up_to(cue).has("finding")
            and not tags.has("conjunction", "there")
        ):
            continue  # in "no uptake within the nodule", the nodule is the subject
        phrase = _noun_phrase(cue, tags)
        if cue.value == "inside" and not phrase.has("finding"):
            continue  # "within the kidney" is where it is
        if subjects := phrase.among("finding", "organ"):
            # In "displacing the heart to the left", the side is not the finding's.
            scope.update(phrase if cue.is_a("displacing") else phrase.within(0, subjects[-1].end))
        elif phrase.has("chest") and not phrase.among("unit", "zone"):
            scope.update(phrase.of("segment"))  # "behind the anterior pleura" names no segment
    return scope


def _noun_phrase(cue: Tag, tags: Tags) -> Tags:
    phrase, last = Tags(), cue
    for tag in tags.past(cue):
        has_subject = bool(phrase.among("finding", "organ"))
        continues_list = (
            has_subject
            and tag.means("conjunction", "and", "or")
            and tags.after(tag, 1).has("organ")
            and not tags.after(tag, 0).has("article", "a")
        )
        belongs = tag.kind in _IN_A_NOUN_PHRASE or tag.first == last.first or continues_list
        # In "over the left base opacity is seen", the place has ended and a finding begins.
        starts_anew = (
            tag.kind == "finding" and phrase.among("unit", "zone") and not phrase.has("article", "the")
        )
        # In "at the edge of the field the aorta is wide", a second noun phrase follows at once.
        starts_anew = starts_anew or (tag.kind == "article" and last.kind == "unit" and tag.gap(last) != 1)
        if tag.gap(last) > (1 if has_subject else 4) or not belongs or starts_anew:
            break
        phrase.append(tag)
        last = tag
    return phrase


def read_mentions(text: str, statement: Statement, start: int, end: int, around: Around) -> list[Clause]:
    if not statement.tags.among("finding", "size", "trend"):
        return []  # most sentences only deny
    inner = joins_stations(text, start, statement.tags)
    clauses = split_clauses(statement.tags, statement.landmarks, inner, start, end)
    share_metastases(clauses)
    share_between_neighbours(clauses)
    if clauses[1:]:
        _mark_exceptions(clauses, statement.tags)
    nearby = None
    for clause in clauses:
        clause.organ = (
            find_organ(clause, around._replace(sentence=nearby)) if clause.is_finding else clause.head.value
        )
        nearby = None if clause.organ in (UNSURE, ELSEWHERE, *NEIGHBOURS) else clause.organ
        clause.is_organ_guessed = clause.is_finding and not is_stated(clause, around)
    for clause, following in pairwise(clauses):
        if clause.organ == UNSURE and following.organ in CHEST and following.is_joined_by("and", "with"):
            clause.organ = "lung"  # "a mass with collapse of the lobe"
    _quote_lists_whole(clauses)
    placed = (
        m for clause in join_bare_organs(clauses) if clause.is_finding for m in _split(text, clause, around)
    )
    members = [member for clause in placed for member in split_sizes(text, clause)]
    share_earlier_sizes(members)
    return members


def _mark_exceptions(clauses: list[Clause], tags: Tags) -> None:
    """What is said of "all nodules except the RUL one" is not said of that one."""
    for cue in tags.of("except"):
        one = next((clause for clause in clauses if clause.head.start >= cue.end), None)
        if one and any(other is not one and other.tags.has("trend") for other in clauses):
            one.tags.append(unspoken("trait", "excepted", one.head))


def _quote_lists_whole(clauses: list[Clause]) -> None:
    """In "ETT, OG and PICC unchanged", the last words are said of each."""
    for clause, following in reversed(list(pairwise(clauses))):
        is_bare = all(t.kind in ("finding", "organ", "side", "article", "conjunction") for t in clause.tags)
        if is_bare and clause.organ == following.organ == "device" and following.is_joined_by("and", "comma"):
            clause.quoted_to = following.quoted_to or following.end
            clause.tags = Tags([*clause.tags, *following.tags.past(following.head).of("trend")])


def _split(text: str, clause: Clause, around: Around) -> list[Clause]:
    is_a_last_resort = (
        clause.is_organ_guessed and clause.organ == "soft-tissue" and clause.organ not in around
    )
    clause.needs_row |= clause.organ in REGIONS and clause.tags.of("organ").has_a("somewhere-else")
    if clause.organ != "liver" or not structure_tags("liver", text, clause.start, clause.end):
        clause.organ = settled(clause.organ, clause.head)
    awaits_a_place = clause.organ == ELSEWHERE and _could_be_placed_later(clause)
    clause.is_placeless = is_a_last_resort or awaits_a_place
    if awaits_a_place:  # nothing says where it is, but an earlier report may
        clause.organ, clause.is_organ_guessed = "soft-tissue", True
        clause.needs_row = not clause.tags.has("size") or clause.is_implied
    is_in_several = clause.head.value == "metastasis" or clause.head.text == "lesions"
    if clause.organ in (*CHEST, UNSURE, ELSEWHERE) and not (clause.tags.has("organ") and is_in_several):
        return split_lists(text, clause)
    return split_places(text, clause)


def _could_be_placed_later(clause: Clause) -> bool:
    names = [head.value for head in clause.heads]
    return (
        not clause.tags.among("chest", "zone", "unit")
        and "other" not in map(family, names)
        and not is_of_the_lung(concept_elsewhere(clause.head, ""))
    )
