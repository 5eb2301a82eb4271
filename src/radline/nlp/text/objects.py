"""Tells the noun that a sentence is about from one that follows a preposition.

In "the cause of the effusion is not seen" and "the air in the abscess has gone", the finding is still there.
"""

import re

from radline.nlp.text.tags import Tag, Tags

_PREPOSITION = re.compile(r"\b(?:of|in|by)\s$", re.IGNORECASE)
_GOVERNED = "of the"
LONGEST_PHRASE = 6
"""In words, from an article to its noun."""


def mark_objects(text: str, tags: Tags) -> None:
    """Prepositions make no tags, so the article after one carries the mark."""
    for article in tags.of("article", "the"):
        if _PREPOSITION.search(text, max(0, article.start - 4), article.start):
            article.text = _GOVERNED


def as_an_object(noun: Tag, tags: Tags) -> Tags:
    """Its phrase, if it is one. "Evidence of the mass" and "one of the masses" stand for the mass itself."""
    lead = Tags(reversed(tags.before(noun, LONGEST_PHRASE)))
    opener = lead.first("article", "landmark", "conjunction", "verb", "finding")
    if opener is None or not (opener.text == _GOVERNED or opener.means("landmark", "inside")):
        return Tags()
    owner = tags.before(opener, 1)
    is_itself = owner.among("filler", "partly", "pronoun", "count") or owner.has_a("trace")
    return Tags() if is_itself else tags.within(opener.start, noun.end)
