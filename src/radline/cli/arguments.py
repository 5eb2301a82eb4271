"""Arguments that several commands take, and those of the commands that have many."""

from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from pathlib import Path


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"give the date as YYYY-MM-DD, not {text!r}") from None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"give a whole number of 1 or more, not {text!r}")
    return int(text)


def add_llm(command: ArgumentParser) -> None:
    command.add_argument(
        "--llm", metavar="PROVIDER:MODEL", help="from openai, azure, ollama or llamacpp (default: builtin)"
    )


def add_send(command: ArgumentParser) -> None:
    command.add_argument(
        "--send",
        choices=["all", "doubts"],
        help="to the model: every report, or what the built-in engine doubts",
    )


def add_organs(command: ArgumentParser) -> None:
    command.add_argument(
        "--organs",
        metavar="ORGAN,...",
        help="give only these, such as lung,node; all are stored (default: all)",
    )


def add_worklist(command: ArgumentParser) -> None:
    command.add_argument("--out", type=Path, metavar="FILE", help="write it as .csv or .xlsx")
    command.add_argument("--all", action="store_true", help="include patients whose items are all handled")
    filters = command.add_argument_group("filters")
    add = filters.add_argument
    add("--search", metavar="WORDS", help="of an id, name, birth date, phone, clinician, lesion or reason")
    add("--status", type=_spaced, help="of an item, such as overdue")
    add("--organ", help="of that item, such as lung")
    add("--risk", type=int, metavar="N", help="of that item, at least: 1 is raised, and 2 high")
    add("--contact", help="how far contact has got: untried, tried or reached")
    add("--due-within", type=positive, metavar="DAYS", help="falling due, whether listed yet or not")
    add = filters.add_mutually_exclusive_group().add_argument
    add("--new", action="store_true", help="came on the list since yesterday")
    add("--new-since", type=day, metavar="YYYY-MM-DD", help="came on the list that day or later")

    action = command.add_subparsers(dest="action", metavar="ACTION").add_parser
    show = action("show", help="a patient's items with their ids, and their log")
    act = action("act", help="record what was done about an item")
    call = action("call", help="log a call")
    undo = action("undo", help="take back a line of a patient's log")
    for one in (show, act, call, undo):
        one.add_argument("patient", metavar="PATIENT")
    kinds = "scheduled, snoozed, done-elsewhere, declined or deceased"
    act.add_argument("kind", type=_spaced, metavar="KIND", help=kinds)
    act.add_argument("--item", metavar="ID", help="needed when the patient has several")
    act.add_argument(
        "--date", type=day, metavar="YYYY-MM-DD", help="of the appointment, the snooze's end, or the event"
    )
    outcomes = "reached, no-answer, left-a-message or wrong-number; or new-number, with no call"
    call.add_argument("outcome", type=_spaced, metavar="OUTCOME", help=outcomes)
    call.add_argument("--whom", choices=["patient", "clinician"], default="patient")
    call.add_argument("--new-phone", default="", metavar="NUMBER", help="the patient's number from now on")
    undo.add_argument("kind", choices=["action", "contact"])
    undo.add_argument("number", type=positive, metavar="NUMBER", help="as `show` lists it")
    for one in (act, call):
        one.add_argument("--note", default="", metavar="TEXT")
    for one in (act, call, undo):
        _add_by(one)


def _spaced(text: str) -> str:
    return text.replace("-", " ").lower()


def _add_by(command: ArgumentParser) -> None:
    command.add_argument("--by", metavar="NAME", help="who signs it (default: this account)")


def add_letters(command: ArgumentParser) -> None:
    actions = command.add_subparsers(dest="action", required=True, metavar="ACTION")
    write = actions.add_parser("write", help="print a letter, and log that it was made")
    write.add_argument("patient", metavar="PATIENT")
    write.add_argument("--to", choices=["patient", "clinician"], default="patient")
    write.add_argument("--item", action="append", default=[], metavar="ID", help="only this worklist item")
    write.add_argument("--preview", action="store_true", help="log nothing")
    _add_by(write)
    add_organs(write)
    templates = actions.add_parser("templates", help="copy the templates, for RADLINE_LETTERS")
    templates.add_argument("folder", type=Path, metavar="DIR")


def add_find(command: ArgumentParser) -> None:
    command.add_argument("question", nargs="?", metavar="QUESTION", help="for a model, in place of filters")
    add = command.add_argument_group(
        "filters", "All must hold for one and the same finding. Commas, or a flag given again, mean 'or'."
    ).add_argument
    for flag, meaning in (
        ("--organ", "such as lung, node or liver"),
        ("--type", "such as nodule, metastasis or pleural effusion"),
        ("--density", "solid, subsolid, part-solid, ground-glass or calcified"),
        ("--growth", "grew, smaller, stable, new or resolved"),
        ("--category", "the latest stated, such as 'Lung-RADS 4' or 'LI-RADS 5'"),
        ("--diagnosis", "from pathology, such as malignant or adenocarcinoma"),
        ("--follow-up", "a status of the worklist, such as overdue"),
    ):
        add(flag, action="append", help=meaning)
    add("--side", help="left, right or both")
    add("--min-mm", metavar="MM", help="its latest size is at least this")
    add("--max-mm", metavar="MM", help="its latest size is at most this")
    add("--since", type=day, metavar="YYYY-MM-DD", help="a report of this day or later mentions it")
    add("--until", type=day, metavar="YYYY-MM-DD", help="a report of this day or earlier mentions it")
    add("--mention", help="which must lie between those days: any, first or last (default: any)")
    add("--include-gone", action="store_true", help="add findings that have resolved or were removed")
    add = command.add_argument
    add("--as-of", type=day, metavar="YYYY-MM-DD", help="ignore later reports")
    add("--unsure", action="store_true", help="list the patients who cannot be ruled out")
    add("--offset", type=int, default=0, metavar="N", help="patients to pass over")
    add("--limit", type=int, default=50, metavar="N", help="patients to list (default: 50)")
    add("--all", action="store_true", help="list every patient who matches")
    add("--json", action="store_true", help="print one JSON object")
    add_llm(command)
    add_organs(command)


def add_programme(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--since", type=day, metavar="YYYY-MM-DD", help="count the reports of this day or later")
    add("--until", type=day, metavar="YYYY-MM-DD", help="count the reports of this day or earlier")
    add("--as-of", type=day, metavar="YYYY-MM-DD", help="judge by this day, and ignore later reports")
    add(
        "--list",
        metavar="MEASURE",
        help="give the patients of follow_ups, lung_rads, agreement, diagnoses or unread",
    )
    add("--class", dest="value", metavar="CLASS", help="only those of this class, such as lost")
    add("--kind", help="only those of this kind, such as fleischner")
    add("--json", action="store_true", help="print one JSON object")
    add_organs(command)


def add_cxr(command: ArgumentParser) -> None:
    actions = command.add_subparsers(dest="action", required=True, metavar="ACTION")
    train = _training(actions.add_parser("train", help="train QRad on your own X-rays"))
    train.add_argument(
        "--variant",
        choices=["qrad", "retrieval", "no-lead", "no-class-questions", "captioning"],
        help="retrieval shows the generator the nearest training report; the last three are for comparison",
    )
    add_llm(train)

    report = _drafting(actions.add_parser("report", help="draft a report"), "IMAGE")
    for flag, meaning in (
        ("--question", "in place of the model's plan"),
        ("--add-question", "after the plan"),
    ):
        report.add_argument(flag, action="append", default=[], metavar="TEXT", help=f"ask this {meaning}")
    report.add_argument("--precedents", type=positive, default=0, metavar="N", help="show N similar cases")

    ask = _running(actions.add_parser("ask", help="answer a question about an X-ray"))
    ask.add_argument("image", metavar="IMAGE")
    ask.add_argument("question", metavar="QUESTION")
    for action in (report, ask):
        action.add_argument("--indication", default="", metavar="TEXT", help="why the X-ray was taken")

    classify = _running(
        actions.add_parser("classify", help="print each X-ray's probabilities as a JSON line")
    )
    classify.add_argument("images", nargs="+", metavar="IMAGE", help="files, folders or globs")

    evaluate = _scoring(actions.add_parser("eval", help="score a model"), "template and oracle questions")
    evaluate.add_argument("--out", type=Path, default="out", metavar="DIR", help="for roc.png (default: out)")
    evaluate.add_argument("--radgraph", action="store_true", help="add RadGraph F1")


def add_ct(command: ArgumentParser) -> None:
    actions = command.add_subparsers(dest="action", required=True, metavar="ACTION")
    train = _training(actions.add_parser("train", help="train CPR-RAG on your own scans"))
    train.add_argument("--generator", metavar="NAME", help="a causal LLM, as a hub name or a folder")
    train.add_argument("--stage", choices=["organs", "index", "generator"], help="run only this stage")
    train.add_argument(
        "--smoothing", type=float, metavar="ALPHA", help="of the co-occurrence prior (default: 1)"
    )
    train.add_argument(
        "--no-retrieval", dest="retrieval", action="store_false", help="train the generator with no context"
    )
    _drafting(actions.add_parser("report", help="draft a report"), "SCAN")
    score = _scoring(
        actions.add_parser("eval", help="score a model"), "the oracle and the ablations of generation"
    )
    score.add_argument(
        "--bertscore",
        nargs="?",
        const="FacebookAI/roberta-large",
        metavar="NAME",
        help="add BERTScore, by this text encoder (default: FacebookAI/roberta-large)",
    )

    simulate = actions.add_parser("simulate", help="write chest phantoms that follow reports")
    simulate.add_argument("--out", type=Path, required=True, metavar="DIR")
    simulate.add_argument(
        "--reports", type=Path, required=True, metavar="CSV", help="a table with a report a row"
    )
    simulate.add_argument("--cases", type=positive, default=120, metavar="N", help="(default: 120)")
    simulate.add_argument("--seed", type=int, default=0, metavar="N")


def _training(action: ArgumentParser) -> ArgumentParser:
    add = action.add_argument
    add("manifest", type=Path, metavar="MANIFEST", help="a table with image, patient_id and what to learn")
    add("--out", type=Path, required=True, metavar="MODEL", help="the model's folder; a stopped run resumes")
    add("--encoder", metavar="NAME", help="a vision model, as a hub name or a folder")
    add("--recipe", choices=["small", "paper"], help="paper needs a GPU (default: small)")
    add("--epochs", type=positive, metavar="N")
    add("--batch", type=positive, metavar="N", help="images a step, on each GPU")
    add("--micro-batch", type=positive, metavar="N", help="images in memory at once; their gradients add up")
    add("--workers", type=int, metavar="N", help="readers for each GPU (default: its share of the cores)")
    add("--seed", type=int, metavar="N")
    add("--precision", choices=["auto", "no", "bf16", "fp16"], help="mixed precision (default: auto)")
    add("--cache", type=Path, metavar="DIR", help="keep the encoder's features here, for other trainings")
    return action


def _running(action: ArgumentParser) -> ArgumentParser:
    action.add_argument(
        "--model", metavar="MODEL", help="hf:OWNER/NAME, a folder, a hub name or python:MODULE:CALLABLE"
    )
    action.add_argument("--json", action="store_true", help="print an object a line")
    add_llm(action)
    return action


def _drafting(action: ArgumentParser, what: str) -> ArgumentParser:
    action.add_argument("images", nargs="+", metavar=what)
    action.add_argument(
        "--patient", metavar="ID", help="compare with their timeline, and never retrieve their cases"
    )
    action.add_argument("--date", type=day, metavar="YYYY-MM-DD", help="(default: the header's, or today)")
    action.add_argument("--prior", metavar=what, help="an earlier one (default: the patient's last attached)")
    return _running(action)


def _scoring(action: ArgumentParser, comparisons: str) -> ArgumentParser:
    action.add_argument("manifest", type=Path, metavar="MANIFEST")
    action.add_argument("--quick", action="store_true", help=f"leave out {comparisons}")
    return _running(action)
