"""What may share a row. A correction is held to these when it is made, and each time that it is replayed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from radline.domain.findings import Finding, Place
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.words.anatomy import kinship_of
from radline.nlp.words.profiles import whole_organ


class TwoSizes(NamedTuple):
    report_id: str
    there_mm: float
    coming_mm: float


def two_sizes(there: Iterable[Finding], coming: Iterable[Finding]) -> TwoSizes | None:
    """A cell shows one size, so a second lesion in it would vanish."""
    held = _sizes(there)
    differing = ((key, size) for key, size in _sizes(coming).items() if held.get(key, size) != size)
    return next((TwoSizes(key, held[key], size) for key, size in differing), None)


def why_not_one_row(these: Sequence[Finding], those: Sequence[Finding]) -> str | None:
    if whole_organ(these[0].organ) != whole_organ(those[0].organ):
        return "in different organs"
    return "on opposite sides" if are_opposite(place_of(these).side, place_of(those).side) else None


def place_of(findings: Sequence[Finding]) -> Place:
    """A row's, as it was last stated. It has none while its findings differ on the side."""
    places = [finding.place for finding in reversed(findings) if finding.place != Place()]
    sided = [place for place in places if place.side]
    return next(iter(sided or places), Place()) if len({place.side for place in sided}) < 2 else Place()


def exclude_each_other(one: Place, other: Place) -> bool:
    return min(agreement(one.sites, other.sites), kinship_of(one.structures, other.structures)) < 0


def last_seen(findings: Sequence[Finding]) -> Finding | None:
    """The last mention of a row that does not say that it is gone."""
    return next((finding for finding in reversed(findings) if finding.change != "resolved"), None)


def _sizes(findings: Iterable[Finding]) -> dict[str, float]:
    own = (f for f in reversed(list(findings)) if not (f.measurement and f.measurement.is_bound))
    return {finding.report_id: finding.size_mm for finding in own if finding.size_mm}
