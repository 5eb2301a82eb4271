"""Sentences that lean on an earlier one: "It measures 6 mm", or "RUL, image 48, 7 mm" in a list."""

from radline.nlp.kinds import is_plural
from radline.nlp.layout.sections import Passage
from radline.nlp.organs import UNSURE, named_organ
from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.tags import TRENDS, WHERE, Tags, unspoken
from radline.nlp.words.kinship import family, has_habit, is_only_of_the_chest, is_vague
from radline.nlp.words.profiles import CHEST


def leans_back(tags: Tags, topic: Clause) -> bool:
    """Whether a sentence has no subject of its own."""
    if all(t.kind == "density" or t.is_a("bare-ground-glass") for t in tags):
        return family(topic.head.value) == "nodule"  # "Pure ground glass."
    if topic.organ not in (*CHEST, UNSURE) and (
        tags.has("chest")
        or (tags.has("level") and tags.has("unit"))
        or any(is_only_of_the_chest(t.value) for t in tags.of("finding"))
    ):
        return False
    if (
        topic.tags.has("trend", "resolved")
        and tags.among("size", "trend")
        and (tags.has("size") or not tags[0].means("pronoun", "it"))
    ):
        return False  # what has gone has no size and no further trend
    is_past_a_device = topic.organ == "device" and (
        tags.has("finding") or tags.has("trend", "better", "worse")
    )
    if is_past_a_device or _measures_others(tags, topic):
        return False
    if tags.among("finding", "organ"):
        return _interprets(tags) or _adds_a_part(tags, topic) or _measures_it(tags, topic)
    if tags.has("pronoun", "one") and (tags.among(*WHERE, "segment") or topic.tags.among("size", "count")):
        return False
    if tags.among(*WHERE) and (topic.tags.among(*WHERE) or family(topic.head.value) != "nodule"):
        return tags[0].means("pronoun", "it") or tags[0].kind == "part"
    if tags.among("pronoun", "part"):
        return True
    if size := tags.first("size"):
        return not tags.up_to(size).has("article", "a")
    if tags.has("trend", "resolved") and tags[0].kind == "article" and tags[1].gap(tags[0]):
        return False  # a noun that we do not know has gone, and the topic may not have
    if tags[0].first > (3 if tags[0].kind == "trend" else 0) or tags[0].is_a("disease-course"):
        return False
    return (
        tags[0].kind in ("trend", "time")
        or bool(tags.among("image", "volume"))
        or not tags.among("chest", "unit")
    )


def _measures_others(tags: Tags, topic: Clause) -> bool:
    """As in "It has a twin of 18 mm on the left", or a list of places with a size for each."""
    if not tags.has("size") or tags.has("emphasis"):
        return False
    sides = [{t.value for t in one.of("side")} for one in (tags, topic.tags)]
    is_a_list = (
        len(tags.of("size")) > 1 and len(tags.among("level", "zone")) > 1 and not tags.has("time", "previous")
    )
    return is_a_list or sides in ([{"left"}, {"right"}], [{"right"}, {"left"}])


def _measures_it(tags: Tags, topic: Clause) -> bool:
    """As in "Maximum thickness is 14 mm, at T8", where the organ only says where it was measured."""
    lead = tags.up_to(tags.first("organ"))
    size = lead.first("size")
    is_stated = size is not None and lead.up_to(size).has("verb") and not lead.has("article", "a")
    return is_stated and not tags.has("finding") and not topic.tags.has("size") and topic.organ != "device"


def _adds_a_part(tags: Tags, topic: Clause) -> bool:
    """As in "A nodule has formed along its wall"."""
    is_of_topic = any(t.is_a("possessive") and tags.after(t, 1).has("part") for t in tags)
    is_indefinite = tags.up_to(tags.first("finding")).has("article", "a")
    return (
        is_of_topic
        and is_indefinite
        and has_habit("focal", [family(topic.head.value)])
        and not tags.among(*WHERE)
    )


def _interprets(tags: Tags) -> bool:
    """As in "This likely represents atelectasis"."""
    subject = tags.first("finding", "organ")
    lead = tags.up_to(subject)
    if not lead or lead.has("conjunction", "with", "there") or lead[0].is_a("bare-hedge"):
        return False
    if subject and subject.kind == "organ" and not lead.has("pronoun", "it"):
        return False
    is_led = (lead[0].first <= 1 and lead[0].means("same", "diagnosis")) or (
        lead[0].first == 0 and lead[0].means("pronoun", "it")
    )
    is_diagnosis = lead.has("same", "diagnosis") and not tags.among(*WHERE, "chest") and not lead.has("trend")
    is_linked = bool(lead.among("same", "part", "verb")) or not tags.has("conjunction", "and", "with")
    return (is_led or is_diagnosis or lead.has("part", "solid")) and is_linked


def extend(topic: Clause, tags: Tags, end: int) -> None:
    """Adds a sentence to the clause that it leans on, if it says anything that a timeline keeps."""
    heads = tags.of("finding")
    if not (
        heads
        or tags.among("size", "image", "volume", "density")
        or tags.has("trend", *TRENDS)
        or tags.has("trait", "spiculated")
    ):
        return
    if heads and not tags.has("part"):
        # A diagnosis brings its own adjectives, which are not the trend of the finding.
        tags = tags.without(tags.past(heads[0]).of("trend"))
    if topic.tags.among(*WHERE):
        added = tags.without(tags.among(*WHERE)).apart_from(topic.tags)
    else:
        added = tags.apart_from(topic.tags)
    diagnoses = [head for head in added.of("finding") if not added.up_to(head).has("part")]
    topic.tags, topic.end = Tags([*topic.tags, *added]), end
    topic.heads, topic.diagnoses = Tags([*topic.heads, *diagnoses]), Tags([*topic.diagnoses, *diagnoses])
    if topic.organ == UNSURE:
        topic.organ = named_organ(tags) or UNSURE


def supply_head(tags: Tags, plain: Tags, passage: Passage, listed: Clause | None) -> None:
    """Gives "RUL, image 48, 7 mm" and "the smaller one" the noun that they leave out."""
    subject = plain.first("finding", "organ")
    lead = plain.up_to(subject)
    if subject and (
        (subject.kind == "organ" and not (subject.value == "node" and lead.has("unit", "lobe")))
        or not lead.has("size")
        or not (_explains_a_size(lead, passage) or lead.has("pronoun", "one"))
    ):
        return
    if lead and (noun := _missing_noun(lead, passage, listed)):
        anchor = next(iter(lead.of("pronoun", "one")), lead[0])
        tags.insert(tags.index(anchor), unspoken("finding", noun, anchor))


def _explains_a_size(lead: Tags, passage: Passage) -> bool:
    """Whether the noun to come is a diagnosis, or a feature of what the label names: "with retraction"."""
    rest = lead.past(lead.of("size")[0])
    return rest.has("same") or (passage.label.has("finding") and rest.has("conjunction", "with"))


def _missing_noun(tags: Tags, passage: Passage, listed: Clause | None) -> str | None:
    is_news = tags.has("trend", *TRENDS)
    is_member = tags.has("pronoun", "one") or bool(tags.among(*WHERE) and tags.among("size", "image"))
    if label := passage.label.of("finding"):
        is_filled = passage.opens_field and (is_news or tags.among("degree", "verb", "trait"))
        if (
            (is_member and is_news)
            or is_filled
            or (tags.among("size", *WHERE) and (is_member or not tags.has("chest")))
        ):
            return label[-1].value
    if is_news and passage.opens_field and passage.label.has("unit", "lobe") and passage.label.has("image"):
        return "nodule"  # "LLL, image 40: stable"
    if tells_of_clearing(tags):
        return "opacity"
    if tags.has("chest", "pleura") and tags.has_a("thickness"):
        return "pleural thickening"
    if listed and is_member and (is_news or tags.among("size", "image")):
        return listed.head.value
    if tags.has("density", "solid", "part-solid") and tags.has("unit", "lobe") and tags.has("image"):
        return "nodule"
    return "nodule" if tags.has("size") and _reads_as_a_nodule(tags, passage) else None


def tells_of_clearing(tags: Tags) -> bool:
    """As in "the left base has cleared", which names the place and not what was in it."""
    return (
        tags.of("trend").has_a("clearing")
        and tags.has("side")
        and bool(tags.among("level", "zone"))
        and not tags.has("chest", "pleura")
    )


def _reads_as_a_nodule(tags: Tags, passage: Passage) -> bool:
    """A lobe and a size with no noun, as lists give them."""
    if passage.label_start is not None and (
        passage.label.has("unit", "lobe") or passage.label.has("trait", "perifissural")
    ):
        return tags[0].first <= 1
    is_terse = passage.sentence.is_item or tags.among("density", "image") or tags.has("pronoun", "one")
    is_in_lung = tags.has("unit", "lobe") or tags.has("trait", "perifissural")
    return is_in_lung and bool(is_terse or not tags.has("verb"))


def says_more_of(found: list[Clause], topic: Clause) -> bool:
    """A second size or a second trend may be another lesion's, so it is left to the linker."""
    clause, *others = found
    if any(clause.tags.has(kind) and topic.tags.has(kind) for kind in ("size", "trend")):
        return False
    if not all(is_vague(one.head.value) and not one.tags.among(*WHERE, "organ", "size") for one in others):
        return False
    opener = next((t for t in clause.tags.of("pronoun", "it") if t.first == 0), None)
    if opener and not clause.tags.has("size"):
        is_named_again = opener.gap(clause.head) <= 1 and topic.heads.has("finding", clause.head.value)
        return is_named_again or (is_vague(clause.head.value) and not clause.tags.among(*WHERE, "organ"))
    is_in_its_organ = clause.organ in (topic.organ, UNSURE) or clause.is_organ_guessed
    return is_the_same(clause, topic) and is_in_its_organ and not clause.structures


def lend_to_members(topic: Clause, found: list[Clause]) -> None:
    """After "Two new lesions are seen", each that the next sentence measures is new."""
    count = topic.tags.up_to(topic.head).first("count")
    members = [c for c in found if c.organ == topic.organ and c.tags.has("size") and not is_plural(c)]
    if count and is_plural(topic) and len(members) == int(count.value):
        topic.needs_row = True  # it is those, and no third
        for member in members:
            trends = topic.tags.of("trend", *TRENDS)
            if trends and not member.tags.has("time", "previous"):
                member.tags = Tags([*member.tags, *trends.apart_from(member.tags)])


def is_the_same(clause: Clause, topic: Clause) -> bool:
    """As in "There is a right effusion. The effusion is 4 cm deep"."""
    lead = clause.tags.up_to(clause.head)
    return (
        clause.head.value == topic.head.value
        and clause.start >= topic.end
        and bool(lead)
        and lead[0].means("article", "the")
        and not (is_plural(clause) or is_plural(topic) or clause.tags.among(*WHERE, "segment"))
        and not lead.among("trait", "density", "size")
        and not clause.tags.has("trait", "other", "another")
    )
