"""Reads a report's sentences in order, carrying over what each leaves for the next."""

import re
from dataclasses import replace
from typing import NamedTuple

from radline.domain.findings import STAND_IN
from radline.nlp.attributes.sums import of_a_sum
from radline.nlp.layout.exams import is_of_an_unknown_part, modality
from radline.nlp.layout.forms import Record, record_tags
from radline.nlp.layout.sections import STATES_FINDINGS, Passage
from radline.nlp.organs import (
    ELSEWHERE,
    NEIGHBOURS,
    REGIONS,
    UNSURE,
    Around,
    field_organ,
    named_organ,
    region_of,
    settled,
    shows_lungs,
)
from radline.nlp.places import PLACE_KINDS, opposite, read_place
from radline.nlp.syntax.anaphora import (
    extend,
    is_the_same,
    leans_back,
    lend_to_members,
    says_more_of,
    supply_head,
)
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.denials import absent_clauses, denied_clauses, refute, supply_the_denied_head
from radline.nlp.syntax.devices import as_on_a_chest_film, with_exchanges
from radline.nlp.syntax.heads import (
    is_about_another_organ,
    supply_head_elsewhere,
    supply_head_in_the_lung,
    with_heads,
)
from radline.nlp.syntax.homonyms import settle_homonyms
from radline.nlp.syntax.mentions import Statement, read_mentions, sort_tags
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.syntax.placing import find_organ
from radline.nlp.syntax.structures import find_structures, is_an_organs_size
from radline.nlp.syntax.targets import (
    is_a_bare_verdict,
    mark_members,
    with_a_head_for_each,
    with_stops,
    with_target_nouns,
    with_times,
)
from radline.nlp.text.objects import mark_objects
from radline.nlp.text.remarks import unknown_words
from radline.nlp.text.sentences import MAX_SENTENCE
from radline.nlp.text.tags import WHERE, Tags, tag, unspoken
from radline.nlp.text.units import with_bare_sizes
from radline.nlp.words.anatomy import is_paired, structure_tags
from radline.nlp.words.kinship import family, has_habit
from radline.nlp.words.lexicon import is_a
from radline.nlp.words.profiles import CHEST

_AGE_AND_SEX = re.compile(r"\d\d ?[MF]\b")
_OPENING_CHARACTERS = 100
_FAR_FROM_THE_LUNGS = ("brain", "head", "pelvis", "breast")
"""An untitled report that opens with a finding in one of these is no exam of the chest."""
_SHOWS_NO_LUNG = (*_FAR_FROM_THE_LUNGS, "heart")


class Heard(NamedTuple):
    """A sentence or record that may state findings, as it was tagged."""

    passage: Passage
    tags: Tags
    around: Around
    statement: Statement | None = None
    """None where no word of it could give a finding."""


class Discourse:
    """Collects the clauses of one report that speak of a finding, whether they assert or deny it."""

    def __init__(self, text: str, exam: str = "") -> None:
        self.text, self._region = text, region_of(exam)
        self._is_untitled = self._region is None and not shows_lungs(exam)
        """The exam's title names no part of the body, so its first finding may."""
        self._is_of_unknown_part = self._is_untitled and is_of_an_unknown_part(exam, text)
        self._exam = exam
        self.clauses: list[Clause] = []
        self.absent: list[Clause] = []
        """What is denied outright, which may be a finding of an earlier report."""
        self.heard: list[Heard] = []
        self._topic: Clause | None = None
        """The clause that the next sentence may go on describing."""
        self._listed: Clause | None = None
        """The lesions whose members a list may go on to give."""
        self._organ: str | None = None
        self._section = "findings"

    def read(self, passage: Passage) -> None:
        sentence = passage.sentence
        if passage.section != self._section:  # even where its heading stands in the middle of a line
            self._section, self._organ, self._topic = passage.section, None, None
        if passage.label.has("segment"):
            passage.label = settle_homonyms(passage.label, Around(exam=self._region))
        if self._topic and passage.label_start is not None and _asks_for_the_change(passage):
            extend(
                self._topic,
                settle_negated_trends(tag(self.text, passage.label_start, sentence.end)),
                sentence.end,
            )
            if self._topic.end == sentence.end:
                return
        changes_subject = passage.opens_field and (sentence.opens_line or bool(passage.label))
        if changes_subject or sentence.opens_paragraph or sentence.is_item:
            self._organ = self._topic = None
        if passage.opens_field and not passage.label.has("finding"):
            self._listed = None
        if passage.section not in STATES_FINDINGS:
            self._topic = None
        elif passage.record:
            self._read_record(passage, passage.record)
        else:
            self._read_prose(passage)

    def _read_prose(self, passage: Passage) -> None:
        words, around = (self.text, passage.sentence.start, passage.sentence.end), self._around(passage)
        tags = with_target_nouns(*words, settle_homonyms(with_bare_sizes(*words, tag(*words)), around))
        if summed := of_a_sum(self.text, passage.start, passage.sentence.end, tags):
            tags, self._topic = tags.without(summed), None
            if not tags.among("finding", "organ", *WHERE):
                return
        if is_a_bare_verdict(*words, tags) and not (
            passage.opens_field and passage.label.among("organ", "finding", "chest")
        ):
            self._topic = None
            return
        if is_about_another_organ(tags, around):
            tags = tags.without([t for t in tags.of("organ", "vessel") if t.is_a("in-every-organ")])
            tags = with_exchanges(self.text, passage.sentence.start, with_heads(*words, tags, around))
        tags = with_stops(with_times(self.text, tags, passage.label))
        tags = with_a_head_for_each(self.text, tags, passage.label.first("finding"))
        mark_objects(self.text, tags)
        self._read_sentence(passage, tags, around)

    def _has_chest(self) -> bool:
        return bool(tag(self.text[: MAX_SENTENCE * 4]).among("chest", "zone"))

    def _around(self, passage: Passage) -> Around:
        is_out_of_view = self._organ in CHEST and self._region in _SHOWS_NO_LUNG  # "known lung cancer"
        before = None if is_out_of_view else self._organ
        return Around(None, field_organ(passage.label), before, self._region)

    def _read_sentence(self, passage: Passage, tags: Tags, around: Around) -> None:
        if tags and (self._is_an_indication(passage, tags) or _states_nothing(tags)):
            self._topic = None
            return
        self.heard.append(Heard(passage, tags, around))
        if not tags:
            self._topic = None
            return
        may_lean = (self._topic or self._listed or passage.label.has("finding")) and tags[0].kind != "organ"
        is_placed = tags.among("level", "side") and not tags.among("normal", "negation")
        if not (
            may_lean
            or is_placed
            or passage.names_a_target
            or tags.among("finding", "size", "trend", "degree")
        ):
            self._organ, self._topic = self._subject_of(tags), None
            return  # most sentences report a normal organ
        statement, sentence, topic = sort_tags(tags), passage.sentence, self._topic
        plain = statement.plain
        self.heard[-1] = self.heard[-1]._replace(statement=replace(statement, tags=Tags(statement.tags)))
        if topic and sentence.end - topic.start <= MAX_SENTENCE:
            if plain and leans_back(plain, topic) and not self._has_own_subject(passage, tags):
                extend(topic, plain, sentence.end)
                return
            if not plain and Tags(statement.denials).has("part"):
                return  # "No solid component" leaves the topic open
        subject = next((t for t in tags if t.kind not in ("article", "side", "trait")), tags[0])
        if (
            subject.kind == "organ"
            and subject.value not in NEIGHBOURS
            and tags.has("normal")
            and not _lists_organs(tags)
        ):
            self._organ = subject.value  # "the spleen is normal in size but holds two cysts"
            around = self._around(passage)
        supply_the_denied_head(statement)
        around = around._replace(before=_organ_set_aside(statement) or around.before)
        if self._is_elsewhere(plain, around):
            supply_head_elsewhere(self.text, statement, passage, around, self._listed)
        else:
            listed = self._listed if self._listed and self._listed.organ in CHEST else None
            supply_head(statement.tags, plain, passage, listed)
            supply_head_in_the_lung(self.text, statement, passage)
        found = read_mentions(self.text, statement, sentence.start, sentence.end, around)
        refute(self.text, found, sentence.end)
        if topic and found and says_more_of(found, topic) and sentence.end - topic.start <= MAX_SENTENCE:
            extend(topic, Tags(t for clause in found for t in clause.tags), found[-1].end)
        else:
            if topic:
                lend_to_members(topic, found)
            self._keep(found, passage)
        self.clauses += denied_clauses(statement.denials, passage, around)
        self.absent += absent_clauses(self.text, statement, passage, around)
        if not found and tags.among("organ", "chest"):
            self._organ = None if _lists_organs(tags) else named_organ(tags)

    def _subject_of(self, tags: Tags) -> str | None:
        return None if _lists_organs(tags) else named_organ(tags) or self._organ

    def _has_own_subject(self, passage: Passage, tags: Tags) -> bool:
        """In "Root 45 mm", a word that we do not know is measured, and not the last finding."""
        if tags.has("size") and tags.up_to(tags.first("size")).has("relative"):
            # "It lies beside the old necrosis, which is 7 mm"
            return not tags.among("finding", "part") and bool(
                tags.before(tags.of("relative")[0], 4).among("article", "landmark")
            )
        if tags[0].first == 0 or tags[0].kind not in ("size", "trend"):
            return False
        lead = unknown_words(self.text, passage.sentence, tags).up_to(tags[0])
        return any(not is_a(word.text, "no-noun") for word in lead)

    def _is_elsewhere(self, tags: Tags, around: Around) -> bool:
        organ = named_organ(tags) or around.nearest
        return organ not in (*CHEST, *NEIGHBOURS)

    def _read_record(self, passage: Passage, record: Record) -> None:
        tags, around = record_tags(self.text, record), self._around(passage)
        self.heard.append(Heard(passage, tags, around, Statement(tags)))
        if tags.has("unassessed") or (self._topic and self._goes_on(self._topic, tags, record.end)):
            return
        if tags.among(*WHERE, "finding", "organ") or passage.label.has("finding"):
            heads = Tags(t for t in tags.of("finding") if not t.is_a("bare-ground-glass"))
            noun = passage.label.first("finding")
            if not heads and (noun or tags.among(*WHERE, "size", "image", "trend")) and tags:
                heads.append(unspoken("finding", noun.value if noun else "nodule", tags[0]))
                # On a scan, a table with no nouns lists lesions. A sonographer's worksheet lists organs.
                is_a_scan = modality(self._exam) in ("CT", "PET/CT", "MRI")
                if not (noun or is_a_scan) and is_an_organs_size(self.text, tags, heads[0]):
                    heads[0] = unspoken("finding", "measurement", tags[0])
            if heads:
                clause = Clause(
                    heads, record.start, record.end, tags=tags, diagnoses=Tags(heads[1:]), is_one=True
                )
                clause.organ = find_organ(clause, around)
                clause.organ = settled(clause.organ, clause.head)
                clause.structures = find_structures(self.text, clause)
                self._keep([clause], passage)
            self._topic = None

    def _goes_on(self, topic: Clause, tags: Tags, end: int) -> bool:
        """Adds a record to the topic, if it is more of the topic's form."""
        is_its_place = tags.among(*WHERE) and not (topic.tags.among(*WHERE) or tags.among("finding", "size"))
        if is_its_place and topic.organ in CHEST:
            topic.tags, topic.end = Tags([*topic.tags, *tags.apart_from(topic.tags)]), end
        elif not tags.among(*WHERE, "organ"):
            extend(topic, tags, end)
        elif _is_only_a_title(topic):
            extend(topic, tags, end)
            topic.structures, self._topic = find_structures(self.text, topic), None
        else:
            return False
        return True

    def _keep(self, found: list[Clause], passage: Passage) -> None:
        mark_members(found)
        for clause in found:
            clause.section = passage.section
            self._complete(clause, passage)
            is_focal = clause.organ not in (UNSURE, ELSEWHERE) and has_habit(
                "focal", (family(h.value) for h in clause.heads)
            )
            if is_focal and (not clause.is_implied or self._listed is None):
                self._listed = clause
            self._topic = self._topic if clause is not found[0] and _is_a_feature(clause) else clause
        for clause in found if self._is_of_unknown_part else ():
            is_a_lesion = family(clause.head.value) == "nodule" and clause.tags.has("size")
            if clause.organ == "lung" and clause.is_organ_guessed and is_a_lesion:
                clause.organ, clause.is_placeless = STAND_IN, True  # an earlier report may place it
        self.clauses += found
        if self._is_untitled and found:
            self._is_untitled = False
            is_far = found[0].organ in _FAR_FROM_THE_LUNGS and not self._has_chest()
            self._region = found[0].organ if is_far else None
        if found:
            last = found[-1]
            self._organ = (
                None if last.is_placeless or last.organ in (UNSURE, ELSEWHERE, "device") else last.organ
            )
        else:
            self._topic = None

    def _complete(self, clause: Clause, passage: Passage) -> None:
        """Adds what the clause leaves to its label or to the sentences before it."""
        label = passage.label
        if clause.organ not in (*CHEST, UNSURE, ELSEWHERE):
            self._complete_elsewhere(clause, passage)
            return
        if clause.is_implied:
            clause.is_one = not clause.tags.has("trait", "many") and not clause.tags.has_a("plural-pronoun")
            clause.organ = field_organ(label) or "lung" if clause.organ == UNSURE else clause.organ
        needs_label = label.has("level") or (
            clause.is_implied and not label.has("finding", "nodule", "lesion")
        )
        if needs_label and passage.label_start is not None and clause.start == passage.sentence.start:
            clause.start = passage.label_start
        if not clause.borrowed and not (clause.tags.among("level", "zone") and read_place(clause.tags).side):
            clause.borrowed = self._place_nearby(clause, passage)
        if label.has("level") and label.has("unit", "lobe") and clause.organ in CHEST:
            clause.is_organ_guessed = False

    def _complete_elsewhere(self, clause: Clause, passage: Passage) -> None:
        label, last = passage.label, self._topic
        if clause.organ == "device" and shows_lungs(self._exam) and modality(self._exam) == "X-ray":
            clause.structures = as_on_a_chest_film(clause)
        clause.is_one |= clause.is_implied and not clause.tags.has("trait", "many")
        is_of_one = len({t.value for t in label.of("organ")} - {"segment"}) < 2 or not label.has(
            "conjunction"
        )
        labelled = "liver" if label.has("organ", "segment") else field_organ(label) or clause.organ
        if label and is_of_one and clause.organ in (labelled, named_organ(label)):
            parts = structure_tags(clause.organ, self.text, max(0, label[0].start), label[-1].end)
            clause.structures = Tags([*parts, *clause.structures]) if len(parts) == 1 else clause.structures
            clause.borrowed = clause.borrowed or label.of("side")
        if passage.label_start is not None and clause.start == passage.sentence.start and clause.is_implied:
            clause.start = passage.label_start
        is_beside = last and last.organ == clause.organ and not clause.tags.has("organ")
        if last and is_beside and _is_another_predicate(clause, last):
            clause.structures = clause.structures or last.structures
        is_beside = is_beside and is_paired(clause.organ)
        if last and is_beside and not clause.borrowed and not clause.is_implied and clause.organ != "device":
            sides = last.tags.of("side") or last.borrowed.of("side")
            clause.borrowed = opposite(sides) if clause.tags.has("trait", "contralateral") else sides

    def _place_nearby(self, clause: Clause, passage: Passage) -> Tags:
        label = passage.label
        # "RUL nodule:" places more words on that nodule, not the effusion that follows it.
        labelled = {family(t.value) for t in label.of("finding")}
        if label.among("side", "level") and labelled <= {family(h.value) for h in clause.heads}:
            return label.among(*PLACE_KINDS)
        listed = self._listed if self._listed and self._listed.organ in CHEST else None
        if listed and family(clause.head.value) == "nodule":
            lobe = listed.tags.among("side", "level", "unit", "zone") or listed.borrowed
            if clause.tags.has("trait", "contralateral") and lobe.has("side"):
                return opposite(lobe.of("side"))
            names_segment = (
                clause.tags.has("segment")
                and not clause.tags.among("side", "level")
                and not clause.tags.has("zone", "upper")
                and lobe.has("unit", "lobe")
                and (listed.start >= passage.sentence.start or passage.section != "impression")
            )
            if clause.is_implied or names_segment or clause.tags.has("trait", "same-lobe"):
                return lobe
        if self._topic and is_the_same(clause, self._topic):
            return (
                self._topic.tags.among(*PLACE_KINDS) if self._topic.tags.has("side") else self._topic.borrowed
            )
        neighbour = self._topic or listed
        is_known = clause.tags.has("trait", "another") and clause.tags.has("article", "the")
        # "The satellite nodule" lies beside its own mass, which need not be the last thing named.
        if neighbour and clause.tags.has("trait", "beside") and not (is_known and clause.tags.has("trend")):
            return neighbour.tags.among(*PLACE_KINDS)
        return Tags()

    def _is_an_indication(self, passage: Passage, tags: Tags) -> bool:
        """An opening such as "Dyspnea and effusion" gives the reason for the exam, heading or not."""
        is_opening = (
            passage.sentence.start < _OPENING_CHARACTERS and not self.clauses and not passage.opens_field
        )
        end = passage.sentence.end
        if not (is_opening and any(map(str.isalpha, self.text[end : end + MAX_SENTENCE]))):
            return False
        is_reason = (
            _AGE_AND_SEX.match(self.text, passage.sentence.start)
            or tags.has("symptom")
            or tags[0].is_a("question-mark")
        )
        is_asked = tags.has("symptom") and tags.up_to(tags.first("size")).has_a("question-mark")
        return bool(
            is_reason
            and not tags.has("verb")
            and (is_asked or not tags.has("size"))
            and not (tags.has("trend") and tags.has("time", "previous"))
            and not tags.has("conjunction", "there")
        )


def _organ_set_aside(statement: Statement) -> str | None:
    """As in "no liver lesion other than a cyst" and "assessment of the liver shows a cyst"."""
    if statement.tags.has("except"):
        return named_organ(Tags(statement.denials))
    return (
        named_organ(Tags(sorted(statement.supposed, key=lambda t: t.start))) if statement.supposed else None
    )


def _is_another_predicate(clause: Clause, last: Clause) -> bool:
    """As in "the infrarenal aorta is calcified and aneurysmal"."""
    has_a_subject = last.tags.up_to(last.tags.first("verb")).has("organ") and last.tags.has("verb")
    return has_a_subject and clause.is_joined_by("and") and not clause.tags.among("article", "verb")


def _asks_for_the_change(passage: Passage) -> bool:
    """As "Interval change: none" does, on the line of a lesion."""
    is_own_label = passage.opens_field and not passage.sentence.opens_line
    return is_own_label and bool(passage.label) and all(t.means("trend", "change") for t in passage.label)


def _lists_organs(tags: Tags) -> bool:
    """After "the liver, spleen and adrenals are normal", none of them is the subject."""
    return len({t.value for t in tags.of("organ")}.difference(NEIGHBOURS, REGIONS)) > 2


def _states_nothing(tags: Tags) -> bool:
    """Remarks on findings in general, or on what this exam cannot show."""
    if tags.has("unassessed"):
        return not tags.has("size") and len(tags.of("finding")) == 1 and not tags.has("trend", "stable")
    if tags.has("negation", "after") and tags.has_a("hiding") and not tags.among("size", "trend"):
        return True  # "the nodule is not seen, being hidden by the effusion"
    is_widespread = any(t.is_a("all-over") and tags.up_to(t).has("organ") for t in tags.of("general"))
    return tags.has("general") and not (is_widespread or tags.among("side", "size"))


def _is_only_a_title(clause: Clause) -> bool:
    """As "Lesion 1" is, above its location and size."""
    return (
        clause.organ not in (*CHEST, UNSURE)
        and len(clause.tags) == 1
        and family(clause.head.value) == "nodule"
    )


def _is_a_feature(clause: Clause) -> bool:
    """After "an aneurysm with mural thrombus", "it" is the aneurysm."""
    is_descriptive = has_habit("descriptive", [family(clause.head.value)]) or clause.organ == "device"
    return (
        clause.organ not in (*CHEST, UNSURE)
        and is_descriptive
        and clause.is_joined_by("with")
        and not clause.tags.has("size")
    )
