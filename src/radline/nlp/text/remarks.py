"""Tells the words that report nothing, in words/remarks.toml, from those that are unknown."""

from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import Tags, tag, untagged_words
from radline.nlp.words.lexicon import vocabulary


def is_an_aside(text: str, sentence: Sentence) -> bool:
    """Whether it is about the exam, the bedside or the paperwork."""
    return tag(text, sentence.start, sentence.end, vocabulary("remarks")).has("remark", "aside")


def unknown_words(text: str, sentence: Sentence, tags: Tags) -> Tags:
    remarks = tag(text, sentence.start, sentence.end, vocabulary("remarks"))
    return untagged_words(text, sentence.start, sentence.end, [*tags, *remarks])
