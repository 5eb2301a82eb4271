"""Runs the readers alone, with no store behind them."""

import io
import zipfile
from pathlib import Path
from types import SimpleNamespace

from radline.domain.documents import Document, Note, Opened, Problem
from radline.readers.inputs import find_files, read_files
from radline.readers.items import ReadOptions

NODULE = "There is a 14 mm nodule in the right upper lobe."
CLEAR = "The lungs are clear."
_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def intake(*inputs, **options):
    items = list(read_files(find_files(inputs), ReadOptions(**options)))
    problems = [item for item in items if isinstance(item, Problem)]
    return SimpleNamespace(
        documents=[item for item in items if isinstance(item, Document)],
        opened=[item for item in items if isinstance(item, Opened)],
        layouts=[item.table for item in items if isinstance(item, Note) and item.table],
        problems=problems,
        skipped=[problem.reason for problem in problems if problem.kind == "skipped"],
        doubts=[problem.reason for problem in problems if problem.kind == "doubt"]
        + [item.doubt for item in items if isinstance(item, Document) and item.doubt],
    )


def save(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(*paragraphs, header=""):
    def body(lines):
        return "".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines)

    return zipped(
        {
            "word/document.xml": f"<w:document {_WORD}><w:body>{body(paragraphs)}</w:body></w:document>",
            "word/header1.xml": f'<?xml version="1.0"?><w:hdr {_WORD}>{body([header])}</w:hdr>',
        }
    )
