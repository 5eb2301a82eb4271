"""A finished timeline, in the form that the store keeps."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from pydantic_core import to_json

from radline.domain.documents import Details
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.worklists import Acts, Standing
from radline.history.finishing import Finishing, doubts_of, events_of, facts_of
from radline.history.worklist.filters import searchable
from radline.history.worklist.ranking import standings
from radline.store.index import Indexed
from radline.store.queue import DoubtRow, doubt_row

AS_TEXT = "CAST(? AS TEXT)"
"""The parameter for a field that is held as bytes."""


class Built(NamedTuple):
    """The first fields are the columns of `timelines`. It is plain data, so a worker can return it."""

    patient_id: str
    key: str
    """A hash of the reports and the pipeline that made it. Empty when it must be made again."""
    revision: str
    """Changes with anything that a person could be looking at."""
    entry: str
    agenda: str
    """What the worklist needs, so that it opens no timeline."""
    rejections: str
    """What a model claimed and the check turned down, an object a line."""
    timeline: bytes
    """As JSON in UTF-8, which a string would hold in twice the memory, and copy to be stored."""
    proposal: bytes | None
    """The timeline as its method made it, when people have corrected it or acted on it."""
    texts: str
    """The `text_keys` of the reports that its method read."""
    organs: str | None
    """Those that it follows, with commas, when that is not all of them."""
    first_date: str
    """Of its first exam. An earlier day knows nothing of the patient."""
    standings: list[Standing]
    doubts: list[DoubtRow]
    indexed: Indexed | None
    """None for a narrowed timeline, which the whole one's index serves."""

    @classmethod
    def of(cls, finished: Finishing, key: str) -> "Built":
        return cls._of(finished, key)._replace(indexed=Indexed.of(facts_of(finished), events_of(finished)))

    @classmethod
    def _of(cls, finished: Finishing, key: str) -> "Built":
        timeline, entry = finished["timeline"], finished["overview"].index_entry()
        patient_id = timeline.patient_id
        claims = ({"patient_id": patient_id, **one.model_dump()} for one in timeline.rejections)
        timeline_json, agenda_json = to_json(timeline), finished["agenda"].model_dump_json()
        words = searchable(
            patient_id, timeline.details or Details(), (group.name for group in timeline.groups)
        )
        return cls(
            patient_id,
            key,
            digest(sha256(timeline_json).hexdigest(), agenda_json, length=16),
            entry.model_dump_json(),
            agenda_json,
            "".join(f"{json.dumps(claim)}\n" for claim in claims),
            timeline_json,
            to_json(finished["proposal"]) if finished["acts"] else None,
            text_keys(finished["reports"]),
            ",".join(timeline.organs) if timeline.organs else None,
            str(min(exam.date for exam in timeline.reports)),
            list(standings(finished["agenda"], entry.doubts, words)),
            list(map(doubt_row, doubts_of(finished))),
            None,
        )

    @classmethod
    def of_part(cls, part: Finishing, revision: str, rejections: str) -> "Built":
        """A narrowed timeline keeps the whole one's revision, which a person's change is checked against."""
        kept = {exam.report_id for exam in part["timeline"].reports}
        lines = (line for line in rejections.splitlines(True) if json.loads(line)["report_id"] in kept)
        built = cls._of({**part, "acts": Acts()}, "")
        return built._replace(revision=revision, rejections="".join(lines))


def text_keys(reports: Iterable[Report]) -> str:
    return " ".join(digest(r.report_id, r.date, r.exam, r.text, length=12) for r in reports)
