"""Finds the stretches of a sentence that do not assert a finding: denials, purposes and landmarks."""

from radline.clinical.tags import Tag, Tags

_STARTS_A_STATEMENT = ("trend", "size", "degree", "article", "side", "verb", "count", "time", "image")
_PART_OF_A_LANDMARK = (
    "organ", "finding", "side", "level", "zone", "unit", "chest", "article", "degree", "segment",
    "trait", "density", "time", "size", "landmark",
)  # fmt: skip
_TREND_REACH = 4


def settle_negated_trends(tags: Tags) -> Tags:
    """Rewrites "no change in" and "has not grown" as stability, which they are."""
    dropped: list[Tag] = []
    for cue in tags.of("negation", "after"):
        if _looks_back(cue, tags):
            cue.kind, cue.value = "trend", "new"
        elif tags.after(cue, 1).has("trend", "resolved"):
            dropped.append(cue)
    for cue in tags.of("negation", "before"):
        for trend in tags.after(cue, _TREND_REACH).of("trend"):
            between = tags.within(cue.end, trend.start)
            if between.among("finding", "organ") or between.has("joint", "comma", "stop", "with"):
                break
            if trend.value in ("new", "stable", "still", "only") or _qualifies_a_finding(trend, tags):
                break
            dropped += [cue, *between.among("joint", "trend")]
            if trend.value == "resolved":
                trend.kind, trend.value = "verb", "verb"
            else:
                trend.value = "stable"
            dropped += _alternatives_to(trend, tags)
            break
    return tags.without([*dropped, *tags.of("trend", "change")])


def _looks_back(cue: Tag, tags: Tags) -> bool:
    """ "A nodule, not seen on the prior study" is new."""
    following = tags.after(cue, 3)
    return (
        "well" not in cue.text
        and (following.has("time", "previous") or following.has("date"))
        and not following.has("time", "now")
    )


def _qualifies_a_finding(trend: Tag, tags: Tags) -> bool:
    """In "no enlarging nodule" the trend is an adjective, and the nodule is denied."""
    if not trend.text.endswith(("ing", "ed", "ive", "er")):
        return False
    following = tags.after(trend, 4)
    stop = next((t for t in following if t.kind in ("finding", "time", "organ", "article", "date")), None)
    return (
        stop is not None
        and stop.kind in ("finding", "organ")
        and not following.within(0, stop.start).has("joint", "comma", "and", "with", "stop")
    )


def _alternatives_to(trend: Tag, tags: Tags) -> list[Tag]:
    following = tags.after(trend, 1)
    return [*following.of("joint", "or"), *following.of("trend")] if following.has("joint", "or") else []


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
        end = next((t.start for t in reach if t.text in ("shows", "demonstrates")), None)
        scope.update(reach if end is None else reach.within(0, end))
    return scope


def _forwards(cue: Tag, tags: Tags) -> Tags:
    rest = Tags(t for t in tags if t.first > cue.last)
    scope = Tags([cue])
    for index, tag in enumerate(rest):
        if _ends_scope(tag, scope, Tags(rest[index + 1 :])):
            break
        scope.append(tag)
    return scope


def _ends_scope(tag: Tag, scope: Tags, rest: Tags) -> bool:
    if tag.kind == "except" or tag.means("joint", "stop", "there", "likewise"):
        return True
    if (
        scope.has("part")
        and not scope.has("finding")
        and (tag.text == "the" or tag.means("landmark", "inside"))
    ):
        return True  # "no uptake in the nodule"
    if tag.means("bracket", "close"):
        return not scope.has("bracket", "open")
    if tag.kind != "joint" or tag.value == "or":
        return False
    has_subject = bool(scope.among("finding", "organ", "part"))
    if tag.value == "with":
        return has_subject
    if tag.text == ":":
        return has_subject
    following = rest.after(tag, 0)
    if tag.value == "and" and (scope.has("verb") or (not has_subject and scope[0].text == "not")):
        return True
    if following.has("joint", "or"):
        return False
    upcoming = next(
        (t for t in rest if t.means("joint", "or", "stop", "there", "with") or t.kind == "negation"), None
    )
    is_listing = upcoming is not None and upcoming.means("joint", "or")
    if not has_subject:
        return not is_listing and not following.among("density", "finding", "trait", "trend")
    if following.among("same", "hedge") or (following.has("joint", "and") and following.has("article")):
        return True
    if following.among("size", "article", "verb") or following.has("trend", "stable"):
        return True
    is_statement = following.among(*_STARTS_A_STATEMENT) or _has_own_predicate(tag, rest)
    return bool(is_statement) and not is_listing


def _has_own_predicate(joint: Tag, rest: Tags) -> bool:
    """In "no effusion, emphysema is mild" the second noun has a statement of its own."""
    stop = next((t for t in rest if t.kind == "joint" and t.first > joint.last + 1), None)
    chunk = rest.within(0, stop.start) if stop else rest
    verb = next(iter(chunk.of("verb")), None)
    return verb is not None and bool(chunk.after(verb, 2).among("degree", "trend"))


def _backwards(cue: Tag, tags: Tags) -> Tags:
    scope = Tags([cue])
    earlier = [t for t in tags if t.last < cue.first]
    for index in range(len(earlier) - 1, -1, -1):
        tag = earlier[index]
        is_own_clause = tag.text == "which" and not scope.has("joint", "comma")
        if (
            is_own_clause
            or tag.means("joint", "stop", "there")
            or (tag.kind == "joint" and cue.value == "normal")
        ):
            break
        has_subject = bool(scope.among("finding", "organ", "part"))
        if tag.kind == "joint" and has_subject and _closes_a_statement(Tags(earlier[:index])):
            break
        scope.append(tag)
    if cue.text.startswith(":") or cue.text in ("none", "absent") or cue.value == "normal":
        return scope
    return Tags([*scope, *_forwards(cue, tags)])


def _closes_a_statement(earlier: Tags) -> bool:
    stop = next((t for t in reversed(earlier) if t.kind == "joint"), None)
    chunk = earlier.within(stop.start if stop else 0, earlier[-1].end) if earlier else earlier
    is_relative = any(t.text == "which" for t in chunk)
    return not is_relative and bool(
        chunk.among("verb", "size", "degree") or chunk.has("trend", "stable") or chunk.has("joint", "there")
    )


def landmarks(tags: Tags) -> set[Tag]:
    """Tags that only say where something else is: "adjacent to the heart"."""
    scope: set[Tag] = set()
    for cue in tags.of("landmark"):
        if (
            cue.value == "inside"
            and not tags.within(0, cue.start).has("finding")
            and not tags.has("joint", "there")
        ):
            continue
        named, last = Tags(), cue
        for tag in (t for t in tags if t.first > cue.last):
            subjects = named.among("finding", "organ")
            continues_list = tag.means("joint", "and", "or") and tags.after(tag, 1).has("organ")
            if (subjects and tag.gap(last) > 1) or tag.gap(last) > 4:
                break
            if not (
                tag.kind in _PART_OF_A_LANDMARK or tag.first == last.first or (subjects and continues_list)
            ):
                break
            if tag.kind == "finding" and named.among("unit", "zone") and not named.has("article", "the"):
                break
            named.append(tag)
            last = tag
        if subjects := named.among("finding", "organ"):
            scope.update(named.within(0, subjects[-1].end))
        elif named.has("chest") and not named.among("unit", "zone"):
            scope.update(named.of("segment"))
    return scope
