import pytest
import torch

from radline.imaging.qrad.calibration import fit_share, fit_temperature
from radline.imaging.qrad.probe import Probe
from radline.metrics.classification import auc


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def images(count):
    """Class 0 shows in the features, class 1 does not, and class 2 never occurs."""
    truth = torch.rand(count, 3) < torch.tensor([0.3, 0.3, 0])
    return torch.randn(count, 4, 100) + 0.1 * truth[:, :1, None], truth


def test_it_is_not_overconfident_on_new_images_though_it_has_more_weights_than_examples():
    probe, (features, truth) = Probe.fit(*images(300)), images(2000)
    logits = probe(features)
    assert auc(truth[:, :1].numpy(), logits[:, :1].numpy()) > 0.75
    assert 0.6 < fit_temperature(logits[:, 0], truth[:, 0]) < 1.1
    chances = logits.sigmoid()
    assert (chances[:, 1] - 0.3).abs().mean() < 0.06
    assert chances[:, 2].max() < 0.01


@pytest.mark.parametrize("count", [1, 2, 20])
def test_identical_images_or_a_single_one_still_give_numbers(count):
    probe = Probe.fit(torch.zeros(count, 4, 100), images(count)[1])
    assert probe(images(3)[0]).isfinite().all()


def test_validation_gives_it_the_share_that_it_earns():
    one, other, noise = 2 * torch.randn(3, 2000)
    truth = (one + other).sigmoid().bernoulli()
    assert fit_share(one + other, noise, truth) == 0
    assert fit_share(noise, one + other, truth) == 1
    assert fit_share(2 * one, 2 * other, truth) == 0.5
