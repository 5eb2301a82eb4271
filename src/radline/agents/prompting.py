"""What the LLM steps share: fencing untrusted text, and working through what does not fit in parts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from radline.domain.errors import TooLongError
from radline.domain.findings import Finding
from radline.domain.hashing import code_digest, digest
from radline.domain.reports import Report
from radline.domain.timelines import History
from radline.models.llm import Llm
from radline.models.masking import without_labelled
from radline.nlp.layout.header_fields import without_personal_details
from radline.nlp.places import place_words
from radline.nlp.text.sentences import split_sentences

Item = TypeVar("Item")
TOKENS_PER_ASSIGNMENT = 30
_INSTRUCTION_TOKENS = 500
_CHARACTERS_THAT_FIT_A_TOKEN = 1.8
"""Low enough to leave room for the names in use."""
_FENCE = re.compile(
    r"<(?=\s*/?\s*(?:report|findings|names|earlier|faults|exams|question|claims|essentials)\b)", re.IGNORECASE
)


class Piece(NamedTuple):
    """A sentence of a report: the smallest part that is sent."""

    report: Report
    start: int
    end: int


def step_fingerprint(llm: Llm, module: str, *prompts_and_options: object) -> str:
    """Of the model, the code in `module` that talks to it, and only those prompts that this step sends."""
    return digest(
        llm.fingerprint,
        code_digest(module, __name__, without_personal_details.__module__),
        *prompts_and_options,
    )


def in_parts(items: Sequence[Item], work: Callable[[Sequence[Item]], None]) -> None:
    """Does the work on all the items, or on each half in turn when they do not fit."""
    try:
        work(items)
    except TooLongError:
        if len(items) < 2:
            raise
        in_parts(items[: len(items) // 2], work)
        in_parts(items[len(items) // 2 :], work)


def stretches(history: History, llm: Llm) -> list[range]:
    """The reports, in runs that each fit one call.

    They are packed from the first on, so a new report changes only the last run, and only that is paid for.
    """
    endpoint, counts = llm.endpoint, Counter(finding.report_id for finding in history.findings)
    room = (endpoint.context - endpoint.reply_tokens - _INSTRUCTION_TOKENS) * _CHARACTERS_THAT_FIT_A_TOKEN
    most_findings = endpoint.reply_tokens / TOKENS_PER_ASSIGNMENT
    starts, load = [0], 0.0
    for at, report in enumerate(history.reports):
        share = max(len(report.text) / room, counts[report.report_id] / most_findings)
        if load and load + share > 1:
            starts, load = [*starts, at], 0
        load += share
    return [range(*ends) for ends in pairwise([*starts, len(history.reports)])]


def fenced(kind: str, text: str) -> str:
    """Text that cannot close its own fence, and so cannot pose as our words. Personal details are masked."""
    return f"<{kind}>\n{_FENCE.sub('‹', without_labelled(text))}\n</{kind}>"


def pieces(reports: Sequence[Report]) -> list[Piece]:
    """Every character of the reports, cut where sentences start."""
    found = []
    for report in reports:
        starts = [0, *[sentence.start for sentence in split_sentences(report.text)][1:]]
        found += [
            Piece(report, start, end)
            for start, end in zip(starts, [*starts[1:], len(report.text)], strict=True)
        ]
    return found


def show_reports(parts: Sequence[Piece]) -> str:
    return "\n".join(
        fenced("report", f"{_title(report)}\n{''.join(report.text[p.start : p.end] for p in own)}")
        for report, own in groupby(parts, key=lambda piece: piece.report)
    )


def dated(history: History, findings: Sequence[Finding], described: bool = False) -> list[tuple[str, str]]:
    """Each finding's exam, and its words on one line.

    Words such as "it has grown" need what was read around them. A leading model's findings always show it.
    """
    titles = {report.report_id: _title(report) for report in history.reports}
    return [
        (
            titles[f.report_id],
            " ".join(f"{f.text} {_description(f) if described or f.grades else ''}".split()),
        )
        for f in findings
    ]


def _description(finding: Finding) -> str:
    place = finding.place
    facts = [
        finding.organ,
        place_words(place) or place.side,
        finding.type,
        finding.size_mm and f"{finding.size_mm:g} mm",
        finding.is_merged and "merged",
        finding.is_out_of_view and "not imaged",
        finding.side_correction and "corrects an earlier side",
    ]
    return f"=> {', '.join(fact for fact in facts if isinstance(fact, str) and fact)}"


def show_findings(findings: Sequence[Sequence[str]]) -> str:
    return fenced(
        "findings", "\n".join(f"{n}. [{exam}] {text}" for n, (exam, text) in enumerate(findings, 1))
    )


def show_names(names: Sequence[str]) -> str:
    return fenced("names", "\n".join(names)) if names else ""


def _title(report: Report) -> str:
    return " ".join([str(report.date), *report.exam.split()])


def plain_name(name: str) -> str:
    """What two spellings of a group's name have in common."""
    return " ".join(name.lower().replace("-", " ").split()).strip(".")
