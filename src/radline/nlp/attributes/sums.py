"""A sum of diameters, which a response assessment gives beside its lesions, is no lesion's size."""

import re

from radline.nlp.measurements import size_roles
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.sentences import split_sentences
from radline.nlp.text.tags import WHERE, Tags, tag
from radline.nlp.text.units import with_bare_sizes
from radline.nlp.words.patterns import whole_words

_SUM = whole_words("sentences", "sum")


def of_a_sum(text: str, start: int, end: int, tags: Tags) -> Tags:
    """A sentence's tags from the name of a sum on, until the sentence turns to something else."""
    if not (named := _SUM.search(text, start, end)):
        return Tags()
    if named[0].lower().startswith("total") and (tags.has("density") or tags.has("part", "solid")):
        return Tags()  # a part-solid nodule has a total diameter too
    own = _from(named, end, tags)
    return own if own.among("size", "trend", "percent") else Tags()


def stated_sum(text: str) -> float | None:
    """The present one, in mm. None too when several are given and no word tells which that is."""
    for sentence in split_sentences(text) if _SUM.search(text) else ():
        span = sentence.start, sentence.end
        own = of_a_sum(text, *span, with_bare_sizes(text, *span, tag(text, *span)))
        sizes = [size for size, role in size_roles(text, own).items() if role == "current"]
        if len(sizes) == 1 and not own.up_to(sizes[0]).has("time", "previous"):
            return lengths_mm(sizes[0].value)[-1]
    return None


def _from(named: re.Match[str], end: int, tags: Tags) -> Tags:
    rest = tags.within(named.end(), end)
    other = rest.first("finding", "organ", *WHERE)
    turn = next(reversed(rest.up_to(other).of("conjunction")), other) if other else None
    return Tags(t for t in tags.up_to(turn) if t.end > named.start())
