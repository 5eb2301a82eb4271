"""Reads what a sentence says is not there."""

from typing import NamedTuple

from radline.nlp.layout.sections import Passage
from radline.nlp.organs import UNSURE, Around, named_organ, organ_of, settled
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.mentions import Statement, read_mentions
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.syntax.negation import denied
from radline.nlp.text.tags import Tag, Tags, tag, unspoken
from radline.nlp.words.anatomy import structure_tags
from radline.nlp.words.kinship import family
from radline.nlp.words.patterns import whole_words

_ON_A_FILM = whole_words("refutations", "on-a-film")
_REFUTES = whole_words("refutations", "refutes")


def absent_clauses(text: str, statement: Statement, passage: Passage, around: Around) -> list[Clause]:
    """What is denied outright. "No new nodule" and "no large effusion" leave a known one standing."""
    tags, clauses = Tags(statement.denials), []
    if (
        not tags.has("finding")
        or tags.among("size", "part", "landmark", "hedge", "time")
        or tags.has("trait", "other", "another")
        or statement.tags.has("except")
    ):
        return []
    qualifier = next(
        (t for t in tags if t.kind in ("trend", "degree", "density", "trait") or t.is_a("narrows-a-denial")),
        None,
    )
    subject = named_organ(statement.tags)
    for head in tags.up_to(qualifier).of("finding"):
        start, end = passage.start, passage.sentence.end
        own = Tags([*passage.label.of("side"), *(t for t in tags if t is head or t.kind != "finding")])
        organ = settled(organ_of(head, own, around._replace(sentence=subject)), head)
        if organ == UNSURE:
            continue
        clauses.append(
            Clause(
                Tags([head]),
                passage.sentence.start,
                end,
                tags=own,
                organ=organ,
                section=passage.section,
                structures=structure_tags(organ, text, start, end),
            )
        )
    return clauses


def denied_clauses(denials: dict[Tag, Tag], passage: Passage, around: Around) -> list[Clause]:
    """Those that speak of a known finding. "The known nodule is not seen" says that it resolved."""
    if not denials:
        return []
    tags = Tags(denials)
    may_matter = (
        passage.section == "addendum" or tags.among("article", "left-over") or tags.has("trait", "known")
    )
    if not tags.has("finding") or not (may_matter or any(not t.is_a("past-copula") for t in tags.of("time"))):
        return []
    plain = Statement(tags.without(tags.among("negation", "same", "size")))
    clauses = read_mentions("", plain, tags[0].start, passage.sentence.end, around)
    for clause in clauses:
        clause.section = passage.section
        if not _was_there(clause, tags, denials.get(clause.head)):
            clause.denial = denials.get(clause.head) or denials[tags[0]]
        else:
            kept = clause.tags.without(clause.tags.among("partly", "trend"))
            clause.tags, clause.needs_row = Tags([unspoken("trend", "resolved", tags[0]), *kept]), True
    return clauses


def supply_the_denied_head(statement: Statement) -> None:
    """Gives its noun to the end of "no effusion on the right, small on the left"."""
    denials, tags = Tags(statement.denials), statement.plain
    nouns, side = denials.of("finding"), tags.first("side")
    if len(nouns) != 1 or tags.among("finding", "normal") or tags.up_to(nouns[0]).among("verb", "count"):
        return
    rest = tags.past(nouns[0])
    is_opposite = side and denials.has("side") and not (denials.has("side", side.value) or rest.has("organ"))
    is_counted = rest.has("count") or rest.has("pronoun", "one") or rest.has("trait", "many")
    if (is_opposite and (is_counted or rest.among("degree", "size", "verb"))) or (
        is_counted
        and not rest.has("size")
        and rest.among("organ", "chest", "trend")
        and rest.has("conjunction", "stop")
    ):
        opener = next(t for t in rest if t.kind != "conjunction")
        statement.tags.insert(statement.tags.index(opener), unspoken("finding", nouns[0].value, opener))


def refute(text: str, clauses: list[Clause], end: int) -> None:
    """A lesion that another exam queried, and that this sentence explains away, can only end its row."""
    if not clauses or not clauses[0].tags.has("article", "the"):
        return
    clause, end = clauses[0], clauses[1].head.end if clauses[1:] else end
    lead = clause.tags.up_to(clause.head)
    if not lead.has("article", "the") or clause.tags.among("trend", "landmark"):
        return
    if not (lead.has("hedge") or _ON_A_FILM.search(text, clause.head.end, end)):
        return
    found = _REFUTES.search(text, clause.head.end, end)
    if found and not clause.tags.within(clause.head.end, found.end()).has("hedge"):
        kept = clause.tags.without(clause.tags.among("hedge", "partly"))
        clause.tags, clause.needs_row = Tags([unspoken("trend", "resolved", lead[0]), *kept]), True
        clause.end = max(clause.end, found.end())


def _was_there(clause: Clause, denial: Tags, cue: Tag | None) -> bool:
    tags = clause.tags
    if tags.has("trend", "new"):
        return False
    if denial.before(clause.head, 3).has_a("residual") and family(clause.head.value) != "nodule":
        return True
    is_unseen = any(not t.is_a("denies-in-principle") for t in denial.of("negation", "after"))
    is_unseen = is_unseen and not (
        cue and cue.value == "before"
    )  # "the duct is not seen, but there is no stone"
    is_definite = denial[0].means("article", "the") or tags.has("time", "now") or tags.has("trait", "known")
    return is_unseen and (is_definite or any(not t.is_a("past-copula") for t in tags.of("time", "previous")))


class Entity(NamedTuple):
    is_core: bool
    """A finding, as against the anatomy that places it."""
    is_absent: bool


def parse_entities(sentence: str) -> list[Entity]:
    """As in RadGraph's scheme, anatomy is present even in a denial."""
    tags = settle_negated_trends(tag(sentence))
    scope = denied(tags)
    cue = next(iter(tags.of("negation", "before")), None)
    # In "a fibrous web, without effusion", something that we have no word for is present.
    unnamed = [Entity(True, False)] if cue and tags.up_to(cue).among("article", "size", "degree") else []
    return unnamed + [
        Entity(t.kind == "finding", t.kind == "finding" and t in scope)
        for t in tags.among("finding", "chest", "unit", "zone")
    ]


def is_only_absence(entities: list[Entity], aggressive: bool) -> bool:
    """The weak filter needs every entity absent; the aggressive one, every core entity."""
    judged = [entity for entity in entities if entity.is_core or not aggressive]
    return bool(judged) and all(entity.is_absent for entity in judged)
