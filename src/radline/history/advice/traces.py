"""What a later report says of earlier advice: that it was followed, or is no longer needed."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from radline.domain.answers import Citation
from radline.domain.findings import Place, Recommendation
from radline.domain.timelines import Exam, Pathology, Specimen
from radline.history.chart import Chart, wording
from radline.history.grid import Row
from radline.history.sightings import Sighting
from radline.nlp.aims import organs_of_test
from radline.nlp.layout.exams import concerns, main_organ
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.places import read_place
from radline.nlp.subjects import organs_named
from radline.nlp.syntax.negation import says_not_done
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import kinship_of, noun_of, read_structures
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import whole_organ
from radline.nlp.words.screening import Phrases

_CHEST_NODES = ("node/mediastinal", "node/hilar")
_SAMPLING = "biopsy biopsied bx FNA FNAC EBUS bronchoscopy pathology proven"
"""How later reports recall a specimen."""


def lies_elsewhere(words: str, rows: Sequence[Row]) -> bool:
    """Whether the words give a side or a lobe that none of these lesions is in."""
    if not rows or not ((place := _place_in(words)).sites or place.structures):
        return False
    return all(_contradicts(place, row) for row in rows)


@lru_cache(maxsize=1024)
def _place_in(words: str) -> Place:
    """Every pending piece of advice asks this of each later exam's title."""
    return read_place(tag(words))


def _contradicts(place: Place, row: Row) -> bool:
    places = [finding.place for finding in row.group.findings]
    own = next((one for one in places if one.side and all(s.is_lobe for s in one.sites)), None)
    own = own or next((one for one in places if one.side), places[-1])
    is_lobar = row.group.organ == "lung" and all(site.is_lobe for site in (*place.sites, *own.sites))
    if row.group.organ == "bowel" and kinship_of(place.structures, own.structures) < 0:
        return True
    return are_opposite(place.side, own.side) or (is_lobar and agreement(place.sites, own.sites) < 0)


def samples(chart: Chart, report: Pathology, advice: Recommendation, rows: Sequence[Row]) -> bool:
    """Whether a pathology report is of the advised lesion. A cancer in its nodes answers for a lung's."""
    own = [one for one in report.specimens if one.organ and whole_organ(one.organ) == advice.organ]
    is_of_both = {"left", "right"} <= {t.value for t in tag(advice.text).of("side")} and not any(
        o.result == "malignant" for o in own
    )
    if is_of_both and len({one.place.side for one in own}) == 1 and own[0].place.side in ("left", "right"):
        return False
    if own and rows:
        # A cancer in any of them answers the question, and a benign one only for itself.
        return any(
            one.group_id == row.group.id or not _contradicts(one.place, row)
            for one in own
            for row in (rows if one.result == "malignant" else rows[:1])
        )
    own_ids = {row.group.id for row, _ in chart.cells_in[advice.report_id]}
    is_of_that_report = any(one.group_id in own_ids for one in report.specimens)
    if not organs_named(advice.text) and (
        (is_of_that_report and not rows) or _proves_the_disease(chart, report, advice)
    ):
        return True
    if advice.organ == "lung" and any(map(_is_a_positive_chest_node, report.specimens)):
        return True
    sampled = set(map(whole_organ, report.organs))
    if advice.organ in sampled or (advice.test == "bronchoscopy" and "node" in sampled):
        return True
    is_unplaced = not sampled and advice.organ == "lung"
    return is_unplaced and concerns(report.exam, quoted(report), {"lung"}, is_pathology=True)


def quoted(report: Pathology) -> str:
    """Its specimens' labels and diagnoses, without the history, which may speak of another lesion."""
    return "\n".join(citation.quote for one in report.specimens for citation in one.citations)


def _proves_the_disease(chart: Chart, report: Pathology, advice: Recommendation) -> bool:
    """For a bare "biopsy is advised" of widespread disease: a cancer in any lesion of that report."""
    cells = chart.cells_in[advice.report_id]
    is_spread = any("metastasis" in finding.concepts for _, cell in cells for finding in cell.findings)
    ids = {row.group.id for row, _ in cells}
    return is_spread and any(one.result == "malignant" and one.group_id in ids for one in report.specimens)


def _is_a_positive_chest_node(specimen: Specimen) -> bool:
    is_of_the_chest = any(path.startswith(_CHEST_NODES) for path in specimen.place.structures)
    return is_of_the_chest and specimen.result == "malignant"


def workup_trace(chart: Chart, advice: Recommendation, exam: Exam, rows: Sequence[Row]) -> Citation | None:
    """Words that show that the advised biopsy or referral took place."""
    if advice.kind == "referral" and (placed := _device_placed(chart, advice, exam)):
        return placed
    trace = wording(advice.kind)
    if trace.search(exam.exam):
        gave_up = wording("gave-up").search(chart.texts[exam.report_id])
        is_its_own = _is_procedure_on(chart, exam, advice.organ) and not lies_elsewhere(exam.exam, rows)
        sampled = {row for row, _ in chart.cells_in[exam.report_id] if row.is_lesion and row.measured[:1]}
        sampled = {
            row for row in sampled if row.group.organ == advice.organ and row.mentioned[0].exam is not exam
        }
        is_of_another = bool(rows and sampled) and rows[0] not in sampled
        return chart.cite(exam) if is_its_own and not (gave_up or is_of_another) else None
    # Words that the advising report already had, such as an old lobectomy, show nothing new.
    if isinstance(advising := chart.exam(advice.report_id), Pathology):
        if advice.kind == "biopsy":
            return None  # "biopsied" may recall the very one that is to be repeated
        known = _stems(trace, f"{_SAMPLING} {advising.exam} {quoted(advising)}")
    else:
        earlier = (c for c in chart.find(trace, [advising]) if not _is_advice(chart, c))
        known = {stem for c in earlier for stem in _stems(trace, c.quote)}
    fresh = (c for c in chart.find(trace, [exam]) if _stems(trace, c.quote) - known)
    done = (
        c
        for c in fresh
        if not _is_advice(chart, c) and _took_place(c.quote) and not lies_elsewhere(c.quote, rows)
    )
    return next((c for c in done if advice.organ in _organs_at(chart, exam, c, trace)), None)


def _device_placed(chart: Chart, advice: Recommendation, exam: Exam) -> Citation | None:
    """A referral for a stent has been met once a report first shows that stent."""
    if not (wanted := read_structures("device", advice.text)):
        return None
    side = read_place(tag(advice.text)).side
    for row, cell in chart.cells_in[exam.report_id]:
        first = row.group.findings[0]
        if cell is row.mentioned[0] and kinship_of(wanted, first.place.structures) > 0:
            where = noun_of("device", first.place.structures[0]).rpartition(" ")[0]  # such as "biliary"
            is_its_organ = {*organs_named(f"{where}, {first.text}")} <= {advice.organ, "device"}
            if is_its_organ and not are_opposite(side, first.place.side):
                return chart.cite_item(first)
    return None


def _stems(trace: Phrases, sentence: str) -> set[str]:
    return {(found["stem"] or found[0]).lower() for found in trace.finditer(sentence)}


def _is_procedure_on(chart: Chart, exam: Exam, organ: str) -> bool:
    """By the title, or by the report where the title is a bare "CT-guided biopsy"."""
    titled = _organs_of_procedures(exam.exam) or organs_named(exam.exam)
    if titled or chart.regions(exam):
        return organ in titled or (not titled and organ == main_organ(chart.regions(exam)))
    text = chart.texts[exam.report_id]
    return organ in chart.subjects(exam).named(0, len(text), 0)[:1]


def _organs_of_procedures(words: str) -> list[str]:
    procedures = tag(words, words=vocabulary("advice")).among("biopsy", "referral")
    return [organ for procedure in procedures for organ in organs_of_test(procedure.value)]


def _organs_at(chart: Chart, exam: Exam, cited: Citation, pattern: Phrases) -> Iterator[str]:
    """The organ that each match is about: the nearest that its sentence names, or else the exam's own."""
    yield from _organs_of_procedures(cited.quote)
    for found in pattern.finditer(cited.quote):
        named = chart.subjects(exam).named(cited.start, cited.end, cited.start + found.start())
        yield named[0] if named else main_organ(chart.regions(exam)) or "lung"


def _took_place(sentence: str) -> bool:
    return not (wording("not-yet").search(sentence) or says_not_done(sentence))


def _is_advice(chart: Chart, citation: Citation) -> bool:
    return any(
        a.evidence[0].start < citation.end and citation.start < a.evidence[0].end
        for a in chart.advice.get(citation.report_id, ())
    )


def discharge(chart: Chart, exam: Exam, organ: str, can_judge: bool) -> Citation | None:
    """Words that end an organ's follow-up. Unless the exam `can_judge` the finding, they must name it."""
    for cited in chart.find(wording("discharge"), [exam], asserted=False):
        if wording("no-discharge").search(cited.quote):
            continue
        subjects, text = chart.subjects(exam), chart.texts[exam.report_id]
        found = wording("discharge").search(text, cited.start, cited.end)
        at = found.start() if found else cited.start
        is_of_the_lung = wording("lung").search(cited.quote) and {*organs_named(cited.quote)} <= {"lung"}
        if organ == "lung" and is_of_the_lung:
            return cited
        if next(subjects.likeliest(cited.start, cited.end, at)) != organ:
            continue
        # A chest X-ray's "no follow-up" may be about its own finding, but its "cancel the CT" is not.
        cancels = chart.looks_at(exam, organ) and wording("cancels").search(cited.quote)
        is_review = wording("review").search(exam.exam) and organ in subjects.named(0, len(text), 0)
        if can_judge or is_review or cancels or organ in organs_named(cited.quote):
            return cited
    return None


def waiver(seen: Sighting) -> Citation | None:
    """Words that waive this lesion's follow-up: its own, or those of its report on its organ as a whole."""
    own = seen.words.has_words("waived")
    if own and not wording("no-discharge").search(own.quote):
        return own
    found = discharge(seen.chart, seen.exam, seen.cell.organ, can_judge=True)
    return found if found and not rows_in(seen.chart, found) else None


def rows_in(chart: Chart, cited: Citation) -> list[Row]:
    """The rows that have a finding in a sentence."""
    return [
        row
        for row, cell in chart.cells_in[cited.report_id]
        if any(f.span.start < cited.end and cited.start < f.span.end for f in cell.findings)
    ]
