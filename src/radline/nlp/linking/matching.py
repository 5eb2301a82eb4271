"""Weighs the evidence that a finding continues a group.

The same family scores 3 and so does the same lobe. Other points are sized against those: enough to
choose between two nodules of one lobe, or, when negative, to open a new group.
"""

from dataclasses import dataclass, field

from radline.domain.findings import Finding
from radline.nlp.linking.geometry import SAME_LOBE, agreement, are_opposite, segments_differ
from radline.nlp.linking.groups import OpenGroup, behaves, families_of, is_focal, main_family
from radline.nlp.words.anatomy import kinship_of
from radline.nlp.words.kinship import SAME_FAMILY, continuity, has_habit
from radline.nlp.words.profiles import whole_organ

ENOUGH = 2.0
_CLOSE_KIN = 2.0
"""Kinship below this needs a matching place as well."""
_A_FULL_STOP = 4
"""In characters, with the space or line break after it."""
_SMALLEST_MASS_MM = 8
_SUBSOLID = {"ground-glass", "subsolid", "part-solid"}
_TELLING_TRAITS = {"spiculated", "perifissural", "subpleural", "cavitary", "larger"}


@dataclass(slots=True)
class Match:
    finding: Finding
    group: OpenGroup
    in_report: list[Finding]
    """What the finding's own report has already put in the group."""
    kinship: float
    score: float = 0
    reasons: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def weigh(self, points: float, reason: str = "") -> None:
        self.score += points
        if reason:
            (self.reasons if points > 0 else self.doubts).append(reason)


def match(finding: Finding, group: OpenGroup) -> Match | None:
    """None when the two cannot be the same thing."""
    if whole_organ(finding.organ) != group.organ:
        return None
    later, is_lung = families_of(finding).items(), group.organ == "lung"
    kinship = max(
        continuity(was, now, is_lung) * min(a, b) for was, a in group.families.items() for now, b in later
    )
    if "measurement" in (finding.concepts[0], group.own[0].concepts[0]):
        kinship = _kinship_of_a_measurement(finding, group)
    if not is_lung and (_was_this_size(finding, group) or _is_its_diagnosis(finding, group)):
        kinship = max(kinship, _CLOSE_KIN)
    is_a_guess = not is_lung and kinship < _CLOSE_KIN and _could_have_changed_so(finding, group)
    kinship = _CLOSE_KIN if is_a_guess else kinship
    if not kinship or are_opposite(finding.place.side, group.side):
        return None
    found = Match(finding, group, group.said_in(finding.report_id), kinship)
    nearness = _nearness(finding, group)
    has_ended = group.is_resolved and not found.in_report
    if nearness < 0 or (kinship < _CLOSE_KIN and (has_ended or (nearness < 1 and not _refers_back(found)))):
        return None
    found.weigh(kinship, "same kind of finding" if kinship >= SAME_FAMILY else "a kind that it can turn into")
    found.doubts += ["it is described differently"] * is_a_guess
    _weigh_place(found, nearness)
    if is_focal(finding) or group.is_focal:
        _weigh_position(found)
        _weigh_look(found)
        _weigh_size(found)
    elif set(finding.concepts) & set(group.own[-1].concepts):
        found.weigh(0.5)
    if group.organ == "vessel" and not (is_focal(finding) or group.is_focal) and not finding.place.structures:
        _weigh_size(found)  # only its size tells which aneurysm "the aneurysm" is
    if found.in_report:
        _weigh_same_report(found)
    _weigh_course(found)
    return found


def _kinship_of_a_measurement(finding: Finding, group: OpenGroup) -> float:
    """ "Segment II, 9 mm" names no finding. It is of what was there, unless it measures the organ itself."""
    if behaves("diffuse", finding) or (
        has_habit("diffuse", group.families) and "dissection" not in group.families and finding.size_mm
    ):
        return 0
    these, those = finding.place.structures, group.structures
    if (these and those and kinship_of(these, those) < _CLOSE_KIN) or (
        these and not those and group.organ != "vessel"
    ):
        return 0
    if "enlargement" in (*group.families, main_family(finding)):
        return SAME_FAMILY
    is_alike = finding.size_mm and group.size_mm and 0.5 < finding.size_mm / group.size_mm < 2
    return _CLOSE_KIN if is_alike or finding.change else 0


def _was_this_size(finding: Finding, group: OpenGroup) -> bool:
    stated = finding.measurement.previous_mm if finding.measurement else None
    return stated is not None and stated == group.size_mm


def _could_have_changed_so(finding: Finding, group: OpenGroup) -> bool:
    """What "has shrunk to 24 mm" was measured before, whatever it was called then."""
    now, before = finding.size_mm, group.size_mm
    if not now or not before or group.said_in(finding.report_id) or group.is_resolved:
        return False
    ratio = now / before
    return {"stable": 0.85 < ratio < 1.15, "better": 0.25 < ratio < 1, "worse": 1 < ratio < 3}.get(
        finding.change or "", False
    )


def _is_its_diagnosis(finding: Finding, group: OpenGroup) -> bool:
    """The findings say "low density" or "marrow edema", and the impression "infarct" or "fracture"."""
    described = group.said_in(finding.report_id)
    return (
        finding.section == "impression"
        and bool(described)
        and all(f.section == "findings" and behaves("descriptive", f) for f in described)
        and main_family(finding) != "operation"
        and _nearness_elsewhere(finding, group) >= 1
    )


def _refers_back(found: Match) -> bool:
    """Whether a finding with no place of its own speaks as if the group were already known."""
    finding = found.finding
    is_known = finding.change not in (None, "new") or (
        bool(found.in_report) and finding.section != "findings"
    )
    return is_known and not any(site.level for site in finding.place.sites)


def _nearness(finding: Finding, group: OpenGroup) -> float:
    if group.organ != "lung":
        return _nearness_elsewhere(finding, group)
    nearness = agreement(finding.place.sites, group.best_sites)
    is_diffuse = (
        "diffuse" in finding.traits
        or "diffuse" in group.traits
        or (finding.place.side == "both" and not group.side)
    )
    can_be_anywhere = behaves("widespread", finding) or (
        is_diffuse and not group.is_focal and not is_focal(finding)
    )
    return max(nearness, 0) if can_be_anywhere else nearness


def _nearness_elsewhere(finding: Finding, group: OpenGroup) -> float:
    in_tree = kinship_of(finding.place.structures, group.structures)
    if in_tree < 0 and not behaves("diffuse", finding):
        return in_tree
    return max(in_tree, 0) + (finding.place.side is not None and finding.place.side == group.side)


def _weigh_place(found: Match, nearness: float) -> None:
    side, group = found.finding.place.side, found.group
    reason = (
        ("same lobe" if group.organ == "lung" else "same structure")
        if nearness >= SAME_LOBE
        else "same region"
        if nearness > 1
        else "same side"
        if nearness == 1
        else ""
    )
    found.weigh(nearness if found.kinship >= 1 else nearness / 2, reason)
    sides = {site.side for site in group.sites} - {None}
    if (
        side
        and len(sides) == 1
        and (side == "both") != ("both" in sides)
        and not has_habit("widespread", group.families)
    ):
        found.weigh(-3 if group.is_focal and not group.is_many else -1)


def _weigh_position(found: Match) -> None:
    finding, group, segment = found.finding, found.group, set(found.finding.place.segment)
    if segments_differ(segment, group.segment):
        found.weigh(-3.5, "another segment")
    elif shared := segment & group.segment:
        found.weigh(0.7 if shared == {"basal"} else 2, "same segment")
    numbers = [
        {trait for trait in traits if trait.startswith("no. ")} for traits in (finding.traits, group.traits)
    ]
    if all(numbers):
        found.weigh(*((3, "same number") if numbers[0] & numbers[1] else (-3, "another number")))
    if finding.image and group.image:
        apart = abs(finding.image - group.image)
        found.weigh(*((2.5, "nearby image number") if apart <= 8 else (0.5 if apart <= 16 else -1, "")))
    if not finding.place.sites and finding.size_mm is None and "smaller" not in finding.traits:
        found.weigh(min(group.size_mm or 0, 10) / 8)  # "the nodule" is the one that matters


def _weigh_look(found: Match) -> None:
    finding, group = found.finding, found.group
    densities = {finding.density, group.density}
    if None in densities:
        found.weigh(-1 if "calcified" in densities else 0)
    elif len(densities) == 1:
        found.weigh(0.7 if "solid" in densities else 1.5, "same density")
    elif not densities <= _SUBSOLID:
        found.weigh(
            -4.5 if "calcified" in densities else -1 if group.density == "part-solid" else -3,
            "another density",
        )
    for trait in sorted(_TELLING_TRAITS & group.traits & set(finding.traits)):
        found.weigh(1, f"also {trait}" if trait != "larger" else "")
    if set(finding.concepts) & {name for own in group.own[-6:] for name in own.concepts} - {"nodule"}:
        found.weigh(1.5)
    if finding.plural != group.is_many:
        found.weigh(-3 if group.is_many and finding.place.side != group.own[0].place.side else -1.5)


def _weigh_size(found: Match) -> None:
    finding, before = found.finding, found.group.size_mm
    stated = finding.measurement.previous_mm if finding.measurement else None
    if before and before < _SMALLEST_MASS_MM and finding.concepts[0] == "mass" and not finding.size_mm:
        found.weigh(-3)
    elif before and stated and not found.in_report:
        is_same = abs(stated - before) <= max(0.6, 0.1 * before)
        found.weigh(*((3, "its previous size matches") if is_same else (-1, "")))
    elif before and finding.size_mm:
        apart = abs(finding.size_mm - before)
        if apart <= max(1.0, 0.15 * before):
            found.weigh(2 - min(apart, 2) / 2, "similar size")
        elif finding.change == "stable" or found.in_report:
            found.weigh(-2 if apart <= max(2.0, 0.3 * before) else -4, "another size")
        elif finding.change != ("worse" if finding.size_mm > before else "better"):
            most = 3 if found.group.organ == "lung" else 1.75  # other organs hold fewer lesions to confuse
            found.weigh(-min(most, apart / min(before, finding.size_mm)), "another size")


def _weigh_same_report(found: Match) -> None:
    """An impression restates the findings, while one section describes each lesion once."""
    finding, in_report = found.finding, found.in_report
    if finding.section != in_report[0].section:
        found.weigh(0.75, "restates the findings")
        changes = {f.change for f in in_report} - {None}
        if finding.change and changes:
            found.weigh(*((1.5, "") if finding.change in changes else (-2, "another trend")))
        return
    if found.kinship < SAME_FAMILY:
        found.weigh(-3.75)
    if is_focal(finding) and found.group.is_focal and all(f.text != finding.text for f in in_report):
        is_described = finding.size_mm or finding.image or finding.place.sites or "another" in finding.traits
        is_measured_again = finding.size_mm and any(f.size_mm for f in in_report)
        is_next = 0 < finding.span.start - in_report[0].span.end <= _A_FULL_STOP and not (
            finding.plural or finding.change
        )
        # "The mass" right after a mass is that one.
        found.weigh(-9 if is_measured_again else -4.5 if is_described else 2 if is_next else -0.5)


def _weigh_course(found: Match) -> None:
    finding, group = found.finding, found.group
    recurs = has_habit("widespread", group.families) or behaves("recurring", finding)
    is_old = group.findings[0].report_id != finding.report_id
    if finding.change == "new" and is_old and not any(f.change == "new" for f in found.in_report):
        if "called-new" not in finding.traits:
            found.weigh(-1.5)
        elif not (recurs and found.kinship >= SAME_FAMILY):
            found.weigh(-12 if group.is_focal or is_focal(finding) else -2.25, "called new")
    if group.is_resolved and not found.in_report:
        is_surprising = (group.is_focal or not recurs) and finding.change != "resolved"
        found.weigh(*((-3, "it had resolved") if is_surprising else (-1, "")))
