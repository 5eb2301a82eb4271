"""What is known of a lesion so far, and the id and the rank of its finished group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from radline.domain.findings import Finding, Place, Side, Site
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Group, Member
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.organs import REGIONS
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import innermost, read_structures, takes
from radline.nlp.words.kinship import (
    families,
    families_elsewhere,
    has_habit,
    is_of_the_lung,
    is_vague,
)
from radline.nlp.words.profiles import CHEST, whole_organ

_LARGEST_NODULE_MM = 30
_RECENT = 8


def families_of(finding: Finding) -> dict[str, float]:
    if finding.organ not in CHEST:
        return {"node": 1.0} if finding.organ == "node" else families_elsewhere(finding.concepts)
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


def in_organ(finding: Finding, organ: str) -> dict[str, object] | None:
    """What would change if the finding were of this organ; None if it cannot be."""
    kinds = [name for name in finding.concepts if not is_of_the_lung(name) or has_habit("anywhere", [name])]
    if not kinds or (organ == "lung" and not is_of_the_lung(kinds[0])) or not takes(organ, kinds[0]):
        return None
    named = tag(finding.text)
    if named.has("organ", "hilum") and organ not in ("lung", "node"):
        return None
    if any(organ not in REGIONS[t.value] for t in named.of("organ") if t.value in REGIONS):
        return None
    sites = tuple(Site(side=site.side) for site in finding.place.sites if site.side)
    return {"organ": organ, "place": Place(sites=sites, structures=read_structures(organ, finding.text))}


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

    @property
    def is_resolved(self) -> bool:
        return self.findings[-1].change == "resolved"

    @property
    def best_sites(self) -> list[Site]:
        """A lesion's lobe, once known, outranks the zones that X-rays gave it."""
        lobes = [site for site in self.sites if site.is_lobe and self.is_focal]
        return lobes or [site for site in self.sites if site.level] or self.sites

    def said_in(self, report_id: str) -> list[Finding]:
        """What the report being linked has already put here, the latest first."""
        return list(takewhile(lambda f: f.report_id == report_id, reversed(self.findings[-_RECENT:])))

    def add(self, finding: Finding, member: Member, shared: bool = False) -> None:
        self.organ = self.organ if self.findings else whole_organ(finding.organ)
        self.findings.append(finding)
        self.members.append(member)
        if finding.place.side in ("left", "right"):
            self.side = finding.place.side
        if not (shared and self.own):
            self._learn(finding)

    def _learn(self, finding: Finding) -> None:
        self.own.append(finding)
        self.is_many = self.own[0].plural
        self.is_focal = is_focal(self.own[0]) or is_focal(finding)
        for name, weight in families_of(finding).items():
            self.families[name] = max(weight, self.families.get(name, 0))
        if not self.is_many and not all(is_vague(name) for own in self.own[-3:] for name in own.concepts):
            # Once it has a name, what a vague word might have meant no longer counts.
            self.families = {name: weight for name, weight in self.families.items() if weight == 1}
        self.sites += [
            s for s in finding.place.sites if s not in self.sites and not are_opposite(s.side, self.side)
        ]
        self.structures = innermost([*self.structures, *finding.place.structures])
        self.segment |= set(finding.place.segment)
        self.traits |= set(finding.traits)
        self.size_mm = finding.size_mm or self.size_mm
        self.density = finding.density or self.density
        self.image = finding.image or self.image


def as_groups(
    reports: Sequence[Report], named: Sequence[tuple[str, tuple[Finding, ...]]]
) -> tuple[Group, ...]:
    """A group's id comes from its earliest mention, so a later report leaves it alone."""
    groups, shared = [], Counter[str]()
    order = {report.report_id: index for index, report in enumerate(reports)}
    for name, findings in sorted(
        named, key=lambda group: (order[group[1][0].report_id], group[1][0].span.start)
    ):
        origin = digest(reports[0].patient_id, findings[0].report_id, findings[0].span.start)
        if (organ := whole_organ(findings[0].organ)) != "lung":
            origin = digest(origin, organ)  # so that it never shifts the id of a lung group in the same words
        groups.append(
            Group(
                id=digest(origin, shared[origin], length=12),
                name=name,
                organ=organ,
                findings=findings,
            )
        )
        shared[origin] += 1  # one sentence can open several groups
    return tuple(sorted(groups, key=_importance))


def _importance(group: Group) -> tuple[bool, bool, float]:
    """Nodules and masses first, the largest on top; within each kind, what resolved goes last."""
    focal = is_focal(group.findings[0]) or is_focal(group.findings[-1])
    sizes = [f.size_mm for f in group.findings if f.size_mm and focal]
    return not focal, group.findings[-1].change == "resolved", -sizes[-1] if sizes else 0
