import json
from pathlib import Path

import pytest
from support import read

SENTENCE = "Possible new 9 x 7 mm lesion in segment VII, previously 5 mm."


def explained(radline, *arguments):
    return json.loads(radline("explain", *arguments, "--json").out)


def cues(statement):
    return {v["name"]: (v["value"], [cue["text"] for cue in v["cues"]]) for v in statement["values"]}


def test_each_value_comes_with_the_words_that_decided_it(radline):
    (statement,) = explained(radline, SENTENCE)["statements"]
    values = cues(statement)
    assert values["organ"] == ("liver", ["segment VII"])
    assert values["place"] == ("liver/right lobe/segment VII", ["segment VII"])
    assert values["size_mm"] == (9, ["9 x 7 mm"])
    assert values["previous_mm"] == (5, ["previously", "5 mm"])
    assert values["trend"] == ("new", ["new"])
    assert values["certainty"] == ("uncertain", ["Possible"])
    assert statement["text"] == read(SENTENCE).findings[0].text
    assert list(Path().iterdir()) == []


def test_the_exams_title_can_be_the_cue(radline):
    (statement,) = explained(radline, "A 12 mm enhancing mass.", "--exam", "MRI BRAIN")["statements"]
    assert cues(statement)["organ"] == ("brain", ["MRI BRAIN"])


def test_denials_advice_and_unused_sizes_are_shown(radline):
    text = "A nodule in the lingula, 2 cm from the pleura. No pneumothorax. Recommend chest CT in 3 months."
    found = explained(radline, text)
    _, denial, advice = found["statements"]
    assert (cues(denial)["denial"], cues(advice)["months"][0]) == ((True, ["No"]), 3)
    assert [size["name"] for size in found["unused_sizes"]] == ["2 cm"]
    assert "Denial: No pneumothorax" in radline("explain", text).out


@pytest.mark.parametrize("text", ["", "nodule " * 100])
def test_nothing_or_too_much_is_refused(text, radline):
    assert radline("explain", text).status == 2


def test_odd_text_stays_text(radline):
    result = radline("explain", "\x1b[2J \udcff 5 mm nodule.\r\nScarring in the lingula.")
    assert (result.status, "\x1b" in result.out, 'from "lingula"' in result.out) == (0, False, True)


def test_what_was_not_understood_is_said(radline):
    assert "Unplaced: The liver has a wibbly look" in radline("explain", "The liver has a wibbly look.").out
