"""Finds the words that name a finding only where the subject is another organ than the lung.

"Dilated", "stranding" and "lymph node" are such words. So is any word that is built like the name of a
disease, and any noun that is placed in a structure and measured or compared: no list names everything.
"""

import re
from functools import lru_cache
from itertools import pairwise

from radline.nlp.kinds import is_plural
from radline.nlp.layout.sections import Passage
from radline.nlp.organs import NEIGHBOURS, Around, most_exact, named_organ, settled
from radline.nlp.syntax.assertions import is_normal_now
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.mentions import Statement
from radline.nlp.syntax.structures import is_only_measured, joins_stations
from radline.nlp.text.remarks import is_an_aside, unknown_words
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import TRENDS, Tag, Tags, tag, unspoken, untagged_words
from radline.nlp.words.anatomy import structure_tags
from radline.nlp.words.kinship import is_beyond_the_lung, is_vague
from radline.nlp.words.lexicon import concepts, is_a, vocabulary
from radline.nlp.words.profiles import CHEST

_NON = re.compile(r"\bnon[- ]$", re.IGNORECASE)
_KEPT_INSIDE = ("organ", "side", "segment", "density", "trait", "level")


def is_about_another_organ(tags: Tags, around: Around) -> bool:
    if tags.has("organ") or any(is_beyond_the_lung(t.value) for t in tags.of("finding")):
        return True
    return around.nearest not in CHEST and not tags.has("chest")


def with_heads(text: str, start: int, end: int, tags: Tags, around: Around) -> Tags:
    """The sentence's tags, and the findings that other organs' words add to them."""
    signs = tag(text, start, end, vocabulary("signs")).of("finding")
    signs += [
        Tag("finding", "device", t.text, t.start, t.end, t.first, t.last) for t in tags.of("organ", "device")
    ]
    signs += [
        word for word in untagged_words(text, start, end, [*tags, *signs]) if _names_a_disease(word.text)
    ]
    if not signs:
        return tags
    is_elsewhere = around.nearest not in (*CHEST, *NEIGHBOURS) and not tags.has("chest")
    outer = tags.without(joins_stations(text, start, Tags([*tags, *signs])))
    edges = [
        start,
        *(t.start for t in outer if (t.kind == "conjunction" and not t.is_a("colon")) or t.text == "without"),
        end,
    ]
    has_organ = any(t.value not in NEIGHBOURS for t in tags.of("organ")) and not tags.has("chest")
    for left, right in pairwise(edges):
        for sign in sorted(signs.within(left, right), key=_is_weak):
            chunk = tags.within(left, right)
            is_negated = _NON.search(text, max(0, sign.start - 5), sign.start)
            if not is_negated and _is_a_head(sign, chunk, tags, is_elsewhere or has_organ):
                tags = _replacing(tags, sign)
    return tags


def _is_weak(sign: Tag) -> bool:
    return sign.value in concepts() and concepts()[sign.value].weak


def _is_a_head(sign: Tag, chunk: Tags, tags: Tags, is_elsewhere: bool) -> bool:
    if any(
        t.start <= sign.start and sign.end <= t.end and t.text != sign.text
        for t in tags.among("finding", "plain", "organ", "normal")
    ):
        return False  # it is part of a longer phrase
    if any(t.start == sign.start and t.end == sign.end for t in tags.of("finding")):
        return False  # the lung's word will be read again once its organ is known
    if sign.value in ("device", "lymph node"):
        return True
    if _is_the_change(sign, tags):
        return False
    if sign.text.endswith("walled") and tags.after(sign, 2).has("finding"):
        return False  # a thick walled cyst is a cyst
    names_an_organ = any(t.value not in NEIGHBOURS for t in chunk.of("organ"))
    is_elsewhere = is_elsewhere and not sign.is_a("whole-course")
    if not (names_an_organ or is_elsewhere) or (chunk.among("chest", "zone") and not names_an_organ):
        return False
    return not _is_weak(sign) or _stands_alone(sign, chunk, tags, names_an_organ)


def _is_the_change(sign: Tag, tags: Tags) -> bool:
    """Of "the aneurysm is 45 mm, so 7 mm of growth", as against "a growth in the cecum"."""
    is_a_trend = is_vague(sign.value) and any(
        t.start == sign.start and t.is_a("change-noun") for t in tags.of("trend")
    )
    return (
        is_a_trend
        and not tags.before(sign, 3).has("article", "a")
        and bool(tags.up_to(sign).among("finding", "size"))
    )


def _stands_alone(sign: Tag, chunk: Tags, tags: Tags, names_an_organ: bool) -> bool:
    """Whether "enlarged" or "enhancement" is the finding, and does not describe something else."""
    if chunk.among("finding", "normal") or tags.before(sign, 1).has("normal"):
        return False
    if (
        tags.up_to(sign).has("normal")
        and tags.before(sign, 0).has("conjunction", "and", "comma", "or")
        and not names_an_organ
    ):
        return False  # "normal in size and enhancement"
    if tags.after(sign, 1).of("organ").has_a("organ-adjective") and tags.past(sign).has("organ", "node"):
        return False
    if (later := tags.past(sign).first("finding", "negation")) and later.kind == "finding":
        is_apart = tags.within(sign.end, later.start).has("conjunction", "and", "stop")
        if not (is_apart or tags.within(sign.end, later.end + 12).has("organ")):
            return False  # "bulky, with a nodule"
    is_described = tags.up_to(sign).among("finding", "size") or tags.has("pronoun", "it")
    return names_an_organ or not is_described


def _replacing(tags: Tags, head: Tag) -> Tags:
    """In "the spleen is enlarged" and "surgically absent", the cue has become part of the finding."""
    kept = [t for t in tags if t.end <= head.start or t.start >= head.end or t.kind in _KEPT_INSIDE]
    return Tags(sorted([*kept, head], key=lambda t: t.start))


@lru_cache(maxsize=50_000)
def _names_a_disease(word: str) -> bool:
    return is_a(word, "disease-ending") and not is_a(word, "no-disease")


def _is_a_noun(word: Tag) -> bool:
    return len(word.text) > 3 and not is_a(word.text, "no-noun")


def _open_head(text: str, sentence: Sentence, tags: Tags) -> Tag | None:
    """The unknown noun of "a 12 mm tophus in the knee" or of "the tophus has grown"."""
    words = Tags() if is_an_aside(text, sentence) else unknown_words(text, sentence, tags)
    for cue in tags:
        is_measured = cue.kind == "size" and (tags.before(cue, 2).has("article", "a") or cue.first == 0)
        is_compared = cue.means("trend", *TRENDS) and cue.first <= 2
        if is_measured or is_compared or cue.kind == "degree":
            run = [
                w
                for w in words
                if 0 <= w.first - cue.last - 1 <= 3
                and not tags.within(cue.end, w.start).among("conjunction", "verb", "landmark", "article")
            ]
            nouns = [w for w in run if _is_a_noun(w)]
            if nouns:
                return next((a for a, b in pairwise(nouns) if b.first - a.first > 1), nouns[-1])
    return None


def supply_head_elsewhere(
    text: str, statement: Statement, passage: Passage, around: Around, listed: Clause | None
) -> None:
    """For what is measured or compared with no noun that we know: "Segment II, 9 mm"."""
    tags, sentence = statement.plain, passage.sentence
    first, size = tags.first("finding", "same"), tags.first("size")
    is_late = (
        first
        and size
        and first.kind == "finding"
        and tags.within(size.end, first.start).has("conjunction")
        and not tags.before(size, 1).has("article", "a")
        and not tags.within(size.end, first.start).has("size")
        and not tags.after(size, 0).has("density")  # "16 mm solid, hypoechoic nodule"
    )
    tags = tags.up_to(first) if is_late or (first and first.kind == "same") else tags
    has_recovered = tags.has("organ") and tags.has("trend", "better", "resolved")
    is_normal = is_normal_now(tags) and not has_recovered
    if not tags or tags.has("finding") or is_normal or (statement.denials and not tags.has("size")):
        return
    organ = settled(most_exact(named_organ(tags), around) or "")
    is_news = tags.has("size") or tags.has("trend", *TRENDS)
    label = passage.label.first("finding")
    if label and not passage.names_a_target and is_only_measured(text, tags, label):
        label = None
    if label and tags.has("organ") and is_beyond_the_lung(label.value) and not _may_lie_in(label, organ):
        label = None  # "Portal hypertension: spleen 16 cm"
    is_member = (
        tags.has("pronoun", "one")
        or structure_tags(organ, text, passage.start, sentence.end)
        or tags.has("side")
    )
    head = None
    if (passage.names_a_target and tags.has("organ")) or (is_news and (label or organ == "node")):
        head = unspoken("finding", label.value if label else "lymph node", tags[0])
    elif (
        is_news
        and listed
        and listed.organ == organ
        and is_member
        and (is_plural(listed) or listed.is_one or tags.has("pronoun", "one"))
    ):
        head = unspoken("finding", listed.head.value, tags[0])
    elif not tags.has("finding") and (tags.has("organ") or passage.label.has("organ")):
        head = _open_head(text, sentence, statement.tags)
    is_placed = is_member or tags.among("organ", "size") or passage.label.has("organ")
    if head is None and is_news and is_placed:
        head = unspoken("finding", "measurement", tags[0])
        if any(map(_is_a_noun, unknown_words(text, sentence, statement.tags))):
            statement.tags.append(unspoken("trait", "unknown", tags[0]))  # it may not be the organ's size
    if head is None and passage.label_start is not None and all(t.kind in ("degree", "grade") for t in tags):
        signs = tag(text, passage.label_start, sentence.start, vocabulary("signs")).of("finding")
        if named := signs.first("finding") or label:  # "Coronary calcium: moderate"
            head = unspoken("finding", named.value, tags[0])
    if head:
        statement.tags = Tags(sorted([head, *statement.tags], key=lambda t: t.start))


def _may_lie_in(head: Tag, organ: str) -> bool:
    concept = concepts()[head.value]
    return organ in (concept.organ, concept.home, *concept.also_in)


def supply_head_in_the_lung(text: str, statement: Statement, passage: Passage) -> None:
    """For an unknown noun that is placed in the lung and described: "a large frond at the left base"."""
    tags, sentence = statement.plain, passage.sentence
    is_in_a_lobe = tags.has("level") and tags.has("unit")
    is_placed = is_in_a_lobe or (tags.has("side") and tags.among("zone", "chest"))
    is_described = tags.among("size", "degree") or tags.has("trend", *TRENDS) or tags.has_a("presenting")
    if (
        not (is_placed and is_described)
        or statement.denials
        or statement.tags.among("finding", "organ", "normal")
    ):
        return
    nouns = [word for word in unknown_words(text, sentence, statement.tags) if _is_a_noun(word)]
    if nouns and not is_an_aside(text, sentence):
        noun = next((a for a, b in pairwise(nouns) if b.first - a.first > 1), nouns[-1])
        noun.value = "lesion" if tags.has("size") else "abnormality"
        statement.tags = Tags(sorted([noun, *statement.tags], key=lambda t: t.start))
