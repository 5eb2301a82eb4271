"""A frozen causal LLM with LoRA, which writes from 32 visual tokens, an instruction and the context."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.pytorch_utils import Conv1D
from transformers.utils import CONFIG_NAME
from transformers.utils.hub import cached_file, extract_commit_hash

from radline.imaging.cpr_rag.texts import tagged
from radline.imaging.runtime import fastest_precision, loading
from radline.prompts import prompt

FILE = "generator.safetensors"
VISUAL_TOKENS = 32
CONTEXT_DROPOUT, VISUAL_DROPOUT = 0.25, 0.2
_IGNORED, _SLOT = -100, "SLOT"
Wording = Literal["brief", "paper"]
"""Of the prompt: one line, or the parts of the paper's Figure 6 (a role, the context and a request)."""


class Sample(NamedTuple):
    visual: Tensor
    context: Mapping[str, str]
    report: str


class Batch(NamedTuple):
    visual: Tensor
    ids: Tensor
    """Padded on the left with -1."""
    targets: Tensor
    """The reports' tokens, which the last positions of `ids` should predict."""


def compressed(features: Tensor) -> Tensor:
    """Runs of tokens are averaged, so a visual token stands for one slab, or for one block of the scan."""
    return functional.adaptive_avg_pool1d(features.float().T, VISUAL_TOKENS).T


def current_revision(source: str) -> str | None:
    """The commit that a hub name stands for today, or None for a folder. Adapters fit only those weights."""
    with loading(f"the generator {source}", "--generator"):
        AutoConfig.from_pretrained(source)
        return extract_commit_hash(cached_file(source, CONFIG_NAME), None)


class Generator(nn.Module):
    def __init__(
        self,
        source: str,
        revision: str | None,
        image_width: int,
        longest: int,
        wording: Wording = "brief",
        dtype: torch.dtype | None = None,
    ) -> None:
        """A report may have `longest` tokens, and the context twice as many. `dtype` is that of the frozen
        weights: by default as they were published on CUDA, and full precision elsewhere."""
        super().__init__()
        with loading(f"the generator {source}", "--generator"):
            self.tokenizer: Any = AutoTokenizer.from_pretrained(source, revision=revision)
            base = AutoModelForCausalLM.from_pretrained(
                source,
                revision=revision,
                dtype=dtype or ("auto" if torch.cuda.is_available() else torch.float32),
            )
            self.llm: Any = get_peft_model(base, _lora(base))
        self.longest, self._frame = longest, _frame(self.tokenizer, wording)
        words = self.llm.get_input_embeddings().weight
        self._embedding_scale = float(words.float().std())
        width = words.shape[1]
        self.projector = nn.Sequential(nn.Linear(image_width, width), nn.GELU(), nn.Linear(width, width))

    @classmethod
    def trained(
        cls, folder: Path, source: str, revision: str | None, image_width: int, longest: int, wording: Wording
    ) -> "Generator":
        """The LLM is loaded in bf16, not cast to it: a cast would round its rotary frequencies too, which
        training never does. Adapters merge only into full precision, where no change is rounded away."""
        dtype = torch.bfloat16 if fastest_precision() == "bf16" else None
        generator = cls(source, revision, image_width, longest, wording, dtype)
        generator.load_state_dict({**generator.state_dict(), **load_file(folder / FILE)})
        if generator.llm.dtype == torch.float32:
            generator.llm = generator.llm.merge_and_unload()
        return generator.eval()

    def recompute_activations(self) -> None:
        """Gradient checkpointing: training keeps only each layer's input, and runs the layer again."""
        if self.llm.supports_gradient_checkpointing:
            renamed = getattr(self.llm, "activation_checkpointing_enable", None)  # in later transformers
            (renamed or self.llm.gradient_checkpointing_enable)({"use_reentrant": False})

    def collate(self, samples: Sequence[Sample], random: Random) -> Batch:
        """A sample may lose its context or its scan, so that the model learns to write from either alone."""
        visual = [
            torch.zeros_like(sample.visual) if random.random() < VISUAL_DROPOUT else sample.visual
            for sample in samples
        ]
        prompts = [
            self._prompt({} if random.random() < CONTEXT_DROPOUT else sample.context) for sample in samples
        ]
        reports = [
            [*self._ids(sample.report), self.tokenizer.eos_token_id][: self.longest] for sample in samples
        ]
        ids = [before + report[:-1] for before, report in zip(prompts, reports, strict=True)]
        return Batch(torch.stack(visual), _padded(ids, -1), _padded(reports, _IGNORED))

    def forward(self, batch: Batch) -> Tensor:
        """Equation 9, as the mean negative logarithm over the reports' tokens."""
        inputs = self._inputs(batch.visual, batch.ids)
        positions = (inputs["attention_mask"].cumsum(dim=1) - 1).clamp(min=0)
        kept = batch.targets.shape[1]
        logits = self.llm(**inputs, position_ids=positions, logits_to_keep=kept, use_cache=False).logits[
            :, -kept:
        ]
        return functional.cross_entropy(logits.flatten(0, 1).float(), batch.targets.flatten())

    @torch.inference_mode()
    def write(self, visual: Tensor, contexts: Sequence[Mapping[str, str]]) -> list[str]:
        ids, end = _padded([self._prompt(context) for context in contexts], -1), self.tokenizer.eos_token_id
        greedy = GenerationConfig(
            max_new_tokens=self.longest, do_sample=False, eos_token_id=end, pad_token_id=end
        )
        written = self.llm.generate(**self._inputs(visual, ids.to(visual.device)), generation_config=greedy)
        return list(self.tokenizer.batch_decode(written, skip_special_tokens=True))

    def save(self, folder: Path) -> None:
        save_file(
            {name: p.detach().cpu() for name, p in self.named_parameters() if p.requires_grad}, folder / FILE
        )

    def _inputs(self, visual: Tensor, ids: Tensor) -> dict[str, Tensor]:
        """Padding, then the visual tokens, then the text."""
        ids = functional.pad(ids, (VISUAL_TOKENS, 0), value=-1)
        before_text = (ids < 0).sum(dim=1, keepdim=True) - torch.arange(ids.shape[1], device=ids.device)
        is_visual = (before_text > 0) & (before_text <= VISUAL_TOKENS)
        words = self.llm.get_input_embeddings()(ids.clamp(min=0))
        seen = (self.projector(visual) * self._embedding_scale).to(words.dtype)
        return {
            "inputs_embeds": words.masked_scatter(is_visual[..., None], seen),
            "attention_mask": (before_text <= VISUAL_TOKENS).long(),
        }

    def _prompt(self, context: Mapping[str, str]) -> list[int]:
        before, after = self._frame
        return [*before, *self._ids(tagged(context))[: 2 * self.longest], *after]

    def _ids(self, text: str) -> list[int]:
        """Text that looks like one of the LLM's special tokens is encoded as plain text."""
        return list(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))


def _frame(tokenizer: Any, wording: Wording) -> list[list[int]]:
    """The prompt's tokens before the context, and after it. Trained models depend on these very words."""
    system, request = prompt("ct_generator"), _SLOT
    if wording == "paper":
        system, request = prompt("ct_generator_role"), prompt("ct_generator_request").format(context=_SLOT)
    if tokenizer.chat_template:
        turns = [{"role": "system", "content": system}, {"role": "user", "content": request}]
        frame = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
    else:
        frame = f"{system}\n{request}\n\n"
    return [tokenizer.encode(part, add_special_tokens=False) for part in frame.split(_SLOT)]


def _lora(base: nn.Module) -> LoraConfig:
    targets = {
        name: layer
        for name, layer in base.named_modules()
        if isinstance(layer, nn.Linear | Conv1D) and ("attn" in name or "attention" in name)
    }
    is_transposed = any(isinstance(layer, Conv1D) for layer in targets.values())
    return LoraConfig(
        r=8, lora_alpha=32, lora_dropout=0.05, target_modules=list(targets), fan_in_fan_out=is_transposed
    )


def _padded(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], True, value, padding_side="left")
