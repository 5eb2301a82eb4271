"""Whose a FHIR report is, who ordered it, and which patients a server has merged."""

import re
from collections.abc import Iterator

from radline.domain.documents import Identifier, Merger
from radline.readers.feeds.common import SOCIAL_SECURITY_NUMBER, iso_date, person_name
from radline.readers.feeds.fhir_references import Address, Bundle, Member, Resource, codes, listed, words
from radline.readers.items import Entry

_NO_RECORD_SYSTEM = re.compile(
    r"ssn|social|passport|driver|licen[cs]e|medicare|medicaid|mbi|insur|member|account|visit|encounter|csn"
    r"|2\.16\.840\.1\.113883\.4\.(?:1|3|330)(?:\.|$)",
    re.IGNORECASE,
)
_ONLY_A_NAME = re.compile(r"(?!.*[Pp]atient)[^\W\d_]+(?:[ ,.'-]+[^\W\d_]+){1,4}")


def describe_patient(entry: Entry, report: Member, bundle: Bundle) -> None:
    """The id that the subject gives is the patient's, and the record numbers are its aliases."""
    subject = report.resource.get("subject") or {}
    address = Address.of(subject, "Patient")
    if address.type != "Patient":
        return
    patient = bundle.resolve(subject, "Patient", report)
    if not (address.id or address.value) and len(bundle.patients) == 1:
        patient = bundle.patients[0]
    resource = patient.resource if patient else {}
    numbers = _record_numbers([*listed(resource.get("identifier")), *listed(subject.get("identifier"))])
    if address.value:
        entry.patient, entry.issuer = address.value, address.system
    elif not address.id.startswith("#") and (resource.get("id") or address.id):
        entry.patient = str(resource.get("id") or address.id)
        # A relative reference names no server, so it may be any server's.
        entry.issuer = address.server or (patient and patient.server) or report.server or None
    elif numbers:  # a contained resource's id means nothing outside its container
        entry.patient, entry.issuer = numbers[0].number, numbers[0].issuer
    entry.aliases = tuple(n for n in numbers if (n.number, n.issuer) != (entry.patient, entry.issuer))
    shown = str(subject.get("display") or "")
    entry.name = _name(resource) or (shown if _ONLY_A_NAME.fullmatch(shown) else "")
    entry.birth_date = iso_date(str(resource.get("birthDate", "")))
    entry.sex = str(resource.get("gender", ""))
    phones = (
        t for t in listed(resource.get("telecom")) if t.get("system") == "phone" and t.get("use") != "old"
    )
    entry.phone = str(next(phones, {}).get("value", ""))


def ordering_clinician(report: Member, bundle: Bundle) -> str:
    for order in listed(report.resource.get("basedOn")):
        request = bundle.resolve(order, "ServiceRequest", report)
        requester = (request and request.resource.get("requester")) or {}
        role = bundle.resolve(requester, "PractitionerRole", report)
        practitioner = (role and role.resource.get("practitioner")) or requester
        found = bundle.resolve(practitioner, "Practitioner", report)
        if (
            name := (found and _name(found.resource))
            or practitioner.get("display")
            or requester.get("display")
        ):
            return str(name)
    return ""


def mergers(patient: Member, line: int | None) -> Iterator[Merger]:
    """Patient.link, of the types that retire a record."""
    for link in listed(patient.resource.get("link")):
        other = Address.of(link.get("other") or {}, "Patient")
        if other.type == "Patient" and other.id and patient.resource.get("id") not in (None, other.id):
            this = Identifier(number=str(patient.resource["id"]), issuer=patient.server)
            that = Identifier(number=other.id, issuer=other.server or patient.server)
            if link.get("type") == "replaced-by":
                yield Merger(line=line, retired=this, surviving=that)
            elif link.get("type") == "replaces":
                yield Merger(line=line, retired=that, surviving=this)


def _record_numbers(identifiers: list[Resource]) -> list[Identifier]:
    """Those typed as record numbers first, then those of no type that are not plainly something else."""
    typed, untyped = [], []
    for one in identifiers:
        number = Identifier(number=str(one.get("value") or "").strip(), issuer=str(one.get("system") or ""))
        kinds = {*codes(one.get("type")), words(one.get("type")).upper()} - {""}
        if kinds & {"MR", "MRN", "MEDICAL RECORD NUMBER"}:
            typed.append(number)
        elif (not kinds or kinds & {"PI", "PT"}) and not (
            _NO_RECORD_SYSTEM.search(number.issuer) or SOCIAL_SECURITY_NUMBER.fullmatch(number.number)
        ):
            untyped.append(number)
    return [number for number in dict.fromkeys(typed + untyped) if number.number]


def _name(person: Resource) -> str:
    """Before R3, the family name was a list."""
    names = listed(person.get("name"))
    name = min(
        names, key=lambda n: (n.get("use") != "official", n.get("use") in ("old", "maiden")), default={}
    )
    family, given = (name.get(part) or [] for part in ("family", "given"))
    family, given = (
        part if isinstance(part, str) else " ".join(filter(None, part)) for part in (family, given)
    )
    return person_name(family, given) or str(name.get("text", ""))
