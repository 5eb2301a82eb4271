"""Settles the words that ask in one position and describe in another: "is it growing?", "the growing one"."""

from dataclasses import replace

from radline.history.questions.pieces import NAMES, PAUSE, Piece, Pieces

_CHANGES = ("grew", "shrank", "stable", "new", "removed", "resolved", "recurred")
_DESCRIBES = (*_CHANGES, "suspicious", "benign", "malignant", "avid")


def settled(pieces: Pieces) -> Pieces:
    """Drops the filler words, and decides from its neighbours the role of a piece that could have two."""
    pieces = Pieces(_as_a_verdict(pieces, n) for n in range(len(pieces)))
    rest = _without_a_tag(Pieces(piece for piece in pieces if piece.role != "filler"))
    for n, piece in reversed(list(enumerate(rest))):
        if piece.role == "bound" and piece.text.endswith("er than") and rest.at(n + 1).role != "size":
            ask = Piece("ask", "shrank" if piece.value == "<" else "grew", piece.text)
            rest[n : n + 1] = [ask, Piece("relation", "than", "than")]
    for n, piece in enumerate(rest):
        that = n - 1 - (rest.at(n - 1).role == "verb")
        is_relative = rest.at(that).text == "that" and rest.at(that - 1).role in ("term", "stand-in")
        if is_relative and (rest.has("stand-in", "anything") or piece.text.endswith("ence")):
            rest[that], is_relative = PAUSE, False
        if piece.means("ask", *_CHANGES) and is_relative:  # "the nodule that grew"
            rest[that : n + 1] = [*[PAUSE] * (n - that), replace(piece, role="pick")]
        else:
            rest[n] = _as_an_attribute(rest, n) or _in_its_position(rest, n) or piece
    return rest


def _as_a_verdict(pieces: Pieces, n: int) -> Piece:
    """ "OK" opens a question as a filler, but asks one in "is the liver OK?"."""
    is_after_a_name = any(p.role in NAMES for p in pieces[:n]) and pieces.at(n - 1).value != "pause"
    is_asked = pieces[n].text in ("ok", "okay", "fine", "alright") and is_after_a_name
    return Piece("ask", "normal", pieces[n].text) if is_asked and not pieces.has("ask") else pieces[n]


def _without_a_tag(pieces: Pieces) -> Pieces:
    """Keeps the verb of a closing "didn't it?", which gives the tense, and drops its pronoun."""
    tail = [p for p in pieces[-3:] if p.value != "not"][-2:]
    is_a_tag = len(pieces) > 3 and len(tail) == 2 and tail[0].role == "verb" and tail[1].text == "it"
    return Pieces(pieces[:-1]) if is_a_tag and any(p.role in NAMES for p in pieces[:-2]) else pieces


def _as_an_attribute(pieces: Pieces, n: int) -> Piece | None:
    before, piece, after = pieces.at(n - 1), pieces[n], pieces.at(n + 1)
    is_attribute = after.role in NAMES and before.role in ("article", "term", "link", "pick")
    if piece.role == "event" and after.value == "finding" and _follows_the(pieces, n):
        return replace(piece, role="epithet")  # "the radiation pneumonitis"
    if piece.means("ask", "grew", "shrank") and piece.text.endswith("er"):  # "the bigger one"
        pick = Piece("pick", "largest" if piece.value == "grew" else "smallest", piece.text)
        return pick if before.means("article", "the") else None
    is_a_noun = piece.text.endswith("ence")
    if piece.means("ask", *_DESCRIBES) and is_attribute and not is_a_noun and _follows_the(pieces, n):
        return replace(piece, role="pick")
    if piece.text == "open" and after.role == "term":
        return replace(piece, role="filler")
    is_a_change = pieces.has("verb", "perfect") or pieces.has("relation", "since", "than")
    is_a_change = is_a_change or pieces[0].text == "had" or Pieces(pieces[:n]).has("stand-in", "it")
    if piece.text.startswith("enlarged") and (is_attribute or not is_a_change):
        return replace(piece, role="word")
    if piece.text == "changes" and before.role in ("term", "event", "word"):
        return Piece("stand-in", "one", piece.text)
    return None


def _in_its_position(pieces: Pieces, n: int) -> Piece | None:
    piece, after = pieces[n], pieces.at(n + 1)
    if piece.means("pick", "largest", "smallest"):  # "the largest nodule", but "the largest size"
        picks = after.role in ("term", "word") or after.value == "one" or pieces.has("form", "which")
        return None if picks else Piece("moment", "peak" if piece.value == "largest" else "nadir", piece.text)
    if piece.text == "go" and any(p.text == "how far back" for p in pieces):
        return replace(piece, role="filler")
    if piece.means("ask", "new") and after.value == "one":  # "a new one" is not the one just spoken of
        return Piece("pick", "new", piece.text) if pieces.has("form", "date", "amount", "place") else None
    if piece.text == "not" and pieces.at(n - 1).means("sign", "pause"):  # "the ball, not the cavity"
        return replace(piece, role="unread")
    if piece.text in ("not", "wasnt", "didnt") and "that" in (p.text for p in pieces[max(n - 2, 1) : n]):
        return (
            replace(piece, role="unread") if pieces.has("stand-in", "one") else None
        )  # "the one that was not"
    if piece.text == "later" and n == len(pieces) - 1 and pieces.has("ask"):  # "did it grow later?"
        return Piece("relation", "after", piece.text)
    if piece.text == "then" and n == 0:
        return PAUSE
    if piece.text == "or" and after.role == "ask":
        return PAUSE
    if piece.text == "when" and n and pieces.has("form", "amount"):
        return Piece("relation", "during", piece.text)
    if piece.text in ("that", "this", "those", "these"):
        is_new = after.means("ask", "new") and pieces.at(n + 2).role in NAMES
        if is_new or after.role in ("term", "word", "epithet", "pick") or after.value in ("one", "patient"):
            return Piece("article", "the", piece.text)
        return Piece("moment", "then", piece.text) if after.role == "exam" else None
    return None


def _follows_the(pieces: Pieces, n: int) -> bool:
    """Whether only modifiers stand between the piece and its article."""
    before = pieces.at(n - 1)
    if before.role in ("pick", "word") or (
        before.role == "term" and before.value not in ("finding", "organ")
    ):
        return _follows_the(pieces, n - 1)
    return before.means("article", "the") or before.means("link", "in")
