"""Reads a report's sentences in order, since many lean on the one before: "It measures 6 mm"."""

from dataclasses import replace

from radline.clinical.kinship import family, has_habit, is_vague
from radline.clinical.mentions import Mention, Statement, read_mentions, sort_tags
from radline.clinical.organs import CHEST, UNSURE, named_organ
from radline.clinical.places import PLACE_KINDS, read_place
from radline.clinical.sections import STATES_FINDINGS, Passage
from radline.clinical.sentences import MAX_SENTENCE
from radline.clinical.tags import Tag, Tags, tag

_WHERE = ("side", "level", "zone")
_NEWS = ("new", "stable", "worse", "better", "resolved")


class Discourse:
    """Collects the mentions of one report."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mentions: list[Mention] = []
        self._topic: Mention | None = None
        """The mention that the next sentence may go on describing."""
        self._listed: Mention | None = None
        """The lesions whose members a list may go on to give."""
        self._organ: str | None = None

    def read(self, passage: Passage, tags: Tags | None = None) -> None:
        sentence = passage.sentence
        if passage.opens_field or sentence.opens_paragraph or (sentence.is_item and not passage.is_detail):
            self._organ = None
            self._topic = self._topic if passage.is_detail else None
        if passage.opens_field and not passage.is_detail and not passage.label.has("finding"):
            self._listed = None
        if passage.section not in STATES_FINDINGS:
            self._topic = None
            return
        tags = tag(self.text, sentence.start, sentence.end) if tags is None else tags
        if _is_an_indication(tags, passage, self.mentions):
            return
        if tags.has("general") and not tags.among(*_WHERE):
            self._topic = None
            return
        statement = sort_tags(tags)
        if self._continues_topic(passage, statement):
            return
        self._supply_head(passage, statement)
        field_organ = _field_organ(passage.label)
        found = read_mentions(self.text, statement, sentence.start, sentence.end, [field_organ, self._organ])
        for mention in found:
            self._place_in_context(mention, passage)
        self.mentions += found + _denials(statement, passage, [field_organ, self._organ])
        self._topic = found[-1] if found else None
        focal = [
            m for m in found if m.organ in CHEST and has_habit("focal", (family(h.value) for h in m.heads))
        ]
        if focal and (focal[-1].heads[0].text or self._listed is None):
            self._listed = focal[-1]
        if found or tags.among("organ", "chest"):
            self._organ = found[-1].organ if found else named_organ(tags)
            self._organ = None if self._organ in (UNSURE, "elsewhere") else self._organ

    def _continues_topic(self, passage: Passage, statement: Statement) -> bool:
        topic, tags = self._topic, statement.tags.without(statement.landmarks)
        if topic is None or passage.sentence.end - topic.start > MAX_SENTENCE:
            return False
        if not tags:
            if passage.is_detail or statement.denied.has("part"):
                return True
            return False
        if not (passage.is_detail or _leans_back(tags, topic)):
            return False
        heads = Tags() if passage.is_detail else tags.of("finding")
        if passage.is_detail and statement.denied:
            return True
        is_news = (
            heads
            or passage.is_detail
            or tags.among("size", "image", "volume")
            or tags.has("trend", *_NEWS)
            or tags.has("trait", "spiculated")
        )
        if is_news:
            # Word counts restart with each sentence; shifting them keeps neighbours apart.
            shift = max(t.last for t in topic.tags) + 10
            shifted = {t: replace(t, first=t.first + shift, last=t.last + shift) for t in tags}
            is_placed = bool(topic.tags.among(*_WHERE))
            topic.tags = Tags(
                [*topic.tags, *(new for t, new in shifted.items() if not (is_placed and t.kind in _WHERE))]
            )
            diagnoses = [shifted[h] for h in heads if not tags.within(0, h.start).has("part")]
            topic.heads, topic.diagnoses = (
                Tags([*topic.heads, *diagnoses]),
                Tags([*topic.diagnoses, *diagnoses]),
            )
            topic.end = passage.sentence.end
            if topic.organ == UNSURE:
                topic.organ = named_organ(tags) or UNSURE
        return True

    def _supply_head(self, passage: Passage, statement: Statement) -> None:
        """Gives "RUL, image 48, 7 mm" and "the smaller one" the noun that they leave out."""
        tags = statement.tags.without(statement.landmarks)
        first = next(iter(tags.among("finding", "organ")), None)
        lead = tags.within(0, first.start) if first else tags
        if first and not (first.kind == "finding" and lead.has("size") and lead.has("same")):
            if first.kind == "organ" or not lead.has("pronoun", "one") or not lead.has("size"):
                return
        label = passage.label.of("finding")
        is_member = lead.has("pronoun", "one") or (lead.among(*_WHERE) and lead.among("size", "image"))
        is_filled = passage.opens_field and (
            lead.among("degree", "verb", "trait") or lead.has("trend", *_NEWS)
        )
        if label and (is_member or is_filled or (lead.among("size", *_WHERE) and not lead.has("chest"))):
            noun = label[-1].value
        elif self._listed and is_member and (lead.among("size", "image") or lead.has("trend", *_NEWS)):
            noun = self._listed.heads[0].value
        elif lead.has("size") and _reads_as_a_nodule(lead, passage):
            noun = "nodule"
        else:
            return
        anchor = next(iter(lead.of("pronoun", "one")), lead[0])
        head = Tag("finding", noun, "", anchor.start, anchor.start, anchor.first, anchor.first - 1)
        statement.tags.insert(statement.tags.index(anchor), head)

    def _place_in_context(self, mention: Mention, passage: Passage) -> None:
        mention.section = passage.section
        is_implied = not mention.heads[0].text
        mention.is_one |= (
            is_implied
            and not mention.tags.has("trait", "many")
            and not any(t.text == "others" for t in mention.tags)
        )
        if is_implied and mention.organ == UNSURE:
            mention.organ = "lung"
        needs_label = (
            (is_implied and not passage.label.has("finding", "nodule", "lesion")) or passage.label.has("level")
        )
        if needs_label and passage.label_start is not None and mention.start == passage.sentence.start:
            mention.start = passage.label_start
        if (mention.tags.among("level", "zone") and read_place(mention.tags).side) or mention.borrowed:
            return
        points_back = (
            is_implied
            or mention.tags.has("trait", "same-lobe")
            or (mention.tags.has("segment")
            and not mention.tags.among("side", "level"))
        )
        if self._listed and points_back and family(mention.heads[0].value) == "nodule":
            mention.borrowed = (
                self._listed.tags.among("side", "level", "unit", "zone") or self._listed.borrowed
            )
        elif passage.label.among("side", "level"):
            mention.borrowed = passage.label.among(*PLACE_KINDS)
        elif self._topic and mention.tags.has("trait", "beside"):
            mention.borrowed = self._topic.tags.among(*PLACE_KINDS)


def _reads_as_a_nodule(tags: Tags, passage: Passage) -> bool:
    """A lobe and a size with no noun, as lists and tables give them."""
    if passage.label_start is not None and passage.label.has("unit", "lobe"):
        return tags[0].first <= 1
    is_terse = (
        passage.sentence.is_item
        or tags.among("density", "image")
        or tags.has("pronoun", "one")
        or not tags.has("verb")
    )
    return (tags.has("unit", "lobe") or tags.has("trait", "perifissural")) and bool(is_terse)


def _field_organ(label: Tags) -> str | None:
    if label.has("chest"):
        return "pleura" if {t.value for t in label.of("chest")} == {"pleura"} else "lung"
    return next((t.value for t in label.of("organ") if t.value != "device"), None)


def _is_an_indication(tags: Tags, passage: Passage, so_far: list[Mention]) -> bool:
    """An opening such as "Dyspnea and effusion" gives the reason for the exam, heading or not."""
    is_opening = passage.sentence.start < 100 and not so_far and not passage.opens_field
    return (
        is_opening
        and (tags.has("symptom") or any(t.text == "?" and t.first == 0 for t in tags))
        and not tags.among("verb", "size")
        and not tags.has("joint", "there")
    )


def _leans_back(tags: Tags, topic: Mention) -> bool:
    """Whether a sentence has no subject of its own."""
    subjects = tags.among("finding", "organ")
    lead = tags.within(0, subjects[0].start) if subjects else tags
    if subjects:
        if subjects[0].kind == "organ" and not lead.has("pronoun", "it"):
            return False
        if any(t.text == "its" and tags.after(t, 1).has("part") for t in tags):
            return True
        opening = lead[0] if lead else None
        is_led = (
            opening is not None
            and opening.first <= 1
            and (opening.kind == "same" or opening.means("pronoun", "it"))
        )
        if not is_led and not (
            lead.has("part", "solid")
            or (lead.has("same", "diagnosis")
            and not tags.among(*_WHERE)
            and not lead.has("joint", "there"))
        ):
            return False
        if (
            lead.has("joint", "with")
            or (opening is not None
            and opening.text.startswith(("poss", "prob", "query", "?")))
        ):
            return False
        return (
            not tags.has("joint", "and", "with")
            or bool(lead.among("same", "part", "verb"))
            or all(is_vague(h.value) for h in subjects)
        )
    if tags.has("pronoun", "one") and (
        tags.has("segment") or tags.among(*_WHERE) or topic.tags.has("size") or topic.tags.has("count")
    ):
        return False
    if tags.among(*_WHERE) and topic.tags.among(*_WHERE):
        return tags[0].means("pronoun", "it") or tags[0].kind == "part"
    if (
        tags.has("size")
        and tags.within(0, tags.of("size")[0].start).has("article", "a")
        and not tags.among("part", "pronoun")
    ):
        return False
    if not tags.among("pronoun", "size", "part") and (tags[0].first > 3 or "progression" in tags[0].text):
        return False
    return bool(
        tags.among("pronoun", "size", "part", "image", "volume")
        or tags[0].kind in ("trend", "time")
        or not tags.among("chest", "unit")
    )


def _denials(statement: Statement, passage: Passage, around: list[str | None]) -> list[Mention]:
    """What the sentence says is not there. "The known nodule is not seen" is news of that nodule."""
    tags, sentence = statement.denied, passage.sentence
    if not tags.has("finding"):
        return []
    plain = Statement(tags.without(tags.among("negation", "same")), Tags(), set())
    mentions = (
        read_mentions("", plain, tags[0].start, sentence.end, around)
        if not tags.has("size")
        else read_mentions(
            "",
            Statement(plain.tags.without(plain.tags.of("size")), Tags(), set()),
            tags[0].start,
            sentence.end,
            around,
        )
    )
    for mention in mentions:
        mention.section, mention.denied = passage.section, True
        lead = tags.within(0, mention.heads[0].start)
        was_there = (
            tags.has("negation", "after")
            and not any("recurred" in t.text or "likely" in t.text for t in tags)
            and (
                mention.tags.has("trait", "known")
                or (lead.has("article", "the")
                and lead[0].kind == "article")
                or (mention.tags.has("time", "previous")
                and mention.tags.has("verb"))
            )
        )
        is_gone = (
            any(t.text == "residual" for t in tags.before(mention.heads[0], 3))
            and family(mention.heads[0].value) != "nodule"
        )
        if (was_there or is_gone) and not mention.tags.has("trend", "new"):
            gone = Tag("trend", "resolved", "", mention.start, mention.start, -9, -9)
            mention.tags = Tags([gone, *mention.tags.without(mention.tags.among("partly", "trend"))])
            mention.denied, mention.needs_row = False, True
            mention.start = (
                min(mention.start, *(t.start for t in tags)) if len(mentions) == 1 else mention.start
            )
    return mentions
