"""Turns a clause into a finding."""

import re

from radline.domain.findings import Finding, Measurement, Place, Site
from radline.domain.reports import Report, Span
from radline.nlp.kinds import concepts_of, density_of, is_elsewhere, is_plural, type_of
from radline.nlp.measurements import read_measurement
from radline.nlp.organs import UNSURE, named_organ
from radline.nlp.places import PLACE_KINDS, on_side, opposite, read_place
from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.quantities import image_position
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.trends import is_hedged, is_only_planned, is_relative, read_change, read_change_elsewhere
from radline.nlp.words.anatomy import has_sides, innermost, upper_limit_mm
from radline.nlp.words.kinship import family, has_habit, is_vague
from radline.nlp.words.lexicon import concepts

_LOOSE_START = re.compile(r"(?:[\s,;:.)\"|]|(?:and|with|but)\b)*+", re.IGNORECASE)
_LOOSE_END = ' \t\n,;:("|'
_NEVER_ALONE = ("aeration", "soft tissue")
_NUMBERED = re.compile(
    r"\b(?:nodule|lesion|observation|target|mass|cyst|fibroid) ?#?((?<=#)\d\d|\d|[A-E](?=:))"
    r"\b(?!\s?(?:[.,]\d|[mc]m|x))"
    r"|^[\s*-]{0,4}([RF]\d)\b",
    re.IGNORECASE | re.MULTILINE,
)
_LARGE_ORGANS, _SMALLEST_ORGAN_MM = ("spleen", "liver"), 30
_DIAGNOSES = ("infection", "tumor", "post-treatment change")


def to_findings(report: Report, clause: Clause) -> list[Finding]:
    """One finding, or two for what is both air and fluid."""
    tags, span = clause.tags, _trimmed(report.text, clause.start, max(clause.end, clause.quoted_to or 0))
    names, plural = concepts_of(clause), is_plural(clause)
    measurement = None if clause.organ == "device" else read_measurement(report.text, tags, plural)
    change = (
        read_change_elsewhere(report.text, clause, measurement)
        if is_elsewhere(clause)
        else read_change(tags, measurement)
    )
    if span.start == span.end or (names == ("aeration",) and change is None):
        return []
    is_called_normal = is_elsewhere(clause) and _is_called_normal(clause, names)
    if is_called_normal and names == ("lymph node",) and tags.has("time", "now"):
        change = "better" if measurement else "resolved"  # "the node is now normal"
    elif is_called_normal or is_only_planned(report.text, clause):
        return []
    if change == "new" and clause.landmarks.has("time") and not tags.has("trait", "called-new"):
        change = "worse"  # "at the site of the former nodule there is now a cavity"
    if measurement and measurement.axes_mm and not any(measurement.axes_mm):
        change = "resolved"  # a table's "0 mm"
    measurement = None if change == "resolved" else measurement
    place = _place_elsewhere(clause) if is_elsewhere(clause) else _place(clause)
    if plural and place.side is None and has_habit("sided", [family(names[0])]):
        place = Place(sites=(Site(side="both"),))
    if is_elsewhere(clause) and not place.structures[1:] and not measurement:
        plural |= place.side == "both" or (names[0] == "lymphadenopathy" and not place.structures)
    density = density_of(tags) if has_habit("focal", map(family, names)) or is_vague(names[0]) else None
    series, image = next((image_position(t.value) for t in tags.of("image")), (None, None))
    is_allusion = (len(names) == 1 and names[0] in _NEVER_ALONE) or (
        names[0] in _DIAGNOSES and not place.sites and not is_elsewhere(clause)
    )
    if names == ("effusion",) and clause.organ == "peritoneum" and measurement and measurement.axes_mm[1:]:
        names = ("collection",)  # free fluid has no shape to measure
    traits = {*(t.value for t in tags.of("trait")), *_numbers(report.text, clause)}
    if change and is_relative(tags):
        traits.add("relative")
    if names[0] == "measurement":
        names, is_normal = _what_is_measured(clause, place, measurement)
        is_allusion = names == ("measurement",)
        traits |= {"unknown"} if is_normal and _is_too_small(clause, place, measurement) else set()
        traits |= {"normal-size"} if is_normal and "unknown" not in traits else set()
    finding = Finding(
        report_id=report.report_id,
        text=report.text[span.start : span.end],
        evidence=(span,),
        type=names[0] if clause.head.value == "measurement" else type_of(clause, names, density),
        size_mm=measurement.largest_mm if measurement else None,
        change=change,
        is_change_hedged=is_hedged(change, tags),
        uncertain=_is_hedged(clause),
        section=clause.section,
        organ="lung" if clause.organ == UNSURE else clause.organ,
        is_organ_guessed=clause.is_organ_guessed or clause.organ == UNSURE,
        is_placeless=clause.is_placeless,
        concepts=names,
        place=place,
        measurement=measurement,
        density=density,
        traits=tuple(sorted(traits)),
        series=series,
        image=image,
        plural=plural,
        count=next((int(t.value) for t in tags.up_to(clause.head).of("count")), None),
        needs_row=clause.needs_row or clause.organ == UNSURE or is_allusion,
    )
    if also := names[0] in concepts() and concepts()[names[0]].also:
        content = {"type": also, "concepts": (also,), "size_mm": None, "measurement": None}
        return [finding, finding.model_copy(update=content)]
    return [finding]


def _is_called_normal(clause: Clause, names: tuple[str, ...]) -> bool:
    """As in "unremarkable axillary nodes" and "the density of the pancreas is normal"."""
    tags, head = clause.tags, clause.head
    is_normal = any(not t.is_a("harmless") for t in tags.of("normal"))
    if not is_normal or not all(is_vague(name) or name == "lymph node" for name in names):
        return False
    after, normal = tags.past(head), tags.before(head, 2).first("normal")
    if normal and all(t.kind in ("organ", "side") for t in tags.within(normal.end, head.start)):
        return not tags.has("size")
    return after.up_to(after.first("conjunction", "size")).has("normal")


def to_denial(report: Report, clause: Clause) -> Finding:
    """Only what and where, since most sentences are denials and few of them matter."""
    concept = concepts_of(clause)[0]
    return Finding(
        report_id=report.report_id,
        text=report.text[clause.start : clause.end],
        evidence=(Span(start=clause.start, end=clause.end),),
        type=concept,
        concepts=(concept,),
        organ=clause.organ,
        place=_place_elsewhere(clause) if is_elsewhere(clause) else read_place(clause.tags),
    )


def _what_is_measured(
    clause: Clause, place: Place, measurement: Measurement | None
) -> tuple[tuple[str, ...], bool]:
    """For "spleen 17 cm" and "segment II, 9 mm": the concept, and whether the size is a normal one."""
    size, limit = measurement and measurement.largest_mm, upper_limit_mm(clause.organ, place.structures)
    is_called_large = any(t.is_a("state") for t in clause.tags.of("trend", "worse"))
    if size and limit is not None and (size > limit or is_called_large) and not clause.is_organ_guessed:
        return ("enlargement",), False
    if size and limit is None and (place.structures or clause.tags.has("organ")):
        return ("lesion",), False
    return ("measurement",), bool(size and limit is not None and size <= limit)


def _is_too_small(clause: Clause, place: Place, measurement: Measurement | None) -> bool:
    """No spleen or liver is 12 mm, so that is the size of something in it or beside it."""
    size = measurement and measurement.largest_mm
    is_whole = clause.organ in _LARGE_ORGANS and not place.structures and not clause.tags.has("part")
    return bool(size and is_whole and size < _SMALLEST_ORGAN_MM)


def _numbers(text: str, clause: Clause) -> list[str]:
    """Reports number the lesions that they follow: "nodule 2", "R1"."""
    found = (
        _NUMBERED.search(text, max(0, clause.start - 16), clause.head.end + 8)
        if is_elsewhere(clause)
        else None
    )
    return [f"no. {(found[1] or found[2]).upper()}"] if found else []


def _trimmed(text: str, start: int, end: int) -> Span:
    loose = _LOOSE_START.match(text, start, end)
    start = loose.end() if loose and loose.end() < end else start
    kept = text[start:end].rstrip(_LOOSE_END)
    kept = kept[:-4] if kept[-4:].lower().split() == ["and"] else kept
    return Span(start=start, end=start + len(kept.rstrip(_LOOSE_END)))


def _place_elsewhere(clause: Clause) -> Place:
    structures = innermost(t.value for t in clause.structures)
    if not has_sides(clause.organ, structures):
        return Place(structures=structures)
    later = clause.tags.past(clause.head)
    tags = clause.tags.up_to(later.without(later.of("landmark", "inside")).first("landmark", "emphasis"))
    if clause.organ == "device":
        tags = tags.up_to(tags.past(clause.heads[-1]).first("verb", "conjunction", "organ", "chest"))
        tags = tags.without(
            t
            for t in tags.of("side", "both")
            if t.start >= clause.head.end or tags.after(t, 0).has("article")
        )  # "tube and line both removed"
    own = Tags(t for t in tags.of("side") if not _opens_a_pair(t, clause))
    if not own and clause.organ != "device" and named_organ(clause.landmarks) == clause.organ:
        own = clause.landmarks.of("side")  # "a mass involving the right kidney"
    sides = {t.value for t in own or clause.borrowed.of("side")}
    if clause.is_one and len(sides - {"both"}) == 1:
        sides -= {"both"}  # "bilateral masses, 9 cm on the right"
    side = "both" if len(sides) > 1 else next(iter(sides), None)
    return Place(sites=[{"side": side}] if side else (), structures=structures)


def _opens_a_pair(side: Tag, clause: Clause) -> bool:
    """As "both" does in "on both T1 and T2", where it names no side."""
    conjunction = next(iter(clause.tags.after(side, 3).of("conjunction", "and")), None)
    if conjunction is None or not side.is_a("bare-both") or side.gap(conjunction) == 0:
        return False
    between = Tags([*clause.tags, *clause.structures]).within(side.end, conjunction.start)
    return not between.among("organ", "structure", "finding", "side", "unit", "zone")


def _own_place(clause: Clause) -> Place:
    """In "the right lung is clear, but there is a nodule on the left", only the second side counts."""
    tags = clause.tags
    turn = next(reversed(tags.up_to(clause.head).of("conjunction")), None)
    lead = tags.up_to(turn) if turn else Tags()
    if turn and lead.has("normal") and lead.has("side"):
        rest = tags.past(lead.of("normal")[-1])
        if rest.has("side"):
            return read_place(rest)
        if rest.has("trait", "contralateral"):
            return read_place(Tags([*opposite(lead.of("side")), *rest]))
    return read_place(tags)


def _place(clause: Clause) -> Place:
    own = _own_place(clause)
    sides = {t.value for t in clause.tags.of("side")} - {"both"}
    is_one = clause.is_one or (
        clause.tags.up_to(clause.head).has("article", "a")
        and not (is_plural(clause) or clause.tags.has("trait", "many", "larger"))
    )
    if own.side == "both" and is_one and len(sides) == 1 and clause.tags.has("size"):
        lobes = read_place(clause.tags.without(clause.tags.of("side")))  # "in both apices, 9 mm on the right"
        own = on_side(lobes, "left" if "left" in sides else "right")
    if own.side and any(site.level for site in own.sites):
        return own
    marks = clause.landmarks.among(*PLACE_KINDS)
    if not clause.landmarks.has("finding"):
        marks = marks.of("side")  # a rib or the heart gives a side, and no more
    for other in map(read_place, (clause.borrowed, marks)):
        is_a_segment = own.side is None and any(site.is_lobe for site in other.sites) and bool(own.segment)
        if other.sites and (not own.sites or (is_a_segment and not any(site.is_lobe for site in own.sites))):
            return Place(sites=other.sites, segment=own.segment or other.segment)
        if other.side in ("left", "right") and own.side is None:
            return on_side(own, other.side)
    return own


def _is_hedged(clause: Clause) -> bool:
    """Whether the report doubts that it is there. Doubt about what it is does not count."""
    hedges = clause.tags.of("hedge")
    return bool(hedges.up_to(clause.head)) or (not clause.diagnoses and hedges.has_a("not-excluded"))
