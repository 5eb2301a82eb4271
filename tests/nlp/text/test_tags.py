import re

import pytest

from radline.nlp.text.quantities import MONTH, lengths_mm, month_number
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


@pytest.mark.parametrize(
    ("size", "lengths"),
    [
        ("fifty nine mm", [59]),
        ("twenty-two by ten mm", [22, 10]),
        ("one point six cm", [16]),
        ("seventeen mm", [17]),
        ("sixty mm", [60]),
    ],
)
def test_a_dictated_size_is_read_whole(size, lengths):
    (found,) = tag(f"It is {size}").of("size")
    assert lengths_mm(found.value) == lengths
