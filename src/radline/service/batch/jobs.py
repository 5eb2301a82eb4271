"""One patient's share of a run. A job and its outcome are plain data, so any worker can do it."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from radline.domain.cache import Cache
from radline.domain.documents import Problem
from radline.domain.errors import RadlineError, SettingsError
from radline.domain.hashing import digest, source_digest
from radline.domain.settings import Settings
from radline.domain.worklists import Acts
from radline.graphs.timeline import Given, extraction_key
from radline.history.finishing import Finishing
from radline.history.scope import Organs, narrow
from radline.nlp.words.site import using_words
from radline.service.batch.failures import why_failed
from radline.service.timelines import Builder
from radline.store.built import Built
from radline.store.versions import Record
from radline.views.pages import Page, patient_page


@dataclass(repr=False)  # Dask logs the arguments of a task that fails
class Job:
    key: str
    """A hash of the reports and the method."""
    record: Record
    acts: Acts
    cache: Cache
    wants_page: bool
    notices: list[str]
    """For the page."""
    organs: Organs
    """Those that the run's files show."""

    @property
    def patient_id(self) -> str:
        return self.record.reports[0].patient_id


@dataclass(repr=False)
class Outcome:
    built: Built
    narrowed: Built | None
    """To the job's organs, if it names any and an exam concerns them."""
    acts: Acts
    """Those that the timeline was finished with."""
    results: dict[str, str]
    page: Page | None
    counts: Counter[str]
    """What to add to the run's counts."""
    problems: list[Problem]


@dataclass(repr=False)
class Failure:
    job: Job
    reason: str


def do_jobs(builder: Builder, jobs: list[Job]) -> list[Outcome | Failure]:
    with using_words(builder.settings):
        return [_do(builder, job) for job in jobs]


def worker_version() -> str:
    return source_digest(__name__)


def do_jobs_elsewhere(settings: Settings, version: str, jobs: list[Job]) -> list[Outcome | Failure]:
    """In another process, which builds its graph once."""
    if version != worker_version():
        raise SettingsError("A worker has another version of Radline; install the same one everywhere.")
    return do_jobs(_builder(settings), jobs)


@lru_cache(maxsize=1)
def _builder(settings: Settings) -> Builder:
    return Builder(settings)


def _do(builder: Builder, job: Job) -> Outcome | Failure:
    """One patient's fault does not stop the run. What the user must put right, such as a lost model, does."""
    record = job.record
    given: Given = {
        "reports": record.reports,
        "pathology": record.pathology,
        "details": record.details,
        "acts": job.acts,
    }
    try:
        return outcome_of(builder, job, builder.build(given, job.cache))
    except RadlineError:
        raise
    except Exception as error:
        return Failure(job, why_failed(error))


def outcome_of(builder: Builder, job: Job, finished: Finishing) -> Outcome:
    patient, reports, timeline = job.patient_id, job.record.reports, finished["timeline"]
    problems = [
        Problem(
            source=f"patient {patient}, report {exam.report_id}",
            reason=exam.error,
            kind="failed",
            patient=patient,
        )
        for exam in timeline.reports
        if exam.error
    ]
    # What failed must be tried again, so it is saved under no key.
    key = "" if problems or timeline.grouping_failed or timeline.summary_failed else job.key
    readers = {
        one.fingerprint: one for one in (builder.method.extractor, builder.method.first_reader)
    }.values()
    steps = [{extraction_key(reader, report) for reader in readers} for report in reports]
    sound = [keys for keys, exam in zip(steps, timeline.reports, strict=True) if not exam.error]
    read = sum(any(key in job.cache.added for key in keys) for keys in sound)
    counts = Counter(
        read=read,
        reused=len(sound) - read,
        regrouped=timeline.grouping_failed,
    )
    built = Built.of(finished, key)
    shown, narrowed, page = narrow(finished, job.organs), None, None
    if shown and job.organs:
        narrowed = Built.of_part(shown, built.revision, built.rejections)
    if shown and job.wants_page:
        made_from = digest(key, built.revision, job.organs, *job.notices)
        page = patient_page(shown["overview"], shown["agenda"], made_from, notices=job.notices)
    return Outcome(
        built=built,
        acts=job.acts,
        results=job.cache.added,
        narrowed=narrowed,
        page=page,
        counts=counts + builder.models.take_usage(),
        problems=problems,
    )
