"""What a result shows of a stored fact, given the filter that met it."""

from collections.abc import Iterator

from radline.domain.cohorts import Fact, Filter, Hit
from radline.history.cohort.terms import wanted


def as_hit(fact: Fact, asked: Filter, is_unstated: bool = False) -> Hit:
    """With its last mention, and only those other citations and doubts that the filter's terms touch."""
    hit, fields = fact.hit, wanted(asked)
    met = [term for own in fields.values() for terms in own for term in terms if term in fact.terms]
    has_size = asked.min_mm is not None or asked.max_mm is not None
    keys = [*met, *fields, "state", *(["size"] if has_size else [])]
    numbers = {*_mentions(fact, asked), *(at for key in keys for at in fact.grounds.get(key, ()))}
    doubts = [*hit.doubts, *(fact.caveats[key] for key in keys if key in fact.caveats)]
    if is_unstated:
        stated = {"size": hit.size_mm, "side": hit.side, "density": hit.density != "subsolid" and hit.density}
        silent = [name for name, value in stated.items() if name in keys and not value]
        doubts.insert(0, f"No report gives its {' or '.join(silent)}.")
    citations = sorted((hit.citations[at] for at in numbers), key=lambda one: (one.date, one.start))
    # A category that is old, or only the exam's, would mislead without its doubt.
    told = {fact.caveats[key] for key in keys if key in fact.caveats}
    doubted = {key for key, caveat in fact.caveats.items() if caveat not in told}
    shown = tuple(label for label in hit.categories if f"category:{label.lower()}" not in doubted)
    return hit.model_copy(
        update={"citations": tuple(citations), "doubts": tuple(dict.fromkeys(doubts)), "categories": shown}
    )


def _mentions(fact: Fact, asked: Filter) -> Iterator[int]:
    mentions = fact.grounds["mention"]
    yield from mentions if fact.hit.kind == "specimen" else mentions[-1:]
    if asked.mention == "first":
        yield from mentions[:1]
    elif asked.until:
        yield from [at for at in mentions if fact.hit.citations[at].date <= asked.until][-1:]
