"""Features that compare a row with the other rows, and the other mentions, that are in play."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from radline.domain.findings import Side
from radline.nlp.linking.matching import band
from radline.nlp.linking.mentions import Mention, Row
from radline.nlp.linking.model import Choice, Joining

_LEADS = (1, 3, 6), ("as good", "nearly as good", "worse", "far worse")


@dataclass(slots=True, eq=False)
class Candidate:
    """A row that a mention may continue."""

    row: Row
    choice: Choice
    score: float

    @property
    def kinship(self) -> str:
        return self.choice.features[0]

    @property
    def setting(self) -> Joining:
        return Joining(*self.choice.setting[: len(Joining._fields)])


def standings(
    mention: Mention, candidates: Sequence[Candidate], kinds: Container[tuple[str, str]]
) -> list[list[str]]:
    """For each candidate. `kinds` holds the organ and the family of each mention in the section."""
    kin: dict[str, list[Side | None]] = {one.row.organ: [] for one in candidates}
    sizes: dict[str, list[float]] = {organ: [] for organ in kin}
    for one in candidates:
        if one.kinship == "same kind":
            kin[one.row.organ].append(one.row.side)
        if one.row.size_mm:
            sizes[one.row.organ].append(one.row.size_mm)
    found = [
        _by_kind(mention, one, kin[one.row.organ], kinds) + _by_size(mention, one.row, sizes[one.row.organ])
        for one in candidates
    ]
    if len(candidates) == 1:
        found[0].append("the only candidate")
    return found


def _by_kind(
    mention: Mention, one: Candidate, kin: list[Side | None], kinds: Container[tuple[str, str]]
) -> list[str]:
    """`kin` holds the side of each candidate of the mention's kind."""
    if one.kinship != "same kind":
        features = ["another row is of its kind"] if kin else []
        if (one.row.organ, one.row.latest.family) in kinds:
            features.append("another mention is of its kind")
        return features
    if len(kin) == 1:
        return ["the only one of its kind" if mention.peers == 1 else "the only row of its kind"]
    return ["a row on each side"] if mention.side is None and "left" in kin and "right" in kin else []


def _by_size(mention: Mention, row: Row, sizes: list[float]) -> list[str]:
    if not row.size_mm or row.size_mm < max(sizes):
        return []
    if len(sizes) == 1:
        return ["the only measured lesion" if mention.finding.size_mm else "the only measured row"]
    if "larger" in mention.traits:
        return ["the largest", "called the largest"]
    is_lesser = not {"smaller", "other", "another"}.isdisjoint(mention.traits)
    return ["the largest", "called the lesser"] if is_lesser else ["the largest"]


def may_cover_several(mention: Mention) -> bool:
    """As "the nodules", "scarring in both lungs" and plain "emphysema" may."""
    finding = mention.finding
    if finding.plural or mention.side == "both" or finding.place.sites[1:] or finding.place.structures[1:]:
        return True
    return mention.side is None and not mention.is_focal and not finding.size_mm


def covering(mention: Mention, other: Candidate, first: Candidate, covered: int, new_score: float) -> Choice:
    """The choice of a further row for a mention that already covers that many."""
    finding, row = mention.finding, other.row
    features = [feature for feature in other.choice.features if not feature.startswith("word ")]
    features += [
        band(first.score - other.score, _LEADS),
        "beats a new row" if other.score > new_score else "loses to a new row",
        f"statement called {finding.change or 'nothing'}",
        "statement in the findings" if finding.section == "findings" else "statement in the impression",
        *[f"statement {trait}" for trait in mention.traits],
    ]
    if row.side and first.row.side:
        features.append("on the first's side" if row.side == first.row.side else "opposite the first")
    for feature, holds in (
        ("statement of several", finding.plural),
        ("statement measured", finding.size_mm),
        ("statement placed", mention.is_placed),
        ("the first is of many", first.row.is_many),
        ("a second", covered == 1 and finding.plural and not first.row.is_many),
        ("within the count", finding.count and covered < finding.count),
        ("beyond the count", finding.count and covered >= finding.count),
        ("not said with the first", other.setting.when != first.setting.when),
    ):
        if holds:
            features.append(feature)
    return Choice(("further", f"further, {other.setting.shape}", f"further, {other.setting.when}"), features)
