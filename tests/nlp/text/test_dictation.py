from support import report

from radline.nlp.reading import read_report
from radline.nlp.text.sentences import split_sentences

SPOKEN = (
    "history cough and an old effusion findings there is an eight millimeter nodule in the right lower lobe"
    " the left adrenal nodule is stable at 12 mm no consolidation large effusion or pneumothorax"
    " new paragraph mild emphysema full stop impression right lower lobe nodule recommend CT in six months"
)


def test_each_statement_of_a_dictation_is_read_alone():
    reading = read_report(report(SPOKEN))
    assert [(f.section, f.organ, f.type, f.size_mm, f.change) for f in reading.findings] == [
        ("findings", "lung", "nodule", 8, None),
        ("findings", "adrenal", "nodule", 12, "stable"),
        ("findings", "lung", "emphysema", None, None),
        ("impression", "lung", "nodule", None, None),
    ]
    assert [advice.months for advice in reading.recommendations] == [6]


def test_a_normal_statement_does_not_excuse_the_misheard_words_that_it_runs_into():
    reading = read_report(report(SPOKEN.replace("mild emphysema", "heart normal wren all sister")))
    assert ["wren all sister" in item.text for item in reading.unplaced] == [True]


def test_a_long_sentence_that_has_its_stop_stays_whole():
    assert len(list(split_sentences(f"{SPOKEN}."))) == 1
