"""Finds the input files and hands each to the reader for its format."""

import glob
import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from radline.domain.documents import Opened, Problem
from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.readers import sheets
from radline.readers.columns import ROLES
from radline.readers.feeds.dicom_sr import read_dicom
from radline.readers.feeds.fhir import is_fhir, read_fhir
from radline.readers.feeds.fhir_references import Resources
from radline.readers.feeds.hl7v2 import STARTS_A_MESSAGE, read_hl7
from radline.readers.files import DAMAGE, Source, UnreadableError, decode
from radline.readers.items import Item, ReadOptions
from radline.readers.tables import find_table, read_table
from radline.readers.texts import TEXT_SUFFIXES, Folder


def find_files(inputs: Iterable[str | Path], ours: Iterable[Path] = ()) -> list[Path]:
    """Files, folders and globs as files. Inside a folder, hidden files and Radline's own are passed over."""
    own = [str(path.resolve()) for path in ours]
    found: dict[Path, Path] = {}
    for given in inputs:
        pattern = glob.escape(str(given)) if Path(given).exists() else str(given)
        paths = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207 (it may be absolute)
        files = [file for path in paths for file in (_inside(path, own) if path.is_dir() else [path])]
        if not files:
            raise InputError(f"{given}: no such file, or nothing in it.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def _inside(folder: Path, own: list[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        is_ours = any(
            str(path.resolve()) in (name, f"{name}-wal", f"{name}-shm", f"{name}.lock") for name in own
        )
        if is_ours or path.name.startswith((".", "~$")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _inside(path, own)


def read_files(files: Iterable[Path], options: ReadOptions) -> Iterator[Item]:
    """A file that cannot be read becomes a problem, and the rest go on."""
    if unknown := set(options.columns) - set(ROLES):
        raise InputError(f"Unknown column role {unknown.pop()!r}; choose from {', '.join(ROLES)}.")
    folders: dict[Path, Folder] = {}
    files = list(files)
    resources = Resources(map(Source, files))
    for path in files:
        parent = path.resolve().parent
        yield Opened(source=str(path), content=_content(path))
        try:
            yield from _read(
                Source(path), options, folders.setdefault(parent, Folder(parent, options)), resources
            )
        except UnreadableError as error:
            yield Problem(source=str(path), reason=str(error))
        except OSError as error:
            yield Problem(source=str(path), reason=error.strerror or "the file is damaged")
        except DAMAGE:
            yield Problem(source=str(path), reason=f"it is not a readable {path.suffix or 'report'} file")


def _read(source: Source, options: ReadOptions, folder: Folder, resources: Resources) -> Iterable[Item]:
    name, suffix, head = str(source), source.suffix, source.head()
    if head[128:132] == b"DICM" or suffix == ".dcm":
        return read_dicom(source)
    if suffix in (".hl7", ".log") or (
        suffix not in (".csv", ".tsv") and STARTS_A_MESSAGE.search(head.decode("latin-1"))
    ):
        return read_hl7(source)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _read_json(source, options, resources)
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(source, options)
    if suffix in (".csv", ".tsv", ".psv", ".tab", ".parquet"):
        return read_table(
            find_table(name, (sheets.parquet if suffix == ".parquet" else sheets.delimited)(source), options)
        )
    if (
        suffix == ".txt"
        and head.strip()
        and not (table := find_table(name, sheets.delimited(source), options)).missing
    ):
        return read_table(table)  # Excel saves tab-separated text as .txt
    if suffix in TEXT_SUFFIXES:
        return folder.read(source)
    if suffix in (".xls", ".doc", ".docx", ".rtf", ".zip"):
        raise UnreadableError(
            f"Radline does not read {suffix} files; unpack it, or save it as XLSX, text or PDF"
        )
    return [Problem(source=name, reason="not a kind of file that holds reports", kind="set aside")]


def _read_workbook(source: Source, options: ReadOptions) -> Iterator[Item]:
    """Every sheet that has the columns."""
    all_sheets = sheets.workbook(source)
    filled = [sheet for sheet in all_sheets if sheet.possible_headers()]
    tables = [find_table(f"{source} ({sheet.label})", [sheet], options) for sheet in filled]
    usable = [table for table in tables if not table.missing]
    for table in usable or [find_table(str(source), all_sheets, options)]:
        yield from read_table(table)
    for table in tables:
        if table.missing:
            yield Problem(
                source=table.source, reason=f"a sheet with no {table.missing[0]} column", kind="set aside"
            )


def _read_json(source: Source, options: ReadOptions, resources: Resources) -> Iterator[Item]:
    name = str(source)
    if source.suffix == ".json":
        whole = json.loads(decode(source.read()))
        listed = list(enumerate(whole if isinstance(whole, list) else [whole], 1))

    def values() -> Iterable[tuple[int, object]]:
        return listed if source.suffix == ".json" else sheets.json_lines(source)

    if not any(is_fhir(value) for _, value in islice(values(), 5)):
        yield from read_table(find_table(name, sheets.objects(values), options))
        return
    yield from read_fhir(name, values(), resources)


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
    return digest(content, path.resolve().parts[-2:] if path.suffix.lower() in (".txt", ".pdf") else "")
