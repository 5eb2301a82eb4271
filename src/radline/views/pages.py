"""Self-contained HTML pages: one for each patient, and an index."""

import base64
import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from radline.domain.answers import Citation, Statement, paragraphs
from radline.domain.dates import day, minute
from radline.domain.documents import Person
from radline.domain.doubts import OpenDoubt
from radline.domain.findings import Finding, Recommendation, Unplaced
from radline.domain.hashing import digest, source_digest
from radline.domain.images import ImageResult
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Absence, Exam, IndexEntry
from radline.domain.worklists import Agenda, WorkItem
from radline.history.advice.labels import advice_label
from radline.history.cancer import treatments
from radline.history.doubts import Stake, open_doubts
from radline.history.grid import Row
from radline.history.growth import growth
from radline.history.guidelines.telling import assessment_statement, of_follow_up
from radline.history.narrative import (
    advice_statement,
    growth_statements,
    lead_note,
    outcome_statements,
)
from radline.history.overview import Overview
from radline.history.response.telling import arithmetic, size_words
from radline.history.summary import latest_impression, summary
from radline.history.worklist.lesions import lesions
from radline.history.worklist.ranking import items_on, next_turn
from radline.history.worklist.verdicts import verdict, verdict_statement
from radline.nlp.layout.exams import modality
from radline.nlp.words.lexicon import word_list
from radline.views.cells import provenance, stated
from radline.views.drafts import CHECKLIST, NOT_RESOLVED, flag_words, model_lines
from radline.views.response_chart import response_chart
from radline.views.sections import scope_notice, sections, sheets, spoken_of, stretches, times
from radline.views.size_chart import size_chart
from radline.views.worklist import (
    BY_GUIDELINE,
    doubt_words,
    lesion_words,
    reason_apart,
    status_words,
    what_was_done,
)

_SAFE_NAME = re.compile(r"(?!(?:CON|PRN|AUX|NUL|COM\d|LPT\d)$)[A-Z0-9][A-Z0-9_-]{0,63}")
_SPARK_WIDTH, _SPARK_HEIGHT, _SPARK_MARGIN = 84, 28, 4
_PIECES_AT_ONCE = 200
_LONG_HISTORY = 100
_MOST_SHEETS = 20
_EXAMS_PER_SHEET = 10
_STAMP = re.compile(r'data-stamp="(?P<stamp>\w+)" data-until="(?P<until>[\d-]+)"')
_DOUBTS, _DOUBTS_WITH_NO_GRID = 2, 10
_DOUBTED = {
    "link": "perhaps in the wrong row",
    "value": "disputed",
    "resection": "perhaps resected",
    "advice": "on advice",
    "unplaced": "not understood",
    "correction": "on corrections",
}


class Page:
    """In encoded pieces. A long history's are compressed, as they wait in memory until it has been stored."""

    def __init__(self, pieces: Iterable[str], is_long: bool) -> None:
        self._pieces = [zlib.compress(piece.encode(), level=int(is_long)) for piece in pieces]

    def __iter__(self) -> Iterator[bytes]:
        return map(zlib.decompress, self._pieces)


def page_path(patient_id: str) -> str:
    """Inside the output folder whatever the id, and distinct even where file names ignore case."""
    if _SAFE_NAME.fullmatch(patient_id):
        return f"patients/{patient_id}.html"
    readable = re.sub(r"[^a-z0-9]+", "-", patient_id.lower())[:40].strip("-")
    return f"patients/{readable}~{digest(patient_id, length=10)}.html"


def page_stamp(made_from: str) -> str:
    """Marks a page with what it was made from, so that a rerun can leave it alone."""
    return digest(made_from, source_digest(__name__))


def is_current(opening: bytes, made_from: str) -> bool:
    """Whether the page that opens so was made from this, and nothing on it has fallen due since."""
    found = _STAMP.search(opening.decode(errors="replace"))
    return bool(found and found["stamp"] == page_stamp(made_from) and str(date.today()) < found["until"])


def patient_page(
    overview: Overview,
    pending: Agenda,
    made_from: str = "",
    drafts: Sequence[ImageResult] = (),
    notices: Sequence[str] = (),
    has_index: bool = True,
) -> Page:
    today = date.today()
    facts = patient_facts(overview, pending, today)
    marks = {"stamp": page_stamp(made_from), "until": next_turn(pending, today)}
    template = environment().get_template("patient.html")
    pieces = template.stream(facts | marks, drafts=drafts, notices=notices, has_index=has_index)
    pieces.enable_buffering(_PIECES_AT_ONCE)
    return Page(pieces, is_long=len(overview.chart.exams) > _LONG_HISTORY)


def patient_facts(overview: Overview, pending: Agenda, today: date) -> dict[str, object]:
    """What patient.html shows."""
    chart, timeline = overview.chart, overview.chart.timeline
    charted = [row for row in overview.ranked if len(row.measured) > 1 and row not in overview.minor]
    watched = {one.row: one for one in lesions(chart, overview.follow_ups)}
    ranked = [(watched[row], verdict(watched[row])) for row in overview.ranked if row in watched]
    assessed = [[(one, assessment_statement(chart, one)) for one in some] for some in of_follow_up(chart)]
    doubts, items = open_doubts(overview, pending), items_on(pending, today)
    listed = {item.finding_id for item in items if _is_pressing(item)}
    steps = ((row, growth(chart, row).since_last) for row in charted)
    is_worded_by_the_day = timeline.summary_by == BUILT_IN and not all(
        item.outcome for item in overview.follow_ups
    )
    documents = (*chart.exams, *timeline.pathology)
    return {
        "timeline": timeline,
        "summary": summary(overview, today) if is_worded_by_the_day else timeline.summary,
        "items": _each_lesion_first(items),
        "doubts": doubts,
        "larger": {row: step.later for row, step in steps if step and step.grew and not step.later.change},
        "leading_doubts": _leading(doubts, has_rows=bool(chart.rows)),
        "ranks": {row: rank for rank, row in enumerate(overview.ranked)},
        "today": today,
        "lead": lead_note(timeline),
        "rows": chart.rows,
        "row_names": {group.id: group.name for group in timeline.groups},
        "sections": sections(overview),
        "news": overview.news,
        "treatments": treatments(chart),
        "outcomes": {
            row: outcome_statements(chart, row) for row in chart.rows if row.group.outcome or row.merged_into
        },
        "times": times(chart.exams),
        "failed_columns": [at for at, exam in enumerate(chart.exams) if exam.status == "failed"],
        "every_exam": slice(None),
        "sheets": sheets(len(chart.exams), _EXAMS_PER_SHEET)[:_MOST_SHEETS],
        "scope": scope_notice(timeline),
        "advice": chart.advice,
        "unplaced": timeline.unplaced,
        "unplaced_in": chart.unplaced,
        "texts": chart.texts,
        "grown": [(row.group.name, size_chart(chart, row), growth_statements(chart, row)) for row in charted],
        "plans": [advice_statement(chart, item, today) for item in reversed(overview.follow_ups)],
        "assessed": assessed,
        "quiet": [
            verdict_statement(one, found)
            for one, found in ranked
            if not found.status and one.row.group.id not in listed
        ],
        "impression": latest_impression(chart),
        "columns": {exam.report_id: at for at, exam in enumerate(documents)},
    }


def index_page(entries: Sequence[IndexEntry], notices: Sequence[str] = ()) -> Iterator[str]:
    return environment().get_template("index.html").generate(entries=entries, notices=notices)


def _is_pressing(item: WorkItem) -> bool:
    return item.status != "open" and not item.is_handled


def _each_lesion_first(items: Sequence[WorkItem]) -> list[WorkItem]:
    """Only the first lines show, so one lesion's second item waits for the other lesions' first."""
    firsts = {item.finding_id or item.id: item for item in reversed(items)}.values()
    return sorted(items, key=lambda item: (not _is_pressing(item), item not in firsts))


def _leading(doubts: Sequence[OpenDoubt], has_rows: bool) -> int:
    """How many take room above the grid. The line that counts the rest is as tall as one more."""
    if not has_rows:
        return _DOUBTS_WITH_NO_GRID
    weighty = sum(
        one.kind != "unplaced" or one.importance > Stake.WORDS.importance for one in doubts[:_DOUBTS]
    )
    return len(doubts) if weighty == _DOUBTS == len(doubts) - 1 else weighty


def _counted_kinds(doubts: Sequence[OpenDoubt]) -> str:
    return ", ".join(
        f"{count} {_DOUBTED[kind]}" for kind, count in Counter(one.kind for one in doubts).items()
    )


def _particulars(person: Person | None, patient_id: str, phone: str = "") -> list[str]:
    """`phone` is the workspace's, which knows what calls have found."""
    person = person or Person()
    born = person.birth_date and f"born {day(person.birth_date)}"
    return [one for one in (person.name and patient_id, born, person.sex, phone or person.phone) if one]


def _where(exam: Exam) -> str:
    head_to_toe = [one for one in word_list("exams")["regions"] if one in exam.regions]
    return "whole body" if len(head_to_toe) > 3 else ", ".join(head_to_toe)


def _by_report(statement: Statement) -> Iterable[list[Citation]]:
    cited: dict[str, list[Citation]] = {}
    for citation in statement.citations:
        cited.setdefault(citation.report_id, []).append(citation)
    return cited.values()


def _last_word(row: Row) -> str:
    """For a row whose last mention may have scrolled out of view."""
    cell = (row.denial if row.outcome == "absent" else None) or row.mentioned[-1]
    return f"{'last seen' if row.outcome == 'not mentioned' else cell.word} {day(cell.exam.date)}"


def _ranges(quotes: Iterable[Finding | Recommendation | Absence | Unplaced | OpenDoubt]) -> str:
    return " ".join(f"{span.start}-{span.end}" for quote in quotes for span in quote.evidence)


def _spark_points(row: Row) -> list[tuple[float, float, bool]]:
    """Each size as x, y and whether an X-ray gave it. The scale is at least half the largest size,
    so that a millimetre of rounding does not look like growth."""
    sizes = [(cell.exam, cell.size_mm or 0) for cell in row.plotted]
    first, last = row.cells[0].exam.date, row.cells[-1].exam.date
    low, high = min(size for _, size in sizes), max(size for _, size in sizes)
    scale = max(high - low, high / 2, 1)
    return [
        (
            round(
                _SPARK_MARGIN
                + (_SPARK_WIDTH - 2 * _SPARK_MARGIN) * (exam.date - first).days / max(1, (last - first).days),
                1,
            ),
            round(
                _SPARK_HEIGHT / 2 - (_SPARK_HEIGHT - 2 * _SPARK_MARGIN) * (size - (low + high) / 2) / scale, 1
            ),
            modality(exam.exam) == "X-ray",
        )
        for exam, size in sizes
    ]


@cache
def _asset(names: str) -> Markup:
    return Markup("".join((files(__package__) / "static" / one).read_text("utf-8") for one in names.split()))


@cache
def _policy(*assets: str) -> str:
    """A content security policy that allows our own style and script, and nothing else."""
    style, script = (base64.b64encode(hashlib.sha256(_asset(a).encode()).digest()).decode() for a in assets)
    return f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'"


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(
        asset=_asset, policy=_policy, by_guideline=BY_GUIDELINE, spark_size=(_SPARK_WIDTH, _SPARK_HEIGHT)
    )
    made.globals.update(not_resolved=NOT_RESOLVED, checklist_title=CHECKLIST)
    made.filters.update(
        modality=modality,
        stated=stated,
        provenance=provenance,
        where=_where,
        particulars=_particulars,
        counted_kinds=_counted_kinds,
        lesion_words=lesion_words,
        status_words=status_words,
        reason_apart=reason_apart,
        doubt_words=doubt_words,
        what_was_done=what_was_done,
        by_report=_by_report,
        last_word=_last_word,
        ranges=_ranges,
        spoken_of=spoken_of,
        stretches=stretches,
        spark_points=_spark_points,
        advice_label=advice_label,
        page_path=page_path,
        model_lines=model_lines,
        flag_words=flag_words,
        day=day,
        minute=minute,
        paragraphs=paragraphs,
        arithmetic=arithmetic,
        size_words=size_words,
        response_chart=response_chart,
    )
    return made
