"""Opens a stored patient for reading."""

import datetime

from radline.domain.errors import ConflictError, NotFoundError
from radline.history.chart import Chart, as_of
from radline.store.database import Store


def read_chart(store: Store, patient_id: str, day: datetime.date | None) -> Chart | None:
    """None when the patient has no report by that day."""
    timeline = next(store.timelines([patient_id]), None)
    if timeline is None:
        if owner := store.registry.owners().get(patient_id):
            raise NotFoundError(f"That patient was merged into {owner}.")
        raise NotFoundError(
            "The store has no timeline for that patient. Check the id's case and leading zeros,"
            " or run `radline timeline` on their reports."
        )
    timeline, reports = as_of(timeline, day) if day else timeline, store.record(patient_id).reports
    if not timeline.fits(reports):
        raise ConflictError(
            "This timeline is behind its reports. Wait for the import;"
            " if it was stopped, give that command again."
        )
    return Chart(timeline, reports) if timeline.reports else None
