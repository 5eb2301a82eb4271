"""Finds the parts of a sentence that assert something in words that no list knows.

"Normal" and "no" excuse only what they are said of. In "the liver is normal, with a whorled edge" and in "a
puckered valve without stenosis", the other part is left over.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from radline.nlp.syntax.mentions import Statement
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import TRENDS, Tag, Tags
from radline.nlp.words.patterns import one_of

_SCENE = re.compile(rf"\s*{one_of('sentences', 'scene')}\b", re.IGNORECASE)


class Part(NamedTuple):
    """The words from one conjunction up to the next."""

    start: int
    end: int
    opener: Tag | None
    tags: Tags
    unknown: Tags

    @property
    def is_qualified(self) -> bool:
        """Nothing normal is "mild", or has got worse."""
        return self.tags.has("degree") or self.tags.has("trend", "new", "worse", "better")

    @property
    def is_a_statement(self) -> bool:
        """As against a bare noun in a list, of which the list's last or first words are said."""
        return (
            self.is_qualified
            or bool(self.tags.among("verb", "hedge", "same"))
            or self.tags.has("trend", *TRENDS)
            or self.tags.has("article", "a")
            or self.tags.has("conjunction", "there")
            or self.unknown.has_a("participle")
        )

    @property
    def is_listed(self) -> bool:
        return self.is_opened_by("and", "comma") and not self.is_a_statement

    def is_opened_by(self, *conjunctions: str) -> bool:
        return self.opener is not None and self.opener.means("conjunction", *conjunctions)


def asserted_parts(text: str, sentence: Sentence, statement: Statement, unknown: Tags) -> Iterator[Part]:
    """Those that are not denied, supposed or called normal."""
    excused = {*statement.denials, *statement.supposed}
    tags = Tags(sorted([*statement.tags, *excused], key=lambda t: t.start))
    openers = {t.start: t for t in tags if _opens_a_part(t, tags)}
    parts = [
        Part(start, end, openers.get(start), tags.within(start, end), unknown.within(start, end))
        for start, end in pairwise(sorted({sentence.start, *openers, sentence.end}))
    ]
    is_denied = False
    for at, part in enumerate(parts):
        is_denied = (
            not (excused.isdisjoint(part.tags) or part.tags.has("negation", "normal"))
            or (is_denied and _goes_on(part))
            or _is_denied_by_what_follows(openers.get(part.end), statement)
        )
        is_normal = _calls_normal(part) or _is_listed_as_normal(parts, at)
        if not (is_denied or is_normal or (parts[at + 1 :] and _sets_the_scene(text, part))):
            yield part


def is_one_denial(tags: Tags) -> bool:
    """Whether it only denies or calls normal, in a single part. Most sentences do, so this saves time."""
    is_excused = tags.has("normal") or tags.has("negation", "before")
    return (
        is_excused
        and not tags.among("trend", "degree", "purpose")
        and not any(_opens_a_part(t, tags) for t in tags)
    )


def is_normal_now(tags: Tags) -> bool:
    """As "the duct, previously normal, is 7 mm" is not."""
    return any(not tags.before(t, 0).of("time").has_a("previous") for t in tags.of("normal"))


def _goes_on(part: Part) -> bool:
    """As the ends of "no mass with clear borders is seen" and "none is seen here and elsewhere" do."""
    return not part.is_qualified if part.is_opened_by("with") else part.is_listed


def _sets_the_scene(text: str, part: Part) -> bool:
    """As "given the lack of contrast," and "in the false pelvis," do."""
    opening = part.opener.end if part.opener else part.start
    return not part.is_qualified and _SCENE.match(text, opening, part.end) is not None


def _opens_a_part(tag: Tag, tags: Tags) -> bool:
    if tag.kind == "conjunction":
        return tag.value != "or"
    if tag.kind == "purpose" or tag.means("negation", "before"):
        # In "the valve shows no leak" and "the valve is not thick", the words before it are its subject.
        return tag.is_a("preposition") or (
            tag.kind == "purpose" and tags.up_to(tag).has("conjunction", "there")
        )
    return tag.kind == "except"


def _is_denied_by_what_follows(closer: Tag | None, statement: Statement) -> bool:
    """As the first words of "whorls and frills are not seen" are."""
    cue = statement.denials.get(closer) if closer else None
    return closer is not None and cue is not None and cue.value != "before" and cue.start >= closer.start


def _calls_normal(part: Part) -> bool:
    """As "mild whorling of an otherwise normal liver" does not."""
    normal = part.tags.first("normal")
    if normal is None or not is_normal_now(part.tags):
        return False
    lead = part.tags.up_to(normal)
    if lead.before(normal, 1).has("trend", "new"):
        return False  # "new homogeneous uptake"
    is_an_adjective = bool(lead.before(normal, 1).has("article", "a") and not lead.has("verb"))
    return not (is_an_adjective and lead.has("degree") and part.unknown.up_to(normal))


def _is_listed_as_normal(parts: list[Part], at: int) -> bool:
    """As the others are in "A, B and C are normal", "normal A, B and C" and "A: normal"."""
    if parts[at].is_a_statement:
        return False
    for part in parts[at + 1 :]:
        if not part.is_opened_by("and", "comma"):
            break
        if normal := part.tags.first("normal", "negation"):
            is_a_label = part.opener is not None and part.opener.is_a("colon")
            if is_a_label or not _is_an_opening_adjective(normal, part):
                return True
            break
        if part.is_a_statement:
            break
    for part, following in reversed(list(pairwise(parts[: at + 1]))):
        if not following.is_listed:
            break
        if normal := part.tags.first("normal"):
            is_last = part.tags[-1] is normal and not part.unknown.past(normal)
            return not (is_last and part.tags.has("organ"))  # "liver normal, whorly" starts anew
    return False


def _is_an_opening_adjective(normal: Tag, part: Part) -> bool:
    """As in "and normal spleen", which says nothing of what came before it."""
    lead = part.tags.up_to(normal)
    is_first = all(t.kind in ("conjunction", "article") for t in lead) and not part.unknown.up_to(normal)
    return is_first and (normal.kind == "negation" or part.tags.past(normal).has("organ"))
