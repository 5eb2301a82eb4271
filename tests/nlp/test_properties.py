import csv
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, read, reports

from radline import build_timeline
from radline.nlp.text.sentences import MAX_SENTENCE, split_sentences
from radline.nlp.words.lexicon import expand, vocabulary

with EXAMPLES.open(encoding="utf-8", newline="") as file:
    TEXTS = [row["text"] for row in csv.DictReader(file)]
WORDS = sorted({word for text in TEXTS for word in re.split(" +", text)})
PHRASES = sorted(" ".join(phrase) for phrase in vocabulary("findings", "anatomy", "cues").meanings)
PIECES = (
    st.sampled_from(WORDS)
    | st.sampled_from(PHRASES)
    | st.sampled_from([*",.;:()|?\n", "İß😀", "   ", "Size:"])
)
GIBBERISH = st.lists(PIECES, max_size=40).map(" ".join)


def facts(text):
    return [(f.type, f.place.side, f.size_mm, f.change) for f in read(text).findings]


@settings(max_examples=400)
@given(st.lists(GIBBERISH, min_size=1, max_size=3))
def test_any_text_gives_true_quotes_and_no_row_with_both_sides(texts):
    history = {report.report_id: report for report in reports(*texts)}
    timeline = build_timeline(history.values())
    for group in timeline.groups:
        assert not {"left", "right"} <= {f.place.side for f in group.findings}
        for finding in group.findings:
            assert finding.text
            assert finding.text == history[finding.report_id].text[finding.span.start : finding.span.end]
    assert len({group.id for group in timeline.groups}) == len(timeline.groups)


@given(st.sampled_from(TEXTS))
def test_swapping_left_and_right_swaps_only_the_sides(text):
    text = re.sub(
        r"\b(?:[RL][UML]L|middle|lingul\w+|retrocardiac|minor|behind|intermedius)\b", "x", text, flags=re.I
    )
    flip = {"left": "right", "right": "left"}
    mirrored = re.sub(r"\b(?:left|right)\b", lambda m: flip[m[0].lower()], text, flags=re.I)
    assert facts(mirrored) == [(kind, flip.get(side, side), *rest) for kind, side, *rest in facts(text)]


@given(st.sampled_from(TEXTS))
def test_windows_line_ends_and_trailing_blanks_change_nothing(text):
    assert facts(text.replace("\n", " \r\n") + "\n\n") == facts(text)


def test_a_sentence_has_a_bounded_length_however_the_text_runs_on():
    for unit in ("nodule ", "no nodule, ", "x"):
        sentences = list(split_sentences(unit * 5000))
        assert max(s.end - s.start for s in sentences) <= MAX_SENTENCE


def test_patterns_expand_to_every_spelling():
    assert sorted(expand("(ground )?glass(es)? opacit(y|ies)"))[:2] == ["glass opacities", "glass opacity"]
    assert sorted(expand("tumou?rs?")) == ["tumor", "tumors", "tumour", "tumours"]
