"""Reads one sentence into mentions: a finding's words, gathered from wherever the sentence put them."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from radline.clinical import scopes
from radline.clinical.clauses import Clause, split_clauses
from radline.clinical.kinship import family, has_habit, is_vague
from radline.clinical.measurements import size_roles
from radline.clinical.organs import CHEST, UNSURE, named_organ, organ_of
from radline.clinical.places import PLACE_KINDS, read_place
from radline.clinical.tags import Tag, Tags

_WHERE = ("side", "level", "zone")
_PICKS_ONE = re.compile(
    r"\b(?:(?:larger|smaller|one|(?:inferior|superior|anterior|posterior|medial|lateral))\sof\sthe|the\s\w{1,12}\sone)\b",
    re.IGNORECASE,
)
_OPPOSITE = {"left": "right", "right": "left"}
_TRENDS = ("new", "stable", "worse", "better", "resolved")


@dataclass(slots=True)
class Mention:
    heads: Tags
    tags: Tags
    start: int
    end: int
    organ: str = "lung"
    section: str = "findings"
    diagnoses: Tags = field(default_factory=Tags)
    landmarks: Tags = field(default_factory=Tags)
    denied: bool = False
    needs_row: bool = False
    is_one: bool = False
    """One member of a list, whose head may be plural."""
    borrowed: Tags = field(default_factory=Tags)
    """Place words from a neighbouring clause, used when it has none of its own."""


@dataclass(slots=True)
class Statement:
    """A sentence's tags, sorted into those that assert and those that do not."""

    tags: Tags
    denied: Tags
    landmarks: set[Tag]


def sort_tags(tags: Tags) -> Statement:
    tags = scopes.settle_negated_trends(tags)
    tags = tags.without(scopes.purposes(tags))
    denied = scopes.denied(tags)
    asserted = tags.without(denied)
    return Statement(asserted, Tags(t for t in tags if t in denied), scopes.landmarks(asserted))


def read_mentions(
    text: str, statement: Statement, start: int, end: int, around: list[str | None]
) -> list[Mention]:
    """`around` holds the organs of the sentence's field and of the sentence before."""
    clauses = split_clauses(statement.tags, statement.landmarks, start, end)
    mentions = [_mention(clause, statement.landmarks) for clause in clauses]
    _share_between_neighbours(clauses, mentions)
    nearby = None
    for clause, mention in zip(clauses, mentions, strict=True):
        if clause.is_finding:
            mention.organ = _organ(mention, [nearby, *around])
        else:
            mention.organ = clause.heads[0].value
        nearby = mention.organ if mention.organ not in (UNSURE, "device", "hilum", "diaphragm") else None
    found = [m for clause, m in zip(clauses, mentions, strict=True) if clause.is_finding]
    return [part for mention in found for part in _list_members(text, mention)]


def _mention(clause: Clause, landmarks: set[Tag]) -> Mention:
    marks = Tags(t for t in clause.tags if t in landmarks)
    return Mention(
        clause.heads,
        clause.tags.without(marks),
        clause.start,
        clause.end,
        diagnoses=clause.diagnoses,
        landmarks=marks,
    )


def _organ(mention: Mention, around: list[str | None]) -> str:
    cue = next((t for t in mention.tags.of("same") if t.start > mention.heads[0].start), None)
    first = min(
        cue.start if cue else mention.end, mention.diagnoses[0].start if mention.diagnoses else mention.end
    )
    seen = [mention.heads[0], *(head for head in mention.heads[1:] if head.start < first)]
    own = Tags([*mention.tags.within(0, first), *mention.borrowed])
    organs = [organ_of(head, own, around) for head in seen]
    organ = next((o for o in reversed(organs) if o not in (UNSURE, "elsewhere")), organs[0])
    if mention.diagnoses and (organ in (UNSURE, "elsewhere") or all(is_vague(h.value) for h in seen)):
        # "A density, likely a hernia" is no lung finding; "a density, likely atelectasis" is one.
        diagnosed = organ_of(mention.diagnoses[0], mention.tags.within(first - 40, mention.end), [organ])
        organ = diagnosed if diagnosed != UNSURE and (organ in (*CHEST, UNSURE, "elsewhere")) else organ
    marked = named_organ(mention.landmarks)
    if (organ == UNSURE and marked in CHEST) or (marked == "abdomen" and not own.among("chest", "zone", "unit")):
        return marked or organ
    return organ


def _share_between_neighbours(clauses: list[Clause], mentions: list[Mention]) -> None:
    """In "no change in A or B" and "A and B at the base have cleared", one phrase serves both."""
    pairs = list(pairwise(zip(clauses, mentions, strict=True)))
    for (left, first), (right, second) in reversed(pairs):
        is_list = right.joint is not None and right.joint.value in ("and", "or", "comma", "with")
        if not is_list or first.tags.has("verb") or (not right.is_finding and not left.is_finding):
            continue
        after = second.tags.within(right.heads[0].end, max(second.end, second.tags[-1].end))
        is_plural_verb = any(
            t.text.split()[0] in ("are", "have", "were", "remain", "appear")
            for t in after.among("verb", "trend")
        )
        is_trailing = (
            after.has("trend", "stable")
            and not second.tags.has("verb")
            and not first.tags.has("size")
            and right.joint is not None
            and right.joint.value == "and"
        )
        if (
            is_plural_verb or is_trailing or (right.joint and right.joint.value == "with" and after.has("verb"))
        ) and not first.tags.has("trend", *_TRENDS):
            _lend(
                first,
                Tags(t for t in after if t.kind in ("trend", "partly") or t.text in ("are", "have")),
                second,
            )
        if (
            not first.tags.among(*_WHERE)
            and right.is_finding
            and not second.tags.within(0, right.heads[0].start).among(*_WHERE, "degree", "size", "article")
            and not has_habit("sided", [family(left.heads[0].value)])
        ):
            first.borrowed = after.among(*PLACE_KINDS, "chest", "organ", "emphasis") or second.borrowed
    for (left, first), (right, second) in pairs:
        if right.joint is None or right.joint.value in ("stop",):
            continue
        lead = first.tags.within(0, left.heads[0].start).of("trend", *_TRENDS)
        if right.joint.value == "likewise" and not second.tags.has("trend"):
            second.tags += first.tags.of("trend", *_TRENDS)
        governs = bool(lead) and lead[0].text.endswith(("ion", "ment", "ease", "change", "of", "growth"))
        is_bare = not second.tags.has("trend") and (governs or not second.tags.among("verb", "article"))
        if (
            lead
            and is_bare
            and right.joint.value in ("and", "or")
            and not first.tags.within(left.heads[0].end, first.end).has("verb")
            and (lead[0].value != "new" or not second.tags.has("degree"))
        ):
            _lend(second, lead, first)
        is_beside = (
            right.joint.value == "with"
            or second.tags.has("trait", "beside", "contralateral")
            or not right.heads[0].text
            or left.heads[-1].gap(right.heads[0]) <= 1
        )
        is_placed = second.tags.has("side") or second.borrowed
        if left.is_finding and right.is_finding and is_beside and not is_placed:
            second.borrowed = _place_to_lend(first, second)


def _lend(mention: Mention, tags: Tags, lender: Mention) -> None:
    if tags.has("trend"):
        mention.tags = Tags(sorted([*mention.tags, *tags], key=lambda t: t.first))
        mention.start, mention.end = min(mention.start, lender.start), max(mention.end, lender.end)


def _place_to_lend(first: Mention, second: Mention) -> Tags:
    """ "A right effusion with adjacent atelectasis": the atelectasis is on the right too."""
    kinds = {family(head.value) for head in second.heads}
    place = first.tags.among(*PLACE_KINDS) or first.borrowed
    if second.tags.has("trait", "contralateral"):
        return Tags(replace(t, value=_OPPOSITE.get(t.value, t.value)) for t in place.of("side"))
    if not second.heads[0].text:
        return place.without(place.of("segment"))
    if has_habit("sided", kinds) or "pleural thickening" in kinds:
        return place.of("side") if len({t.value for t in place.of("side")}) == 1 else Tags()
    return Tags() if has_habit("widespread", kinds) else place


def _list_members(text: str, mention: Mention) -> list[Mention]:
    """Splits "nodules of 4 mm in the RUL and 6 mm in the lingula" into one mention per place."""
    mention.is_one = (
        not mention.heads[0].text or _PICKS_ONE.search(text, mention.start, mention.end) is not None
    )
    if len(mention.tags.among(*_WHERE)) < 2:
        return [mention]
    roles = size_roles(text, mention.tags)
    is_sided = has_habit("sided", [family(mention.heads[-1].value)])
    news = Tags(
        t for t in mention.tags if roles.get(t) == "current" or (is_sided and t.means("trend", *_TRENDS))
    )
    if len(news) < 2:
        return [mention]
    cuts, start, lead = [], mention.start, mention.start
    for joint in _outside_brackets(mention.tags):
        so_far, ahead = mention.tags.within(lead, joint.start), mention.tags.within(joint.end, mention.end)
        if joint.text == ":" and not cuts:
            lead = joint.end
            continue
        is_whole = (
            so_far.among(*_WHERE) and news.within(lead, joint.start) and read_place(so_far).side != "both"
        )
        upcoming = ahead.after(joint, 1)
        is_tail = upcoming.among("time", "image", "same", "joint") or (upcoming.has("trend") and not is_sided)
        if is_whole and not is_tail and ahead.among(*_WHERE) and news.within(joint.end, mention.end):
            cuts.append((start, joint.start))
            start = lead = joint.end
    if not cuts:
        return [mention]
    members = []
    for begin, finish in [*cuts, (start, mention.end)]:
        own = mention.tags.within(begin, finish)
        shared = (
            Tags()
            if own.has("trend")
            else mention.tags.within(0, mention.heads[0].end + 24).within(0, news[0].start).of("trend")
        )
        members.append(
            Mention(mention.heads, Tags([*shared, *own]), begin, finish, mention.organ, is_one=True)
        )
    return members


def _outside_brackets(tags: Tags) -> Tags:
    depth, joints = 0, Tags()
    for tag in tags:
        depth += {"open": 1, "close": -1}[tag.value] if tag.kind == "bracket" else 0
        if depth <= 0 and tag.means("joint", "comma", "and", "stop"):
            joints.append(tag)
    return joints
