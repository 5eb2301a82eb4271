"""What is known of a lesion so far, and the id and the rank of its finished group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from radline.domain.findings import Finding, Side, Site
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Absence, Group, Member
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.words.anatomy import innermost
from radline.nlp.words.kinship import (
    families,
    families_elsewhere,
    has_habit,
    is_vague,
)
from radline.nlp.words.profiles import CHEST, whole_organ

_LARGEST_NODULE_MM = 30


def families_of(finding: Finding) -> dict[str, float]:
    return families_in(finding.organ, finding)


def families_in(organ: str, finding: Finding) -> dict[str, float]:
    if organ not in CHEST:
        return {"node": 1.0} if organ == "node" else families_elsewhere(finding.concepts)
    is_small = finding.size_mm is not None and finding.size_mm <= _LARGEST_NODULE_MM
    is_spot = "round" in finding.traits or (is_small and "linear" not in finding.traits)
    return families(
        finding.concepts,
        is_spot,
        finding.plural and "many" in finding.traits,
        finding.plural and "swarm" in finding.traits,
    )


def main_family(finding: Finding) -> str:
    weights = families_of(finding)
    return max(weights, key=weights.__getitem__)


def behaves(habit: str, finding: Finding) -> bool:
    return has_habit(habit, (main_family(finding),))


def is_focal(finding: Finding) -> bool:
    return behaves("focal", finding)


@dataclass(eq=False)
class OpenGroup:
    """A group that later findings may still join."""

    findings: list[Finding] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    own: list[Finding] = field(default_factory=list)
    """The findings that speak of this group alone, and so can describe it."""
    families: dict[str, float] = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    segment: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    organ: str = "lung"
    structures: tuple[str, ...] = ()
    side: Side | None = None
    """Left or right once any member is: the other side can never join."""
    size_mm: float | None = None
    density: str | None = None
    image: int | None = None
    is_many: bool = False
    """It stands for several lesions that the reports never tell apart."""
    is_focal: bool = False
    _began_focal: bool = False
    _sites_met: set[tuple[Side | None, str | None, bool]] = field(default_factory=set)

    @property
    def is_resolved(self) -> bool:
        return self.findings[-1].change == "resolved"

    @property
    def best_sites(self) -> list[Site]:
        """A lesion's lobe, once known, outranks the zones that X-rays gave it."""
        lobes = [site for site in self.sites if site.is_lobe and self.is_focal]
        return lobes or [site for site in self.sites if site.level] or self.sites

    def add(self, finding: Finding, member: Member, shared: bool = False) -> None:
        self.organ = self.organ if self.findings else whole_organ(finding.organ)
        self.findings.append(finding)
        self.members.append(member)
        if (side := finding.place.side) in ("left", "right"):
            self.side = side
        if not (shared and self.own):
            self._learn(finding)

    def _learn(self, finding: Finding) -> None:
        weights, place = families_of(finding), finding.place
        is_a_lesion = has_habit("focal", (max(weights, key=weights.__getitem__),))
        if not self.own:
            self.is_many, self._began_focal = finding.plural, is_a_lesion
        self.own.append(finding)
        self.is_focal = self._began_focal or is_a_lesion
        if weights != self.families or min(weights.values()) < 1:
            self._learn_families(weights)
        for site in place.sites:
            if (key := (site.side, site.level, site.is_lobe)) not in self._sites_met:
                self._sites_met.add(key)
                if not are_opposite(site.side, self.side):
                    self.sites.append(site)
        if place.structures and place.structures != self.structures:
            self.structures = innermost([*self.structures, *place.structures])
        self.segment.update(place.segment)
        self.traits.update(finding.traits)
        self.size_mm = finding.size_mm or self.size_mm
        self.density = finding.density or self.density
        self.image = finding.image or self.image

    def _learn_families(self, weights: dict[str, float]) -> None:
        for name, weight in weights.items():
            self.families[name] = max(weight, self.families.get(name, 0))
        if not self.is_many and not all(is_vague(name) for own in self.own[-3:] for name in own.concepts):
            # Once it has a name, what a vague word might have meant no longer counts.
            self.families = {name: weight for name, weight in self.families.items() if weight == 1}


def origin_of(patient_id: str, first: Finding) -> str:
    origin = digest(patient_id, first.report_id, first.span.start)
    organ = (first.link and first.link.first_organ) or whole_organ(first.organ)
    return origin if organ == "lung" else digest(origin, organ)  # so it never shifts a lung group's id


def group_id(origin: str, twin: int) -> str:
    return digest(origin, twin, length=12)


def as_groups(
    reports: Sequence[Report], named: Sequence[tuple[str, tuple[Finding, ...]]]
) -> tuple[Group, ...]:
    """A group's id comes from its earliest mention, so a later report leaves it alone."""
    groups, shared = [], Counter[str]()
    order = {report.report_id: index for index, report in enumerate(reports)}
    parted = [(name, [f for f in own if not f.is_out_of_view], own) for name, own in named]
    for name, findings, every in sorted(
        parted, key=lambda group: (order[group[1][0].report_id], group[1][0].span.start)
    ):
        origin = origin_of(reports[0].patient_id, findings[0])
        groups.append(
            Group(
                id=group_id(origin, shared[origin]),
                name=name,
                organ=whole_organ(findings[0].organ),
                findings=tuple(findings),
                not_imaged=tuple(
                    Absence(report_id=f.report_id, text=f.text, evidence=f.evidence)
                    for f in every
                    if f.is_out_of_view
                ),
            )
        )
        shared[origin] += 1  # one sentence can open several groups
    return tuple(sorted(groups, key=_importance))


def _importance(group: Group) -> tuple[bool, bool, float]:
    """Nodules and masses first, the largest on top; within each kind, what resolved goes last."""
    focal = is_focal(group.findings[0]) or is_focal(group.findings[-1])
    sizes = [f.size_mm for f in group.findings if f.size_mm and focal]
    return not focal, group.findings[-1].change == "resolved", -sizes[-1] if sizes else 0
