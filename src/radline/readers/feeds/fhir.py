"""Reads FHIR DiagnosticReport and DocumentReference resources, alone or in bundles."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

from radline.domain.documents import Note, Problem
from radline.nlp.layout.sections import with_section
from radline.readers.attachments import attachment_text, markup_text
from radline.readers.dates import parse_date
from radline.readers.feeds.fhir_references import Resources
from radline.readers.files import UnreadableError
from radline.readers.items import Entry, Item

Resource = dict[str, Any]
_REPORTS = ("DiagnosticReport", "DocumentReference")
_RELATIONS = {"replaces": "corrected", "appends": "addendum"}


def is_fhir(value: object) -> bool:
    return isinstance(value, dict) and "resourceType" in value


def read_fhir(source: str, values: Iterable[tuple[int, object]], _resources: Resources) -> Iterator[Item]:
    for line, value in values:
        if isinstance(value, dict) and is_fhir(value):
            yield from _read_resource(source, line, value)
        else:
            yield Problem(source=source, line=line, reason="the line is not a FHIR resource")
    yield Note(source=source, text="FHIR")


def _read_resource(source: str, line: int | None, resource: Resource) -> Iterator[Item]:
    members = list(_members(resource))
    known = {_tail(key): member for url, member in members for key in (url, member.get("id")) if key}
    reports = [member for _, member in members if member.get("resourceType") in _REPORTS]
    if not reports:
        yield Problem(
            source=source, line=line, reason="a FHIR resource that holds no report", kind="set aside"
        )
    for report in reports:
        try:
            yield _entry(Entry(source, line), report, known).admit()
        except (AttributeError, KeyError, TypeError, ValueError):
            yield Problem(source=source, line=line, reason="the FHIR resource is malformed")


def _members(resource: Resource, url: str = "") -> Iterator[tuple[str, Resource]]:
    yield url, resource
    for entry in _listed(resource.get("entry")) if resource.get("resourceType") == "Bundle" else ():
        if is_fhir(entry.get("resource")):
            yield from _members(entry["resource"], entry.get("fullUrl", ""))


def _entry(entry: Entry, report: Resource, known: dict[str, Resource]) -> Entry:
    known = known | {_tail(inner.get("id", "")): inner for inner in _listed(report.get("contained"))}
    context = next(iter(_listed(report.get("context"))), {})
    period = report.get("effectivePeriod") or context.get("period") or report.get("period") or {}
    issued = report.get("issued") or report.get("date") or ""
    entry.patient = _patient(report.get("subject") or {}, known)
    entry.id = _accession(report) or report.get("id", "")
    entry.moment = parse_date(report.get("effectiveDateTime") or period.get("start") or issued)
    entry.issued = parse_date(issued)
    entry.exam = _words(report.get("code") or report.get("type") or report.get("name"))
    entry.category = " ".join(f"{_words(c)} {_codes(c)}" for c in _listed(report.get("category")))
    status: str = report.get("status", "")
    entry.status = {"superseded": "preliminary", "current": report.get("docStatus", "")}.get(status, status)
    for relation in _listed(report.get("relatesTo")):
        if isinstance(relation.get("code"), str) and relation["code"] in _RELATIONS and status == "current":
            entry.id, entry.status = _tail(relation["target"]["reference"]), _RELATIONS[relation["code"]]
    try:
        entry.text = _text(report, known)
    except UnreadableError as error:
        entry.why_no_text = str(error)
    return entry


def _text(report: Resource, known: dict[str, Resource]) -> str:
    """The report as it was presented; failing that, its results; failing that, its narrative."""
    forms = _listed(report.get("presentedForm")) + [c["attachment"] for c in _listed(report.get("content"))]
    inline = [form if form.get("data") else known.get(_tail(form.get("url", "")), {}) for form in forms]
    inline = sorted(
        (form for form in inline if form.get("data")), key=lambda form: "pdf" in form.get("contentType", "")
    )
    results = (known.get(_tail(result.get("reference", "")), {}) for result in _listed(report.get("result")))
    observed = "\n\n".join(
        f"{_words(r.get('code'))}: {r['valueString']}" for r in results if "valueString" in r
    )
    if inline:
        text = attachment_text(base64.b64decode(inline[0]["data"]), inline[0].get("contentType", ""))
    elif report["resourceType"] == "DocumentReference":
        raise UnreadableError("its text is at an address, which Radline does not fetch")
    else:
        text = observed or markup_text(report.get("text", {}).get("div", ""))
    has_impression = "impression" in text.lower()
    return text if has_impression else with_section(text, "IMPRESSION", report.get("conclusion", ""))


def _patient(subject: Resource, known: dict[str, Resource]) -> str:
    patients = {r["id"] for r in known.values() if r.get("resourceType") == "Patient" and "id" in r}
    reference = _tail(subject.get("reference", ""))
    stated: str = (
        known.get(reference, {}).get("id") or reference or subject.get("identifier", {}).get("value", "")
    )
    return stated or (patients.pop() if len(patients) == 1 else "")


def _accession(report: Resource) -> str:
    return next(
        (i.get("value", "") for i in _listed(report.get("identifier")) if "ACSN" in _codes(i.get("type"))), ""
    )


def _listed(value: Any) -> list[Resource]:
    """Before R4, some lists were single values."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _words(concept: Resource | None) -> str:
    displays = (coding.get("display") for coding in _listed((concept or {}).get("coding")))
    return str((concept or {}).get("text") or next(filter(None, displays), ""))


def _codes(concept: Resource | None) -> str:
    return " ".join(coding.get("code", "") for coding in _listed((concept or {}).get("coding")))


def _tail(reference: str) -> str:
    """The id in "Patient/7/_history/2", "urn:uuid:7" or "#7"."""
    return reference.partition("/_history")[0].rpartition("/")[2].removeprefix("urn:uuid:").removeprefix("#")
