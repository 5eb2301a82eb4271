"""Says in plain words why a mention is in its row."""

from collections.abc import Iterable

FIRST = "first mention"
FIRST_IN_DOUBT = "first mention; but it may continue another row"
ORGAN_UNKNOWN = "its sentence does not say where it is"
SIDE_UNKNOWN = "no side is given, and a row on each side fits"
SIDE_SLIP = (
    "it is said to have been seen before, but earlier reports have it only on the {}; a side may be wrong"
)
COVERED = "a statement about several findings covers it"
RESTATES_A_DOUBT = "; but it restates a doubtful link"

_FOR = {
    "same kind": "same kind of finding",
    "close kind": "a kind that it can turn into",
    "related kind": "a kind that it can turn into",
    "distant kind": "a kind that it can turn into",
    "same lobe": "same lobe",
    "same structure": "same structure",
    "same region": "same region",
    "same side": "same side",
    "same segment": "same segment",
    "same number": "same number",
    "nearby image": "nearby image number",
    "same density": "same density",
    "a rare word in common": "similar words",
    "previous size matches": "its previous size matches",
    "similar size": "similar size",
    "size follows the trend": "its size follows the stated trend",
    "same order": "same order of mention",
    "next sentence": "it follows on from the sentence before",
    "the only measured lesion": "the only measured lesion of its organ",
}
_AGAINST = {
    "another kind": "it is described differently",
    "another lobe": "another lobe",
    "another structure": "another structure",
    "another segment": "another segment",
    "another number": "another number",
    "another density": "another density",
    "another size": "another size",
    "previous size differs": "its previous size differs",
    "another trend": "another trend",
    "called new": "called new",
    "it had resolved": "it had resolved",
    "the mention moves": "its sentence does not name the organ",
    "the row moves": "the earlier sentences do not name the organ",
}


def grounds(features: Iterable[str]) -> str:
    return ", ".join([_FOR[name] for name in features if name in _FOR]) or "no other row fits better"


def doubts(features: Iterable[str], has_a_rival: bool) -> str:
    """Follows the grounds."""
    other = "another row fits as well" if has_a_rival else "it may be a separate finding"
    return "; but " + ", ".join([*(_AGAINST[name] for name in features if name in _AGAINST), other])
