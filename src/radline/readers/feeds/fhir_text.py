"""The text of a FHIR report: as it was presented; failing that, its results; failing that, its narrative."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass

from radline.nlp.layout.sections import with_section
from radline.readers.attachments import attachment_text, markup_text
from radline.readers.feeds.common import (
    AT_AN_ADDRESS,
    LENGTH_UNITS,
    Finding,
    combine,
    is_a_pointer,
    states_a_result,
    unsaid,
)
from radline.readers.feeds.fhir_references import Address, Bundle, Member, Resource, listed, words
from radline.readers.files import UnreadableError

_NO_RESULT = ("entered-in-error", "cancelled", "registered")
_DATA_URL = re.compile(r"data:([^,]*);base64,(.*)", re.DOTALL)
_HAS_SECTIONS = re.compile(r"\b(?:findings?|impressions?|conclusions?)\b", re.IGNORECASE)
_IS_A_DOCUMENT = re.compile(r"text/|application/.*(?:pdf|rtf|word|xml)", re.IGNORECASE)
_PROSE_KEYS = ("valueString", "valueMarkdown", "text")
_WEIGHTY = re.compile(r"[\d.]+(?= ?[cm]m\b)|recommend|addend")
_DEEPEST = 4


@dataclass
class Text:
    text: str = ""
    unread: str = ""
    """Why some of the report could not be read."""
    is_only_values: bool = False


def report_text(report: Member, bundle: Bundle) -> Text:
    resource, found = report.resource, Text()
    contents = [content.get("attachment") for content in listed(resource.get("content"))]
    presented = _presented(listed(resource.get("presentedForm")) + listed(contents), report, bundle, found)
    results = [] if presented else list(_results(listed(resource.get("result")), report, bundle, found))
    observed = "\n\n".join(filter(None, map(_observed, results)))
    has_other_text = bool(found.unread or resource.get("result"))
    narrative = (
        "" if presented or any("valueString" in r for r in results) else _narrative(resource, has_other_text)
    )
    text = presented or combine([narrative, observed])
    linked = Text()
    if more := _presented(list(_media(report, bundle, found)), report, bundle, linked):
        text = combine([text, more])
    if not presented:  # beside a presented form, one that cannot be read is taken for its copy
        found.unread = found.unread or linked.unread
    conclusion = str(resource.get("conclusion") or "")
    if found.unread and not (text or states_a_result(conclusion)):
        return found
    if "impression" not in text.lower():
        text = with_section(text, "IMPRESSION", conclusion)
    elif states_a_result(added := unsaid(conclusion, text)):
        text = f"{text}\n\n{added}"
    passed_over = _results(listed(resource.get("result")), report, bundle, Text()) if presented else ()
    for part in (*passed_over, *listed(resource.get("note")), *listed(resource.get("extension"))):
        prose = next((part[key] for key in _PROSE_KEYS if isinstance(part.get(key), str)), "")
        if _adds_to(text, prose):
            found.unread = (
                found.unread or "a result, a note or an extension has findings or advice that it lacks"
            )
    if resource.get("modifierExtension"):
        found.unread = found.unread or "it has a modifier extension, which may change its meaning"
    found.text = text
    found.is_only_values = bool(results) and not (
        narrative or more or conclusion or any("valueString" in r for r in results)
    )
    return found


def _adds_to(text: str, part: str) -> bool:
    """Whether the part has a size, advice or an addendum, and the text has not."""
    lower = text.lower()
    return any(found not in lower for found in _WEIGHTY.findall(part.lower())) and bool(unsaid(part, text))


def _media(report: Member, bundle: Bundle, found: Text) -> Iterator[Resource]:
    """The documents among a report's media, which are mostly key images. Before R4, they were its `image`."""
    for one in listed(report.resource.get("media") or report.resource.get("image")):
        media = bundle.resolve(one.get("link") or {}, "Media", report)
        if media is None or media.resource.get("status") in _NO_RESULT:
            continue
        for content in listed(media.resource.get("content")):
            if not _IS_A_DOCUMENT.match(content.get("contentType", "")):
                continue
            if _is_anothers(media, report, bundle):
                found.unread = "it links a document (Media) of another patient"
            else:
                yield content


def _presented(forms: list[Resource], report: Member, bundle: Bundle, found: Text) -> str:
    """Every form. One that cannot be read is taken for a copy of one that was read in another media type."""
    texts, types_read, failures = [], set(), {}
    for form in sorted(forms, key=lambda form: "pdf" in form.get("contentType", "")):
        try:
            if (text := _form_text(form, report, bundle)).strip():
                texts.append(text)
                types_read.add(form.get("contentType"))
        except UnreadableError as error:
            failures[form.get("contentType")] = str(error)
    text = combine(texts)
    if failures and is_a_pointer(text):
        text, types_read = "", set()
    found.unread = next((why for kind, why in failures.items() if not types_read or kind in types_read), "")
    return text


def _form_text(form: Resource, report: Member, bundle: Bundle) -> str:
    data, media_type, url = form.get("data"), form.get("contentType", ""), form.get("url", "")
    if not data and (inline := _DATA_URL.fullmatch(url)):
        media_type, data = inline.groups()
    elif not data and url:
        binary = bundle.resolve({"reference": url}, "Binary", report)
        if binary is None:
            raise UnreadableError(AT_AN_ADDRESS)
        data = binary.resource.get("data") or binary.resource.get("content")  # its name before R4
        media_type = binary.resource.get("contentType") or media_type
    try:
        content = base64.b64decode(f"{data}==", altchars="-_") if data else b""
    except ValueError:
        raise UnreadableError("its attachment is not valid Base64") from None
    if isinstance(size := form.get("size"), int) and 0 < len(content) < 0.9 * size:
        raise UnreadableError("its attachment is shorter than its stated size, so it was cut short")
    return attachment_text(content, media_type) if content else ""


def _results(
    references: list[Resource], report: Member, bundle: Bundle, found: Text, depth: int = 0
) -> Iterator[Resource]:
    for reference in references:
        result = bundle.resolve(reference, "Observation", report)
        if result is None:
            found.unread = found.unread or "it lists a result (Observation) that is not in the import"
        elif _is_anothers(result, report, bundle):
            found.unread = "it lists a result (Observation) of another patient"
        elif result.resource.get("status") not in _NO_RESULT:
            yield result.resource
            if depth < _DEEPEST:
                yield from _results(
                    listed(result.resource.get("hasMember")), report, bundle, found, depth + 1
                )


def _is_anothers(part: Member, report: Member, bundle: Bundle) -> bool:
    subjects = [member.resource.get("subject") or {} for member in (part, report)]
    if len({Address.of(subject, "Patient").id for subject in subjects} - {""}) < 2:
        return False
    one, other = (bundle.resolve(subject, "Patient", report) for subject in subjects)
    return one is None or one != other


def _observed(result: Resource) -> str:
    """An observation and its components as sentences."""
    name, site = words(result.get("code")), words(result.get("bodySite"))
    parts = [result, *listed(result.get("component"))]
    lengths = [(words(part.get("code")), *length) for part in parts if (length := _length(part))]
    lines = [line for part in parts if (line := _stated(part))]
    if lengths:
        value = words(result.get("valueCodeableConcept"))
        is_named_by_value = bool(value) and bool(re.search(r"finding|observation", name, re.IGNORECASE))
        if is_named_by_value:
            name, lines = value, lines[1:]
        lines.insert(0, Finding(name, site=site, lengths=lengths).sentence())
    elif site and lines and "valueString" not in result:
        lines[0] = f"{site}: {lines[0]}"
    return "\n".join([*lines, *(str(note.get("text", "")) for note in listed(result.get("note")))])


def _stated(part: Resource) -> str:
    name = words(part.get("code"))
    label = f"{name}: " if name else ""
    if "valueString" in part:
        return f"{label}{part['valueString']}"
    if "valueBoolean" in part and name:
        return f"{name} is present." if part["valueBoolean"] else f"No {name}."
    value = words(part.get("valueCodeableConcept"))
    return f"{label}{value.rstrip('.')}." if value else ""


def _length(part: Resource) -> tuple[str, str] | None:
    quantity = part.get("valueQuantity") or {}
    unit = LENGTH_UNITS.get(str(quantity.get("code") or quantity.get("unit")).lower())
    return (
        (f"{quantity.get('comparator', '')}{quantity['value']}", unit)
        if unit and "value" in quantity
        else None
    )


def _narrative(resource: Resource, has_other_text: bool) -> str:
    """A server generates a summary of title and status, which is no report. Some label the report so, too."""
    if resource["resourceType"] == "Composition":
        return "\n\n".join(_sections(resource))
    narrative = resource.get("text") or {}
    if resource["resourceType"] == "DocumentReference" or narrative.get("status") == "empty":
        return ""
    text = _div(resource)
    beyond_title = re.sub(re.escape(words(resource.get("code"))), "", text, flags=re.IGNORECASE)
    if states_a_result(beyond_title):
        return text
    is_generated = narrative.get("status") in ("generated", "extensions")
    return "" if has_other_text or (is_generated and not _HAS_SECTIONS.search(text)) else text


def _sections(parent: Resource) -> Iterator[str]:
    for section in listed(parent.get("section")):
        title, text = section.get("title", ""), _div(section)
        if text and text != title:
            yield f"{title}:\n{text}" if title else text
        yield from _sections(section)


def _div(element: Resource) -> str:
    """Senders paste a report between tags, so its line breaks are kept."""
    div = (element.get("text") or {}).get("div", "")
    kept = re.sub(r"(?<=>)[^<]+", lambda run: re.sub(r"(?<=\S)[ \t\r]*\n\s*(?=\S)", "<br/>", run[0]), div)
    return markup_text(kept) if div else ""
