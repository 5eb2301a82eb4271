"""Weighs the evidence that a finding continues a row."""

from dataclasses import dataclass, field

from radline.clinical.kinship import SAME_FAMILY, continuity, has_habit
from radline.clinical.linking.rows import Row, families_of, is_focal, main_family
from radline.domain.findings import Finding, Site

ENOUGH = 2.0
_NEEDS_PLACE = 2.0
_OPPOSITES = (
    ("anterior", "posterior"), ("medial", "lateral"), ("superior", "basal"), ("superior", "inferior"),
    ("apical", "anterior"), ("apical", "lingular"), ("apical", "inferior"), ("posterior", "lingular"),
)  # fmt: skip
_SUBSOLID = {"ground-glass", "subsolid", "part-solid"}


@dataclass(slots=True)
class Match:
    row: Row
    score: float = 0
    reasons: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def weigh(self, points: float, reason: str = "") -> None:
        self.score += points
        if reason:
            (self.reasons if points > 0 else self.doubts).append(reason)


def opposite_sides(finding: Finding, row: Row) -> bool:
    return {finding.place.side, row.side} == {"left", "right"}


def match(finding: Finding, row: Row) -> Match | None:
    """None when the two cannot be the same thing."""
    if opposite_sides(finding, row):
        return None
    kinship = max(
        continuity(earlier, later) * min(a, b)
        for earlier, a in row.families.items()
        for later, b in families_of(finding).items()
    )
    if not kinship or (row.is_resolved and kinship < _NEEDS_PLACE and not row.said_in(finding.report_id)):
        return None
    found = Match(row)
    found.weigh(kinship, "same kind of finding" if kinship >= SAME_FAMILY else "a kind that it can turn into")
    agreement = _weigh_place(found, finding)
    if agreement is None or (kinship < _NEEDS_PLACE and agreement < 1 and not _is_anaphor(finding, row)):
        return None
    if kinship < 1:
        found.weigh(-agreement / 2)
    if is_focal(finding) or row.is_focal:
        _weigh_lesion(found, finding)
    elif set(finding.concepts) & set(row.own[-1].concepts):
        found.weigh(0.5)
    _weigh_course(found, finding, kinship)
    return found


def _is_anaphor(finding: Finding, row: Row) -> bool:
    """Whether a finding with no place of its own speaks as if the row were already known."""
    is_known = (
        finding.change not in (None, "new")
        or (bool(row.said_in(finding.report_id))
        and finding.section != "findings")
    )
    return is_known and not any(site.level for site in finding.place.sites)


def _weigh_place(found: Match, finding: Finding) -> float | None:
    row, sites = found.row, finding.place.sites
    if not sites or not row.sites:
        return 0
    lobes = [site for site in row.sites if site.is_lobe]
    levels = [site for site in row.sites if site.level]
    known = (lobes if row.is_focal else []) or levels or row.sites
    agreement = max(site_agreement(a, b) for a in sites for b in known)
    if has_habit("widespread", [main_family(finding)]):
        agreement = max(agreement, 0)
    elif agreement < 0 and _same_side(finding, row) and not (row.is_focal or is_focal(finding)):
        is_broad = (
            "diffuse" in (*finding.traits, *row.traits) or (finding.place.side == "both" and row.side is None)
        )
        agreement = 0 if is_broad else agreement
    if agreement < 0:
        return None
    reason = "same lobe" if agreement >= 3 else "same region" if agreement > 1 else "same side"
    found.weigh(agreement, reason if agreement >= 1 else "")
    if (
        (finding.place.side == "both") != any(site.side == "both" for site in row.sites)
        and finding.place.side
        and not has_habit("widespread", row.families)
    ):
        if len({site.side for site in row.sites} - {None}) == 1:
            found.weigh(-3 if row.is_focal and not row.is_many else -1)
    return agreement


def _same_side(finding: Finding, row: Row) -> bool:
    return any(
        site.side in (finding.place.side, "both", None) for site in row.sites
    ) or finding.place.side in ("both", None)


def site_agreement(a: Site, b: Site) -> float:
    """3 for the same lobe, down to 0 for no evidence either way; negative when they exclude each other."""
    if {a.side, b.side} == {"left", "right"}:
        return -1
    sides = 1.0 if a.side and a.side == b.side else 0.0
    if a.level is None or b.level is None:
        return sides
    if a.level == b.level:
        return sides + (2 if a.is_lobe and b.is_lobe else 1.5 if a.is_lobe or b.is_lobe or sides else 1)
    if a.is_lobe and b.is_lobe:
        return -1
    # On an X-ray the middle zone overlaps every lobe, and the middle lobe reaches the base.
    zone, other = (a, b) if not a.is_lobe and (b.is_lobe or a.level == "middle") else (b, a)
    overlaps = zone.level == "middle" or (zone.level == "lower" and other.level == "middle")
    return sides + 0.2 if overlaps else -1


def _weigh_lesion(found: Match, finding: Finding) -> None:
    row, segment = found.row, set(finding.place.segment)
    if any(
        {a, b} <= segment | row.segment and not {a, b} <= segment and not {a, b} <= row.segment
        for a, b in _OPPOSITES
    ):
        found.weigh(-3.5, "another segment")
    elif segment & row.segment:
        found.weigh(2 if (segment & row.segment) - {"basal"} else 0.7, "same segment")
    if finding.density and row.density:
        pair = {finding.density, row.density}
        if len(pair) == 1:
            found.weigh(1.5 if finding.density != "solid" else 0.7, "same density")
        elif "calcified" in pair:
            found.weigh(-4.5, "another density")
        elif not pair <= _SUBSOLID:
            found.weigh(-1 if row.density == "part-solid" else -3, "another density")
    elif "calcified" in (finding.density, row.density):
        found.weigh(-1)
    for trait in ("spiculated", "perifissural", "subpleural", "cavitary", "larger"):
        if trait in finding.traits and trait in row.traits:
            found.weigh(1, f"also {trait}" if trait != "larger" else "")
    if finding.image and row.image:
        apart = abs(finding.image - row.image)
        found.weigh(
            2.5 if apart <= 8 else 0.5 if apart <= 16 else -1, "nearby image number" if apart <= 8 else ""
        )
    if set(finding.concepts) & {name for own in row.own[-6:] for name in own.concepts} - {"nodule"}:
        found.weigh(1)
    if finding.plural != row.is_many:
        found.weigh(-3 if row.is_many and finding.place.side != row.own[0].place.side else -1.5)
    if not finding.place.sites and finding.size_mm is None and "smaller" not in finding.traits:
        found.weigh(min(row.size_mm or 0, 20) / 8)  # "the nodule" is the one that matters
    _weigh_size(found, finding)


def _weigh_size(found: Match, finding: Finding) -> None:
    before = found.row.size_mm
    stated = finding.measurement.previous_mm if finding.measurement else None
    if before is None:
        return
    if stated is not None and not found.row.said_in(finding.report_id):
        is_same = abs(stated - before) <= max(0.6, 0.1 * before)
        found.weigh(3 if is_same else -1, "its previous size matches" if is_same else "")
    elif finding.size_mm is not None:
        apart = abs(finding.size_mm - before)
        is_close = apart <= max(1.0, 0.15 * before)
        direction = "worse" if finding.size_mm > before else "better"
        if is_close:
            found.weigh(2 - min(apart, 2) / 2, "similar size")
        elif finding.change == "stable" or found.row.said_in(finding.report_id):
            found.weigh(-2 if apart <= max(2.0, 0.3 * before) else -4, "another size")
        elif finding.change != direction:
            found.weigh(-min(3, apart / min(before, finding.size_mm or 1)), "another size")


def _weigh_course(found: Match, finding: Finding, kinship: float) -> None:
    row = found.row
    said = row.said_in(finding.report_id)
    focal = is_focal(finding) and row.is_focal
    if said:
        is_summary = finding.section != said[-1].section
        if is_summary:
            found.weigh(1.5, "restates the findings")
            if finding.change and finding.change in {f.change for f in said}:
                found.weigh(1.5)
            elif finding.change and any(f.change for f in said):
                found.weigh(-2, "another trend")
        elif kinship < SAME_FAMILY:
            found.weigh(-2.5)
        if focal and not is_summary and any(f in row.own or not f.plural for f in said):
            is_introduced = (
                finding.size_mm or finding.image or "another" in finding.traits or finding.place.sites
            )
            is_repeat = any(f.text == finding.text for f in said)
            found.weigh(0 if is_repeat else -9 if is_introduced else -0.5)
    is_old = row.findings[0].report_id != finding.report_id
    if finding.change == "new" and is_old and not any(f.change == "new" for f in said):
        recurs = kinship >= SAME_FAMILY and (
            has_habit("widespread", row.families) or has_habit("recurring", [main_family(finding)])
        )
        found.weigh(
            0 if recurs else -12 if row.is_focal or is_focal(finding) else -4.5,
            "called new" if not recurs else "",
        )
    if row.is_resolved and not said:
        is_gone_for_good = (
            row.is_focal
            or (not has_habit("widespread", row.families)
            and not has_habit("recurring", [main_family(finding)]))
        )
        found.weigh(
            -3 if is_gone_for_good and finding.change != "resolved" else -0.5,
            "it had resolved" if is_gone_for_good else "",
        )
