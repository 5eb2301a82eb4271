"""Assigns each finding to the row or rows that it speaks of."""

from itertools import groupby

from radline.clinical.kinship import has_habit
from radline.clinical.linking.matching import ENOUGH, Match, match, site_agreement
from radline.clinical.linking.rows import Row, is_focal, main_family
from radline.clinical.places import on_side
from radline.domain.findings import Finding, Link, Place
from radline.domain.timelines import History, Member

_CLOSE_CALL = 0.5
_MAX_CANDIDATES = 80
"""Only the newest rows are compared, which keeps a pathological report linear."""
_FIRST = Link(reason="first mention")
_SIDE_UNKNOWN = Link(reason="no side is given, and a row on each side fits", doubtful=True)


def link_findings(history: History) -> list[Row]:
    linker = _Linker(history)
    for _, in_report in groupby(history.findings, key=lambda f: f.report_id):
        for _, in_section in groupby(in_report, key=lambda f: f.section):
            linker.link_section(list(in_section))
    return linker.rows


class _Linker:
    def __init__(self, history: History) -> None:
        self.rows: list[Row] = []
        self._origins = {_origin(f): (index, f.place) for index, f in enumerate(history.findings)}
        self._one_sided = {
            main_family(f)
            for f in history.findings
            if any(s.side in ("left", "right") for s in f.place.sites)
        }

    def link_section(self, findings: list[Finding]) -> None:
        findings = [part for finding in findings for part in self._by_side(finding)]
        several = [f for f in findings if f.plural and is_focal(f)]
        single = [f for f in findings if not (f.plural and is_focal(f))]
        # The surest links go first, so that a vague mention cannot take a row from a precise one.
        sureness = {id(f): max((m.score for m in self._matches(f)), default=0) for f in single}
        for finding in sorted(single, key=lambda f: -sureness[id(f)] if sureness[id(f)] >= ENOUGH else 0):
            self._link_one(finding)
        for finding in several:
            self._link_several(finding)

    def _by_side(self, finding: Finding) -> list[Finding]:
        """Bilateral effusions are two rows if any report speaks of one side alone."""
        kind = main_family(finding)
        if (
            finding.place.side == "both"
            and kind in self._one_sided
            and (kind == "atelectasis" or has_habit("sided", [kind]))
        ):
            return [
                finding.model_copy(update={"place": on_side(finding.place, side)})
                for side in ("right", "left")
            ]
        return [finding]

    def _matches(self, finding: Finding) -> list[Match]:
        found = (match(finding, row) for row in reversed(self.rows[-_MAX_CANDIDATES:]))
        return sorted(filter(None, found), key=lambda m: -m.score)

    def _link_one(self, finding: Finding) -> None:
        matches = [m for m in self._matches(finding) if m.score >= ENOUGH]
        if not matches:
            self._open(finding)
            return
        close = [m for m in matches if m.score > matches[0].score - _CLOSE_CALL]
        if {"larger", "smaller"} & set(finding.traits) and finding.size_mm is None:
            close = [m for m in matches if m.score > matches[0].score - 2]
            close = [(max if "larger" in finding.traits else min)(close, key=lambda m: m.row.size_mm or 0)]
        elif {"other", "another"} & set(finding.traits):
            close = close[-1:] if len(close) == 1 else [min(close, key=lambda m: m.row.size_mm or 0)]
        if not is_focal(finding) and finding.place.side in ("both", None):
            covered = self._one_per_side(finding, matches)
            if len(covered) > 1:
                self._cover(finding, covered)
                return
        best = close[0]
        if finding.place.side is None and {m.row.side for m in close} >= {"left", "right"}:
            self._open(finding, _SIDE_UNKNOWN)  # a guess could join left with right
            return
        doubts = [*best.doubts, *(["another row fits as well"] if len(close) > 1 else [])]
        reason = ", ".join(best.reasons) + (f"; but {', '.join(doubts)}" if doubts else "")
        self._add(best.row, finding, Link(reason=reason, doubtful=bool(doubts)))

    def _one_per_side(self, finding: Finding, matches: list[Match]) -> list[Row]:
        """ "Both effusions", or plain "emphysema", speaks of a left and a right row at once."""
        if matches[0].row.side is None:
            return []
        open_rows = [
            m.row for m in matches if not m.row.is_resolved and main_family(finding) in m.row.families
        ]
        is_broad = (
            finding.place.side == "both"
            or (has_habit("widespread", [main_family(finding)])
            and not has_habit("sided", [main_family(finding)]))
        )
        by_side = {row.side: row for row in reversed(open_rows) if row.side}
        return list(by_side.values()) if is_broad else []

    def _link_several(self, finding: Finding) -> None:
        candidates = [row for row in self.rows[-_MAX_CANDIDATES:] if _may_cover(finding, row)]
        crowds = [m for m in self._matches(finding) if m.row.is_many and m.score >= ENOUGH]
        members = _members(finding, [row for row in candidates if not row.is_many])
        is_crowd = "many" in finding.traits and finding.count is None
        if (
            crowds
            and not _separate_places(finding)
            and (
                is_crowd
                or len(members) < 2
                or "other" in finding.traits
                or (finding.count is None
                and finding.place.sites)
            )
        ):
            self._add(crowds[0].row, finding, Link(reason=", ".join(crowds[0].reasons)))
        elif len(members) >= 2 and not (
            is_crowd
            and finding.section == "findings"
            and not all(row.said_in(finding.report_id) for row in members)
        ):
            self._cover(finding, members + [m.row for m in crowds[:1] if finding.count is None])
        elif places := _separate_places(finding):
            for place in places:
                self._link_one(finding.model_copy(update={"place": place, "plural": False}))
        elif (
            members
            and not is_crowd
            and finding.change != "new"
            and finding.size_mm is None
            and finding.count is None
        ):
            self._cover(finding, members)
        else:
            self._open(finding)

    def _cover(self, finding: Finding, rows: list[Row]) -> None:
        for row in rows:
            self._add(row, finding, Link(reason=f"one statement covers {len(rows)} rows"), shared=True)

    def _open(self, finding: Finding, link: Link = _FIRST) -> None:
        if not finding.needs_row:
            self.rows.append(Row())
            self._add(self.rows[-1], finding, link)

    def _add(self, row: Row, finding: Finding, link: Link, shared: bool = False) -> None:
        index, whole = self._origins[_origin(finding)]
        row.add(
            finding,
            Member(index=index, link=link, place=None if finding.place is whole else finding.place),
            shared,
        )


def _origin(finding: Finding) -> tuple[str, int, int, str]:
    """What a finding keeps when it is divided between places."""
    return finding.report_id, finding.span.start, finding.span.end, finding.type


def _may_cover(finding: Finding, row: Row) -> bool:
    if ("nodule" not in row.families and main_family(finding) not in row.families) or not row.is_focal:
        return False
    said = row.said_in(finding.report_id)
    if row.is_resolved and not (said and finding.change == "resolved"):
        return False
    if {finding.place.side, row.side} == {"left", "right"}:
        return False
    sites = [site for site in row.sites if site.is_lobe] or row.sites
    if (
        finding.place.sites
        and sites
        and max(site_agreement(a, b) for a in finding.place.sites for b in sites) < 0
    ):
        return False
    if finding.change == "new" and row.findings[0].report_id != finding.report_id:
        return False
    changes = {f.change for f in said} - {None}
    if finding.change and changes and finding.change not in changes:
        return False
    if finding.size_mm and row.size_mm and row.size_mm > finding.size_mm + 1 and finding.change != "better":
        return False
    is_calcified = row.density == "calcified"
    return finding.density is None or is_calcified == (finding.density == "calcified")


def _members(finding: Finding, rows: list[Row]) -> list[Row]:
    """The single lesions that a plural statement is about."""
    if "other" in finding.traits or "another" in finding.traits:
        spoken = [
            r
            for r in rows
            if any(f.section == finding.section and not f.plural for f in r.said_in(finding.report_id))
        ]
        earlier = [
            r
            for r in spoken
            if any(
                f.span.start < finding.span.start
                for f in r.said_in(finding.report_id)
                if f.section == finding.section
            )
        ]
        rows = [row for row in rows if row not in earlier]
    for narrower in (
        [row for row in rows if row.density != "calcified"] if finding.density != "calcified" else rows,
        [row for row in rows if main_family(row.own[-1]) == "nodule"],
        [row for row in rows if finding.density and row.density == finding.density]
        if len(finding.place.sites) < 2
        else [],
        [row for row in rows if row.said_in(finding.report_id)],
    ):
        kept = [row for row in rows if row in narrower]
        if len(kept) >= (finding.count or 2):
            rows = kept
    return rows


def _separate_places(finding: Finding) -> list[Place]:
    """ "Right upper and left lower lobe nodules" are one in each place."""
    sites = finding.place.sites
    is_countable = "many" not in finding.traits and finding.count in (None, len(sites))
    if len(sites) > 1 and is_countable and all(site.level and site.side != "both" for site in sites):
        return [Place(sites=(site,)) for site in sites]
    return []
