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
from typing import IO
from zipfile import ZipFile, ZipInfo

from radline.domain.documents import Opened, Problem
from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.readers.feeds.dicom_sr import read_dicom
from radline.readers.feeds.fhir import is_fhir, read_fhir
from radline.readers.feeds.fhir_references import Resources
from radline.readers.feeds.hl7v2 import STARTS_A_MESSAGE, read_hl7
from radline.readers.files import (
    DAMAGE,
    OLD_OFFICE,
    Source,
    UnreadableError,
    decode,
    is_hidden,
    open_archive,
    printable,
)
from radline.readers.folders import Folders
from radline.readers.items import Item, ReadOptions
from radline.readers.tables import sheets
from radline.readers.tables.columns import ROLES, find_columns
from radline.readers.tables.reports import Table, find_table, read_sheets
from radline.readers.texts import MARKUP_SUFFIXES, TEXT_SUFFIXES

_FAULTS = (UnreadableError, OSError, *DAMAGE)
_DELIMITED = (".csv", ".tsv", ".psv", ".tab")
_PICTURES = re.compile(r"\.(?:png|jpe?g|tiff?|gif|bmp|heic|webp)")
_ABOUT_THE_FILES = re.compile(r"(?:read.?me|licen[sc]e|sha\d+sums)(?:\.md|\.txt)?", re.IGNORECASE)
_NO_REPORTS = re.compile(
    r"\.(?:py|r|sh|bat|ps1|sql|js|css|exe|dll|so|ini|cfg|toml|ya?ml|lock|lnk|url|ico|svg|ttf|woff2?|mp[34]|avi"
    r"|mov|nii|nrrd|mha|np[yz]|pt|safetensors|md5|sha\d*|db(?:-wal|-shm)?)"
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
    yield from _read_all(sources, options, Resources(sources))


def _read_all(sources: list[Source], options: ReadOptions, resources: Resources) -> Iterator[Item]:
    folders = Folders(sources, options)
    for source in sources:
        if source.suffix == ".zip" and not source.open_member:
            yield from _read_archive(source, options, resources)
            continue
        # A text report is read before it is announced, since its path may be part of what it says.
        items: Iterable[Item]
        outside: list[str] = []
        try:
            reader = _reader(source, options, resources)
            items, outside = (_guarded(source, reader), []) if reader else folders.read(source)
        except _FAULTS as error:
            items = [_problem(source, error)]
        yield Opened(source=str(source), content=_content(source, outside))
        yield from items


def _guarded(source: Source, reader: Callable[[], Iterable[Item]]) -> Iterator[Item]:
    try:
        yield from reader()
    except _FAULTS as error:
        yield _problem(source, error)


def _problem(source: Source, error: Exception) -> Problem:
    if isinstance(error, UnreadableError):
        reason = str(error)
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
    if _ABOUT_THE_FILES.fullmatch(source.path.name):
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
        return find_table(name, sheets.parquet(source), options).read
    if suffix == ".txt" and head.strip():  # Excel saves tab-separated text as .txt
        table = find_table(name, sheets.delimited(source), options)
        return table.read if not table.missing or table.is_regular else None
    if suffix in MARKUP_SUFFIXES:
        tables = [sheet for sheet in sheets.markup_tables(source) if sheet.possible_headers()]
        if tables and _lists_reports(find_table(name, tables, options)):
            return partial(read_sheets, name, tables, options)
    return None if suffix in TEXT_SUFFIXES else partial(_not_read, source)


def _lists_reports(table: Table) -> bool:
    """A single report's page may lay its header out as a table."""
    return not table.missing or (table.is_regular and "text" in table.columns)


def _not_read(source: Source) -> list[Item]:
    suffix = printable(source.suffix)
    if _NO_REPORTS.fullmatch(suffix) or _ABOUT_THE_FILES.fullmatch(source.path.name):
        return [Problem(source=str(source), reason="not a kind of file that holds reports", kind="set aside")]
    if _PICTURES.fullmatch(suffix):
        raise UnreadableError("it is a picture; if it is a scanned report, it needs OCR first")
    if suffix == ".zip":
        raise UnreadableError("it is an archive inside an archive; unpack it")
    kind = f"{suffix} files" if suffix else "files with no suffix"
    raise UnreadableError(
        f"Radline does not read {kind}; if it holds reports, save it as CSV, XLSX, text or PDF"
    )


def _read_spreadsheet(source: Source, options: ReadOptions) -> Iterator[Item]:
    """By its first bytes, since many systems call any table ".xls"."""
    name, head = str(source), source.head()
    if head.startswith((b"PK\x03\x04", OLD_OFFICE)) or source.suffix in (".xlsx", ".xlsm"):
        return read_sheets(name, sheets.workbook(source), options)
    if source.suffix == ".xls" and re.search(rb"<(?:html|table|workbook)\b", head.replace(b"\0", b""), re.I):
        return read_sheets(name, sheets.markup_tables(source), options)
    return find_table(name, sheets.delimited(source), options).read()


def _read_json(source: Source, options: ReadOptions, resources: Resources) -> Iterator[Item]:
    name = str(source)
    is_whole = source.suffix == ".json" or source.head().lstrip().startswith(b"[")
    if is_whole:
        listed = list(enumerate(_records(json.loads(decode(source.read()))), 1))

    def values() -> Iterable[tuple[int, object]]:
        return listed if is_whole else sheets.json_lines(source)

    if any(is_fhir(value) for _, value in islice(values(), 5)):
        yield from read_fhir(name, values(), resources)
    else:
        yield from find_table(name, sheets.objects(values), options).read()


def _records(whole: object) -> list[object]:
    """An export may wrap its list: {"count": 2, "reports": [...]}. What stands beside it goes for each."""
    if not isinstance(whole, dict) or is_fhir(whole):
        return whole if isinstance(whole, list) else [whole]
    lists = [
        key
        for key, value in whole.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(lists) != 1 or find_columns(list(whole), {}).get("text"):
        return [whole]
    shared = {key: value for key, value in whole.items() if find_columns([key], {}).keys() & {"patient"}}
    return [shared | record if isinstance(record, dict) else record for record in whole[lists[0]]]


def _read_archive(source: Source, options: ReadOptions, resources: Resources) -> Iterator[Item]:
    """Members are read where they are. Nothing is unpacked, so no name can lead anywhere."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(open_archive(source.seekable(), source.size))
            members = _members(source, archive)
        except (NotImplementedError, *_FAULTS) as error:
            yield Opened(source=str(source), content=_content(source, []))
            yield _problem(source, error)
            return
        resources.include(members)
        yield from _read_all(members, options, resources)


def _members(source: Source, archive: ZipFile) -> list[Source]:
    def opened(member: ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except RuntimeError:
            raise UnreadableError(
                "it has a password, or an unusual compression; unpack the archive"
            ) from None

    members = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = Path(*(part for part in re.split(r"[/\\:]", member.filename) if part.strip(". ")))
        if path.name and not member.is_dir() and not is_hidden(path):
            members.append(Source(source.path / path, partial(opened, member), member.compress_size))
    if not members:
        raise UnreadableError("it is empty")
    return members


def _content(source: Source, outside: list[str]) -> str:
    try:
        with source.open_member() if source.open_member else source.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except _FAULTS:
        return ""
    return digest(content, *outside)
