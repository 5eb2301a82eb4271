"""Tells a finding's current size from previous sizes, components and distances."""

import re

from radline.clinical.quantities import is_range, lengths_mm, volume_mm3
from radline.clinical.tags import Tag, Tags
from radline.domain.findings import Measurement

_DISTANCE = re.compile(
    r"\s{0,3}(?:(?:from|of)\s(?:the\s)?(?:\w{1,12}\s){0,2}(?:pleura|carina|hil|fissure|chest wall|skin|margin)"
    r"|above|below|away|deep to|(?:dist|proxim|later|medi)al to|(?:super|infer|anter|poster)ior to"
    r"|(?:of\s)?(?:growth|increase|decrease)|larger|smaller|bigger|(?:thick\s)?(?:slices?|sections?))\b",
    re.IGNORECASE,
)
_DIFFERENCE = re.compile(r"\b(?:by|within)\s(?:about\s|approximately\s|only\s)?$", re.IGNORECASE)
_THEN = re.compile(
    r"[\s,]{0,3}(?:previously(?!\s?,?\s?(?:measur|\d|was))|before|yesterday|last\s|at\sbaseline|earlier|initially"
    r"|(?:on|in|at)\s(?:the\s)?(?:prior|previous|last|baseline|earlier|\d{4}|\d\d?/\d))",
    re.IGNORECASE,
)
_COLUMN_GAP = re.compile(r"[ \t|]{2,40}|\t")
_NEWEST_FIRST = re.compile(
    r"(?:current|today|now)[^\n.]{0,20}(?: {2}|[\t|])\s{0,20}(?:prior|previous|baseline|last)", re.IGNORECASE
)
_WEAK_CUES = ("than", "before", "baseline", "ago")


def size_roles(text: str, tags: Tags) -> dict[Tag, str]:
    """Each size as current, previous, solid, mean, or other (a wall, a distance, a difference)."""
    roles: dict[Tag, str] = {}
    cursor, in_part = 0, None
    for size in tags.of("size"):
        lead = tags.within(cursor, size.start)
        in_part = _part_measured(size, lead, tags) or (in_part if _continues(lead) else None)
        is_last = size is tags.of("size")[-1]
        if (
            (_DISTANCE.match(text, size.end)
            and not tags.has("finding", "pneumothorax"))
            or _DIFFERENCE.search(text, max(0, size.start - 24), size.start)
        ):
            role = "other"
        elif _is_previous(text, size, lead, roles, is_last):
            role = (
                "other"
                if (in_part and "previous" in roles.values()) or (in_part and "current" not in roles.values())
                else "previous"
            )
            role = "other" if in_part and in_part != "mean" and not lead.has("time", "previous") else role
        else:
            role = {"detail": "other", None: "current"}.get(in_part, in_part or "current")
        if role == "current" and (lead.has("time", "now") or lead.before(size, 2).has("time", "to")):
            # "The 7 mm nodule is now 12 mm": what came first is history.
            roles |= {
                earlier: "previous"
                for earlier, was in roles.items()
                if was == "current" and not lead.has("bound")
            }
        if role == "current" and roles and _COLUMN_GAP.fullmatch(text, cursor, size.start):
            if _current_column_is_first(text, size.start):
                role = "previous"
            else:
                roles = dict.fromkeys(roles, "other") | {list(roles)[-1]: "previous"}
        roles[size] = role
        cursor = size.end
    return roles


def _current_column_is_first(text: str, row: int) -> bool:
    """In a table of sizes the newest column is last, unless its header says otherwise."""
    return _NEWEST_FIRST.search(text, max(0, row - 600), row) is not None


def _continues(lead: Tags) -> bool:
    return not lead.among("finding", "article") and not lead.has("joint", "stop", "and") and lead.has("time")


def _part_measured(size: Tag, lead: Tags, tags: Tags) -> str | None:
    following = tags.after(size, 2)
    for part in following.of("part"):
        if not following.within(0, part.start).among("joint", "finding", "bracket") and part.text not in (
            "uptake",
            "activity",
        ):
            return part.value
    part = next((t for t in reversed(lead) if t.kind in ("part", "finding")), None)
    if (
        part
        and part.kind == "part"
        and part.gap(size) <= 7
        and not part.text.startswith(("suv", "upt", "avid", "act", "meta"))
    ):
        trailing = lead.within(part.end, size.start)
        is_cut_off = (
            (trailing.has("joint", "comma", "and")
            and not trailing.has("time"))
            or trailing.among(*("side", "unit"))
        )
        return None if is_cut_off or "halo" in part.text else part.value
    return None


def _is_previous(text: str, size: Tag, lead: Tags, roles: dict[Tag, str], is_last: bool) -> bool:
    cues = lead.of("time")
    if cues and cues[-1].value != "previous" and cues[-1].gap(size) <= 3:
        return False
    has_current = any(role in ("current", "mean", "solid") for role in roles.values())
    for cue in reversed(cues.of("time", "previous")):
        between = lead.within(cue.end, size.start)
        if cue.text in _WEAK_CUES and not (has_current and cue.gap(size) <= 1):
            continue
        if between.has("trend", "stable", "still") or between.has("joint", "there") or between.has("bound"):
            break
        if cue.text.startswith(("previously ", "was", "were", "measured")) and not has_current:
            return not is_last  # "the previously seen 5 mm nodule is unchanged" is still 5 mm
        if cue.text == "from" and between.has("article"):
            continue
        if cue.gap(size) <= 2 or (has_current and cue.gap(size) <= 8 and not between.has("finding")):
            return True
    if _THEN.match(text, size.end) and (has_current or not is_last):
        return True
    return (
        bool(roles) and list(roles.values())[-1] == "previous" and lead.has("joint", "and") and len(lead) <= 3
    )


def read_measurement(text: str, tags: Tags, plural: bool) -> Measurement | None:
    roles = size_roles(text, tags)
    found: dict[str, list[list[float]]] = {
        "current": [],
        "previous": [],
        "mean": [],
        "solid": [],
        "other": [],
    }
    is_bound = False
    for size, role in roles.items():
        lengths = lengths_mm(size.value)
        if is_range(size.value):
            if role == "previous" and "to" in size.value and not plural:
                found["previous"].append(lengths[: len(lengths) // 2])  # "from 5 to 7 mm"
                role, lengths = "current", lengths[len(lengths) // 2 :]
            else:
                role = "current" if role == "previous" and not found["current"] else role
                lengths = lengths[len(lengths) // 2 :]
        found[role].append(lengths)
        is_bound |= role == "current" and tags.before(size, 1).has("bound", "threshold")
    volume = next((volume_mm3(t.value) for t in tags.of("volume")), None)
    if not (volume or any(found[role] for role in ("current", "previous", "mean", "solid"))):
        return None
    current = max(found["current"], key=max, default=[]) if plural else next(iter(found["current"]), [])
    return Measurement(
        axes_mm=tuple(current),
        mean_mm=_first(found["mean"]),
        solid_mm=_first(found["solid"]),
        volume_mm3=volume,
        previous_mm=_first(found["previous"]),
        is_bound=is_bound or (plural and bool(current)),
    )


def _first(sizes: list[list[float]]) -> float | None:
    return max(sizes[0]) if sizes else None
