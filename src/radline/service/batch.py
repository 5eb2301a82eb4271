"""A run: import reports, build each patient's timeline, write the outputs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from radline.domain.hashing import digest
from radline.domain.reports import Problem, Report
from radline.domain.settings import Settings
from radline.graphs.cache import Cache
from radline.records.dates import DateOrder
from radline.records.store import Store, open_store
from radline.records.tables import Table
from radline.service.jobs import Job, Outcome
from radline.service.outputs import Outputs
from radline.service.timelines import Builder
from radline.service.workers import run_jobs


class Run(BaseModel):
    """What a run did. It is also `run.json`."""

    patients: int = 0
    read: int = 0
    reused: int = 0
    set_aside: int = 0
    skipped: int = 0
    failed: int = 0
    regrouped: int = 0
    """Patients whose rows the built-in engine made, because a model's naming or assignment failed."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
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
    settings = settings or Settings()
    outputs, builder = Outputs(Path(out), formats), Builder(settings)
    run, per_patient = Run(settings=settings.shown()), Counter[str]()
    with open_store(settings.db) as store:
        tables = [Table(Path(path), columns or {}, dates) for path in inputs]
        store.add_reports(_reports(tables, run, per_patient))
        run.patient_ids, run.patients, run.skipped = list(per_patient), len(per_patient), len(run.problems)
        jobs = _jobs(store, builder, outputs, run)
        run_jobs(jobs, per_patient.total(), builder, _Keeper(store, outputs, run))
        outputs.write_cohort(store, run.patient_ids)
    outputs.write("run.json", [run.model_dump_json(indent=2), "\n"])
    return run


def _reports(tables: list[Table], run: Run, per_patient: Counter[str]) -> Iterator[Report]:
    for table in tables:
        for item in table:
            if isinstance(item, Problem):
                run.problems.append(item)
            else:
                per_patient[item.patient_id] += 1
                yield item


def _jobs(store: Store, builder: Builder, outputs: Outputs, run: Run) -> Iterator[Job]:
    """A job for each patient whose timeline or page is out of date."""
    method = builder.method.fingerprint
    for patient_id in run.patient_ids:
        reports = store.reports(patient_id)
        key = digest(method, *(report.model_dump_json() for report in reports))
        if store.built_key(patient_id) == key and not outputs.lacks_page(patient_id, key):
            run.reused += len(reports)
        else:
            yield Job(key, reports, Cache(store.results(patient_id)), outputs.wants_pages)


@dataclass
class _Keeper:
    """The one writer of the store and the pages."""

    store: Store
    outputs: Outputs
    run: Run

    def keep_partial(self, jobs: Iterable[Job]) -> None:
        with self.store.transaction():
            for job in jobs:
                self.store.add_results(job.patient_id, job.cache.take_unsaved())

    def keep(self, outcomes: list[Outcome]) -> None:
        with self.store.transaction():
            for outcome in outcomes:
                self.store.add_results(outcome.built.patient_id, outcome.results)
                self.store.save(outcome.built)
        for outcome in outcomes:
            if outcome.page:
                self.outputs.write_page(outcome.built.patient_id, outcome.page)
            for name, count in outcome.counts.items():
                setattr(self.run, name, getattr(self.run, name) + count)
