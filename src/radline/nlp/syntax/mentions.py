"""Reads one sentence into mentions: a finding's words, gathered from wherever the sentence put them."""

from dataclasses import dataclass, field

from radline.nlp.organs import CHEST, ELSEWHERE, NEIGHBOURS, UNSURE, named_organ, organ_of
from radline.nlp.syntax.clauses import Clause, split_clauses
from radline.nlp.syntax.coordination import share_between_neighbours, split_lists
from radline.nlp.syntax.landmarks import landmarks
from radline.nlp.syntax.negation import denied, purposes, settle_negated_trends
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.kinship import is_vague


@dataclass(slots=True)
class Statement:
    """A sentence's tags, sorted into those that assert and those that do not."""

    tags: Tags
    denied: Tags = field(default_factory=Tags)
    landmarks: set[Tag] = field(default_factory=set)

    @property
    def plain(self) -> Tags:
        return self.tags.without(self.landmarks)


def sort_tags(tags: Tags) -> Statement:
    tags = settle_negated_trends(tags)
    tags = tags.without(purposes(tags))
    asserted = tags.without(denied(tags))
    return Statement(asserted, tags.without(asserted), landmarks(asserted))


def read_mentions(
    text: str, statement: Statement, start: int, end: int, around: list[str | None]
) -> list[Clause]:
    """`around` holds the organs of the sentence's field and of the sentence before."""
    clauses = split_clauses(statement.tags, statement.landmarks, start, end)
    share_between_neighbours(clauses)
    nearby = None
    for clause in clauses:
        clause.organ = find_organ(clause, [nearby, *around]) if clause.is_finding else clause.head.value
        nearby = None if clause.organ in (UNSURE, ELSEWHERE, *NEIGHBOURS) else clause.organ
    return [member for clause in clauses if clause.is_finding for member in split_lists(text, clause)]


def find_organ(clause: Clause, around: list[str | None]) -> str:
    """What a finding is taken to be says little of where it is: "edema from heart failure"."""
    explanation = clause.tags.past(clause.head).first("same") or next(iter(clause.diagnoses), None)
    own = Tags([*clause.tags.up_to(explanation), *clause.borrowed])
    seen = [clause.head, *clause.heads.up_to(explanation)]
    organs = [organ_of(head, own, around) for head in seen]
    organ = next((o for o in reversed(organs) if o not in (UNSURE, ELSEWHERE)), organs[0])
    is_open = organ in (UNSURE, ELSEWHERE) or (organ in CHEST and all(is_vague(h.value) for h in seen))
    if clause.diagnoses and explanation and is_open:
        # "A density, likely a hernia" is no lung finding; "a density, likely atelectasis" is one.
        diagnosed = organ_of(clause.diagnoses[0], clause.tags.without(own), [organ])
        organ = organ if diagnosed in (UNSURE, ELSEWHERE) else diagnosed
    marked = named_organ(clause.landmarks)
    if (organ == UNSURE and marked in CHEST) or (
        marked == "abdomen" and not own.among("chest", "zone", "unit")
    ):
        return marked or organ
    return organ
