"""Answers whether something is there, or ever was. Silence seldom means no."""

import datetime
from dataclasses import replace

from radline.agents.chat.rules import outcomes, quoting
from radline.agents.chat.rules.asking import Asking, UnsureError, quoted, reply, said, unknown, unread
from radline.agents.chat.rules.evidence import Evidence, gather
from radline.agents.chat.rules.treatments import operations
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.domain.timelines import Exam
from radline.history.chart import wording
from radline.history.grid import is_gone
from radline.history.narrative import ending
from radline.history.questions.kinds import A_GROWTH, AKIN, SAME
from radline.history.questions.spelling import uses
from radline.history.questions.subjects import is_harmless, row_words
from radline.nlp.layout.exams import lies_in, named_regions
from radline.nlp.phrases import concept_in
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import profiles

_TOLD_APART = ("mass", "honeycombing", "empyema", "hemothorax")
"""A report of the lung that meant one of these would not use another word of their family."""
_NOT_PLAIN = "The reports do not say so plainly"


def presence(asking: Asking) -> Answer:
    query, subject = asking.query, asking.subject
    if (
        subject.article == "the"
        and subject.head
        and subject.text.endswith(subject.head.text)
        and subject.head.text.endswith("ed")
    ):
        return presence(asking.of(replace(subject, article="any")))  # "is the duct dilated?"
    # "Is the nodule ...?" asks whether it is there only with such a word.
    is_a_fragment = not query.tense and (subject.stand_in != "it" or query.times or query.moment)
    is_asked = query.signs & {"there", "out", "patient", "residual", "still"} or is_a_fragment
    picks = {"small", "large", "new", "grew"} if subject.is_definite else set()
    is_plain = subject and subject.picks <= picks and "taking" not in query.signs
    if not is_plain or (subject.is_definite and not is_asked):
        raise UnsureError("I did not understand what is asked")
    if "out" in query.signs:
        if any(row.group.organ != "device" for row in asking.rows):
            raise unread(["out"])
        return outcomes.removed(asking)
    if not (subject.head or subject.words or subject.row_ids or subject.stand_in):
        return _of_an_organ(asking)
    if not (evidence := gather(asking)):
        return _without_attributes(asking) if subject.words else _silence(asking, asking.exams)
    if len({e.state for e in evidence}) > 1:
        asking.need_dates(is_telling=not any(time.exam for time in query.times))
    if query.moment == "first":
        return _at(asking, evidence, asking.exams[0])
    return (
        _at(asking, evidence, asking.exams[-1]) if _is_of_now(asking, evidence) else _ever(asking, evidence)
    )


def _is_of_now(asking: Asking, evidence: list[Evidence]) -> bool:
    """ "Does he have an aneurysm?" holds of one that later reports pass over, unless one ends it."""
    query = asking.query
    if query.moment or not asking.is_now:
        return query.is_now or (
            "residual" in query.signs and not query.moment and asking.span.relation != "at"
        )
    is_passing = asking.organ == "device" and "patient" not in query.signs
    return is_passing or asking.subject.is_definite or any(e.state == "denied" for e in evidence)


def _without_attributes(asking: Asking) -> Answer:
    """Where there is no pneumonitis, there is no drug pneumonitis."""
    subject = asking.subject
    bare = subject.without(subject.words)
    are_attributes = subject.heads and all(
        subject.text.find(w) < subject.heads[-1].start for w in subject.words
    )
    if are_attributes and not (bare.words or subject.is_definite):
        plain = asking.of(bare)
        if any(m.state == "denied" for m in plain.mentions) and (answer := presence(plain)).verdict == "no":
            return answer
    raise unread(subject.words)


def _of_an_organ(asking: Asking) -> Answer:
    """ "Does she still have her gallbladder?"."""
    subject = asking.subject
    found = asking.sentences.having([t.text for t in subject.sites]) if subject.sites else []
    gone = [m for m in found if wording("taken-out").search(m.citation.quote)]
    if gone and ("still" in asking.query.signs or asking.is_now) and not subject.place.side:
        return reply([quoted(gone[-1].citation)], "no")
    if asking.query.form is None and subject.sites:  # "the CBD?"
        return quoting.told(asking)
    raise UnsureError("I did not understand what is asked")


def _told(asking: Asking, evidence: list[Evidence]) -> list[Statement]:
    """Each row's first and last word, or else the first and the last sentence."""
    cells = {
        row: [e.cell for e in evidence if e.row is row and e.cell]
        for row in dict.fromkeys(e.row for e in evidence)
        if row
    }
    told = [asking.as_seen(row, *own[: 1 if len(cells) > 1 else 2], own[-1]) for row, own in cells.items()]
    return told or [*map(quoted, {e.exam.date: e.citation for e in (evidence[0], evidence[-1])}.values())]


def _ever(asking: Asking, evidence: list[Evidence]) -> Answer:
    within, exams = [e for e in evidence if asking.holds(e.exam)], asking.exams
    firm, denials = ([e for e in within if e.state == state] for state in ("asserted", "denied"))
    if firm and (firm[0].row or not denials or denials[-1].exam.date < firm[0].exam.date):
        rows = dict.fromkeys(e.row for e in firm if e.row)
        is_slight = all(is_harmless(r) or (asking.organ == "lung" and not r.is_lesion) for r in rows)
        if asking.subject.stand_in == "anything" and is_slight:
            raise UnsureError("That depends on what counts", *_told(asking, firm))
        ends = [
            e for e in evidence if e.row in rows and e.state == "denied" and e.exam.date > firm[-1].exam.date
        ]
        if len(rows) > 1:  # one's ending is not the others'
            ends = ends[::-1] if all(is_gone(row) or row.outcome == "absent" for row in rows) else []
        gone = [said(f"It is gone by {day(e.exam.date)}.", e.citation) for e in ends[:1]]
        if all(row.outcome == "resected" for row in rows) and not gone:
            ended = filter(None, (ending(asking.chart, row) for row in rows))
            gone = [said(f"It was {one.text}.", *one.citations) for one in ended][:1]
        return reply([*_told(asking, firm), *gone], "yes")
    if unsure := [e for e in within if e.state != "denied"]:
        raise UnsureError(_NOT_PLAIN, *_told(asking, unsure))
    is_of_a_spell = not asking.span.relation or (asking.span.is_by_event and asking.query.tense == "past")
    if is_of_a_spell and (endings := [e for e in denials if e.is_an_ending]):
        raise UnsureError("A report only says that it is gone", *_told(asking, endings))
    if not denials:
        was_there = any(e.state != "denied" and e.exam.date < exams[-1].date for e in evidence)
        return _at(asking, evidence, exams[-1]) if was_there else _silence(asking, exams)
    if asking.subject.organ != "lung":
        is_named = any(tag(e.citation.quote).has("finding") for e in denials)  # "normal" may be of a part
        since = denials[-1].exam.date if is_named else datetime.date.min
        _check_the_like(asking, [exam for exam in exams if exam.date > since])
    return _absent(asking, denials)


def _at(asking: Asking, evidence: list[Evidence], exam: Exam) -> Answer:
    """Whether it is there at one exam. Silence on what was there before is not absence."""
    if not (known := [e for e in evidence if e.exam.date <= exam.date]):
        return _silence(asking, [exam])
    last_cells = {e.row: e.cell for e in known}  # of a day's films, the last
    latest = [e for e in known if e.exam.date == known[-1].exam.date and e.cell is last_cells[e.row]]
    last_words = {e.row: e for e in known if e.row and e.row.outcome not in ("resected", "merged")}
    standing = [e for e in last_words.values() if e.state != "denied"]
    firm, denials = ([e for e in latest if e.state == state] for state in ("asserted", "denied"))
    if firm and firm[0].exam.date == exam.date and (firm[0].row or not denials):
        ended = [*denials, *(last_words.values() if asking.subject.stand_in == "it" else ())]
        is_mixed = any(e.row and e.state == "denied" for e in ended)
        if asking.subject.article == "the" and is_mixed and asking.organ != "device":
            raise UnsureError("The findings that fit differ", *_told(asking, latest))
        if asking.is_now and not asking.span.is_by_event:
            _check_it_remains(asking, firm, evidence[-1])
        return reply(_told(asking, firm), "yes")
    if len(denials) == len(latest) and _deny(asking, denials, standing):
        return _absent(asking, [*[e for e in known if e.is_an_ending][-1:], *denials])
    if not standing and all(e.row and e.row.outcome == "resected" for e in latest):
        return reply([outcomes.removal(asking, e.row) for e in latest if e.row], "no")
    if exam.status == "failed":
        return unknown(f"the report of {day(exam.date)} could not be read")
    last = [*latest, *standing, *(e for e in latest if e.state != "denied")][-1]
    if last.row and last.cell and last.cell.findings and last.exam.date < exam.date:
        return outcomes.not_mentioned(asking, last.row, last.cell)
    raise UnsureError(_NOT_PLAIN, *_told(asking, [last]))


def _check_it_remains(asking: Asking, firm: list[Evidence], last: Evidence) -> None:
    if all(e.cell and not e.cell.size_mm and wording("all-but-gone").search(e.citation.quote) for e in firm):
        raise UnsureError("Little may be left of it", quoted(firm[0].citation))
    if last.state == "denied" and last.exam.date > firm[0].exam.date and asking.holds(last.exam):
        raise UnsureError(_NOT_PLAIN, *_told(asking, firm), quoted(last.citation))


def _deny(asking: Asking, denials: list[Evidence], standing: list[Evidence]) -> bool:
    """Whether they end those still standing. One row's ending does not, nor can an X-ray end a lesion."""
    lesions = [
        e for e in standing if e.row and e.row.is_lesion and e.row.measured and e.row.group.organ != "device"
    ]
    is_too_coarse = lesions and asking.chart.modality(denials[0].exam) == "X-ray"
    return not standing or not (is_too_coarse or all(e.is_an_ending for e in denials))


def _absent(asking: Asking, denials: list[Evidence]) -> Answer:
    cited, last = {e.exam.date: e.citation for e in (*denials[:2], *denials[-2:])}, asking.exams[-1]
    if (asking.is_now or asking.span.relation == "at") and last.date > denials[-1].exam.date:
        cited = dict([*cited.items()][-2:]) | {last.date: asking.chart.cite(last)}
    endings = [e for e in denials if e.is_an_ending][-1:]
    text = f"“{asking.subject.text or 'It'}” is stated to be absent on {day(denials[-1].exam.date)}."
    if asking.subject.is_elsewhere and tag(denials[-1].citation.quote).has("normal"):
        text = quoted(denials[-1].citation).text  # it may only call the organ normal
    return reply([*(_told(asking, endings) if endings else ()), said(text, *cited.values())], "no")


def _silence(asking: Asking, exams: list[Exam]) -> Answer:
    """No report names it. That is a no only of a known kind, and where an exam shows the whole organ."""
    subject, chart, organ = asking.subject, asking.chart, _organ(asking)
    if failed := [exam for exam in exams if exam.status == "failed"]:
        return unknown(f"the report of {day(failed[-1].date)} could not be read")
    is_known = len(subject.heads) == 1 and subject.heads[0].value in concepts() and not subject.words
    is_known = is_known and not subject.heads[0].text.endswith("ed")  # reports have many words for "blocked"
    if not is_known or subject.is_definite or (organ == "device" and asking.query.is_now):
        raise UnsureError(f"I found no finding that is “{subject.text}”")
    if family(subject.heads[0].value) in ("operation", "surgery"):
        raise UnsureError("No report names that operation", *map(quoted, operations(asking)))
    _check_the_like(asking, exams)
    if told := _in_another_organ(asking, exams):
        if told[0].citations[0].date < exams[-1].date or any(map(chart.covers_chest, exams)):
            raise UnsureError(f"“{subject.text}” is described, but not in the lungs", *told)
        return reply(told, "yes")
    where = lies_in(subject.text) or named_regions(subject.text)
    showing = [exam for exam in exams if organ and organ in (exam.covers or ())]
    whole = [
        e
        for e in showing
        if organ and (chart.covers_chest(e) if organ == "lung" else chart.can_judge(e, organ, where))
    ]
    if organ and whole and not profiles()[organ].is_scattered:
        scope = (
            f"None of the {len(exams)} reports describes"
            if exams[1:]
            else f"The report of {day(exams[0].date)} does not describe"
        )
        text = f"{scope} “{subject.text}”, and the exam of {day(whole[-1].date)} covers that organ."
        return reply([said(text, *map(chart.cite, dict.fromkeys((whole[0], whole[-1], exams[-1]))))], "no")
    kind = family(subject.heads[0].value)  # a clot in the arm may be the "DVT"
    is_elsewhere = any(
        kind in map(family, f.concepts)
        for row in chart.rows
        if row.group.organ == organ or not subject.sites
        for f in row.group.findings
    )
    if (
        not organ
        or whole
        or is_elsewhere
        or (showing and asking.span.relation)
        or "other" in map(chart.modality, exams)
    ):
        raise UnsureError(f"No report describes or denies “{subject.text}”")
    return unknown(f"no report describes “{subject.text}” or denies it")


def _in_another_organ(asking: Asking, exams: list[Exam]) -> list[Statement]:
    """A bare "edema" is taken for the lung's, but a brain's report has the word too."""
    subject = asking.subject
    if _organ(asking) != "lung" or not subject.head or subject.text != subject.head.text:
        return []
    named = (
        finding
        for exam in reversed(exams)
        for _, cell in asking.chart.cells_in[exam.report_id]
        for finding in cell.findings
        if cell.organ != "lung" and finding.change != "resolved" and not finding.uncertain
        if concept_in(cell.organ, subject.head) in finding.concepts and uses(finding.text, subject.text)
    )
    return [quoted(asking.chart.cite_item(finding)) for finding in named][:1]


def _organ(asking: Asking) -> str | None:
    """A kind from the lung's list, with no place named, is the lung's. A tumour may be anywhere."""
    subject = asking.subject
    concept = concepts().get(subject.head.value) if subject.head and not subject.sites else None
    is_the_lungs = concept and concept.is_of_the_lung and concept.name not in ("metastasis", "tumor")
    return asking.organ or ("lung" if is_the_lungs else None)


def _check_the_like(asking: Asking, exams: list[Exam]) -> None:
    """Such as a liver lesion of no stated nature, when the question is about a liver metastasis."""
    head, ids = asking.subject.head, {exam.report_id for exam in exams}
    least = SAME if _organ(asking) == "lung" and head and head.value in _TOLD_APART else AKIN
    like = [
        (cell, fit.row)
        for fit in asking.fits
        if fit.kind >= least and not fit.missing and _organ(asking) in (None, fit.row.group.organ)
        if not wording("benign").search(row_words(fit.row))
        for cell in fit.row.mentioned
        if cell.exam.report_id in ids and cell.change != "resolved"
    ]
    if head and head.value in A_GROWTH and not _organ(asking):  # an abscess is no answer to "any cancer?"
        like = [
            (cell, row) for cell, row in like if family(cell.findings[0].concepts[0]) in ("nodule", "node")
        ]
    if like:
        cell, row = max(like, key=lambda pair: pair[0].exam.date)
        raise UnsureError("No report calls it that", asking.as_seen(row, cell))
