"""Parses the command line. A command's code loads only when it runs, so `--help` is instant."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from radline.cli.arguments import (
    add_ct,
    add_cxr,
    add_find,
    add_letters,
    add_llm,
    add_organs,
    add_programme,
    add_send,
    add_worklist,
    day,
)
from radline.domain.errors import RadlineError


def run_and_exit() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has the grid's marks
    status = main()
    if status in (0, 1):
        sys.exit(status)
    # Everything is saved, so do not wait for threads that a dead server has left hanging.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    gc.set_threshold(200_000)  # loading and reading make many objects, and hardly any cycles
    try:
        status: int = import_module(f"radline.cli.commands.{options.command}").run(options)
    except RadlineError as error:
        # A file's name may hold control codes.
        print("radline:", "".join(c if c.isprintable() else "?" for c in str(error)), file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("radline: stopped. The same command carries on from here.", file=sys.stderr)
        return 130
    return status


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="radline", description="Timelines of findings from radiology reports."
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    _add_timeline(commands.add_parser("timeline", help="build timelines from reports"))
    _add_outputs(commands.add_parser("export", help="write every stored timeline as it is"))
    _add_imports(commands.add_parser("imports", help="list the imports, show one, or undo one"))
    _add_patients(commands.add_parser("patients", help="settle doubts on who is who: merge, part, distinct"))
    _add_reports(commands.add_parser("reports", help="list a patient's reports, or move or remove one"))

    ask = commands.add_parser("ask", help="answer a question about a patient")
    ask.add_argument("patient", nargs="?", metavar="PATIENT")
    ask.add_argument("question", nargs="?", metavar="QUESTION")
    ask.add_argument(
        "--batch", type=Path, metavar="JSONL", help="lines with patient_id, question and any conversation"
    )
    chat = commands.add_parser("chat", help="talk about a patient")
    chat.add_argument("patient", metavar="PATIENT")
    worklist = commands.add_parser("worklist", help="list the patients who need a call")
    add_worklist(worklist)
    add_letters(commands.add_parser("letters", help="write a letter about a patient's worklist items"))
    serve = commands.add_parser("serve", help="open the workspace in a browser")
    serve.add_argument("--port", type=int, default=8000, metavar="N", help="(default: 8000)")
    serve.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs a token"
    )
    serve.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that people reach it by"
    )
    for command in (ask, chat, worklist):
        command.add_argument("--as-of", type=day, metavar="YYYY-MM-DD", help="ignore later reports")
    for command in (ask, worklist):
        command.add_argument("--json", action="store_true", help="print JSON")
    for command in (ask, chat, serve):
        add_llm(command)
    mcp = commands.add_parser("mcp", help="serve the tools to an MCP client, on standard input and output")
    for command in (ask, chat, worklist, serve, mcp):
        add_organs(command)

    add_find(commands.add_parser("find", help="find patients by their findings"))
    add_programme(commands.add_parser("programme", help="count follow-ups, categories and diagnoses"))
    _add_explain(commands.add_parser("explain", help="show how a sentence is read, and why"))

    attach = commands.add_parser("attach", help="add an X-ray or a CT to a patient, for chat")
    attach.add_argument("patient", metavar="PATIENT")
    attach.add_argument(
        "image", type=Path, metavar="IMAGE", help="DICOM, PNG, JPEG, NIfTI or a series' folder"
    )
    attach.add_argument("--date", type=day, metavar="YYYY-MM-DD", help="(default: the header's, or today)")
    add_cxr(commands.add_parser("cxr", help="chest X-rays: train, report, ask, classify, eval"))
    add_ct(commands.add_parser("ct", help="chest CT: train, report, eval, simulate"))

    audit = commands.add_parser("audit", help="list who opened or exported which patient")
    audit.add_argument("patient", nargs="?", default="", metavar="PATIENT")
    audit.add_argument("--by", default="", metavar="NAME", help="any part of a person's name")
    audit.add_argument("--json", action="store_true", help="print an object a line")

    forget = commands.add_parser("forget", help="remove a patient from the store")
    forget.add_argument("patient", metavar="PATIENT")
    forget.add_argument(
        "--model", action="append", default=[], metavar="DIR", help="also purge this image model's index"
    )
    forget.add_argument("--yes", action="store_true", help="do not ask")

    doctor = commands.add_parser("doctor", help="show the settings, and try the models")
    add_llm(doctor)

    evaluate = commands.add_parser("eval", help="score a method against gold timelines")
    evaluate.add_argument(
        "golds", nargs="+", metavar="GOLD", help="gold timelines as JSONL; several are averaged"
    )
    evaluate.add_argument(
        "--reports", help="their reports (default: reports.csv or .jsonl beside the first gold)"
    )
    evaluate.add_argument(
        "--spans", action="store_true", help="each GOLD marks the findings of single reports, as spans"
    )
    what = evaluate.add_mutually_exclusive_group()
    what.add_argument("--timelines", metavar="JSONL", help="score these timelines, and run nothing")
    what.add_argument("--grid", action="store_true", help="run the paper's ablations, with the checks off")
    evaluate.add_argument("--json", action="store_true", help="print an object a line")
    add_llm(evaluate)
    add_send(evaluate)
    add_organs(evaluate)
    return root


def _add_timeline(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="files, folders or globs: tables, FHIR, HL7, DICOM SR, text, PDF",
    )
    _add_outputs(command)
    add(
        "--dry-run",
        action="store_true",
        help="show how the input is understood and what a model would cost, and stop",
    )
    add(
        "--column",
        action="append",
        default=[],
        type=_column,
        metavar="ROLE=HEADER",
        help="name a column, such as patient=MRN; also date, text, id, exam, impression, line, status",
    )
    add("--carry", action="append", default=[], metavar="HEADER", help="keep this column with each exam")
    add("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    add("--drafts", action="store_true", help="also show image models' drafts, marked and apart")
    add_llm(command)
    add_send(command)
    add("--workers", type=int, metavar="N", help="processes to use (default: all cores)")
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler")


def _add_explain(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("sentence", metavar="SENTENCE", help="of a report; a heading or an earlier sentence may come with it")
    add("--exam", default="", metavar="TITLE", help="the title of its exam, such as 'MRI BRAIN'")
    add("--json", action="store_true", help="print JSON")


def _add_imports(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print an object a line")
    actions = command.add_subparsers(dest="action", metavar="ACTION")
    show = actions.add_parser("show", help="how its files were read, and what was not used")
    show.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print every item")
    undo = actions.add_parser("undo", help="take it back")
    undo.add_argument("--yes", action="store_true", help="do not ask")
    for action in (show, undo):
        action.add_argument("import_id", metavar="IMPORT_ID")


def _add_patients(command: argparse.ArgumentParser) -> None:
    add = command.add_subparsers(dest="action", required=True, metavar="ACTION").add_parser
    doubts = add("doubts", help="list the pairs who may be one person")
    doubts.add_argument("--json", action="store_true", help="print an object a line")
    merge = add("merge", help="make two patients one")
    part = add("part", help="take a patient's merge back")
    distinct = add("distinct", help="say that two patients are two people")
    for action in (merge, part, distinct):
        action.add_argument("patient", metavar="PATIENT")
    merge.add_argument("other", metavar="INTO")
    distinct.add_argument("other", metavar="OTHER")


def _add_reports(command: argparse.ArgumentParser) -> None:
    add = command.add_subparsers(dest="action", required=True, metavar="ACTION").add_parser
    listing = add("list", help="a patient's reports, and the texts that do not stand")
    move = add("move", help="file a report under another patient")
    remove = add("remove", help="take a report out of its timeline")
    restore = add("restore", help="bring a removed report back, or accept one that was skipped or in doubt")
    for action in (listing, move, remove, restore):
        action.add_argument("patient", metavar="PATIENT")
    for action in (move, remove, restore):
        action.add_argument("report", metavar="REPORT_ID")
    move.add_argument("to", metavar="TO_PATIENT")


def _add_outputs(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--out", type=Path, default="out", metavar="DIR", help="where to write (default: out)")
    add("--format", type=_formats, help="any of jsonl,html,xlsx,csv,fhir (default: jsonl,html)")
    add("--pseudonymise", action="store_true", help="replace ids, shift dates and leave out free text")
    add_organs(command)


def _formats(value: str) -> list[str]:
    return [name.strip().lower() for name in value.split(",")]


def _column(value: str) -> tuple[str, str]:
    role, _, header = value.partition("=")
    if not header:
        raise argparse.ArgumentTypeError("write it as ROLE=HEADER, such as patient=MRN")
    return role, header
