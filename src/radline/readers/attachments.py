"""The text of a PDF, a Word or RTF document, markup, or an attachment that may be any of them."""

import gzip
import io
import logging
import re
from typing import Any
from zipfile import ZipFile

from radline.domain.limits import MAX_PDF_PAGES
from radline.readers.files import OLD_OFFICE, UnreadableError, decode, open_archive, read_whole
from radline.readers.pages import join_pages

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file's contents

_CDA_BODY = re.compile(r"<(?:\w+:)?structuredBody\b")
_XML_PREFIX = re.compile(r"<(/?)\w+:")
_CDA_BLOCK = re.compile(r"<(/?)(?:paragraph|item|title|section|caption)\b")
_UNSTYLED_BLOCK = re.compile(r"<(/?)(?:d[ltd]|nav|section|article|header|footer|main|label)(?=[\s>])")
"""The library would run these together."""
_WORD_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_WORD_BLOCK = re.compile(r"<(/?)w:(?:p|tab|br)\b")
_UNREAD = re.compile(
    r"\[((?:Page \d+ is a picture|It has (?:a comment|an embedded file)), and (?:that )?was not read)\.\]"
)
_COMMENT, _EMBEDDED = (
    f"[It has {part}, and that was not read.]" for part in ("a comment", "an embedded file")
)
_CHARSET = re.compile(r"charset=\W?(utf-?(?:16|32)(?:[bl]e)?)", re.IGNORECASE)
_WORD_HIDDEN = re.compile(rb"<w:(?:vanish|dstrike)(?: w:val=\"(?:1|true)\")? ?/>")
_RTF_UNSEEN = re.compile(
    r"(?<!\\)\\(v|deleted|strike)1?(?![a-z\d])(?:[^{}]|\{[^{}]*\})*?(?=\\\1[0]|\\plain|\})"
)
_STRUCK = (
    "//del|//s|//strike|//*[contains(@style, 'line-through')]"
    "|//*[@revised='delete']|//*[contains(@class, 'strikethrough')]"
)
"""In HTML, in CDA's narrative block and in FHIR's narrative."""
_HIDDEN = "//*[@hidden]|//*[contains(translate(@style, ' ', ''), 'display:none')]"
_MAY_BE_UNSEEN = re.compile(
    r"<(?:del|s|strike)\b|\shidden\b|\srevised ?=|(?:line-|strike)through|display: ?none", re.IGNORECASE
)
_SCANNED_SHARE, _WORDS_AROUND_A_SCAN = 0.15, 50
_RESULT_HEADING = re.compile(r"(?:findings|impression|conclusion):\s*\w", re.IGNORECASE)
_RTF_MARGIN = re.compile(r"\{\\(?:header|footer)[lrf]?\b")


def attachment_text(data: bytes, media_type: str = "") -> str:
    """An attachment's text. Its first bytes outrank its stated media type, which is often wrong."""
    if data.startswith(b"\x1f\x8b"):
        data = read_whole(gzip.GzipFile(fileobj=io.BytesIO(data)))
    if data.startswith(b"%PDF"):
        return pdf_text(data)
    if data.startswith(b"PK\x03\x04"):
        return _docx_text(data)
    if data.lstrip().startswith(b"{\\rtf"):
        return rtf_text(decode(data))
    if data.startswith(OLD_OFFICE):
        raise UnreadableError("it is in Word's old format; save it as DOCX or PDF")
    if media_type and not any(kind in media_type.lower() for kind in ("text", "xml", "html")):
        raise UnreadableError("its attachment is not text, HTML, RTF, DOCX or PDF")
    charset = _CHARSET.search(media_type) if b"\0" in data else None
    text = data.decode(charset[1], "replace") if charset else decode(data)
    return markup_text(text) if "ml" in media_type.lower() or text.lstrip().startswith("<") else text


def markup_text(markup: str) -> str:
    """HTML, or the body of a CDA document, whose paragraphs go by other names."""
    from inscriptis import get_text
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    if body := _CDA_BODY.search(markup):
        markup = _CDA_BLOCK.sub(r"<\1p", _XML_PREFIX.sub(r"<\1", markup[body.start() :]))
    markup = _UNSTYLED_BLOCK.sub(r"<\1div", markup)
    if _MAY_BE_UNSEEN.search(markup):
        markup = _without_unseen(markup)
    # As a browser shows it. The default profile puts spaces around each span, even inside a number.
    return _trimmed(get_text(markup, ParserConfig(css=CSS_PROFILES["strict"])))


def _without_unseen(markup: str) -> str:
    """Words that are hidden or struck out, such as a template's example, are no part of a report."""
    from lxml import html

    page = html.document_fromstring(f"<html>{re.sub(r'<[?]xml[^>]*>', '', markup)}")
    # A page may fold a whole report away, until it is clicked.
    hidden = [one for one in page.xpath(_HIDDEN) if not _RESULT_HEADING.search(one.text_content())]
    for element in [*page.xpath(_STRUCK), *hidden]:
        if element.getparent() is not None:
            element.drop_tree()
    return str(html.tostring(page, encoding="unicode"))


def rtf_text(rtf: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        # A page's header, which the library passes over, often holds the record number.
        text = rtf_to_text(_RTF_MARGIN.sub("{", _RTF_UNSEEN.sub("", rtf)), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError, OverflowError):
        raise UnreadableError("the RTF is damaged") from None
    # RTF writes a character past U+FFFF as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _trimmed(f"{text}\n{_COMMENT}" if "\\annotation" in rtf else text)


def _docx_text(data: bytes) -> str:
    """With the page headers and footers, which often hold the record number."""
    from mammoth import convert_to_html

    margins: dict[str, list[str]] = {"header": [], "footer": []}
    try:
        with open_archive(io.BytesIO(data), len(data)) as archive:
            for part in filter(None, map(_WORD_MARGIN.fullmatch, archive.namelist())):
                margins[part[1]].append(_WORD_BLOCK.sub(r"<\1p", decode(archive.read(part[0]))))
            names, xml = archive.namelist(), b"".join(_word_parts(archive, "document"))
            unread = [_COMMENT] if b"<w:t" in b"".join(_word_parts(archive, "comments")) else []
            if b"<w:altChunk" in xml or any(name.startswith("word/embeddings/") for name in names):
                unread.append(_EMBEDDED)
            if _WORD_HIDDEN.search(xml):
                data = _with_hidden_struck(archive)
        body = convert_to_html(io.BytesIO(data), convert_image=lambda _: [], include_embedded_style_map=False)
    except UnreadableError:
        raise
    except Exception:  # a damaged document can fail anywhere in the parser
        raise UnreadableError("it is not a readable Word document") from None
    parts = [*margins["header"], body.value, *margins["footer"], *unread]
    return "\n\n".join(filter(None, map(markup_text, parts)))


def _word_parts(archive: ZipFile, name: str) -> list[bytes]:
    return [archive.read(part) for part in archive.namelist() if part == f"word/{name}.xml"]


def _with_hidden_struck(archive: ZipFile) -> bytes:
    """The library shows hidden text as any other, but marks what is struck out."""
    with ZipFile(file := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, _WORD_HIDDEN.sub(b"<w:strike/>", archive.read(name)))
    return file.getvalue()


def _trimmed(text: str) -> str:
    return "\n".join(line.strip() for line in text.splitlines()).strip()


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    try:
        reader = PdfReader(io.BytesIO(data))
        pages, has_files = reader.pages, bool(reader.attachments)
        texts = list(map(_page_text, pages)) if len(pages) <= MAX_PDF_PAGES else None
    except Exception:  # a damaged PDF can fail anywhere in the parser
        raise UnreadableError("the PDF is damaged or encrypted") from None
    if texts is None:
        raise UnreadableError(f"the PDF has more than {MAX_PDF_PAGES} pages")
    if not any(text.strip() for text, is_scan in texts if not is_scan):
        raise UnreadableError("the PDF has no text; a scan needs OCR first")
    marked = (
        f"{text}\n[Page {n} is a picture, and was not read.]" if is_scan else text
        for n, (text, is_scan) in enumerate(texts, 1)
    )
    text = join_pages(marked, "\n")
    return f"{text}\n{_EMBEDDED}" if has_files else text


def _page_text(page: Any) -> tuple[str, bool]:
    """Its text, and whether it is a scan: a large picture, with no more words than a footer has."""
    areas = [0.0]

    def measure(operator: bytes, _operands: object, matrix: list[float], _text_matrix: object) -> None:
        if operator in (b"Do", b"INLINE IMAGE"):
            areas.append(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))

    text = page.extract_text(visitor_operand_before=measure)
    is_bare = len(text.split()) < _WORDS_AROUND_A_SCAN and not _RESULT_HEADING.search(text)
    for note in (one.get_object() for one in page.annotations or ()):
        field = note.get("/Parent", note).get_object() if "/V" not in note else note
        if field.get("/FT") == "/Tx" and (value := str(field.get("/V") or "")) not in text:
            text += f"\n{field.get('/T', '')}: {value}"
        elif note.get("/Subtype") != "/Link" and len(str(note.get("/Contents", "")).split()) > 3:
            text += f"\n{_COMMENT}"
    return text, is_bare and sum(areas) > _SCANNED_SHARE * page.mediabox.width * page.mediabox.height


def unread_parts(text: str) -> str:
    """The doubt about a text in which a reader marked what it left out, whatever file brought it."""
    marks = list(dict.fromkeys(_UNREAD.findall(text))) if "not read.]" in text else []
    reason = "; ".join(mark[0].lower() + mark[1:] for mark in marks[:3])
    return f"{reason}; a scan needs OCR first" if "picture" in reason else reason
