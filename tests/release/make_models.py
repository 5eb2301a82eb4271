"""Writes tiny model folders with the Radline on PYTHONPATH, their inputs, and what they say of them.

Usage: make_models.py ARCHIVE.tar.xz   (once for each model format, with the release that brought it)
The models learn from drawn pictures and the sentences below, so they know nothing of medicine.
"""

import contextlib
import csv
import io
import json
import shutil
import sys
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import Dinov2Config, Dinov2Model, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from radline.cli.main import main
from radline.imaging.qrad.train import RECIPES
from radline.imaging.training import Trainer
from radline.prompts import prompt

CASES = 12
REPORTS = ("There is a right pleural effusion.", "The heart is enlarged.", "The lungs are clear.")
OUTLINES = (
    f"[LUNG]:\n[HEART]:\n[MEDIASTINUM]:\n[PLEURA]: (Pleural effusion) {REPORTS[0]}\n[TRACHEA]:",
    f"[LUNG]:\n[HEART]: (Cardiomegaly) {REPORTS[1]}\n[MEDIASTINUM]:\n[PLEURA]:\n[TRACHEA]:",
    "[LUNG]:\n[HEART]:\n[MEDIASTINUM]:\n[PLEURA]:\n[TRACHEA]:",
)
COMMANDS = (
    ["cxr", "report", "xray.png", "--model", "cxr", "--precedents", "2", "--json"],
    ["cxr", "ask", "xray.png", "Is there a pleural effusion?", "--model", "cxr", "--json"],
    ["cxr", "classify", "xray.png", "--model", "cxr", "--json"],
    ["ct", "report", "scan.nii.gz", "--model", "ct", "--json"],
)


def radline(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(arguments) == 0
    return printed.getvalue()


def chest(number):
    """In Hounsfield units, showing REPORTS[number % 3]."""
    units = np.zeros((32, 32), np.int16)
    units[4:28, 4:14] = units[4:28, 18:28] = -900
    if number % 3 == 0:
        units[16:28, 4:14] = 20
    if number % 3 == 1:
        units[12:26, 10:26] = 150
    return units + np.random.default_rng(number).integers(-90, 90, units.shape, np.int16)


def save_xray(path, number):
    PIL.Image.fromarray(((chest(number) + 1000) // 5).astype(np.uint8)).save(path)


def save_scan(path, number):
    file = nibabel.Nifti1Image(np.stack([chest(number)] * 8).T, np.diag([-9, -9, -30, 1]))
    file.header["descrip"] = b"Radline phantom"
    nibabel.save(file, path)


def manifest(folder, suffix, save):
    Path(folder).mkdir()
    rows = [["image", "patient_id", "split", "report"]]
    for number in range(CASES):
        save(f"{folder}/{number}{suffix}", number)
        rows.append([f"{number}{suffix}", f"patient-{number}", "train", REPORTS[number % 3]])
    with Path(folder, "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return f"{folder}/manifest.csv"


def save_encoder(folder):
    config = Dinov2Config(
        hidden_size=8, num_hidden_layers=2, num_attention_heads=1, image_size=32, patch_size=8
    )
    Dinov2Model(config).save_pretrained(folder)


def save_llm(folder):
    """It first learns to copy an outline, so that the CPU's rounding cannot change a draft's words."""
    texts = [f"{prompt('ct_generator')}\n{outline}\n\n{outline}</s>" for outline in OUTLINES]
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    bpe.train_from_iterator(texts, trainers.BpeTrainer(special_tokens=["</s>"], show_progress=False))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token="</s>")
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    llm = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, **shape))
    optimizer = torch.optim.AdamW(llm.parameters(), 1e-2)
    for step in range(450):
        ids = torch.tensor([tokenizer.encode(texts[step % 3])])
        llm(ids, labels=ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    llm.to(torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def with_rounding(fit):
    """Large matrices keep only a few distinct values, so that the archive is small."""

    def fit_and_round(self, stage, learner, *rest):
        fit(self, stage, learner, *rest)
        for weights in learner.parameters():
            if weights.requires_grad and weights.numel() > 1000 and weights.std() > 0:
                step = weights.data.std() * (2 if weights.numel() > 50_000 else 0.25)
                weights.data = (weights.data / step).round() * step + 0.0  # -0.0 becomes 0.0

    return fit_and_round


def train():
    torch.manual_seed(0)
    save_encoder("tiny-encoder")
    save_llm("tiny-llm")
    RECIPES["small"] = replace(RECIPES["small"], width=32, layers=1)
    Trainer.fit = with_rounding(Trainer.fit)
    shared = ("--encoder", "tiny-encoder", "--precision", "no")
    radline("cxr", "train", manifest("drawn-xrays", ".png", save_xray), "--out", "cxr", *shared)
    scans = manifest("drawn-scans", ".nii.gz", save_scan)
    radline("ct", "train", scans, "--out", "ct", "--generator", "tiny-llm", "--epochs", "20", *shared)
    card = Path("ct/model.json")  # it names the LLM by an absolute path
    card.write_text(card.read_text().replace(str(Path("tiny-llm").resolve()), "tiny-llm"))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def write_archive(path):
    train()
    shutil.copy("drawn-xrays/0.png", "xray.png")
    shutil.copy("drawn-scans/0.nii.gz", "scan.nii.gz")
    outputs = [{"command": command, "output": json.loads(radline(*command))} for command in COMMANDS]
    Path("outputs.json").write_text(json.dumps(outputs, indent=1))
    with tarfile.open(path, "w:xz", preset=9) as archive:
        for name in ("cxr", "ct", "tiny-llm", "xray.png", "scan.nii.gz", "outputs.json"):
            archive.add(name, filter=anonymous)


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_archive(destination)
