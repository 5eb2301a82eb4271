"""`radline imports`"""

from argparse import Namespace

from radline.cli.progress import progress_bar
from radline.cli.settings import settings_of
from radline.cli.talking import confirm, say
from radline.domain.dates import minute
from radline.domain.ledger import LedgerEntry, Undone
from radline.domain.settings import Settings
from radline.service.audit import record
from radline.service.ledger import list_imports, show_import, undo_import
from radline.views.ledger import line_words, outcome_words, sources_words, undone_words


def run(options: Namespace) -> int:
    actions = {None: _list, "show": _show, "undo": _undo}
    actions[options.action](options, settings_of(options))
    return 0


def _list(options: Namespace, settings: Settings) -> None:
    entries = list_imports(settings)
    if options.json:
        for entry in entries:
            print(entry.model_dump_json())
    else:
        say(*map(_heading, entries) if entries else ["Nothing has been imported."])


def _show(options: Namespace, settings: Settings) -> None:
    detail = show_import(options.import_id, settings, only_problems=not options.json)
    if options.json:
        patient_ids = (line.patient_id for line in detail.lines if line.patient_id)
        record(settings, "exported an import's lines", patient_ids)
        print(detail.model_dump_json())
        return
    say(_heading(detail))
    for file in detail.read_as:
        for note in file.notes:
            say(f"{note.source}: {note.text}")
            if note.table and note.table.unused:
                say(f"  Not used: {', '.join(note.table.unused)}")
        if file.is_replaced:
            say(f"{file.source}: a later import read it again")
    say(*map(line_words, detail.lines))


def _undo(options: Namespace, settings: Settings) -> None:
    def agrees(undone: Undone) -> bool:
        return confirm(options, "undo an import", f"{undone_words(undone)} Go on?")

    with progress_bar() as progress:
        undone = undo_import(options.import_id, settings, agrees, progress)
    if undone:
        say(
            f"Undone. {undone_words(undone)}",
            "Output folders are as they were; `radline export` writes them anew.",
        )
    else:
        say("Nothing changed.")


def _heading(entry: LedgerEntry) -> str:
    signed = f"{minute(entry.signed.at)}  {entry.signed.by}"
    return (
        f"{entry.import_id:<9}  {entry.state:<10}  {signed}  {sources_words(entry)}: {outcome_words(entry)}"
    )
