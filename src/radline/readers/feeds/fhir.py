"""Reads FHIR DiagnosticReport and DocumentReference resources, alone, in bundles or in a bulk export."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from radline.domain.documents import Note, Problem
from radline.nlp.layout.exams import modality
from radline.readers.dates import is_ambiguous, parse_date
from radline.readers.feeds.common import unused, without_result
from radline.readers.feeds.fhir_patients import describe_patient, mergers, ordering_clinician
from radline.readers.feeds.fhir_references import (
    MALFORMED,
    REPORTS,
    Address,
    Bundle,
    Member,
    Resource,
    Resources,
    codes,
    identifiers,
    is_fhir,
    links,
    listed,
    members,
    version,
    words,
)
from radline.readers.feeds.fhir_text import report_text
from radline.readers.items import Entry, Item, with_gap
from radline.readers.tables.layout import is_report_prose

_PENDING = "pending"
_STATUSES = {
    "registered": _PENDING,
    "partial": "preliminary",
    "preliminary": "preliminary",
    "modified": "preliminary",
    "amended": "corrected",
    "corrected": "corrected",
    "appended": "addendum",
    "superseded": "superseded",
    "deprecated": "superseded",
    "cancelled": "cancelled",
    "entered-in-error": "cancelled",
}
"""DiagnosticReport.status, and DocumentReference's status and docStatus. Any other is taken as final."""
_RELATIONS = {"replaces": "corrected", "transforms": "final", "appends": "addendum"}
_MAY_DELETE = ("history", "transaction", "batch")
"""A bulk export lists what was deleted in transactions."""
_NAMES_A_NOTE = re.compile(r"note|summary|letter|plan\b|history|consult|visit|encounter", re.IGNORECASE)
_NAMES_A_REPORT = re.compile(r"imaging|radiolog|patholog|cytolog", re.IGNORECASE)


def read_fhir(source: str, values: Iterable[tuple[int, object]], resources: Resources) -> Iterator[Item]:
    others = 0
    for line, value in values:
        if not (isinstance(value, dict) and is_fhir(value)):
            yield Problem(source=source, line=line, reason="the line is not a FHIR resource")
            continue
        items = _read_bundle(Bundle(source, resources, list(members(value))), line)
        if first := next(items, None):
            yield first
            yield from items
        else:
            others += 1
    if others:
        yield Problem(source=source, reason=f"{others:,} FHIR resource(s) with no report", kind="set aside")
    yield Note(source=source, text="FHIR")


def _read_bundle(bundle: Bundle, line: int) -> Iterator[Item]:
    reports = [member for member in bundle.members if member.type in REPORTS]
    deleted = _deleted(bundle.members[0].resource)
    printed, copies = _printed_forms(bundle)
    for member in (reports or [m for m in bundle.members if m.type == "Composition"]) + bundle.patients:
        try:
            if member.type == "Patient":
                yield from mergers(member, line)
            elif id(member) in copies:
                describe_patient(entry := Entry(bundle.source, line), member, bundle)
                yield unused(entry, "it was read as a part of the report in its section", is_sound=True)
            else:
                if forms := printed.get(id(member)):
                    member = member._replace(resource=member.resource | {"content": forms})
                yield from _read_report(Entry(bundle.source, line), member, bundle, deleted)
        except MALFORMED:
            yield Problem(source=bundle.source, line=line, reason="the FHIR resource is malformed")
    for key in deleted:
        if not bundle.holding(key, ""):
            yield Problem(source=bundle.source, line=line, reason="it deletes a report without saying whose")
    for reason in dict.fromkeys(_doubts(bundle)):
        yield Problem(source=bundle.source, line=line, reason=reason, kind="doubt")


def _doubts(bundle: Bundle) -> Iterator[str]:
    """Signs that the import lacks some of the server's reports."""
    for member in bundle.members:
        issues = listed(member.resource.get("issue")) if member.type == "OperationOutcome" else []
        if any(issue.get("severity") in ("error", "fatal") for issue in issues):
            yield "it holds a server's error (OperationOutcome), so the export may be incomplete"
        if member.type == "Observation" and _holds_findings(member.resource) and not bundle.is_listed(member):
            yield "an Observation holds findings, and was not read because no report lists it"
    whole = bundle.members[0].resource
    is_paged = any(links(whole, relation) for relation in ("next", "previous", "prev", "first"))
    is_paged = is_paged or any(re.search("page|offset|cursor|ct=", url) for url in links(whole, "self"))
    total = whole.get("total") if whole.get("type") == "searchset" and not is_paged else 0
    if isinstance(total, int) and total > len(bundle.members) - 1:
        yield f"the search found {total:,} resources, but the bundle holds fewer"
    pages = (
        url for member in bundle.members if member.type == "Bundle" for url in links(member.resource, "next")
    )
    if not all(bundle.others.find(url, bundle.source) for url in pages):
        yield "the bundle is one page of a search, and the next page is not in the import"


def _holds_findings(observation: Resource) -> bool:
    text = str(observation.get("valueString", ""))
    return _STATUSES.get(str(observation.get("status"))) != "cancelled" and is_report_prose(text)


def _printed_forms(bundle: Bundle) -> tuple[dict[int, list[Resource]], set[int]]:
    """A Composition's section may list a report and, with no date or exam of its own, its printed form.

    Returns the contents that each such report gains and the documents that gave them, by `id()`.
    """
    forms: dict[int, list[Resource]] = {}
    copies, here = set(), set(map(id, bundle.members))
    for composition in (member for member in bundle.members if member.type == "Composition"):
        for section in listed(composition.resource.get("section")):
            with suppress(*MALFORMED):  # it is named when its turn comes
                entries = listed(section.get("entry"))
                reports, documents = (
                    [
                        one
                        for entry in entries
                        if id(one := bundle.resolve(entry, kind, composition)) in here and one
                    ]
                    for kind in ("DiagnosticReport", "DocumentReference")
                )
                for one in documents if len(reports) == 1 else ():
                    if _is_a_copy(one.resource, reports[0].resource):
                        forms.setdefault(id(reports[0]), []).extend(listed(one.resource.get("content")))
                        copies.add(id(one))
    return forms, copies


def _is_a_copy(document: Resource, report: Resource) -> bool:
    statuses = {_STATUSES.get(str(document.get(name))) for name in ("status", "docStatus")}
    kind, title = modality(_exam(report)), _exam(document)
    return (
        document.get("subject") == report.get("subject")
        and not (document.get("date") or _exam_time(document) or any(statuses))
        and kind != "other"
        and modality(title) in (kind, "other")
        and (_is_a_report(title) or not _NAMES_A_NOTE.search(title))
    )


def _deleted(bundle: Resource) -> set[str]:
    """The reports whose newest entry in a history, which is the first, is a deletion."""
    methods: dict[str, object] = {}
    for entry in listed(bundle.get("entry")) if bundle.get("type") in _MAY_DELETE else ():
        request = next(iter(listed(entry.get("request"))), {})
        for url in (request.get("url"), entry.get("fullUrl")):
            if (address := Address.of({"reference": url}, "")).type in REPORTS:
                methods.setdefault(address.key, request.get("method"))
    return {key for key, method in methods.items() if method == "DELETE"}


def _read_report(entry: Entry, report: Member, bundle: Bundle, deleted: set[str]) -> Iterator[Item]:
    resource = report.resource
    describe_patient(entry, report, bundle)
    if _is_outdated(report, bundle):
        reason = "an earlier version of a FHIR resource whose later version is in the import"
        yield Problem(
            source=entry.source, line=entry.line, reason=reason, kind="superseded", patient=entry.patient
        )
        return
    entry.id, entry.clinician = _report_id(resource), ordering_clinician(report, bundle)
    entry.resource = f"{report.type}/{resource['id']}" if resource.get("id") else ""
    entry.other_ids = _other_ids(report, bundle)
    issued = resource.get("issued") or resource.get("date") or ""
    when = _exam_time(resource) or issued
    if is_ambiguous(when):
        entry.why_no_date = "the date is not written YYYY-MM-DD, as FHIR requires"
    else:
        entry.moment = parse_date(when)
    entry.issued = _instant(issued or version(resource)[1])
    entry.version, entry.exam = version(resource)[0], _exam(resource)
    entry.category = _category(resource, entry.exam)
    found = report_text(report, bundle)
    entry.text, entry.why_no_text = found.text, found.unread or entry.why_no_text
    if found.is_only_values and not entry.category and modality(entry.exam) == "other":
        entry.category = "LAB"
    _apply_status(entry, report, bundle)
    if deleted.intersection(report.keys):
        entry.status = "cancelled"
    if "SUBSETTED" in codes({"coding": (resource.get("meta") or {}).get("tag")}):
        found.unread = found.unread or "the server sent only a summary of it (SUBSETTED)"
    if entry.status == _PENDING:
        yield without_result(entry)
    elif report.type == "Composition" and not _is_a_report(f"{entry.exam} {words(resource.get('type'))}"):
        yield unused(entry, "not a radiology report", is_sound=True)
    else:
        yield with_gap(entry.admit(), found.unread and f"only a part was read: {found.unread}")


def _is_outdated(report: Member, bundle: Bundle) -> bool:
    """By `meta`, or else by its place in a history. What is appended may need the version before it."""
    resource = report.resource
    key = f"{report.type}/{resource.get('id')}"
    versions = bundle.holding(key, report.server)
    if any(version(resource)):
        versions += bundle.others.find(key, bundle.source, skip_own_file=True)
    rivals = [one.resource for one in versions if one.server in ("", report.server) or not report.server]
    newest = max(rivals, key=version, default=resource)
    if newest.get("status") == "appended" or newest.get("subject") != resource.get("subject"):
        return False
    if any(version(resource)):
        return version(newest) > version(resource)
    return bundle.members[0].resource.get("type") == "history" and newest is not resource


def _report_id(resource: Resource) -> str:
    accessions = (i for i in listed(resource.get("identifier")) if "ACSN" in codes(i.get("type")))
    return str(next(accessions, {}).get("value") or resource.get("id", ""))


def _other_ids(report: Member, bundle: Bundle) -> tuple[str, ...]:
    """Those by which `relatesTo` may name a document. A Composition also goes by its bundle's."""
    if report.type == "DiagnosticReport":
        return ()
    found, whole = identifiers(report.resource), bundle.members[0].resource
    if report.type == "Composition" and whole.get("type") == "document":
        found += identifiers(whole)
    return tuple(str(one.get("value") or "").removeprefix("urn:uuid:") for one in found)


def _exam_time(resource: Resource) -> str:
    holders = [resource, *listed(resource.get("context")), *listed(resource.get("event"))]
    period: Resource = resource.get("effectivePeriod") or next(
        (h["period"] for h in holders if h.get("period")), {}
    )
    return str(resource.get("effectiveDateTime") or period.get("start") or period.get("end") or "")


def _instant(text: str) -> datetime | None:
    """In UTC where it has a zone, so that versions written in two zones sort rightly."""
    with suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.astimezone(UTC)
    return parse_date(text)


def _exam(resource: Resource) -> str:
    """A document's type is often just "Diagnostic imaging study", with the exam in its description."""
    stated = words(resource.get("code") or resource.get("type") or resource.get("name"))
    titles = [str(resource.get(name) or "") for name in ("description", "title")]
    titles += [words(context.get("event")) for context in listed(resource.get("context"))]
    titles += [
        (content.get("attachment") or {}).get("title", "") for content in listed(resource.get("content"))
    ]
    if stated and (modality(stated) != "other" or not re.search("imaging|radiolog", stated, re.IGNORECASE)):
        return stated
    return next((title for title in titles if modality(title) != "other"), stated or titles[0])


def _category(resource: Resource, exam: str) -> str:
    """US Core files every document, imaging reports too, under "Clinical Note"."""
    categories = listed(resource.get("category"))
    specific = [
        category
        for category in categories
        if "clinical-note" not in codes(category) and words(category).lower() != "clinical note"
    ]
    is_a_note = _NAMES_A_NOTE.search(exam) and not _is_a_report(" ".join([exam, *map(words, specific)]))
    return " ".join(" ".join([words(c), *codes(c)]) for c in (categories if is_a_note else specific))


def _is_a_report(title: str) -> bool:
    return modality(title) != "other" or bool(_NAMES_A_REPORT.search(title))


def _apply_status(entry: Entry, report: Member, bundle: Bundle) -> None:
    stated = (_STATUSES.get(str(report.resource.get(name)).lower()) for name in ("status", "docStatus"))
    entry.status = next(filter(None, stated), "final")
    for relation in listed(report.resource.get("relatesTo")):
        effect = next((_RELATIONS[code] for code in codes(relation.get("code")) if code in _RELATIONS), None)
        if effect is None:
            continue
        if entry.status == "cancelled":
            entry.status = "superseded"  # it withdraws itself, not the document that it was about
            return
        target = relation.get("target") or relation.get("targetReference")
        target = target or {"identifier": relation.get("targetIdentifier")}
        found, address = bundle.resolve(target, report.type, report), Address.of(target, report.type)
        given = [address.id, address.value, str((target.get("identifier") or {}).get("value") or "")]
        names = [_report_id(found.resource)] if found and _report_id(found.resource) else given
        entry.amends += tuple(dict.fromkeys(name.removeprefix("urn:uuid:") for name in names if name))
        if entry.status == "final" or (effect == "addendum" and entry.status in ("preliminary", "corrected")):
            entry.status = effect
