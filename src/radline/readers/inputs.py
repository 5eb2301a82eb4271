"""Finds the input files and hands each to the reader for its format."""

import glob
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

from radline.domain.documents import Document, Opened, Problem
from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.readers.archives import members_of, with_members
from radline.readers.feeds.dicom_sr import read_dicom
from radline.readers.feeds.fhir import read_fhir
from radline.readers.feeds.fhir_references import Resources, is_fhir
from radline.readers.feeds.hl7_messages import STARTS_A_MESSAGE
from radline.readers.feeds.hl7v2 import read_hl7
from radline.readers.files import (
    FAULTS,
    OLD_OFFICE,
    Source,
    UnreadableError,
    decode,
    is_hidden,
    printable,
)
from radline.readers.folders import Folders
from radline.readers.items import Item, ReadOptions, with_gap
from radline.readers.soundness import gaps, why_no_exam
from radline.readers.tables.columns import ROLES
from radline.readers.tables.delimited import delimited
from radline.readers.tables.layout import Table, find_table
from radline.readers.tables.objects import is_first_of_pages, json_lines, objects, parquet, unwrapped
from radline.readers.tables.reports import NO_ROWS, read_sheets, read_table
from radline.readers.tables.workbooks import has_comments, markup_tables, workbook
from radline.readers.texts import MARKUP_SUFFIXES, TEXT_SUFFIXES

_DELIMITED = (".csv", ".tsv", ".psv", ".tab")
_PICTURES = re.compile(r"\.(?:png|jpe?g|tiff?|gif|bmp|heic|webp)")
_LARGEST_LOGO, _LARGEST_EMPTY_PAGE = 20_000, 200
_ABOUT_THE_FILES = re.compile(
    r"(?:read.?me|licen[sc]e|copying|changelog|makefile|(?:sha\d+|md5)sums)(?:\.md|\.txt|\.rst)?"
    r"|_success|_(?:started|committed)_\d+|_(?:common_)?metadata|lockfile|version",
    re.IGNORECASE,
)
_NO_REPORTS = re.compile(
    r"\.(?:pyc?|ipynb|r|sh|bat|ps1|sql|js|css|exe|dll|so|ini|cfg|toml|ya?ml|lock|lnk|url|ico|svg|ttf"
    r"|woff2?|mp[34]|avi"
    r"|mov|nii|nrrd|mha|np[yz]|pt|safetensors|md5|sha\d*|db(?:-wal|-shm)?"
    r"|crc|done|ok|inf|jar|xs[dl]|xslt|dtd|chm|cmd|sas|do|sps|config|properties|plist|manifest)"
)


def find_files(inputs: Iterable[str | Path], ours: Iterable[Path] = ()) -> list[Path]:
    """Files, folders and globs as files. Inside a folder, hidden files and Radline's own are passed over."""
    own = [str(path.resolve()) for path in ours]
    found: dict[Path, Path] = {}
    for given in inputs:
        pattern = glob.escape(str(given)) if Path(given).exists() else str(given)
        paths = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207 (it may be absolute)
        files = [file for path in paths for file in (_inside(path, own) if path.is_dir() else [path])]
        if not files:
            raise InputError(f"{printable(str(given))}: no such file, or nothing in it.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def _inside(folder: Path, own: list[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        is_ours = any(
            str(path.resolve()) in (name, f"{name}-wal", f"{name}-shm", f"{name}.lock") for name in own
        )
        if is_ours or is_hidden(Path(path.name)):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _inside(path, own)


def read_files(files: Iterable[Path], options: ReadOptions) -> Iterator[Item]:
    """A file that cannot be read becomes a problem, and the rest go on."""
    if unknown := set(options.columns) - set(ROLES):
        raise InputError(f"Unknown column role {unknown.pop()!r}; choose from {', '.join(ROLES)}.")
    sources = list(map(Source, files))
    yield from _read_all(sources, options, Resources(with_members(sources)))


def _read_all(
    sources: list[Source], options: ReadOptions, resources: Resources, outer: Source | None = None
) -> Iterator[Item]:
    folders = Folders(sources, options)
    for source in sources:
        if source.suffix == ".zip":
            yield from _read_archive(source, options, resources, outer)
            continue
        # A text report is read before it is announced, since its path may be part of what it says.
        items: Iterable[Item]
        outside: list[str] = []
        try:
            reader = _reader(source, options, resources)
            items, outside = (_guarded(source, reader), []) if reader else folders.read(source)
        except FAULTS as error:
            items = [_problem(source, error)]
        yield Opened(source=str(source), content=_content(source, outside))
        for item in items:
            if isinstance(item, Problem) and item.reason == NO_ROWS and len(sources) > 1:
                yield item.model_copy(update={"kind": "set aside"})  # a day, or a partition, with no exams
                continue
            yield from _checked(item, source) if isinstance(item, Document) else [item]


def _checked(document: Document, source: Source) -> Iterator[Item]:
    document = with_gap(document, "; ".join(gaps(document)))
    if misfiled := why_no_exam(document):
        document = document.model_copy(update={"doubt": "; ".join(filter(None, (misfiled, document.doubt)))})
    yield document
    if document.doubt and (document.held or document.status in ("cancelled", "superseded")):
        line, patient = next(iter(document.lines), None), document.patient_id  # no record will tell of it
        yield Problem(source=str(source), line=line, reason=document.doubt, kind="doubt", patient=patient)


def _guarded(source: Source, reader: Callable[[], Iterable[Item]]) -> Iterator[Item]:
    try:
        yield from reader()
    except FAULTS as error:
        yield _problem(source, error)


def _problem(source: Source, error: Exception) -> Problem:
    if isinstance(error, UnreadableError):
        reason = str(error)
    elif isinstance(error, json.JSONDecodeError):
        reason = f"it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg.lower()}"
    elif isinstance(error, OSError):
        reason = error.strerror or "the file is damaged"
    else:
        reason = f"it is not a readable {printable(source.path.suffix) or 'report'} file"
    return Problem(source=str(source), reason=reason)


def _reader(
    source: Source, options: ReadOptions, resources: Resources
) -> Callable[[], Iterable[Item]] | None:
    """What reads the file, or None for a text report."""
    name, suffix, head = str(source), source.suffix, source.head()
    if _is_about_the_files(source):
        return partial(_not_read, source)
    if head[128:132] == b"DICM" or suffix == ".dcm":
        return partial(read_dicom, source)
    if suffix in (".hl7", ".log") or (
        suffix not in _DELIMITED and STARTS_A_MESSAGE.search(head.decode("latin-1"))
    ):
        return partial(read_hl7, source)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return partial(_read_json, source, options, resources)
    if suffix in (".xlsx", ".xlsm", ".xls", *_DELIMITED):
        return partial(_read_spreadsheet, source, options)
    if suffix == ".parquet":
        return partial(read_table, find_table(name, parquet(source), options))
    if suffix == ".txt" and head.strip():  # Excel saves tab-separated text as .txt
        table = find_table(name, delimited(source), options)
        return partial(read_table, table) if not table.missing or table.is_regular else None
    if suffix in MARKUP_SUFFIXES:
        tables = [sheet for sheet in markup_tables(source) if sheet.possible_headers()]
        if tables and _lists_reports(find_table(name, tables, options)):
            return partial(read_sheets, name, tables, options)
    return None if suffix in TEXT_SUFFIXES else partial(_not_read, source)


def _lists_reports(table: Table) -> bool:
    """A single report's page may lay its header out as a table."""
    return not table.missing or (table.is_regular and "text" in table.columns)


def _is_about_the_files(source: Source) -> bool:
    """Such as a README, or a logo or an empty frame that a browser saved beside a page."""
    page = source.path.parent.name.removesuffix("_files")
    if page != source.path.parent.name and any(
        (source.path.parents[1] / f"{page}{suffix}").is_file() for suffix in MARKUP_SUFFIXES
    ):
        return source.size < (_LARGEST_LOGO if _PICTURES.fullmatch(source.suffix) else _LARGEST_EMPTY_PAGE)
    return _ABOUT_THE_FILES.fullmatch(source.path.name) is not None


def _not_read(source: Source) -> list[Item]:
    suffix = printable(source.suffix)
    if _NO_REPORTS.fullmatch(suffix) or _is_about_the_files(source):
        return [Problem(source=str(source), reason="not a kind of file that holds reports", kind="set aside")]
    if _PICTURES.fullmatch(suffix):
        raise UnreadableError("it is a picture; if it is a scanned report, it needs OCR first")
    kind = f"{suffix} files" if suffix else "files with no suffix"
    raise UnreadableError(
        f"Radline does not read {kind}; if it holds reports, save it as CSV, XLSX, text or PDF"
    )


def _read_spreadsheet(source: Source, options: ReadOptions) -> Iterator[Item]:
    """By its first bytes, since many systems call any table ".xls"."""
    name, head = str(source), source.head()
    if head.startswith((b"PK\x03\x04", OLD_OFFICE)) or source.suffix in (".xlsx", ".xlsm"):
        yield from read_sheets(name, workbook(source), options)
        if not head.startswith(OLD_OFFICE) and has_comments(source):
            yield Problem(
                source=name, reason="a cell's comment may hold report text, and was not read", kind="doubt"
            )
    elif source.suffix == ".xls" and re.search(
        rb"<(?:html|table|workbook)\b", head.replace(b"\0", b""), re.I
    ):
        yield from read_sheets(name, markup_tables(source), options)
    else:
        yield from read_table(find_table(name, delimited(source), options))


def _read_json(source: Source, options: ReadOptions, resources: Resources) -> Iterator[Item]:
    name = str(source)
    is_whole = source.suffix == ".json" or source.head().lstrip().startswith(b"[")
    if is_whole:
        whole = json.loads(decode(source.read()))
        listed = list(enumerate([whole] if is_fhir(whole) else unwrapped(whole), 1))

    def values() -> Iterable[tuple[int, object]]:
        return listed if is_whole else json_lines(source)

    if any(is_fhir(value) for _, value in islice(values(), 5)):
        yield from read_fhir(name, values(), resources)
    else:
        yield from read_table(find_table(name, objects(values), options))
        if is_whole and is_first_of_pages(whole, len(listed)) and not _has_siblings(source):
            yield Problem(source=name, reason="it says that it is one page of several", kind="doubt")


def _has_siblings(source: Source) -> bool:
    """Whether the other pages may lie beside it, under its name with another number."""
    pattern = re.sub(r"\d+", "*", glob.escape(source.path.name))
    return bool(source.open_member) or len(list(source.path.parent.glob(pattern))) > 1


def _read_archive(
    source: Source, options: ReadOptions, resources: Resources, outer: Source | None
) -> Iterator[Item]:
    with ExitStack() as stack:
        try:
            members = stack.enter_context(members_of(source, outer))
        except FAULTS as error:
            yield Opened(source=str(source), content=_content(source, []))
            yield _problem(source, error)
            return
        yield from _read_all(members, options, resources, source)


def _content(source: Source, outside: list[str]) -> str:
    try:
        with source.open_member() if source.open_member else source.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except FAULTS:
        return ""
    return digest(content, *outside)
