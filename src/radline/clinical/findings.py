"""Turns mentions into findings, and reads a whole report."""

import re

from radline.clinical.addenda import apply_addenda
from radline.clinical.discourse import Discourse
from radline.clinical.kinship import describes, family, has_habit, is_vague
from radline.clinical.lexicon import concepts
from radline.clinical.measurements import read_measurement
from radline.clinical.mentions import Mention
from radline.clinical.organs import CHEST, UNSURE
from radline.clinical.places import PLACE_KINDS, on_side, read_place
from radline.clinical.quantities import image_position
from radline.clinical.recommendations import read_recommendations
from radline.clinical.sections import read_passages
from radline.clinical.tags import Tag, Tags
from radline.clinical.trends import read_change
from radline.domain.findings import Finding, Place, Reading, Side, Site
from radline.domain.reports import Report, Span

_PLURAL = re.compile(r"(?<![isu])s$|ae$|foci$|ata$|nodularity$|metastatic disease$")
_LOOSE_START = re.compile(r"(?:[\s,;:.)\"]|(?:and|with|but)\b)*+", re.IGNORECASE)
_LOOSE_END = ' \t\n,;:("'
_PLAINER = {
    "fluid": "pleural effusion",
    "thickening": "pleural thickening",
    "radiation effect": "radiation change",
    "heart failure": "pulmonary edema",
}
_DENSITIES = ("part-solid", "calcified", "ground-glass", "subsolid", "solid")
_BOTH_SIDES: tuple[Side, Side] = ("right", "left")


def read_report(report: Report) -> Reading:
    """The findings of the lungs, airways and pleura, and the recommendations."""
    passages = read_passages(report.text)
    discourse = Discourse(report.text)
    for passage in passages:
        discourse.read(passage)
    stated, denied = [], []
    for mention in discourse.mentions:
        if mention.organ in (*CHEST, UNSURE) and not mention.denied:
            stated += to_findings(report, mention)
        elif mention.section == "addendum" and mention.denied:
            denied += to_findings(report, mention)
    addenda = "\n".join(
        report.text[p.sentence.start : p.sentence.end] for p in passages if p.section == "addendum"
    )
    return Reading(
        findings=tuple(apply_addenda(addenda, stated, denied) if addenda else stated),
        recommendations=tuple(read_recommendations(report, passages)),
    )


def to_findings(report: Report, mention: Mention) -> list[Finding]:
    """One finding, or one a side for what cannot cross the midline."""
    tags, span = mention.tags, _trimmed(report.text, mention.start, mention.end)
    finding_text = report.text[span.start : span.end]
    names = _concepts(mention)
    is_focal = has_habit("focal", map(family, names)) or is_vague(names[0])
    plural = not mention.is_one and _is_plural(mention)
    measurement = read_measurement(report.text, tags, plural)
    change = read_change(tags, measurement)
    if change is None and any(h.value == "aeration" and h.text.startswith("re") for h in mention.heads):
        change = "better" if tags.has("partly") or tags.has("same", "evolution") else "resolved"
    if change is None and family(names[0]) == "surgery" and finding_text.lower().startswith("interval"):
        change = "new"
    if change == "resolved":
        measurement = None
    if names == ("aeration",) and change is None:
        return []
    place = _place(mention)
    if plural and place.side is None and has_habit("sided", [family(names[0])]):
        place = Place(sites=(Site(side="both"),))
    density = _density(tags) if is_focal else None
    series, image = next((image_position(t.value) for t in tags.of("image")), (None, None))
    finding = Finding(
        report_id=report.report_id,
        text=finding_text,
        evidence=(span,),
        type=_type(mention, names, density),
        size_mm=measurement.largest_mm if measurement else None,
        change=change,
        uncertain=_is_hedged(mention),
        section=mention.section,
        organ="lung" if mention.organ == UNSURE else mention.organ,
        concepts=names,
        place=place,
        measurement=measurement,
        density=density,
        traits=tuple(sorted({t.value for t in tags.of("trait")})),
        series=series,
        image=image,
        plural=plural,
        count=next((int(t.value) for t in tags.of("count") if t.first < mention.heads[0].first), None),
        needs_row=mention.needs_row
        or mention.organ == UNSURE
        or names == ("aeration",)
        or _is_only_a_diagnosis(names, place),
    )
    return _each_content(finding)


def _is_only_a_diagnosis(names: tuple[str, ...], place: Place) -> bool:
    return names[0] in ("infection", "tumor") and not place.sites


def _each_content(finding: Finding) -> list[Finding]:
    """A hydropneumothorax is air and fluid, which go their own ways."""
    concept = concepts().get(finding.concepts[0])
    if concept is None or concept.also is None:
        return [finding]
    fluid = {
        "type": "pleural effusion",
        "concepts": ("pleural effusion",),
        "size_mm": None,
        "measurement": None,
    }
    return [finding, finding.model_copy(update=fluid)]


def _trimmed(text: str, start: int, end: int) -> Span:
    loose = _LOOSE_START.match(text, start, end)
    start = loose.end() if loose and loose.end() < end else start
    kept = text[start:end].rstrip(_LOOSE_END)
    kept = kept[:-4] if kept[-4:].lower().split() == ["and"] else kept
    return Span(start=start, end=start + len(kept.rstrip(_LOOSE_END)))


def _concepts(mention: Mention) -> tuple[str, ...]:
    names = [
        head.value
        for head in mention.heads
        if not _only_qualifies(head, mention) and family(head.value) != "other"
    ]
    names = names or [mention.heads[0].value]
    if len(set(names)) > 1 and "aeration" in names:
        names = [name for name in names if name != "aeration"]
    if (
        (mention.organ == "pleura"
        and mention.tags.has("chest", "pleura")
        and not mention.tags.among("level", "size"))
        or names[0] in ("thickening", "pleural thickening", "pleural tumor")
    ):
        names = [
            "pleural tumor"
            if family(name) in ("nodule", "micronodules") and name != "calcification"
            else name
            for name in names
        ]
    causes = [name for name in names[1:] if name in concepts() and concepts()[name].organ == "cause"]
    names = [name for name in names if name not in causes or describes(names[0], name)]
    names = [_PLAINER.get(name, name) for name in names if name != "thickening" or name == names[0]]
    return tuple(dict.fromkeys(names))


def _only_qualifies(head: Tag, mention: Mention) -> bool:
    """ "Ground-glass" before "nodule" gives a density, and "blunting" only shows an effusion."""
    following = mention.heads.after(head, 3)
    is_adjective = head.value == "ground-glass opacity" and head.text.endswith("glass")
    return is_adjective and any(family(h.value) == "nodule" and h not in mention.diagnoses for h in following)


def _is_plural(mention: Mention) -> bool:
    seen = [
        head for head in mention.heads if head not in mention.diagnoses and not _only_qualifies(head, mention)
    ]
    head = (seen or mention.heads)[0]
    is_each = any(t.text in ("either", "each") for t in mention.tags.before(head, 4))
    return is_each or _PLURAL.search(head.text) is not None or (not head.text and not mention.is_one)


def _density(tags: Tags) -> str | None:
    now = next(reversed(tags.of("time", "now")), None)
    current = tags.within(now.start, tags[-1].end).of("density") if now else Tags()
    found = {t.value for t in current or tags.of("density")}
    if tags.has("part", "solid") or {"solid", "ground-glass"} <= found:
        return "part-solid"
    return next((density for density in _DENSITIES if density in found), None)


def _place(mention: Mention) -> Place:
    own = read_place(mention.tags)
    if own.side and any(site.level for site in own.sites):
        return own
    marks = mention.landmarks.among(*PLACE_KINDS)
    if not mention.landmarks.has("finding"):
        marks = marks.of("side")  # a rib or the heart gives a side, and no more
    for extra in (mention.borrowed, marks):
        other = read_place(extra)
        if other.sites and not own.sites:
            return Place(sites=other.sites, segment=own.segment or other.segment)
        if other.side in _BOTH_SIDES and own.side is None:
            return on_side(own, other.side or "both")
    return own


def _is_hedged(mention: Mention) -> bool:
    """Doubt about whether it is there, as against doubt about what it is."""
    head = mention.heads[0]
    limit = mention.diagnoses[0].start if mention.diagnoses else mention.end
    hedges = mention.tags.within(0, limit).of("hedge")
    return any(t.start < head.start or (not mention.diagnoses and "excl" in t.text) for t in hedges)


def _type(mention: Mention, names: tuple[str, ...], density: str | None) -> str:
    diagnosed = {head.value for head in mention.diagnoses} - {mention.heads[0].value}
    seen = [name for name in names if name not in diagnosed] or [names[0]]
    taken_for = [name for name in names if name not in seen and name not in ("tumor", "infection")]
    has_or = any(
        mention.tags.before(head, 1).has("joint", "or") for head in mention.heads[1:] if head.value in seen
    )
    if len(seen) > 1 and not has_or:
        seen = [name for name in seen if name not in ("lesion", "focus", "density", "thickening")] or seen[:1]
    label = (" or " if has_or else " and ").join(seen)
    if density and family(seen[0]) == "nodule" and not label.startswith("calcif"):
        label = f"{density} {label}"
    return f"{label} ({' or '.join(taken_for)})" if taken_for else label
