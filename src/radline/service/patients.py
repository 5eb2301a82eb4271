"""Opens one stored patient for the tools."""

import datetime
from functools import partial

from radline.domain.dates import day
from radline.domain.errors import InputError
from radline.domain.settings import Settings
from radline.history.scope import chosen_organs
from radline.service.audit import record
from radline.service.charts import read_chart
from radline.service.images.attachments import attached_images
from radline.service.stores import existing_store, notices
from radline.tools.attached import Models
from radline.tools.catalog import Patient
from radline.tools.history import HistoryTools, Search
from radline.tools.search import search_meaning, search_words


def open_patient(
    patient_id: str, as_of: datetime.date | None, settings: Settings, image_models: Models | None
) -> tuple[Patient, tuple[str, ...]]:
    """And what must be said wherever their results show, such as that an import is unfinished."""
    organs = chosen_organs(settings.organs)
    with existing_store(settings) as store:
        chart = read_chart(store, patient_id, as_of, organs)
        pathology = store.record(patient_id).pathology
        said = tuple(notices(store, patient_id))
        if chart is None:
            raise InputError(f"That patient has no report by {day(as_of or 'today')}.")
        images = attached_images(store, patient_id, as_of, settings, image_models, chart.timeline)
    record(settings, "asked a question", [patient_id])
    chart.texts |= {report.report_id: report.text for report in pathology}  # so that search finds them
    return Patient(HistoryTools(chart, as_of or datetime.date.today(), _search(settings)), images), said


def _search(settings: Settings) -> Search:
    if not settings.search_with:
        return search_words
    from radline.models.e5 import E5  # LangChain is slow to load

    return partial(search_meaning, E5(settings.search_with.removeprefix("e5:")))
