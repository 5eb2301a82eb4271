"""Gold and predicted timelines, read loosely: only the fixed output fields are needed."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import Field, ValidationError

from radline.domain.documents import Document
from radline.domain.errors import InputError
from radline.domain.reports import Frozen, Report, Span
from radline.history.scope import in_both
from radline.readers.inputs import find_files, read_files
from radline.readers.items import ReadOptions
from radline.store.same_exam import Stored
from radline.store.versions import settle

Line = TypeVar("Line", bound=Frozen)


class Quote(Frozen):
    report_id: str
    evidence: tuple[Span, ...] = Field(min_length=1)

    def touches(self, span: Span, longest: int) -> bool:
        """By any of its own spans that has at most `longest` characters."""
        return any(own.overlap(span) > 0 and own.end - own.start <= longest for own in self.evidence)


class Link(Frozen):
    doubtful: bool = False


class Mention(Quote):
    text: str
    size_mm: float | None = None
    change: str | None = None
    link: Link | None = None


class Row(Frozen):
    name: str
    organ: str = "lung"
    findings: tuple[Mention, ...]


class Followup(Frozen):
    report_id: str
    months: float | None = None
    organ: str = "lung"


class Labelled(Frozen):
    patient_id: str
    groups: tuple[Row, ...]
    followups: tuple[Followup, ...] = ()
    unplaced: tuple[Quote, ...] = ()
    organs: tuple[str, ...] | None = None
    """Those that it labels, when that is not all of them."""

    def within(self, organs: tuple[str, ...] | None) -> "Labelled":
        if organs is None:
            return self
        return Labelled(
            patient_id=self.patient_id,
            groups=tuple(row for row in self.groups if row.organ in organs),
            followups=tuple(advice for advice in self.followups if advice.organ in organs),
            unplaced=self.unplaced,
            organs=in_both(organs, self.organs),
        )


Cohort = dict[str, Labelled]
Histories = dict[str, list[Report]]


def read_lines(path: Path, kind: type[Line], what: str) -> list[Line]:
    """A JSONL file's objects. `what` names them when there are none."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [(number, line) for number, line in enumerate(file, 1) if line.strip()]
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}.") from None
    if not lines:
        raise InputError(f"{path} holds no {what}.")
    objects = []
    for number, line in lines:
        try:
            objects.append(kind.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f"{path}, line {number}: {'.'.join(map(str, fault['loc']))} {fault['msg']}."
            ) from None
    return objects


def read_timelines(path: Path) -> Cohort:
    return {timeline.patient_id: timeline for timeline in read_lines(path, Labelled, "timelines")}


def read_gold(path: Path, organs: tuple[str, ...] | None) -> Cohort:
    """A file that says nothing of other organs labels the lungs alone, and is no evidence against them."""
    gold = read_timelines(path)
    is_of_lungs = all(row.organ == "lung" for timeline in gold.values() for row in timeline.groups)
    for patient, timeline in gold.items():
        is_implied = is_of_lungs and "organs" not in timeline.model_fields_set
        gold[patient] = timeline.within(in_both(organs, ("lung",) if is_implied else timeline.organs))
    return gold


def as_far_as_labelled(gold: Cohort, predicted: Cohort) -> Cohort:
    return {
        patient: predicted[patient].within(gold[patient].organs) for patient in gold if patient in predicted
    }


def read_documents(path: Path) -> Iterator[Document]:
    return (item for item in read_files(find_files([path]), ReadOptions()) if isinstance(item, Document))


def settled(documents: Iterable[Document], patients: Iterable[str]) -> Histories:
    """These patients' reports, oldest first, as an import would leave them."""
    own: dict[str, list[Stored]] = {patient: [] for patient in patients}
    for document in documents:
        own.get(document.patient_id, []).append(Stored(document, imports=frozenset("1")))
    return {patient: settle(patient, stored).reports for patient, stored in own.items()}


def read_histories(path: Path, golds: list[Cohort]) -> Histories:
    histories = settled(read_documents(path), (patient for gold in golds for patient in gold))
    for timeline in (timeline for gold in golds for timeline in gold.values()):
        known = {report.report_id for report in histories[timeline.patient_id]}
        if not known or not known >= {f.report_id for row in timeline.groups for f in row.findings}:
            raise InputError(
                f"{path} lacks reports of patient {timeline.patient_id}; name their table with --reports."
            )
    return histories
