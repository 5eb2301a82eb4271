"""Splits a sentence into clauses, one for each thing that it reports."""

from dataclasses import dataclass, field
from itertools import pairwise

from radline.nlp.syntax.apposition import Gap, role_of
from radline.nlp.text.tags import WHERE, Tag, Tags, unspoken
from radline.nlp.words.schema import Kind

_OPENS_A_NOUN_PHRASE: tuple[Kind, ...] = ("article", "degree", "size", "count")
_CONJUNCTION_STRENGTHS = {"stop": 20, "likewise": 20, "there": 10, "and": 3, "with": 2, "comma": 1.5, "or": 1}


@dataclass(slots=True)
class Clause:
    heads: Tags
    """The finding, then its other names and its parts. An organ or device heads a clause of its own."""
    start: int
    end: int
    conjunction: Tag | None = None
    """What joins it to the clause before."""
    tags: Tags = field(default_factory=Tags)
    diagnoses: Tags = field(default_factory=Tags)
    """The heads that interpret the first: "opacity, likely atelectasis"."""
    landmarks: Tags = field(default_factory=Tags)
    borrowed: Tags = field(default_factory=Tags)
    """Place words from nearby text, used when the clause has none of its own."""
    organ: str = "lung"
    is_organ_guessed: bool = False
    is_placeless: bool = False
    structures: Tags = field(default_factory=Tags)
    """Its place in the anatomy, outside the lung."""
    section: str = "findings"
    is_one: bool = False
    """One member of a list, whose head may be plural."""
    denial: Tag | None = None
    """The negation cue that says that the finding is not there."""
    quoted_to: int | None = None
    """Where its evidence ends, if the words of a later clause are said of it too."""
    needs_row: bool = False
    """It can join a group that exists, but not open one."""

    @property
    def head(self) -> Tag:
        return self.heads[0]

    @property
    def is_finding(self) -> bool:
        return self.head.kind == "finding"

    @property
    def is_implied(self) -> bool:
        """The writer left its noun out."""
        return not self.head.text

    def aside(self, *kinds: Kind) -> Tag | None:
        """The first such cue after the head. "Up to" is none, since it mostly gives a size."""
        return next((t for t in self.tags.past(self.head) if t.kind in kinds and t.text != "up to"), None)

    def is_joined_by(self, *values: str) -> bool:
        return self.conjunction is not None and self.conjunction.value in values


def outside_brackets(tags: Tags) -> Tags:
    outside, depth = Tags(), 0
    for tag in tags:
        if tag.kind == "bracket":
            depth = max(0, depth + (1 if tag.value == "open" else -1))
        elif not depth:
            outside.append(tag)
    return outside


def split_clauses(tags: Tags, landmarks: set[Tag], inner: Tags, start: int, end: int) -> list[Clause]:
    """The `inner` conjunctions lie inside a noun's phrase."""
    conjunctions = Tags(
        t for t in outside_brackets(tags).of("conjunction") if not (t in inner or _pairs_two_places(t, tags))
    )
    subjects = _subjects(tags.without(landmarks), conjunctions)
    clauses = [Clause(Tags(subjects[:1]), start, end)] if subjects else []
    for head, following in zip(subjects[1:], [*subjects[2:], None], strict=False):
        clause = clauses[-1]
        last = clause.heads[-1]
        between = conjunctions.within(last.end, head.start)
        stop = next((t.start for t in conjunctions.past(head).up_to(following) if t.value != "comma"), None)
        own = tags.within(
            between[-1].end if between else head.start, stop or (following.start if following else end)
        )
        gap = Gap(tags.within(clause.start, head.start), tags.within(last.end, head.start), between, own)
        if role := role_of(head, clause.heads, bool(clause.diagnoses), gap):
            clause.heads.append(head)
            clause.diagnoses += [head] if role == "diagnosis" else []
        else:
            clauses.append(_next_clause(clause, head, gap, tags))
    for clause in clauses:
        inside = tags.within(clause.start, clause.end)
        inside += [t for t in tags.of("except") if t.start == clause.end]  # "has cleared apart from a scar"
        clause.tags, clause.landmarks = inside.without(landmarks), Tags(t for t in inside if t in landmarks)
    return clauses


def _pairs_two_places(conjunction: Tag, tags: Tags) -> bool:
    """The "and" of "lateral and posterior sulci" joins two adjectives, not two findings."""
    return (
        conjunction.value == "and"
        and tags.before(conjunction, 0).has_a("direction")
        and tags.after(conjunction, 0).has_a("direction-phrase")
    )


def _next_clause(clause: Clause, head: Tag, gap: Gap, tags: Tags) -> Clause:
    """Ends a clause, and starts the one that `head` leads."""
    end = clause.end
    if not gap.conjunctions:
        clause.end = _phrase_start(head, gap.between)
        return Clause(Tags([head]), clause.end, end)
    conjunction = max(reversed(gap.conjunctions), key=lambda t: _strength(t, tags))
    clause.end = conjunction.start
    return Clause(
        Tags([head]),
        conjunction.start if conjunction.value in ("there", "likewise") else conjunction.end,
        end,
        conjunction,
    )


def _phrase_start(head: Tag, between: Tags) -> int:
    first = head
    for tag in reversed(between):
        if tag.gap(first) > 0 or (tag.kind in ("verb", "bracket", "unit") and first is not head):
            break
        first = tag
    return first.start


def _strength(conjunction: Tag, tags: Tags) -> float:
    """How likely it is that one finding's words end here and the next one's begin."""
    before, after = tags.before(conjunction, 0), tags.after(conjunction, 0)
    score = _CONJUNCTION_STRENGTHS[conjunction.value]
    if after.among(*_OPENS_A_NOUN_PHRASE) or after.has("trend", "new"):
        score += 2
    if before.has("conjunction", "comma"):
        score += 2
    is_adjective = before.among("side", "level", "segment", "density") and not before.among("unit", "zone")
    if is_adjective and not tags.before(before[0], 0).has("article", "the"):
        score -= 4  # "right and left", "upper and middle"
    is_between_sizes = after.has("size") and tags.before(conjunction, 1).has("size")
    if is_between_sizes or after.among("time", "verb", "image", "same", "conjunction"):
        score -= 3
    return score


def _subjects(tags: Tags, conjunctions: Tags) -> Tags:
    """Findings, and each organ or device that is spoken of between two conjunctions with no finding."""
    subjects = Tags()
    for start, end in pairwise(
        [0, *(conjunction.start for conjunction in conjunctions), tags[-1].end if tags else 0]
    ):
        chunk = tags.within(start, end)
        organ = chunk.first("organ")
        if chunk.has("finding"):
            subjects += chunk.of("finding")
        elif organ and not (subjects and subjects[-1].kind == "finding" and _is_one_more(chunk, organ)):
            is_a_place = chunk.up_to(organ).among("same", "unit", "zone", "verb", "bracket", "chest", "size")
            is_measured = (
                organ is chunk[-1]
                and chunk.before(organ, 0).has("size")
                and not organ.is_a("organ-adjective")
            )
            subjects += [organ] if organ.value == "device" or is_measured or not is_a_place else []
        elif subjects and subjects[-1].kind == "finding" and (one := _stand_in(chunk)):
            subjects.append(unspoken("finding", subjects.of("finding")[0].value, one))
    return subjects


def _is_one_more(chunk: Tags, organ: Tag) -> bool:
    """As in "and a second of 15 mm in segment 4", where the organ only says where it is."""
    return organ.value == "segment" and chunk.has("size") and _stand_in(chunk) is not None


def _stand_in(chunk: Tags) -> Tag | None:
    """The "one" of "and a small one on the left", which repeats the noun before it."""
    one = next((t for t in chunk.of("pronoun", "one") if t.is_a("stand-in")), None)
    is_described = chunk.among(*WHERE, "segment", "size") or chunk.has("article", "the")
    is_a_fraction = one is not None and one.is_a("fraction") and not chunk.has("size")
    return one if is_described and not is_a_fraction else None
