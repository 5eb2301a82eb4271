"""Reads what a clause says about change."""

from radline.clinical.tags import Tag, Tags
from radline.domain.findings import Change, Measurement

_BY_WEIGHT: tuple[Change, ...] = ("new", "resolved", "worse", "better", "stable")
_ROUNDING_MM = 1.0
_LOOKS_LIKE_A_TREND = (
    "more",
    "less",
    "larger",
    "smaller",
    "enlarged",
    "increased",
    "decreased",
    "reduced",
    "diminished",
    "similar",
    "denser",
    "fainter",
    "thinner",
    "thicker",
    "deeper",
    "developed",
)


def read_change(tags: Tags, measurement: Measurement | None) -> Change | None:
    stated = [(t, value) for t in tags.of("trend") if (value := _meaning(t, tags))]
    # "Smaller, consistent with resolving infection": the observation outranks its explanation.
    diagnosis = next(iter(tags.of("same", "diagnosis")), None)
    observed = [value for t, value in stated if not diagnosis or t.start < diagnosis.start]
    values = observed or [value for _, value in stated]
    gone = next((t for t, value in stated if value == "resolved"), None)
    if gone and (tags.within(gone.end, tags[-1].end).has("same", "evolution") or "better" in values):
        return "better"
    if values[:1] == ["stable"] and "new" not in values and not tags.has("part", "solid"):
        return "stable"
    if "new" in values and values[0] in ("worse", "stable"):
        return "worse"
    if {"worse", "better"} <= set(values):
        return _from_sizes(tags, measurement) or (
            "worse" if values.index("worse") < values.index("better") else "better"
        )
    stated_change = next((change for change in _BY_WEIGHT if change in values), None)
    return stated_change or _from_sizes(tags, measurement) or _implied(tags)


def _implied(tags: Tags) -> Change | None:
    """ "Only a trace remains" is better, and "there is now a pneumothorax" is new."""
    is_left_over = (
        tags.has("time", "now")
        or tags.has("same", "evolution")
        or any(t.text.startswith("remain") for t in tags)
    )
    if tags.has("trend", "only") and is_left_over:
        return "better"
    is_now_there = any(tags.after(t, 0).has("time", "now") for t in tags.of("joint", "there"))
    return "new" if is_now_there else None


def _meaning(trend: Tag, tags: Tags) -> str | None:
    before, after = tags.before(trend, 1), tags.after(trend, 2)
    if trend.text.endswith("than") and after.has("size"):
        return None
    if (
        trend.value in ("still", "only")
        or (any(t.text in ("previously", "was") for t in before)
        and trend.value == "new")
    ):
        return None
    if trend.text in _LOOKS_LIKE_A_TREND and _describes(trend, tags):
        return None
    if trend.value == "resolved":
        is_partial = tags.before(trend, 2).has("partly") or any(
            t.text in ("most of", "some", "majority") for t in tags.within(0, trend.start)
        )
        return "better" if is_partial else "resolved"
    if trend.value == "new" and (after.has("part") or _is_new_feature(trend, tags)):
        return "worse"
    if trend.value in ("worse", "better") and after.has("finding", "aeration"):
        is_more = trend.text.startswith(("increas", "improv", "better", "more"))
        return "better" if is_more else "worse"
    return trend.value


def _describes(trend: Tag, tags: Tags) -> bool:
    """Whether the word compares with something other than the last exam: "a smaller nodule"."""
    following = tags.after(trend, 0)
    if trend.text in ("larger", "smaller"):
        others = tags.before(trend, 1).among("count") or tags.before(trend, 1).has(
            "trait", "many", "other", "another"
        )
        return bool(others or (tags.before(trend, 0).has("article", "a") and not tags.has("time")))
    if trend.text in ("denser", "fainter", "thinner", "thicker", "deeper"):
        return not tags.before(trend, 1).has("verb")
    if trend.text in ("more", "less"):
        return not (
            following.has("finding")
            or tags.after(trend, 2).has("time")
            or tags.before(trend, 1).among("verb", "degree")
            or not tags.after(trend, 9)
        )
    return (
        bool(tags.after(trend, 1).has("part", "detail"))
        or (trend.text == "increased"
        and any(t.text == "interstitial markings" for t in following))
    )


def _is_new_feature(trend: Tag, tags: Tags) -> bool:
    """In "the nodule has developed a solid core", the nodule is not new."""
    lead, following = tags.within(0, trend.start), tags.after(trend, 1)
    has_subject = (lead.has("finding") or lead.has("pronoun", "it")) and not lead.has("joint", "there")
    is_feature = (
        following.has("trait", "spiculated", "cavitary") or (following.has("finding") and trend.text != "new")
    )
    return has_subject and (is_feature or tags.after(trend, 4).has("part"))


def _from_sizes(tags: Tags, measurement: Measurement | None) -> Change | None:
    if measurement is None or measurement.largest_mm is None:
        return None
    if measurement.previous_mm is None:
        # "Still 7 mm" says stable; "still there" does not.
        is_still = any(tags.after(t, 1).has("size") for t in tags.of("trend", "still"))
        return "stable" if is_still else None
    growth = round(measurement.largest_mm - measurement.previous_mm, 1)
    return "stable" if abs(growth) < _ROUNDING_MM else "worse" if growth > 0 else "better"
