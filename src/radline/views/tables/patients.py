"""The tables of patients and their details."""

from collections.abc import Iterator
from operator import itemgetter

from radline.domain.answers import as_text
from radline.domain.cohorts import Facts, Hit
from radline.domain.timelines import Timeline
from radline.history.grid import Row
from radline.history.scope import may_be_of
from radline.views.tables.columns import Column, Table, several


def _of_patient(pair: tuple[Timeline, list[Row]], facts: Facts) -> list[Hit]:
    organs = pair[0].organs
    present = (fact.hit for fact in facts.facts if "gone" not in fact.terms)
    return [hit for hit in present if not organs or may_be_of(hit.organ, organs)]


def _details(timeline: Timeline, _: list[Row]) -> Iterator[tuple[str | None, str, str]]:
    if details := timeline.details:
        for name, value in details:
            if value and name not in ("exams", "imported_phone"):
                yield from ((None, name, one) for one in (value if isinstance(value, tuple) else [value]))
        for report_id, own in details.exams.items():
            yield from ((report_id, name, value) for name, value in own.items())


PATIENTS = Table(
    "patients",
    "One row per patient, with or without findings",
    lambda timeline, grid: [(timeline, grid)],
    (
        Column("reports", "Reports in the timeline", lambda pair: len(pair[0].reports)),
        Column(
            "failed_reports",
            "Those that could not be read",
            lambda pair: sum(e.status == "failed" for e in pair[0].reports),
        ),
        Column("first_date", "The first exam", lambda pair: pair[0].reports[0].date),
        Column("last_date", "The last exam", lambda pair: pair[0].reports[-1].date),
        Column("findings", "Tracked findings", lambda pair: len(pair[1])),
        Column(
            "lesions",
            "Those that are nodules, masses, cavities or cysts",
            lambda pair: sum(row.is_lesion for row in pair[1]),
        ),
        Column(
            "recommendations",
            "Pieces of advice",
            lambda pair: len(pair[0].advice),
        ),
        Column("summary", "The history in a few paragraphs", lambda pair: as_text(pair[0].summary)),
        Column("pathology_reports", "Pathology reports", lambda pair: len(pair[0].pathology)),
        Column(
            "organs",
            "Those that the timeline covers, when that is not all",
            lambda pair: " ".join(pair[0].organs or ()),
        ),
        Column("unplaced", "Passages that were not understood", lambda pair: len(pair[0].unplaced)),
    ),
    (
        Column(
            "categories",
            "The latest stated scores, of an exam or of a finding that is not gone; several are parted by |",
            lambda hits: several(label for hit in hits for label in hit.categories),
        ),
    ),
    _of_patient,
)
DETAILS = Table(
    "details",
    "One row per detail that came with a patient or an exam; none when pseudonymised",
    _details,
    (
        Column("report_id", "The exam, or nothing for a detail of the patient", itemgetter(0)),
        Column(
            "field", "name, birth_date, sex, phone, issuer, clinician, or a carried column", itemgetter(1)
        ),
        Column("value", "As the newest source gave it", itemgetter(2)),
    ),
)
