"""What pathology and surgery say of a row: its diagnosis, and whether it was taken out."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from radline.domain.answers import Citation, Statement
from radline.domain.dates import day
from radline.domain.findings import Finding, Place
from radline.domain.reports import Report
from radline.domain.timelines import Group, Outcome, Pathology, Specimen, Timeline
from radline.nlp.attributes.patterns import cue
from radline.nlp.linking.geometry import agreement, are_opposite, segments_differ
from radline.nlp.linking.groups import behaves, is_focal, main_family
from radline.nlp.linking.reasons import COVERED
from radline.nlp.procedures.advice import read_pathology_advice
from radline.nlp.procedures.operations import Operation, operation_of, read_operations
from radline.nlp.procedures.results import RESULTS, words
from radline.nlp.procedures.specimens import Sample, read_markers, read_specimens
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import kinship_of
from radline.nlp.words.patterns import phrases
from radline.nlp.words.profiles import whole_organ

_NAMES_A_DISEASE = ("malignant", "benign", "other")
_TELLS = ("malignant", "benign", "indeterminate", "other", "negative", "non-diagnostic")
"""Of a row's specimens, each result says more than those after it."""
_NEVER_A_TARGET = ("surgery", "radiation", "device")
_OF_SURGERY = frozenset({"postsurgical change", "lung resection"})
_ANY_LESION = ("nodule", "lesion")


class _Row:
    """A group as it was known by some day."""

    def __init__(self, group: Group, findings: list[Finding]) -> None:
        self.group, self.findings = group, findings
        own = [f for f in findings if not (f.plural or (f.link and f.link.reason == COVERED))] or findings
        self.is_many = own[-1].plural
        self.is_lesion = any(is_focal(f) or f.size_mm is not None or f.organ == "node" for f in own)
        self.is_incidental = all(cue("incidental").search(f.type) and not f.scores for f in own)
        self.words = " ".join(" ".join((f.type, f.naming, *f.place.structures)) for f in own)
        self.size_mm = next((f.size_mm for f in reversed(own) if f.size_mm), 0)
        sites = list(dict.fromkeys(site for finding in own for site in finding.place.sites))
        self.place = Place(
            sites=tuple([site for site in sites if site.is_lobe] or [s for s in sites if s.level] or sites),
            segment=tuple({part for finding in own for part in finding.place.segment}),
            structures=tuple({path for finding in own for path in finding.place.structures}),
        )

    def fit(self, place: Place) -> float:
        """Negative when it lies elsewhere, and 0 for no evidence either way."""
        fits = agreement(place.sites, self.place.sites), kinship_of(place.structures, self.place.structures)
        if min(fits) < 0 or segments_differ(set(place.segment), set(self.place.segment)):
            return -1
        return sum(fits) + 0.5 * len(set(place.segment) & set(self.place.segment))


class _Surgery(NamedTuple):
    operation: Operation
    citation: Citation
    earlier: frozenset[str]
    """The exams that came before it."""
    group_id: str | None = None
    """The row that its specimen samples."""


class _Sign(NamedTuple):
    """Of an operation: its name, or what it left behind, such as a staple line."""

    organ: str
    place: Place
    citation: Citation
    surgery: _Surgery | None = None

    @property
    def is_placed(self) -> bool:
        return self.place.side is not None or bool(self.place.structures)

    def may_take(self, row: _Row) -> bool:
        # A staple line lies beside what was taken, so only another side, lobe or structure rules a row out.
        place = self.place.model_copy(update={"segment": ()})
        is_held = (
            _may_hold(self.surgery.operation, row) if self.surgery else row.findings[-1].organ != "pleura"
        )
        return self.organ == row.group.organ and is_held and row.fit(place) >= 0


def with_outcomes(timeline: Timeline, reports: Sequence[Report], pathology: Sequence[Report]) -> Timeline:
    """Earlier outcomes are replaced, as the rows may have been corrected since. A person's word stands."""
    texts = {report.report_id: report for report in pathology}
    told = _reported_surgeries(timeline, {report.report_id: report.text for report in reports})
    surgeries = [surgery for surgery in told if surgery.operation.is_plain]
    if not (surgeries or timeline.pathology or any(group.outcome for group in timeline.groups)):
        return timeline
    results = []
    for exam in timeline.pathology:
        earlier = frozenset(one.report_id for one in timeline.reports if one.date <= exam.date)
        report = texts.get(exam.report_id)
        samples = read_specimens(report) if report else []
        rows = _rows_in(timeline, earlier)
        specimens = tuple(_tied(sample, rows) for sample in samples)
        organs = tuple(dict.fromkeys(whole_organ(one.organ) for one in specimens if one.organ))
        markers = tuple(read_markers(report)) if report else ()
        advice, unplaced = read_pathology_advice(report, specimens) if report else ((), ())
        read = {"specimens": specimens, "organs": organs, "markers": markers}
        results.append(exam.model_copy(update=read | {"advice": advice, "unplaced": unplaced}))
        surgeries += _resection_specimens(samples, specimens, earlier)
    resected = _resected(timeline, sorted(surgeries, key=lambda surgery: surgery.citation.date))
    resected |= {g.id: g.outcome for g in timeline.groups if g.outcome and g.outcome.corrected_by}
    groups = tuple(group.model_copy(update={"outcome": resected.get(group.id)}) for group in timeline.groups)
    return _diagnosed(timeline.model_copy(update={"groups": groups, "pathology": tuple(results)}))


def outcomes_by(timeline: Timeline, date: datetime.date) -> Timeline:
    """For a timeline that has lost its later reports: without what only they told."""
    groups = []
    for group in timeline.groups:
        is_resected = group.outcome and group.outcome.resected_by and group.outcome.resected_by <= date
        groups.append(group if is_resected else group.model_copy(update={"outcome": None}))
    return _diagnosed(timeline.model_copy(update={"groups": tuple(groups)}))


def unsure_resections(timeline: Timeline, texts: Mapping[str, str]) -> Iterator[tuple[Group, Citation]]:
    """Lesions that are not seen again after an operation in their place, and are not known to be resected.

    Each comes with the first words that tell of the operation.
    """
    order = {exam.report_id: at for at, exam in enumerate(timeline.reports)}
    signs = sorted(_signs(timeline, texts), key=lambda sign: order[sign.citation.report_id])
    # "Postoperative changes" are those of the operation that a report has placed by then.
    placed = [(one.organ, one.citation.date) for one in signs if one.is_placed]
    signs = [
        one
        for one in signs
        if one.is_placed
        or (one.surgery and one.surgery.operation.is_new)
        or not any(organ == one.organ and date <= one.citation.date for organ, date in placed)
    ]
    for row in _rows_in(timeline, frozenset(order)) if signs else ():
        known, last = row.group.outcome, row.findings[-1].report_id
        is_settled = known and (known.resected or known.corrected_by)
        if is_settled or not row.is_lesion or row.is_incidental or row.is_many:
            continue
        there = [sign for sign in signs if sign.may_take(row)]
        since = [sign for sign in there if order[sign.citation.report_id] > order[last]]
        is_old = len(since) < len(there)  # it was told of while the lesion was still seen
        for sign in since:
            surgery = sign.surgery
            if not (is_old or (surgery and last not in surgery.earlier)) or (
                surgery and surgery.operation.is_new
            ):
                yield row.group, sign.citation
                break


def _signs(timeline: Timeline, texts: Mapping[str, str]) -> Iterator[_Sign]:
    surgeries = list(_reported_surgeries(timeline, texts))
    for surgery in surgeries:
        yield _Sign(surgery.operation.organ, surgery.operation.place, surgery.citation, surgery)
    days = {exam.report_id: exam.date for exam in timeline.reports}
    for first in (group.findings[0] for group in timeline.groups if group.organ == "lung"):
        told = (one.citation for one in surgeries if one.citation.report_id == first.report_id)
        is_named = "lung resection" in first.concepts and any(
            c.start <= first.span.start < c.end for c in told
        )
        if not _OF_SURGERY.isdisjoint(first.concepts) and first.change in (None, "new") and not is_named:
            cited = Citation(
                report_id=first.report_id, date=days[first.report_id], quote=first.text, **dict(first.span)
            )
            yield _Sign("lung", first.place, cited)


def _rows_in(timeline: Timeline, exams: frozenset[str]) -> list[_Row]:
    """Those that these exams show, and do not show to have gone."""
    rows = []
    for group in timeline.groups:
        findings = [finding for finding in group.findings if finding.report_id in exams]
        if findings and findings[-1].change != "resolved" and main_family(findings[0]) not in _NEVER_A_TARGET:
            rows.append(_Row(group, findings))
    return rows


def _tied(sample: Sample, rows: list[_Row]) -> Specimen:
    specimen = sample.specimen
    fits = {row: fit for row in rows if (fit := _sampled(sample, row))}
    best = [row for row, fit in fits.items() if fit == max(fits.values())]
    if len(best) == 1:
        return specimen.model_copy(update={"group_id": best[0].group.id})
    if best:
        note = f"{len(best)} rows fit it equally, so it is tied to none."
    else:
        note = "No row fits it." if specimen.organ else "Its site was not understood."
    return specimen.model_copy(update={"note": note})


def _sampled(sample: Sample, row: _Row) -> tuple[bool, float, bool] | None:
    """How well the row fits the specimen, or None when it cannot be the one."""
    specimen, latest = sample.specimen, row.findings[-1]
    if not specimen.organ or whole_organ(specimen.organ) != row.group.organ:
        return None
    fit = row.fit(specimen.place)
    is_fluid = main_family(latest) == "effusion" or bool(words("fluid").search(latest.type))
    if (
        fit < 0
        or words("untargeted").search(sample.label)
        or is_fluid != bool(words("fluid").search(sample.label))
    ):
        return None
    only_one_is_pleural = (specimen.organ == "pleura") != (latest.organ == "pleura")
    if only_one_is_pleural and not phrases("wording", "pleura", package=__package__).search(row.words):
        return None
    named = {found.value for found in tag(f"{sample.label}. {specimen.diagnosis}").of("finding")}
    is_named = any(name in named and name not in _ANY_LESION for f in row.findings for name in f.concepts)
    if is_fluid or is_named or (row.is_lesion and not row.is_incidental):
        return row.is_lesion and not row.is_many, fit, is_named
    is_local = fit > 0 and not row.is_incidental and not behaves("widespread", latest)
    is_biopsied = row.group.organ != "lung" or main_family(latest) == "airspace"
    return (False, fit, False) if is_local and is_biopsied else None


def _diagnosed(timeline: Timeline) -> Timeline:
    """Gives each row the most telling of its specimens' results, and of equals the earliest."""
    chosen: dict[str, tuple[Pathology, Specimen]] = {}
    tied = [(exam, one) for exam in timeline.pathology for one in exam.specimens if one.result in RESULTS]
    for exam, one in sorted(tied, key=lambda pair: (_TELLS.index(pair[1].result), pair[0].date)):
        chosen.setdefault(one.group_id or "", (exam, one))
    days = {exam.report_id: exam.date for exam in timeline.reports}
    groups = []
    for group in timeline.groups:
        known = group.outcome or Outcome()
        outcome = Outcome(
            resected=known.resected, resected_by=known.resected_by, corrected_by=known.corrected_by
        )
        if group.id in chosen:
            exam, one = chosen[group.id]
            waited = (exam.date - days[group.findings[0].report_id]).days
            told = {
                "diagnosis": Statement(text=one.diagnosis or "", citations=one.citations),
                "result": one.result,
                "days_to_diagnosis": waited if one.result in _NAMES_A_DISEASE else None,
            }
            outcome = outcome.model_copy(update=told)
        groups.append(group.model_copy(update={"outcome": outcome if outcome != Outcome() else None}))
    return timeline.model_copy(update={"groups": tuple(groups)})


def _reported_surgeries(timeline: Timeline, texts: Mapping[str, str]) -> Iterator[_Surgery]:
    for number, exam in enumerate(timeline.reports):
        text = texts.get(exam.report_id, "")
        for operation, span in read_operations(text):
            year = operation.year or exam.date.year
            earlier = frozenset(one.report_id for one in timeline.reports[:number] if one.date.year <= year)
            quote = text[span.start : span.end]
            citation = Citation(report_id=exam.report_id, date=exam.date, quote=quote, **dict(span))
            yield _Surgery(operation, citation, earlier)


def _resection_specimens(
    samples: list[Sample], specimens: tuple[Specimen, ...], earlier: frozenset[str]
) -> Iterator[_Surgery]:
    for sample, specimen in zip(samples, specimens, strict=True):
        if (
            specimen.organ
            and specimen.citations
            and (operation := operation_of(sample.label, specimen.organ))
        ):
            yield _Surgery(operation, specimen.citations[0], earlier, specimen.group_id)


def _resected(timeline: Timeline, surgeries: list[_Surgery]) -> dict[str, Outcome]:
    resected: dict[str, Outcome] = {}
    done: list[_Surgery] = []
    for surgery in surgeries:
        if any(_is_repeat(surgery, first) for first in done):
            continue
        done.append(surgery)
        operation, citation = surgery.operation, surgery.citation
        rows = [row for row in _rows_in(timeline, surgery.earlier) if row.group.organ == operation.organ]
        for row in _taken(surgery, [row for row in rows if row.group.id not in resected]):
            said = Statement(
                text=f"Resected by {day(citation.date)}: {operation.name}.", citations=(citation,)
            )
            resected[row.group.id] = Outcome(resected=said, resected_by=citation.date)
    return resected


def _is_repeat(surgery: _Surgery, first: _Surgery) -> bool:
    """Every later report may recall an operation, and what has appeared since was not taken out by it."""
    now, then = surgery.operation, first.operation
    if surgery.group_id or now.is_new or now.kind is not then.kind or now.organ != then.organ:
        return False
    is_elsewhere = agreement(now.place.sites, then.place.sites) < 0
    is_elsewhere |= kinship_of(now.place.structures, then.place.structures) < 0
    return not is_elsewhere and (then.is_whole or not now.is_whole)


def _taken(surgery: _Surgery, rows: list[_Row]) -> list[_Row]:
    operation = surgery.operation
    rows = [row for row in rows if _may_hold(operation, row)]
    gone = [
        row
        for row in rows
        if all(f.report_id in surgery.earlier or f.change == "resolved" for f in row.group.findings)
    ]
    if operation.is_whole:
        return [row for row in gone if _lay_within(row, operation)]
    if surgery.group_id:
        return [row for row in gone if row.group.id == surgery.group_id and not row.is_many]
    return [row for row in _plain_target(operation, rows, gone) if not row.is_many]


def _may_hold(operation: Operation, row: _Row) -> bool:
    kind = operation.kind
    if (kind.holds and not kind.holds.search(row.words)) or (kind.spares and kind.spares.search(row.words)):
        return False
    return row.findings[-1].organ != "pleura" and not are_opposite(operation.place.side, row.place.side)


def _lay_within(row: _Row, operation: Operation) -> bool:
    place = operation.place
    if operation.kind.part or operation.kind.needs == "segment":
        inside = tuple(f"{path}/" for path in place.structures)
        paths = [path for path in row.place.structures if "/" in path]
        return bool(paths) and all(f"{path}/".startswith(inside) for path in paths)
    if operation.kind.needs == "lobe":
        return bool(row.place.sites) and set(row.place.sites) <= set(place.sites)
    return operation.kind.needs is None or place.side == "both" or row.place.side == place.side


def _plain_target(operation: Operation, rows: list[_Row], gone: list[_Row]) -> list[_Row]:
    """The one lesion at the place; or the largest there, when all the others are seen afterwards."""
    is_placed = operation.place.side is not None or bool(operation.place.structures)
    if not is_placed and (operation.organ == "lung" or operation.kind.needs in ("side", "lobe")):
        return []
    there = [row for row in rows if row.is_lesion and not row.is_incidental and row.fit(operation.place) >= 0]
    missing = [row for row in there if row in gone]
    if len(missing) != 1 or any(row.size_mm >= missing[0].size_mm for row in there if row not in missing):
        return []
    return missing if missing[0].fit(operation.place) > 0 or not is_placed else []
