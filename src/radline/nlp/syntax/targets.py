"""The shorthand of a response assessment: "target" for a lesion, lists with no nouns, and bare verdicts."""

import re
from dataclasses import replace
from itertools import pairwise

from radline.nlp.measurements import size_roles
from radline.nlp.organs import named_organ
from radline.nlp.syntax.clauses import Clause, outside_brackets
from radline.nlp.syntax.structures import is_only_measured
from radline.nlp.text.tags import WHERE, Tag, Tags, unspoken
from radline.nlp.words.lexicon import is_a
from radline.nlp.words.patterns import whole_words

_VERDICT = whole_words("sentences", "verdict")
_NUMBERED = re.compile(r"\bTL?\d(?= ?\([^()]{3,40}\))")
"""As in "T1 (liver segment 7)"."""
_OPENER = whole_words("sentences", "opens-a-list")


def is_a_bare_verdict(text: str, start: int, end: int, tags: Tags) -> bool:
    """ "Stable disease" is said of the patient, and is no news of the lesion that was named last."""
    return not tags.among("finding", "size", "organ", "chest", *WHERE) and bool(
        _VERDICT.search(text, start, end)
    )


def with_target_nouns(text: str, start: int, end: int, tags: Tags) -> Tags:
    """ "The adrenal target" is a lesion. In "target lesions are a ...", the lesions are only announced."""
    if (opener := _OPENER.match(text, start, end)) and tags.within(opener.end(), end).has("finding"):
        return tags.within(opener.end(), end)
    for found in _NUMBERED.finditer(text, start, end):
        place = tags.within(found.end(), text.find(")", found.end()))
        if place.among("organ", "unit") and not place.has("finding") and not place.has("organ", "node"):
            noun = unspoken("finding", "lesion", tags.within(found.end(), end)[0])
            tags = Tags(sorted([noun, *tags.without(tags.within(*found.span()))], key=lambda t: t.start))
    for word in [t for t in tags if is_a(t.text, "target-noun")]:
        own = tags.between(tags.of("conjunction"), word)
        is_placed = own.up_to(word).among("unit", "zone", "chest") or (
            word.text != "primary" and own.up_to(word).has("organ")
        )
        if word in tags and is_placed and not own.has("finding"):
            name = (
                "tumor" if word.text == "primary" else "lymph node" if own.has("organ", "node") else "lesion"
            )
            noun = replace(
                word, kind="finding", value=name, text=f"{name}s" if word.text == "targets" else name
            )
            tags = Tags(sorted([*(t for t in tags if t.start != word.start), noun], key=lambda t: t.start))
    return tags


def with_stops(tags: Tags) -> Tags:
    """Ends each lesion of a dictation with no punctuation: "liver metastasis 3 cm left adrenal mass 2 cm"."""
    stops, sizes = Tags(), tags.of("size")
    for size, following in pairwise(sizes):
        since = tags.between(Tags(sorted([*tags.of("conjunction"), *stops], key=lambda t: t.start)), size)
        head = since.within(size.end, following.start).first("finding")
        opening = tags.after(size, 0).first("side", "organ", "level", "article", "pronoun")
        own = since.up_to(size).first("finding")
        if own and head and opening and following in since and not since.up_to(own).has("size"):
            stops.append(unspoken("conjunction", "stop", opening))
    return Tags(sorted([*stops, *tags], key=lambda t: t.start)) if stops else tags


def with_times(text: str, tags: Tags, label: Tags) -> Tags:
    """Under "Targets (current; baseline):", dates the two sizes of "spleen 19 mm; 24 mm"."""
    times = list(dict.fromkeys(t.value for t in label.of("time", "now", "previous")))
    if len(times) < 2 or len(sizes := tags.of("size")) != 2:
        return tags
    first, second = sizes
    if text[first.end : second.start].strip(" \t;,/|(-–"):
        return tags
    kept = tags.without(tags.within(first.end, second.start).of("conjunction"))
    return Tags(sorted([unspoken("time", times[1], second), *kept], key=lambda t: t.start))


def with_a_head_for_each(text: str, tags: Tags, label: Tag | None) -> Tags:
    """Gives a noun to each item of a list such as "RUL 22 mm; liver segment 2, 14 mm".

    With no heading that names lesions, "spleen 12 cm" is the organ's own size, and a segment's is not.
    """
    if len(tags.of("size")) < 2 or not (label or tags.has("organ", "segment")):
        return tags
    items = _items(text, tags)
    bare = [item for _, item in items if not item.has("finding")]
    is_of_lesions = label or all(
        one.has("organ", "segment", "node") or one.has("unit", "lobe") for one in bare
    )
    if len(items) < 2 or not bare or not is_of_lesions:
        return tags
    if not label and all(item.has("organ", "segment") and _is_joined(mark) for mark, item in items):
        return tags  # one noun serves them all, and so may its trend
    heads = [unspoken("finding", _noun_of(text, one, tags, label), one[0]) for one in bare]
    stops = {mark: replace(mark, value="stop") for mark, _ in items if mark}
    return Tags(sorted([*heads, *(stops.get(t, t) for t in tags)], key=lambda t: t.start))


def _noun_of(text: str, item: Tags, tags: Tags, label: Tag | None) -> str:
    if named_organ(item) == "node":
        return "lymph node"
    if label is None:
        return "lesion"
    measured = Tags([*item, *tags.past(item[-1]).of("size")[:1]])
    return "measurement" if is_only_measured(text, measured, label) else label.value


def mark_members(clauses: list[Clause]) -> None:
    """In "metastases in the RUL (40 mm) and LLL (30 mm)", the plural noun's own size is one lesion's."""
    measured = [clause for clause in clauses if clause.tags.has("size")]
    for clause, following in pairwise(measured):
        is_of_many = clause.tags.has("bound") or clause.tags.has("trait", "many", "larger")
        is_single = len(clause.tags.of("size")) == 1 and not clause.tags.has("conjunction", "and")
        clause.is_one |= following.is_implied and is_single and not is_of_many


def _items(text: str, tags: Tags) -> list[tuple[Tag | None, Tags]]:
    """Each with the mark that opens it, and its tags up to its size. None unless each has its own place."""
    sizes = [t for t, role in size_roles(text, tags).items() if role == "current"]
    marks = outside_brackets(tags).of("conjunction", "stop", "comma", "and")
    items: list[tuple[Tag | None, Tags]] = []
    for before, size in zip([None, *sizes], sizes, strict=False):
        own = (tags.past(before) if before else tags).up_to(size)
        place = own.first("organ", "level", "zone")
        mark = next(reversed(marks.within(before.end, place.start)), None) if before and place else None
        is_said_of_all = not before and not own.has("finding") and own.among("verb", "trend")
        if not place or (before and not mark) or is_said_of_all:
            return []
        items.append((mark, own.past(mark) if mark else own))
    return items


def _is_joined(mark: Tag | None) -> bool:
    return mark is None or mark.value != "stop"
