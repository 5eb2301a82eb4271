"""Parses the command line. A command's code loads only when it runs, so `--help` is instant."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from radline.domain.errors import RadlineError


def run_and_exit() -> NoReturn:
    status = main()
    if status in (0, 1):
        sys.exit(status)
    # Everything is saved, so do not wait for threads that a dead server has left hanging.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    gc.set_threshold(50_000)  # reading makes many short-lived objects, and hardly any cycles
    try:
        status: int = import_module(f"radline.cli.{options.command}").run(options)
    except RadlineError as error:
        print(f"radline: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("radline: stopped. The same command carries on from here.", file=sys.stderr)
        return 130
    return status


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="radline", description="Timelines of lung findings from radiology reports."
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    timeline = commands.add_parser("timeline", help="build timelines from reports")
    timeline.add_argument("inputs", nargs="+", metavar="INPUT", help="a table with a report in each row")
    timeline.add_argument("--out", default="out", metavar="DIR", help="where to write (default: out)")
    timeline.add_argument("--format", default="jsonl,html", help="any of jsonl,html (default: both)")
    timeline.add_argument(
        "--column",
        action="append",
        default=[],
        type=_column,
        metavar="ROLE=HEADER",
        help="name a column that is not recognised; roles: patient, date, text, id, exam",
    )
    timeline.add_argument("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    _add_llm(timeline)
    timeline.add_argument("--workers", type=int, metavar="N", help="processes to use (default: all cores)")

    doctor = commands.add_parser("doctor", help="show the settings, and try the models")
    _add_llm(doctor)

    evaluate = commands.add_parser("eval", help="score a method against gold timelines")
    evaluate.add_argument(
        "golds", nargs="+", metavar="GOLD", help="gold timelines as JSONL; several are averaged"
    )
    evaluate.add_argument("--reports", help="their reports (default: reports.csv beside the first gold)")
    what = evaluate.add_mutually_exclusive_group()
    what.add_argument("--timelines", metavar="JSONL", help="score these timelines, and run nothing")
    what.add_argument("--grid", action="store_true", help="run the paper's ablations, with the checks off")
    evaluate.add_argument("--json", action="store_true", help="print an object a line")
    _add_llm(evaluate)
    return root


def _add_llm(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--llm", metavar="PROVIDER:MODEL", help="from openai, azure, ollama or llamacpp (default: builtin)"
    )


def _column(value: str) -> tuple[str, str]:
    role, _, header = value.partition("=")
    if not header:
        raise argparse.ArgumentTypeError("write it as ROLE=HEADER, such as patient=MRN")
    return role, header
