"""`radline worklist`"""

import datetime
import sys
from argparse import Namespace
from contextlib import nullcontext

from radline.cli.settings import settings_of
from radline.cli.talking import say
from radline.domain.errors import InputError
from radline.domain.reports import checked
from radline.domain.settings import Settings
from radline.domain.worklists import WorkFilter
from radline.service.audit import reading_as, record
from radline.service.worklist import worklist, write_worklist
from radline.views.worklist import dateline, log_line, patient_lines, worklist_json, worklist_lines


def run(options: Namespace) -> int:
    (_work if options.action else _list)(options, settings_of(options))
    return 0


def _list(options: Namespace, settings: Settings) -> None:
    if options.out and options.out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError("--out takes a .csv or .xlsx file.")
    given = {name: value for name in WorkFilter.model_fields if (value := getattr(options, name)) is not None}
    if options.new:
        given["new_since"] = (options.as_of or datetime.date.today()) - datetime.timedelta(1)
    with reading_as(None) if options.out else nullcontext():
        found = worklist(options.as_of, settings, options.all, checked(WorkFilter, **given))
    if options.out:
        record(settings, "exported the worklist", (entry.patient_id for entry in found.patients))
        write_worklist(found, options.out)
        print(f"{len(found.patients)} patient(s) written to {options.out}", file=sys.stderr)
    if options.out or options.json:
        print(dateline(found), file=sys.stderr)
        sys.stdout.writelines(f"{line}\n" for line in (worklist_json(found) if options.json else ()))
    else:
        say(*worklist_lines(found, is_filtered=bool(given)))


def _work(options: Namespace, settings: Settings) -> None:
    from radline.service.review import actions  # a list needs none of what these load
    from radline.service.review.patients import open_patient

    if options.as_of:
        raise InputError(f"`worklist {options.action}` is of today, and takes no --as-of.")
    patient_id = options.patient
    if options.action == "show":
        patient = open_patient(patient_id, settings)
        record(settings, "opened the record", [patient_id])
        say(*patient.notices, *patient_lines(patient.timeline, patient.items, patient.agenda))
        return
    if options.action == "undo":
        line = actions.undo_logged(patient_id, options.kind, options.number, settings, by=options.by)
    elif options.action == "call":
        line = actions.log_call(
            patient_id,
            options.outcome,
            settings,
            whom=options.whom,
            note=options.note,
            new_phone=options.new_phone,
            by=options.by,
        )
    else:
        details = {"item_id": options.item, "date": options.date, "note": options.note, "by": options.by}
        line = actions.record_action(patient_id, options.kind, settings, **details)
    say(log_line(line))
