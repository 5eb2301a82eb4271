import numpy as np
import pytest

from radline.metrics.classification import auc, auc_intervals, best_constant, calibration_error, label_scores
from radline.metrics.text import meteor, text_scores


def test_auc_counts_a_tie_as_half():
    truth, scores = np.array([[1, 1, 0, 0], [0, 0, 0, 0]]).T, np.array([[0.9, 0.4, 0.4, 0.1]] * 2).T
    assert auc(truth, scores)[0] == 3.5 / 4
    assert np.isnan(auc(truth, scores)[1])


def test_copies_of_a_patients_image_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=(60, 1))
    scores, patients = truth + random.normal(size=truth.shape), list(map(str, range(60)))
    once = auc_intervals(truth, scores, patients)
    assert once[0, 0] < auc(truth, scores)[0] < once[0, 1]
    assert auc_intervals(np.tile(truth, (4, 1)), np.tile(scores, (4, 1)), patients * 4) == pytest.approx(once)


def test_calibration_error():
    error = calibration_error(np.array([1, 0, 0, 1]), np.array([0.25, 0.25, 0.95, 1.0]))
    assert error == pytest.approx((abs(0.5 - 1) + abs(1.95 - 1)) / 4)


def test_label_scores():
    scores = label_scores([{"a", "b"}, {"a"}], [{"a"}, {"a", "c"}], ["a", "b", "c"])
    assert scores == pytest.approx({"precision": 2 / 3, "recall": 2 / 3, "micro_f1": 2 / 3, "macro_f1": 0.5})
    assert best_constant([{"a", "b"}, {"a", "b"}, {"a", "c"}, set()], ["c", "b", "a"]) == ["a", "b"]


def test_text_scores():
    assert text_scores(["a b c d"], ["a b c x"])["bleu_1"] == pytest.approx(0.75)
    assert meteor("small effusions persist", "small effusion persists") == pytest.approx(1 - 0.5 / 27)
