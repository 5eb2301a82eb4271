"""`radline timeline`"""

from argparse import Namespace
from pathlib import Path

from rich.console import Console

from radline.domain.settings import load_settings
from radline.service.batch import run_timelines
from radline.service.timelines import load_timeline
from radline.views.terminal import print_timeline, printable

_PROBLEMS_SHOWN = 20


def run(options: Namespace) -> int:
    settings, formats = (
        load_settings(llm=options.llm, workers=options.workers),
        [name.strip().lower() for name in options.format.split(",")],
    )
    done = run_timelines(
        *options.inputs,
        out=options.out,
        formats=formats,
        columns=dict(options.column),
        dates=options.dates,
        settings=settings,
    )
    results, notes = Console(), Console(stderr=True, soft_wrap=True)
    for problem in done.problems[:_PROBLEMS_SHOWN]:
        notes.print(printable(f"Skipped {problem}"))
    if done.patients == 1:
        print_timeline(load_timeline(done.patient_ids[0], settings), results)
    counts = f"{done.read} read, {done.reused} reused, {done.skipped} skipped, {done.failed} failed"
    print(f"{done.patients} patient(s). Reports: {counts}.")
    if done.calls:
        print(f"Model: {done.calls} call(s), {done.input_tokens} tokens in, {done.output_tokens} out.")
    if done.regrouped:
        print(
            f"Naming or assignment failed for {done.regrouped} patient(s); the built-in engine grouped them."
        )
    print(f"Open {Path(options.out, 'index.html')}" if "html" in formats else f"Written to {options.out}")
    return 1 if done.skipped or done.failed or done.regrouped else 0
