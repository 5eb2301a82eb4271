"""Splits a clause that measures several lesions: "two nodules of 6 and 12 mm, previously 6 and 9 mm"."""

from dataclasses import replace
from itertools import pairwise

from radline.nlp.kinds import is_plural
from radline.nlp.measurements import size_roles
from radline.nlp.syntax.clauses import Clause, outside_brackets
from radline.nlp.text.tags import TRENDS, WHERE, Tag, Tags
from radline.nlp.words.kinship import family, has_habit


def split_sizes(text: str, clause: Clause) -> list[Clause]:
    """One clause for each size. Two sizes share a clause only when they are one lesion's."""
    if len(clause.tags.of("size")) < 2 or not _may_be_several(clause):
        return [clause]
    roles = size_roles(text, clause.tags)
    sizes = Tags(t for t, role in roles.items() if role == "current")
    earlier = Tags(t for t, role in roles.items() if role == "previous")
    conjunctions = outside_brackets(clause.tags).of("conjunction", "and", "comma", "stop")
    cuts = [_cut(conjunctions.within(first.end, second.start)) for first, second in pairwise(sizes)]
    if not cuts or not all(cuts) or not (is_plural(clause) or _each_has_an_article(clause.tags, sizes)):
        return [clause]
    breaks = [cut for cut in cuts if cut]
    if clause.is_implied and any(
        t.value == "stop" and t.gap(b) == t.gap(a) == 0
        for t, (a, b) in zip(breaks, pairwise(sizes), strict=True)
    ):
        return [clause]  # "spleen 19 mm; 24 mm" may be one lesion at two exams
    starts, ends = [clause.start, *(t.end for t in breaks)], [*(t.start for t in breaks), clause.end]
    is_in_step = len(earlier) == len(sizes) and earlier[0].start > sizes[-1].start
    tags = clause.tags.without([*clause.tags.of("count"), *(earlier if is_in_step else ())])
    stretches = [tags.within(start, end) for start, end in zip(starts, ends, strict=True)]
    lead = _lead(stretches[0], clause.head, sizes[0], conjunctions)
    tail = _tail(
        stretches[-1], clause.head, sizes[-1], bool(stretches[0].among(*WHERE, "segment", "density"))
    )
    stretches = [stretch.without([*lead, *tail]) for stretch in stretches]
    places = _places_in_step(lead, len(sizes)) or _places_in_step(tail, len(sizes))
    shared = Tags([*lead, *tail]).without(t for place in places for t in place)
    members = []
    for at, stretch in enumerate(stretches):
        own = Tags([*stretch, *(places[at] if places else ())])
        kept = [*own, *(t for t in shared if not _is_overruled(t, own))]
        if is_in_step:
            kept.append(replace(earlier[at], first=earlier[0].first, last=earlier[0].last))
        ordered = Tags(sorted(kept, key=lambda t: t.start))
        members.append(replace(clause, start=starts[at], end=ends[at], tags=ordered, is_one=True))
    return members


def _may_be_several(clause: Clause) -> bool:
    """Nodes are followed by station, and "up to" speaks of many at once."""
    kinds = {family(head.value) for head in clause.heads.without(clause.diagnoses)}
    is_countable = has_habit("focal", kinds) or "calculus" in kinds
    return is_countable and clause.organ not in ("node", "device") and not clause.tags.has("bound", "many")


def _cut(conjunctions: Tags) -> Tag | None:
    return next(reversed(conjunctions.of("conjunction", "and", "stop") or conjunctions), None)


def _each_has_an_article(tags: Tags, sizes: Tags) -> bool:
    """As in "a 9 mm and a 4 mm nodule"."""
    return all(tags.before(size, 0).has("article") for size in sizes) and not tags.has("time")


def _lead(first: Tags, head: Tag, size: Tag, conjunctions: Tags) -> Tags:
    """The words before the first lesion's own, which are said of them all."""
    opener = next(reversed(conjunctions.within(head.end, size.start)), None)
    own = first.past(opener).up_to(size) if opener else Tags()
    is_listed = own.among("side", "segment", "pronoun", "density") and not own.has("verb")
    return first.up_to(opener if is_listed else size)


def _tail(last: Tags, head: Tag, size: Tag, is_first_described: bool) -> Tags:
    """The words after the last lesion's own. In "4 and 6 mm lingular nodules" it has only its size."""
    if head.start > size.start:
        return Tags([t for t in last if t.start >= head.start]) if is_first_described else last.past(size)
    rest = last.past(size)
    opener = rest.first("time", "trend", "verb") if not rest.has("size") else None
    return Tags([opener, *rest.past(opener)]) if opener else Tags()


def _places_in_step(tags: Tags, count: int) -> list[Tags]:
    """The places of "in the left apex and the right base, 4 and 6 mm", if there is one for each size."""
    pair = next((t for t in tags.of("side", "both") if "right" in t.text and "left" in t.text), None)
    if pair and count == 2:
        sides = sorted(("right", "left"), key=pair.text.index)
        return [Tags([replace(pair, value=side)]) for side in sides]
    edges = [0, *(t.start for t in tags.of("conjunction", "and", "comma")), tags[-1].end if tags else 0]
    places = [tags.within(start, end).among(*WHERE, "unit", "segment") for start, end in pairwise(edges)]
    places = [place for place in places if place.among(*WHERE, "segment")]
    return places if len(places) == count else []


def _is_overruled(shared: Tag, own: Tags) -> bool:
    """What one lesion says of itself beats what is said of them all."""
    if shared.kind == "trend":
        return own.has("trend", *TRENDS)
    return shared.kind in ("side", "level", "segment", "density", "image") and own.has(shared.kind)
