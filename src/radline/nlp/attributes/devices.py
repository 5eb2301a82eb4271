"""Reads where a line or a tube ends, and whether the report finds that wrong."""

import re
from functools import cache
from typing import NamedTuple

from radline.domain.findings import Device, Finding
from radline.nlp.attributes.patterns import listed
from radline.nlp.attributes.setting import Setting
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import any_of
from radline.nlp.words.screening import Phrases

_BREAK = re.compile(r"[,;()]|\.(?!\d)|\s[-–]\s|\n\s*\n")
_PART_BREAK = re.compile(r"[,;(]|\.(?!\d)|\b(?:but|now|and)\b", re.IGNORECASE)
_LONGEST_TIP = 100


class _Malposition(NamedTuple):
    phrases: Phrases
    of: Phrases | None
    unless: Phrases | None


def _words(name: str) -> Phrases:
    return listed("devices", name)


@cache
def _malpositions() -> list[_Malposition]:
    return [
        _Malposition(
            any_of(entry["phrases"]),
            *(any_of(entry[key]) if key in entry else None for key in ("of", "unless")),
        )
        for entry in word_list("devices", __package__)["malposition"]
    ]


def read_device(setting: Setting, finding: Finding) -> Device:
    if finding.change == "resolved":
        return Device()
    said = setting.text[finding.span.start : _end_of_description(setting, finding)]
    return Device(tip=_tip(said), is_malpositioned=_is_malpositioned(said, f"{finding.type} {finding.text}"))


def was_only_moved(setting: Setting, finding: Finding) -> bool:
    """A tube that was "withdrawn" is still in, if the report goes on to say where it lies."""
    if finding.organ != "device" or finding.change != "resolved":
        return False
    said = setting.text[finding.span.start : _end_of_description(setting, finding)]
    moved = _words("moved").search(said)
    if not moved or _words("taken-out").search(said):
        return False
    return bool(_tip(said[moved.end() :]) or _words("lies").search(said, moved.end()))


def _end_of_description(setting: Setting, finding: Finding) -> int:
    """What is said of a device runs on to the next finding, or to a sentence about something else."""
    own = setting.passages_of(finding)
    if not own:
        return finding.span.end
    starts = (setting.findings[other].span.start for other in setting.inside[own[-1]])
    if (following := next((start for start in starts if start >= finding.span.end), None)) is not None:
        return following
    end = setting.passages[own[-1]].sentence.end
    for at in setting.sequels(finding):
        sentence = setting.passages[at].sentence
        words = setting.text[sentence.start : sentence.end]
        if not (_words("tip").search(words) or any(rule.phrases.search(words) for rule in _malpositions())):
            break
        end = sentence.end
    return end


def _tip(said: str) -> str | None:
    starts = [found.end() for found in _words("tip").finditer(said)]
    for start in starts + [found.start() for found in _words("distance").finditer(said)]:
        lead = _PART_BREAK.split(said[:start])[-1]
        words = _BREAK.split(said[start : start + _LONGEST_TIP], maxsplit=1)[0].strip(" \n:")
        if _words("position").match(words) and not _words("denied").search(lead):
            ending = _words("position-ends").search(words)
            if tip := " ".join(words[: ending.start() if ending else None].split()):
                return tip
    return None


def _is_malpositioned(said: str, device: str) -> bool:
    for rule in _malpositions():
        if (rule.of and not rule.of.search(device)) or (rule.unless and rule.unless.search(said)):
            continue
        for found in rule.phrases.finditer(said):
            lead = _PART_BREAK.split(said[: found.start()])[-1]
            if not (_words("denied").search(lead) or _words("corrected").search(said, found.end())):
                return True
    return False
