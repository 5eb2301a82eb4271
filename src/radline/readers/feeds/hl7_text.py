"""The text of an HL7 v2 report, from its observations (OBX) and notes (NTE)."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from radline.readers.attachments import attachment_text
from radline.readers.feeds.common import AT_AN_ADDRESS, LENGTH_UNITS, combine, is_a_pointer, reads_as_a_report
from radline.readers.feeds.hl7_messages import Segment
from radline.readers.files import UnreadableError
from radline.readers.pieces import join_pieces

_NARRATIVE = ("TX", "FT", "ST", "")
_CODED = ("CE", "CWE", "CNE", "CF")
_NUMERIC = ("NM", "SN")
_NOT_THE_REPORT = re.compile(r"\bTCM\b|\bUID\b|DICOM Study|(?i:\b(?:body|patient) height\b|\^height\b)")
_HEADINGS = {
    "IMPRESSION": re.compile(r"IMP|19005-8|impressions?|conclusions?", re.IGNORECASE),
    "ADDENDUM": re.compile(r"ADT|ADN|55107-7|addendum", re.IGNORECASE),
    "RECOMMENDATION": re.compile(r"REC|18783-1|recommendations?", re.IGNORECASE),
    "HISTORY": re.compile(
        r"11329-0|18785-6|55752-0|(?:clinical )?(?:history|indications?|information)|reason for \w+",
        re.IGNORECASE,
    ),
    "COMPARISON": re.compile(r"18834-2|comparisons?", re.IGNORECASE),
    "FINDINGS": re.compile(r"18782-3|59776-5|findings?", re.IGNORECASE),
}
"""By OBX-3: its suffix (chapter 7, narrative reports), its LOINC code or its name."""
_OPENS_A_FILE = re.compile(r"JVBERi0|e1xydGY|UEsDB|25504446|7[Bb]5[Cc]727466")
"""PDF, RTF and DOCX in Base64, and PDF and RTF in hexadecimal."""
_PICTURES = ("im", "image", "jpeg", "jpg", "png", "gif", "dicom")


@dataclass
class Text:
    text: str = ""
    unread: str = ""
    """Why an attachment could not be read."""
    kinds: set[str] = field(default_factory=set)
    """The value types, OBX-2."""

    @property
    def is_only_values(self) -> bool:
        return bool(self.kinds) and self.kinds <= {*_CODED, *_NUMERIC}


def report_text(segments: list[Segment]) -> Text:
    segments = _in_order(segments)
    found = Text(kinds={s.get(2).upper() for s in segments if s.name == "OBX" and _is_report(s)})
    narrative = _narrative([s for s in segments if not _is_encapsulated(s)])
    files = _files([s for s in segments if _is_encapsulated(s)])
    if _OPENS_A_FILE.match(narrative):
        narrative, files = "", [*files, _File("", "base64", [narrative])]
    attached = []
    for file in files:
        try:
            attached.append(file.text())
        except UnreadableError as error:
            found.unread = str(error)
    if not attached and is_a_pointer(narrative):
        if "RP" in found.kinds:
            found.unread = AT_AN_ADDRESS
        if found.unread:
            return found
    found.text = combine([narrative, *attached])
    return found


def why_partly_read(segments: list[Segment], results: list[Segment]) -> str:
    """Says where a message has report text outside these results, if it has any."""
    observations = [one for one in results if one.name == "OBX" and one.get(2).upper() in _NARRATIVE]
    if any(len(one.get(field).split()) > 1 for one in observations for field in (6, 7) if one.get(5)):
        return "a field separator in the text (OBX-5) is not escaped, so what follows it was not read"
    if len(observations) > 1 and observations[-1] is segments[-1]:
        *whole, last = observations
        if all(one.get(11) for one in whole) and len(last.fields) <= 6 and not last.text(5).endswith("."):
            return "the message ends in the middle of a segment, so it was cut short"
    read = set(map(id, results))
    for one in segments:
        if id(one) not in read and (one.name[:1] == "Z" or one.name == "OBX"):
            words = " ".join(one.fields[1:])
            if reads_as_a_report(words) or re.search(r"\d ?[cm]m\b.*\.|(?i:recommend)", words):
                return f"its {one.name} segment may hold report text, and was not read"
    return ""


def _in_order(segments: list[Segment]) -> list[Segment]:
    """By their set ids (OBX-1), which an engine may have sorted as text."""
    numbers = [one.get(1) if one.name == "OBX" else "" for one in segments]
    is_numbered = sorted(numbers) == sorted(map(str, range(1, len(numbers) + 1)))
    return sorted(segments, key=lambda one: int(one.get(1))) if is_numbered else segments


def _is_report(segment: Segment) -> bool:
    return segment.name == "NTE" or not _NOT_THE_REPORT.search(f"{segment.get(3)}^{segment.get(3, 2)}")


def _is_encapsulated(segment: Segment) -> bool:
    return segment.name == "OBX" and (segment.get(2).upper() == "ED" or segment.get(5, 4).lower() == "base64")


def _narrative(segments: list[Segment]) -> str:
    lines: list[str] = []
    previous = ""
    for heading, group in groupby(filter(_is_report, segments), _heading):
        text = join_pieces([line for segment in group for line in _lines(segment, is_named=bool(heading))])
        if text.lstrip().startswith("{\\rtf"):
            text = attachment_text(text.strip().encode())
        # A first "FINDINGS:" would turn the unnamed lines above it into a preamble.
        is_needed = heading not in ("", "NTE") and (heading != "FINDINGS" or previous not in ("", "NTE"))
        if is_needed and text.strip() and heading not in text.lstrip()[:40].upper():
            lines.append(f"\n{heading}:")
        elif "NTE" in (heading, previous) and lines and lines[-1].rstrip().endswith("."):
            lines.append("")
        lines.append(text)
        previous = heading
    return "\n".join(lines).strip("\n")


def _heading(segment: Segment) -> str:
    if segment.name == "NTE":
        return "HISTORY" if segment.get(2) == "P" else "NTE"  # table 0105: P is the orderer's comment
    names = (segment.get(3).rpartition(segment.encoding.subcomponent)[2], segment.get(3, 2))
    return next((title for name in names for title, words in _HEADINGS.items() if words.fullmatch(name)), "")


def _lines(segment: Segment, *, is_named: bool) -> Iterator[str]:
    kind = segment.get(2).upper()
    if segment.name == "NTE":
        yield segment.text(3)
        return
    if kind in _NARRATIVE:
        yield segment.text(5)
        return
    label = "" if is_named or not segment.get(3, 2) else f"{segment.get(3, 2)}: "
    for at in range(len(segment.repeats(5))):
        parts = [segment.get(5, part, repeat=at) for part in range(1, 10)]
        if kind in _CODED and (value := parts[1] or parts[8] or parts[4] or parts[0]):
            yield f"{label}{value.rstrip('.')}."
        elif kind in _NUMERIC and any(parts) and (unit := LENGTH_UNITS.get(segment.get(6).lower())):
            yield f"{label}{' '.join(filter(None, parts))} {unit}."


@dataclass
class _File:
    subtype: str
    encoding: str
    """Table 0299: A, Hex or Base64."""
    chunks: list[str]

    def text(self) -> str:
        try:
            if self.encoding == "a":
                data = "\n".join(self.chunks).encode()
            elif self.encoding == "hex":
                data = bytes.fromhex("".join(self.chunks))
            else:  # chunks are cut from one encoding, or each is encoded and padded by itself
                runs = re.findall(r"[^=]+", "".join(self.chunks))
                data = b"".join(base64.b64decode(f"{run}==") for run in runs)
        except ValueError:
            raise UnreadableError("its attachment is not validly encoded") from None
        is_text = re.search(r"^$|te?xt|plain|ml|rtf|cda", self.subtype)
        return attachment_text(data, "" if is_text else f"application/{self.subtype}")


def _files(segments: list[Segment]) -> list[_File]:
    """An ED value is source^type^subtype^encoding^data. A long one is spread over repeats or segments."""
    files: list[_File] = []
    for _, group in groupby(segments, lambda segment: segment.get(3)):
        file = None
        for segment in group:
            for value in segment.repeats(5):
                *head, data = map(segment.encoding.unescape, value.split(segment.encoding.component, 4))
                kind, subtype, encoding = (part.lower() for part in [*head, "", "", "", ""][1:4])
                if subtype in _PICTURES or (kind in _PICTURES and not subtype) or not data.strip():
                    continue
                if file is None or _OPENS_A_FILE.match(data) or subtype not in ("", file.subtype):
                    is_plain = not encoding and " " in data.strip()
                    file = _File(subtype, "a" if is_plain else encoding, [])
                    files.append(file)
                file.chunks.append(data)
    return files
