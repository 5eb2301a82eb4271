"""`radline timeline`"""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from rich.console import Console

from radline.cli.progress import progress_bar
from radline.cli.settings import settings_of
from radline.domain.runs import Run
from radline.service.batch.run import run_timelines
from radline.service.charts import load_chart
from radline.views.terminal import print_timeline, printable

_LINES_SHOWN = 20
_QUIET = ("set aside", "superseded")


def run(options: Namespace) -> int:
    settings = settings_of(options)
    with progress_bar() as progress:
        done = run_timelines(
            *options.inputs,
            out=options.out,
            formats=options.format,
            columns=dict(options.column),
            dates=options.dates,
            pseudonymise=options.pseudonymise,
            dry_run=options.dry_run,
            drafts=options.drafts,
            carry=options.carry,
            settings=settings,
            progress=progress,
        )
    results = Console(soft_wrap=True)
    faults = [
        f"{p.kind.capitalize()}: {p}" if p.kind == "doubt" else f"{p.kind.capitalize()} {p}"
        for p in done.problems
        if p.kind not in _QUIET
    ]
    if options.dry_run:
        _print_some(results, [f"{note.source}: {note.text}" for note in done.notes])
        _print_some(results, faults)
        for reason, count in Counter(p.reason for p in done.problems if p.kind == "set aside").most_common():
            results.print(printable(f"Set aside, {count}: {reason}"))
    else:
        _print_some(Console(stderr=True, soft_wrap=True), faults)
        if done.patients == 1 and not done.pseudonymised:
            print_timeline(load_chart(done.patient_ids[0], settings), Console())
    unused = (note for note in done.notes if note.table and note.table.unused and not note.table.missing)
    _print_some(
        results, [f"Not used from {n.source}: {', '.join(n.table.unused)}" for n in unused if n.table]
    )
    print(*_summary(done, options), sep="\n")
    return 1 if done.needs_a_look else 0


def _print_some(console: Console, lines: list[str]) -> None:
    for line in lines[:_LINES_SHOWN]:
        console.print(printable(line))
    if len(lines) > _LINES_SHOWN:
        console.print(f"... and {len(lines) - _LINES_SHOWN} more.", highlight=False)


def _summary(done: Run, options: Namespace) -> list[str]:
    counts = (
        {"to read": done.read}
        if options.dry_run
        else {"read": done.read, "reused": done.reused, "failed": done.failed}
    )
    others = {
        "set aside": done.set_aside,
        "repeated": done.duplicates,
        "superseded": done.superseded,
        "pathology": done.pathology,
    }
    counts |= {"skipped": done.skipped} | {name: count for name, count in others.items() if count}
    reports = ", ".join(f"{count} {name}" for name, count in counts.items())
    lines = [f"{done.patients} patient(s). Reports: {reports}."]
    if options.dry_run and done.calls:
        tokens = f"{done.input_tokens:,} tokens in, {done.output_tokens:,} out"
        lines.append(f"Model, by estimate: {done.calls:,} call(s), {tokens}.")
    if options.dry_run:
        return [*lines, "Nothing was stored or written."]
    if done.out_of_scope:
        lines.append(f"{done.out_of_scope} more patient(s) have no exam of these organs, and are not shown.")
    if done.lead:
        lines.append(done.lead)
    if done.calls:
        lines.append(f"Model: {done.calls} call(s), {done.input_tokens} tokens in, {done.output_tokens} out.")
    if done.regrouped:
        lines.append(
            f"Naming or assignment failed for {done.regrouped} patient(s); the built-in engine grouped them."
        )
    if done.kept:
        lines.append(
            f"{done.kept} timeline(s) that a model made were left as they are; --llm builtin replaces them."
        )
    lines += [*done.notices, f"`radline imports undo {done.import_id}` takes this import back."]
    if done.problems:
        lines.append(f"What was not used, or is in doubt, is listed in {Path(options.out, 'problems.csv')}")
    has_pages = not done.pseudonymised and "html" in (options.format or ["html"])
    return [*lines, f"Open {Path(options.out, 'index.html')}" if has_pages else f"Written to {options.out}"]
