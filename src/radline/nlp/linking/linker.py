"""Assigns each finding to the group or groups that it speaks of."""

from collections import defaultdict
from itertools import groupby

from radline.domain.findings import Finding, Link
from radline.domain.timelines import History, Member
from radline.nlp.linking.groups import OpenGroup, behaves, in_organ, is_focal, main_family
from radline.nlp.linking.matching import ENOUGH, Match, match
from radline.nlp.linking.plurals import covered_groups, separate_places
from radline.nlp.places import on_side
from radline.nlp.words.profiles import whole_organ

_CLOSE_CALL = 0.5
_FOR_THE_GUESS, _SURE_ENOUGH = 1.0, 3.4
_MAX_CANDIDATES = 80
"""Only the most recently mentioned groups are compared, which keeps a pathological report linear."""
_FIRST = Link(reason="first mention")
_ORGAN_UNKNOWN = Link(reason="its sentence does not say where it is", doubtful=True)
_SIDE_UNKNOWN = Link(reason="no side is given, and a row on each side fits", doubtful=True)


def link_findings(history: History) -> list[OpenGroup]:
    linker = _Linker(history)
    for _, in_section in groupby(history.findings, key=lambda f: (f.report_id, f.section)):
        linker.link_section(list(in_section))
    return linker.groups


class _Linker:
    def __init__(self, history: History) -> None:
        self.groups: list[OpenGroup] = []
        self._recent: dict[str, dict[OpenGroup, None]] = defaultdict(dict)
        """By organ."""
        self._findings = history.findings
        self._origins = {id(finding): index for index, finding in enumerate(history.findings)}
        self._copies: list[Finding] = []
        self._one_sided = {
            (whole_organ(f.organ), main_family(f))
            for f in history.findings
            if any(s.side in ("left", "right") for s in f.place.sites)
        }

    def _copy(self, finding: Finding, **changes: object) -> Finding:
        """The same mention, in one of its places or in another organ."""
        self._copies.append(copy := finding.model_copy(update=changes))  # kept, so that its id stays its own
        self._origins[id(copy)] = self._origins[id(finding)]
        return copy

    def _groups_of(self, finding: Finding) -> dict[OpenGroup, None]:
        return self._recent[whole_organ(finding.organ)]

    def _in_its_organ(self, finding: Finding) -> Finding:
        """ "The collection is smaller" is of the organ that has a collection, whatever came before it."""
        if not finding.is_organ_guessed or finding.change == "new":
            return finding
        best, score = finding, self._fit(finding) + _FOR_THE_GUESS
        if whole_organ(finding.organ) == "lung" and score > _FOR_THE_GUESS:
            return (
                finding  # of "the nodule", reports leave the lung unsaid far more often than any other organ
            )
        for organ in [organ for organ, groups in self._recent.items() if groups]:
            if organ != whole_organ(finding.organ) and (changes := in_organ(finding, organ)):
                other = self._copy(finding, **changes)
                if (fit := self._fit(other)) > max(
                    score, _SURE_ENOUGH - bool(finding.change or finding.needs_row)
                ):
                    best, score = other, fit
        return best

    def _fit(self, finding: Finding) -> float:
        return max((m.score for m in self._matches(finding)), default=0)

    def link_section(self, findings: list[Finding]) -> None:
        findings = [part for finding in findings for part in self._by_side(self._in_its_organ(finding))]
        # The surest links go first, so that a vague mention cannot take a group from a precise one.
        for finding in sorted(
            (f for f in findings if not (f.plural and is_focal(f))), key=lambda f: -self._fit(f)
        ):
            self._link_one(finding)
        for finding in (f for f in findings if f.plural and is_focal(f)):
            self._link_several(finding)

    def _by_side(self, finding: Finding) -> list[Finding]:
        """Bilateral effusions are two groups if any report speaks of one side alone."""
        kind = whole_organ(finding.organ), main_family(finding)
        if finding.place.side != "both" or kind not in self._one_sided or not behaves("paired", finding):
            return [finding]
        return [self._copy(finding, place=on_side(finding.place, side)) for side in ("right", "left")]

    def _matches(self, finding: Finding) -> list[Match]:
        """The groups that fit, the best first, and of equals the most recently mentioned."""
        found = (match(finding, group) for group in reversed(self._groups_of(finding)))
        return sorted((m for m in found if m and m.score >= ENOUGH), key=lambda m: -m.score)

    def _link_one(self, finding: Finding) -> None:
        matches = self._matches(finding)
        close = _closest(finding, matches)
        if not close:
            self._open(finding, _FIRST)
        elif len(both_sides := _one_per_side(finding, matches)) > 1:
            self._cover(finding, both_sides)
        elif finding.place.side is None and {m.group.side for m in close} >= {"left", "right"}:
            self._open(finding, _SIDE_UNKNOWN)  # a guess could join left with right
        else:
            self._join(close[0], ["another row fits as well"] if len(close) > 1 else [])

    def _link_several(self, finding: Finding) -> None:
        """A plural finding joins a group of many, unless it speaks of lesions that each have a group."""
        of_many = next((m for m in self._matches(finding) if m.group.is_many), None)
        groups, places = covered_groups(finding, list(self._groups_of(finding))), separate_places(finding)
        is_counted = finding.count is not None
        is_many = "many" in finding.traits and not is_counted
        is_apart = is_many or "other" in finding.traits or (not is_counted and bool(finding.place.sites))
        is_listed = finding.section != "findings" or all(group.said_in(finding.report_id) for group in groups)
        if of_many and not places and (is_apart or len(groups) < 2):
            self._join(of_many, [])
        elif len(groups) > 1 and (is_listed or not is_many):
            self._cover(finding, [*groups, of_many.group] if of_many and not is_counted else groups)
        elif places:
            for place in places:
                self._link_one(self._copy(finding, place=place, plural=False))
        elif groups and not (is_many or is_counted or finding.size_mm or finding.change == "new"):
            self._cover(finding, groups)
        else:
            self._open(finding, _FIRST)

    def _join(self, best: Match, doubts: list[str]) -> None:
        doubts = [*best.doubts, *doubts]
        reason = ", ".join(best.reasons) + (f"; but {', '.join(doubts)}" if doubts else "")
        self._add(best.group, best.finding, Link(reason=reason, doubtful=bool(doubts)))

    def _cover(self, finding: Finding, groups: list[OpenGroup]) -> None:
        for group in groups:
            self._add(
                group, finding, Link(reason="a statement about several findings covers it"), shared=True
            )

    def _open(self, finding: Finding, link: Link) -> None:
        if not finding.needs_row:
            link = _ORGAN_UNKNOWN if finding.is_placeless and finding.organ == "soft-tissue" else link
            self.groups.append(OpenGroup())
            self._add(self.groups[-1], finding, link)

    def _add(self, group: OpenGroup, finding: Finding, link: Link, shared: bool = False) -> None:
        index, recent = self._origins[id(finding)], self._groups_of(finding)
        whole = self._findings[index]
        place = None if finding.place is whole.place else finding.place
        organ = None if finding.organ == whole.organ else finding.organ
        group.add(finding, Member(index=index, link=link, place=place, organ=organ), shared)
        recent.pop(group, None)
        recent[group] = None
        if len(recent) > _MAX_CANDIDATES:
            del recent[next(iter(recent))]


def _closest(finding: Finding, matches: list[Match]) -> list[Match]:
    """The matches that are too close to tell apart, unless "the larger" or "the other" settles it."""
    traits = set(finding.traits)
    is_by_size = finding.size_mm is None and bool({"larger", "smaller"} & traits)
    close = [m for m in matches if m.score > matches[0].score - (2 if is_by_size else _CLOSE_CALL)]
    if close and (is_by_size or {"other", "another"} & traits):
        pick = max if is_by_size and "larger" in traits else min
        return [pick(close, key=lambda m: m.group.size_mm or 0)]
    return close


def _one_per_side(finding: Finding, matches: list[Match]) -> list[OpenGroup]:
    """Plain "emphysema", or "scarring in both lungs", speaks of a left and a right group at once."""
    is_everywhere = (
        finding.place.side is None and behaves("widespread", finding) and not behaves("sided", finding)
    )
    if (
        is_focal(finding)
        or matches[0].group.side is None
        or not (is_everywhere or finding.place.side == "both")
    ):
        return []
    groups = [
        m.group for m in matches if not m.group.is_resolved and main_family(finding) in m.group.families
    ]
    return list({group.side: group for group in reversed(groups) if group.side}.values())
