"""Answers on what a known finding is like. Only its own sentences, or its pathology, can say."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from radline.agents.chat.rules import results
from radline.agents.chat.rules.asking import Asking, UnsureError, quoted, reply, said
from radline.agents.chat.rules.doubts import check_later
from radline.agents.chat.rules.presence import presence
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.domain.findings import Finding
from radline.history.cells import Cell
from radline.history.chart import wording
from radline.history.descriptions import feature
from radline.history.grid import Row
from radline.history.questions.mentions import Mention, State, said_of, state_of
from radline.history.questions.query import Subject
from radline.history.questions.spelling import uses, word_pattern
from radline.history.questions.subjects import is_harmless
from radline.history.remarks import remarks
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.syntax.negation import denied
from radline.nlp.words.kinship import family
from radline.nlp.words.screening import Phrases

_STATES: tuple[State, ...] = ("asserted", "hedged", "denied")
_FEATURES: dict[str, Callable[[Finding], bool]] = {
    "a solid component": lambda f: (
        f.density == "part-solid" or bool(f.measurement and f.measurement.solid_mm)
    ),
    "cavitation": lambda f: "cavitary" in f.traits or "cavity" in f.concepts,
    "calcification": lambda f: f.density == "calcified",
    "spiculation": lambda f: "spiculated" in f.traits,
}
"""A report of a lung lesion tells of these if they are there, so its silence denies them."""


def _feature(quality: Subject) -> str | None:
    values = {t.value for t in quality.tags} | set(quality.words) | quality.picks
    for name, words in (
        ("a solid component", {"solid-part", "part-solid"}),
        ("cavitation", {"cavity", "cavitary", "cavitating"}),
        ("calcification", {"calcified", "calcification"}),
        ("spiculation", {"spiculated", "spiculation"}),
    ):
        if values and values - {"lung"} <= words:
            return name
    return None


def cells_with(asking: Asking, row: Row, quality: Subject, state: State) -> list[Cell]:
    """A sentence on several lesions does not say which of them has it."""
    if (name := _feature(quality)) and state == "asserted":
        return [
            c
            for c in asking.cells(row)
            if any(map(_FEATURES[name], [f for f in c.findings if not f.plural] or c.findings))
        ]
    return [
        c
        for c in asking.cells(row)
        if any(said_of(quality, s.quote, row.group.organ) == state for s in asking.sentences.of(c))
    ]


def quality(asking: Asking) -> Answer:
    asked = asking.query.quality
    assert asked is not None
    if asked.head and asked.head.value in ("tumor", "metastasis") and not (asked.heads[1:] or asked.words):
        if answer := _by_pathology(asking, is_benign=False):
            return answer
        if all(map(is_harmless, asking.rows)):
            return reply([asking.as_seen(r, *r.mentioned[:2], r.mentioned[-1]) for r in asking.rows], "no")
    try:
        return asking.agreed([_has(asking, row, asked) for row in asking.rows])
    except UnsureError:
        # What the patient does not have, no finding is or has. A growth is denied organ by organ.
        anywhere = asking.of(replace(asked, article="any"))
        is_a_kind = asked.head and family(asked.head.value) != "nodule" and not anywhere.exact
        if is_a_kind and {mention.state for mention in anywhere.mentions} == {"denied"}:
            return presence(anywhere)
        subject = asking.subject
        whole = Subject(f"{subject.text} {asked.text}", article="any")  # "heart not enlarged"
        is_of_its_size = whole.head is not None and family(whole.head.value) == "enlargement"
        if subject.sites and not (subject.head or subject.row_ids) and (is_of_its_size or not asking.exact):
            return presence(asking.of(whole))
        raise


def _has(asking: Asking, row: Row, asked: Subject) -> tuple[bool, Statement]:
    cells, name = asking.cells(row), _feature(asked)
    cells = cells[-1:] if asking.query.is_now else cells[:1] if asking.query.moment == "first" else cells
    if not cells:
        raise UnsureError("No report of that time mentions it")
    if asking.query.is_now:
        check_later(asking, row, cells[-1])
        if any(
            m.exam.date > cells[-1].exam.date and m.state == "denied" for m in asking.sentences.about(asked)
        ):
            raise UnsureError("A later report may deny that", asking.as_seen(row, cells[-1]))
    if asked.place.sites and not (asked.head or asked.words or asked.sites):
        return _is_there(asked, row), asking.as_seen(row, *cells[:2], cells[-1])
    having, hedged, lacking = (
        [cell for cell in cells_with(asking, row, asked, state) if cell in cells] for state in _STATES
    )
    words = name or f"“{asked.text}”"
    if having and not (lacking and lacking[-1].exam.date >= having[0].exam.date and not name):
        return True, asking.about(
            row, f"{words} is described on {day(having[0].exam.date)}", having[0], having[-1]
        )
    if lacking and not having and not (hedged and hedged[-1].exam.date >= lacking[-1].exam.date):
        return False, asking.about(
            row, f"{words} is denied on {day(lacking[-1].exam.date)}", lacking[0], lacking[-1]
        )
    # "No rupture" is often a sentence of its own.
    seen_on = {cell.exam.report_id for cell in cells}
    anywhere = [m for m in asking.sentences.about(asked) if m.exam.date >= cells[0].exam.date]
    denials = [m.citation for m in anywhere if m.state == "denied" and m.exam.report_id in seen_on]
    if not (having or hedged) and all(m.state == "denied" for m in anywhere):
        if denials:
            told = asking.about(row, f"{words} is denied on {day(denials[-1].date)}", cells[-1])
            return False, said(told.text, *told.citations, denials[0], denials[-1])
        if name and row.group.organ == "lung" and not cells_with(asking, row, asked, "asserted"):
            check_later(asking, row, cells[-1])
            return False, asking.about(
                row, f"no report describes {name}, up to {day(cells[-1].exam.date)}", *cells[-3:]
            )
    raise UnsureError(f"The reports on the {row.group.name} do not settle {words}")


def _is_there(asked: Subject, row: Row) -> bool:
    places = [f.place for f in row.group.findings if f.place.sites]
    elsewhere = [
        are_opposite(asked.place.side, p.side) or agreement(asked.place.sites, p.sites) < 0 for p in places
    ]
    if len(set(elsewhere)) != 1:
        raise UnsureError(f"The reports do not settle where the {row.group.name} is")
    return not elsewhere[0]


def normal(asking: Asking, is_involved: bool = False) -> Answer:
    """Whether a structure is normal or is involved, by its rows and by the sentences that name it."""
    subject, query = asking.subject, asking.query
    if asking.organ == "device" and not is_involved:
        if "ok" in query.signs:
            return results.position(asking)
        return asking.agreed([_has(asking, row, Subject("patent")) for row in asking.rows])
    names = [*(t.text for t in subject.tags.among("organ", "chest")), *subject.words]
    if subject.head or subject.row_ids or not names:
        raise UnsureError("I did not understand what is asked")
    asking.need_dates()
    rows = [row for row in asking.exact if not (is_involved and (subject.words or is_harmless(row)))]
    cells = [(row, c) for row in rows for c in row.mentioned if c.change != "resolved"]
    found = asking.sentences.naming(Subject(" ".join(names)))
    exams = asking.exams_at(query.moment)
    if not query.moment and (asking.is_now or not is_involved):
        spoken = [*(m.exam for m in found), *(cell.exam for _, cell in cells)]
        exams = [exam for exam in exams if exam in spoken][-1:]
    found, cells = [m for m in found if m.exam in exams], [(row, c) for row, c in cells if c.exam in exams]
    calm = [m for m in found if _is_calm(m)]
    if is_involved and calm:  # a tumour of the prostate says nothing of the seminal vesicles
        cells = [(row, c) for row, c in cells if not any(m.exam is c.exam for m in calm)]
    if calm and not cells and len(calm) == len(found):
        return reply([quoted(m.citation) for m in calm[:-3:-1]], "no" if is_involved else "yes")
    if is_involved:
        cells = [(row, cell) for row, cell in cells if _is_diseased(row) and not cell.is_uncertain]
    if cells and (is_involved or not any(m.tags.has("normal") or m in calm for m in found)):
        return reply([asking.as_seen(*pair) for pair in cells], "yes" if is_involved else "no")
    raise UnsureError("The reports do not say so plainly", *(quoted(m.citation) for m in found[-1:]))


def _is_calm(mention: Mention) -> bool:
    """It calls the structure normal, or denies all that it names."""
    tags = mention.tags
    if tags.has("except") or uses(mention.citation.quote, "but") or tags.of("finding").without(denied(tags)):
        return False
    is_sound = tags.has("normal") or wording("sound").search(mention.citation.quote) is not None
    return (
        is_sound if not tags.has("negation") else tags.has("finding") or mention.state == "denied" or is_sound
    )


def _is_diseased(row: Row) -> bool:
    return row.is_lesion or wording("injury").search(row.group.name) is not None


def _any_such(asking: Asking, words: Phrases) -> Answer:
    """ "Any avid nodes?" is answered by the sentences that have both the word and the thing."""
    exams = asking.exams_at(asking.query.moment)
    asking.need_dates()
    named = asking.mentions or asking.sentences.having([t.text for t in asking.subject.sites] or ["lesion"])
    states = {
        m.citation: state_of(m.citation.quote, [found.span()])
        for m in named
        if m.exam in exams and (found := words.search(m.citation.quote))
    }
    if not asking.subject or set(states.values()) not in ({"denied"}, {"asserted"}):
        raise UnsureError("The reports do not say so plainly", *map(quoted, list(states)[-2:]))
    return reply(map(quoted, list(states)[:-3:-1]), "no" if "denied" in states.values() else "yes")


def avidity(asking: Asking) -> Answer:
    if asking.is_of_any and not asking.exact:
        return _any_such(asking, feature("avid"))
    judged = []
    for row in asking.rows:
        for cell in reversed(asking.cells(row)[-1 if asking.query.is_now else 0 :]):
            avid = next(asking.chart.find_in(feature("avid"), cell), None)
            cold = next(
                chain(
                    asking.chart.denied_in(wording("uptake"), cell),
                    asking.chart.find_in(wording("cold"), cell),
                ),
                None,
            )
            if (cited := avid or cold) and not (avid and cold):
                told = asking.about(
                    row, f"reported as {'' if avid else 'not '}avid on {day(cited.date)}", cell
                )
                judged.append((bool(avid), said(told.text, *told.citations, cited)))
                break
        else:
            if asking.is_of_any and not judged:
                return _any_such(asking, feature("avid"))
            raise UnsureError(f"No report plainly gives the uptake of the {row.group.name}")
    return asking.agreed(judged)


def _by_pathology(asking: Asking, is_benign: bool) -> Answer | None:
    known = asking.rows[0].group.outcome
    if asking.rows[1:] or not (known and known.diagnosis and known.result in ("malignant", "benign")):
        return None
    told = asking.about(
        asking.rows[0], f"pathology: {known.diagnosis.text.rstrip('.')}", asking.rows[0].mentioned[-1]
    )
    return reply(
        [said(told.text, *told.citations, *known.diagnosis.citations)],
        "yes" if (known.result == "benign") == is_benign else "no",
    )


def nature(asking: Asking) -> Answer:
    """Only what the pathologist or the radiologist wrote of it."""
    ask = asking.query.ask
    if not asking.subject.is_definite:
        return _any_such(asking, wording("worry") if ask == "suspicious" else word_pattern(ask or ""))
    if answer := _by_pathology(asking, is_benign=ask == "benign"):
        return answer
    judged = []
    for row in asking.rows:
        worry = next((r.citation for r in remarks(asking.chart, row) if r.text == "suspicious"), None)
        calm = [c for cell in row.mentioned for c in asking.chart.find_in(wording("benign"), cell)]
        if calm and not worry:
            judged.append(
                (
                    ask == "benign",
                    said(
                        f"The {row.group.name} is described in benign terms on {day(calm[-1].date)}.",
                        calm[0],
                        calm[-1],
                    ),
                )
            )
        elif worry and not calm and ask == "suspicious":
            judged.append(
                (True, said(f"The {row.group.name} is reported as suspicious on {day(worry.date)}.", worry))
            )
        else:
            raise UnsureError(f"No report settles what the {row.group.name} is")
    return asking.agreed(judged)
