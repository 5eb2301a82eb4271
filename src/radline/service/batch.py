"""A run: import reports, build each patient's timeline, write the outputs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.progress import Progress, no_progress
from radline.domain.settings import Settings
from radline.graphs.cache import Cache
from radline.records.dates import DateOrder
from radline.records.inputs import find_files
from radline.records.items import ReadOptions
from radline.records.store import Store, open_store
from radline.service.drafts import write_drafts
from radline.service.intake import own_store, settled, take_in
from radline.service.jobs import Job, Outcome
from radline.service.outputs import Outputs
from radline.service.runs import Run
from radline.service.timelines import Builder
from radline.service.workers import run_jobs


def run_timelines(
    *inputs: str | Path,
    out: str | Path = "out",
    formats: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    dates: DateOrder | None = None,
    pseudonymise: bool = False,
    dry_run: bool = False,
    drafts: bool = False,
    settings: Settings | None = None,
    progress: Progress = no_progress,
) -> Run:
    """Does what `radline timeline` does. A dry run only counts what it would read."""
    settings = settings or Settings()
    if drafts and pseudonymise:
        raise InputError("Drafts are free text, so they cannot be pseudonymised; leave out --drafts.")
    outputs, builder = Outputs(Path(out), formats, settings, pseudonymise), Builder(settings)
    files, options = find_files(inputs, ours=[Path(out), settings.db]), ReadOptions(columns or {}, dates)
    run = Run(settings=settings.shown(), pseudonymised=pseudonymise)
    if dry_run:
        with open_store(None) as store:
            records = (
                settled(patient, store, run) for patient in take_in(files, options, store, run, progress)
            )
            run.read = sum(len(record.reports) for record in records if record)
        return run
    with own_store(settings.db, progress) as store:
        received = take_in(files, options, store, run, progress)
        outputs.prepare()
        writer = _Writer(store, outputs, run, received, progress)
        run_jobs(writer.jobs(builder.method.fingerprint), received.total(), builder, writer)
        progress("Writing", 0, None)
        outputs.write_cohort(store, run.patient_ids)
        outputs.write_problems(run.problems)
        outputs.write("run.json", [run.model_dump_json(indent=2), "\n"])
        write_drafts(store, run.patient_ids if drafts else None, outputs, settings)
    return run


@dataclass
class _Writer:
    """Hands out the jobs, and is the one writer of what comes back."""

    store: Store
    outputs: Outputs
    run: Run
    received: Counter[str]
    progress: Progress

    def __post_init__(self) -> None:
        self._done, self._total = 0, self.received.total()

    def jobs(self, method: str) -> Iterator[Job]:
        """One for each patient whose timeline or page is out of date."""
        for patient_id in self.received:
            record = settled(patient_id, self.store, self.run)
            if record is None:
                self.store.drop_timeline(patient_id)
                self.outputs.drop_page(patient_id)
            else:
                key = digest(
                    method, *(report.model_dump_json() for report in (*record.reports, *record.pathology))
                )
                if key not in self.store.column("key", [patient_id]) or self.outputs.lacks_page(
                    patient_id, key
                ):
                    yield Job(key, record, Cache(self.store.results(patient_id)), self.outputs.wants_pages)
                    continue
                self.run.reused += len(record.reports)
            self._advance(patient_id)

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
            for problem in outcome.problems:
                self.run.add_problem(problem)
            self._advance(outcome.built.patient_id)

    def _advance(self, patient_id: str) -> None:
        self._done += self.received[patient_id]
        self.progress("Reading", self._done, self._total)
