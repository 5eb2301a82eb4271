"""Completes a question from the turn before: "and the left one?", "how fast?", "was it done?"."""

import datetime
from dataclasses import dataclass, replace

from radline.history.grid import Row
from radline.history.questions.periods import Period
from radline.history.questions.query import MEASURES, OF_ADVICE, UNNAMED, Query, Subject, Time
from radline.nlp.words.kinship import family, has_habit

_OF_THE_WHOLE = (
    "summary",
    "unplaced",
    "devices",
    "incidental",
    "concerns",
    "exams",
    "new",
    "pending",
    "overdue",
    "advice",
    "needed",
)
"""These need no subject, so they inherit one only through a pronoun."""
_OF_CHANGE = ("grew", "shrank", "changed", "stable", "difference")
_OF_ONE_EXAM = (None, "normal", "avid", "suv", "told", "cause")
_SINCE = (Time("after"), Time("since"))
_SIDES = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Turn:
    query: Query
    subject: Subject
    """What "it" now stands for: the query's, or an earlier one if the query has none."""
    rows: tuple[Row, ...] = ()
    """Those that its answer was about."""
    days: tuple[datetime.date, ...] = ()
    """The dates that its answer cited."""
    is_a_scene: bool = False
    """The words asked nothing, as "known cirrhosis" does before "any clot?"."""
    is_denied: bool = False
    """It asked after something that never was there, so `subject` and `rows` are those of the turn before."""
    is_lost: bool = False
    """It brought up a finding that was not identified, so nothing can lean on it."""


def readings(query: Query, previous: Turn | None) -> list[Query]:
    """What the question may mean after that turn, the likeliest first."""
    own = query.subject
    if previous is None and _is_of_the_story(query):
        return [replace(query, ask="summary")]
    if previous is None or (query.topics and query.ask != "cause"):
        return [query]
    needs_none = (
        query.ask in (*_OF_THE_WHOLE, "done")
        or query.guideline
        or (query.score and not own.stand_in)
        or (query.ask == "recurred" and not own.stand_in)
    )
    if previous.is_lost and not (own or own.stand_in == "anything" or needs_none):
        return [replace(query, left_over=(*query.left_over, UNNAMED))]
    whole, before = _in_context(query, previous), previous.subject
    is_bare = not (own.stand_in or own.article or query.ask or query.form)
    if is_bare and previous.rows and not previous.is_denied:
        it = _completed(Subject(stand_in="it"), previous)
        of_it = replace(whole, form="yes/no", ask=None, subject=it, quality=own)
        if own.head and own.text == own.head.text and own.text.endswith(("ed", "ing", "ary", "ic")):
            return [of_it]  # "calcified?" does not ask after anything calcified
        if own.words and not own.tags:  # "occlusive?"
            return [whole, of_it]
    if own and not own.head and whole.subject.head:
        # "The sac" may be a thing of its own, and not another endoleak.
        return [whole, replace(whole, subject=_near(own, previous))]
    is_unplaced = own.head and not (own.sites or own.place.sites or own.organ)
    if previous.is_a_scene and is_unplaced and before.is_elsewhere and not before.head:
        placed = " ".join([own.text, "in", *(t.text for t in before.sites)])
        there = replace(whole, subject=replace(whole.subject, text=placed))
        return [there, whole] if own.article == "the" or query.form == "which" else [there]
    return [whole]


def _is_of_the_story(query: Query) -> bool:
    """As "what happened?" and "what is the diagnosis?" are, with nothing before them."""
    is_bare = query == Query(
        query.text, "open", query.ask, query.subject, tense=query.tense, signs=query.signs
    )
    is_unnamed = not (query.subject or query.subject.picks) and query.subject.stand_in in (None, "anything")
    return (
        is_bare
        and is_unnamed
        and query.ask in (None, "told", "course", "done")
        and "follow-up" not in query.signs
    )


def _of_exams(query: Query, previous: Turn) -> Query | None:
    """ "Any scans since?" goes by the last answer's date, and so does "what did it show?" after an exam."""
    last = [Period(day, day) for day in previous.days[-1:]]
    is_undated = all(time.relation == "at" and not time.period for time in query.times)
    if (query.ask, query.form) == ("exams", "yes/no") and previous.query.ask in OF_ADVICE and is_undated:
        return replace(query, ask="done")  # an older CT is not the one that was advised
    if query.ask == "exams" and last:
        own = [Time("after", last[0]) if time in _SINCE else time for time in query.times]
        return replace(query, times=tuple(own))
    if previous.query.ask != "exams" or query.ask or query.subject or query.times or query.moment or not last:
        return None
    if query.form == "date":
        return replace(previous.query, form="date", left_over=query.left_over)
    if query.form == "open" and "there" in query.signs:
        kinds = [Time(exam=time.exam) for time in previous.query.times if time.exam]
        return replace(query, subject=Subject(), times=(Time(period=last[0]), *kinds))
    return None


def _in_context(query: Query, previous: Turn) -> Query:
    before = previous.query
    if of_exams := _of_exams(query, previous):
        return of_exams
    if before.ask in OF_ADVICE and not (query.form or query.ask) and _names_a_test(query):  # "a PET?"
        finding = Subject() if before.treatment or not before.subject.tags else before.subject
        return replace(
            query, form=before.form, ask=before.ask, tense=before.tense, subject=query.subject or finding
        )
    if query.treatment and previous.rows:
        query = replace(query, signs=query.signs | {"after-a-finding"})
    is_again = _repeats(query, before)
    if previous.is_denied and (
        is_again or (query.ask is None and query.form in ("yes/no", None) and not query.quality)
    ):
        previous = replace(previous, subject=before.subject, rows=())
    query = _asked_again(query, before) if is_again else _continued(query, before)
    if (
        before.ask in OF_ADVICE
        and query.ask in OF_ADVICE
        and not (query.times or query.months or query.subject or query.moment == "last")
    ):
        return replace(query, times=before.times, months=before.months, subject=before.subject)
    rival = None if query.rival is None else _completed(query.rival, previous)
    return replace(_dated(query, previous), subject=_subject(query, previous), rival=rival)


def _names_a_test(query: Query) -> bool:
    exams = [time for time in query.times if time.exam and time.relation == "at"]
    return bool(query.treatment or exams) and not (query.moment or any(time.period for time in exams))


def _repeats(query: Query, before: Query) -> bool:
    """Whether it is the question before, of another finding or another time."""
    own, has_a_time = query.subject, bool(query.times or query.moment)
    if (
        query.ask
        or query.score
        or query.guideline
        or "still" in query.signs
        or (before.form == "date" and query.times)
    ):
        return False
    if query.form == "open" and "there" in query.signs:  # "and what did the PET show?"
        return False
    if "follows-on" in query.signs and query.form in (None, "open"):
        return not (query.tense and before.ask in OF_ADVICE)
    if query.form is None:
        is_varied = has_a_time or own.stand_in or own.picks or own.article == "the" or (own and not own.words)
        return bool(is_varied) and (own.head is None or own.article == "the")
    if own or query.quality is not None or not has_a_time:
        return False
    if query.form == "open":  # "what was it in May?"
        return before.form == "amount"
    is_of_then = query.form == "yes/no" and not query.is_now and "there" not in query.signs
    return is_of_then and before.ask in (*_OF_CHANGE, "resolved", "avid")  # "was that true at baseline?"


def _asked_again(query: Query, before: Query) -> Query:
    has_a_time = bool(query.times or query.moment)
    keeps_quality = not (query.subject.head and query.subject.article != "the") and not query.subject.words
    return replace(
        before,
        text=query.text,
        subject=query.subject,
        alternative=query.alternative,
        quality=before.quality if query.quality is None and keeps_quality else query.quality,
        times=query.times if has_a_time else before.times,
        moment=query.moment if has_a_time else before.moment,
        tense=None if has_a_time else before.tense,
        signs=(before.signs | query.signs) - {"not", "after-a-miss"},
        left_over=query.left_over + before.left_over,
    )


def _continued(query: Query, before: Query) -> Query:
    """A question that asks for more of the last answer: "when?", "by how much?", "did she get one?"."""
    if query.subject or query.quality is not None or query.rival is not None:
        return query
    if query.ask == "agrees" and before.guideline and query.guideline == "any" and not query.times:
        return replace(query, guideline=before.guideline, times=before.times, moment=before.moment)
    if query.form == "open" and query.moment == "still" and before.form == "amount":
        return replace(query, form="amount")  # "and what is left of it?"
    is_of_a_size = query.form == "open" and before.ask in _OF_CHANGE and query.subject.stand_in == "it"
    if is_of_a_size and (query.times or query.moment) and not (query.ask or "there" in query.signs):
        return replace(query, form="amount")  # "is it growing?", and then "what was it in May?"
    if query.form is None and "solid-part" in query.subject.picks:
        return replace(query, form="amount")
    is_of_the_test = before.ask in OF_ADVICE and query.subject.stand_in == "it" and not query.times
    if is_of_the_test and (query.form, query.ask) == ("open", None) and "there" in query.signs:
        return replace(query, ask="result")
    if query.ask is None and before.ask in OF_ADVICE and "get" in query.signs and query.form == "yes/no":
        return replace(query, ask="done") if not (query.moment or query.times) else query
    is_bare = query.ask is None and not (query.moment or query.times or "there" in query.signs)
    if query.form == "date" and is_bare and before.form == "amount" and (before.moment or before.times):
        return _asked_again(query, before)  # "when was that?", and a size comes with its date
    if query.form == "date" and is_bare and before.form == "yes/no" and not query.subject.picks:
        return replace(
            query,
            ask="removed" if "out" in before.signs else before.ask,
            quality=before.quality,
            left_over=query.left_over + before.left_over,
        )
    is_by_how_much = query.ask == "difference" or (query.ask == "how-much" and not query.moment)
    if is_by_how_much and before.ask in _OF_CHANGE:
        times, moment = query.times or before.times, query.moment or before.moment
        return replace(query, ask="difference", times=times, moment=moment, rival=before.rival)
    return query


def _dated(query: Query, previous: Turn) -> Query:
    """ "Then", "the next scan" and "those two scans" go by the last question, or by its answer."""
    before, cited = previous.query, tuple(Time(period=Period(day, day)) for day in previous.days)
    if query.ask == "interval" and not any(time.period for time in query.times):
        return replace(query, times=cited)
    if query.times and query.times[0].step and previous.days:
        return replace(query, times=(replace(query.times[0], anchors=previous.days), *query.times[1:]))
    if previous.days and [time.words for time in query.times] == [("next",)] and query.ask not in OF_ADVICE:
        return replace(query, moment="first", times=(replace(cited[-1], relation="after"),))
    dated = [time for time in before.times if time.period]
    if query.times in ((Time("after"),), (Time("since"),)) and dated and before.ask not in OF_ADVICE:
        return replace(query, times=(Time("after", dated[-1].period),))  # "and after that?"
    if query.times[-1:] == (Time("before"),) and len(cited) == 1 and before.ask not in OF_ADVICE:
        earlier = (*query.times[:-1], replace(cited[0], relation="before"))  # "and on the scan before?"
        return replace(
            query, moment=query.moment or ("last" if query.form == "amount" else None), times=earlier
        )
    is_of_then = previous.is_a_scene and (query.tense == "past" or any(time.exam for time in dated))
    is_dated = query.moment or any(time.period or time.relation != "at" for time in query.times)
    if is_of_then and dated and query.ask in _OF_ONE_EXAM and query.form != "date" and not is_dated:
        return replace(query, times=(*dated, *query.times))
    if query.moment != "then" and not any(time.moment == "then" for time in query.times):
        return query
    if query.ask and query.text.rstrip("?").endswith("then") and query.tense != "past":
        return replace(query, moment=None)  # "has it grown, then?"
    kinds = tuple(time for time in query.times if time.exam != "any")  # "on that CT"
    if before.times and before.ask not in OF_ADVICE:
        return replace(query, moment=before.moment, times=(*before.times, *kinds))
    if not cited and kinds and query.form == "amount":  # sizes come with their dates
        return replace(query, moment=None, times=kinds)
    if not cited:
        return replace(query, left_over=(*query.left_over, "then"))
    return replace(query, moment=None, times=(cited[-1], *kinds))


def _subject(query: Query, previous: Turn) -> Subject:
    own, earlier = query.subject, previous.subject.head
    is_its_side = query.form == "which" and query.ask is None and own.organ == _organ(previous)
    if own.stand_in == "anything":
        return _across(own, previous) if own.picks & {"other", "opposite"} else own
    if own.stand_in == "it" and query.ask in OF_ADVICE and not own.head:  # "a pelvic ultrasound for it"
        return _completed(Subject(stand_in="it"), previous)
    if own.stand_in:
        return _completed(own, previous)
    if query.form == "open" and query.times and ("there" in query.signs or query.ask in ("told", "cause")):
        return own
    if previous.is_a_scene and previous.subject.head and not own and query.ask in _OF_CHANGE:
        return _completed(own, previous)  # "the left nodule: any growth?"
    if query.ask in _OF_THE_WHOLE or query.score or query.guideline or (query.ask == "done" and query.times):
        return own
    if (
        own.article == "any" and not own
    ):  # "any recurrence?" is of a tumour, unless an effusion was the subject
        recurs = query.ask == "recurred" and earlier and has_habit("recurring", [family(earlier.value)])
        if query.ask is None and query.quality is None:  # "was there any in May?"
            return replace(previous.subject, article="any", stand_in=None, row_ids=(), picks=frozenset())
        return _completed(own, previous) if recurs else own
    if own.is_elsewhere and not own.head and "follows-on" not in query.signs and not is_its_side:
        return _near(own, previous)
    return _completed(own, previous)


def _near(own: Subject, previous: Turn) -> Subject:
    return replace(own, near_ids=tuple(row.group.id for row in previous.rows), near_organ=_organ(previous))


def _completed(own: Subject, previous: Turn) -> Subject:
    before = previous.subject
    ids = tuple(row.group.id for row in previous.rows) or before.row_ids
    if own.row_ids or (own.words and not own.head and (not own.stand_in or own.article == "any")):
        return _near(own, previous)
    if not (own or own.picks - MEASURES or own.size_mm or own.seen_in):
        kept = before.picks - {"largest", "smallest", "other", "opposite"} if ids else before.picks
        kept -= MEASURES if own.picks else set()
        picks = own.picks if own.stand_in == "whole" else own.picks | kept
        return replace(before, picks=picks, row_ids=ids, stand_in=own.stand_in or "it")
    is_another = bool(own.picks & {"other", "opposite"}) or (own.article == "a" and "new" in own.picks)
    if own.head:
        return replace(own, not_ids=ids) if is_another else _near(own, previous)
    return replace(
        _near(own, previous),
        text=" ".join(filter(None, _words_of_a_sibling(own, previous))),
        not_ids=ids if is_another or own else (),
        stand_in=own.stand_in or ("one" if before.is_definite else None),
        article=own.article if before.is_definite else before.article,
    )


def _words_of_a_sibling(own: Subject, previous: Turn) -> list[str]:
    """ "The left one" is of the same kind as the last subject, and in its organ unless it names one."""
    before = previous.subject
    words = [own.text]
    if not (own.organ or own.sites):
        words += [t.text for t in before.sites if t.value != "segment"]
    if before.head and not (own.stand_in and own.organ not in (None, _organ(previous))):
        words.append(before.head.text)
    if "opposite" in own.picks:
        words.insert(0, _other_side(previous) or "opposite")
    return words


def _other_side(previous: Turn) -> str | None:
    sides = {str(f.place.side) for row in previous.rows for f in row.group.findings} & _SIDES.keys()
    return _SIDES[sides.pop()] if len(sides) == 1 else None


def _across(own: Subject, previous: Turn) -> Subject:
    """ "Anything on the other side?" and "anything in the other breast?" stay in the organ."""
    side, organ = _other_side(previous), _organ(previous)
    place = own.text or " ".join(t.text for t in previous.subject.sites if t.value != "segment")
    if not (side and Subject(place).organ == organ and (own.text or "opposite" in own.picks)):
        return own
    return replace(own, text=f"{side} {place}", picks=own.picks - {"other", "opposite"})


def _organ(previous: Turn) -> str | None:
    return previous.rows[0].group.organ if previous.rows else previous.subject.organ
