import random
import re

import pytest

from radline.nlp.words.screening import Phrases

PIECES = [
    "ab",
    "b",
    "Ca",
    "c",
    "1",
    r"\w",
    r"\b",
    r"\(",
    "[ab]",
    "[^]c|]",
    r"[\]()]",
    ".",
    " ",
    r"\x61",
    r"\u0062",
]
OPENINGS = ["(", "(?:", "(?=", "(?!", "(?>", "(?-i:"]
REPEATS = ["", "", "", "?", "*", "+", "??", "+?", "{2}", "{0,2}", "{,1}", "{1,2}", "{0}"]


def pattern(chance, depth):
    def part():
        if depth and chance.random() < 0.3:
            return f"{chance.choice(OPENINGS)}{pattern(chance, depth - 1)}){chance.choice(REPEATS[:4])}"
        piece = chance.choice(PIECES)
        return piece if piece == r"\b" else piece + chance.choice(REPEATS)

    return "|".join("".join(part() for _ in range(chance.randint(1, 3))) for _ in range(chance.randint(1, 2)))


@pytest.mark.parametrize("seed", range(4))
def test_screening_never_changes_what_is_found(seed):
    chance, matched = random.Random(seed), 0
    for _ in range(300):
        source = pattern(chance, 2)
        screened, plain = Phrases(source), re.compile(source, re.IGNORECASE)
        for _ in range(10):
            text = "".join(chance.choices("aabbcCA1 (]", k=chance.randint(0, 8)))
            stretch = text, chance.randint(0, 2), chance.randint(4, 9)
            spans = [found.span() for found in plain.finditer(*stretch)]
            assert [found.span() for found in screened.finditer(*stretch)] == spans, (source, stretch)
            matched += bool(spans)
    assert 300 < matched < 2700


def test_a_pattern_is_not_even_compiled_for_a_text_without_its_words():
    broken = Phrases(r"lung ?rads (?<=a+)")
    assert broken.search("The lungs are clear.") is None
    with pytest.raises(re.error):
        broken.search("LUNG-RADS 2")
