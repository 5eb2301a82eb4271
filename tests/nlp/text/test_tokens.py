import random
import re

import pytest

from radline.nlp.text.quantities import QUANTITY, may_hold_a_quantity
from radline.nlp.text.tags import tag

WORDS = (
    "no nodule in the left upper lobe since from segment may March Sept marked five point eight by x to ½ 2"
    " 4-5 .7 mm CM rnm crn millimetres centimeter image series ( ) % cc 2021 ."
)


def sentences(seed):
    chance = random.Random(seed)
    return (" ".join(chance.choices(WORDS.split(), k=chance.randint(1, 5))) for _ in range(1500))


@pytest.mark.parametrize("seed", range(2))
def test_the_quick_look_passes_over_no_quantity(seed):
    quantity = re.compile(QUANTITY, re.IGNORECASE | re.VERBOSE)
    passed_over = [text for text in sentences(seed) if not may_hold_a_quantity(text)]
    assert len(passed_over) > 100
    assert not any(map(quantity.search, passed_over))


def test_a_repeated_sentence_has_tags_of_its_own_where_it_stands():
    text = "A 5 mm left nodule. No effusion. A 5 mm left nodule."
    first, second = tag(text, 0, 18), tag(text, 33, 51)
    assert [text[t.start : t.end] for t in second] == ["A", "5 mm", "left", "nodule"]
    assert [t.start - 33 for t in second] == [t.start for t in first]
    first[-1].value = "changed by a rule"
    assert tag(text, 0, 18)[-1].value == "nodule"


def test_the_same_stretch_is_read_by_what_stands_before_it():
    assert [t.text for t in tag("measures 4 - 12 mm", 9).of("size")] == ["4 - 12 mm"]
    assert [t.text for t in tag("segment 4 - 12 mm", 8).of("size")] == ["12 mm"]
