"""Tells the words that report nothing, in words/remarks.toml, from those that are unknown."""

from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import Tags, tag, untagged_words
from radline.nlp.words.lexicon import vocabulary


def is_an_aside(text: str, sentence: Sentence, is_a_verdict: bool = False) -> bool:
    """Whether it is about the exam, the paperwork or the bedside. No verdict is only about the bedside."""
    remarks = tag(text, sentence.start, sentence.end, vocabulary("remarks"))
    return remarks.has("remark", "aside") or (remarks.has("remark", "bedside") and not is_a_verdict)


def unknown_words(text: str, sentence: Sentence, tags: Tags) -> Tags:
    remarks = tag(text, sentence.start, sentence.end, vocabulary("remarks"))
    return untagged_words(text, sentence.start, sentence.end, [*tags, *remarks])
