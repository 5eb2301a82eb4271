"""Tells a finding's current size from previous sizes, components and distances."""

import re
from collections import defaultdict

from radline.domain.findings import Measurement
from radline.nlp.attributes.patterns import cue, is_past
from radline.nlp.text.quantities import MONTH, is_range, lengths_mm, unit_of, volume_mm3
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.lexicon import is_a

_THEN = re.compile(
    r"[\s,]{0,3}(?:(?:previously|earlier|initially)(?!\s?,?\s?(?:measur|\d|was|an?\s))"
    r"|before(?!\s\d{1,3}\b)|yesterday|last\s|at\sbaseline|(?:on|in|at)\s(?:the\s)?(?:prior|previous|last|baseline|earlier|\d{4}|\d\d?/\d"
    rf"|{MONTH}(?![a-z])))",
    re.IGNORECASE,
)
_REACH = 48
"""In characters: how far before a value the words that qualify it may start."""
_SHORTEST_TUBE_MM = 20
"""A smaller aneurysm is a berry, whose largest dimension is its size."""
_OUT_OF_ROUND = 1.2


def read_measurement(text: str, tags: Tags, plural: bool) -> Measurement | None:
    found: dict[str, list[list[float]]] = defaultdict(list)
    is_bound, short = False, None
    last: Tag | None = None
    for size, role in size_roles(text, tags).items():
        lengths = lengths_mm(size.value)
        if lengths[1:] and _is_an_aneurysm(tags):
            lengths = _diameters(text, size, lengths)
        if is_range(size.value):
            low, lengths = lengths[: len(lengths) // 2], lengths[len(lengths) // 2 :]
            if role == "previous" and "to" in size.value and not plural:
                found["previous"].append(low)  # "from 5 to 7 mm"
            role = "current" if role == "previous" and not found["current"] else role
        if role in ("current", "axis") and _is_named(text, size, "short-axis"):
            short = short or min(lengths[:2])
        if role == "current" and last and not plural and _only_and(text, last, size):
            role = "axis"  # one nodule of "15 and 18 mm"
        last = size if role in ("current", "axis") else None
        if role == "axis" and found["current"]:
            found["current"][-1] += [length for length in lengths if length not in found["current"][-1]]
        found[role].append(lengths)
        is_bound |= role == "current" and tags.before(size, 1).has("bound", "threshold")
    volume = _volume(text, tags)
    if not (volume or any(sizes for role, sizes in found.items() if role != "other")):
        return None
    current = max(found["current"], key=max, default=[]) if plural else next(iter(found["current"]), [])
    return Measurement(
        axes_mm=tuple(current),
        short_mm=short,
        mean_mm=_first(found["mean"]),
        solid_mm=_first(found["solid"]),
        volume_mm3=volume,
        previous_mm=_first(found["previous"]),
        is_bound=is_bound or (plural and bool(current)),
    )


def _is_an_aneurysm(tags: Tags) -> bool:
    return any(t.value == "aneurysm" and "pseudo" not in t.text for t in tags.of("finding"))


def _diameters(text: str, size: Tag, axes: list[float]) -> list[float]:
    """An aneurysm is judged by how wide it is. Of three axes, one that stands out is its length."""
    if max(axes) < _SHORTEST_TUBE_MM or is_range(size.value):
        return axes
    if cue("length-after").match(text, size.end):
        return axes[:-1]
    *_, second, longest = sorted(axes)
    return (
        [axis for axis in axes if axis != longest] if axes[2:] and longest > _OUT_OF_ROUND * second else axes
    )


def _is_no_diameter(text: str, size: Tag, roles: dict[Tag, str]) -> bool:
    """Whether it is an aneurysm's neck or length."""
    if _is_named(text, size, "neck"):
        return True
    length, *others = lengths_mm(size.value)
    is_long = length >= _SHORTEST_TUBE_MM or list(roles.values())[-1:] == ["other"]
    return is_long and (not others or is_range(size.value)) and _is_named(text, size, "length")


def _only_and(text: str, first: Tag, second: Tag) -> bool:
    between = text[first.end : second.start].strip(" ,")
    return not between or is_a(between.lower(), "bare-and")


def _is_named(text: str, size: Tag, name: str) -> bool:
    """Whether the axis is named beside the size. In "20 mm, short axis 9 mm" it is the second size's."""
    before = cue(f"{name}-before").search(text, max(0, size.start - _REACH), size.start)
    return bool(before or cue(f"{name}-after").match(text, size.end))


def _volume(text: str, tags: Tags) -> float | None:
    for volume in tags.of("volume"):
        lead = text[max(tags[0].start, volume.start - _REACH) : volume.start]
        rest = text[volume.end : tags[-1].end]
        is_moved = cue("no-volume-before").search(lead) or cue("no-volume-after").match(rest)
        if not (is_moved or is_past(lead, rest)):
            return volume_mm3(volume.value)
    return None


def _first(sizes: list[list[float]]) -> float | None:
    return max(sizes[0]) if sizes else None


def size_roles(text: str, tags: Tags) -> dict[Tag, str]:
    """Each size as current, axis (one more of it), previous, solid, mean, or other (a wall, a distance)."""
    roles: dict[Tag, str] = {}
    cursor, part = 0, None
    for size in tags.of("size"):
        lead = tags.within(cursor, size.start)
        if roles and lead and lead[0].is_a("today"):
            lead = Tags(lead[1:])  # "7 mm today and 5 mm before": it dates the size that it follows
        part = _part_measured(size, lead, tags) or (part if _goes_on(lead) else None)
        if (
            _is_not_a_size(text, size, tags)
            or _is_of_the_organ(size, tags)
            or _is_the_change(text, size, tags)
            or (_is_an_aneurysm(tags) and _is_no_diameter(text, size, roles))
        ):
            role = "other"
        elif _is_previous(text, size, lead, tags, roles):
            # After a component's size, the first "previously" is still the whole finding's.
            is_of_whole = "current" in roles.values() and "previous" not in roles.values()
            role = "previous" if part is None or (is_of_whole and lead.has("time", "previous")) else "other"
        else:
            part = None if part == "detail" and _is_an_avid_wall(tags) else part
            role = "other" if part == "detail" else part or "current"
        is_update = (
            lead.has("time", "now")
            or lead.before(size, 2).has("time", "to")
            or lead.before(size, 4).has("same", "evolution")
            or tags.after(size, 0).has("time", "now")
        )
        if role == "current" and set(roles.values()) - {"other"} and lead.has_a("containing"):
            role = "other"  # what lies inside it
        if role == "current" and "current" in roles.values() and _is_the_solid_part(size, tags):
            role = "solid"
        if role == "solid" and tags.before(size, 1).has("bound", "threshold"):
            role = "other"  # a limit that advice sets
        turn = next(reversed(lead.of("conjunction", "and", "comma")), None)
        is_another = turn is not None and bool(lead.past(turn).among("organ", "level"))
        if role == "current" and is_update and not lead.has("bound") and not is_another:
            # "The 7 mm nodule is now 12 mm": what came first is history.
            roles = {earlier: "previous" if was == "current" else was for earlier, was in roles.items()}
        if role == "current" and roles and _is_the_nouns_own(size, lead, tags):
            roles = {earlier: "other" if was == "current" else was for earlier, was in roles.items()}
        if role == "current" and roles and lead.before(size, 1).has_a("retake"):
            roles[list(roles)[-1]] = "other"  # "8 mm, correction, 11 mm"
        if role == "current" and roles and _is_another_axis(text, list(roles.items())[-1], size, lead):
            role = "axis"
        roles[size] = role
        cursor = size.end
    return roles


def _is_the_nouns_own(size: Tag, lead: Tags, tags: Tags) -> bool:
    """In "a 4 mm neck within a 7 cm hematoma", the sizes before "a 7 cm" are of something else."""
    noun = tags.first("finding")
    is_listed = lead.has("conjunction", "and", "or", "comma") and not lead.has("except")
    return (
        noun is not None
        and bool(noun.text)
        and noun in tags.after(size, 3)
        and lead.before(size, 0).has("article", "a")
        and not is_listed
    )


def _is_an_avid_wall(tags: Tags) -> bool:
    """Uptake has no size but that of the thickening which takes it up."""
    return [t.value for t in tags.of("finding")][:2] in (
        ["uptake", "thickening"],
        ["uptake", "wall thickening"],
    )


def _is_the_solid_part(size: Tag, tags: Tags) -> bool:
    """As in "part-solid nodule, 16 mm, solid 5 mm"."""
    is_bare = tags.before(size, 0).has("density", "solid") and not tags.after(size, 2).has("finding")
    return is_bare and tags.has("density", "part-solid")


def _is_another_axis(text: str, earlier: tuple[Tag, str], size: Tag, lead: Tags) -> bool:
    """As in "36 x 31 mm and 45 mm long". Two short axes, or "9 mm and 7 mm in short axis", are two nodes."""
    before, role = earlier
    if role not in ("current", "axis") or lead.among("finding", "organ", "side", "level", "zone", "article"):
        return False
    if _is_named(text, size, "short-axis"):
        return not (_only_and(text, before, size) or _is_named(text, before, "short-axis"))
    return _is_named(text, size, "axis")


def _is_not_a_size(text: str, size: Tag, tags: Tags) -> bool:
    """A pneumothorax and a shift of the midline are measured as distances."""
    if any(t.is_a("shift") for t in tags.of("finding")) and not tags.has("trend"):
        return False
    lead = text, max(0, size.start - _REACH), size.start
    is_distance = cue("distance-after").match(text, size.end) and not (
        tags.has("finding", "pneumothorax") or cue("width-before").search(*lead)
    )
    return bool(
        is_distance or cue("no-size-after").match(text, size.end) or cue("no-size-before").search(*lead)
    )


def _is_the_change(text: str, size: Tag, tags: Tags) -> bool:
    """Whether it is how much the size changed: "it has grown 3 mm", "down 16 mm to 22 mm"."""
    after = tags.after(size, 1)
    is_bare = tags.before(size, 0).has("trend", "better", "worse") or text.endswith(
        (" down ", " up "), 0, size.start
    )
    if is_bare and after.has("time", "to") and after.has("size"):
        return True
    trend = tags.before(size, 1).first("trend")
    if trend is None or trend.value not in ("worse", "better") or tags.after(size, 3).has("finding"):
        return False
    if trend.gap(size):  # "an increase of 2 mm"
        return text.endswith(" of ", 0, size.start) and tags.before(trend, 0).has("article", "a")
    is_a_verb = trend.is_a("moved-by") or tags.before(trend, 0).has_a("perfect")
    return is_a_verb and not trend.text.endswith(("to", "from", "at"))


def _is_of_the_organ(size: Tag, tags: Tags) -> bool:
    """As in "the kidney measures 11 cm and contains a cyst"."""
    if not tags.after(size, 2).has_a("containing"):
        return False
    before = tags.up_to(size)
    is_a_lesions = any(found.text for found in before.of("finding"))
    return before.has("organ") and not is_a_lesions and tags.past(size).has("finding")


def _goes_on(lead: Tags) -> bool:
    """Whether the next size is of the same part, as in "the wall is 3 mm, previously 2 mm"."""
    return (
        lead.has("time")
        and not lead.among("finding", "article")
        and not lead.has("conjunction", "stop", "and")
    )


def _part_measured(size: Tag, lead: Tags, tags: Tags) -> str | None:
    following = tags.after(size, 2)
    part = following.first("part")
    if (
        part
        and part.value != "uptake"
        and not (part.value == "mean" and _opens_with_a_size(tags.after(part, 1)))
        and not following.up_to(part).among("conjunction", "finding", "bracket")
        and not (
            part.value == "detail"
            and following.up_to(part).among("organ", "segment")
            and not lead.has("conjunction", "with")
        )
    ):
        return part.value
    walls = [
        t
        for t in lead.of("finding")
        if lead.before(t, 1).has("part", "detail") and tags.up_to(t).has("finding")
    ]
    part = Tags(reversed(lead.without(walls))).first(
        "part", "finding"
    )  # "a cyst with wall thickening of 4 mm"
    if part is None or part.kind != "part" or part.value == "uptake" or part.gap(size) > 7:
        return None
    between = lead.past(part)
    if between.has("relative") and part.gap(between.of("relative")[0]) <= 1:
        return part.value  # "a solid component, which measures"
    is_cut_off = between.has("conjunction", "comma", "and") and (
        not between.has("time") or (between[0].is_a("bare-and") and between[0].gap(part) == 0)
    )  # "it has a thin wall and now measures"
    return None if is_cut_off or between.among("side", "unit") or part.is_a("halo") else part.value


def _opens_with_a_size(tags: Tags) -> bool:
    return bool(tags) and tags[0].kind == "size"


def _is_previous(text: str, size: Tag, lead: Tags, tags: Tags, roles: dict[Tag, str]) -> bool:
    cues = lead.of("time")
    if tags.after(size, 0).has_a("today") or (
        cues and cues[-1].value != "previous" and cues[-1].gap(size) <= 3
    ):
        return False
    has_current = bool({"current", "mean", "solid"} & set(roles.values()))
    is_last = size is tags.of("size")[-1]
    is_dated = _THEN.match(text, size.end) is not None
    if is_dated and tags.past(size).has("trend", "worse", "better"):
        return True  # "it measured 9 mm on the prior, and is larger today"
    for time in reversed(cues.of("time", "previous")):
        between = lead.past(time)
        is_weak = time.is_a("weak-past") and not (has_current and time.gap(size) <= 1)
        if is_weak or (
            time.is_a("origin") and (between.has("article") or (between.has("date") and not has_current))
        ):
            continue
        if (
            between.has("trend", "stable", "still")
            or between.has("conjunction", "there")
            or between.has("bound")
            or (between.has_a("comma") and is_last and not roles)  # "larger since last time, 14 cm"
            or (between.has("article", "a") and tags.past(size).has("trend", "new") and not roles)
            or (between.has_a("colon") and between.has("pronoun"))  # "two not seen before: one of 9 mm"
        ):
            break
        if time.is_a("past-tense") and not has_current:
            return not is_last  # "the previously seen 5 mm nodule is unchanged" is still 5 mm
        if time.gap(size) <= 2 or (has_current and time.gap(size) <= 8 and not between.has("finding")):
            return True
    if has_current and [t.kind for t in lead if not t.is_a("colon")] == ["bracket", "date"]:
        return True  # "53 mm (March: 44 mm)"
    is_bracketed = lead.before(size, 0).has("bracket", "open")  # "the nodule (14 mm at baseline) is faint"
    if is_dated and (has_current or not is_last or is_bracketed):
        return True
    following = tags.after(size, 4).up_to(tags.past(size).first("conjunction", "size", "trend", "finding"))
    dates = following.among("date") + following.of("time", "previous")
    has_a_date = any(not tags.after(t, 0).has("size") for t in dates)  # not "18 mm (was 31 mm)"
    if has_current and has_a_date and not lead.among("finding", "side", "level", "segment"):
        return True  # "53 mm (44 mm in March)"
    return bool(roles) and _echoes(text, list(roles.items())[-1], size, lead)


def _echoes(text: str, earlier: tuple[Tag, str], size: Tag, lead: Tags) -> bool:
    """The last size of "previously 4 mm and 3 mm", or of "12 mm (18 mm)", needs no cue of its own."""
    before, role = earlier
    if role == "previous":
        return lead.has("conjunction", "and") and len(lead) <= 3 and not lead.among("verb", "bracket")
    is_bracketed = text[before.end : size.start].strip() in ("(", "[") and text.startswith(
        (")", "]"), size.end
    )
    now, then = lengths_mm(before.value), lengths_mm(size.value)
    return (
        role == "current"
        and is_bracketed
        and len(now) == len(then)
        and unit_of(before.value) == unit_of(size.value)
    )
