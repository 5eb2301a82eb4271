"""Finds the rows that a statement such as "the nodules are unchanged" covers."""

from radline.clinical.linking.geometry import agreement
from radline.clinical.linking.rows import Row, main_family
from radline.domain.findings import Finding, Place


def covered_rows(finding: Finding, rows: list[Row]) -> list[Row]:
    rows = [row for row in rows if _is_of_the_kind(finding, row) and _fits(finding, row)]
    if {"other", "another"} & set(finding.traits):
        rows = [row for row in rows if not _was_singled_out(row, finding)]
    is_of_one_place = len(finding.place.sites) < 2
    # Each preference applies only while it leaves enough rows.
    for preferred in (
        {row for row in rows if row.density != "calcified"},
        {row for row in rows if main_family(row.own[-1]) == "nodule"},
        {row for row in rows if is_of_one_place and finding.density and row.density == finding.density},
        {row for row in rows if row.said_in(finding.report_id)},
    ):
        kept = [row for row in rows if row in preferred]
        rows = kept if len(kept) >= (finding.count or 2) else rows
    return rows


def _is_of_the_kind(finding: Finding, row: Row) -> bool:
    is_kin = "nodule" in row.families or main_family(finding) in row.families
    is_alike = finding.density is None or (row.density == "calcified") == (finding.density == "calcified")
    return row.is_focal and not row.is_many and is_kin and is_alike


def _fits(finding: Finding, row: Row) -> bool:
    if finding.place.side in ("left", "right") and finding.place.side != row.side:
        return False
    if agreement(finding.place.sites, row.best_sites) < 0:
        return False
    said = row.said_in(finding.report_id)
    if row.is_resolved and not (said and finding.change == "resolved"):
        return False
    if finding.change == "new" and row.findings[0].report_id != finding.report_id:
        return False
    changes = {f.change for f in said} - {None}
    is_too_large = finding.size_mm and (row.size_mm or 0) > finding.size_mm + 1 and finding.change != "better"
    return not is_too_large and not (finding.change and changes and finding.change not in changes)


def _was_singled_out(row: Row, others: Finding) -> bool:
    said = row.said_in(others.report_id)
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
