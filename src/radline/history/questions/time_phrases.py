"""Takes the phrases that tell when out of a question."""

from collections.abc import Callable, Iterator

from radline.history.questions.periods import Period
from radline.history.questions.pieces import NAMES, PAUSE, Piece, Pieces
from radline.history.questions.query import OF_ADVICE, Time

_UNDATED = ("word", "epithet", "term", "follow-up", "interval")
"""Roles of the words that only the reports can date."""
_IN_A_TIME = ("date", "exam", "article", "moment", "event", *_UNDATED)
_KINDS_OF_EXAM = ("cta", "ctpa", "hrct", "restaging", "staging")
_REGIONS = ("head", "neck", "chest", "abdominal", "pelvic")


def take_origin(pieces: Pieces) -> Period | None:
    """A date that tells which finding: "the May 2020 nodule", "the nodule from the 2020 CT"."""
    is_a_range = sum(p.role == "date" for p in pieces) > 1 and any(p.text in ("to", "and") for p in pieces)
    if is_a_range or pieces.has("factor") or pieces.has("ask", "difference"):
        return None
    still = pieces.run(0, lambda p: not p.means("moment", "still")) if pieces.has("verb", "present") else 0
    if still < len(pieces):  # "is the nodule that was new in May still there?" is not of May
        earlier = [p for p in pieces[:still] if p.role == "date" or p.means("moment", "first")]
        pieces[:] = [p for p in pieces if p not in earlier]
        if earlier:
            return earlier[0].period
    for n, piece in enumerate(pieces):
        has_article = pieces.at(n - 1).means("article", "the")
        opener = n - 1 - has_article
        is_from = pieces.at(opener).text in ("from", "of") and pieces.at(opener - 1).role in NAMES
        if piece.role == "date" and (is_from or (has_article and pieces.at(n + 1).value == "finding")):
            del pieces[opener if is_from else n : n + 1 + (pieces.at(n + 1).role == "exam")]
            return piece.period
    return None


def take_times(pieces: Pieces) -> Iterator[Time]:
    """What also bears on the whole question, as "last" does in "on the last CT", is put back at the end."""
    start = 0
    while start < len(pieces):
        if (end := _end_of_a_time(pieces, start)) > start:
            phrase, pieces[start:end] = Pieces(pieces[start:end]), [PAUSE]
            if (
                phrase[0].role in ("date", "exam", "moment")
                and phrase.has("exam")
                and pieces.at(start - 1).role == "article"
            ):
                pieces[start - 1] = PAUSE  # in "did the CT show stones?" it is not the stones'
            yield (time := _time(phrase))
            kept = [p for p in phrase if p.role == "moment"][:1]
            pieces += [PAUSE, *(p for p in kept if time.relation == "at" or p.value == "still")]
            if phrase.has("article", "any"):
                pieces.append(Piece("moment", "ever", "any"))
            if time.relation == "at" and (pieces.has("ask", *OF_ADVICE) or pieces.has("verb", "get")):
                pieces += phrase.take("interval")
        start += 1


def _end_of_a_time(pieces: Pieces, start: int) -> int:
    """It is `start` where no phrase of time starts there."""
    opener, after = pieces[start], pieces.at(start + 1)
    if opener.role in ("date", "exam", "step") or (opener.role == "moment" and after.role == "exam"):
        return pieces.run(start + 1, lambda p: p.role in ("date", "exam"))
    if opener.role == "article":  # "an Eovist MR", "the first neck ultrasound"
        first = start + 1 + (after.role == "moment")
        end = pieces.run(first, lambda p: p.role in ("word", "epithet") or p.text in _REGIONS)
        is_named = end > first and pieces.at(end).role == "exam"
        return pieces.run(end, lambda p: p.role == "exam") if is_named else start
    if opener.role == "link" or opener.means("relation", "than"):
        return _after_a_preposition(pieces, start)
    if opener.role != "relation":
        return start
    if opener.text.startswith("in "):  # "in the ICU"
        return start + 1
    if opener.text in ("post", "pre") and after.role in ("event", "word", "term"):  # "the post op seroma"
        return start + 2
    return pieces.run(start + 1, _is_of_the_circumstance(pieces, start))


def _after_a_preposition(pieces: Pieces, start: int) -> int:
    """ "On the CT" and "on steroids" tell when, where "on the left" and "is she on steroids?" do not."""
    opener = pieces[start]
    first = start + 1 + (opener.value == "than" and pieces.at(start + 1).role == "link")
    end = pieces.run(first, lambda p: p.role in _IN_A_TIME and not p.means("term", "finding"))
    if opener.value == "on" and pieces.at(end).role == "term" and pieces.at(end + 1).role == "event":
        end += 2  # "on TB treatment"
    inside = Pieces(pieces[start + 1 : end])
    if dated := [n for n, p in enumerate(inside) if p.role in ("date", "exam")]:
        return start + 2 + dated[-1]
    if not inside or pieces.at(end).role in NAMES or pieces.is_the_patient(start - 1) or opener.text == "of":
        return start
    is_of_words = opener.value in ("on", "from") and all(p.role in ("word", "article") for p in inside)
    is_a_moment = opener.value in ("than", "from") and inside[-1].role == "moment"
    return end if is_of_words or is_a_moment or inside.has("event") else start


def _is_of_the_circumstance(pieces: Pieces, start: int) -> Callable[[Piece], bool]:
    """A circumstance runs to the next pause, or to the question's own verb if that is yet to come."""
    after = pieces.at(start + 1)
    is_a_clause = pieces[start].text.startswith(("when", "once")) or after.role in (
        "sign",
        "stand-in",
        "verb",
    )
    is_of_a_thing = after.means("article", "the") or after.means("term", "organ")
    asks, opening = {p.value for p in pieces[start:] if p.role == "ask"}, Pieces(pieces[:start])
    is_of_a_removal = asks == {"removed"} and is_of_a_thing and opening.has("term", "finding")
    is_last = not asks or is_of_a_removal or opening.has("ask") or opening.has("form")

    def belongs(piece: Piece) -> bool:
        if piece.role == "ask":
            return is_last or (is_of_a_thing and piece.value == "removed")  # "after the drain came out"
        if piece.role == "verb":
            return is_last and (is_a_clause or piece.value == "past")
        ends = piece.means("link", "and", "on") or piece.means("moment", "still", "ever")
        return not (ends or piece.means("sign", "pause") or piece.role in ("form", "relation", "topic"))

    return belongs


def _time(phrase: Pieces) -> Time:
    opener = phrase[0]
    relation = {"from": "from", "by": "until"}.get(opener.text, "at")
    exams = sorted((p for p in phrase if p.role == "exam"), key=lambda p: p.value == "any")
    words = [p.text for p in phrase if p.role in (*_UNDATED, "unread", "score") or p.text in _KINDS_OF_EXAM]
    if opener.text.startswith("in "):
        words.append(opener.text.split()[-1])
    events = [p.value for p in phrase if p.role == "event"]
    return Time(
        relation=opener.value if opener.role == "relation" else relation,
        period=next((p.period for p in phrase if p.period), None),
        moment=next((p.value for p in phrase if p.role == "moment"), None),
        exam=exams[0].value if exams else None,
        events=(*events, "surgery") if phrase.has("ask", "removed") else tuple(events),
        words=tuple(words),
        step=opener.number if opener.role == "step" else None,
    )
