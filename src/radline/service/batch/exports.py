"""Files from the store: every timeline, one patient, the worklist, and the reviewed timelines as gold."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from radline.domain.errors import NotFoundError
from radline.domain.runs import Run
from radline.domain.settings import Settings
from radline.history.overview import Overview
from radline.service.batch.outputs import Outputs
from radline.service.charts import existing_store
from radline.service.review.patients import read_patient
from radline.service.worklist import worklist, write_worklist
from radline.store.database import open_store
from radline.views.pages import patient_page

PatientFormat = Literal["xlsx", "html", "jsonl"]


def export_store(folder: Path, formats: Iterable[str] | None, pseudonymise: bool, settings: Settings) -> int:
    """Each timeline stays as its own method and its corrections left it. Returns how many there are."""
    outputs = Outputs(folder, formats, settings, pseudonymise)
    with existing_store(settings) as store, store.transaction(writes=False):
        patients = store.patient_ids()
        for patient_id in patients if outputs.wants_pages else ():
            chart = read_patient(store, patient_id).chart
            outputs.write_page(patient_id, patient_page(Overview(chart)))
        outputs.write_cohort(store, patients)
    run = Run(patients=len(patients), pseudonymised=pseudonymise, settings=settings.shown())
    outputs.write("run.json", [run.model_dump_json(indent=2), "\n"])
    return len(patients)


def export_patient(patient_id: str, form: PatientFormat, settings: Settings) -> bytes:
    with open_store(settings.db) as store, store.transaction(writes=False), TemporaryDirectory() as folder:
        chart = read_patient(store, patient_id).chart
        if form == "html":
            return patient_page(Overview(chart)).encode()
        Outputs(Path(folder), [form], settings, False).write_cohort(store, [patient_id])
        return Path(folder, f"timelines.{form}").read_bytes()


def export_worklist(settings: Settings) -> bytes:
    with TemporaryDirectory() as folder:
        write_worklist(worklist(None, settings, handled=True), path := Path(folder, "worklist.xlsx"))
        return path.read_bytes()


def export_gold(settings: Settings) -> bytes:
    """Each timeline and its reports as they were when reviewed, so that no model alters its own gold."""
    with open_store(settings.db) as store:
        reviews = list(store.reviews())
    if not reviews:
        raise NotFoundError("No timeline has been marked as reviewed yet.")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gold.jsonl", "".join(f"{r.timeline.model_dump_json()}\n" for r in reviews))
        archive.writestr(
            "reports.jsonl", "".join(f"{one.model_dump_json()}\n" for r in reviews for one in r.reports)
        )
    return packed.getvalue()
