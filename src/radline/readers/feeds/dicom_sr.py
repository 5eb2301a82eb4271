"""Reads the narrative of a DICOM structured report."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from radline.domain.documents import Note, Problem
from radline.readers.attachments import pdf_text
from radline.readers.dates import parse_date
from radline.readers.files import Source, UnreadableError
from radline.readers.items import Entry, Item


def read_dicom(source: Source) -> Iterator[Item]:
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the values that they doubt
            entry = _entry(source)
    except UnreadableError:
        raise
    except Exception:  # pydicom parses lazily, so damage can surface anywhere
        raise UnreadableError("the DICOM file is damaged") from None
    if isinstance(entry, str):
        yield Problem(source=str(source), reason=entry, kind="set aside")
    else:
        yield entry.admit()
        yield Note(source=str(source), text="DICOM report")


def _entry(source: Source) -> Entry | str:
    """The report, or why there is none."""
    from pydicom import dcmread

    data = dcmread(io.BytesIO(source.read()), stop_before_pixels=True)
    if "EncapsulatedDocument" in data:
        text = pdf_text(data.EncapsulatedDocument)
    elif "ContentSequence" in data:
        text = "\n".join(_narrative(data))
    else:
        return "a DICOM image, not a report"
    if not text:
        return "a DICOM report of measurements, with no narrative"
    study = (
        f"{data.StudyDate}T{str(data.get('StudyTime') or '')[:6].ljust(6, '0')}"
        if data.get("StudyDate")
        else ""
    )
    written = parse_date(f"{data.get('ContentDate')}T{str(data.get('ContentTime') or '')[:6].ljust(6, '0')}")
    return Entry(
        source=str(source),
        patient=str(data.get("PatientID") or ""),
        id=str(data.get("AccessionNumber") or data.get("StudyInstanceUID") or ""),
        moment=parse_date(study) or written,
        exam=str(data.get("StudyDescription") or _concept(data)),
        text=text,
        status=str(data.get("PreliminaryFlag") or ""),
        issued=written,
    )


def _narrative(container: Any) -> Iterator[str]:
    """Each container's text under its name. Context, such as who observed it, is left out."""
    for item in container.get("ContentSequence", []):
        if item.get("RelationshipType") != "CONTAINS":
            continue
        name = _concept(item)
        if item.ValueType == "TEXT":
            is_unnamed = not name or _concept(container).lower().startswith(name.lower())
            yield item.TextValue if is_unnamed else f"{name}: {item.TextValue}"
        elif inner := list(_narrative(item)):
            yield from [f"{name}:", *inner] if name else inner


def _concept(item: Any) -> str:
    return str(next((code.CodeMeaning for code in item.get("ConceptNameCodeSequence", [])), ""))
