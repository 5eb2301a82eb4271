import re

import pytest

from radline.nlp.text.quantities import MONTH, month_number
from radline.nlp.text.tags import tag


@pytest.mark.parametrize(("name", "number"), [("January", 1), ("may", 5), ("Sept", 9), ("DEC", 12)])
def test_a_month_is_read_whole_or_abbreviated(name, number):
    assert re.fullmatch(MONTH, name, re.IGNORECASE)
    assert month_number(name) == number


def test_may_is_a_month_only_after_a_preposition():
    assert [t.text for t in tag("It may have grown since May, or since Sept").of("date")] == ["may", "sept"]


def test_no_word_of_a_later_sentence_is_near_an_earlier_one():
    earlier = tag("A nodule on the left")
    later = tag("Larger").apart_from(earlier)
    assert later.of("trend")
    assert not later.after(earlier[-1], 20)
