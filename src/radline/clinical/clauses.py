"""Splits a sentence into clauses, one for each thing that it reports."""

from dataclasses import dataclass, field
from itertools import pairwise

from radline.clinical.kinship import describes, family, has_habit, is_vague
from radline.clinical.places import read_place
from radline.clinical.tags import Tag, Tags

_OPENS_A_NOUN_PHRASE = ("article", "degree", "size", "count")
_WHERE = ("side", "level", "zone")


@dataclass(slots=True)
class Clause:
    heads: Tags
    """The finding, then its other names and its parts. An organ or device heads a clause of its own."""
    joint: Tag | None = None
    start: int = 0
    end: int = 0
    tags: Tags = field(default_factory=Tags)
    diagnoses: Tags = field(default_factory=Tags)
    """The heads that interpret the first: "opacity, likely atelectasis"."""

    @property
    def is_finding(self) -> bool:
        return self.heads[0].kind == "finding"


def split_clauses(tags: Tags, landmarks: set[Tag], start: int, end: int) -> list[Clause]:
    joints = _joints(tags)
    subjects = _subjects(tags.without(landmarks), joints)
    clauses: list[Clause] = []
    for head, following in pairwise([*subjects, None]):
        if clauses:
            clause = clauses[-1]
            between = tags.within(clause.heads[-1].end, head.start)
            links = Tags(t for t in between if t in joints)
            own = tags.within(
                links[-1].end if links else head.start, _next_joint(joints, head, following, end)
            )
            if role := _role(clause, head, between, links, own, tags.within(clause.start, head.start)):
                clause.heads.append(head)
                if role == "diagnosis":
                    clause.diagnoses.append(head)
                continue
            joint = _strongest(links, tags) if links else None
            clause.end = joint.start if joint else _phrase_start(head, between)
            clauses.append(Clause(Tags([head]), joint, _after(joint) if joint else clause.end, end))
        else:
            clauses.append(Clause(Tags([head]), None, start, end))
    for clause in clauses:
        clause.tags = tags.within(clause.start, clause.end)
    return clauses


def _after(joint: Tag) -> int:
    return joint.start if joint.value in ("there", "likewise") else joint.end


def _phrase_start(head: Tag, between: Tags) -> int:
    first = head
    for tag in reversed(between):
        if tag.gap(first) > 0 or (tag.kind in ("verb", "bracket", "unit") and first is not head):
            break
        first = tag
    return first.start


def _next_joint(joints: Tags, head: Tag, following: Tag | None, end: int) -> int:
    limit = following.start if following else end
    return next((t.start for t in joints if head.end <= t.start < limit and t.value != "comma"), limit)


def _joints(tags: Tags) -> Tags:
    joints, depth = Tags(), 0
    for tag in tags:
        if tag.kind == "bracket":
            depth = max(0, depth + (1 if tag.value == "open" else -1))
        elif tag.kind == "joint" and not depth:
            joints.append(tag)
    return joints


def _subjects(tags: Tags, joints: Tags) -> Tags:
    """Findings, and each organ or device that is spoken of between two joints with no finding."""
    subjects = Tags()
    edges = [0, *(joint.start for joint in joints), tags[-1].end if tags else 0]
    for start, end in pairwise(edges):
        chunk = tags.within(start, end)
        organs = chunk.of("organ")
        if findings := chunk.of("finding"):
            subjects += findings
        elif subjects and subjects[-1].kind == "finding" and (one := _stand_in(chunk)):
            subjects.append(
                Tag(
                    "finding",
                    subjects.of("finding")[0].value,
                    "",
                    one.start,
                    one.start,
                    one.first,
                    one.first - 1,
                )
            )
        elif organs and (
            organs[0].value == "device"
            or not chunk.within(0, organs[0].start).among("same", "unit", "zone", "verb", "bracket", "chest")
        ):
            subjects.append(organs[0])
    return subjects


def _stand_in(chunk: Tags) -> Tag | None:
    """The "one" of "and a small one on the left", which repeats the noun before it."""
    ones = [
        t
        for t in chunk.of("pronoun", "one")
        if t.text in ("one", "another", "other", "a second", "the second")
    ]
    is_lesion = chunk.among(*_WHERE, "segment", "size") or chunk.has("article", "the")
    return ones[0] if ones and is_lesion and not chunk.has("organ") else None


def _role(clause: Clause, head: Tag, between: Tags, links: Tags, own: Tags, so_far: Tags) -> str | None:
    """How a head belongs to the clause before it, or None when it starts its own."""
    if not clause.is_finding or head.kind != "finding":
        return None
    if not head.text or links.has("joint", "likewise"):
        return None
    last = clause.heads[-1]
    cue = next(reversed(between.of("same")), None)
    after_cue = links.within(cue.end, head.start) if cue else links
    is_pleural = _is_pleural(head) != _is_pleural(clause.heads[0])
    if cue and not after_cue.has("joint", "and", "with", "there", "stop"):
        before_cue = links.within(0, cue.start)
        is_new_statement = (
            before_cue
            and before_cue[-1].value in ("and", "with", "there")
            and not between.within(before_cue[-1].end, cue.start).among("verb", "pronoun")
        )
        if (
            cue.text in ("due to", "secondary to", "related to")
            and not is_vague(clause.heads[0].value)
            and family(head.value) not in ("radiation", "surgery")
        ):
            return "cause"
        if not (is_new_statement and (is_pleural or own.among(*_WHERE))) and not _elsewhere(so_far, own, cue):
            return "diagnosis"
    if not links:
        if last.gap(head) > 2 and between.has("verb") and is_pleural:
            return None
        return "diagnosis" if between.among("verb", "bracket") else "name" if last.gap(head) <= 2 else "cause"
    if links.has("joint", "stop", "there"):
        return "diagnosis" if _is_afterthought(own) else None
    if _elsewhere(so_far, own, links[-1]):
        return None
    lead = own.within(0, head.start)
    if links[-1].text == ":" or _is_density(clause, head, own):
        return "name"
    if links[-1].value == "or" and not is_pleural and not lead.among(*_WHERE):
        return "diagnosis" if clause.diagnoses else "alternative"
    if (
        clause.diagnoses
        and links[-1].value in ("comma", "or")
        and not own.among(*_WHERE, "size", "degree", "trend")
    ):
        return "diagnosis"
    if lead.has("verb") and not lead.among(*_WHERE, "size", "trend"):
        return "diagnosis"  # "..., and is now a mass"
    if links[-1].text.endswith(("background of", "superimposed on", "superimposed upon")):
        return None
    if any(describes(earlier.value, head.value) for earlier in clause.heads):
        return None if own.has("trend", "new") and not has_habit("focal", [family(last.value)]) else "part"
    if last.gap(head) == 1 and {family(last.value), family(head.value)} == {"atelectasis", "airspace"}:
        return "part"
    if len(clause.heads) == 1 and is_vague(last.value) and describes(head.value, last.value):
        return "part"
    return "diagnosis" if _is_afterthought(own) or _renames(clause, head, links, own) else None


def _is_pleural(head: Tag) -> bool:
    return family(head.value) in ("effusion", "pneumothorax")


def _is_afterthought(own: Tags) -> bool:
    """ "..., although malignancy is not excluded" is a differential, not a second finding."""
    is_bare = not own.among(*_WHERE, "size", "degree")
    head = own.of("finding")[0]
    is_hedged = own.within(0, head.start).among("hedge", "same") or any(
        "excl" in t.text or "consideration" in t.text for t in own
    )
    return is_bare and bool(is_hedged) and not _is_pleural(head)


def _is_density(clause: Clause, head: Tag, own: Tags) -> bool:
    """ "..., and remains ground-glass" describes the nodule before it."""
    return (
        head.text.endswith("glass") and family(clause.heads[0].value) == "nodule" and not own.among(*_WHERE)
    )


def _renames(clause: Clause, head: Tag, links: Tags, own: Tags) -> bool:
    """ "A nodule, a known hamartoma" names one thing twice."""
    is_bare = not own.among(*_WHERE, "size", "count") and not own.has("trait", "another", "other")
    both_focal = all(has_habit("focal", [family(h.value)]) for h in (clause.heads[0], head))
    return is_bare and both_focal and links[-1].value == "comma"


def _elsewhere(so_far: Tags, own: Tags, link: Tag) -> bool:
    """Whether a head has a place of its own that the clause so far does not share."""
    if not own.among(*_WHERE):
        return False
    here, there = read_place(so_far.within(0, link.start)), read_place(own)
    if not here.sites or not there.sites:
        return False
    if link.kind == "same":
        return {here.side, there.side} == {"left", "right"}
    return not any(
        a.side in (b.side, None) or b.side is None
        for a in here.sites
        for b in there.sites
        if a.level in (b.level, None) or b.level is None
    )


def _strongest(links: Tags, tags: Tags) -> Tag:
    """The joint where one finding's words end and the next one's begin."""

    def strength(joint: Tag) -> float:
        before, after = tags.before(joint, 0), tags.after(joint, 0)
        if joint.value in ("stop", "there", "likewise"):
            return 6 if joint.value == "there" else 9
        score = {"and": 3.0, "with": 2.0, "or": 1.0, "comma": 1.5}[joint.value]
        if after.among(*_OPENS_A_NOUN_PHRASE) or after.has("trend", "new"):
            score += 2
        if before.has("joint", "comma"):
            score += 2
        if (
            before.among("side", "level", "segment", "density")
            and not before.among("unit", "zone")
            and not tags.before(before[0], 0).has("article", "the")
        ):
            score -= 4  # "right and left", "upper and middle"
        if (
            after.among("time", "verb", "image", "same", "joint")
            or (after.has("size")
            and tags.before(joint, 1).has("size"))
        ):
            score -= 3
        return score

    return max(reversed(links), key=strength)
