"""Findings and rows as the linker compares them. What is costly to work out is worked out once, here."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import lru_cache

from radline.domain.findings import Finding, Place, Side, Site
from radline.domain.reports import Report
from radline.domain.timelines import Member
from radline.nlp.linking.groups import OpenGroup, families_in, families_of
from radline.nlp.organs import REGIONS
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import read_structures, takes
from radline.nlp.words.kinship import Families, has_habit, is_of_the_lung
from radline.nlp.words.profiles import whole_organ

PLACELESS, GUESSED, STATED = range(3)
"""How well an organ is known."""
CELL_DEPTH = 8
"""Only a cell's last mentions are compared, which keeps a pathological report linear."""
Sites = tuple[tuple[Side | None, str | None, bool], ...]
"""Sites as plain tuples, which are far quicker to hash."""

_STEM = re.compile(r"([a-z]{1,5})[a-z]*")
"""Five letters make "cavity" and "cavitating" one word."""
_FIGURE = re.compile(r"\d+(?:[.,]\d+)?")


@dataclass(slots=True)
class Outline:
    """The kind and the place of a mention or a row, within one organ."""

    families: Families
    sites: Sites
    structures: tuple[str, ...]


def stems(text: str) -> list[str]:
    return _STEM.findall(text.lower())


def plain(sites: Iterable[Site]) -> Sites:
    return tuple([(site.side, site.level, site.is_lobe) for site in sites])


def can_be_in(finding: Finding, organ: str) -> bool:
    """Whether a finding whose own organ was guessed could be of this one."""
    kinds = [name for name in finding.concepts if not is_of_the_lung(name) or has_habit("anywhere", [name])]
    if not kinds or (organ == "lung" and not is_of_the_lung(kinds[0])) or not takes(organ, kinds[0]):
        return False
    return all(organ in allowed for allowed in _regions_named(finding.text))


@lru_cache(maxsize=256)
def _regions_named(text: str) -> list[list[str]]:
    """The organs of each."""
    regions = REGIONS | {"hilum": ["lung", "node"]}
    return [regions[t.value] for t in tag(text).of("organ") if t.value in regions]


def in_organ(finding: Finding, organ: str) -> dict[str, object]:
    """What would change if the finding were of this organ."""
    sites = tuple(Site(side=site.side) for site in finding.place.sites if site.side)
    return {"organ": organ, "place": Place(sites=sites, structures=read_structures(organ, finding.text))}


def _other_figures(finding: Finding) -> set[float]:
    """In mm, what a measured finding's other numbers would be as sizes: "16 mm, 41 in January"."""
    if not finding.size_mm or not finding.measurement or finding.measurement.previous_mm:
        return set()
    figures = {float(figure.replace(",", ".")) for figure in _FIGURE.findall(finding.text)}
    figures |= {round(10 * figure, 1) for figure in figures if figure % 1}
    return figures.difference(finding.measurement.axes_mm, (finding.image, finding.series))


def said_side(side: Side | None, words: Set[str]) -> Side | None:
    """Where the reader gave no side, a lone "left" or "right" among the words is still a hint."""
    if side or ("word left" in words) == ("word right" in words):
        return side
    return "left" if "word left" in words else "right"


class Mention:
    """A finding, or the part of one that lies in one place."""

    def __init__(
        self, finding: Finding, index: int, report: Report, turn: int, common: Mapping[str, str]
    ) -> None:
        self.finding, self.index, self.report, self.turn = finding, index, report, turn
        self.organ, self.side = whole_organ(finding.organ), finding.place.side
        self.certainty = (
            PLACELESS if finding.is_placeless else GUESSED if finding.is_organ_guessed else STATED
        )
        families = families_of(finding)
        self.family = max(families, key=families.__getitem__)
        self.is_focal = has_habit("focal", (self.family,))
        self.is_of_several = finding.plural and self.is_focal
        self.outline = Outline(tuple(families.items()), plain(finding.place.sites), finding.place.structures)
        self.is_placed = bool(finding.place.sites or finding.place.structures)
        self.numbers: list[str] = []
        self.traits: list[str] = []
        for trait in finding.traits:
            (self.numbers if trait.startswith("no. ") else self.traits).append(trait)
        self.previous_mm = finding.measurement.previous_mm if finding.measurement else None
        words = stems(finding.text)
        self.opening = words[0] if words and words[0] in common else "a rare word"
        self.common = {common[word] for word in words if word in common}
        """As features, such as "word subpl"."""
        self.rare = set(words).difference(common)
        self.figures = _other_figures(finding)
        self.rank, self.peers = 0, 1
        """Its place among its section's mentions of the same organ and family, and their number."""
        self._families: dict[str, Families] = {}
        self._outlines = {self.organ: self.outline}

    def families_in(self, organ: str) -> Families:
        key = organ if organ in ("lung", "node") else "elsewhere"
        if key not in self._families:
            self._families[key] = tuple(families_in(organ, self.finding).items())
        return self._families[key]

    def outline_in(self, organ: str) -> Outline:
        if organ not in self._outlines:
            self._outlines[organ] = Outline(
                self.families_in(organ),
                tuple([(side, None, False) for side, _, _ in self.outline.sites if side]),
                read_structures(organ, self.finding.text),
            )
        return self._outlines[organ]


@dataclass(eq=False)
class Row(OpenGroup):
    """An open group, with what only the linker needs of it."""

    mentions: list[Mention] = field(default_factory=list)
    shared: list[bool] = field(default_factory=list)
    """Whether each speaks of other rows too."""
    cell: list[Mention] = field(default_factory=list)
    """Those of the last report that spoke of it."""
    cells: int = 0
    latest: Mention = field(init=False)
    """The last that spoke of this row alone. The fields below are learnt from such mentions."""
    outline: Outline = field(init=False)
    certainty: int = PLACELESS
    sides: str = "none"
    common: set[str] = field(default_factory=set)
    rare: set[str] = field(default_factory=set)
    concepts: set[str] = field(default_factory=set)
    types: set[str] = field(default_factory=set)
    numbers: list[str] = field(default_factory=list)
    sizes: set[float] = field(default_factory=set)
    exams: set[str] = field(default_factory=set)

    def take(self, mention: Mention, finding: Finding, member: Member, shared: bool) -> None:
        """The finding is the mention's, in this row's organ."""
        describes = not (shared and self.own)
        self.add(finding, member, shared)
        if not self.cell or self.cell[0].turn != mention.turn:
            self.cell = []
            self.cells += 1
        self.cell.append(mention)
        self.mentions.append(mention)
        self.shared.append(shared)
        self.exams.add(mention.report.exam)
        self.certainty = max(self.certainty, mention.certainty)
        if describes:
            self.latest = mention
            self.outline = Outline(tuple(self.families.items()), plain(self.best_sites), self.structures)
            if mention.side == "both" or "both" in self.sides:
                self.sides = "one and both" if self.side else "both"
            elif self.side:
                self.sides = "one"
            self.common |= mention.common
            self.rare |= mention.rare
            self.concepts.update(finding.concepts)
            self.types.add(finding.type)
            self.numbers = mention.numbers or self.numbers
            self.sizes.update(finding.measurement.axes_mm if finding.measurement else ())


def separate_places(finding: Finding) -> list[Place]:
    """ "Right upper and left lower lobe nodules" are one in each place."""
    sites = finding.place.sites
    is_countable = "many" not in finding.traits and finding.count in (None, len(sites))
    if len(sites) > 1 and is_countable and all(site.level and site.side != "both" for site in sites):
        return [Place(sites=(site,)) for site in sites]
    return []
