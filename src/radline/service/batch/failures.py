"""What stands in for a timeline that a fault of Radline's kept from being built."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from radline.domain.reports import Report
from radline.domain.timelines import Exam, Timeline
from radline.domain.worklists import Acts
from radline.history.finishing import Finishing
from radline.store.versions import Record

_PACKAGE = Path(__file__).parents[2]


def fault_of(error: Exception) -> str:
    """Its type and its place in our code. Its message may quote a report."""
    frames = traceback.extract_tb(error.__traceback__)
    where = ""
    for frame in frames:
        with suppress(ValueError):
            where = f" in {Path(frame.filename).relative_to(_PACKAGE).as_posix()}:{frame.lineno}"
    return f"{type(error).__name__}{where}"


def why_failed(error: Exception) -> str:
    return (
        f"a fault in Radline stopped this patient's timeline ({fault_of(error)});"
        " importing their reports again retries it"
    )


def stand_ins(
    record: Record, acts: Acts, earlier: Timeline | None, unchanged: Sequence[Report], reason: str
) -> Iterator[Finishing]:
    """To be finished, the fullest first, since the fault may lie in what each keeps.

    `unchanged` are the reports that the `earlier` proposal read as they now are. While it rests on no others
    it stays, so that its advice does not drop off the worklist.
    """
    failed = {
        one.report_id: Exam(
            report_id=one.report_id, date=one.date, exam=one.exam, status="failed", error=reason
        )
        for one in record.reports
    }
    given: Finishing = {"reports": record.reports, "details": record.details, "acts": acts}
    read = {exam.report_id: exam for exam in earlier.reports if exam.status == "ok"} if earlier else {}
    if earlier and read.keys() == {report.report_id for report in unchanged}:
        kept = earlier.model_copy(update={"reports": tuple((failed | read).values())})
        yield {**given, "pathology": record.pathology, "proposal": kept}
    blank = Timeline(patient_id=record.reports[0].patient_id, reports=tuple(failed.values()), groups=())
    yield {**given, "proposal": blank}
    yield {**given, "proposal": blank, "acts": Acts()}
