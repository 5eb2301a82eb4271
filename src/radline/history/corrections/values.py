"""A finding with one value as a person gave it, and with what was derived from that value."""

import datetime
from typing import TypeVar

from radline.domain.findings import Change, Finding, Measurement, Place, Recommendation, Site
from radline.domain.reports import Report
from radline.nlp.phrases import phrase_tags, place_in
from radline.nlp.places import read_place
from radline.nlp.reading import read_report
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.text.tags import tag
from radline.nlp.trends import read_change
from radline.nlp.words.anatomy import is_paired
from radline.nlp.words.profiles import profiles, whole_organ

Said = TypeVar("Said", Finding, Recommendation)


def settled(said: Said, *values: str) -> Said:
    """A person has judged these values, or all of them, so they are no longer in dispute."""
    grades = (g for g in said.grades if not (g.of in values if values else g.grade == "disputed"))
    return said.model_copy(update={"grades": tuple(grades)})


def with_size(finding: Finding, size_mm: float | None, text: str) -> Finding:
    """A trend that only its sizes gave, as in "60 mm, previously 6 mm", is worked out again."""
    old, new, change = finding.measurement or Measurement(), None, finding.change
    if size_mm:
        new = Measurement(axes_mm=(size_mm,), solid_mm=old.solid_mm, previous_mm=old.previous_mm)
    if old.previous_mm and not finding.is_change_corrected:
        words = " ".join(text[span.start : span.end] for span in finding.evidence)
        tags = settle_negated_trends(phrase_tags(words))
        change = (
            read_change(tags, new, finding.organ)
            if read_change(tags, old, finding.organ) == change
            else change
        )
    return settled(finding, "size").model_copy(
        update={"size_mm": size_mm, "short_axis_mm": None, "measurement": new, "change": change}
    )


def with_change(finding: Finding, change: Change | None) -> Finding:
    traits = tuple(trait for trait in finding.traits if trait != "resected")
    return settled(finding, "trend").model_copy(
        update={"change": change, "traits": traits, "is_change_corrected": True, "is_change_hedged": False}
    )


def with_certainty(finding: Finding, uncertain: bool) -> Finding:
    changes = {"uncertain": uncertain, "is_certainty_corrected": True}
    return settled(finding, "certainty").model_copy(update=changes)


def with_type(finding: Finding, words: str) -> Finding:
    """With the density that the words give, or none. Only a part-solid lesion keeps a solid part."""
    read, size = typed_finding(words, whole_organ(finding.organ)) or finding, finding.measurement
    if size and read.density not in (None, "part-solid", "subsolid"):
        size = size.model_copy(update={"solid_mm": None})
    is_in_an_airway = (finding.organ, read.organ) == ("airway", "lung")
    return settled(finding, "type").model_copy(
        update={
            "type": words,
            "concepts": read.concepts,
            "density": read.density,
            "organ": finding.organ if is_in_an_airway else read.organ,
            "traits": tuple(sorted({*finding.traits, *read.traits})),
            "measurement": size,
            "is_type_corrected": True,
        }
    )


def typed_finding(words: str, organ: str) -> Finding | None:
    """What the engine reads in the words, under that organ's heading. None if it is of another organ."""
    text = f"{profiles()[organ].title}: {words}."
    report = Report(patient_id="-", report_id="-", date=datetime.date.min, text=text)
    return next((one for one in read_report(report).findings if whole_organ(one.organ) == organ), None)


def with_place(finding: Finding, organ: str, place: Place | None = None) -> Finding:
    """A lobe or a structure of the organ that it leaves means nothing in the new one."""
    if organ != whole_organ(finding.organ):
        finding = finding.model_copy(update={"organ": organ, "place": place_in(organ, finding.text)})
    if place:
        is_only_a_side = place == Place(sites=(Site(side=place.side),))
        place = _on_the_side_of(place, finding.place) if is_only_a_side else place
    return settled(finding, "organ", "side", "place").model_copy(
        update={"place": place or finding.place, "is_organ_guessed": False, "is_placeless": False}
    )


def typed_place(words: str, organ: str, known: Place) -> Place | None:
    """None when the words name no place in the organ. A bare side will do for a rib, once it is known."""
    if (place := place_in(organ, words)) != Place():
        return place
    side = read_place(tag(words)).side
    return Place(sites=(Site(side=side),)) if side and is_paired(organ, known.structures) else None


def _on_the_side_of(wanted: Place, own: Place) -> Place:
    """It keeps its level, unless only the other lung has such a part."""
    is_of_one_lung = "lingular" in own.segment or any(s.is_lobe and s.level == "middle" for s in own.sites)
    if is_of_one_lung and own.side != wanted.side:
        return wanted
    sites = dict.fromkeys(site.model_copy(update={"side": wanted.side}) for site in own.sites)
    return own.model_copy(update={"sites": tuple(sites) or wanted.sites})
