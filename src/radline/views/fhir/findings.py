"""A row as the thing that is tracked, and what each report says of it as an Observation."""

from collections.abc import Iterator

from radline.domain.findings import Finding
from radline.domain.programme import Event
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Exam, Pathology
from radline.history.cells import Cell
from radline.history.grid import Row, is_gone
from radline.nlp.words.lexicon import word_list
from radline.views.fhir.elements import Ids, Json, codes, coding, concept, note, quantity

_SOURCE = "http://hl7.org/fhir/StructureDefinition/workflow-supportingInfo"
"""R4 lets an Observation be `derivedFrom` no DiagnosticReport."""


def tracked(ids: Ids, row: Row) -> Json:
    group = row.group
    both = {
        "id": ids.of("row", group.id),
        "identifier": [{"type": concept("Tracking identifier"), "value": group.id}],
        "patient": ids.reference("patient"),
    }
    if group.organ == "device":
        status = "inactive" if is_gone(row) else None
        return {"resourceType": "Device", **both, "status": status, "type": {"text": group.name}}
    # A finding of several lesions gives the places of them all.
    own = [finding for finding in group.findings if not finding.plural] or group.findings
    sides = {side for finding in own if (side := finding.place.side)}
    return {
        "resourceType": "BodyStructure",
        **both,
        "morphology": {"text": own[-1].type},
        "location": _location(own[-1]),
        "locationQualifier": [concept(side) for side in sides if len(sides) == 1],
        "description": group.name + ("" if row.outcome == "present" else f" ({row.outcome})"),
    }


def _location(finding: Finding) -> Json:
    organ, sites, paths = finding.organ, finding.place.sites, finding.place.structures or (finding.organ,)
    if finding.is_placeless:
        return {}
    if organ == "lung" and len(sites) == 1 and sites[0].is_lobe and sites[0].side and sites[0].level:
        return concept(f"{sites[0].side} {sites[0].level} lobe")
    if organ not in word_list("organs"):
        return concept(organ)
    within = tuple(f"{path}/" for path in codes()["coded-organs"] if path.split("/")[0] == organ)
    is_coded = all(f"{path}/".startswith(within) for path in paths)
    code = coding(f"SCT {word_list('organs')[organ]['code']}") if is_coded else None
    return {"coding": [code], "text": ", ".join(paths)}


def observations(ids: Ids, row: Row) -> Iterator[tuple[str, Json]]:
    """Each with its report's id. A report that is silent on the row gives none."""
    for cell in row.spoken.values():
        said = [cell.absence.text] if cell.absence else [finding.text for finding in cell.findings]
        doubt = "Radline doubts that this is the same finding." if cell.is_doubtful else None
        disputes = (f"A model and the rules differ: {dispute}" for dispute in cell.disputes)
        own = {
            "code": concept("Finding"),
            "focus": [ids.reference("row", row.group.id)],
            "valueCodeableConcept": {"text": cell.word},
            "note": [*map(note, (doubt, *disputes))],
            "method": {"text": _method(cell)},
            "component": [*_sizes(row, cell), *_attributes(cell), *map(_quote, dict.fromkeys(said))],
        }
        yield _observation(ids, cell.exam, "Imaging", row.group.id, own)


def _method(cell: Cell) -> str:
    method = next((finding.method for finding in cell.findings), BUILT_IN)
    if cell.corrected_by:
        return "Corrected by a person in Radline"
    return "Read from the report by Radline" + ("" if method == BUILT_IN else f" with {method}")


def _sizes(row: Row, cell: Cell) -> Iterator[Json]:
    stated = cell.measured and cell.measured.measurement
    size, short = cell.size_mm, cell.short_axis_mm
    axes = sorted(stated.axes_mm, reverse=True) if stated else []
    # A short axis or a mean that is stated alone is the cell's size, and is still not its largest dimension.
    is_largest = bool(axes[1:]) or (size != short and (bool(axes) or not (stated and stated.mean_mm)))
    # An aneurysm's width or an effusion's depth is no long axis.
    largest = "Long axis" if row.is_lesion or row.group.organ == "node" else "Largest stated dimension"
    sizes = [(largest, size if is_largest else None), ("Short axis", short)]
    sizes += [("Other dimension", mm) for mm in axes[1:] if mm != short]
    for name, mm in sizes:
        if mm:
            yield {"code": concept(name), "valueQuantity": quantity(mm, "mm", cell.is_bound)}
    every = [finding.measurement for finding in cell.findings if finding.measurement]
    for name, field, unit in (
        ("Mean diameter", "mean_mm", "mm"),
        ("Solid component", "solid_mm", "mm"),
        ("Volume", "volume_mm3", "mm3"),
    ):
        if one := next((one for one in every if getattr(one, field)), None):
            yield {"code": concept(name), "valueQuantity": quantity(getattr(one, field), unit, one.is_bound)}


def _attributes(cell: Cell) -> Iterator[Json]:
    if cell.suv:
        yield {"code": concept("Standardized uptake value"), "valueQuantity": {"value": cell.suv}}
    densities = (("Density", finding.density) for finding in cell.findings)
    scores = (("Stated category", score) for score in cell.scores)
    for name, value in dict.fromkeys((*densities, *scores, ("Tip", cell.tip))):
        if value:
            yield {"code": concept(name), "valueCodeableConcept": {"text": value}}


def _quote(words: str | None) -> Json:
    return {"code": concept("The report's words"), "valueString": words} if words else {}


def specimens(ids: Ids, report: Pathology) -> Iterator[tuple[str, Json]]:
    for one in report.specimens:
        if one.result:
            own = {
                "code": concept("Pathology result"),
                "focus": [one.group_id and ids.reference("row", one.group_id)],
                "valueCodeableConcept": {"text": one.result},
                "bodySite": {"text": one.organ},
                "component": [_quote(one.diagnosis)],
            }
            key = ids.counted(report.report_id, one.organ, *(cited.start for cited in one.citations))
            yield _observation(ids, report, "Laboratory", key, own)


def category(ids: Ids, exam: Exam, event: Event) -> tuple[str, Json]:
    own = {
        "code": concept("Lung-RADS category, as the report states it"),
        "valueCodeableConcept": {"text": event.value},
        "component": [_quote(event.citation.quote if event.citation else None)],
    }
    return _observation(ids, exam, "Imaging", event.measure, own)


def _observation(ids: Ids, exam: Exam, kind: str, key: object, own: Json) -> tuple[str, Json]:
    """It is preliminary, because the radiologist signed the report and not this reading of it."""
    return exam.report_id, {
        "resourceType": "Observation",
        "id": ids.of("observation", exam.report_id, key),
        "extension": [{"url": _SOURCE, "valueReference": ids.reference("report", exam.report_id)}],
        "status": "preliminary",
        "category": [concept(kind)],
        "subject": ids.reference("patient"),
        "effectiveDateTime": str(exam.date),
        **own,
    }
