"""The check on groups that a model made: organs and sides stay apart, names hold, nothing is lost."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from radline.agents.timeline.builtin import RuleLinker
from radline.agents.timeline.verify.kinds import uncapitalised
from radline.agents.timeline.verify.names import is_supported, is_uncontradicted
from radline.domain.dates import day
from radline.domain.findings import Finding, Link, Place, Side
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.linking.groups import OpenGroup, is_focal, main_family
from radline.nlp.linking.mentions import can_be_in, in_organ
from radline.nlp.linking.names import name_group, numbered
from radline.nlp.linking.vetoes import is_ruled_out
from radline.nlp.phrases import place_in
from radline.nlp.places import on_side, read_place
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import CHEST, whole_organ

_MOST_CONTRADICTED = 0.2
_FEWEST_CONTRADICTIONS = 3
"""Good groupings contradict the rules now and then; past both limits, the model is guessing."""
_SURE = 0.9
"""The rules are right about 97 in 100 of the links that they give this probability."""
_SIDES: tuple[Side, Side] = ("right", "left")


def held_groups(history: History, proposed: Grouping) -> Grouping:
    ours = RuleLinker().name(history)
    count = contradictions(history, proposed, ours)
    if count >= _FEWEST_CONTRADICTIONS and count > _MOST_CONTRADICTED * len(history.findings):
        note = f"{proposed.method} misplaced or left out {count} of {len(history.findings)} findings"
        return ours.model_copy(update={"note": note})
    parts = [
        part
        for group in proposed.groups
        for own in _by_organ(history, group)
        for part in _by_side(history, own)
    ]
    words = set(re.findall(r"[^\W\d_]+", " ".join(report.text for report in history.reports).lower()))
    groups = _named(history, parts, ours, partial(is_supported, words=words))
    return Grouping(groups=groups, method=proposed.method)


def led_groups(history: History, proposed: Grouping) -> Grouping:
    """A row that the check must divide is in doubt, since either the model or a report is wrong."""
    parts, rows = [], Counter(member.index for group in proposed.groups for member in group.members)
    for group in proposed.groups:
        if all(history.findings[member.index].needs_row for member in group.members):
            continue
        organs = _by_organ(history, _with_sides_corrected(history, group), partial(_yields_when_led, rows))
        own = [
            part
            for organ in organs
            for part in ([organ] if _may_be_bilateral(history, organ) else _by_side(history, organ))
        ]
        own.sort(key=lambda part: part.members[0].index)
        parts += [own[0], *(_opened_in_doubt(part, own[0]) for part in own[1:])]
    groups = _named(history, parts, RuleLinker().name(history), partial(is_uncontradicted, history=history))
    return Grouping(groups=groups, method=proposed.method)


def _named(
    history: History, parts: list[ProposedGroup], ours: Grouping, holds: Callable[[str, OpenGroup], bool]
) -> tuple[ProposedGroup, ...]:
    groups = [_replay(history, proposal)[0] for proposal in _with_the_rest(history, parts, ours)]
    given = [uncapitalised(part.name) for part in parts] + [""] * (len(groups) - len(parts))
    names = numbered(
        [name if holds(name, group) else name_group(group) for name, group in zip(given, groups, strict=True)]
    )
    return tuple(
        ProposedGroup(name=name, members=tuple(group.members))
        for name, group in zip(names, groups, strict=True)
    )


def _with_sides_corrected(history: History, proposal: ProposedGroup) -> ProposedGroup:
    """A report that owns up to a slip of side puts the earlier mentions of that row on its own side."""
    own = [history.findings[member.index] for member in proposal.members]
    correction = next((f for f in reversed(own) if f.side_correction and f.place.side in _SIDES), None)
    if correction is None or correction.place.side is None:
        return proposal
    side, order = correction.place.side, [report.report_id for report in history.reports]
    dated = history.reports[order.index(correction.report_id)].date
    link = Link(reason=f"its report has the other side, which that of {day(dated)} corrects", doubtful=True)
    members = [
        member.model_copy(update={"place": _moved_to(side, finding.place), "link": link})
        if are_opposite(finding.place.side, side)
        and order.index(finding.report_id) <= order.index(correction.report_id)
        else member
        for member, finding in zip(proposal.members, own, strict=True)
    ]
    return ProposedGroup(name=proposal.name, members=tuple(members))


def _moved_to(side: Side, place: Place) -> Place:
    return place.model_copy(update={"sites": tuple(s.model_copy(update={"side": side}) for s in place.sites)})


def _may_be_bilateral(history: History, proposal: ProposedGroup) -> bool:
    """As emphysema or "multiple nodules" may be, and one measured lesion may not."""
    findings = [_placed(history, member) for member in proposal.members]
    if place_in(findings[0].organ, proposal.name).side in _SIDES:
        return False
    are_lesions = all(is_focal(finding) and not finding.plural for finding in findings)
    return not are_lesions or {f.place.side for f in findings}.isdisjoint(_SIDES)


def _opened_in_doubt(part: ProposedGroup, first: ProposedGroup) -> ProposedGroup:
    shared = {member.index for member in first.members}
    opening = next((member for member in part.members if member.index not in shared), None)
    link = Link(reason="the model put it in a row of another organ or side", doubtful=True)
    members = (
        member.model_copy(update={"link": link}) if member is opening else member for member in part.members
    )
    return ProposedGroup(name=part.name, members=tuple(members))


def contradictions(history: History, proposed: Grouping, ours: Grouping) -> int:
    """Findings left out, put where kind or place rules them out, or cut from their sure row."""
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
            is_obvious = not later.link.doubtful and (
                (later.link.probability or 0) >= _SURE
                or _are_alike(history.findings[earlier.index], history.findings[later.index])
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


def _yields_when_held(member: Member, finding: Finding, organ: str | None) -> bool:
    return finding.is_organ_guessed and (organ is None or can_be_in(finding, organ))


def _yields_when_led(rows: Counter[int], member: Member, finding: Finding, organ: str | None) -> bool:
    """Words such as "new liver and bone lesions" have the organ of each row that they are in."""
    return finding.is_organ_guessed or rows[member.index] > 1


def _by_organ(
    history: History,
    proposal: ProposedGroup,
    yields: Callable[[Member, Finding, str | None], bool] = _yields_when_held,
) -> list[ProposedGroup]:
    """A group of several organs becomes several, but an organ that is not certain yields to the rest."""
    own = [(member, _placed(history, member)) for member in proposal.members]
    stated = Counter(
        whole_organ(finding.organ) for member, finding in own if not yields(member, finding, None)
    )
    votes = stated or Counter(whole_organ(finding.organ) for _, finding in own)
    parts: dict[str, list[Member]] = {}
    for member, finding in own:
        organ, main = whole_organ(finding.organ), votes.most_common(1)[0][0]
        if organ != main and yields(member, finding, main):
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
