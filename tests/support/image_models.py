"""Fixtures: tiny image models, trained once."""

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import Dinov2Config, Dinov2Model, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from radline.cli.main import main
from support import write_csv
from support.images import xray_manifest

CT_SENTENCES = (
    "There is a 23 mm right pleural effusion, new since 3/4/2021.",
    "The heart is enlarged.",
    "There is emphysema in both lungs.",
)
CT_NORMALS = ("No pleural effusion.", "The heart is normal.", "The lungs are clear.")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A real transformer, tiny and untrained: its features still tell pictures apart."""
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("encoder")
    config = Dinov2Config(
        hidden_size=32, num_hidden_layers=2, num_attention_heads=2, image_size=64, patch_size=8
    )
    Dinov2Model(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def xrays(tmp_path_factory):
    return xray_manifest(tmp_path_factory.mktemp("xrays"))


@pytest.fixture(scope="session")
def cxr_model(tmp_path_factory, xrays, encoder):
    folder = tmp_path_factory.mktemp("models") / "cxr"
    options = ["--encoder", encoder, "--epochs", 30, "--batch", 8]
    assert main(list(map(str, ["cxr", "train", xrays, "--out", folder, *options]))) == 0
    return folder


@pytest.fixture(scope="session")
def tiny_llm(tmp_path_factory):
    """A tiny Llama that reads bytes. Its head is blank, so it ends a report at once."""
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("llm")
    symbols = ["</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    letters = Tokenizer(models.BPE({symbol: at for at, symbol in enumerate(symbols)}, []))
    letters.pre_tokenizer, letters.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    template = "{% for turn in messages %}<{{ turn.role }}>{{ turn.content }}</s>{% endfor %}<assistant>"
    PreTrainedTokenizerFast(
        tokenizer_object=letters, eos_token="</s>", chat_template=template
    ).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 224, "num_hidden_layers": 4, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(symbols), **sizes))
    torch.nn.init.zeros_(model.lm_head.weight)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def phantoms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantoms")
    reports = [
        [" ".join((CT_NORMALS, CT_SENTENCES)[number * 3 >> bit & 1][bit] for bit in range(3))]
        for number in range(30)
    ]
    write_csv(folder / "reports.csv", reports, ["report"])
    assert (
        main(
            [
                "ct",
                "simulate",
                "--out",
                str(folder),
                "--reports",
                str(folder / "reports.csv"),
                "--cases",
                "30",
            ]
        )
        == 0
    )
    return folder / "manifest.csv"


@pytest.fixture(scope="session")
def ct_model(tmp_path_factory, phantoms, encoder):
    """With no generator."""
    folder = tmp_path_factory.mktemp("models") / "ct"
    for stage in ("organs", "index"):
        assert (
            main(
                list(
                    map(
                        str,
                        ["ct", "train", phantoms, "--out", folder, "--encoder", encoder, "--stage", stage],
                    )
                )
            )
            == 0
        )
    return folder
