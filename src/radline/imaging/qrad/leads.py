"""Beyond the QRad paper: the class probabilities lead the draft, so that the two agree.

Left alone, greedy decoding denies whatever is less likely than not, and so calls nearly every image normal.
A flagged class joins the plan, and a question on a class's topic ends in a mark: flagged or cleared.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache

from radline.imaging.labels.composing import spoken
from radline.imaging.labels.topics import topics_of
from radline.imaging.qrad.words import ANSWER, CLEARED, FLAGGED


@lru_cache(maxsize=65_536)
def asks_about(question: str, name: str) -> bool:
    return spoken(name) in question.lower() or not set(topics_of(spoken(name))).isdisjoint(
        topics_of(question)
    )


def lead(question: str, classes: Sequence[str], flagged: Collection[str]) -> int:
    """The token that ends a question: FLAGGED or CLEARED if it concerns a class, and ANSWER otherwise."""
    concerned = [name for name in classes if asks_about(question, name)]
    return ANSWER if not concerned else FLAGGED if any(name in flagged for name in concerned) else CLEARED
