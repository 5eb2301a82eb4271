"""Finds the stretches of a sentence that do not assert a finding: denials and purposes."""

from radline.nlp.text.tags import Tag, Tags

_SUBJECTS = ("finding", "organ", "part")
_STARTS_A_STATEMENT = ("trend", "size", "degree", "article", "side", "verb", "count", "time", "image")
_TREND_REACH = 4


def settle_negated_trends(tags: Tags) -> Tags:
    """Rewrites negations that speak of change: "no change in" is stable, and "not seen before" is new."""
    dropped: list[Tag] = []
    for cue in tags.of("negation"):
        if cue.text in (": no", ": nil", ": negative") and tags.past(cue).among(
            "finding", "trend", "organ", "part"
        ):
            cue.value = "before"  # it answers its label only when nothing follows it
        if cue.value == "before":
            dropped += _settle_trend_after(cue, tags)
        elif _looks_back(cue, tags):
            # In "with a solid core that was not there before", only the core is new.
            subject = Tags(reversed(tags.up_to(cue))).first("part", "finding")
            cue.kind, cue.value = "trend", "worse" if subject and subject.means("part", "solid") else "new"
        elif tags.after(cue, 1).has("trend", "resolved") or _is_an_aside(cue, tags):
            dropped.append(cue)  # "not seen any more"
    return tags.without([*dropped, *tags.of("trend", "change")])


def _settle_trend_after(cue: Tag, tags: Tags) -> list[Tag]:
    """The tags that are used up when the cue negates a trend."""
    if (
        cue.text == "neither"
        and (trend := tags.past(cue).first("trend"))
        and tags.before(trend, 0).has("verb")
    ):
        trend.value = "stable"  # "neither A nor B has grown"
        return tags.of("negation", "before")
    trend = tags.after(cue, _TREND_REACH).first("trend")
    if trend is None or trend.value not in ("worse", "better", "resolved", "change"):
        return []
    between = tags.past(cue).up_to(trend)
    if (
        between.among("finding", "organ")
        or between.has("joint", "comma", "stop", "with")
        or _is_adjective(trend, tags)
    ):
        return []
    # What "has not cleared" is still there, with no trend.
    trend.value = "still" if trend.value == "resolved" else "stable"
    following = tags.after(trend, 1)
    alternatives = following.among("joint", "trend") if following.has("joint", "or") else []
    return [cue, *between.of("joint"), *alternatives]


def _looks_back(cue: Tag, tags: Tags) -> bool:
    following = tags.after(cue, 7 if _follows_a_comma(cue, tags) else 3)
    following = following.up_to(next(iter(following.of("joint", "and", "stop")), None))
    is_dated = following.has("time", "previous") or following.has("date")
    return is_dated and cue.value == "after" and "well" not in cue.text and not following.has("time", "now")


def _is_an_aside(cue: Tag, tags: Tags) -> bool:
    """In "a 6 mm nodule, not visible on the film", the nodule is there."""
    lead = tags.up_to(cue)
    is_asserted = lead.has("joint", "there") or (lead.has("size") and not lead[0].means("article", "the"))
    return is_asserted and _follows_a_comma(cue, tags) and not lead.among("negation", "time")


def _follows_a_comma(cue: Tag, tags: Tags) -> bool:
    lead = tags.up_to(cue)
    return cue.text.startswith("not ") and lead.has("finding") and lead[-1].text == ","


def _is_adjective(trend: Tag, tags: Tags) -> bool:
    """In "no enlarging nodule" the nodule is denied."""
    following = tags.after(trend, 4)
    noun = following.first("finding", "organ", "time", "article", "date")
    if noun is None or noun.kind not in _SUBJECTS or not trend.text.endswith(("ing", "ed", "ive", "er")):
        return False
    return not following.up_to(noun).has("joint", "comma", "and", "with", "stop")


def denied(tags: Tags) -> set[Tag]:
    scope: set[Tag] = set()
    for cue in tags.of("negation"):
        if cue.value == "before":
            scope.update(_forwards(cue, tags))
        elif "well" not in cue.text:  # what is "not well seen" is still there
            scope.update(_backwards(cue, tags))
    return scope


def purposes(tags: Tags) -> set[Tag]:
    """Tags that say why an exam was done, or should be: "evaluate for pneumonia"."""
    scope: set[Tag] = set()
    for cue in tags.of("purpose"):
        reach = _forwards(cue, tags)
        # "Follow-up CT shows a nodule" reports one.
        scope.update(reach.up_to(next((t for t in reach if t.text in ("shows", "demonstrates")), None)))
    return scope


def _forwards(cue: Tag, tags: Tags) -> Tags:
    scope = Tags([cue])
    for tag in tags.past(cue):
        if _ends_scope(tag, scope, tags):
            break
        scope.append(tag)
    return scope


def _ends_scope(tag: Tag, scope: Tags, tags: Tags) -> bool:
    if tag.kind == "except" or tag.means("joint", "stop", "there", "likewise"):
        return True
    if tag.text == "the" or tag.means("landmark", "inside"):
        return scope.has("part") and not scope.has("finding")  # "no uptake in the nodule"
    if tag.means("bracket", "close"):
        return not scope.has("bracket", "open")
    if tag.kind != "joint" or tag.value == "or":
        return False
    has_subject = bool(scope.among(*_SUBJECTS))
    if tag.value == "with" or tag.text == ":":
        return has_subject
    if not has_subject and _lists_adjectives(scope, tag):
        return False
    if tag.value == "and" and (scope.has("verb") or (not has_subject and scope[0].text == "not")):
        return True
    return _starts_a_statement(tag, tags.past(tag), has_subject)


def _lists_adjectives(scope: Tags, joint: Tag) -> bool:
    """The comma of "no large, layering effusion" comes before anything has been denied."""
    adjectives = scope.before(joint, 0).among("degree", "trait", "density", "adjective")
    return scope[0].text in ("no", "without") and bool(adjectives)


def _starts_a_statement(joint: Tag, rest: Tags, has_subject: bool) -> bool:
    """After a comma or "and": whether a new statement starts, or the denied list goes on."""
    following = rest.after(joint, 0)
    upcoming = next(
        (t for t in rest if t.means("joint", "or", "stop", "there", "with") or t.kind == "negation"), None
    )
    is_listing = upcoming is not None and upcoming.means("joint", "or")
    if following.has("joint", "or"):
        return False
    if not has_subject:
        return not is_listing and not following.among("density", "finding", "trait", "trend")
    if following.among("same", "hedge", "size", "article", "verb") or following.has("trend", "stable"):
        return True
    return not is_listing and (bool(following.among(*_STARTS_A_STATEMENT)) or _has_own_predicate(joint, rest))


def _has_own_predicate(joint: Tag, rest: Tags) -> bool:
    """In "no effusion, emphysema is mild" the second noun has a statement of its own."""
    chunk = rest.up_to(next((t for t in rest.of("joint") if t.gap(joint) > 0), None))
    verb = chunk.first("verb")
    return verb is not None and bool(chunk.after(verb, 2).among("degree", "trend"))


def _backwards(cue: Tag, tags: Tags) -> Tags:
    scope = Tags([cue])
    for tag in reversed(tags.up_to(cue)):
        is_own_clause = tag.kind == "relative" and not scope.has("joint", "comma")
        if is_own_clause or tag.means("joint", "stop", "there"):
            break
        if tag.kind == "joint" and (
            cue.value == "normal" or (scope.among(*_SUBJECTS) and _is_a_statement(tags.up_to(tag)))
        ):
            break
        scope.append(tag)
    is_final = cue.text.startswith(":") or cue.text in ("none", "absent") or cue.value == "normal"
    return scope if is_final else Tags([*scope, *_forwards(cue, tags)])


def _is_a_statement(earlier: Tags) -> bool:
    """Whether the words since the last joint assert something, as "mild emphysema" does."""
    joint = Tags(reversed(earlier)).first("joint")
    chunk = Tags([joint, *earlier.past(joint)]) if joint else earlier
    asserts = (
        chunk.among("verb", "size", "degree") or chunk.has("trend", "stable") or chunk.has("joint", "there")
    )
    return bool(asserts) and not chunk.has("relative")
