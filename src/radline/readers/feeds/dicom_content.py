"""The content tree of a DICOM structured report as plain sentences (PS3.16, TID 2000 and TID 1500)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from radline.readers.feeds.common import LENGTH_UNITS, Finding

_NAMES_A_FINDING = re.compile(r"(?:finding|impression|conclusion|diagnos[ie]|observation)s?", re.IGNORECASE)
_NAMES_A_PLACE = re.compile(r"finding site|(?:anatomic(?:al)? )?(?:location|site)", re.IGNORECASE)
_NAMES_A_QUALITY = re.compile(
    r"attenuation|composition|consistency|margin|shape|texture|type$", re.IGNORECASE
)
_NAMES_A_LESION = re.compile(r"(?!.*\bno\b).*(?:nodul|mass|lesion|node|opacit)", re.IGNORECASE)
_DENIES = re.compile(r"(?:known |definitely )?(?:absent|not present)|no|negative|not detected", re.IGNORECASE)
_DOUBTS = re.compile(r"possible|probable|suspected|undetermined|equivocal", re.IGNORECASE)
_ONLY_GROUPS = ("imaging measurements", "derived imaging measurements", "qualitative evaluations")
_DESCRIBES = ("CONTAINS", "INFERRED FROM", "HAS PROPERTIES", "HAS CONCEPT MOD")
"""Relationships. The others lead to context, such as who observed it."""


def concept(item: Any, sequence: str = "ConceptNameCodeSequence") -> str:
    """The code's meaning, without a suffix such as SNOMED's "(disorder)"."""
    meaning = str(next((code.get("CodeMeaning") or "" for code in item.get(sequence) or []), ""))
    return re.sub(r" \([a-z ]+\)$", "", meaning)


def content_lines(container: Any) -> Iterator[str]:
    """Each container's items under its name."""
    for item, details in _statements(container):
        name = concept(item)
        if item.get("ValueType") != "CONTAINER":
            yield from _say(item, details, concept(container))
        elif name.lower() == "measurement group":
            yield from _measurement_group(item)
        elif name.lower() != "image library" and (inner := list(content_lines(item))):
            yield from [f"{name}:", *inner] if name and name.lower() not in _ONLY_GROUPS else inner


def _children(item: Any) -> list[Any]:
    return [
        child for child in item.get("ContentSequence") or [] if child.get("RelationshipType") in _DESCRIBES
    ]


def _descendants(item: Any) -> Iterator[Any]:
    for child in _children(item):
        yield child
        yield from _descendants(child)


def _statements(container: Any) -> list[tuple[Any, list[Any]]]:
    """Each item with the items under it and, for a finding, the size and place that follow it."""
    statements: list[tuple[Any, list[Any]]] = []
    for item in _children(container):
        is_detail = _is_place(item) or _is_side(item) or (_length(item) and _is_dimension(item))
        if is_detail and statements and _is_finding(statements[-1][0]):
            statements[-1][1].extend([item, *_descendants(item)])
            continue
        if item.RelationshipType == "CONTAINS":
            statements.append(
                (item, [] if item.get("ValueType") == "CONTAINER" else list(_descendants(item)))
            )
    return statements


def _measurement_group(group: Any) -> Iterator[str]:
    """TID 1410, 1411 and 1501: one finding, named by a code or else by its tracking identifier."""
    details = list(_descendants(group))
    finding = next((item for item in details if concept(item).lower() == "finding"), None)
    labels = (
        _value(item) for item in group.get("ContentSequence") or [] if concept(item) == "Tracking Identifier"
    )
    name = _value(finding) if finding else re.sub(r"[\W_\d]+$", "", next(labels, ""))
    others = [item for item in details if item is not finding]
    if finding or any(map(_length, others)):
        yield from _describe(name or "Lesion", others)
    else:
        yield from filter(None, map(_field, others))


def _say(item: Any, details: list[Any], heading: str) -> Iterator[str]:
    name, value = concept(item), _value(item)
    is_unnamed = not name or heading.lower().startswith(name.lower())
    if not value:
        return
    if item.ValueType == "TEXT":
        yield from _describe(value if is_unnamed else f"{name}: {value}", details, is_prose=True)
    elif item.ValueType == "CODE" and (is_unnamed or _is_finding(item)):
        yield from _describe(value, details)
    elif _DENIES.fullmatch(value):
        yield from _describe(f"No {name.lower()}", details)
    elif value.lower() in ("present", "yes"):
        yield from _describe(name, details)
    elif _length(item):
        yield from _describe(name, [item, *details])
    else:
        yield _field(item)


def _describe(words: str, details: list[Any], *, is_prose: bool = False) -> Iterator[str]:
    finding, side, rest = Finding(words), "", []
    for item in details:
        value, is_code = _value(item), item.get("ValueType") == "CODE"
        if _is_place(item) and not finding.site:
            finding.site = value
        elif _is_side(item):
            side = value
        elif length := _length(item):
            if not (is_prose and re.search(rf"(?<![\d.]){re.escape(length[0])}(?!\d)", words)):
                finding.lengths.append((concept(item), *length))
        elif is_code and not is_prose and _DENIES.fullmatch(value) and _is_about_presence(item):
            finding.words = f"No {finding.words.lower()}"
        elif (
            is_code and not is_prose and (_DOUBTS.fullmatch(value) or _NAMES_A_QUALITY.search(concept(item)))
        ):
            finding.words = f"{value} {finding.words.lower()}"
        elif item.get("RelationshipType") != "HAS CONCEPT MOD":
            rest.append(_field(item))
    if side and side.lower() not in f"{words} {finding.site}".lower():
        finding.site = f"{side} {finding.site or 'side'}"
    if finding.site.lower() in words.lower():
        finding.site = ""
    yield _with_details(finding) if is_prose else finding.sentence()
    yield from filter(None, rest)


def _with_details(finding: Finding) -> str:
    """Of several sentences, the site and size go into the one that names a lesion."""
    if not (finding.site or finding.lengths):
        return finding.words
    sentences = re.split(r"(?<=\.)\s+(?=[A-Z])", finding.words)
    at = next((at for at, sentence in enumerate(sentences) if _NAMES_A_LESION.match(sentence)), 0)
    sentences[at] = replace(finding, words=sentences[at]).sentence()
    return " ".join(sentences)


def _is_about_presence(item: Any) -> bool:
    return bool(re.search(r"presence|present|status|context|certainty|^$", concept(item), re.IGNORECASE))


def _is_finding(item: Any) -> bool:
    return item.get("ValueType") != "CONTAINER" and bool(_NAMES_A_FINDING.fullmatch(concept(item)))


def _is_place(item: Any) -> bool:
    return bool(_NAMES_A_PLACE.fullmatch(concept(item)))


def _is_side(item: Any) -> bool:
    return concept(item).lower() == "laterality"


def _is_dimension(item: Any) -> bool:
    """A bare one, which can only be of the finding before it."""
    bare = r"(?:(?:long|short|m[a-z]+|perpendicular)\w* )?(?:diameter|axis|length|width|size)"
    return bool(re.fullmatch(bare, concept(item), re.IGNORECASE))


def _field(item: Any) -> str:
    name, value = concept(item), _value(item).rstrip(". ")
    return f"{name}: {value}." if name and value else value


def _value(item: Any) -> str:
    match item.get("ValueType"):
        case "TEXT":
            return str(item.get("TextValue") or "")
        case "CODE":
            return concept(item, "ConceptCodeSequence")
        case "NUM":
            return " ".join(_measured(item)).strip()
    return ""


def _measured(item: Any) -> tuple[str, str]:
    for measured in item.get("MeasuredValueSequence") or []:
        if measured.get("NumericValue") in (None, ""):
            continue
        code = next(
            (str(unit.get("CodeValue") or "") for unit in measured.get("MeasurementUnitsCodeSequence") or []),
            "",
        )
        meaning = concept(measured, "MeasurementUnitsCodeSequence")
        unit = LENGTH_UNITS.get(meaning.lower()) or {"1": "", "[hnsf'U]": "HU"}.get(code, code)
        return f"{round(float(measured.NumericValue), 2):g}", unit
    return "", ""


def _length(item: Any) -> tuple[str, str] | None:
    number, unit = _measured(item)
    is_a_distance = re.search(r"distance|position|slice|spacing|location", concept(item), re.IGNORECASE)
    return (number, unit) if unit in LENGTH_UNITS and not is_a_distance else None
