"""Reports that a program holds in memory. They are read as a table's file is, with all of its checks."""

import datetime
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from radline.domain.errors import InputError
from radline.domain.reports import Report

_MISSING = {"nan", "NaT", "<NA>"}
"""How pandas prints a cell with no value."""


@contextmanager
def as_files(inputs: Iterable[object]) -> Iterator[tuple[list[str | Path], Path | None]]:
    """The paths among the inputs, and a file for each table, in a private folder that is also given."""
    paths: list[str | Path] = []
    tables: list[list[Any]] = []
    for items in map(_items, inputs):
        if all(isinstance(item, str | os.PathLike) for item in items):
            paths += map(os.fspath, items)
        else:
            tables.append(items)
    if not (paths or tables):
        raise InputError("The input holds no report.")
    if not tables:
        yield paths, None
        return
    with TemporaryDirectory() as folder:
        for number, rows in enumerate(tables, 1):
            paths.append(path := Path(folder, f"rows-{number}.jsonl"))
            with path.open("w", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(row, default=str)}\n" for row in _filled(rows))
        yield paths, Path(folder)


def _items(given: Any) -> list[Any]:
    if isinstance(given, str | os.PathLike | Report | Mapping):
        return [given]
    if hasattr(given, "to_pylist"):  # Arrow
        return list(given.to_pylist())
    if hasattr(given, "to_dicts"):  # Polars
        return list(given.to_dicts())
    if hasattr(given, "iterrows"):  # pandas, where a named index is often the record number
        return list(given.reset_index(drop=not any(given.index.names)).to_dict("records"))
    return list(given) if isinstance(given, Iterable) and not hasattr(given, "read") else [given]


def _filled(items: list[Any]) -> Iterator[dict[str, object]]:
    """Every row gets every column, since a table's first rows decide how it is read."""
    rows = list(map(_row, items))
    columns = dict.fromkeys(column for row in rows for column in row)
    for row in rows:
        yield {str(column): _cell(row.get(column)) for column in columns}


def _row(item: object) -> Mapping[Any, object]:
    if isinstance(item, Report):
        return item.model_dump() | {"date": f"{item.date} {item.time}".strip()}
    if isinstance(item, Mapping):
        return item
    raise InputError(
        f"An input is a path, a list of paths, a DataFrame, or a list of dicts or Reports; "
        f"this one holds {type(item).__name__}."
    )


def _cell(value: object) -> object:
    if not isinstance(value, str) and str(value) in _MISSING:
        return None
    is_a_day = isinstance(value, datetime.datetime) and value.time() == datetime.time.min
    return str(value)[:10] if is_a_day else value
