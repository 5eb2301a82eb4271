"""Settles the cues that deny or doubt a change, and leave the finding there."""

from radline.nlp.text.tags import TRENDS, Tag, Tags
from radline.nlp.words.schema import Kind

SUBJECTS: tuple[Kind, ...] = ("finding", "organ", "part")
_TREND_REACH = 4


def settle_negated_trends(tags: Tags) -> Tags:
    """Rewrites negations that speak of change: "no change in" is stable, and "not seen before" is new."""
    for cue in tags.of("unasserted"):
        tags = tags.without([cue, *_settle_unasserted(cue, tags)])
    dropped = [used for cue in tags.of("trend", "ceased") for used in _settle_ceased(cue, tags)]
    for cue in tags.of("negation").without(dropped):
        if cue.is_a("answers-label") and tags.past(cue).among("finding", "trend", "organ", "part"):
            cue.value = "before"  # it answers its label only when nothing follows it
        if _denies_what_follows(cue, tags):
            cue.value = "before"
        if cue.value == "before" and (query := _cannot_exclude(cue, tags)):
            cue.kind, cue.value = "hedge", "hedge"
            dropped.append(query)
        elif cue.value == "before":
            dropped += _settle_trend_after(cue, tags)
        elif change := _change_before(cue, tags):
            change.value = "stable"
            dropped.append(cue)
        elif _looks_back(cue, tags):
            # In "with a solid core that was not there before", only the core is new.
            subject = Tags(reversed(tags.up_to(cue))).first("part", "finding")
            cue.kind, cue.value = "trend", "worse" if subject and subject.means("part", "solid") else "new"
        elif tags.after(cue, 1).has("trend", "resolved") or _is_an_aside(cue, tags):
            dropped.append(cue)  # "not seen any more"
    return tags.without([*dropped, *tags.of("trend", "change")])


def _settle_ceased(cue: Tag, tags: Tags) -> list[Tag]:
    """A nodule that is "no longer growing" or "no longer solid" has not gone. Gives the tags used up."""
    ended = tags.after(cue, 4).first("trend", "finding", "normal", "landmark", "conjunction")
    lead = tags.up_to(cue)
    subject = Tags(reversed(lead)).first("finding")
    since = lead.past(subject) if subject else lead
    is_anew = since.has("conjunction", "stop", "and", "there") or (
        since.has("conjunction") and since.has("organ")
    )
    has_a_subject = subject is not None and not is_anew
    if (
        ended
        and ended.means("trend", "stable", "worse", "better")
        and ended.gap(cue) <= 1
        and not ended.is_a("state")
    ):
        ended.value = "worse" if ended.value == "stable" else "stable"
    elif ended and (ended.is_a("state") or (ended.kind == "finding" and not has_a_subject)):
        cue.value = "resolved"
        return []
    elif not has_a_subject:
        cue.kind, cue.value = "negation", "before"
        return []
    return [cue]


def _settle_unasserted(cue: Tag, tags: Tags) -> list[Tag]:
    """Takes back the trend of "I cannot say that it has grown", and gives the tags that are used up."""
    negations = tags.before(cue, 2).of("negation", "before")
    if cue.value in ("belief", "certainty") and not negations:
        return []
    rest = tags.past(cue)
    rest = rest.up_to(next(iter(rest.of("conjunction", "stop", "comma", "and", "with")), None))
    trends = [t for t in rest.of("trend", *TRENDS) if not _describes_a_noun(t, rest)]
    if cue.value == "later":
        opening = rest.after(cue, 1).first("article", "pronoun", "finding")
        has_a_subject = opening and rest.has("verb") and not rest.past(opening).has("article")
        trends = [
            t for t in trends if has_a_subject and t.value == "resolved" and not rest.has_a("past-copula")
        ]
    if cue.value == "awaited":
        trends += [t for t in tags.before(cue, 8).of("trend", "resolved", "stable") if t.is_a("outcome")]
    for trend in trends:
        is_denied = cue.value in ("denied", "belief") and trend.value in ("worse", "better")
        trend.value = "stable" if is_denied else "still"
    return negations if trends and cue.value != "later" else []


def _describes_a_noun(trend: Tag, tags: Tags) -> bool:
    """In "whether the new nodule is infectious", it is taken for granted that it is new."""
    following = tags.past(trend)
    noun = following.first("finding", "verb", "conjunction", "time", "date")
    is_adjective = trend.is_a("trend-adjective") or trend.value in ("new", "stable")
    return is_adjective and noun is not None and noun.kind == "finding"


def _denies_what_follows(cue: Tag, tags: Tags) -> bool:
    """As in "None enlarged" and "Absent free fluid". An absent kidney is a finding."""
    is_opening = cue.first == 0 and cue.is_a("opening-denial")
    return is_opening and bool(tags.after(cue, 3).among("finding", "size", "trend", "landmark"))


def _cannot_exclude(cue: Tag, tags: Tags) -> Tag | None:
    """The verb of "does not allow us to exclude", which leaves a doubt and no denial."""
    following = tags.after(cue, 5)
    verb = next((t for t in following.of("purpose") if t.is_a("query")), None)
    return verb if verb and not following.up_to(verb).among("finding", "conjunction") else None


def _change_before(cue: Tag, tags: Tags) -> Tag | None:
    """In "in the nodule, a difference was not detected", only the difference is denied."""
    subject = Tags(reversed(tags.before(cue, 4))).first("trend", "finding", "part")
    is_a_change = subject is not None and subject.means("trend", "change", "worse", "better")
    return subject if subject and is_a_change and subject.is_a("change-noun") else None


def _settle_trend_after(cue: Tag, tags: Tags) -> list[Tag]:
    """The tags that are used up when the cue negates a trend."""
    if (
        cue.is_a("pair-denial")
        and (trend := tags.past(cue).first("trend"))
        and tags.before(trend, 0).has("verb")
    ):
        if trend.value != "resolved":
            trend.value = "stable"  # "neither A nor B has grown"
        elif not trend.is_a("any-longer"):
            trend.value = "still"
        return tags.of("negation", "before")
    trend = tags.after(cue, _TREND_REACH).first("trend")
    if trend is None or trend.value not in ("worse", "better", "resolved", "change"):
        return []
    between = tags.past(cue).up_to(trend)
    if (
        between.among("finding", "organ")
        or between.has("conjunction", "comma", "stop", "with")
        or _is_adjective(trend, tags)
        or (trend.value == "change" and tags.after(trend, 0).has("same"))  # "no changes typical of edema"
    ):
        return []
    if _opens_a_list(cue, trend, tags):
        return [trend]
    # What "has not cleared" is still there, with no trend.
    trend.value = "still" if trend.value == "resolved" else "stable"
    for link in tags.past(trend).of("conjunction", "or"):
        if tags.within(trend.end, link.start).has("finding") and tags.after(link, 0).has("trend", "new"):
            link.kind, link.value = "negation", "before"  # "no change in the effusion or new pneumothorax"
    following = tags.after(trend, 1)
    alternatives = following.among("conjunction", "trend") if following.has("conjunction", "or") else []
    return [cue, *between.of("conjunction"), *alternatives]


def _opens_a_list(cue: Tag, trend: Tag, tags: Tags) -> bool:
    """As in "no enlargement or dissection". In "no growth or cavitation of the nodule", a nodule is there."""
    rest = tags.past(trend)
    rest = rest.up_to(next(iter(rest.of("conjunction", "stop", "comma", "with", "and")), None))
    listed = rest.of("finding")
    return (
        tags.after(trend, 0).has("conjunction", "or")
        and not tags.up_to(cue).has("finding")
        and bool(listed)
        and not rest.up_to(listed[-1]).has("article")
        and all(rest.before(one, 3).has("conjunction", "or") for one in listed)
        and not rest.up_to(listed[0]).has("trend", "change", "worse", "better")
    )


def _looks_back(cue: Tag, tags: Tags) -> bool:
    following = tags.after(cue, 7 if _follows_a_comma(cue, tags) else 3)
    following = following.up_to(next(iter(following.of("conjunction", "and", "stop")), None))
    is_dated = following.has("time", "previous") or following.has("date")
    return (
        is_dated and cue.value == "after" and not cue.is_a("poorly-seen") and not following.has("time", "now")
    )


def _is_an_aside(cue: Tag, tags: Tags) -> bool:
    """In "a 6 mm nodule, not visible on the film", the nodule is there."""
    lead = tags.up_to(cue)
    is_asserted = lead.has("conjunction", "there") or (
        lead.has("size") and not lead[0].means("article", "the")
    )
    return is_asserted and _follows_a_comma(cue, tags) and not lead.among("negation", "time")


def _follows_a_comma(cue: Tag, tags: Tags) -> bool:
    lead = tags.up_to(cue)
    return cue.is_a("aside-denial") and lead.has("finding") and lead[-1].is_a("comma")


def _is_adjective(trend: Tag, tags: Tags) -> bool:
    """In "no enlarging nodule" the nodule is denied."""
    following = tags.after(trend, 4)
    noun = following.first("finding", "organ", "part", "time", "article", "date")
    if noun is None or noun.kind not in SUBJECTS or not trend.is_a("trend-adjective"):
        return False
    return not following.up_to(noun).has("conjunction", "comma", "and", "with", "stop")
