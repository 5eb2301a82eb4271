"""The syntax of HL7 v2 (chapter 2): messages in a file, their segments, fields and escapes."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from radline.domain.limits import MAX_ITEM_BYTES
from radline.readers.files import Source, UnreadableError

STARTS_A_MESSAGE = re.compile(r"MSH(?:\|\^~|([^\w\s])[^\w\s]{4,5}\1)")
_SEGMENT_END = re.compile(r"<C?R>|(?=\x1c)|(?:\\r\\n|\\[rn]|#015)(?=[A-Z][A-Z\d]{2}\|)")
"""The carriage return that ends a segment, as logs, JSON and syslog escape it."""
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_AFTER_A_PREFIX = re.compile(r"(?<!\w)(?:PID|PV1|ORC|OBR|OBX|NTE|TXA|MRG)\|\w*\|")
_SEGMENT = re.compile(r"[ \t]*[A-Z][A-Z0-9]{2}(.)")
_ENDS_A_MESSAGE = re.compile(r"\x1c|<EB>|<FS>|[BF][HT]S[^\w\s]")
_ENVELOPE = re.compile(r"[\x0b\x1c]*(BHS|BTS|FTS)(?:[^\w\s](\d{0,9})|\s*$)")
_LOG_LINE = re.compile(r"\[?\d{4}-\d\d-\d\d[ T]\d\d:")
_OBX_STATUS = 11
"""An OBX that has reached this field has no more text to come."""
_CHARACTER_SETS = {f"8859/{part}": f"iso8859-{part}" for part in (2, 3, 4, 5, 6, 7, 8, 9, 15)} | {
    "GB 18030-2000": "gb18030",
    "BIG-5": "big5",
    "KS X 1001": "euc-kr",
}
"""Table 0211. Windows-1252 stands in for ASCII and 8859/1, both of which it extends."""


def _decode(data: bytes, character_set: str) -> str:
    """Interface engines write UTF-8 and leave MSH-18 as it came, so what is valid UTF-8 is taken as that."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(_CHARACTER_SETS.get(character_set, "cp1252"), "replace")


class Encoding:
    """A message's delimiters (MSH-1, MSH-2) and character set (MSH-18)."""

    def __init__(self, marks: str, character_set: str) -> None:
        marks = "".join(dict.fromkeys(marks))  # logs double the backslash
        marks = marks if len(marks) >= len("|^~\\&") else marks[:3] + "\\&"
        self.field, self.component, self.repeat, escape, self.subcomponent = list(marks[:5])
        self._character_set = character_set
        self._escape = escape
        self._delimiters = dict(zip("FSRETP", marks[:5] + "#", strict=True))
        mark = re.escape(escape)
        self._sequence = re.compile(
            rf"(?P<hex>(?:{mark}X(?:[\dA-Fa-f]{{2}})+{mark})+)"
            rf"|{mark}(?P<code>[FSRETPHN]|[CM][\dA-F]{{4,6}}|Z\w{{1,20}}"
            rf"|\.(?i:br|sp|ce|sk|fi|nf|in|ti) ?[+-]?\d*){mark}"
        )

    def unescape(self, text: str) -> str:
        """Section 2.7. A backslash that opens no known sequence stays as it is."""
        return self._sequence.sub(self._meaning, text) if self._escape in text else text

    def _meaning(self, found: re.Match[str]) -> str:
        if found["hex"]:
            digits = found["hex"].replace(self._escape, "").replace("X", "")
            return re.sub(r"\r\n?", "\n", _decode(bytes.fromhex(digits), self._character_set))
        command = found["code"][:3].lower()
        if command in (".br", ".sp", ".ce"):
            return "\n"
        return " " if command == ".sk" else self._delimiters.get(found["code"], "")


_encoding = lru_cache(maxsize=16)(Encoding)


@dataclass(frozen=True, slots=True)
class Segment:
    fields: list[str]
    encoding: Encoding

    @property
    def name(self) -> str:
        return self.fields[0]

    def repeats(self, field: int) -> list[str]:
        """Still escaped. Two quotation marks are HL7's null."""
        whole = self.fields[field] if field < len(self.fields) else ""
        return ("" if whole == '""' else whole).split(self.encoding.repeat)

    def get(self, field: int, component: int = 1, subcomponent: int = 0, *, repeat: int = 0) -> str:
        value = _nth(self.repeats(field)[repeat], self.encoding.component, component)
        if subcomponent:
            value = _nth(value, self.encoding.subcomponent, subcomponent)
        return "" if value == '""' else self.encoding.unescape(value).strip()

    def text(self, field: int) -> str:
        """A field of free text, in which each repeat is a line."""
        return "\n".join(map(self.encoding.unescape, self.repeats(field)))


def _nth(value: str, separator: str, number: int) -> str:
    parts = value.split(separator, number)
    return parts[number - 1] if number <= len(parts) else ""


ABSENT = Segment([""], Encoding("|^~\\&", ""))
"""Stands for a segment that a message lacks."""


@dataclass
class Message:
    line: int
    segments: list[Segment]
    """The first is MSH, unless the message has lost it."""

    def first(self, name: str) -> Segment:
        return next((segment for segment in self.segments if segment.name == name), ABSENT)


def read_messages(source: Source) -> Iterator[Message]:
    """A message that ends in DSC goes on in the next, whose MSH-14 points back (section 2.10.2)."""
    held: Message | None = None
    for line, texts in _frames(source):
        message = Message(line, _parse(texts))
        pointer = message.segments[0].get(14)
        if held and pointer and held.segments[-1].name == "DSC" and held.segments[-1].get(1) == pointer:
            held.segments[-1:] = message.segments[1:]
            continue
        if held:
            yield _with_additions(held)
        held = message
    if held:
        yield _with_additions(held)


def batch_shortfalls(source: Source) -> Iterator[tuple[int, str]]:
    """The line and the reason, where a batch or a file holds less than it says (section 2.10.3)."""
    messages = batches = opened = 0
    for number, line in enumerate(_lines(source), 1):
        messages += len(STARTS_A_MESSAGE.findall(line))
        if not (envelope := _ENVELOPE.match(line)):
            continue
        name, stated = envelope[1], int(envelope[2] or 0)
        if name == "BTS" and stated > messages:
            yield number, f"the batch counts {stated} messages (BTS-1), but holds only {messages}"
        elif name == "FTS" and stated > max(batches, messages):  # some senders count messages here
            yield number, f"the file counts {stated} batches (FTS-1), but holds only {batches}"
        if name == "BHS":
            messages, batches = 0, batches + 1
        opened = number if name == "BHS" else 0
    if opened:
        yield opened, "the batch has no trailer (BTS), so the file may be cut short"


def _with_additions(message: Message) -> Message:
    """An ADD segment carries the rest of the segment before it (section 2.10.2.1)."""
    segments: list[Segment] = []
    for segment in message.segments:
        if segment.name == "ADD" and segments:
            rest = segment.fields[1:] or [""]
            segments[-1].fields[-1] += rest[0]
            segments[-1].fields.extend(rest[1:])
        else:
            segments.append(segment)
    return Message(message.line, segments)


def _parse(texts: list[str]) -> list[Segment]:
    separator = texts[0][3]
    header = Segment(["MSH", separator, *texts[0].split(separator)[1:]], ABSENT.encoding)
    if not texts[0].startswith("MSH"):
        return [Segment(text.split(separator), ABSENT.encoding) for text in texts]
    character_set = header.get(18).upper()
    encoding = _encoding(separator + header.fields[2], character_set)
    rows = [_decode(text.encode("latin-1"), character_set).split(separator) for text in texts]
    rows[0].insert(1, separator)  # MSH-1 is the separator itself
    return [Segment(fields, encoding) for fields in rows]


def _frames(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Logs wrap long segments, put a prefix before lines, and put lines of their own between messages."""
    first, pieces = 0, list[str]()
    for number, line in enumerate(_lines(source), 1):
        for piece in filter(None, _SEGMENT_END.split(_COLOURS.sub("", line.rstrip("\r\n")))):
            start = STARTS_A_MESSAGE.search(piece)
            if pieces and (start or _ENDS_A_MESSAGE.match(piece)):
                yield first, _unwrapped(pieces)
                pieces = []
            if start:
                first, pieces = number, [piece[start.start() :]]
            elif pieces:
                pieces.append(piece)
            elif piece.startswith(("PID|", "OBR|", "OBX|")):
                first, pieces = number, [piece]
    if pieces:
        yield first, _unwrapped(pieces)


def _unwrapped(pieces: list[str]) -> list[str]:
    separator = pieces[0][3]
    segments = [[pieces[0]]]
    for piece in pieces[1:]:
        if (opening := _SEGMENT.match(piece)) and opening[1] == separator:
            segments.append([piece.lstrip()])
        elif inner := _AFTER_A_PREFIX.search(piece):
            segments.append([piece[inner.start() :]])
        elif not segments[-1][0].startswith("OBX") or segments[-1][0].count(separator) < _OBX_STATUS:
            segments[-1].append(piece)
    # The log's own lines follow the last segment, from the first time stamp after its last empty field.
    last = segments[-1]
    closed = max((at for at, piece in enumerate(last) if separator * 3 in piece), default=0)
    del last[next((at for at in range(closed + 1, len(last)) if _LOG_LINE.match(last[at])), len(last)) :]
    return ["\n".join(parts) for parts in segments]


def _lines(source: Source) -> Iterator[str]:
    """A character for each byte, since every message names its own character set."""
    if b"M\0S\0H" in source.head():  # UTF-16
        yield from (line.encode().decode("latin-1") for line in source.lines())
        return
    with io.TextIOWrapper(source.open(), "latin-1", newline="") as file:
        while line := file.readline(MAX_ITEM_BYTES):
            if len(line) == MAX_ITEM_BYTES:
                raise UnreadableError(f"a line is longer than {MAX_ITEM_BYTES // 10**6} MB")
            yield line
