"""The text of a PDF, of markup, or of an attachment that may be either."""

import gzip
import io
import logging
import re

from radline.domain.limits import MAX_PDF_PAGES
from radline.readers.files import UnreadableError, decode, read_whole

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file's contents

_CDA_BODY = re.compile(r"<structuredBody\b")
_CDA_BLOCK = re.compile(r"<(/?)(?:paragraph|item|title|section|caption)\b")


def attachment_text(data: bytes, media_type: str = "") -> str:
    """By its first bytes where they tell, since stated media types are often wrong."""
    if data.startswith(b"\x1f\x8b"):
        data = read_whole(gzip.GzipFile(fileobj=io.BytesIO(data)))
    if data.startswith(b"%PDF"):
        return pdf_text(data)
    if (
        media_type and not any(kind in media_type.lower() for kind in ("text", "xml", "html"))
    ) or data.startswith(b"{\\rtf"):
        raise UnreadableError("its attachment is not text, HTML or PDF")
    text = decode(data)
    return markup_text(text) if "ml" in media_type.lower() or text.lstrip().startswith("<") else text


def markup_text(markup: str) -> str:
    """HTML, or the body of a CDA document, whose paragraphs go by other names."""
    from inscriptis import get_text

    if body := _CDA_BODY.search(markup):
        markup = _CDA_BLOCK.sub(r"<\1p", markup[body.start() :])
    return "\n".join(line.strip() for line in get_text(markup).splitlines()).strip()


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    try:
        pages = PdfReader(io.BytesIO(data)).pages
        text = "\n".join(page.extract_text() for page in pages) if len(pages) <= MAX_PDF_PAGES else None
    except Exception:  # a damaged PDF can fail anywhere in the parser
        raise UnreadableError("the PDF is damaged or encrypted") from None
    if text is None:
        raise UnreadableError(f"the PDF has more than {MAX_PDF_PAGES} pages")
    if not text.strip():
        raise UnreadableError("the PDF has no text; a scan needs OCR first")
    return text
