"""Builds the timelines that are out of date: hands out the jobs, and is the one writer of what comes back."""

import gc
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from radline.domain.cache import Cache
from radline.domain.documents import Problem
from radline.domain.errors import RadlineError
from radline.domain.findings import Finding, Reading
from radline.domain.hashing import digest
from radline.domain.limits import MAX_REPORTS_PER_PATIENT
from radline.domain.reports import Report
from radline.domain.runs import Progress, Run, no_progress
from radline.domain.settings import Settings
from radline.domain.timelines import Timeline
from radline.graphs.timeline import extraction_key, pipeline_fingerprint
from radline.history.finishing import finish
from radline.history.scope import chosen_organs, narrow
from radline.nlp.layout.exams import concerns
from radline.nlp.words.profiles import whole_organ
from radline.service.batch.failures import stand_ins, why_failed
from radline.service.batch.jobs import Failure, Job, Outcome, outcome_of
from radline.service.batch.outputs import Outputs
from radline.service.batch.workers import run_jobs
from radline.service.stores import limit_notices, sign
from radline.service.timelines import Builder
from radline.store.built import text_keys
from radline.store.database import Store
from radline.store.versions import Record
from radline.views.pages import Page, patient_page

_WORTH_COLLECTING_BYTES = 4_000_000


def rebuild_stale(store: Store, settings: Settings, progress: Progress | None = None) -> Run:
    """The patients whose reports changed outside an import."""
    run = Run()
    weights = Counter({patient_id: store.documents.count(patient_id) for patient_id in store.stale()})
    Building(store, Builder(settings), None, run, progress or no_progress).build(weights)
    store.clear_stale()
    return run


def settled(patient_id: str, store: Store, run: Run) -> Record | None:
    """The patient's record, counted into the run; None when it has nothing to build a timeline from."""
    record = store.record(patient_id)
    run.superseded += sum(version.fate not in ("set aside", "skipped") for version in record.versions)
    run.pathology += len(record.pathology)
    if len(record.reports) > MAX_REPORTS_PER_PATIENT:
        reason = f"more than {MAX_REPORTS_PER_PATIENT:,} reports; is this id a placeholder?"
        run.add_problem(Problem(source=f"patient {patient_id}", patient=patient_id, reason=reason))
        return None
    if not record.reports:
        return None
    run.patients += 1
    run.patient_ids.append(patient_id)
    return record


class Building:
    def __init__(
        self, store: Store, builder: Builder, outputs: Outputs | None, run: Run, progress: Progress
    ) -> None:
        self._store, self._builder, self._run, self._progress = store, builder, run, progress
        self._pages = outputs if outputs and outputs.wants_pages else None
        self._organs = chosen_organs(builder.settings.organs)
        self._narrowed = store.narrowed(self._organs) if self._organs else None
        self._pipeline = pipeline_fingerprint(builder.method)
        run.lead = builder.models.trust(builder.settings).describe()
        has_a_model = builder.models.llms or builder.models.embedders
        self._spares_models = not has_a_model and "llm" not in builder.settings.model_fields_set
        """Unless the built-in engine was asked for by name, it does not overwrite a model's work."""
        self._weights, self._done, self._total = Counter[str](), 0, 0
        self._notices: dict[str, list[str]] = defaultdict(list)

    def build(self, weights: Counter[str]) -> list[Problem]:
        """`weights` has each patient's share of the progress. Returns the problems that arose."""
        known = len(self._run.problems)
        self._weights, self._total = weights, weights.total()
        for doubt in self._store.registry.doubts() if self._pages else ():
            for patient_id in (doubt.patient_id, doubt.other_id):
                self._notices[patient_id].append(doubt.notice)
        for misfit in self._store.documents.misfits() if self._pages else ():
            self._notices[misfit.patient_id].append(misfit.notice)
        run_jobs(self._jobs(), weights, self._builder, self)
        for name, count in self._builder.models.take_usage().items():  # the exam's, if no job took it
            setattr(self._run, name, getattr(self._run, name) + count)
        return self._run.problems[known:]

    def keep_partial(self, jobs: Iterable[Job]) -> None:
        if unsaved := [(job.patient_id, results) for job in jobs if (results := job.cache.take_unsaved())]:
            with self._store.transaction():
                for patient_id, results in unsaved:
                    self._store.add_results(patient_id, results)

    def keep(self, done: list[Outcome | Failure]) -> None:
        outcomes = [*filter(None, (self._stand_in(one) if isinstance(one, Failure) else one for one in done))]
        if any(len(outcome.built.timeline) > _WORTH_COLLECTING_BYTES for outcome in outcomes):
            gc.collect()  # a chart refers to itself, so a long one would still be held while it is stored
        with self._store.transaction():
            for outcome in outcomes:
                patient_id = outcome.built.patient_id
                self._store.add_results(patient_id, outcome.results)
                self._store.save(outcome.built)
                if self._store.acts_on(patient_id).done != outcome.acts.done:  # someone acted meanwhile
                    outcome.page = self._refinish(patient_id)
                elif self._narrowed:
                    self._narrowed.save(patient_id, outcome.narrowed)
        for outcome in outcomes:
            if outcome.page and self._pages:
                self._pages.write_page(outcome.built.patient_id, outcome.page)
            for name, count in outcome.counts.items():
                setattr(self._run, name, getattr(self._run, name) + count)
            for problem in outcome.problems:
                self._run.add_problem(problem)
            self._advance(outcome.built.patient_id)

    def _stand_in(self, failure: Failure) -> Outcome | None:
        """It is saved under no key, so that the next import builds the patient again."""
        job, earlier = replace(failure.job, key=""), self._store.proposal(failure.job.patient_id)
        unchanged = self._unchanged(earlier, job.record) if earlier else []
        for given in stand_ins(job.record, job.acts, earlier, unchanged, failure.reason):
            with suppress(Exception):
                outcome = outcome_of(self._builder, job, finish(given))
                outcome.problems = outcome.problems or [_failed(job.patient_id, failure.reason)]
                return outcome
        self._run.add_problem(_failed(job.patient_id, failure.reason))
        self._drop(job.patient_id)
        self._advance(job.patient_id)
        return None

    def _drop(self, patient_id: str) -> None:
        self._store.drop_timeline(patient_id)
        if self._pages:
            self._pages.drop_page(patient_id)

    def _jobs(self) -> Iterator[Job]:
        for patient_id in self._weights:
            if (record := settled(patient_id, self._store, self._run)) is None:
                self._drop(patient_id)
            elif job := self._job(patient_id, record):
                yield job
                continue
            else:
                self._run.reused += len(record.reports)
            self._advance(patient_id)

    def _job(self, patient_id: str, record: Record) -> Job | None:
        """None when the stored timeline and its page will do."""
        store, notices = self._store, self._notices.get(patient_id, [])
        times = [report.time for report in record.reports]
        key = digest(
            self._pipeline, text_keys(record.reports), text_keys(record.pathology), record.details, times
        )
        if key in store.column("key", [patient_id]):
            made_from = digest(key, *store.column("revision", [patient_id]), self._organs, *notices)
            is_left_out = self._narrowed and self._narrowed.leaves_out(patient_id)
            if is_left_out or not (self._pages and self._pages.lacks_page(patient_id, made_from)):
                return None
        results = store.results(patient_id)
        if self._spares_models and (proposal := store.proposal(patient_id)) and proposal.models:
            unchanged = self._unchanged(proposal, record)
            if _still_holds(proposal, record, unchanged):
                self._leave_as_it_is(patient_id)
                return None
            readings = self._readings_in(proposal, unchanged)
            reason = "a model had made this timeline. Its findings stay, but the built-in engine read what"
            reason += " changed and regrouped them; import again with the model to have its own"
            self._run.add_problem(
                Problem(source=f"patient {patient_id}", patient=patient_id, reason=reason, kind="replaced")
            )
            key, results = digest(key, *proposal.models), results | readings
        acts = store.acts_on(patient_id, sign().at.date())
        return Job(key, record, acts, Cache(results), bool(self._pages), notices, self._organs)

    def _unchanged(self, proposal: Timeline, record: Record) -> list[Report]:
        """The reports that the proposal's method read as they now are."""
        texts = set(next(self._store.column("texts", [proposal.patient_id])).split())
        read = {exam.report_id for exam in proposal.reports if exam.status == "ok"}
        return [
            report for report in record.reports if report.report_id in read and text_keys([report]) in texts
        ]

    def _readings_in(self, proposal: Timeline, reports: list[Report]) -> dict[str, str]:
        """What a model made of these reports, under the keys of this run's extractor.

        That extractor adds the denials, and the organs that the model was not asked about.
        """
        method, organs = self._builder.method, proposal.organs
        findings: dict[str, dict[Finding, None]] = defaultdict(dict)
        for finding in (finding for group in proposal.groups for finding in group.findings):
            findings[finding.report_id][finding.model_copy(update={"link": None})] = None
        advice = (*proposal.followups, *proposal.referrals)
        readings = {}
        for report in reports:
            ruled = method.extractor.extract(report)
            rest = _beyond(ruled, organs) if organs else Reading()
            found = [*findings[report.report_id], *rest.findings]
            readings[extraction_key(method.extractor, report)] = Reading(
                findings=sorted(found, key=lambda finding: finding.span.start),
                denied=ruled.denied,
                unplaced=[one for one in proposal.unplaced if one.report_id == report.report_id]
                or ruled.unplaced,
                recommendations=[
                    *(one for one in advice if one.report_id == report.report_id),
                    *rest.recommendations,
                ],
            ).model_dump_json()
        return readings

    def _leave_as_it_is(self, patient_id: str) -> None:
        self._run.kept += 1
        try:
            with self._store.transaction():
                page = self._refinish(patient_id)
        except RadlineError:
            raise
        except Exception as error:
            self._run.add_problem(_failed(patient_id, why_failed(error)))
            return
        if page and self._pages:
            self._pages.write_page(patient_id, page)

    def _refinish(self, patient_id: str) -> Page | None:
        """Returns the page, if pages are wanted."""
        store = self._store
        finished = store.refinish(patient_id)
        shown = self._pages and narrow(finished, self._organs)
        notices = [*limit_notices(store, patient_id), *self._notices.get(patient_id, [])]
        return patient_page(shown["overview"], shown["agenda"], notices=notices) if shown else None

    def _advance(self, patient_id: str) -> None:
        self._done += self._weights[patient_id]
        self._progress("Reading", self._done, self._total)


def _failed(patient_id: str, reason: str) -> Problem:
    return Problem(source=f"patient {patient_id}", patient=patient_id, reason=reason, kind="failed")


def _still_holds(proposal: Timeline, record: Record, unchanged: list[Report]) -> bool:
    """Whether it was made from all of the record. A report about none of its organs makes no difference."""
    made_from = [exam.report_id for exam in (*proposal.reports, *proposal.pathology)]

    def matters(report: Report, is_pathology: bool) -> bool:
        organs = proposal.organs
        return (
            not organs
            or report.report_id in made_from
            or concerns(report.exam, report.text, organs, is_pathology)
        )

    reports = [report for report in record.reports if matters(report, False)]
    pathology = [report for report in record.pathology if matters(report, True)]
    return reports == unchanged and made_from == [report.report_id for report in (*reports, *pathology)]


def _beyond(reading: Reading, organs: Collection[str]) -> Reading:
    fields = ("findings", "recommendations")
    return Reading.model_validate(
        {
            name: [one for one in getattr(reading, name) if whole_organ(one.organ) not in organs]
            for name in fields
        }
    )
