"""Matches what a model flags in an image with the findings of a timeline, by their kind."""

import datetime
from collections.abc import Iterable

from radline.domain.findings import Finding
from radline.domain.images import ImageKind, ImageReading
from radline.domain.reports import Report
from radline.domain.timelines import Group
from radline.imaging.labels.composing import spoken
from radline.imaging.labels.sentences import NO_FINDING, Scheme, label_sentences, labels_of
from radline.nlp.reading import ParsedReport
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import whole_organ

_SCHEMES: dict[ImageKind, Scheme] = {"cxr": "chexpert", "ct": "ct_rate"}
_LIKELY = 0.5


def flags(reading: ImageReading, kind: ImageKind) -> dict[str, set[str]]:
    """What a draft asserts or its model finds likely, each by name and with the kinds that it counts as."""
    found: dict[str, set[str]] = {}
    for finding in _findings(reading.report or ""):
        found.setdefault(finding.type.lower(), set()).update(
            _families([finding]), _labels(finding.type, kind)
        )
    likely = [name for name, chance in (reading.probabilities or {}).items() if chance >= _LIKELY]
    likely += [name for name, is_seen in (reading.verdicts or {}).items() if is_seen]
    for name in (*_labels(reading.report or "", kind), *likely):
        kinds = _families(_findings(spoken(name))) | _labels(spoken(name), kind) | {name}
        if name != NO_FINDING and not any(kinds & known for known in found.values()):
            found[spoken(name)] = kinds
    return found


def kinds_of(group: Group, kind: ImageKind) -> set[str]:
    return _families(group.findings) | _labels(group.name, kind)


def _labels(text: str, kind: ImageKind) -> set[str]:
    return set(labels_of(label_sentences(text, _SCHEMES[kind]))) if text else set()


def _findings(text: str) -> list[Finding]:
    report = Report(patient_id="", report_id="", date=datetime.date.min, exam="Chest", text=text)
    return list(ParsedReport(report).reading().findings) if text else []


def _families(findings: Iterable[Finding]) -> set[str]:
    return {f"{whole_organ(f.organ)} {family(concept)}" for f in findings for concept in f.concepts[:1]}
