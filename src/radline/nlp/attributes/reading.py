"""Gives a report's findings their attributes, which may stand outside a finding's own clause."""

from collections.abc import Sequence

from radline.domain.findings import Finding
from radline.nlp.attributes.devices import read_device, was_only_moved
from radline.nlp.attributes.scores import read_scores
from radline.nlp.attributes.setting import Setting
from radline.nlp.attributes.uptake import read_uptake
from radline.nlp.layout.sections import Passage


def with_attributes(text: str, passages: Sequence[Passage], findings: Sequence[Finding]) -> list[Finding]:
    if not findings:
        return []
    setting = Setting(text, passages, findings)
    scores, suvs = read_scores(setting), read_uptake(setting)
    described = []
    for index, finding in enumerate(findings):
        if was_only_moved(setting, finding):
            finding = finding.model_copy(update={"change": None})
        values = {
            "short_axis_mm": short_axis(finding),
            "suv": suvs.get(index),
            "scores": scores.get(index),
            "device": read_device(setting, finding) if finding.organ == "device" else None,
        }
        stated = {name: value for name, value in values.items() if value is not None}
        described.append(finding.model_copy(update=stated) if stated else finding)
    return described


def short_axis(finding: Finding) -> float | None:
    """As stated, or for a node the lesser of its two axes in the plane of the image."""
    if finding.measurement is None:
        return None
    axes = finding.measurement.axes_mm
    return finding.measurement.short_mm or (min(axes[:2]) if finding.organ == "node" and axes[1:] else None)
