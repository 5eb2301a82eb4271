"""Which of a clause's trends are said of its finding, and of today."""

from radline.nlp.text.objects import as_an_object
from radline.nlp.text.tags import TRENDS, Tag, Tags


def own_trends(tags: Tags) -> Tags:
    trends = _after_the_last_turn(tags)
    if not trends:
        return trends
    return Tags(
        t
        for t in trends
        if not (tags.after(t, 0).has("symptom") or _is_overtaken(t, tags) or _is_of_a_feature(t, tags))
    )


def _after_the_last_turn(tags: Tags) -> Tags:
    """In "I had hoped to see it gone, but the opacity is still there", only those after the "but"; and in
    "progression, with new nodules", only those after the "with"."""
    trends, head = tags.of("trend"), tags.first("finding") or tags.first("organ")
    if not (trends and head):
        return trends
    if tags.up_to(head).has("except") and (
        rule := next(iter(tags.past(head).of("conjunction", "there")), None)
    ):
        return trends.up_to(rule)  # "apart from growth of the nodule there is no change"
    turns = tags.up_to(head).of("conjunction")
    stop = next(reversed(turns.of("conjunction", "stop", "with")), None)
    if stop and stop.value == "with" and not _opens_with_a_trend(tags.after(stop, 1)):
        stop = next(reversed(turns.of("conjunction", "stop")), None)
    # In "new plug, and the leak has gone", the first trend is of a noun that we do not know.
    joined = (t for t in reversed(turns.of("conjunction", "and")) if tags.after(t, 0).has("article", "the"))
    if not (stop := stop or next(joined, None)):
        return trends
    return trends.past(stop) or (Tags() if tags.past(head).has_a("persisting") else trends)


def _opens_with_a_trend(tags: Tags) -> bool:
    return tags.has("trend", "new") or (tags.has("article", "a") and tags.has("trend", "stable"))


def _is_overtaken(trend: Tag, tags: Tags) -> bool:
    """As the first is in "it had shrunk, and is now larger" and "it resolved but has recurred"."""
    later = tags.past(trend)
    if trend.value == "resolved" and later.of("trend").has_a("recurring"):
        return True
    lead = tags.before(trend, 1)
    if not (lead.has("tense") or any(not t.is_a("origin") for t in lead.of("time", "previous"))):
        return False
    today = next((t for t in later if t.kind == "verb" and not t.is_a("past-copula")), None)
    rest = later.within(today.start, later[-1].end) if today else Tags()
    return rest.has("trend", *TRENDS) or (trend.value == "resolved" and rest.has_a("persisting"))


def _is_of_a_feature(trend: Tag, tags: Tags) -> bool:
    """In "the air in the consolidation has gone", it is not the consolidation that has."""
    head = tags.first("finding")
    if trend.value != "resolved" or head is None or trend.start < head.end:
        return False
    return bool(as_an_object(head, tags)) and not tags.within(head.end, trend.start).among(
        "pronoun", "finding"
    )
