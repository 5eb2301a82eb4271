"""Whether two descriptions can be of the same place."""

from collections.abc import Iterable, Set

from radline.domain.findings import Side, Site

SAME_LOBE = 3.0
_OPPOSITES = (
    {"anterior", "posterior"},
    {"medial", "lateral"},
    {"superior", "basal"},
    {"superior", "inferior"},
    {"apical", "anterior"},
    {"apical", "lingular"},
    {"apical", "inferior"},
    {"posterior", "lingular"},
)


def are_opposite(one: Side | None, other: Side | None) -> bool:
    return (one == "left" and other == "right") or (one == "right" and other == "left")


def agreement(these: Iterable[Site], those: Iterable[Site]) -> float:
    """From SAME_LOBE down to 0 for no evidence either way; negative when they exclude each other."""
    return max((_site_agreement(a, b) for b in those for a in these), default=0)


def _site_agreement(a: Site, b: Site) -> float:
    if are_opposite(a.side, b.side):
        return -1
    sides = 1.0 if a.side and a.side == b.side else 0.0
    if a.level is None or b.level is None:
        return sides
    if a.level == b.level:
        return sides + (2 if a.is_lobe and b.is_lobe else 1.5 if a.is_lobe or b.is_lobe or sides else 1)
    if a.is_lobe and b.is_lobe:
        return -1
    # On an X-ray the middle zone overlaps every lobe, and the middle lobe reaches the base.
    zone, other = (a, b) if not a.is_lobe and (b.is_lobe or a.level == "middle") else (b, a)
    overlaps = zone.level == "middle" or (zone.level == "lower" and other.level == "middle")
    return sides + 0.2 if overlaps else -1


def segments_differ(one: Set[str], other: Set[str]) -> bool:
    return any(pair <= one | other and not pair <= one and not pair <= other for pair in _OPPOSITES)
