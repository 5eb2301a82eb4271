import re
from pathlib import Path
from typing import get_args

import pytest

import radline
from radline.nlp.text.quantities import QUANTITY
from radline.nlp.words.lexicon import REPORT_LISTS, expand, is_a, vocabulary, word_list
from radline.nlp.words.schema import Kind, WordClass

VOCABULARIES = [
    vocabulary(*REPORT_LISTS),
    *map(vocabulary, ("advice", "headings", "denials", "remarks", "handling")),
]
PHRASES = {" ".join(phrase) for words in VOCABULARIES for phrase in words.meanings}
OF_RAW_TEXT = {
    "vital",
    "cross-reference",
    "attribute-key",
    "description-key",
    "change-key",
    "no-disease",
    "no-noun",
    "head-exam",
    "before-a-size",
    "other-unit",
}


def test_the_kinds_in_the_lists_are_those_of_the_type():
    listed = {kind for words in VOCABULARIES for meanings in words.meanings.values() for kind, _ in meanings}
    assert listed | set(re.compile(QUANTITY, re.VERBOSE).groupindex) | {"structure"} == set(get_args(Kind))


def test_the_word_classes_are_those_of_the_type():
    assert set(word_list("classes")) == set(get_args(WordClass))


@pytest.mark.parametrize("name", sorted(set(get_args(WordClass)) - OF_RAW_TEXT))
def test_a_class_holds_only_phrases_that_get_a_tag(name):
    phrases = {phrase for pattern in word_list("classes")[name] for phrase in expand(pattern)}
    assert {phrase for phrase in phrases if "*" not in phrase} <= PHRASES
    assert any(is_a(phrase, name) for phrase in PHRASES)


@pytest.mark.parametrize("path", sorted(Path(radline.__file__).parent.rglob("*.toml")), ids=lambda p: p.name)
def test_a_list_has_short_lines(path):
    assert [line for line in path.read_text("utf-8").splitlines() if len(line) > 110] == []
