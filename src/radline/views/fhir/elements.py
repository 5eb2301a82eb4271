"""FHIR's data types, and the ids by which one patient's resources refer to each other."""

import json
import re
import uuid
from collections import Counter
from typing import Any

from radline.domain.documents import Details
from radline.nlp.words.lexicon import word_list

Json = dict[str, Any]
_NAMESPACE = uuid.UUID("6f1f6c0e-5d0b-4c57-9a43-0b8f6f3c2a71")
"""Changing it would change every id that was ever exported."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|[^\S \t\r\n]")
"""FHIR's strings hold no control character, and no space but the plain ones."""
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&]")


class Ids:
    """Each id is made from the patient's and from a key, so it does not depend on what else is exported."""

    def __init__(self, patient_id: str, known: Details) -> None:
        """Sites give out the same record numbers. Where no issuer is named, a birth date tells them apart."""
        self._patient = [patient_id, known.issuer.casefold() or known.birth_date]
        self._given = Counter[object]()

    def of(self, *key: object) -> str:
        return str(uuid.uuid5(_NAMESPACE, json.dumps([*self._patient, *key])))

    def counted(self, *key: object) -> tuple[object, ...]:
        """The key and how often it has been asked for, since one sentence may give two steps of a plan."""
        self._given[key] += 1
        return *key, self._given[key]

    def reference(self, *key: object) -> Json:
        return {"reference": f"urn:uuid:{self.of(*key)}"}


def codes() -> Json:
    return word_list("codes", __package__)


def coding(entry: str) -> Json:
    system, code = entry.split()
    return {"system": codes()["systems"][system], "code": code}


def concept(name: str) -> Json:
    """For Radline's own words. A report's words go in a bare `text`, whatever they happen to spell."""
    entry = codes()["codes"].get(name)
    return {"coding": [entry and coding(entry)], "text": name}


def quantity(value: float, unit: str, is_bound: bool = False) -> Json:
    return {"value": value, "comparator": "<=" if is_bound else None, "unit": unit, **coding(f"UCUM {unit}")}


def note(text: str | None) -> Json:
    """A note is read as Markdown, and may quote a report."""
    return {"text": text and _MARKDOWN.sub(r"\\\g<0>", text)}


def pruned(value: Any) -> Any:
    """FHIR allows no null and nothing empty, so the builders may leave those in."""
    if isinstance(value, dict):
        return {key: own for key, one in value.items() if (own := pruned(one)) is not None} or None
    if isinstance(value, list):
        return [own for one in value if (own := pruned(one)) is not None] or None
    return _CONTROLS.sub(" ", value).strip() or None if isinstance(value, str) else value
