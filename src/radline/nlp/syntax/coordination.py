"""Handles "and": phrases that serve two findings at once, and one noun that serves several places."""

import re
from dataclasses import replace
from itertools import pairwise

from radline.nlp.kinds import is_plural
from radline.nlp.measurements import size_roles
from radline.nlp.places import PLACE_KINDS, opposite, read_place
from radline.nlp.syntax.clauses import Clause, outside_brackets
from radline.nlp.tense import own_trends
from radline.nlp.text.tags import TRENDS, WHERE, Tags, unspoken
from radline.nlp.words.kinship import family, has_habit

_SPREAD = (" metastases", " metastatic disease", " deposits", " mets")
_PICKS_ONE = re.compile(
    r"\b(?:(?:one|\w{2,8}(?:er|est|ior|al))\sof\sthe\s(?:two|three|right|left|[rl][uml]l|nodules|lesions)"
    r"|the\s\w{1,12}\sone)\b",
    re.IGNORECASE,
)


def share_metastases(clauses: list[Clause]) -> None:
    """ "Pleural metastases" is one phrase, so in "liver and pleural metastases" the liver lacks its noun."""
    is_shared = False
    for first, second in reversed(list(pairwise(clauses))):
        is_shared |= second.head.value != "metastasis" and second.head.text.endswith(_SPREAD)
        is_bare = (
            not first.is_finding and first.tags[-1] is first.head and not first.tags.among("verb", "normal")
        )
        if is_shared := is_shared and is_bare and second.is_joined_by("and", "comma"):
            noun = replace(
                first.head, kind="finding", value="metastasis", text="metastases", start=first.head.end
            )
            first.heads, first.tags = Tags([noun]), Tags([*first.tags, noun])
            first.quoted_to = second.quoted_to or second.end


def share_between_neighbours(clauses: list[Clause]) -> None:
    pairs = list(pairwise(clauses))
    for first, second in reversed(pairs):
        if second.is_joined_by("and", "or", "comma", "with") and not first.tags.among("verb", "except"):
            _lend_backwards(first, second)
    for first, second in pairs:
        _lend_trend_forwards(first, second)
        is_placed = second.tags.has("side") or second.borrowed
        if first.is_finding and second.is_finding and not is_placed and _is_beside(first, second):
            second.borrowed = _place_to_lend(first, second)


def share_earlier_sizes(clauses: list[Clause]) -> None:
    """In "A is 8 mm and B is 5 mm, previously 6 and 5 mm", the earlier sizes go to each in turn."""
    if len(clauses) < 2 or any(len(one.tags.of("size")) != 1 for one in clauses[:-1]):
        return
    *others, last = clauses
    own, *earlier = last.tags.of("size") or [last.head]
    if len(earlier) != len(clauses) or not last.tags.within(earlier[0].end, earlier[-1].start).has(
        "conjunction", "and"
    ):
        return
    cue = last.tags.within(own.end, earlier[0].start).of("time", "previous")
    if cue and not last.tags.past(earlier[0]).among("time", "date"):
        for clause, size in zip(others, earlier, strict=False):
            lent = replace(size, first=earlier[0].first, last=earlier[0].last)
            clause.tags, clause.quoted_to = Tags([*clause.tags, *cue, lent]), last.end
        own_earlier = replace(earlier[-1], first=earlier[0].first, last=earlier[0].last)
        last.tags = Tags([*last.tags.up_to(earlier[0]), own_earlier, *last.tags.past(earlier[-1])])


def _lend_backwards(first: Clause, second: Clause) -> None:
    """As in "atelectasis and scarring at the base have cleared"."""
    before, after = second.tags.up_to(second.head), second.tags.past(second.head)
    is_of_both = after.among("verb", "trend").has_a("plural-predicate") or any(
        after.before(trend, 0).has_a("collective") for trend in after.of("trend")
    )
    is_one_subject = second.is_joined_by("with", "or") and after.has("verb")
    is_trailing = (
        second.is_joined_by("and")
        and after.has("trend", "stable", "resolved")
        and not second.tags.has("verb")
    )
    is_described = after.has("trend", "resolved") and bool(
        first.tags.among("degree", "article") or before.among(*WHERE, "organ")
    )
    is_shared = (
        is_of_both or is_one_subject or (is_trailing and not first.tags.has("size") and not is_described)
    )
    if is_shared and not first.tags.has("trend", *TRENDS):
        _lend(first, Tags(t for t in after if t.kind in ("trend", "partly") or t.is_a("plural-verb")), second)
    is_bare = second.is_finding and not before.among(*WHERE, "degree", "size", "article")
    is_placed = first.tags.among(*WHERE) or (first.tags.has("organ") and first.tags.has("size"))
    if is_bare and not is_placed and not has_habit("sided", [family(first.head.value)]):
        first.borrowed = after.among(*PLACE_KINDS, "chest", "organ", "emphasis") or second.borrowed


def _lend_trend_forwards(first: Clause, second: Clause) -> None:
    """As in "no change in the plaques or atelectasis", and "A has cleared, as has B"."""
    if second.tags.has("trend"):
        return
    if second.is_joined_by("likewise"):
        second.tags += first.tags.of("trend", *TRENDS)
    if _was_normal(first):
        second.tags = Tags([unspoken("trend", "new", second.tags[0]), *second.tags])
    lead = own_trends(first.tags).up_to(first.head).of("trend", *TRENDS)
    if not lead or not second.is_joined_by("and", "or") or first.tags.past(first.head).has("verb"):
        return
    is_bare = lead[0].is_a("trend-noun") or not (
        second.tags.has("verb") or second.tags.up_to(second.head).has("article")
    )
    if is_bare and not (lead[0].value == "new" and second.tags.has("degree")):
        _lend(
            second,
            Tags(
                [
                    *first.tags.before(lead[0], 2).of("partly"),
                    *lead,
                    *first.tags.up_to(first.head).of("comparative"),
                ]
            ),
            first,
        )


def _was_normal(organ: Clause) -> bool:
    """As in "the liver, previously clear, now contains"."""
    normal = None if organ.is_finding else organ.tags.first("normal")
    return bool(
        normal and organ.tags.before(normal, 0).has("time", "previous") and organ.tags.has("time", "now")
    )


def _lend(borrower: Clause, tags: Tags, lender: Clause) -> None:
    """The quote grows to hold the borrowed trend."""
    if tags.has("trend"):
        borrower.tags = Tags(sorted([*borrower.tags, *tags], key=lambda t: t.first))
        borrower.start, borrower.end = min(borrower.start, lender.start), max(borrower.end, lender.end)


def _is_beside(first: Clause, second: Clause) -> bool:
    if second.is_joined_by("stop"):
        return second.is_implied
    is_adjacent = first.heads[-1].gap(second.head) <= 1 or second.tags.has("trait", "beside", "contralateral")
    return is_adjacent or second.is_joined_by("with") or second.is_implied


def _place_to_lend(first: Clause, second: Clause) -> Tags:
    """In "a right effusion with adjacent atelectasis", the atelectasis is on the right too."""
    kinds = {family(head.value) for head in second.heads}
    place = (
        first.tags.among("side", "level", "zone", "unit")
        if first.tags.has("side") or not first.borrowed
        else first.borrowed
    )
    sides = place.of("side")
    if second.tags.has("trait", "contralateral"):
        return opposite(sides)
    if second.is_implied:
        return place.without(place.of("segment"))
    if has_habit("sided", kinds) or "pleural thickening" in kinds:
        return sides if len({t.value for t in sides}) == 1 else Tags()
    return Tags() if has_habit("widespread", kinds) else first.tags.among(*PLACE_KINDS) or place


def split_lists(text: str, clause: Clause) -> list[Clause]:
    """Splits "nodules of 4 mm in the RUL and 6 mm in the lingula" into one clause per place."""
    clause.is_one = clause.is_implied or _PICKS_ONE.search(text, clause.start, clause.end) is not None
    if len(clause.tags.among(*WHERE)) < 2:
        return [clause]
    roles = size_roles(text, clause.tags)
    is_sided = has_habit("sided", [family(clause.heads[-1].value)])
    facts = Tags(
        t for t in clause.tags if roles.get(t) == "current" or (is_sided and t.means("trend", *TRENDS))
    )
    cuts = _cuts(clause, facts, is_sided) if len(facts) > 1 else []
    if len(cuts) < 2:
        return [clause]
    shared = clause.tags.up_to(facts[0]).of("trend")
    members = [
        replace(clause, start=start, end=end, tags=clause.tags.within(start, end), is_one=True)
        for start, end in cuts
    ]
    members = [m if m.tags.has("trend") else replace(m, tags=Tags([*shared, *m.tags])) for m in members]
    is_of_all = is_plural(replace(clause, heads=Tags(clause.heads.up_to(facts[0])[-1:] or clause.heads)))
    densities = clause.tags.up_to(facts[0]).of("density") if is_of_all else []
    return [m if m.tags.has("density") else replace(m, tags=Tags([*densities, *m.tags])) for m in members]


def _cuts(clause: Clause, facts: Tags, is_sided: bool) -> list[tuple[int, int]]:
    """The stretches that each hold a place and its own size or trend."""
    cuts: list[tuple[int, int]] = []
    start = item = clause.start
    for conjunction in outside_brackets(clause.tags).of("conjunction", "comma", "and", "stop"):
        so_far, ahead = clause.tags.within(item, conjunction.start), clause.tags.past(conjunction)
        if conjunction.is_a("colon") and not cuts:
            item = conjunction.end
            continue
        is_whole = (
            so_far.among(*WHERE)
            and facts.within(item, conjunction.start)
            and read_place(so_far).side != "both"
        )
        upcoming = ahead.after(conjunction, 1)
        is_tail = upcoming.among("time", "image", "same", "conjunction") or (
            upcoming.has("trend") and not is_sided
        )
        if is_whole and not is_tail and ahead.among(*WHERE) and facts.past(conjunction):
            cuts.append((start, conjunction.start))
            start = item = conjunction.end
    return [*cuts, (start, clause.end)]
