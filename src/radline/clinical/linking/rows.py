"""What is known of a lesion so far."""

from dataclasses import dataclass, field

from radline.clinical.kinship import families, has_habit, is_vague
from radline.domain.findings import Finding, Side, Site
from radline.domain.timelines import Member

_LARGEST_NODULE_MM = 30


def families_of(finding: Finding) -> dict[str, float]:
    is_small = finding.size_mm is not None and finding.size_mm <= _LARGEST_NODULE_MM
    is_spot = "round" in finding.traits or (is_small and "linear" not in finding.traits)
    weights = families(finding.concepts, is_spot)
    is_swarm = finding.plural and "many" in finding.traits and "nodule" in weights
    return weights | {"micronodules": 0.6} if is_swarm else weights


def main_family(finding: Finding) -> str:
    weights = families_of(finding)
    return max(weights, key=weights.__getitem__)


def is_focal(finding: Finding) -> bool:
    return has_habit("focal", [main_family(finding)])


@dataclass(eq=False)
class Row:
    findings: list[Finding] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    own: list[Finding] = field(default_factory=list)
    """The findings that speak of this row alone, and so can describe it."""
    families: dict[str, float] = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    segment: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    side: Side | None = None
    """Left or right once any member is: the other side can never join."""
    size_mm: float | None = None
    density: str | None = None
    image: int | None = None
    is_many: bool = False

    @property
    def last(self) -> Finding:
        return self.findings[-1]

    @property
    def is_resolved(self) -> bool:
        return self.last.change == "resolved"

    @property
    def is_focal(self) -> bool:
        return is_focal(self.own[-1]) or is_focal(self.own[0])

    def said_in(self, report_id: str) -> list[Finding]:
        said = []
        for finding in reversed(self.findings[-20:]):
            if finding.report_id != report_id:
                break
            said.append(finding)
        return said

    def add(self, finding: Finding, member: Member, shared: bool = False) -> None:
        self.findings.append(finding)
        self.members.append(member)
        if finding.place.side in ("left", "right"):
            self.side = finding.place.side
        if shared and self.own:
            return
        if not self.own:
            self.is_many = finding.plural
        self.own.append(finding)
        if not all(map(is_vague, finding.concepts)):
            self.families = {name: weight for name, weight in self.families.items() if weight == 1}
        for name, weight in families_of(finding).items():
            self.families[name] = max(weight, self.families.get(name, 0))
        self.sites += [site for site in finding.place.sites if site not in self.sites]
        self.segment |= set(finding.place.segment)
        self.traits |= set(finding.traits)
        self.size_mm = finding.size_mm or self.size_mm
        self.density = finding.density or self.density
        self.image = finding.image or self.image
