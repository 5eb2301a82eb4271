"""`radline patients`"""

from argparse import Namespace

from radline.cli.progress import progress_bar
from radline.cli.settings import settings_of
from radline.cli.talking import say
from radline.domain.dates import day
from radline.domain.settings import Settings
from radline.service import audit
from radline.service.review.filing import Filer, list_doubts, read_record


def run(options: Namespace) -> int:
    settings = settings_of(options)
    if options.action == "doubts":
        _doubts(settings, options.json)
        return 0
    with progress_bar() as progress:
        filer = Filer(settings, progress=progress)
        if options.action == "merge":
            filer.merge(options.patient, options.other)
            done = f"Merged into {options.other}. `radline patients part {options.patient}` takes that back."
        elif options.action == "part":
            filer.part(options.patient)
            done = f"{options.patient} is a patient of their own again."
        else:
            filer.tell_apart(options.patient, options.other)
            done = "Noted: they are two people."
    say(done)
    return 0


def _doubts(settings: Settings, as_json: bool) -> None:
    doubts = list_doubts(settings)
    audit.record(settings, "saw in a list", (one for d in doubts for one in (d.patient_id, d.other_id)))
    for doubt in doubts:
        if as_json:
            print(doubt.model_dump_json())
        else:
            say(doubt.notice, *(_describe(one, settings) for one in (doubt.patient_id, doubt.other_id)))
    if not as_json:
        settle = "Settle each with `radline patients merge PATIENT INTO` or `radline patients distinct`."
        say(settle if doubts else "No patient is in doubt.")


def _describe(patient_id: str, settings: Settings) -> str:
    record = read_record(patient_id, settings)
    details = record.details
    known = (details.name, day(details.birth_date), details.sex, details.issuer) if details else ()
    return f"  {patient_id}: {', '.join([*filter(None, known), f'{len(record.reports)} report(s)'])}"
