"""Gold and predicted timelines, read loosely: only the fixed output fields are needed."""

from pathlib import Path

from pydantic import Field, ValidationError

from radline.domain.documents import Document
from radline.domain.errors import InputError
from radline.domain.reports import Frozen, Report, Span
from radline.readers.inputs import find_files, read_files
from radline.readers.items import ReadOptions
from radline.store.same_exam import Stored
from radline.store.versions import settle


class Mention(Frozen):
    report_id: str
    text: str
    evidence: tuple[Span, ...] = Field(min_length=1)
    size_mm: float | None = None
    change: str | None = None


class Row(Frozen):
    name: str
    findings: tuple[Mention, ...]


class Followup(Frozen):
    report_id: str
    months: float | None = None


class Labelled(Frozen):
    patient_id: str
    groups: tuple[Row, ...]
    followups: tuple[Followup, ...] = ()


Cohort = dict[str, Labelled]
Histories = dict[str, list[Report]]


def read_timelines(path: Path) -> Cohort:
    cohort = {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [(number, line) for number, line in enumerate(file, 1) if line.strip()]
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}.") from None
    for number, line in lines:
        try:
            timeline = Labelled.model_validate_json(line)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f"{path}, line {number}: {'.'.join(map(str, fault['loc']))} {fault['msg']}."
            ) from None
        cohort[timeline.patient_id] = timeline
    if not cohort:
        raise InputError(f"{path} holds no timelines.")
    return cohort


def read_histories(path: Path, golds: list[Cohort]) -> Histories:
    """The gold patients' reports, oldest first."""
    documents: dict[str, list[Document]] = {patient: [] for gold in golds for patient in gold}
    for item in read_files(find_files([path]), ReadOptions()):
        if isinstance(item, Document):
            documents.get(item.patient_id, []).append(item)
    histories = {
        patient: settle(patient, [Stored(document, imports=frozenset("1")) for document in own]).reports
        for patient, own in documents.items()
    }
    for timeline in (timeline for gold in golds for timeline in gold.values()):
        known = {report.report_id for report in histories[timeline.patient_id]}
        if not known or not known >= {f.report_id for row in timeline.groups for f in row.findings}:
            raise InputError(
                f"{path} lacks reports of patient {timeline.patient_id}; name their table with --reports."
            )
    return histories
