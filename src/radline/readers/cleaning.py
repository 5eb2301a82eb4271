"""Gives back a report's text as it was written, whatever an export did to it. Plain text is left as it is."""

import re
import unicodedata
from html import unescape
from html.entities import html5

from radline.readers.attachments import markup_text, rtf_text

_RTF_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_CODED_BREAK = re.compile(
    r"(?:_x000D_|\\X0D\\)(?:_x000A_|\\X0A\\|\r?\n)?|_x000A_|\\X(?:0D)?0A\\|\\\.(?:br|sp)\\", re.IGNORECASE
)
_SPELT_BREAK = re.compile(
    r"\r\r\n|[\x0b\x1e\x85]|<CRLF>|(?:<CR>)?<LF>|<CR>|(?:\[CR\])?\[LF\]|(?:CHA?R\(13\))?CHA?R\(10\)"
    r"|(?<=[\w.:])(?:(?:#015)?#012)+(?!\d\d)|(?:`r)?`n|\\line "
)
_SPELT_BREAK_HINTS = ("\r\r", "\x0b", "\x1e", "\x85", "R>", "F>", "F]", "R(10", "#012", "`", "\\")
_MARK_BEFORE_HEADING = re.compile(r"(~|\^|¶|¬|//) ?(?:FINDINGS|IMPRESSION|CONCLUSION)", re.IGNORECASE)
_BACKSLASH_BREAK = re.compile(r"\\{1,2}r(?:\\{1,2}n|\r?\n)?|\\{1,2}n")
_SURELY_A_BREAK = re.compile(r"\\[nr](?![a-z])|[.,;]\\[nr]")
_OTHER_BACKSLASH = re.compile(r"\\(?!n)|\\n(?:odul|ode|ormal|eoplas|ecro|ew\b)")
"""In a path, or between two words, as in "mass\\nodule"."""

_BLOCKS = "html|body|head|div|p|br|hr|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|tbody|thead|pre|section|blockquote"
_INLINE = "a|b|i|u|em|strong|span|font|su[bp]|small|big|center|img|meta|link|title|style|script|col|colgroup"
_INLINE += "|s|strike|del|ins|mark"
_TAG = re.compile(rf"</?(?:{_BLOCKS}|{_INLINE}|\w+:\w+)(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?>", re.IGNORECASE)
_LONE_BRACKET = re.compile(rf"(?!{_TAG.pattern})<(?![!?])", re.IGNORECASE)
_BLOCK_TAG = re.compile(rf"<(?:[!?]|/?(?:{_BLOCKS})\b)[^<>]*>", re.IGNORECASE)
_BREAK_TAG = re.compile(r"<br\s*/?>", re.IGNORECASE)
_LINE_END = re.compile(rf"\s{{0,8}}({_BLOCK_TAG.pattern})\s*|\r\n?|\n", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z]\w{1,9};)")
_JOINER = re.compile(r"(?<=[ -~])\u200d|\u200d(?=[ -~])")
"""A zero-width joiner beside ASCII is stray. Anywhere else it holds one symbol together."""

# Not NFKC as a whole, which would also turn mm³ into mm3.
_CHARACTERS = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0xAD, 0x200B, 0x200C, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF], ""),
    **dict.fromkeys([0x2010, 0x2011], "-"),
    **dict.fromkeys([0x2028, 0x2029], "\n"),
    **{ligature: unicodedata.normalize("NFKC", chr(ligature)) for ligature in range(0xFB00, 0xFB07)},
    **{wide: unicodedata.normalize("NFKC", chr(wide)) for wide in (*range(0xFF01, 0xFF5F), 0x339C, 0x339D)},
}

_GARBLED = re.compile(
    r"(?:[A-Za-z]\x00){8}|\d ?\ufffd|\ufffd ?\d|\ufffd{3}|\(cid:\d+\)|%20\w+%20"
    r"|\d\?[cm]m\b|\d ?\? ?\d+ ?[cm]m\b|(?P<struck>\w)\x08(?P=struck)"
    r"|=20\n|=0D=0A|=C2=A0|=C3=97|[a-z]=\n[a-z]|\\u00[\da-fA-F]{2}|\\x[\da-f]{2}|\\pard?\b"
)
_GARBLE_HINTS = ("\0", "\ufffd", "(cid:", "%20", "=", "?", "\x08", "\\")
_SPACED_OUT = re.compile(r"(?: {1,3}[A-Za-z]){16}")
_RUN_TOGETHER = re.compile(r"[A-Za-z\d+%]{25}")
_ORDINARY_WORD_LENGTHS = (2.5, 20)


def why_garbled(text: str) -> str:
    """Text that is still encoded, or lost its spaces, would pass for a report that finds nothing."""
    length = len(text) / (text.count(" ") + text.count("\n") + 1)
    shortest, longest = _ORDINARY_WORD_LENGTHS
    if (
        (length > longest and len(text) > 60 and _RUN_TOGETHER.search(text))
        or (length < shortest and _SPACED_OUT.search(text))
        or (any(map(text.__contains__, _GARBLE_HINTS)) and _GARBLED.search(text))
    ):
        return "its text is garbled or still encoded; export it as plain text"
    return ""


def as_written(text: str) -> str:
    if "{\\rtf" in text:
        text = _without_rtf(text)
    if any(map(text.__contains__, _SPELT_BREAK_HINTS)):
        text = _SPELT_BREAK.sub("\n", text)
    if "\n" not in text and (mark := _MARK_BEFORE_HEADING.search(text)):
        text = re.sub(rf"(?!(?<= )~\d){re.escape(mark[1])}", "\n", text)  # "~5 mm" is about 5 mm
    if "\\" in text or "_x0" in text:
        text = _with_line_breaks(text)
    if "&" in text and not _is_html(text):
        text = _ENTITY.sub(_entity, text)
    if "structuredBody>" in text:  # a CDA document, pasted whole into a field
        text = markup_text(text)
    elif _is_html(text):
        text = _without_html(text)
    return text if text.isascii() else _JOINER.sub("", text.translate(_CHARACTERS))


def _without_rtf(text: str) -> str:
    """A source may join several RTF documents, one for each section."""
    parts, done = [], 0
    while (start := text.find("{\\rtf", done)) >= 0:
        depth, end = 0, len(text)
        for brace in _RTF_BRACE.finditer(text, start):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                end = brace.end()
                break
        parts += [text[done:start], rtf_text(text[start:end])]
        done = end
    rest = text[done:].replace("ocf_blob", "")  # how Cerner ends a document
    return "\n".join(part for part in [*parts, rest] if part.strip("\0 \r\n"))


def _with_line_breaks(text: str) -> str:
    text = _CODED_BREAK.sub("\n", text).replace("_x0009_", "\t")
    if _SURELY_A_BREAK.search(text) or not _OTHER_BACKSLASH.search(text):
        return _BACKSLASH_BREAK.sub("\n", text).replace("\\t", "\t")
    return text


def _entity(found: re.Match[str]) -> str:
    """Only whole names: `unescape` alone would find "&not" in "films&notes;"."""
    return unescape(found[0]) if found[1].startswith("#") else html5.get(found[1], found[0])


def _is_html(text: str) -> bool:
    if "<" not in text:
        return False
    tags = len(_TAG.findall(text))
    is_one_line = "\n" not in text.strip()
    return tags > 1 or bool(tags and is_one_line and _BREAK_TAG.search(text))


def _without_html(text: str) -> str:
    """Brackets that open no tag, as in "<5 mm" and "<Conclusion>", are the report's own."""
    if not _BLOCK_TAG.match(text.lstrip()):  # text with tags in it, whose own line ends count
        text = _LINE_END.sub(lambda found: found[1] or "<br>", text)
    return markup_text(_LONE_BRACKET.sub("&lt;", text))
