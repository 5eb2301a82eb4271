"""One patient's share of a run. A job and its outcome are plain data, so any worker can do it."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from radline.domain.errors import SettingsError
from radline.domain.hashing import source_digest
from radline.domain.reports import Problem
from radline.domain.settings import Settings
from radline.domain.timelines import Exam
from radline.graphs.cache import Cache
from radline.graphs.timeline import extraction_key
from radline.service.finishing import Finished
from radline.service.timelines import Builder
from radline.store.database import Built
from radline.store.versions import Record


@dataclass(repr=False)  # Dask logs the arguments of a task that fails
class Job:
    key: str
    """A hash of the reports and the method."""
    record: Record
    cache: Cache
    wants_page: bool

    @property
    def patient_id(self) -> str:
        return self.record.reports[0].patient_id


@dataclass(repr=False)
class Outcome:
    built: Built
    results: dict[str, str]
    page: str | None
    counts: Counter[str]
    """What to add to the run's counts."""
    problems: list[Problem]


def do_jobs(builder: Builder, jobs: list[Job]) -> list[Outcome]:
    return [_do(builder, job) for job in jobs]


def worker_version() -> str:
    return source_digest(__name__)


def do_jobs_elsewhere(settings: Settings, version: str, jobs: list[Job]) -> list[Outcome]:
    """In another process, which builds its graph once."""
    if version != worker_version():
        raise SettingsError("A worker has another version of Radline; install the same one everywhere.")
    return do_jobs(_builder(settings), jobs)


@lru_cache(maxsize=1)
def _builder(settings: Settings) -> Builder:
    return Builder(settings)


def _do(builder: Builder, job: Job) -> Outcome:
    patient, reports = job.patient_id, job.record.reports
    pathology = tuple(Exam(report_id=r.report_id, date=r.date, exam=r.exam) for r in job.record.pathology)
    timeline = builder.build(reports, job.cache).model_copy(update={"pathology": pathology})
    problems = [
        Problem(source=f"patient {patient}, report {exam.report_id}", reason=exam.error, kind="failed")
        for exam in timeline.reports
        if exam.error
    ]
    # What failed must be tried again, so it is saved under no key.
    key = "" if problems or timeline.grouping_failed else job.key
    rejections = "".join(
        json.dumps({"patient_id": patient, **r.model_dump()}) + "\n" for r in timeline.rejections
    )
    steps = [extraction_key(builder.method, report) for report in reports]
    counts = Counter(
        read=sum(step in job.cache.added for step in steps),
        reused=sum(step in job.cache.known for step in steps),
        regrouped=timeline.grouping_failed,
    )
    finished = Finished(timeline, reports)
    return Outcome(
        built=finished.built(key, rejections),
        results=job.cache.added,
        page=finished.page(key) if job.wants_page else None,
        counts=counts + builder.models.take_usage(),
        problems=problems,
    )
