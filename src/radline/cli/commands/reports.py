"""`radline reports`"""

from argparse import Namespace

from radline.cli.progress import progress_bar
from radline.cli.settings import settings_of
from radline.cli.talking import say
from radline.domain.dates import day
from radline.service import audit
from radline.service.review.filing import Filer, read_record


def run(options: Namespace) -> int:
    settings = settings_of(options)
    if options.action == "list":
        record = read_record(options.patient, settings)
        audit.record(settings, "opened the record", [options.patient])
        doubted = record.details.doubted if record.details else ()
        for report in (*record.reports, *record.pathology):
            mark = "  (in doubt)" if report.report_id in doubted else ""
            say(f"{report.report_id}  {day(report.date)}  {report.exam}{mark}")
        for version in record.versions:
            say(f"{version.report_id}  {day(version.date or 'no date')}  {version.exam}  ({version.fate})")
            say(*(f"    {line}" for line in version.text.splitlines()))
        return 0
    with progress_bar() as progress:
        filer = Filer(settings, progress=progress)
        if options.action == "move":
            filer.move(options.patient, options.report, options.to)
            done = f"Moved to {options.to}."
        elif options.action == "remove":
            filer.remove(options.patient, options.report)
            done = "Removed. `radline reports restore` brings it back."
        else:
            filer.restore(options.patient, options.report)
            done = "Restored."
    say(done)
    return 0
