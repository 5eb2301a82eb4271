"""Reads a DICOM structured report, or an encapsulated PDF or CDA document."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from radline.domain.documents import Document, Identifier, Note
from radline.readers.attachments import attachment_text
from radline.readers.dates import with_offset
from radline.readers.feeds.common import SOCIAL_SECURITY_NUMBER, iso_date, parse_stamp, person_name, unused
from radline.readers.feeds.dicom_content import concept, content_lines
from radline.readers.files import Source, UnreadableError
from radline.readers.items import Entry, Item, usable_id

_STORAGE = "1.2.840.10008.5.1.4.1.1."
_UNDEFINED_LENGTH = 0xFFFFFFFF
_NO_REPORTS = {
    "88.59": "a DICOM key-image note, not a report",
    **dict.fromkeys(("88.67", "88.68", "88.73", "88.76"), "a DICOM dose record, not a report"),
    **dict.fromkeys(("88.40", "88.74", "88.75"), "a DICOM procedure log, not a report"),
    **dict.fromkeys(("88.50", "88.65", "88.69"), "a DICOM CAD result, not a radiologist's report"),
    **dict.fromkeys(("104.3", "104.4", "104.5"), "a DICOM 3D model, not a report"),
}
"""By SOP class, PS3.4 table B.5-1."""
_DOSE_TITLE = re.compile(r"radiation dose|(?<!low.)\bdose (?:report|record|summary|info)", re.IGNORECASE)
_MEASURES_A_LESION = re.compile(r"\d [cm]m\b|nodul|mass|lesion|tumou?r|neoplasm", re.IGNORECASE)
_REJECTS = re.compile(r"patient safety|incorrect modality worklist", re.IGNORECASE)
"""The titles of IHE's rejection notes for a wrong patient or order."""
_NAMES_A_REPORT = re.compile(r"\breports?\b", re.IGNORECASE)
_MEASUREMENTS_TITLE = re.compile(r"measurement report", re.IGNORECASE)


def read_dicom(source: Source) -> Iterator[Item]:
    from pydicom import dcmread

    entry = Entry(str(source))
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the values that they doubt
            data = dcmread(io.BytesIO(source.read()), stop_before_pixels=True)
            is_cut_short = _is_cut_short(data)
            _describe_patient(entry, data)
            if why_unread := _why_unread(data):
                raise UnreadableError(why_unread)
            if not (why_not := _why_no_report(data)):
                _describe_report(entry, data)
            is_measurements = _MEASUREMENTS_TITLE.search(concept(data))
    except UnreadableError:
        raise
    except Exception:  # pydicom parses lazily, so damage can surface anywhere
        raise UnreadableError("the DICOM file is damaged") from None
    if is_cut_short and not why_not:
        yield unused(entry, "the DICOM file is cut short; copy it again", is_sound=False)
        return
    if is_measurements and not _MEASURES_A_LESION.search(entry.text):
        why_not = why_not or "a DICOM report of measurements, none of which is a lesion's"
    if why_not:
        yield unused(entry, why_not, is_sound=True)
        return
    outcome = entry.admit()
    if is_measurements and isinstance(outcome, Document):
        # TID 1500 goes with the report of its exam, and must not replace it.
        outcome = outcome.model_copy(update={"status": "addendum"})
    yield outcome
    yield Note(source=str(source), text="DICOM report")


def _is_cut_short(data: Any) -> bool:
    """pydicom takes what there is of a value. Its stated length is known only until it is first used."""
    return any(
        element.is_raw and len(element.value or b"") < element.length < _UNDEFINED_LENGTH
        for element in data.elements()
    )


def _is_a_machines(data: Any) -> bool:
    """TID 1002: a device is its only observer, and nobody has verified it."""
    context = (item for item in data.get("ContentSequence") or [] if concept(item).lower() == "observer type")
    observers = {concept(item, "ConceptCodeSequence").lower() for item in context}
    return observers == {"device"} and _text(data, "VerificationFlag") != "VERIFIED"


def _why_unread(data: Any) -> str:
    """Why an object that is no structured report still needs a person's look, if it does."""
    if data.get("Modality") == "KO" and _REJECTS.search(concept(data)):
        return "it is a DICOM note that rejects other objects; remove their report if it is among them"
    is_a_picture = "EncapsulatedDocument" not in data and "ContentSequence" not in data
    described = _text(data, "SeriesDescription")
    if is_a_picture and _NAMES_A_REPORT.search(described) and "dose" not in described.lower():
        return "it is a picture of a report, and needs OCR first"
    return ""


def _why_no_report(data: Any) -> str:
    stated = _text(data.file_meta, "MediaStorageSOPClassUID") or _text(data, "SOPClassUID")
    sop_class = stated.removeprefix(_STORAGE)
    if _MEASUREMENTS_TITLE.search(concept(data)) and _is_a_machines(data):
        return _NO_REPORTS["88.65"]
    if data.get("Modality") == "KO":
        return _NO_REPORTS["88.59"]
    if _DOSE_TITLE.search(
        f"{concept(data)} {_text(data, 'DocumentTitle')}"
    ):  # older scanners use a general class
        return _NO_REPORTS["88.67"]
    is_a_document = "EncapsulatedDocument" in data or "ContentSequence" in data or sop_class.startswith("88.")
    return _NO_REPORTS.get(sop_class, "" if is_a_document else "a DICOM image, not a report")


def _describe_patient(entry: Entry, data: Any) -> None:
    entry.patient, entry.issuer = _text(data, "PatientID"), _issuer(data)
    others = (
        Identifier(number=_text(other, "PatientID"), issuer=_issuer(other))
        for other in data.get("OtherPatientIDsSequence") or []
        if _text(other, "TypeOfPatientID") in ("", "TEXT") and _is_a_record_number(other)
    )
    entry.aliases = tuple(
        other for other in others if other.number and other.issuer not in ("", entry.issuer)
    )
    entry.name = _name(data, "PatientName")
    entry.birth_date = iso_date(_text(data, "PatientBirthDate"))
    entry.sex = _text(data, "PatientSex")
    entry.phone = _text(data, "PatientTelephoneNumbers")


def _is_a_record_number(other: Any) -> bool:
    kinds = {_text(q, "IdentifierTypeCode") for q in other.get("IssuerOfPatientIDQualifiersSequence") or []}
    is_social = "SS" in _issuer(other).upper()[:4] or SOCIAL_SECURITY_NUMBER.fullmatch(
        _text(other, "PatientID")
    )
    return kinds <= {"", "MR", "PI", "PT"} and not is_social


def _issuer(data: Any) -> str:
    """PS3.3 table 10-18."""
    universal = (_text(q, "UniversalEntityID") for q in data.get("IssuerOfPatientIDQualifiersSequence") or [])
    return _text(data, "IssuerOfPatientID") or next(universal, "")


def _describe_report(entry: Entry, data: Any) -> None:
    written = _text(data, "ContentDate") + _text(data, "ContentTime").replace(":", "")
    studied = _text(data, "StudyDate") and _text(data, "StudyDate") + _text(data, "StudyTime").replace(
        ":", ""
    )
    verified = (_text(one, "VerificationDateTime") for one in data.get("VerifyingObserverSequence") or [])
    procedures = (item for item in data.get("ContentSequence") or [] if concept(item) == "Procedure reported")
    entry.id = usable_id(_text(data, "AccessionNumber")) or _text(data, "StudyInstanceUID")
    entry.moment = parse_stamp(studied or written)
    issued = max(verified, default="") or written
    entry.issued = with_offset(parse_stamp(issued), issued, issued + _text(data, "TimezoneOffsetFromUTC"))
    entry.exam = (
        _text(data, "StudyDescription")
        or concept(data, "ProcedureCodeSequence")
        or next((concept(item, "ConceptCodeSequence") for item in procedures), "")
        or concept(data)
    )
    entry.clinician = _name(data, "RequestingPhysician") or _name(data, "ReferringPhysicianName")
    entry.status = _status(data)
    if "EncapsulatedDocument" in data:
        content = bytes(data.EncapsulatedDocument or b"").removesuffix(
            b"\0"
        )  # values are padded to even length
        entry.text = attachment_text(content, _text(data, "MIMETypeOfEncapsulatedDocument"))
    else:
        entry.text = "\n".join(content_lines(data))


def _status(data: Any) -> str:
    """PS3.3 C.17.2: the version that prevails is the last verified that is not preliminary."""
    flags = {_text(data, name) for name in ("PreliminaryFlag", "CompletionFlag", "VerificationFlag")}
    if "addendum" in concept(data).lower():
        return "addendum"
    if flags & {"PRELIMINARY", "PARTIAL", "UNVERIFIED"}:
        return "preliminary"
    return "corrected" if data.get("PredecessorDocumentsSequence") else "final"


def _text(data: Any, keyword: str) -> str:
    """The first, where it has several values."""
    value = data.get(keyword) or ""
    return str(value[0] if value and data[keyword].VM > 1 else value).strip()


def _name(data: Any, keyword: str) -> str:
    family, given, *_ = f"{_text(data, keyword).partition('=')[0]}^".split("^")
    return person_name(family, given)
