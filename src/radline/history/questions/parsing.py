"""Fills a query's slots from a question's pieces. A piece that no slot takes is left over.

>>> import datetime
>>> query = parse("Has the RUL nodule tripled since 2020, and for whom?", [datetime.date(2020, 5, 1)])
>>> query.subject.text, query.factor, query.times[0].relation, query.left_over
('rul nodule', 3.0, 'since', ('whom',))
"""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import replace

from radline.history.questions.noun_phrases import take_subjects
from radline.history.questions.pieces import NAMES, PAUSE, Piece, Pieces, cut, normalised
from radline.history.questions.query import OF_ADVICE, Form, Query
from radline.history.questions.roles import settled
from radline.history.questions.time_phrases import take_origin, take_times
from radline.nlp.layout.exams import named_regions

_FORMS: tuple[Form, ...] = ("amount", "date", "count", "place", "which", "open")
"""The first that a question has is its own. In "which side, and how big?" the row's name tells the side."""
_MOMENTS = ("first", "last", "peak", "nadir", "still", "then", "ever")
"""Likewise: "the largest dimension at diagnosis" is one exam's size."""
_EARLIER = ("prior", "previous", "earlier", "all", "other", "old", "date", "dates", "done", "performed")
_SOUND = ("ok", "okay", "fine", "alright", "good", "reassuring", "normal", "clear", "all clear", "abnormal")
_OPEN, _EXAMS = Piece("form", "open", ""), Piece("ask", "exams", "")
_MOVES = {"grew", "shrank", "changed"}


def parse(
    words: str, days: Sequence[datetime.date], is_reported: Callable[[str], bool] = lambda word: True
) -> Query:
    """`days` are the dates of the patient's exams. A word that `is_reported` is never taken for a typo."""
    text = normalised(words, is_reported)
    pieces = cut(text, days)
    rest = settled(pieces)
    signs = _signs(pieces, rest)
    tense = next((p.value for p in rest if p.means("verb", "present", "perfect", "past")), None)
    opens_with_a_verb = rest.at(0).role == "verb"
    signs |= _take_two_times(rest)
    _mark_exams_as_the_subject(pieces, rest)
    seen_in, times = take_origin(rest), list(take_times(rest))
    if last := [time for time in times if time.relation in ("since", "than") and time.moment == "last"]:
        times.remove(last[0])  # "since the last scan" asks for the last comparison
        rest.append(Piece("moment", "last", ""))
        signs.add("compared")
    named = [p for p in rest if p.role in NAMES]
    comparator, size_mm = _take_bound(rest)
    subjects = take_subjects(rest)
    form, ask = _take_what_is_asked(rest, opens_with_a_verb)
    is_both_ends = form == "amount" and rest.has("moment", "first") and rest.has("moment", "last")
    query = Query(
        text=text,
        form=form,
        ask=ask,
        **subjects._replace(subject=replace(subjects.subject, seen_in=seen_in))._asdict(),
        comparator=comparator,
        size_mm=size_mm,
        factor=next((float(p.value) for p in rest.take("factor")), None),
        times=tuple(times),
        moment=None if is_both_ends else next((name for name in _MOMENTS if rest.has("moment", name)), None),
        tense=tense,
        months=next((p.number for p in rest if p.role == "interval"), None),
        topics=tuple(p.text for p in rest.take("topic")),
        treatment=named[0].value if len(named) == 1 and named[0].role == "event" else None,
        score=next((p.text for p in rest.take("score")), None),
        guideline=min((p.value for p in rest.take("guideline")), key="any".__eq__, default=None),
        response=next((p.value for p in rest.take("response")), None),
        signs=frozenset(signs),
    )
    query = _with_what_is_implied(query)
    unused = ("unread", "relation", "date", "bound", "ask", *(() if query.ask in OF_ADVICE else ["interval"]))
    return replace(query, left_over=tuple(p.text for p in rest if p.role in unused))


def _signs(pieces: Pieces, rest: Pieces) -> set[str]:
    holding = {
        "patient": any(p.text in ("his", "her", "their") for p in rest),
        "there": pieces.has("filler", "there") or rest.at(len(rest) - 1).text in ("in", "inside"),
        "still": rest.has("moment", "still"),
        "ok": any(p.role == "ask" and p.text in ("ok", "okay", "fine", "alright") for p in rest),
        "exclusion": rest.has("unread", "exclusion"),
        "judgement": rest.has("unread", "judgement"),
        "course": rest.has("ask", "course"),
        "residual": rest.has("epithet", "residual"),
        "not": any(p.role == "verb" and p.text.endswith("nt") for p in rest),
        "comparative": any(p.role == "ask" and p.text.endswith(("er", "er than")) for p in rest),
        "follows-on": rest.at(0).means("link", "and"),
        "taking": any(p.text == "on" and rest.is_the_patient(n - 1) for n, p in enumerate(rest)),
        "follow-up": rest.has("interval") or rest.has("follow-up", "more"),
    }
    listed = {p.value for p in rest if p.role in ("sign", "verb", "follow-up")}
    return listed.union(name for name, holds in holding.items() if holds)


def _mark_exams_as_the_subject(pieces: Pieces, rest: Pieces) -> None:
    """In "when was the last CT?" the exam is what is asked about, and in "when, on CT?" it is a time."""
    opening = Pieces(rest[: rest.run(0, lambda p: p.role != "exam")])
    is_shown = any((p.means("filler", "there") and p.text != "there") or p.text == "having" for p in pieces)
    is_a_time = any(p.role in ("link", "relation") and p.value != "and" for p in opening)
    if not rest.has("exam") or is_shown or is_a_time or not all(map(_may_be_said_of_an_exam, rest)):
        return
    kept = [p for p in rest if p.text not in (*_EARLIER, *_SOUND)]
    is_to_come = rest.has("verb", "present") and not rest.has("moment", "first", "last", "ever")
    if any(p.text in _SOUND for p in pieces[1:]):  # "was the last scan OK?" gets the report's words
        rest[:] = [*kept, PAUSE, Piece("ask", "told", ""), _OPEN]
    elif is_to_come and rest.has("form", "date"):
        rest += [PAUSE, Piece("ask", "pending", "")]
    elif (
        rest.has("form")
        or opening.has("article", "any")
        or (opening.has("article", "a") and rest.has("verb"))
    ):
        rest[:] = [*kept, PAUSE, _EXAMS]
    elif [p.value for p in kept] == ["last", "any"] or rest[-1].text == "date":  # "latest imaging?"
        rest[:] = [*kept, PAUSE, _EXAMS, _OPEN]


def _may_be_said_of_an_exam(piece: Piece) -> bool:
    if piece.text in (*_EARLIER, *_SOUND) or piece.role in (
        "exam",
        "verb",
        "article",
        "moment",
        "date",
        "link",
    ):
        return True
    if piece.role in ("term", "word"):
        return piece.value == "organ" or (piece.value != "finding" and bool(named_regions(piece.text)))
    return piece.value in ("open", "which", "count", "date", "patient", "since", "after")


def _take_two_times(rest: Pieces) -> set[str]:
    """A size "on the MRI and at baseline" is answered with every size. Two dates make a span instead."""
    is_a_size = rest.has("form", "amount") or rest.has("ask", "difference")
    if not is_a_size or any(p.role == "ask" and p.value != "difference" for p in rest):
        return set()
    points = [
        n
        for n, p in enumerate(rest)
        if p.role in ("date", "exam") or p.means("moment", "first", "last", "then")
    ]
    joints = [n for n, p in enumerate(rest) if p.value in ("and", "than") or p.text.startswith("compared")]
    moments = [rest[n].value for n in points if rest[n].role == "moment"]
    is_plain = sum(rest[n].role == "date" for n in points) > 1 or moments == ["last", "last"]
    if is_plain or not (joints := [n for n in joints if points and points[0] < n < points[-1]]):
        return set()
    is_of_a_kind = any(p.role == "exam" and p.value != "any" for p in rest)
    for n in joints:
        rest[n] = PAUSE
    list(take_times(rest))
    rest.take("moment")
    rest.take("ask")
    rest.append(Piece("form", "amount", ""))
    return (
        {"two-times", "both-ends"} if {*moments} == {"first", "last"} and not is_of_a_kind else {"two-times"}
    )


def _take_bound(rest: Pieces) -> tuple[str | None, float | None]:
    for n, piece in enumerate(rest):
        if piece.role == "bound":
            size = next((p for p in (rest.at(n + 1), rest.at(n - 1)) if p.role == "size"), None)
            if size or rest.at(n + 1).role == "factor":
                rest[:] = [p for p in rest if p is not piece and p is not size]
                return piece.value, size.number if size else None
            if piece.text == "at least":
                rest[n] = PAUSE
            if piece.text in ("over", "above", "under", "below"):  # "the lump over the scapula"
                rest[n] = Piece("link", "in", piece.text)
    return None, None


def _take_what_is_asked(rest: Pieces, opens_with_a_verb: bool) -> tuple[Form | None, str | None]:
    """One form and one thing asked. A second thing, which the answer would not cover, stays behind."""
    form = next((name for name in _FORMS if rest.has("form", name)), None)
    asks = [p.value for p in rest if p.role == "ask"]
    asks = [name for name in asks if name not in ("course", "told")] or asks
    found = set(asks)
    if found & {"suv", "cause"} or found == {"told"}:
        is_closed = opens_with_a_verb and form is None
        rest.take("ask", "how-much", "told", *(() if is_closed and "cause" in found else ("suv", "cause")))
        return None if is_closed else "open", min(found & {"suv", "cause", "told"})
    is_done_to = "done" in found and rest.has("link", "in") and not rest.has("follow-up")
    if form == "open" and ("treated" in found or (found == {"done"} and is_done_to)):
        rest.take("ask")
        return form, "treated"
    if "agrees" in found:
        rest.take("ask", "agrees", "advice")
        return form, "agrees"
    if advice := next((name for name in OF_ADVICE if name in found), None):
        rest.take("ask", *OF_ADVICE, "new", "told", "course")
        is_had = rest.has("verb", "get") or (
            rest.has("sign", "patient") and any(p.text in ("have", "had") for p in rest[1:])
        )
        return form, "done" if advice == "advice" and form is None and is_had else advice
    if amount := next(
        (name for name in ("interval", "rate", "difference", "how-much") if name in found), None
    ):
        rest.take("ask", amount, "how-much", "course", *_MOVES)
        return "amount", "difference" if amount == "how-much" and found & _MOVES else amount
    if form == "amount" and found == {"course"}:
        rest.take("ask")
        rest.take("moment", "peak")  # "the maximum diameter on each scan"
        return form, None
    if form == "amount" and found and found <= {*_MOVES, "stable"}:
        rest.take("ask")
        return ("yes/no", asks[0]) if opens_with_a_verb else (form, "difference")
    if found >= {"grew", "shrank"} or found == {"grew", "stable"}:  # "bigger or smaller?"
        rest.take("ask")
        return "open", "course"
    if found in ({"new", "grew"}, {"new", "changed"}):
        rest.take("ask")
        return form, "changed"
    rest.take("ask", "course", "told", *asks[:1])
    return form, next(iter(asks), None)


def _with_what_is_implied(query: Query) -> Query:
    """The form and the thing asked, where no word names them."""
    subject, signs = query.subject, query.signs
    if query.response:
        query = replace(query, guideline=query.guideline or "recist")
    if query.guideline == "recist":
        return replace(query, form=query.form or ("yes/no" if query.ask or query.response else "open"))
    if query.ask == "agrees":
        query = replace(query, guideline=query.guideline or "any")
    if query.ask is None and query.form in (None, "open") and "volume" in subject.picks:
        return replace(query, form="amount")
    if query.ask is None and query.factor:
        query = replace(query, ask="grew")
    if query.ask is None and query.form == "date":
        query = replace(query, ask=_what_is_dated(query))
    if query.ask is None and query.form is None and ("patient" in signs or "they have" in query.text):
        is_a_test = any(time.exam and time.relation == "at" for time in query.times) and not subject.heads
        is_had = query.tense in ("past", "perfect") and not (subject or subject.stand_in or "there" in signs)
        if "follow-up" in signs or (is_a_test and ("get" in signs or is_had)):  # "did he get the CT?"
            query = replace(query, ask="done")
    if query.form == "which" and "comparative" in signs and query.rival is None and not query.times:
        pick = "largest" if query.ask == "grew" else "smallest"  # "which was bigger?"
        return replace(query, ask=None, subject=replace(subject, picks=subject.picks | {pick}))
    if query.form == "open" and query.ask in ("grew", "shrank") and not subject.head:
        return replace(query, form="which")  # "what is growing?"
    is_extreme = query.form is None and not query.tense and subject.picks & {"largest", "smallest"}
    if (
        query.ask is None
        and query.form in (None, "open")
        and (is_extreme or query.moment in ("peak", "nadir"))
    ):
        return replace(query, form="amount")
    is_of_any = subject.article == "any" or subject.stand_in == "anything"
    is_closed = (
        query.tense or query.ask or query.moment == "ever" or "still" in signs or query.quality is not None
    ) or query.comparator
    return replace(query, form="yes/no") if query.form is None and (is_closed or is_of_any) else query


def _what_is_dated(query: Query) -> str | None:
    if "follow-up" in query.signs:  # "when is the next scan?"
        return "done" if query.tense == "past" else "advice"
    return "removed" if "out" in query.signs else None
