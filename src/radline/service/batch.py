"""A run: import reports, build each patient's timeline, write the outputs."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from radline.domain.errors import InputError
from radline.domain.reports import Problem, Report
from radline.domain.settings import Settings
from radline.graphs.cache import Cache
from radline.graphs.timeline import extraction_key
from radline.records.dates import DateOrder
from radline.records.store import Store, open_store
from radline.records.tables import Table
from radline.service.outputs import FORMATS, replacing, write_outputs
from radline.service.timelines import Builder


class Run(BaseModel):
    """What a run did. It is also `run.json`."""

    patients: int = 0
    read: int = 0
    reused: int = 0
    set_aside: int = 0
    skipped: int = 0
    failed: int = 0
    settings: dict[str, Any] = {}
    patient_ids: list[str] = Field(default=[], exclude=True)
    problems: list[Problem] = Field(default=[], exclude=True)


def run_timelines(
    *inputs: str | Path,
    out: str | Path = "out",
    formats: Iterable[str] = ("jsonl", "html"),
    columns: Mapping[str, str] | None = None,
    dates: DateOrder | None = None,
    settings: Settings | None = None,
) -> Run:
    """Does what `radline timeline` does."""
    settings, formats = settings or Settings(), tuple(formats)
    if unknown := set(formats) - set(FORMATS):
        raise InputError(f"Unknown format {unknown.pop()!r}; choose from {', '.join(FORMATS)}.")
    run = Run(settings=settings.model_dump(mode="json"))
    builder = Builder(settings)
    with open_store(settings.db) as store:
        tables = [Table(Path(path), columns or {}, dates) for path in inputs]
        store.add_reports(_reports(tables, run))
        for patient_id in run.patient_ids:
            _build(patient_id, builder, store, run)
        write_outputs(store, run.patient_ids, Path(out), formats)
    with replacing(Path(out) / "run.json") as file:
        file.write(run.model_dump_json(indent=2) + "\n")
    return run


def _reports(tables: list[Table], run: Run) -> Iterator[Report]:
    patients: dict[str, None] = {}
    for table in tables:
        for item in table:
            if isinstance(item, Problem):
                run.problems.append(item)
            else:
                patients[item.patient_id] = None
                yield item
    run.patient_ids, run.patients, run.skipped = list(patients), len(patients), len(run.problems)


def _build(patient_id: str, builder: Builder, store: Store, run: Run) -> None:
    reports, cache = store.reports(patient_id), Cache(store.results(patient_id))
    timeline = builder.build(reports, cache)
    store.save(timeline, cache.added)
    keys = [extraction_key(builder.method, report) for report in reports]
    run.read += sum(key in cache.added for key in keys)
    run.reused += sum(key in cache.known for key in keys)
    run.failed += sum(exam.status == "failed" for exam in timeline.reports)
