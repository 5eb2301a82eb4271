"""Finds the groups that a statement such as "the nodules are unchanged" covers."""

from radline.domain.findings import Finding, Place
from radline.nlp.linking.geometry import agreement
from radline.nlp.linking.groups import OpenGroup, main_family
from radline.nlp.words.anatomy import kinship_of


def covered_groups(finding: Finding, groups: list[OpenGroup]) -> list[OpenGroup]:
    groups = [group for group in groups if _is_of_the_kind(finding, group) and _fits(finding, group)]
    if {"other", "another"} & set(finding.traits):
        groups = [group for group in groups if not _was_singled_out(group, finding)]
    is_of_one_place = len(finding.place.sites) < 2
    # Each preference applies only while it leaves enough groups.
    for preferred in (
        {group for group in groups if group.density != "calcified"},
        {group for group in groups if main_family(group.own[-1]) == "nodule"},
        {
            group
            for group in groups
            if is_of_one_place and finding.density and group.density == finding.density
        },
        {group for group in groups if group.said_in(finding.report_id)},
    ):
        kept = [group for group in groups if group in preferred]
        groups = kept if len(kept) >= (finding.count or 2) else groups
    return groups


def _is_of_the_kind(finding: Finding, group: OpenGroup) -> bool:
    is_kin = "nodule" in group.families or main_family(finding) in group.families
    is_alike = finding.density is None or (group.density == "calcified") == (finding.density == "calcified")
    return group.is_focal and not group.is_many and is_kin and is_alike


def _fits(finding: Finding, group: OpenGroup) -> bool:
    if finding.place.side in ("left", "right") and finding.place.side != group.side:
        return False
    if (
        min(
            agreement(finding.place.sites, group.best_sites),
            kinship_of(finding.place.structures, group.structures),
        )
        < 0
    ):
        return False
    said = group.said_in(finding.report_id)
    if group.is_resolved and not (said and finding.change == "resolved"):
        return False
    if finding.change == "new" and group.findings[0].report_id != finding.report_id:
        return False
    changes = {f.change for f in said} - {None}
    is_too_large = (
        finding.size_mm and (group.size_mm or 0) > finding.size_mm + 1 and finding.change != "better"
    )
    return not is_too_large and not (finding.change and changes and finding.change not in changes)


def _was_singled_out(group: OpenGroup, others: Finding) -> bool:
    said = group.said_in(others.report_id)
    return any(
        f.section == others.section and not f.plural and f.span.start < others.span.start for f in said
    )


def separate_places(finding: Finding) -> list[Place]:
    """ "Right upper and left lower lobe nodules" are one in each place."""
    sites = finding.place.sites
    is_countable = "many" not in finding.traits and finding.count in (None, len(sites))
    if len(sites) > 1 and is_countable and all(site.level and site.side != "both" for site in sites):
        return [Place(sites=(site,)) for site in sites]
    return []
