"""Opens a stored patient for reading."""

import datetime
from contextlib import AbstractContextManager

from radline.domain.errors import ConflictError, InputError, NotFoundError
from radline.domain.settings import Settings
from radline.history.chart import Chart, as_of
from radline.store.database import Store, open_store


def existing_store(settings: Settings) -> AbstractContextManager[Store]:
    if not settings.db.exists():
        raise InputError(f"There is no store at {settings.db}; run `radline timeline` on your reports first.")
    return open_store(settings.db)


def read_chart(store: Store, patient_id: str, day: datetime.date | None) -> Chart | None:
    """None when the patient has no report by that day."""
    timeline = next(store.timelines([patient_id]), None)
    if timeline is None:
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
