"""A run: import reports, build each patient's timeline, write the outputs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from radline.domain.documents import DateOrder
from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.runs import Progress, Run, no_progress
from radline.domain.settings import Settings
from radline.graphs.cache import Cache
from radline.graphs.timeline import pipeline_fingerprint
from radline.readers.inputs import find_files
from radline.readers.items import ReadOptions
from radline.service.batch.drafts import write_drafts
from radline.service.batch.intake import own_store, settled, take_in
from radline.service.batch.jobs import Job, Outcome
from radline.service.batch.outputs import Outputs
from radline.service.batch.workers import run_jobs
from radline.service.timelines import Builder
from radline.store.database import Store, open_store
from radline.views.pages import patient_page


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
    """Imports reports, builds their patients' timelines and writes them, as `radline timeline` does.

    Args:
        inputs: Files, folders or globs.
        out: The folder to write to.
        formats: Any of jsonl, html, xlsx and csv.
        columns: The header of each column that Radline would not recognise, by its role.
        dates: How to read 01/02/2024, where the input does not show it.
        pseudonymise: Replace ids, shift dates and leave out free text.
        dry_run: Only count what would be read.
        drafts: Also write the image models' drafts of attached images.
        settings: In place of those in the environment.
        progress: Called with a stage's name, how much of it is done, and its total.

    Returns:
        The counts, and the `problems` that name what was not used.

    Example:
        >>> import radline
        >>> radline.run_timelines("examples/reports.csv", formats=["jsonl"]).patients
        8
    """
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
        _build(take_in(files, options, store, run, progress), store, builder, outputs, run, progress)
        progress("Writing", 0, None)
        outputs.write_cohort(store, run.patient_ids)
        outputs.write_problems(run.problems)
        outputs.write("run.json", [run.model_dump_json(indent=2), "\n"])
        write_drafts(store, run.patient_ids if drafts else None, outputs, settings)
    return run


def import_reports(files: list[Path], options: ReadOptions, settings: Settings, progress: Progress) -> Run:
    """Into the store alone, with no files written."""
    run, builder = Run(), Builder(settings)
    with own_store(settings.db, progress) as store:
        _build(take_in(files, options, store, run, progress), store, builder, None, run, progress)
    return run


def _build(
    received: Counter[str],
    store: Store,
    builder: Builder,
    outputs: Outputs | None,
    run: Run,
    progress: Progress,
) -> None:
    if outputs:
        outputs.prepare()
    writer = _Writer(store, outputs, run, received, progress)
    run_jobs(writer.jobs(pipeline_fingerprint(builder.method)), received.total(), builder, writer)


@dataclass
class _Writer:
    """Hands out the jobs, and is the one writer of what comes back."""

    store: Store
    outputs: Outputs | None
    run: Run
    received: Counter[str]
    progress: Progress

    def __post_init__(self) -> None:
        self._done, self._total = 0, self.received.total()

    def jobs(self, pipeline: str) -> Iterator[Job]:
        """One for each patient whose timeline or page is out of date."""
        for patient_id in self.received:
            record = settled(patient_id, self.store, self.run)
            if record is None:
                self.store.drop_timeline(patient_id)
                if self.outputs:
                    self.outputs.drop_page(patient_id)
            else:
                key = digest(
                    pipeline, *(report.model_dump_json() for report in (*record.reports, *record.pathology))
                )
                if key not in self.store.column("key", [patient_id]) or self._lacks_page(patient_id, key):
                    wants_page = bool(self.outputs and self.outputs.wants_pages)
                    yield Job(
                        key,
                        record,
                        self.store.acts_on(patient_id),
                        Cache(self.store.results(patient_id)),
                        wants_page,
                    )
                    continue
                self.run.reused += len(record.reports)
            self._advance(patient_id)

    def _lacks_page(self, patient_id: str, key: str) -> bool:
        if not (self.outputs and self.outputs.wants_pages):
            return False
        return self.outputs.lacks_page(patient_id, key + next(self.store.column("revision", [patient_id])))

    def keep_partial(self, jobs: Iterable[Job]) -> None:
        if unsaved := [(job.patient_id, results) for job in jobs if (results := job.cache.take_unsaved())]:
            with self.store.transaction():
                for patient_id, results in unsaved:
                    self.store.add_results(patient_id, results)

    def keep(self, outcomes: list[Outcome]) -> None:
        with self.store.transaction():
            for outcome in outcomes:
                self.store.add_results(outcome.built.patient_id, outcome.results)
                self.store.save(outcome.built)
                self._catch_up(outcome)
        for outcome in outcomes:
            if outcome.page and self.outputs:
                self.outputs.write_page(outcome.built.patient_id, outcome.page)
            for name, count in outcome.counts.items():
                setattr(self.run, name, getattr(self.run, name) + count)
            for problem in outcome.problems:
                self.run.add_problem(problem)
            self._advance(outcome.built.patient_id)

    def _catch_up(self, outcome: Outcome) -> None:
        """Applies any correction or action that was made while the job ran."""
        patient_id = outcome.built.patient_id
        if self.store.acts_on(patient_id) != outcome.acts:
            overview = self.store.refinish(patient_id)["overview"]
            outcome.page = outcome.page and patient_page(overview)

    def _advance(self, patient_id: str) -> None:
        self._done += self.received[patient_id]
        self.progress("Reading", self._done, self._total)
