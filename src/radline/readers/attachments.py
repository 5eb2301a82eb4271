"""The text of a PDF, a Word or RTF document, markup, or an attachment that may be any of them."""

import gzip
import io
import logging
import re
from typing import Any

from radline.domain.limits import MAX_PDF_PAGES
from radline.readers.files import OLD_OFFICE, UnreadableError, decode, open_archive, read_whole
from radline.readers.pages import join_pages

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file's contents

_CDA_BODY = re.compile(r"<structuredBody\b")
_CDA_BLOCK = re.compile(r"<(/?)(?:paragraph|item|title|section|caption)\b")
_WORD_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_WORD_BLOCK = re.compile(r"<(/?)w:(?:p|tab|br)\b")
_UNREAD_PAGE = " is a picture, and was not read.]"
_SCANNED_SHARE, _WORDS_AROUND_A_SCAN = 0.15, 50
_RESULT_HEADING = re.compile(r"(?:findings|impression|conclusion):\s*\w", re.IGNORECASE)
_RTF_MARGIN = re.compile(r"\{\\(?:header|footer)[lrf]?\b")


def attachment_text(data: bytes, media_type: str = "") -> str:
    """By its first bytes where they tell, since stated media types are often wrong."""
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
    text = decode(data)
    return markup_text(text) if "ml" in media_type.lower() or text.lstrip().startswith("<") else text


def markup_text(markup: str) -> str:
    """HTML, or the body of a CDA document, whose paragraphs go by other names."""
    from inscriptis import get_text
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    if body := _CDA_BODY.search(markup):
        markup = _CDA_BLOCK.sub(r"<\1p", markup[body.start() :])
    # As a browser shows it. The default profile puts spaces around each span, even inside a number.
    return _trimmed(get_text(markup, ParserConfig(css=CSS_PROFILES["strict"])))


def rtf_text(rtf: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        # A page's header, which the library passes over, often holds the record number.
        text = rtf_to_text(_RTF_MARGIN.sub("{", rtf), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError, OverflowError):
        raise UnreadableError("the RTF is damaged") from None
    # RTF writes a character past U+FFFF as two halves.
    return _trimmed(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _docx_text(data: bytes) -> str:
    """With the page headers and footers, which often hold the record number."""
    from mammoth import convert_to_html

    margins: dict[str, list[str]] = {"header": [], "footer": []}
    try:
        with open_archive(io.BytesIO(data), len(data)) as archive:
            for part in filter(None, map(_WORD_MARGIN.fullmatch, archive.namelist())):
                margins[part[1]].append(_WORD_BLOCK.sub(r"<\1p", decode(archive.read(part[0]))))
        body = convert_to_html(io.BytesIO(data), convert_image=lambda _: [], include_embedded_style_map=False)
    except UnreadableError:
        raise
    except Exception:  # a damaged document can fail anywhere in the parser
        raise UnreadableError("it is not a readable Word document") from None
    parts = [*margins["header"], body.value, *margins["footer"]]
    return "\n\n".join(filter(None, map(markup_text, parts)))


def _trimmed(text: str) -> str:
    return "\n".join(line.strip() for line in text.splitlines()).strip()


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    try:
        pages = PdfReader(io.BytesIO(data)).pages
        texts = list(map(_page_text, pages)) if len(pages) <= MAX_PDF_PAGES else None
    except Exception:  # a damaged PDF can fail anywhere in the parser
        raise UnreadableError("the PDF is damaged or encrypted") from None
    if texts is None:
        raise UnreadableError(f"the PDF has more than {MAX_PDF_PAGES} pages")
    if not any(text.strip() for text, is_scan in texts if not is_scan):
        raise UnreadableError("the PDF has no text; a scan needs OCR first")
    marked = (
        f"{text}\n[Page {n}{_UNREAD_PAGE}" if is_scan else text for n, (text, is_scan) in enumerate(texts, 1)
    )
    return join_pages(marked, "\n")


def _page_text(page: Any) -> tuple[str, bool]:
    """And whether the page is a scan: a large picture, with no more words than a fax or a footer adds."""
    areas = [0.0]

    def measure(operator: bytes, _operands: object, matrix: list[float], _text_matrix: object) -> None:
        if operator in (b"Do", b"INLINE IMAGE"):
            areas.append(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))

    text = page.extract_text(visitor_operand_before=measure)
    is_bare = len(text.split()) < _WORDS_AROUND_A_SCAN and not _RESULT_HEADING.search(text)
    return text, is_bare and sum(areas) > _SCANNED_SHARE * page.mediabox.width * page.mediabox.height


def unread_pages(text: str) -> str:
    """The doubt about a text in which `pdf_text` marked a scanned page, whatever file brought the PDF."""
    if _UNREAD_PAGE not in text:
        return ""
    pages = ", ".join(re.findall(rf"\[Page (\d+){re.escape(_UNREAD_PAGE)}", text))
    return f"page {pages} of the PDF is a picture, and was not read; a scan needs OCR first"
