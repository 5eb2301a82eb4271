"""Estimates the GPU memory that training the 8B CT generator takes, and checks the formula on small models.

Usage: ct_memory.py   (on a CPU, in a few minutes)
"""

import tempfile
import weakref

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from radline.imaging.cpr_rag.generator import VISUAL_TOKENS, Batch, Generator
from radline.imaging.cpr_rag.model import LONGEST_REPORT
from radline.imaging.cpr_rag.train import RECIPES

SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_TOKENS, IMAGE_WIDTH, ENCODER_WEIGHTS, LORA_RANK = 128, 2048, 326e6, 8


def llama_8b(shrunk: int = 1) -> LlamaConfig:
    """Llama 3.1 8B's shape, or with each width divided by `shrunk`."""
    return LlamaConfig(
        hidden_size=4096 // shrunk,
        intermediate_size=14336 // shrunk,
        vocab_size=128256 // shrunk,
        num_hidden_layers=32,
        num_attention_heads=32,
        num_key_value_heads=8,
    )


def activations(config: LlamaConfig, scans: int, length: int, report: int, recomputes: bool) -> int:
    """Bytes at the peak of a pass in bf16. Each scan has `length` tokens, of which `report` are scored."""
    width, layers = config.hidden_size, config.num_hidden_layers
    # For a token in a layer: two norms in fp32 (8), four adapters' inputs and dropout masks (24) and
    # attention's inputs and output (8); the MLP's three products; and a row of the attention mask.
    layer = 40 * width + 6 * config.intermediate_size + 2 * length
    kept = 2 * width * layers + layer if recomputes else layer * layers
    logits = 12 * config.vocab_size  # the log-probabilities and two gradients, in fp32
    working = 6 * config.intermediate_size  # the gradients within one MLP
    return scans * (length * (kept + working) + report * logits)


class LiveBytes(TorchDispatchMode):
    """Counts the bytes of every tensor that is made while it is on, until each is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.now = self.peak = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        output = operator(*args, **kwargs or {})
        given = {id(storage) for storage in _storages((args, kwargs))}
        for storage in _storages(output):
            if id(storage) not in given:
                self._add(storage.nbytes())
                weakref.finalize(storage, self._add, -storage.nbytes())
        return output

    def _add(self, count: int) -> None:
        self.now += count
        self.peak = max(self.peak, self.now)


def _storages(values) -> list:
    return [leaf.untyped_storage() for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def measured(source: str, scans: int, length: int, report: int, recomputes: bool) -> tuple[int, int]:
    """The peak of one pass of the real generator, and what the formula gives for it."""
    generator = Generator(source, None, 8, report, dtype=torch.bfloat16).train()
    if recomputes:
        generator.recompute_activations()
    for parameter in generator.parameters():  # gradients are counted with the weights
        parameter.grad = torch.zeros_like(parameter) if parameter.requires_grad else None
    ids = torch.ones(scans, length - VISUAL_TOKENS, dtype=torch.long)
    ids[0, 0] = -1  # with padding, attention needs its mask
    with LiveBytes() as live:
        with torch.autocast("cpu", torch.bfloat16):
            loss = generator(Batch(torch.randn(scans, VISUAL_TOKENS, 8), ids, ids[:, -report:]))
        loss.backward()
    return live.peak, activations(generator.llm.config, scans, length, report, recomputes)


def estimate() -> None:
    config, report = llama_8b(), LONGEST_REPORT[True]
    scans, length = RECIPES["paper"].generator.micro_batch, VISUAL_TOKENS + PROMPT_TOKENS + 3 * report
    with torch.device("meta"):
        llm = LlamaForCausalLM(config)
    attention = [layer.weight.shape for name, layer in llm.named_modules() if "attn." in name]
    width = config.hidden_size
    learned = LORA_RANK * sum(map(sum, attention)) + (IMAGE_WIDTH + width + 2) * width
    fixed = {
        f"{llm.num_parameters():,} frozen weights": 2 * llm.num_parameters(),
        f"{learned:,} learned ones, their gradients and Adam's moments": 16 * learned,
        "The encoder": 4 * ENCODER_WEIGHTS,
    }
    for name, count in fixed.items():
        print(f"{name}: {count / 1e9:.1f} GB")
    for recomputes in (False, True):
        count = activations(config, scans, length, report, recomputes)
        print(
            f"Activations of {scans} x {length:,} tokens, checkpointing {recomputes}: {count / 1e9:.1f} GB,"
            f" {(count + sum(fixed.values())) / 1e9:.1f} GB in all"
        )


def check(name: str, source: str, scans: int, length: int, report: int, ways: tuple[bool, ...]) -> None:
    for recomputes in ways:
        peak, formula = measured(source, scans, length, report, recomputes)
        print(
            f"{name}, {scans} x {length} tokens, checkpointing {recomputes}:"
            f" {peak / 1e6:.1f} MB measured, {formula / 1e6:.1f} MB by the formula",
            flush=True,
        )


if __name__ == "__main__":
    estimate()
    with tempfile.TemporaryDirectory() as folder:
        LlamaForCausalLM(llama_8b(shrunk=16)).save_pretrained(folder)
        AutoTokenizer.from_pretrained(SMALL_LLM).save_pretrained(folder)
        check("The 8B shape at a sixteenth", folder, 4, 154, 48, (False, True))
    check("SmolLM2-135M", SMALL_LLM, 2, 96, 32, (False,))
