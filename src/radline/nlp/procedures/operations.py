"""Finds the operations that a report says have taken place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from radline.domain.findings import Place
from radline.domain.reports import Span
from radline.nlp.attributes.patterns import listed
from radline.nlp.layout.sections import read_passages
from radline.nlp.procedures.sites import organ_in, place_in
from radline.nlp.words.anatomy import read_structures
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import any_of
from radline.nlp.words.profiles import whole_organ
from radline.nlp.words.screening import Phrases

_MAY_NAME_ONE = Phrases("ectom|resect|excis|whipple|remov|surg|vats|thoraco[ts]")
_PART_BREAK = re.compile(r"[;,]|\bbut\b", re.IGNORECASE)
_REACH = 150
"""In characters: how far from an operation the words that put it in the future may stand."""
_YEAR = re.compile(r"[\s(,]{1,3}(?:in\s)?(?:\w{3,9}\s|(?:\d\d?/){1,2})?((?:19|20)\d\d)\b")


@dataclass(frozen=True, eq=False)
class Kind:
    """operations.toml explains the fields."""

    phrases: Phrases
    organ: str | None = None
    needs: str | None = None
    part: str | None = None
    holds: Phrases | None = None
    spares: Phrases | None = None
    is_partial: bool = False
    is_for_labels: bool = False
    is_only_a_sign: bool = False


@dataclass(frozen=True)
class Operation:
    kind: Kind
    name: str
    """In the report's words, such as "right upper lobectomy"."""
    organ: str
    place: Place
    is_whole: bool
    """All that lay at the place is gone."""
    year: int | None = None
    """When the report says that it was done."""
    is_new: bool = False
    """The report says that it was done since the last exam."""
    is_plain: bool = True
    """Its name says that tissue was taken out, as "VATS" does not."""


@cache
def _kinds() -> list[Kind]:
    kinds = []
    for entry in word_list("operations", __package__)["operation"]:
        patterns = {key: any_of(value) for key, value in entry.items() if isinstance(value, list)}
        kinds.append(Kind(**entry | patterns))
    return kinds


def _words(name: str) -> Phrases:
    return listed("operations", "words", name, package=__package__)


@cache
def _naming() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The words before an operation that place it, and those after it."""
    word = _words("naming").pattern
    return (
        re.compile(rf"(?!(?:and|the)\b)(?:{word}[\s/-]{{1,3}}){{1,8}}$", re.IGNORECASE),
        re.compile(
            rf"(?:\s(?:of|in|on|from)|\s?\(|(?=\s(?:right|left)\W*$))(?:\s?(?!and\b){word}){{1,7}}", re.I
        ),
    )


def read_operations(text: str) -> Iterator[tuple[Operation, Span]]:
    """Those of an imaging report, its history included, each with its sentence."""
    for passage in read_passages(text) if _MAY_NAME_ONE.search(text) else ():
        sentence = text[passage.start : passage.sentence.end]
        if passage.section in ("recommendation", "footer") or not _MAY_NAME_ONE.search(sentence):
            continue
        heading = " ".join(tag.text for tag in passage.label)
        for kind, found in _named(sentence):
            before = _naming()[0].search(sentence, max(0, found.start() - 80), found.start())
            after = _naming()[1].match(sentence, found.end())
            start, end = before.start() if before else found.start(), after.end() if after else found.end()
            name, rest = " ".join(sentence[start:end].replace("(", " ").split()), sentence[end:]
            is_plain = not (kind.is_for_labels or kind.is_only_a_sign)
            organ = kind.organ or organ_in(heading) or organ_in(_site(kind, name))
            organ = organ or (organ_in(sentence) if is_plain else None)
            if organ and _took_place(sentence[:start][-_REACH:], rest[:_REACH]):
                year = _YEAR.match(rest)
                operation = replace(
                    _operation(kind, name, name, organ),
                    year=int(year[1]) if year else None,
                    is_plain=is_plain,
                    is_new=bool(_words("new-before").search(sentence, 0, start)),
                )
                yield operation, Span(start=passage.start, end=passage.sentence.end)


def operation_of(label: str, organ: str) -> Operation | None:
    """That which gave a specimen, as in "Lung, right upper lobe, lobectomy"."""
    for kind, found in _named(label):
        is_its_organ = kind.organ in (None, whole_organ(organ))  # not the nodes that came with it
        is_a_scar = _words("done-after").match(label, found.end())
        if is_its_organ and not (is_a_scar or kind.is_only_a_sign):
            return _operation(kind, found[0], label, organ)
    return None


def _named(words: str) -> Iterator[tuple[Kind, re.Match[str]]]:
    ends = set()
    for kind in _kinds():
        for found in kind.phrases.finditer(words):
            if found.end() not in ends:
                ends.add(found.end())
                yield kind, found


def _took_place(lead: str, rest: str) -> bool:
    if rest.startswith("?") or _words("intended-after").match(rest) or _words("denied-before").search(lead):
        return False
    lead, rest = _PART_BREAK.split(lead)[-1], _PART_BREAK.split(rest)[0]
    if _words("intended").search(f"{lead} {rest}") or _words("long-ago").search(lead[-20:] + rest[:20]):
        return False
    is_done = _words("done-before").search(lead) or _words("done-after").match(rest)
    return bool(is_done) or not _words("undone-before").search(lead)


def _site(kind: Kind, words: str) -> str:
    """ "Upper and middle lobectomies" names the upper and middle lobes."""
    return kind.phrases.sub("lobe", words) if kind.needs == "lobe" else words


def _operation(kind: Kind, name: str, words: str, organ: str) -> Operation:
    organ = whole_organ(organ)
    place = place_in(_site(kind, words), organ)
    has_lobes = (
        organ == "lung" and bool(place.sites) and all(site.is_lobe and site.side for site in place.sites)
    )
    has_segments = organ == "liver" and {"segment" in path for path in place.structures} == {True}
    is_placed = {"side": place.side is not None, "lobe": has_lobes, "segment": has_segments, None: True}
    is_partly = _words("partly").search(kind.phrases.sub("", words) if kind.part else words)
    is_whole = is_placed[kind.needs] and not kind.is_partial and not is_partly
    if kind.part and is_whole:
        part = kind.part.format(side=place.side)
        place = Place(sites=place.sites, structures=read_structures(organ, part))
    return Operation(kind, name, organ, place, is_whole)
