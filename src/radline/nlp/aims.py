"""What each test in a sentence of advice is aimed at: an organ, and a region of the body."""

import re
from collections.abc import Collection, Iterable, Iterator

from radline.domain.findings import Recommendation
from radline.nlp.layout.exams import main_organ, named_regions
from radline.nlp.subjects import Subjects, organ_words
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.timing import REGION_FIELD
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import one_of
from radline.nlp.words.profiles import profiles

_OWN_WORDS_BEFORE = re.compile(
    rf"(?:(?!{one_of('aims', 'stops-before')}\b)\b[\w/-]+ ){{0,3}}$", re.IGNORECASE
)
_OWN_WORDS_AFTER = re.compile(
    rf"{REGION_FIELD}|(?:[ /](?!{one_of('aims', 'stops-after')}\b)[\w-]+){{0,5}}", re.IGNORECASE
)
_BETWEEN_TESTS = re.compile(rf"[,;]|\b{one_of('aims', 'between-tests')}\b", re.IGNORECASE)
_OWN_WORDS_REACH = 60
NO_ORGAN = ""
_OF_MANY_ORGANS = {"abdomen", "pelvis", "limb"}


def organs_of_test(test: str) -> list[str]:
    """The only organs that a test can be for, the usual one first. Empty when it may be for any."""
    return list(word_list("exams")["tests"].get(test, {}).get("organs", ()))


def modality_of_test(test: str) -> str | None:
    modality: str | None = word_list("exams")["tests"].get(test, {}).get("modality")
    return modality


class Aims:
    """One sentence, with its tags of advice (`words`) and of anatomy (`language`)."""

    def __init__(self, subjects: Subjects, start: int, end: int, words: Tags, language: Tags) -> None:
        self.subjects, self.text, self.start, self.end = subjects, subjects.text, start, end
        self.words, self.language = words, language

    def organs(self, tests: Tags) -> list[str]:
        """A test that does not say what it is for goes with one beside it: "renal ultrasound or CT"."""
        organs = list(map(self.organ, tests))
        for at, test in enumerate(tests):
            if test.value == "imaging" or not (organs_of_test(test.value) or self._own_organs(test)):
                beside = (*range(at - 1, -1, -1), *range(at + 1, len(tests)))
                theirs = (organs[other] for other in beside if tests[other].value != "imaging")
                organs[at] = next((o for o in theirs if o and _suits(test.value, o)), organs[at])
        return organs

    def organ(self, test: Tag) -> str:
        """`NO_ORGAN` when neither the words nor the exam point to one."""
        only = organs_of_test(test.value)
        if own := [organ for organ in self._own_organs(test) if organ in only or not only]:
            return own[0]
        if not only and "abdomen" in self._own_regions(test):
            return NO_ORGAN
        fitting = (organ for organ in self._likeliest(test) if _suits(test.value, organ))
        return next(fitting, None) or next(iter(only or self.subjects.of_the_exam(guesses=False)), NO_ORGAN)

    def regions(self, tests: Tags, organ: str) -> tuple[str, ...]:
        """The aorta and the skeleton run through several regions, so naming them says too little."""
        if organ == NO_ORGAN:
            return tuple(sorted({r for t in tests for r in self._own_regions(t)} or self.subjects.regions))
        if not (profile := profiles()[organ]).is_scattered:
            return ()
        named = {region for test in tests for region in self._own_regions(test) if region in profile.regions}
        named -= {"aorta", "skeleton"}
        return tuple(sorted(named or self.subjects.regions_of(organ, self.start, self.end)))

    def part(self, tests: Tags, others: Tags) -> tuple[int, int]:
        """The stretch that times these tests. In "chest CT and brain MRI in 3 months", it is shared."""
        start, end = self.start, self.end
        if earlier := others.up_to(tests[0]):
            breaks = [*_BETWEEN_TESTS.finditer(self.text, earlier[-1].end, tests[0].start)]
            start = breaks[-1].end() if breaks else start
        if later := others.past(tests[-1]):
            breaks = [*_BETWEEN_TESTS.finditer(self.text, tests[-1].end, later[0].start)]
            if breaks and (
                breaks[-1][0] == ";" or self.text[self.own_words(tests[-1])[1] : breaks[-1].start()].strip()
            ):
                end = breaks[-1].start()
        return start, end

    def own_words(self, test: Tag) -> tuple[int, int]:
        """The test with the words that say where it looks: "renal mass MRI", "CT of the abdomen"."""
        tests = self.words.among("imaging", "biopsy", "referral")
        start = max([self.start, test.start - _OWN_WORDS_REACH, *(t.end for t in tests.up_to(test))])
        end = min([self.end, *(t.start for t in tests.past(test) if t.value != "imaging")])
        before = _OWN_WORDS_BEFORE.search(self.text, start, test.start)
        after = _OWN_WORDS_AFTER.match(self.text, test.end, end)
        return before.start() if before else test.start, after.end() if after else test.end

    def _own_regions(self, test: Tag) -> frozenset[str]:
        start, end = self.own_words(test)
        if organs_of_test(test.value):  # "MRCP" names the bile ducts, but is as often for the pancreas
            return named_regions(f"{self.text[start : test.start]} {self.text[test.end : end]}")
        return named_regions(self.text[start:end])

    def _own_organs(self, test: Tag) -> list[str]:
        """Those that the test's own words name or take in, the likeliest first."""
        start, end = self.own_words(test)
        words = Tags([*self.language.within(start, end), *self.words.within(start, end)])
        named = [organ for _, organ in sorted(organ_words(words), key=lambda word: test.gap(word[0]))]
        where = self._own_regions(test)
        if "chest" in where and modality_of_test(test.value) != "ultrasound":
            return [*_within(named, {"chest"}), "lung"]
        if where and where <= _OF_MANY_ORGANS:
            named = _within(self._likeliest(test), where)
            if "abdomen" in where:
                return named
        return [*named, *filter(None, [main_organ(where)])]

    def _likeliest(self, test: Tag) -> Iterator[str]:
        if test.kind == "biopsy":  # of "endoscopy and biopsy", the one is done through the other
            yield from (organ for scope in self.words.of("referral") for organ in organs_of_test(scope.value))
        yield from self.subjects.likeliest(self.start, self.end, test.start, guesses=False)


def _within(organs: Iterable[str], where: Iterable[str]) -> list[str]:
    return [organ for organ in organs if not set(where).isdisjoint(profiles()[organ].regions)]


def _suits(test: str, organ: str) -> bool:
    """An ultrasound after a chest CT is not for the lung."""
    if only := organs_of_test(test):
        return organ in only
    modality = modality_of_test(test)
    is_usual = modality is None or modality in profiles()[organ].modalities
    return is_usual and (organ != "device" or modality == "X-ray")


def is_for(advice: Recommendation, organs: Collection[str]) -> bool:
    """A chest scan shows the lungs whatever it was advised for, so it is also the lung service's to chase."""
    if advice.known_organ is None:  # it may be anyone's, so no service's list leaves it out
        return not advice.regions or bool(_within(organs, advice.regions))
    is_of_the_chest = advice.regions == ("chest",) or advice.organ == "mediastinum"
    is_a_scan = advice.kind == "imaging" and _suits(advice.test, "lung")
    return advice.organ in organs or ("lung" in organs and is_of_the_chest and is_a_scan)
