"""The check on groups that a model made: organs and sides stay apart, names hold, nothing is lost."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from radline.agents.timeline.builtin import RuleLinker
from radline.domain.findings import Finding, Link, Place, Side
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.nlp.kinds import own_words
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.linking.groups import OpenGroup, main_family
from radline.nlp.linking.mentions import can_be_in, in_organ
from radline.nlp.linking.names import name_group, numbered
from radline.nlp.linking.vetoes import is_ruled_out
from radline.nlp.phrases import concept_in, phrase_organ, phrase_tags, place_in
from radline.nlp.places import on_side, read_place
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.kinship import continuity, family
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import CHEST, whole_organ

_MOST_CONTRADICTED = 0.2
_FEWEST_CONTRADICTIONS = 3
"""Good groupings contradict the rules now and then; past both limits, the model is guessing."""
_SIDES: tuple[Side, Side] = ("right", "left")


def check_groups(history: History, proposed: Grouping) -> Grouping:
    if proposed.method == "builtin":
        return proposed
    ours = RuleLinker().name(history)
    parts = [
        part
        for group in proposed.groups
        for own in _by_organ(history, group)
        for part in _by_side(history, own)
    ]
    count = contradictions(history, proposed, ours)
    if count >= _FEWEST_CONTRADICTIONS and count > _MOST_CONTRADICTED * len(history.findings):
        note = f"{proposed.method} misplaced or left out {count} of {len(history.findings)} findings"
        return ours.model_copy(update={"note": note})
    groups = [_replay(history, proposal)[0] for proposal in _with_the_rest(history, parts, ours)]
    words = set(re.findall(r"[^\W\d_]+", " ".join(report.text for report in history.reports).lower()))
    names = [part.name for part in parts] + [""] * (len(groups) - len(parts))
    names = numbered(
        [
            name if _is_supported(name, group, words) else name_group(group)
            for name, group in zip(names, groups, strict=True)
        ]
    )
    return Grouping(
        groups=tuple(
            ProposedGroup(name=n, members=tuple(group.members))
            for n, group in zip(names, groups, strict=True)
        ),
        method=proposed.method,
    )


def contradictions(history: History, proposed: Grouping, ours: Grouping) -> int:
    """Findings left out, put where kind or place rules them out, or split from one just like them."""
    groups_of: dict[int, set[int]] = defaultdict(set)
    for number, proposal in enumerate(proposed.groups):
        for member in proposal.members:
            groups_of[member.index].add(number)
    parts = (part for proposal in proposed.groups for part in _by_organ(history, proposal))
    wrong = {index for part in parts for index in _replay(history, part)[1]}
    wrong |= {
        member.index for proposal in ours.groups for member in proposal.members if not groups_of[member.index]
    }
    for proposal in ours.groups:
        for earlier, later in pairwise(sorted(proposal.members, key=lambda m: m.index)):
            is_obvious = not later.link.doubtful and _are_alike(
                history.findings[earlier.index], history.findings[later.index]
            )
            if is_obvious and not groups_of[earlier.index] & groups_of[later.index]:
                wrong.add(later.index)
    return len(wrong)


def _are_alike(one: Finding, other: Finding) -> bool:
    return (
        main_family(one) == main_family(other)
        and (one.organ in CHEST or bool(one.place.structures))
        and one.place.structures == other.place.structures
        and one.place.side == other.place.side
        and one.plural == other.plural
    )


def _replay(history: History, proposal: ProposedGroup) -> tuple[OpenGroup, list[int]]:
    """The group as the rules see it, and the members that they rule out, whose links become doubtful."""
    group, ruled_out = OpenGroup(), []
    for member in sorted(proposal.members, key=lambda m: m.index):
        finding = _placed(history, member)
        is_known = group.own and all(_is_listed(f.concepts[0]) for f in (finding, group.own[-1]))
        if is_known and is_ruled_out(finding, group):
            ruled_out.append(member.index)
            link = Link(reason=f"{member.link.reason}; but its kind or place differs", doubtful=True)
            member = member.model_copy(update={"link": link})
        group.add(finding, member, shared=finding.plural and not group.is_many)
    return group, ruled_out


def _is_listed(concept: str) -> bool:
    """A bare measurement, like a word that the lists lack, says nothing of what it can be linked to."""
    return concept in concepts() and concept != "measurement"


def _placed(history: History, member: Member) -> Finding:
    """The finding as it stands in its group."""
    finding = history.findings[member.index]
    changes = {"organ": member.organ or finding.organ, "place": member.place or finding.place}
    return finding.model_copy(update=changes) if member.organ or member.place else finding


def _by_organ(history: History, proposal: ProposedGroup) -> list[ProposedGroup]:
    """A group of several organs becomes several, but an organ that was only guessed yields to the rest."""
    findings = [history.findings[member.index] for member in proposal.members]
    stated = Counter(whole_organ(finding.organ) for finding in findings if not finding.is_organ_guessed)
    votes = stated or Counter(whole_organ(finding.organ) for finding in findings)
    parts: dict[str, list[Member]] = {}
    for member, finding in zip(proposal.members, findings, strict=True):
        organ, main = whole_organ(finding.organ), votes.most_common(1)[0][0]
        if organ != main and finding.is_organ_guessed and can_be_in(finding, main):
            organ, member = main, member.model_copy(update=in_organ(finding, main))
        parts.setdefault(organ, []).append(member)
    return [ProposedGroup(name=proposal.name, members=tuple(members)) for members in parts.values()]


def _by_side(history: History, proposal: ProposedGroup) -> list[ProposedGroup]:
    """A group that holds both sides becomes two. A finding with no side follows the one before it."""
    sides = {member.index: _placed(history, member).place.side for member in proposal.members}
    present = [side for side in _SIDES if side in sides.values()]
    named = read_place(tag(proposal.name)).side
    parts: dict[Side | None, list[Member]] = {side: [] for side in present} or {
        named if named in _SIDES else None: []
    }
    latest = next((side for side in sides.values() if side in present), next(iter(parts)))
    for member in proposal.members:
        latest = sides[member.index] if sides[member.index] in present else latest
        for side in parts if sides[member.index] == "both" else [latest]:
            place = _placed(history, member).place
            parts[side].append(
                member.model_copy(update={"place": on_side(place, side)})
                if side and place.side == "both" and named != "both"
                else member
            )
    return [ProposedGroup(name=proposal.name, members=tuple(members)) for members in parts.values()]


def _with_the_rest(history: History, parts: list[ProposedGroup], ours: Grouping) -> list[ProposedGroup]:
    """A finding that the model left out goes where the rules put it, if its organ and side allow."""
    members = [list(proposal.members) for proposal in parts]
    group_of = {member.index: own for own in members for member in own}
    for proposal in ours.groups:
        if left_out := [member for member in proposal.members if member.index not in group_of]:
            home = next((group_of[m.index] for m in proposal.members if m.index in group_of), None)
            joined = [_placed(history, member) for member in (*(home or []), *left_out)]
            is_one_organ = len({whole_organ(finding.organ) for finding in joined}) == 1
            if home is None or not is_one_organ or {"left", "right"} <= {f.place.side for f in joined}:
                members.append(left_out)
            else:
                home += left_out
    return [ProposedGroup(name="", members=tuple(own)) for own in members]


def _is_supported(name: str, group: OpenGroup, words: set[str]) -> bool:
    """A name may say only what its group's findings say, in words that the reports or our lists use."""
    tags = phrase_tags(name, organ=group.organ)
    place = place_in(group.organ, name)
    untagged = [
        w[0]
        for w in re.finditer(r"[^\W\d_]{4,}", name.lower())
        if not any(t.start <= w.start() < t.end for t in tags)
    ]
    if (
        not name
        or tags.among("size", "trend", "date", "negation")
        or len(name) > 80
        or not words.issuperset(untagged)
    ):
        return False
    sides = {site.side for finding in group.findings for site in finding.place.sites}
    if place.side in _SIDES and (are_opposite(place.side, group.side) or not sides & {place.side, "both"}):
        return False
    if any(site.is_lobe for site in place.sites) and agreement(place.sites, group.sites) < 1.5:
        return False
    if not _is_in_its_organ(tags, place, group):
        return False
    kinds = {family(concept) for finding in group.findings for concept in finding.concepts}
    stated = {concept for finding in group.findings for concept in finding.concepts}
    named = [concept_in(group.organ, t) for t in tags.of("finding")]
    adds_a_diagnosis = any(concept in ("tumor", "metastasis") and concept not in stated for concept in named)
    if group.organ != "lung" and not all(_is_stated(t, group) for t in tags.of("finding")):
        return False
    return not adds_a_diagnosis and all(
        any(continuity(kind, family(concept)) >= 3 for kind in kinds) for concept in named
    )


def _is_in_its_organ(tags: Tags, place: Place, group: OpenGroup) -> bool:
    """Outside the lung, a name may be less exact than its findings, but never more."""
    if phrase_organ(tags) not in (None, group.organ):
        return False
    if group.organ == "lung":
        return True
    sides = {site.side for finding in group.findings for site in finding.place.sites}
    if (side := read_place(tags).side) in _SIDES and not sides & {side, "both"} and not _is_said(side, group):
        return False
    return all(any(f"{own}/".startswith(f"{part}/") for own in group.structures) for part in place.structures)


def _is_stated(head: Tag, group: OpenGroup) -> bool:
    """One concept covers many diseases outside the lung, so the word itself must be the findings'."""
    kind = own_words(head, group.organ)
    return kind in ("lesion", "lymph node") or _is_said(head.text, group) or _is_said(kind, group)


def _is_said(words: str, group: OpenGroup) -> bool:
    return any(words in f"{finding.type} {finding.text}".lower() for finding in group.findings)
