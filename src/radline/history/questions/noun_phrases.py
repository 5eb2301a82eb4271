"""Takes a question's subject out of it, and what that is compared with or said to be."""

from dataclasses import replace
from typing import NamedTuple

from radline.history.questions.pieces import NAMES, Pieces
from radline.history.questions.query import Subject

_PLACES = ("organ", "side", "level", "zone", "unit", "segment", "chest", "one", "finding")
_OF_A_KNOWN_FINDING = ("amount", "place", "which")


class Subjects(NamedTuple):
    """The things that a question names. `Query` explains each field."""

    subject: Subject
    rival: Subject | None = None
    quality: Subject | None = None
    alternative: Subject | None = None


def take_subjects(rest: Pieces) -> Subjects:
    alternative, pieces = _take_alternative(rest), Pieces(rest)
    rest[:] = [p for p in rest if p.role not in NAMES and p.value != "than"]
    if pieces.has("relation", "than"):
        at = pieces.run(0, lambda p: p.value != "than")
        rival = _subject(Pieces(pieces[at:]))
        return Subjects(
            _subject(Pieces(pieces[:at])), rival if rival or rival.stand_in or rival.picks else None
        )
    is_plain = not (pieces.has("ask") or pieces.has("factor") or pieces.has("form", *_OF_A_KNOWN_FINDING))
    if is_plain and not alternative and (span := _closing_side(pieces) or _quality(pieces)):
        quality = _subject(Pieces(pieces[slice(*span)]))
        if quality or "solid-part" in quality.picks:
            return Subjects(_subject(Pieces(pieces[: span[0]] + pieces[span[1] :])), quality=quality)
    subject = _subject(pieces)
    return Subjects(
        subject, alternative=replace(alternative, article=subject.article) if alternative else None
    )


def _take_alternative(pieces: Pieces) -> Subject | None:
    """What follows an "or" between two names. Any other conjunction of names is left over."""
    for n, piece in enumerate(pieces):
        if piece.means("link", "or", "and") and pieces.at(n - 1).role in ("term", "word"):
            end = pieces.run(n + 1, lambda p: p.role in (*NAMES, "article"))
            if not (other := _subject(Pieces(pieces[n:end]))):
                continue
            if piece.value == "and" or pieces.at(end).role == "link":
                pieces[n] = replace(piece, role="unread")
                return None
            del pieces[n:end]
            return other
    return None


def _closing_side(pieces: Pieces) -> tuple[int, int] | None:
    """ "Was the effusion on the right?" takes the effusion for granted."""
    spoken = [n for n, p in enumerate(pieces) if p.text and p.role != "sign"][-3:]
    if " ".join(pieces[n].text for n in spoken) not in ("on the left", "on the right"):
        return None
    first = pieces.run(0, lambda p: p.role not in NAMES)
    is_granted = Pieces(pieces[:first]).has("article", "the") or Pieces(pieces[first:]).has("verb")
    return (spoken[0], len(pieces)) if is_granted and first < spoken[0] else None


def _quality(pieces: Pieces) -> tuple[int, int] | None:
    """The span of what is said of a known subject: "is the rib lesion | a met", "any gas | in it"."""
    pronoun = next((n for n, p in enumerate(pieces) if p.means("stand-in", "it") and p.text != "its"), None)
    names = [n for n, p in enumerate(pieces) if p.role in NAMES and n != pronoun]
    if not names:
        return None
    is_known = Pieces(pieces[: names[0]]).has("article", "the")
    if pronoun is not None:
        return (pronoun + 1, len(pieces)) if pronoun < names[0] or is_known else (0, pronoun)
    verb = pieces.run(names[0], lambda p: p.role != "verb")  # "adrenal nodule isn't a met"
    if is_known or (verb < names[-1] and Pieces(pieces[verb : names[-1]]).has("article", "a")):
        return _predicate(pieces, names)
    if [pieces[n].value for n in names] == ["solid-part"] and pieces[0].value == "any":
        return 0, len(pieces)
    inside = [n for n in range(names[0], names[-1]) if pieces[n].text in ("in", "inside")]
    holders = (
        n for n in inside if pieces[n + 1].value == "the" and Pieces(pieces[n:]).has("term", "finding")
    )
    return next(((0, n) for n in holders), None)


def _predicate(pieces: Pieces, names: list[int]) -> tuple[int, int] | None:
    head = next((n for n in names if pieces[n].value in ("finding", "one")), None)
    if head is None and names[1:] and pieces[names[-1]].role == "word":
        head = names[-2]  # "is the graft torn?"
    for n in range(names[0] + 1, names[-1] + 1):
        piece, before = pieces[n], pieces[n - 1]
        is_trailing = head is not None and head < n == names[-1] and before.role != "article"
        is_a_feature = piece.value not in _PLACES or piece.text.endswith(("tion", "ed", "ary"))
        opens = piece.means("article", "a", "any") or piece.role == "verb" or (is_trailing and is_a_feature)
        if opens and before.role != "link":
            return n, len(pieces)
    return None


def _subject(pieces: Pieces) -> Subject:
    first = pieces.run(0, lambda p: p.role not in NAMES)
    article = next((p.value for p in reversed(pieces[:first]) if p.role == "article"), None)
    is_known = article == "the" or pieces.has("form", *_OF_A_KNOWN_FINDING)
    words: list[str] = []
    for n, piece in enumerate(pieces):
        narrows = piece.role == "epithet" and piece.value == "epithet" and not is_known
        if narrows or piece.role in ("term", "word", "event"):
            is_linked = pieces.at(n - 1).role != "term" and "link" in (
                pieces.at(n - 1).role,
                pieces.at(n - 2).role,
            )
            words += ["in", piece.text] if words and is_linked else [piece.text]
    return Subject(
        text=" ".join(words),
        picks=frozenset(p.value for p in pieces if p.role == "pick"),
        stand_in=max(
            (p.value for p in pieces if p.role == "stand-in"), key=lambda s: s != "it", default=None
        ),
        article=article,
        epithets=tuple(p.text for p in pieces if p.role == "epithet"),
        size_mm=next((p.number for p in pieces if p.role == "size"), None),
    )
