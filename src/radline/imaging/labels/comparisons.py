"""Takes comparisons with an earlier exam out of a report's words, and leaves what this exam shows.

A model that sees one image cannot know what has changed, so it must neither learn nor write that it does.
"""

import re
from collections.abc import Iterator

from radline.nlp.text.quantities import QUANTITY
from radline.nlp.text.sentences import split_sentences
from radline.nlp.words.patterns import phrases
from radline.nlp.words.screening import Phrases

NEEDS_TWO = "One image cannot show a change. Ask what it shows, or ask the reports."
_QUANTITY = re.compile(QUANTITY, re.IGNORECASE | re.VERBOSE)
_FIRST_MARK = 0xE000
"""Words that must stay wait behind characters of the private use area, which no phrase matches."""
_BOUNDARY = re.compile(
    r"(; ?|(?:, |,? (?=(?:and|with|without|but|however|while|whereas|although)\b))"
    r"(?:(?:and|with|but|however|while|whereas|although),? )?)",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?<!\S)(?:\d\d?[.)]|[-*•])\s*\Z")
_LIST_ITEM = re.compile(r",? (?:or|and|nor) |, ", re.IGNORECASE)
_IS_PLURAL = re.compile(r"(?:are|were|have|appear|seem|look|remain|persist|continue)\b", re.IGNORECASE)
_REPAIRS = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\([\s,;]*\)", ""),
        (r"\s+", " "),
        (r" ?([,;])(?: ?[,;])*", r"\1"),
        (r"(?<=\()[ ,]+|[ ,]+(?=\))", ""),
        (r"\b(is|are|an?|the|of|with),", r"\1"),
        (r"^(?:[\s,;:]|(?:and|but|with|however)\b)+", ""),
        (r"(?:[\s,;:]|\b(?:and|but|or|with|which|that|from|to|than|of|an?|the)\b)+$", ""),
        (r"\bhas$", "is"),
        (r"\b(is|are)$", r"\1 present"),
        (r"\b(?:has|have) been$|^(?:is|are) |, \d$", ""),
        (r"\b(a)n (?=[b-df-gj-np-tvwyz])(?-i:(?=[a-z]))", r"\1 "),
        (r"\b(?-i:(a|^A)) (?=[aeio])", r"\1n "),
    )
)


def _listed(name: str) -> Phrases:
    return phrases("comparisons", name, package=__package__)


def without_comparison(text: str) -> str:
    """Removes dates, earlier sizes and words of change. Sentences with none stay exactly as they are.

    >>> without_comparison("Small left effusion, larger than on 3/4/2021. The tube has been removed.")
    'Small left effusion.'
    """
    parts, done = [], 0
    for sentence in split_sentences(text):
        words = text[sentence.start : sentence.end]
        if (kept := _rewritten(words)) != words:
            before = text[done : sentence.start]
            parts += [before, kept] if kept else [_BULLET.sub("", before)]
            done = sentence.end if kept else len(text) - len(text[sentence.end :].lstrip(".!? "))
    return "".join([*parts, text[done:]]).strip() if parts else text


def asks_for_change(question: str) -> bool:
    """Whether it takes two images to answer, as "Is the effusion larger?" does."""
    return bool(_listed("of-change").search(_marked(question)[0]))


def _marked(sentence: str) -> tuple[str, dict[int, str]]:
    """With every date spelt alike, and a mark for each phrase that only looks like a comparison."""
    words = _QUANTITY.sub(_date_marked, " ".join(sentence.split()))
    hidden: dict[int, str] = {}

    def hide(found: re.Match[str]) -> str:
        hidden[mark := _FIRST_MARK + len(hidden)] = found[0].translate(hidden)
        return chr(mark)

    words = _listed("timeless").sub(hide, words)
    if not _listed("earlier-time").search(words):
        words = _listed("beyond-normal").sub(hide, words)
    return words, hidden


def _date_marked(quantity: re.Match[str]) -> str:
    is_a_ratio = "." in quantity[0] and "/" in quantity[0]  # as in 16.2/24.7
    return "[date]" if quantity.lastgroup == "date" and not is_a_ratio else quantity[0]


def _rewritten(sentence: str) -> str:
    words, hidden = _marked(sentence)
    if not _listed("backward").search(words):
        return sentence
    kept = [(link, left) for link, clause in _clauses(words) if (left := _of_this_exam(clause))]
    words = _repaired("".join(link + clause for link, clause in kept)).translate(hidden)
    words = re.sub("^without", "no", words)
    return words[:1].upper() + words[1:] if sentence[0].isupper() else words


def _clauses(sentence: str) -> Iterator[tuple[str, str]]:
    """Each with the words that link it to the one before. A list stays whole, to share its verb or denial."""
    clause, *rest = _BOUNDARY.split(sentence)
    opening = ""
    for link, piece in zip(rest[::2], rest[1::2], strict=True):
        if _begins_a_clause(clause, link.strip(", ").lower(), piece):
            yield opening, clause
            opening, clause = link, piece
        else:
            clause += link + piece
    yield opening, clause


def _begins_a_clause(before: str, link: str, piece: str) -> bool:
    if link not in ("", "and", "with") or piece.lower().startswith("no "):
        return True
    if _listed("denial").search(_listed("no-change").sub("", before)):
        return bool(_listed("opens").search(piece))
    if not _listed("finished").search(before) or _listed("aside").fullmatch(f"{link or 'and'} {piece}"):
        return False
    if link == "with" or piece.startswith("without"):
        return bool(_listed("gone").search(before + " " + piece))
    return bool(_listed("opens").search(piece) or _listed("finished").search(piece))


def _of_this_exam(clause: str) -> str:
    if not _listed("backward").search(clause):
        return clause
    if _listed("gone").search(clause) or _listed("about-the-past").search(clause):
        return ""
    clause = _cut("earlier-size", _cut("reference", clause))
    if _listed("no-change").match(clause):
        clause = clause.replace(" or ", " and ")  # no change in A or B: both are there
    clause = _cut("of-normal-parts", _listed("in-place").sub("in place", _without_denied_change(clause)))
    clause = _cut("adverb", _listed("lead-in").sub(_opening, clause))
    clause = _listed("grown-to").sub("measures", clause)
    clause = _cut("aside", clause.replace(" ,", ","))
    clause = _listed("predicate").sub(lambda found: f"{_to_be(found)} present", clause)
    clause = _repaired(_cut("modifier", _listed("remains").sub(_to_be, clause)))
    if left_over := _listed("backward").search(clause):
        # Wording that the lists cannot take apart costs the rest of its clause, so that none gets through.
        links = _BOUNDARY.finditer(clause, 0, left_over.start())
        clause = clause[: max((link.start() for link in links), default=0)]
    return clause if re.search(r"[^\s\d.,;:()/-]", _listed("says-nothing").sub("", clause)) else ""


def _without_denied_change(clause: str) -> str:
    """Cuts "no new nodule" whole, and "or new nodule" from a list of denials."""
    plain = _listed("no-change").sub(lambda found: " " * len(found[0]), clause)
    denial = _listed("denial").search(plain)
    if not denial or not (change := _listed("denied-change").search(plain, denial.end())):
        return clause
    items = list(_LIST_ITEM.finditer(clause, denial.end(), change.start()))
    return clause[: items[-1].start() if items else denial.start()]


def _cut(name: str, words: str) -> str:
    return " ".join(_listed(name).sub("", words).split())


def _opening(found: re.Match[str]) -> str:
    return "there is" if found.start() and found[0].lower().startswith("there") else ""


def _to_be(found: re.Match[str]) -> str:
    return "are" if _IS_PLURAL.match(found[0]) else "is"


def _repaired(words: str) -> str:
    for pattern, replacement in _REPAIRS:
        words = pattern.sub(replacement, words)
    return words.strip()
