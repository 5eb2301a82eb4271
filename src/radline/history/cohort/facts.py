"""What a filter can ask of one chart. The store's index and the tidy tables are both made from it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from radline.domain.answers import Citation
from radline.domain.cohorts import Fact, Facts, Hit, Pending, Trend
from radline.domain.dates import day
from radline.domain.findings import Finding, Score
from radline.domain.timelines import Exam, Result, Timeline
from radline.domain.worklists import Agenda, WorkItem
from radline.history.cells import Cell
from radline.history.chart import Chart, wording
from radline.history.cohort import terms
from radline.history.concern import is_serious
from radline.history.grid import Row, capital, is_gone, is_nodule
from radline.history.growth import Step, compare, growth
from radline.history.sightings import latest
from radline.nlp.aims import is_for
from radline.nlp.attributes.scores import Scheme, schemes, stated_scores
from radline.nlp.linking.vetoes import SUBSOLID
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import is_vague
from radline.nlp.words.profiles import whole_organ

_LARGEST_NODULE_MM = 30
_ACTIVE = ("new", "worse")
_SHAPES = ("nodule", "mass", "lesion")
"""They stay true of a finding that a later report gives a diagnosis."""


class _Category(NamedTuple):
    """A value in the latest report to state its scheme."""

    scheme: Scheme
    value: str
    citation: Citation
    is_owned: bool
    """The report says it of one finding."""
    graded: list[Finding]
    """The findings of that report which the scheme could grade."""


class _Draft:
    """Gathers a fact's values, each with its terms and its citations."""

    def __init__(self, mentions: Iterable[Citation], **values: Any) -> None:
        self.values = values
        self.terms: list[str] = []
        self.caveats: dict[str, str] = {}
        self._citations: dict[Citation, int] = {}
        self._grounds: dict[str, tuple[int, ...]] = {}
        self.cite("mention", mentions)

    def cite(self, term: str, citations: Iterable[Citation]) -> None:
        numbers = (self._citations.setdefault(one, len(self._citations)) for one in citations)
        self._grounds[term] = (*self._grounds.get(term, ()), *numbers)

    def add_category(
        self, scheme: str, value: str, cited: list[Citation], exams: Iterable[Exam], caveat: str = ""
    ) -> None:
        """`exams` are those that could have stated it again."""
        label = terms.category_label(scheme, value)
        self.values["categories"] = (*self.values.get("categories", ()), label)
        if any(exam.date > cited[0].date for exam in exams):
            caveat = (
                f"{capital(label)} is of {day(cited[0].date)}, and later reports state none. {caveat}".strip()
            )
        for term in terms.category_terms(scheme, value):
            self.terms.append(term)
            self.cite(term, cited)
            if caveat:
                self.caveats[term] = caveat

    def add_diagnosis(self, text: str, result: Result | None, citations: Iterable[Citation]) -> None:
        self.values |= {"diagnosis": text, "pathology_result": result}
        self.terms += terms.diagnosis_terms(text, result)
        self.cite("diagnosis", citations)
        if result == "indeterminate":
            self.caveats["diagnosis"] = "The pathologist leaves it open."

    def fact(self) -> Fact:
        citations = tuple(self._citations)
        days = [citations[at].date for at in self._grounds["mention"]]
        ends = {"first_date": days[0], "last_date": days[-1]} if days else {}
        return Fact(
            hit=Hit(citations=citations, **ends | self.values),
            grounds=self._grounds,
            caveats=self.caveats,
            terms=tuple(dict.fromkeys(self.terms)),
        )


def facts(chart: Chart, agenda: Agenda, proposal: Timeline) -> Facts:
    """The proposal tells a category of no finding from that of one which a person dismissed."""
    categories = list(_latest_categories(chart, proposal))
    rows = [_of_row(chart, row, categories) for row in chart.rows]
    acted = (item.action.signed.at.date() for item in agenda.items if item.action)
    return Facts(
        patient_id=agenda.patient_id,
        holds_from=max([agenda.last_date, *acted]),
        facts=(*rows, *_of_categories(chart, categories, rows), *_of_specimens(chart), *_of_gaps(chart)),
        pending=tuple(_pending(chart, item) for item in agenda.items),
    )


def _of_row(chart: Chart, row: Row, categories: list[_Category]) -> Fact:
    group = row.group
    draft = _Draft(
        (chart.cite_cells(cell)[0] for cell in row.mentioned),
        finding_id=group.id,
        name=group.name,
        organ=group.organ,
        state=row.outcome,
        corrected=any(cell.corrected_by for cell in row.mentioned),
        doubts=tuple(_doubts(row)),
    )
    if is_gone(row) or row.outcome == "absent":
        draft.terms.append("gone")
    if row.outcome == "absent" and row.denial:
        draft.cite("state", chart.cite_cells(row.denial))
    if row.outcome == "resected" and group.outcome and group.outcome.resected:
        draft.cite("state", group.outcome.resected.citations)
    for add in (_add_types, _add_cancer, _add_side_and_density, _add_size, _add_growth):
        add(draft, chart, row)
    _add_categories(draft, chart, row, categories)
    if group.outcome and (found := group.outcome.diagnosis):
        draft.add_diagnosis(found.text, group.outcome.result, found.citations)
    return draft.fact()


def _doubts(row: Row) -> Iterator[str]:
    for cell in row.mentioned:
        if cell.is_doubtful:
            yield f"Its mention of {day(cell.exam.date)} is doubtfully linked."
        yield from (f"Disputed on {day(cell.exam.date)}: {dispute.rstrip('.')}." for dispute in cell.disputes)
    if row.mentioned[-1].is_uncertain:
        yield "Its last report hedges on whether it is there."


def _add_types(draft: _Draft, chart: Chart, row: Row) -> None:
    findings, organ = row.group.findings, row.group.organ
    last_to_say = {name: f for f in findings for name in terms.with_broader(terms.names_of(f), organ)}
    if row.is_lesion and organ != "device":
        last_to_say.setdefault("lesion", findings[-1])
    largest = max((cell.size_mm or 0 for cell in row.measured), default=0)
    if is_nodule(row) and "mass" not in last_to_say and largest <= _LARGEST_NODULE_MM:
        last_to_say.setdefault("nodule", findings[-1])
    draft.values["types"] = tuple(last_to_say)
    plain = {term for name in terms.with_broader(_plain_names(row), organ) for term in terms.type_terms(name)}
    for name, finding in last_to_say.items():
        for term in terms.type_terms(name):
            draft.terms.append(term)
            if finding.report_id != findings[-1].report_id:
                draft.cite(term, [chart.cite_item(finding)])
            if term not in plain:
                draft.caveats[term] = f"It is only taken for “{name}”, or has since been called otherwise."


def _add_cancer(draft: _Draft, chart: Chart, row: Row) -> None:
    """By its pathology, or else by a report's word, or as a measured lesion of a stated cancer."""
    result, term = row.group.outcome and row.group.outcome.result, terms.type_term(terms.CANCER)
    if result == "benign" or not (result or row.is_lesion or "tumor" in draft.values["types"]):
        return
    called = [f for f in row.group.findings if "metastasis" in f.concepts or _calls_it_cancer(f)]
    is_a_target = any(t.group_id == row.group.id for one in chart.timeline.responses for t in one.targets)
    if result == "malignant" or called or is_a_target:
        draft.terms.append(term)
        draft.values["types"] = tuple(dict.fromkeys((*draft.values["types"], terms.CANCER)))
        draft.cite(term, map(chart.cite_item, called[-1:]))
        if result != "malignant" and all(map(_is_hedged, called)):
            draft.caveats[term] = "It is only taken for a cancer."


def _calls_it_cancer(finding: Finding) -> bool:
    named = wording("any-cancer").finditer(words := finding.naming)
    return any(not denial_of(words, found.span(), 0, len(words)) for found in named)


def _is_hedged(finding: Finding) -> bool:
    return finding.uncertain if finding.is_certainty_corrected else tag(finding.naming).has("hedge")


def _plain_names(row: Row) -> Iterator[str]:
    """Every word for its shape, and the last for its nature."""
    names = [list(terms.names_of(finding, plainly=True)) for finding in row.group.findings]
    natures = [[name for name in own if not (name in _SHAPES or is_vague(name))] for own in names]
    yield "lesion"
    yield from (
        name for own, nature in zip(names, natures, strict=True) for name in own if name not in nature
    )
    yield from next(filter(None, reversed(natures)), ())


def _add_side_and_density(draft: _Draft, chart: Chart, row: Row) -> None:
    newest_first = row.group.findings[::-1]
    if side := next((f.place.side for f in newest_first if f.place.side), None):
        draft.values["side"] = side
        draft.terms += [f"side:{one}" for one in (("left", "right", "both") if side == "both" else [side])]
    # "Noncalcified" is read as solid, and does not take back an earlier "ground-glass".
    dense = (f for f in newest_first if f.density)
    if finding := min(
        dense, key=lambda f: f.density == "solid" and "solid" not in f.naming.lower(), default=None
    ):
        draft.values["density"] = finding.density
        draft.terms.append(f"density:{finding.density}")
        draft.terms += ["density:subsolid"] if finding.density in terms.SUBSOLID else []
        draft.cite("density", [chart.cite_item(finding)])


def _add_size(draft: _Draft, chart: Chart, row: Row) -> None:
    """Its own size, or else a bound such as "up to 8 mm"."""
    for cell in (row.measured or [cell for cell in row.mentioned if cell.size_mm is not None])[-1:]:
        draft.values["size_mm"] = cell.size_mm
        draft.cite("size", chart.cite_cells(cell))
        if cell.is_bound:
            draft.caveats["size"] = "Its size is a limit, and no one lesion's own."
        elif cell is not row.mentioned[-1]:
            draft.caveats["size"] = f"It was last measured on {day(cell.exam.date)}."


def _add_growth(draft: _Draft, chart: Chart, row: Row) -> None:
    trend, shown_by = _trend(chart, row)
    if trend is None:
        return
    draft.values["growth"] = trend
    draft.terms.append(f"growth:{trend}")
    if isinstance(shown_by, Step):
        step = shown_by
        draft.values["growth_basis"] = (
            f"{step.measure} {step.amounts[0]} on {day(step.earlier.exam.date)},"
            f" {step.amounts[1]} on {day(step.later.exam.date)}"
        )
        draft.cite("growth", chart.cite_cells(step.earlier, step.later))
    elif shown_by.change or shown_by.state == "recurrent":
        draft.values["growth_basis"] = "stated"
        draft.cite("growth", [chart.cite_item(_stating(shown_by))])
    else:
        draft.values["growth_basis"] = "first reported"
        draft.caveats["growth"] = "No report calls it new, but an earlier exam of its organ omits it."
    steps = (compare(cell, row.measured[-1]) for cell in row.measured[:-1] if trend == "grew")
    if fall := next((step for step in steps if step and step.shrank), None):
        draft.caveats["growth"] = f"It was larger on {day(fall.earlier.exam.date)}."
    if len(row.measured) > 1 and growth(chart, row).disagrees:
        draft.caveats["growth"] = "The trend that its last report states is at odds with the sizes."


def _stating(cell: Cell) -> Finding:
    return next((f for f in cell.findings if f.change == cell.change), cell.findings[0])


def _trend(chart: Chart, row: Row) -> tuple[Trend | None, Step | Cell]:
    """What grew is what the worklist calls a growing nodule, in every organ."""
    last = row.mentioned[-1]
    stating = next((cell for cell in reversed(row.mentioned) if cell.change), last)
    if last.change == "resolved":
        return "resolved" if row.outcome == "resolved" else None, last
    if last.state == "recurrent" and last.change != "worse":
        return "new", last
    steps = growth(chart, row).steps
    if latest(chart, row).is_growing:
        return "grew", next((step for step in steps if step.grew), stating)
    if (shrinkage := next((step for step in steps if step.shrank), None)) or stating.change == "better":
        return "smaller", shrinkage or stating
    if last.change == "new":
        return "new", last
    if stating.change == "stable" or steps:
        return "stable", stating if stating.change == "stable" else steps[0]
    earlier = (cell for cell in row.before if cell.state == "silent" and cell.exam.date < last.exam.date)
    is_notable = len(row.mentioned) == 1 and (row.is_lesion or is_serious(row))
    if is_notable and any(chart.can_judge(cell.exam, row.group.organ) for cell in earlier):
        return "new", last
    return None, last


def _latest_categories(chart: Chart, proposal: Timeline) -> Iterator[_Category]:
    by_report: dict[str, list[Finding]] = {}
    for finding in (
        f for timeline in (proposal, chart.timeline) for g in timeline.groups for f in g.findings
    ):
        by_report.setdefault(finding.report_id, []).append(finding)
    left = list(schemes())
    for exam in reversed(chart.exams):
        findings = by_report.get(exam.report_id, [])
        owned = {score for finding in findings for score in finding.scores}
        for scheme, value, span in list(stated_scores(chart.texts[exam.report_id], findings, left)):
            left = [other for other in left if other is not scheme]
            is_owned = Score(name=scheme.name, value=value) in owned
            graded = [finding for finding in findings if scheme.grades(finding)]
            yield _Category(scheme, value, chart.cite(exam, span.start, span.end), is_owned, graded)


def _add_categories(draft: _Draft, chart: Chart, row: Row, latest: list[_Category]) -> None:
    """A scheme that sums up an exam counts only as it was last stated, of whichever finding."""
    summed_up = [one for one in latest if one.scheme.of_exam]
    own = {score.name: (score.value, f) for f in row.group.findings for score in f.scores}
    current = {(one.scheme.name, one.value, one.citation.report_id): one.citation for one in latest}
    exams, taken = [cell.exam for cell in row.mentioned], set()
    for scheme, (value, finding) in own.items():
        sentence = current.get((scheme, value, finding.report_id))
        if sentence or all(one.scheme.name != scheme for one in summed_up):
            beside = [sentence] if sentence and value not in finding.text.upper() else []
            draft.add_category(scheme, value, [chart.cite_item(finding), *beside], exams)
            taken.add(scheme)
    for scheme_of_exam, value, citation, is_owned, rivals in summed_up:
        graded = (f for f in row.group.findings if f.report_id == citation.report_id)
        if not (is_owned or scheme_of_exam.name in taken) and _may_decide(
            [*filter(scheme_of_exam.grades, graded)], rivals
        ):
            caveat = "The category is stated of the exam, and not of this finding."
            draft.add_category(scheme_of_exam.name, value, [citation], exams, caveat)


def _may_decide(own: list[Finding], rivals: list[Finding]) -> bool:
    """An exam takes the category of its worst lesion, never a quiet one beside a larger or growing one."""
    if any(f.change in _ACTIVE or f.density in SUBSOLID or "spiculated" in f.traits for f in own):
        return True
    size = max((f.size_mm for f in own if f.size_mm), default=None)
    return bool(own) and not any(f.change in _ACTIVE or (size and (f.size_mm or 0) > size) for f in rivals)


def _of_categories(chart: Chart, latest: list[_Category], rows: list[Fact]) -> Iterator[Fact]:
    """A fact for each category that no present row has, such as a clear screening's Lung-RADS 1."""
    carried = {label for row in rows if "gone" not in row.terms for label in row.hit.categories}
    for scheme, value, citation, is_owned, _ in latest:
        label = terms.category_label(scheme.name, value)
        if label not in carried and (scheme.of_exam or not is_owned):
            organ = next(iter(scheme.organs), None)
            draft = _Draft([citation], kind="category", name=label, organ=organ)
            exams = (exam for exam in chart.exams if not organ or organ in (exam.covers or [organ]))
            draft.add_category(scheme.name, value, [citation], exams)
            yield draft.fact()


def _of_specimens(chart: Chart) -> Iterator[Fact]:
    """Those that are tied to no row."""
    for report in chart.timeline.pathology:
        for one in report.specimens:
            if one.diagnosis and not one.group_id:
                organ = one.organ and whole_organ(one.organ)
                name = " ".join(filter(None, (organ, "specimen")))
                draft = _Draft(one.citations, kind="specimen", name=name, organ=organ, **_on(report))
                draft.add_diagnosis(one.diagnosis, one.result, ())
                draft.terms += [terms.type_term(terms.CANCER)] if one.result == "malignant" else []
                yield draft.fact()


def _of_gaps(chart: Chart) -> Iterator[Fact]:
    """What may hide a match."""
    for item in chart.timeline.unplaced:
        organ = item.organ and whole_organ(item.organ)
        draft = _Draft([chart.cite_item(item)], kind="unplaced", name=item.reason, organ=organ)
        draft.terms += [f"may be:{item.may_be}"] if item.may_be else []
        yield draft.fact()
    for exam in chart.exams:
        if exam.status == "failed":
            yield _Draft((), kind="failed", name="A report that could not be read", **_on(exam)).fact()
        elif chart.is_doubted(exam):
            yield _Draft((), kind="failed", name="A report in doubt", **_on(exam)).fact()


def _on(exam: Exam) -> dict[str, Any]:
    return {"first_date": exam.date, "last_date": exam.date}


def _pending(chart: Chart, item: WorkItem) -> Pending:
    if item.kind in ("nodule", "lesion"):
        return Pending(item=item, finding_id=item.finding_id)
    advice = (a for a in chart.advice.get(item.report_id, ()) if a.known_organ == item.organ)
    return Pending(
        item=item, is_for_the_lung=any(a.test == item.test and is_for(a, ["lung"]) for a in advice)
    )
