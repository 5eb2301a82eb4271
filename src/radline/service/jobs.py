"""One patient's share of a run. A job and its outcome are plain data, so any worker can do it."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from radline.domain.reports import Report
from radline.domain.settings import Settings
from radline.graphs.cache import Cache
from radline.graphs.timeline import extraction_key
from radline.records.store import Built
from radline.service.timelines import Builder
from radline.views.pages import index_entry, patient_page


@dataclass
class Job:
    key: str
    """A hash of the reports and the method."""
    reports: list[Report]
    cache: Cache
    wants_page: bool

    @property
    def patient_id(self) -> str:
        return self.reports[0].patient_id


@dataclass
class Outcome:
    built: Built
    results: dict[str, str]
    page: str | None
    counts: Counter[str]
    """What to add to the run's counts."""


def do_jobs(builder: Builder, jobs: list[Job]) -> list[Outcome]:
    return [_do(builder, job) for job in jobs]


def do_jobs_elsewhere(settings: Settings, jobs: list[Job]) -> list[Outcome]:
    """In another process, which builds its graph once."""
    return do_jobs(_builder(settings), jobs)


@lru_cache(maxsize=1)
def _builder(settings: Settings) -> Builder:
    return Builder(settings)


def _do(builder: Builder, job: Job) -> Outcome:
    timeline = builder.build(job.reports, job.cache)
    keys = [extraction_key(builder.method, report) for report in job.reports]
    failed = sum(exam.status == "failed" for exam in timeline.reports)
    # What failed must be tried again, so it is saved under no key.
    key = "" if failed or timeline.grouping_failed else job.key
    rejections = "".join(
        json.dumps({"patient_id": job.patient_id, **r.model_dump()}) + "\n" for r in timeline.rejections
    )
    return Outcome(
        built=Built(
            job.patient_id,
            key,
            timeline.model_dump_json(),
            index_entry(timeline).model_dump_json(),
            rejections,
        ),
        results=job.cache.added,
        page=patient_page(timeline, job.reports, key) if job.wants_page else None,
        counts=builder.models.take_usage()
        + Counter(
            read=sum(key in job.cache.added for key in keys),
            reused=sum(key in job.cache.known for key in keys),
            failed=failed,
            regrouped=timeline.grouping_failed,
        ),
    )
