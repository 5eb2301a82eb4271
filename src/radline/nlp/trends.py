"""Reads what a clause says about change."""

import re

from radline.domain.findings import Change, Measurement
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.devices import is_only_wanted
from radline.nlp.syntax.negation import denial_of
from radline.nlp.tense import own_trends
from radline.nlp.text.quantities import volume_mm3
from radline.nlp.text.tags import TRENDS, Tag, Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import profiles
from radline.nlp.words.schema import Kind

_BY_WEIGHT: tuple[Change, ...] = ("new", "resolved", "worse", "better", "stable")
_DOUBTS: tuple[Kind, ...] = ("hedge", "same")
_AFTER_A_CUE = 24
_HEALED_WITH = re.compile(r"healed,?\swith\b", re.IGNORECASE)
_NOW_LIES = ("now lies", "now ends", "now terminates")
"""In "a tube now lies" they tell of an insertion, and in "the tube now lies" of a move."""
_ERROR_MM = 1.0
"""Two sizes are the same within this, or within half of the share that is growth in their organ."""
_VOLUME_ERROR = 0.25
"""Repeat scans of one nodule differ by up to this much."""


def read_change(tags: Tags, measurement: Measurement | None, organ: str = "lung") -> Change | None:
    stated = [(t, value) for t in own_trends(tags) if (value := _meaning(t, tags))]
    # In "smaller, consistent with resolving infection" the observation outranks its explanation.
    observation = tags.up_to(next(iter(tags.of("same", "diagnosis")), None))
    values = [value for t, value in stated if t in observation] or [value for _, value in stated]
    gone = next((t for t, value in stated if value == "resolved"), None)
    if gone and (tags.has_a("hiding") or any(v == "resolved" and _is_supposed(t, tags) for t, v in stated)):
        return None
    if gone and (
        tags.past(gone).has("same", "evolution")
        or "better" in values
        or _is_left(gone, tags, measurement)
        or _stays_elsewhere(gone, tags)
    ):
        return "better"
    if all(t.is_a("tidying") and t not in observation for t, _ in stated):
        values = []
    if stated[1:] and _denies_growth(stated[-1], tags):
        return "stable"
    if "new" in values and values[0] in ("worse", "stable"):
        return "worse"
    if values[:1] == ["stable"] and not (tags.has("part", "solid") or _is_qualified(stated, tags)):
        return "stable"
    by_size = _from_sizes(tags, measurement, organ)
    if {"worse", "better"} <= set(values):
        return by_size or _outranking([t for t, value in stated if value in ("worse", "better")], tags)
    return next((change for change in _BY_WEIGHT if change in values), None) or by_size or _implied(tags)


def is_hedged(change: Change | None, tags: Tags) -> bool:
    """Whether each word for it is doubted. In "larger, possibly malignant" the doubt is of something else."""
    words = own_trends(tags).of("trend", change) if change in ("worse", "better") else ()
    return bool(words) and all(_is_doubted(word, tags) or _is_a_range(word, tags) for word in words)


def _is_doubted(trend: Tag, tags: Tags) -> bool:
    lead, rest = tags.before(trend, 5), tags.after(trend, 4)
    for near in (
        Tags(reversed(lead)),
        Tags(t for t in rest if t.kind not in _DOUBTS or t.is_a("not-excluded")),
    ):
        cue = near.first(*_DOUBTS, "finding", "conjunction")
        if cue and (
            cue.kind == "hedge" or cue.is_a("bare-hedge") or cue.is_a("possibility") or cue.is_a("query")
        ):
            return True
    return False


def _is_qualified(stated: list[tuple[Tag, str]], tags: Tags) -> bool:
    """As in "stable to slightly larger", and "the same size but more solid"."""
    (stable, _), *others = stated
    if tags.after(stable, 0).has_a("comma") and others and tags.before(others[0][0], 0).has("verb"):
        return True  # "rather than improving, it is worse"
    return any(
        value == "worse"
        and (
            _is_a_range(trend, tags)
            or _is_doubted(trend, tags)
            or tags.within(stable.end, trend.start).has_a("but")
        )
        for trend, value in others
    )


def _is_a_range(trend: Tag, tags: Tags) -> bool:
    lead = tags.before(trend, 2)
    link = next((t for t in lead if t.means("time", "to") or t.means("conjunction", "or")), None)
    return link is not None and tags.before(link, 0).has("trend", "stable")


def _outranking(trends: list[Tag], tags: Tags) -> Change:
    """A word on size outranks one on look or number. Of "some smaller and some larger", growth counts."""
    sized = [t for t in trends if tags.after(t, 1).has("size")][:1] or [
        t for t in trends if t.is_a("of-size")
    ]
    return "worse" if any(t.value == "worse" for t in sized or trends[:1]) else "better"


def _is_supposed(gone: Tag, tags: Tags) -> bool:
    """What "may have resolved" has not been said to."""
    lead = tags.before(gone, 6)
    doubt = next((t for t in reversed(lead) if t.is_a("possibility")), None)
    return doubt is not None and not lead.past(doubt).has("finding")


def _denies_growth(last: tuple[Tag, str], tags: Tags) -> bool:
    """As in "it looks larger on thinner slices; there is no true growth"."""
    trend, value = last
    is_apart = tags.up_to(trend).has("conjunction", "stop") and not tags.has("part")
    # In "it grew in 2019, and has been stable since", the growth is over.
    grown = tags.up_to(trend).of("trend", "worse")
    is_since = any(
        tags.after(t, 4).up_to(trend).has("date") and not tags.after(t, 2).has("time") for t in grown
    )
    return value == "stable" and (is_apart or is_since)


def is_relative(tags: Tags) -> bool:
    """Whether its only trend is an adjective that may compare with normal or with the other side."""
    trends, adjectives = tags.of("trend", *TRENDS), {t.start for t in tags.of("comparative")}
    return (
        bool(trends)
        and not tags.among("time", "date")
        and all(
            t.start in adjectives
            and (tags.past(t).has("finding") or t.is_a("above-normal") or t.is_a("state"))
            and not tags.before(t, 1).has("verb")
            for t in trends
        )
    )


def _stays_elsewhere(gone: Tag, tags: Tags) -> bool:
    """As in "the left has gone, the right has not" and "most have gone and the largest persists"."""
    turn = tags.past(gone).first("conjunction")
    rest = tags.past(turn) if turn else Tags()
    is_another = rest.has("side", "left", "right") or rest.has("pronoun", "one")
    return (
        is_another
        and not rest.among("finding", "organ", "normal")
        and (rest.has_a("persisting") or rest[-1].kind == "verb")
    )


def _is_left(gone: Tag, tags: Tags, measurement: Measurement | None) -> bool:
    """What is measured after the word that it has gone is still there: "nearly gone, 3 mm"."""
    sizes, finding = tags.past(gone).of("size"), tags.past(gone).first("finding")
    is_measured_after = bool(sizes) and (finding is None or finding.start < sizes[0].start)
    is_apart = is_measured_after and tags.past(gone).up_to(sizes[0]).has("conjunction", "comma")
    return is_apart and measurement is not None and measurement.largest_mm is not None


def read_change_elsewhere(text: str, clause: Clause, measurement: Measurement | None) -> Change | None:
    """Outside the lung "enlarged" is mostly a state, and a device or an operation has its own words."""
    tags = Tags(t for t in clause.tags if t.kind != "trend" or not _is_a_state(t, clause.tags))
    change = read_change(tags, measurement, clause.organ)
    if (
        change == "resolved"
        and clause.organ == "bone"
        and _HEALED_WITH.search(text, clause.start, clause.end + 6)
    ):
        return "better"  # its callus or deformity is still seen
    if family(clause.head.value) not in ("device", "operation"):
        return change
    if exchanged := next((t for t in clause.tags.of("trend") if not t.text), None):
        return "new" if exchanged.value == "new" else "resolved"
    end = max(clause.end, clause.quoted_to or 0)
    cues = tag(text, clause.start, end, vocabulary("handling"))
    if any(t.is_a("outcome") and cues.after(t, 8).has("hedge") for t in cues.of("trend")):
        return None  # "removal of the tube is advised"
    stated = [
        t
        for t in cues.of("trend")
        if not clause.tags.within(t.end, clause.head.start).has("conjunction", "comma")
        and not _is_moved_by(t, text)
        and not (t.text.startswith(_NOW_LIES) and not clause.tags.up_to(clause.head).has("article", "a"))
        and denial_of(text, (t.start, t.end), clause.start, end) is None
    ]
    if clause.organ == "device" and any(t.value == "resolved" for t in stated):
        return "resolved"
    if any(t.value == "new" for t in stated) and change != "stable":
        return "new"
    return change if change == "stable" or (change, clause.organ) == ("resolved", "device") else None


def is_only_planned(text: str, clause: Clause) -> bool:
    """As in "suitable for endovascular repair"."""
    kind = family(clause.head.value)
    if kind == "device":
        return is_only_wanted(text, clause)
    cues = (
        tag(text, clause.start, clause.end, vocabulary("handling"))
        if kind in ("operation", "surgery")
        else Tags()
    )
    # In the lung, advice often shares a sentence with an old lobectomy.
    return (cues if kind == "operation" else _beside(clause.head, cues)).has("hedge")


def _beside(operation: Tag, cues: Tags) -> Tags:
    return Tags([*(t for t in cues.before(operation, 3) if t.is_a("turned-down")), *cues.after(operation, 1)])


def _is_moved_by(cue: Tag, text: str) -> bool:
    """A tube that is "withdrawn 2 cm" is still in."""
    following = tag(text, cue.end, cue.end + _AFTER_A_CUE).first("size", "conjunction", "organ")
    return cue.value == "resolved" and following is not None and following.kind == "size"


def _is_a_state(trend: Tag, tags: Tags) -> bool:
    if trend.is_a("likeness"):
        return not (
            tags.before(trend, 1).among("verb", "conjunction", "finding") or tags.among("time", "date")
        ) and bool(tags.past(trend).has("finding"))
    is_a_change = (
        tags.before(trend, 1).has_a("perfect")
        or any(
            not t.is_a("origin") or tags.after(t, 1).has("size") for t in tags.of("time", "previous", "now")
        )
        or tags.among("date", "partly")
    )
    return trend.is_a("state") and (not is_a_change or tags.has("trend", "stable"))


def _meaning(trend: Tag, tags: Tags) -> str | None:
    if trend.value not in _BY_WEIGHT or _compares_with_something_else(trend, tags):
        return None
    if trend.is_a("holding") and tags.after(trend, 0).among("article", "count"):
        return None  # "the liver holds a cyst"
    if trend.is_a("state") and tags.before(trend, 0).has("time", "previous"):
        return None  # "the previously enlarged node"
    subject = Tags(reversed(tags.before(trend, 2))).first("part", "finding")
    if subject and subject.means("part", "detail", "uptake") and trend.value in ("better", "resolved"):
        return None  # "its halo has faded" is not the trend of the nodule
    if trend.value == "resolved":
        if tags.after(trend, 0).has_a("origin") and tags.after(trend, 1).has("size"):
            return None  # "it has gone from 3 mm to 8 mm"
        is_partial = (
            tags.before(trend, 2).has("partly")
            or tags.up_to(trend).has_a("part-of")
            or tags.after(trend, 0).has("except")
        )
        return "better" if is_partial else "resolved"
    if trend.is_a("appearing") and (tags.before(trend, 0).has("article", "a") or tags.has("trend", "stable")):
        return None
    if trend.is_a("dated-new"):
        is_dated = tags.has("time", "previous") and not tags.after(trend, 0).has("article", "the")
        return "new" if trend.first == 0 and is_dated else None
    if trend.value == "new":
        was_new = trend.is_a("bare-new") and tags.before(trend, 1).has_a("once")
        return None if was_new else "worse" if _is_new_feature(trend, tags) else "new"
    if trend.value != "stable" and tags.after(trend, 2).has("finding", "aeration"):
        return "better" if trend.is_a("more-air") else "worse"
    return trend.value


def _compares_with_something_else(trend: Tag, tags: Tags) -> bool:
    """ "A smaller nodule" and "less than 5 mm" say nothing of the last exam."""
    before, after = tags.before(trend, 1), tags.after(trend, 1)
    is_dated = bool(tags.after(trend, 4).among("time", "date"))
    if trend.value in ("worse", "better") and tags.after(trend, 2).has("comparative", "side"):
        return True
    than = next((t for t in tags.after(trend, 0) if t.is_a("comparison")), trend)
    if (
        than.is_a("comparison")
        and tags.after(than, 2).has("organ")
        and not tags.past(than).among("time", "date", "size")
    ):
        return True  # "larger than the adjacent artery"
    if trend.is_a("comparison"):
        return bool(after.among("size", "percent")) or (
            trend.is_a("less-than") and not is_dated and not before.has("conjunction", "comma")
        )
    match next((t.value for t in tags.of("comparative") if t.start == trend.start), None):
        case "size":
            if (
                trend.first == 0
                and not is_dated
                and (after.has("pronoun", "one") or tags.has("trend", "stable"))
            ):
                return True  # "Larger nodule is unchanged"
            is_one_of_several = before.has("count") or before.has("trait", "many", "other", "another")
            return is_one_of_several or (tags.before(trend, 0).has("article", "a") and not tags.has("time"))
        case "look":
            return not (tags.before(trend, 2).has("verb") or is_dated)
        case "amount":
            is_last = not tags.past(trend)
            return not (after.has("finding") or is_dated or before.among("verb", "degree") or is_last)
        case "level":
            return (
                after.has("part", "uptake", "detail")
                or (after.has("finding", "uptake") and trend.is_a("above-normal"))
                or after.has_a("quality")
                or (trend.is_a("above-normal") and after.has_a("normal-structure"))
            )
    return False


def _is_new_feature(trend: Tag, tags: Tags) -> bool:
    """In "the nodule has developed a solid core", the nodule is not new."""
    lead, following = tags.up_to(trend), tags.after(trend, 1)
    tags = tags.without(tags.of("part", "mean"))
    if tags.after(trend, 2).has("part"):
        return True
    if not (lead.has("finding") or lead.has("pronoun", "it")) or lead.has("conjunction", "there"):
        return False
    takes_an_object = not trend.is_a("bare-new") and (
        following.has("finding") or tags.after(trend, 0).has("article", "a")
    )
    return (
        takes_an_object
        or following.has("trait", "spiculated", "cavitary")
        or tags.after(trend, 4).has("part")
    )


def _from_sizes(tags: Tags, measurement: Measurement | None, organ: str) -> Change | None:
    if measurement is None or measurement.largest_mm is None:
        return _from_volumes(tags, measurement.volume_mm3) if measurement and measurement.volume_mm3 else None
    if measurement.previous_mm is None:
        # "Still 7 mm" says stable; "still there" does not.
        is_still = any(t.is_a("staying") and tags.after(t, 1).has("size") for t in tags.of("trend", "still"))
        return "stable" if is_still else None
    if (
        measurement.is_bound
        and tags.has_a("origin")
        and not tags.has("trend")
        and not tags.has("time", "now")
    ):
        return None  # "nodules from 2 mm up to 8 mm"
    growth = round(measurement.largest_mm - measurement.previous_mm, 1)
    profile = profiles().get(organ, profiles()["lung"])
    error = max(_ERROR_MM, measurement.previous_mm * profile.growth_percent / 200)
    return "stable" if abs(growth) <= error else "worse" if growth > 0 else "better"


def _from_volumes(tags: Tags, now: float) -> Change | None:
    earlier = (t for t in tags.of("volume") if tags.before(t, 1).has("time", "previous"))
    if not (before := next((volume_mm3(t.value) for t in earlier), None)) or before == now:
        return None
    return "stable" if abs(now / before - 1) < _VOLUME_ERROR else "worse" if now > before else "better"


def _implied(tags: Tags) -> Change | None:
    """Change told with no word for it: "only a trace remains", "there is now a pneumothorax"."""
    is_little = any(not tags.before(t, 1).has("time", "previous") for t in tags.of("trend", "only"))
    if is_little and (tags.has("time", "now") or tags.has("left-over")):
        return "better"
    if any(t.value in ("aeration", "mass effect") and t.is_a("restored") for t in tags.of("finding")):
        return "better" if tags.has("partly") or tags.has("left-over") else "resolved"
    for now in tags.of("time", "now"):
        if tags.before(now, 0).has("conjunction", "there"):
            return "new"
        if grade := tags.after(now, 0).first("grade"):
            return "worse" if grade.value == "high" else "better"
    return None
