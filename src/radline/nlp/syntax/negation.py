"""Finds what a sentence denies. Everything that needs to know asks here.

A cue is a phrase listed under `[negation]` in words/cues.toml. A `before` cue ("no", "without") denies the
words after it, through a list, until a new statement starts. An `after` cue ("not seen") denies those before
it. `denied` gives each denied tag with the cue that denies it:

>>> from radline.nlp.text.tags import tag
>>> tags = tag("No effusion or pneumothorax, but a nodule is seen")
>>> {t.text: cue.text for t, cue in denied(tags).items() if t.kind == "finding"}
{'effusion': 'no', 'pneumothorax': 'no'}

A cue may deny a change and leave the finding there, so `settle_negated_trends` goes first:

>>> [(t.kind, t.value) for t in settle_negated_trends(tag("No growth of nodule"))]
[('trend', 'stable'), ('finding', 'nodule')]

`denial_of` judges words that the lists need not know, such as a regular expression's match:

>>> import re
>>> text = "The nodule is not spiculated but is hypermetabolic"
>>> denial_of(text, re.search("spiculated", text).span()).text
'not'
>>> denial_of(text, re.search("hypermetabolic", text).span()) is None
True
"""

from radline.nlp.syntax.negated_trends import SUBJECTS, settle_negated_trends
from radline.nlp.text.objects import LONGEST_PHRASE, as_an_object
from radline.nlp.text.tags import Tag, Tags, tag, tag_as_finding
from radline.nlp.words.kinship import family, is_vague
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.schema import Kind

_STARTS_A_STATEMENT: tuple[Kind, ...] = (
    "trend", "size", "degree", "article", "side", "verb", "count", "time", "image",
)  # fmt: skip
_PLACES = ("surgery", "operation", "cavity", "other")
"""Families that mostly say where nothing was found: "no fluid in the resection bed"."""
_NEAR = 3


def denied(tags: Tags) -> dict[Tag, Tag]:
    """Each tag in the scope of a negation, with its cue. A cue is in its own scope."""
    cues: dict[Tag, Tag] = {}
    for cue in tags.of("negation"):
        if cue.value == "before":
            cues |= dict.fromkeys(_forwards(cue, tags), cue)
        elif not cue.is_a("poorly-seen"):
            cues |= dict.fromkeys(_backwards(cue, tags), cue)
    return cues


def denial_of(text: str, stretch: tuple[int, int], start: int = 0, end: int | None = None) -> Tag | None:
    """The cue that denies a stretch of the sentence from `start` to `end`.

    A cue that opens the stretch is part of what was looked for, as in "no follow-up", and does not count.
    """
    end = len(text) if end is None else end
    tags, head = tag_as_finding(text, start, end, stretch)
    for cue in tag(text, start, end, vocabulary("denials")).of("negation"):
        if _reaches(cue, stretch, text, tags):
            return cue
    opening = [cue for cue in tags.of("negation") if cue.start == stretch[0]]
    return denied(settle_negated_trends(tags.without(opening))).get(head)


def says_not_done(sentence: str) -> bool:
    """As in "biopsy was discussed but not performed"."""
    return tag(sentence, words=vocabulary("denials")).has("undone")


def _reaches(cue: Tag, stretch: tuple[int, int], text: str, tags: Tags) -> bool:
    """Whether a cue of words/denials.toml denies the stretch."""
    if cue.end > stretch[0] or tags.within(cue.end, stretch[0]).has("conjunction", "and", "comma", "stop"):
        return False
    between = text[cue.end : stretch[0]]
    return len(between) <= 1 if cue.value == "prefix" else len(between.split()) <= _NEAR


def purposes(tags: Tags) -> set[Tag]:
    """Tags that say why an exam was done, or should be: "evaluate for pneumonia"."""
    scope: set[Tag] = set()
    for cue in tags.of("purpose"):
        reach = _forwards(cue, tags)
        # "Follow-up CT shows a nodule" reports one.
        reported = (t for t in reach if t.is_a("reporting-verb") or _opens_a_known_lesion(t, cue, reach))
        scope.update(reach.up_to(next(reported, None)))
    return scope


def _opens_a_known_lesion(tag: Tag, cue: Tag, tags: Tags) -> bool:
    """ "To evaluate the 11 mm nodule" takes it for granted that there is one."""
    is_measured = tag.means("article", "the") and tags.after(tag, 1).has("size")
    return is_measured and not cue.is_a("supposing") and tags.after(tag, 9).has("finding")


def _forwards(cue: Tag, tags: Tags) -> Tags:
    scope = Tags([cue])
    for word in tags.past(cue):
        if _ends_scope(word, scope, tags):
            break
        scope.append(word)
    return scope


def _ends_scope(tag: Tag, scope: Tags, tags: Tags) -> bool:
    if tag.kind == "except" or tag.means("conjunction", "stop", "there", "likewise"):
        return True
    if tag.means("article", "the") and scope[0].is_a("verb-denial") and _has_another_verb(scope, tag):
        return True  # "contrast was not used to evaluate the nodule"
    if _is_taken_for_granted(tag, scope, tags):
        return True
    if tag.means("article", "the") or tag.means("landmark", "inside"):
        return scope.has("part") and not scope.has("finding")  # "no uptake in the nodule"
    if tag.kind in ("grade", "degree", "size") and scope[-1].kind == "finding" and scope[-1].gap(tag) == 0:
        is_dashed = tag.start - scope[-1].end > 2  # "no embolism - moderate effusion"
        return is_dashed and tags.after(tag, 3).has("finding")
    if tag.means("bracket", "close"):
        return not scope.has("bracket", "open")
    if tag.kind != "conjunction" or tag.value == "or":
        return False
    has_subject = bool(scope.among(*SUBJECTS))
    if tag.is_a("colon"):  # nobody measures what is not there
        is_a_remark = (
            scope[0].is_a("verb-denial") and scope[0].gap(tag) > 2
        )  # "not on the first read: a fracture"
        return has_subject or is_a_remark or (tags.past(tag).has("size") and not tags.past(tag).has("bound"))
    if tag.value == "with":
        return has_subject
    if not has_subject and _lists_adjectives(scope, tag):
        return False
    if tag.value == "and" and (scope.has("verb") or (not has_subject and scope[0].is_a("verb-denial"))):
        return True
    return _starts_a_statement(tag, tags.past(tag), has_subject)


def _is_taken_for_granted(opener: Tag, scope: Tags, tags: Tags) -> bool:
    """ "No rupture of the aneurysm" leaves an aneurysm, and "no sign of the aneurysm" none."""
    if opener.kind == "trend" and opener.is_a("outcome"):  # "no pneumothorax after removal of the tube"
        return any(t.gap(opener) == 1 for t in scope.of("finding")) and not scope.has("conjunction")
    if not (opener.means("article", "the") or opener.means("landmark", "inside") or opener.is_a("pointing")):
        return False
    phrase = tags.after(opener, LONGEST_PHRASE)
    head = phrase.first("finding", "conjunction", "verb", "landmark", "article")
    if not scope[0].is_a("noun-denial") or head is None or head.kind != "finding" or not head.value:
        return False
    is_named = family(head.value) not in _PLACES and not is_vague(head.value)
    is_a_likeness = scope[-1].kind == "same" and not scope[-1].is_a("cause")  # "compatible with the mass"
    if not phrase.up_to(head).has("size") and (is_a_likeness or not is_named):
        return False
    is_its_trace = scope[0].gap(opener) == 0 or any(
        t.is_a("trace") or t.kind == "landmark" for t in scope.before(opener, 1)
    )
    is_of_the_past = phrase.up_to(head).among("time", "hedge", "date") or scope.has("time", "now")
    return not (is_its_trace or is_of_the_past)


def _has_another_verb(scope: Tags, article: Tag) -> bool:
    """Whether so many words that we do not know follow "not" that it cannot deny the noun after them."""
    return len(scope.without(scope.among("article", "time"))) == 1 and scope[0].gap(article) >= 3


def _lists_adjectives(scope: Tags, conjunction: Tag) -> bool:
    """The comma of "no large, layering effusion" comes before anything has been denied."""
    adjectives = scope.before(conjunction, 0).among("degree", "trait", "density", "adjective")
    return scope[0].is_a("noun-denial") and bool(adjectives)


def _starts_a_statement(conjunction: Tag, rest: Tags, has_subject: bool) -> bool:
    """After a comma or "and": whether a new statement starts, or the denied list goes on."""
    following = rest.after(conjunction, 0)
    upcoming = next(
        (t for t in rest if t.means("conjunction", "or", "stop", "there", "with") or t.kind == "negation"),
        None,
    )
    is_listing = upcoming is not None and upcoming.means("conjunction", "or")
    if following.has("conjunction", "or"):
        return False
    if not has_subject:
        return not is_listing and not following.among("density", "finding", "trait", "trend")
    if following.among("same", "hedge", "size", "article", "verb") or following.has("trend", "stable"):
        return True
    return not is_listing and (
        bool(following.among(*_STARTS_A_STATEMENT)) or _has_own_predicate(conjunction, rest)
    )


def _has_own_predicate(conjunction: Tag, rest: Tags) -> bool:
    """In "no effusion, emphysema is mild" the second noun has a statement of its own."""
    chunk = rest.up_to(next((t for t in rest.of("conjunction") if t.gap(conjunction) > 0), None))
    verb = chunk.first("verb")
    return verb is not None and bool(chunk.after(verb, 2).among("degree", "trend"))


def _backwards(cue: Tag, tags: Tags) -> Tags:
    scope = Tags([cue])
    for word in reversed(tags.up_to(cue)):
        is_own_clause = word.kind == "relative" and not scope.has("conjunction", "comma")
        # "Apart from the mass the liver is normal"
        is_another = (
            word.kind == "finding" and scope[-1].means("article", "the") and tags.up_to(word).has("except")
        )
        if is_own_clause or is_another or word.means("conjunction", "stop", "there"):
            break
        is_a_predicate = word.means("conjunction", "and") and tags.before(word, 2).has("trend", "better")
        if word.kind == "conjunction" and (
            cue.value == "normal"
            or ((is_a_predicate or scope.among(*SUBJECTS)) and _is_a_statement(tags.up_to(word)))
        ):
            break
        if word.is_a("comma") and len(scope) == 1 and word.gap(cue) > 0 and tags.up_to(word).has("size"):
            break  # "a 3 cm mass, enhancement absent"
        scope.append(word)
    scope = scope.without(t for noun in scope.of("finding") for t in as_an_object(noun, tags))
    is_final = cue.is_a("closing-denial") or cue.value == "normal"
    return scope if is_final else Tags([*scope, *_forwards(cue, tags)])


def _is_a_statement(earlier: Tags) -> bool:
    """Whether the words since the last conjunction assert something, as "mild emphysema" does."""
    conjunction = Tags(reversed(earlier)).first("conjunction")
    chunk = Tags([conjunction, *earlier.past(conjunction)]) if conjunction else earlier
    asserts = (
        chunk.among("verb", "size", "degree")
        or chunk.has("trend", "stable")
        or chunk.has("conjunction", "there")
    )
    return bool(asserts) and not chunk.has("relative")
