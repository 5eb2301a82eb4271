"""Reads which device a sentence means, and whether it is only asked for or takes another's place."""

from dataclasses import replace
from itertools import pairwise

from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.tags import Tag, Tags, unspoken
from radline.nlp.words.patterns import phrases
from radline.nlp.words.screening import Phrases

_REACH = 100
"""In characters, on either side of a device's name."""


def _words(name: str) -> Phrases:
    return phrases("devices", name, package=__package__)


def is_only_wanted(text: str, clause: Clause) -> bool:
    """As in "urology consultation for a stent", and not in "recommend stent exchange"."""
    head = clause.head
    before = text[max(clause.start, head.start - _REACH) : head.start]
    after = text[clause.heads[-1].end : min(clause.end, head.end + _REACH)]
    if _words("is-advised").match(after.strip()):
        return not _words("in-place").search(before)
    asking = _words("asks-for").search(before)
    if not asking or _words("in-place").search(before, asking.start()):
        return False
    return not after.strip(" .\n") or _words("ends-a-request").match(after.strip()) is not None


def with_exchanges(text: str, start: int, tags: Tags) -> Tags:
    """Parts "the line was exchanged for a PICC" into a removal and an insertion."""
    for first, second in pairwise(tags.of("finding", "device")):
        is_announced = _words("exchange-of").search(text, start, first.start)
        link = _words("exchanged-for").search(text, first.end, second.start) or (
            is_announced and _words("for").search(text, first.end, second.start)
        )
        if cue := link or _words("replaces").search(text, first.end, second.start):
            changes = ("resolved", "new") if link else ("new", "resolved")
            kept = tags.without(tags.within(first.end, cue.end()).of("conjunction"))
            cut = cue.end() - len(cue[0].split()[-1]) if link else cue.end()
            stop = Tag("conjunction", "stop", "", cut, cue.end(), first.last, first.last)
            added = [unspoken("trend", changes[0], first), stop, unspoken("trend", changes[1], second)]
            tags = Tags(sorted([*added, *kept], key=lambda t: t.start))
    return tags


def as_on_a_chest_film(clause: Clause) -> Tags:
    """Its structures. There a drain with a side, and with no other organ, is in the pleura."""
    organs = {t.value for t in (*clause.tags.of("organ"), *clause.landmarks.of("organ"))}
    if organs - {"device"} or not clause.tags.has("side"):
        return clause.structures
    return Tags(
        replace(t, value="device/drain/chest tube") if _words("pleural-drain").fullmatch(t.text) else t
        for t in clause.structures
    )
