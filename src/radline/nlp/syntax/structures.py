"""Places a clause in the anatomy, and splits one that lists several organs or structures."""

import math
from dataclasses import replace
from itertools import pairwise

from radline.nlp.kinds import is_plural
from radline.nlp.measurements import size_roles
from radline.nlp.organs import NEIGHBOURS, REGIONS, UNSURE, can_hold, concept_elsewhere, named_organ
from radline.nlp.syntax.clauses import Clause, outside_brackets
from radline.nlp.tense import own_trends
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.tags import TRENDS, Tag, Tags, unspoken
from radline.nlp.words.anatomy import innermost, kinship_of, structure_tags, takes, upper_limit_mm
from radline.nlp.words.kinship import family, has_habit
from radline.nlp.words.profiles import CHEST, profiles

_AN_OVARYS_SIZE_MM = 20
_AN_ORGANS_SIZE_MM = 80
"""A spleen or a kidney is at least this long, and no nodule is."""


def joins_stations(text: str, start: int, tags: Tags) -> Tags:
    """The conjunctions of "cervical, hilar and left axillary nodes", which end no clause."""
    found = Tags()
    for noun in tags.of("finding"):
        if family(noun.value) != "node" or not tags.up_to(noun).has("conjunction", "and", "comma", "or"):
            continue
        last = noun
        for station in reversed(structure_tags("node", text, start, noun.end).up_to(noun)):
            between = tags.within(station.end, last.start)
            words = {
                at
                for t in between
                if t.kind == "side" or _is_a_list_mark(t)
                for at in range(t.first, t.last + 1)
            }
            organs = {t.value for t in tags.within(station.start, station.end).of("organ")} - {"node"}
            is_an_organ = organs and not station.is_a(
                "organ-adjective"
            )  # "clear mediastinum, axillary nodes"
            if is_an_organ or len(words) < station.gap(last) - (last is noun):
                break
            found += between.of("conjunction")
            last = station
    return found


def _is_a_list_mark(tag: Tag) -> bool:
    return tag.means("conjunction", "and", "comma", "or") and not tag.is_a("colon")


def join_bare_organs(clauses: list[Clause]) -> list[Clause]:
    """In "liver, adrenal and bone metastases" the first two are part of the third's clause.

    Any other organ that is measured or compared by itself is a finding: "spleen larger at 17 cm".
    """
    joined: list[Clause] = []
    for clause in clauses:
        while joined and (_is_fronted_place(joined[-1], clause) or _is_one_clause(joined[-1], clause)):
            first = joined.pop()
            finding = first if first.is_finding else clause
            if finding is first and (address := _address(finding, clause)):
                finding.organ, finding.is_organ_guessed = address, False
            finding.is_organ_guessed &= finding.organ not in (
                c.organ for c in (first, clause) if not c.is_finding
            )
            tags = Tags([*first.tags, *filter(None, [clause.conjunction]), *clause.tags])
            clause = replace(
                finding, start=first.start, end=clause.end, tags=tags, conjunction=first.conjunction
            )
        joined.append(clause)
    for clause in joined:
        is_news = clause.tags.has("size") or clause.tags.has("trend", *TRENDS)
        # In "the aorta measures 48 mm, tapering to normal", its size decides.
        verdict = clause.tags.up_to(clause.tags.first("size")) if clause.organ == "vessel" else clause.tags
        if not clause.is_finding and is_news and clause.organ in profiles() and not verdict.has("normal"):
            clause.heads = Tags([unspoken("finding", "measurement", clause.head)])
    return joined


def _address(finding: Clause, place: Clause) -> str | None:
    """The organ of "solid mass, lower pole right kidney"."""
    is_bare = place.is_joined_by("comma") and not place.tags.among("verb", "trend", "landmark")
    organ = named_organ(place.tags, finding.head) if finding.is_organ_guessed and is_bare else None
    return organ if organ in profiles() else None


def _is_fronted_place(first: Clause, second: Clause) -> bool:
    """As in "within the left kidney there is a cyst"."""
    is_bare = not first.is_finding and not first.tags.among("verb", "normal", "size", "trend")
    is_its_organ = first.organ in (second.organ, *REGIONS) and not second.tags.has("organ")
    return is_bare and is_its_organ and second.is_finding and second.is_joined_by("there")


def _is_one_clause(first: Clause, second: Clause) -> bool:
    if first.is_finding == second.is_finding or not second.is_joined_by("and", "comma", "or", "with"):
        return False
    finding, organ = (first, second) if first.is_finding else (second, first)
    if organ.tags.has("normal"):
        return False
    if is_plural(finding) and _can_be_anywhere(finding) and not organ.tags.has("verb"):
        return finding.organ not in CHEST or finding.head.value == "metastasis"
    if finding.organ in (*CHEST, UNSURE):
        return False
    if organ is first and finding.organ == "node" and organ.organ in ("hilum", "mediastinum", "node"):
        return not organ.tags.has("verb")  # "hilar (16 mm) and subaortic (14 mm) nodes"
    is_alike = organ.organ in (finding.organ, *REGIONS, *NEIGHBOURS) or not can_hold(
        organ.organ, finding.head
    )
    if organ is first:
        return (is_alike or finding.is_organ_guessed) and not (
            organ.tags.has("size") and finding.tags.has("size")
        )
    is_measured = organ.tags.has("size") and not (
        finding.tags.has("size") or organ.tags.up_to(organ.tags.first("size")).has("conjunction", "comma")
    )
    is_also_measured = finding.tags.has("size") and organ.tags.after(organ.head, 1).has("size")
    return is_alike or not (is_measured or is_also_measured or organ.tags.has("trend"))


def _is_of_arteries(clause: Clause) -> bool:
    """The coronaries belong to the heart, and the others do not."""
    is_hardening = family(concept_elsewhere(clause.head, clause.organ)) == "atherosclerosis"
    return is_hardening and clause.organ in ("vessel", "heart")


def _can_be_anywhere(clause: Clause) -> bool:
    return (
        _is_of_arteries(clause)
        or has_habit("anywhere", [clause.head.value])
        or clause.head.value == "hypodensity"
    )


def find_structures(text: str, clause: Clause) -> Tags:
    """Those that it is in, and not those that it only touches."""
    tags = structure_tags(clause.organ, text, clause.start, clause.end) if text else Tags()
    if clause.organ == "device":  # the rest says where it ends
        return Tags(t for t in tags if t.start < clause.heads[-1].end)
    cue = clause.aside("landmark", "same")
    own = Tags(t for t in tags.up_to(cue) if not any(m.start <= t.start < m.end for m in clause.landmarks))
    return own if clause.organ == "vessel" else own or tags  # an aneurysm is measured from other arteries


def is_only_measured(text: str, tags: Tags, header: Tag) -> bool:
    """Whether an item under a header is a structure's own size, as "aorta 4.3 cm" is under "Nodules"."""
    organ, size = named_organ(tags), tags.first("size")
    if not (organ and size) or organ not in profiles() or family(header.value) != "nodule":
        return False
    parts = innermost(t.value for t in structure_tags(organ, text, tags[0].start, tags[-1].end))
    if (limit := upper_limit_mm(organ, parts)) is None:
        return False
    is_a_tube = not takes(organ, header.value) or any(part.endswith(" duct") for part in parts)
    if header.value == "nodule":
        return is_a_tube or max(lengths_mm(size.value)) >= _AN_ORGANS_SIZE_MM
    return is_a_tube and math.isfinite(limit)  # a tumor may be followed in a vein or in the heart


def is_an_organs_size(text: str, tags: Tags, head: Tag) -> bool:
    """Whether a worksheet's line gives only that, as "Uterus  AV  8.9 x 5.1 x 5.8 cm" does."""
    size = tags.first("size")
    if not size or tags.among("density", "trait", "trend", "image"):
        return False
    axes = lengths_mm(size.value)
    if named_organ(tags) != "pelvis" or len(axes) < 2 or max(axes) < _AN_OVARYS_SIZE_MM:
        return is_only_measured(text, tags, head)
    parts = innermost(t.value for t in structure_tags("pelvis", text, tags[0].start, tags[-1].end))
    return bool(parts) and upper_limit_mm("pelvis", parts) is not None


def split_places(text: str, clause: Clause) -> list[Clause]:
    """One clause for each place in "4R and subcarinal nodes" or "liver and bone metastases"."""
    clause.structures = find_structures(text, clause)
    is_several = is_plural(clause) or _is_of_arteries(clause) or clause.head.value == "lymphadenopathy"
    sizes = Tags(t for t, role in size_roles(text, clause.tags).items() if role == "current")
    if not (is_several or len(sizes) > 1) or clause.organ == "device":
        return [clause]
    members = _members(text, clause, sizes)
    if len(members) < 2 or (not is_several and not all(sizes.within(m.start, m.end) for m in members)):
        return [clause]
    placed = [member for member in members if member.structures]
    if sizes[1:] and placed[1:] and sizes[-1].end <= placed[0].structures[0].start:
        return _in_step(text, clause, placed, sizes)  # "of 21 and 34 mm in segments 2 and 6"
    if sizes[1:] and all(size.start >= members[-1].start for size in sizes):
        return _in_step(text, clause, members, sizes)
    is_each_measured = len([m for m in members if sizes.within(m.start, m.end)]) > 1
    trends = own_trends(clause.tags)
    shared = Tags(t for t in clause.tags if t in trends or t.kind in ("partly", "time", "hedge"))
    for member in members:
        if not member.tags.has("trend"):
            own = shared.up_to(sizes[0]) if is_each_measured else shared
            member.tags = Tags(sorted({*member.tags, *own}, key=lambda t: t.first))
        member.is_one = (
            is_each_measured
            or member.organ == clause.organ == "node"
            or all(m.structures and m.organ == clause.organ for m in members)
        )
        if not is_each_measured:
            member.start, member.end = clause.start, clause.end
    return members


def _in_step(text: str, clause: Clause, members: list[Clause], sizes: Tags) -> list[Clause]:
    """As in "the 4R and subcarinal nodes measure 9 and 11 mm", and perhaps "previously 16 and 20 mm".

    With more or fewer sizes than places, none can be told whose it is.
    """
    earlier = [size for size, role in size_roles(text, clause.tags).items() if role == "previous"]
    said = clause.tags.among("trend", "partly", "time", "hedge")
    for at, member in enumerate(members):
        own = [sizes[at]] if len(sizes) == len(members) else []
        if own and len(earlier) == len(sizes):
            own.append(replace(earlier[at], first=earlier[0].first, last=earlier[0].last))
        kept = {*member.tags.without(member.tags.of("size")), *said, *own}
        member.tags, member.is_one = Tags(sorted(kept, key=lambda t: (t.start, t.kind))), True
        member.start, member.end = clause.start, clause.end
    return members


def _members(text: str, clause: Clause, sizes: Tags) -> list[Clause]:
    explanation = clause.aside("landmark", "same")
    breaks = outside_brackets(clause.tags.up_to(None if sizes[1:] else explanation)).of(
        "conjunction", "and", "comma", "stop"
    )
    edges = [clause.start, *(t.start for t in breaks if not t.is_a("colon")), clause.end]
    members: list[Clause] = []
    for start, end in pairwise(edges):
        tags = clause.tags.within(start, end)
        organ = _organ_in(tags.up_to(explanation), clause, members[-1].organ if members else clause.organ)
        part = replace(clause, start=start, end=end, tags=tags, organ=organ)
        part.structures = structure_tags(
            organ, text, start, min(end, explanation.start) if explanation and not sizes[1:] else end
        )
        if organ == "liver":  # the 6 of "segments 2, 6 and 8" needs the words before it
            part.structures += [t for t in clause.structures.within(start, end) if t.text.isdigit()]
        if members and not _is_another_place(members[-1], part, sizes):
            last = members[-1]
            last.end, last.tags = end, Tags([*last.tags, *tags])
            last.structures = Tags([*last.structures, *part.structures])
        else:
            members.append(part)
    return members


def _organ_in(tags: Tags, clause: Clause, otherwise: str) -> str:
    """Only what can be anywhere is shared between organs."""
    if not _can_be_anywhere(clause):
        return clause.organ
    named = named_organ(tags, clause.head)
    return named if named in profiles() or named in CHEST else otherwise


def _is_another_place(last: Clause, part: Clause, sizes: Tags) -> bool:
    if part.organ != last.organ:
        return True
    these, those = (innermost(t.value for t in one.structures) for one in (last, part))
    sides = [{t.value for t in one.tags.of("side")} - {"both"} for one in (last, part)]
    are_both_measured = bool(sizes.within(last.start, last.end) and sizes.within(part.start, part.end))
    is_other_side = {"left", "right"} == sides[0] ^ sides[1]
    if _is_of_arteries(part):
        return False
    return kinship_of(these, those) < 0 or (are_both_measured and (is_other_side or bool(those)))
