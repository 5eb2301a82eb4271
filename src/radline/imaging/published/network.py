"""Runs a stock image-text model through transformers, on pictures that it encodes once for many questions."""

import copy
import inspect
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import PIL.Image
import torch
from safetensors import SafetensorError
from transformers import AutoModelForImageTextToText, AutoProcessor, Cache

from radline.domain.errors import ModelUnavailableError, StepError
from radline.imaging.runtime import best_device, fastest_precision, loading

SHARES_A_PREFIX = frozenset({"gemma3", "idefics3", "llava"})
"""In these, a picture leaves nothing behind but its keys and values. Others see it anew at each question."""
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_SLOT = "\0"
_OPENS_A_TOKEN = re.compile(r"(?<=[<\[])(?=\S)")


class Network:
    def __init__(self, source: str) -> None:
        self.device = best_device()
        # Not fp16, in which some models overflow.
        dtype = torch.bfloat16 if fastest_precision() == "bf16" else torch.float32
        with loading(f"the image-text model {source}", "--model"):
            self.processor: Any = _processor(source)
            self.model: Any = _model(source, dtype, self.device)
        self.tokenizer = self.processor.tokenizer
        is_renamed = "cache" in inspect.signature(self.model.forward).parameters  # during transformers 5
        self.cache_name = "cache" if is_renamed else "past_key_values"

    @cached_property
    def verdict_tokens(self) -> tuple[list[int], list[int]]:
        """The tokens that begin a yes, and those that begin a no."""

        def first(word: str) -> set[int]:
            forms = (word, word.capitalize(), f" {word}", f" {word.capitalize()}")
            return {self.tokenizer.encode(form, add_special_tokens=False)[0] for form in forms}

        yes, no = first("yes"), first("no")
        return sorted(yes - no), sorted(no - yes)


def _model(source: str, dtype: torch.dtype, device: torch.device) -> Any:
    try:
        return AutoModelForImageTextToText.from_pretrained(
            source,
            dtype=dtype,
            trust_remote_code=False,
            use_safetensors=True,  # other formats are pickles, which can run code
            attn_implementation=None,  # a model's config could name a kernel to download
        ).to(device)
    except (SafetensorError, torch.OutOfMemoryError, ImportError) as error:
        raise ValueError(str(error)) from None


def _processor(source: str) -> Any:
    if not (Path(source).is_dir() and source) and not _HUB_NAME.fullmatch(source):
        raise ModelUnavailableError(f"There is no folder {source}, and a model on the hub is hf:OWNER/NAME.")
    try:
        processor = AutoProcessor.from_pretrained(source, trust_remote_code=False)
    except ImportError as error:  # some need torchvision, and say so
        raise ValueError(" ".join(str(error).split())) from None
    except OSError:
        if Path(source).exists():
            raise
        raise ModelUnavailableError(
            f"{source} is no folder here, and the model hub does not give it. Check the name and the network."
            f" If it is gated, accept its licence at https://huggingface.co/{source} and run `hf auth login`."
        ) from None
    if not (getattr(processor, "image_processor", None) and getattr(processor, "chat_template", None)):
        raise ValueError("It does not take images in a chat")
    if hasattr(processor.image_processor, "do_image_splitting"):
        processor.image_processor.do_image_splitting = False  # tiles would cost 17 times as much
    return processor


class Prompt:
    """Pictures and an opening, which each call continues with words of its own."""

    def __init__(self, network: Network, pictures: Sequence[PIL.Image.Image], opening: str) -> None:
        self._network, self._pictures = network, [picture.convert("RGB") for picture in pictures]
        content = [*({"type": "image"} for _ in pictures), {"type": "text", "text": f"{opening}\n{_SLOT}"}]
        chat = [{"role": "user", "content": content}]
        text = network.processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        self._head, _, self._tail = text.partition(_SLOT)

    def write(self, words: str, most_tokens: int) -> tuple[str, bool]:
        """The reply, and whether it ended by itself."""
        inputs = self._inputs(words, most_tokens)
        reply = self._generate(inputs, most_tokens).sequences[0, inputs["input_ids"].shape[1] :]
        return self._network.tokenizer.decode(reply, skip_special_tokens=True).strip(), len(
            reply
        ) < most_tokens

    def chance_of_yes(self, words: str) -> float:
        logits = self._generate(self._inputs(words, 1), 1, output_logits=True).logits[0][0].float().cpu()
        yes, no = (logits[tokens].logsumexp(0) for tokens in self._network.verdict_tokens)
        return float((yes - no).sigmoid())

    def _generate(self, inputs: dict[str, Any], most_tokens: int, **options: bool) -> Any:
        network = self._network
        return network.model.generate(
            **inputs,
            **options,
            max_new_tokens=most_tokens,
            do_sample=False,
            cache_implementation=None,
            pad_token_id=network.tokenizer.pad_token_id,
            return_dict_in_generate=True,
        )

    def _inputs(self, words: str, room: int) -> dict[str, Any]:
        network = self._network
        rest = _OPENS_A_TOKEN.sub(" ", words) + self._tail  # so that a typed "<image>" stays text
        if network.model.config.model_type not in SHARES_A_PREFIX:
            return self._fitting(self._processed(self._head + rest), room)
        head, cache = self._prefix
        own = network.tokenizer(rest, add_special_tokens=False, return_tensors="pt").input_ids
        ids = torch.cat([head, own.to(network.device)], dim=1)
        inputs = {
            "input_ids": ids,
            "attention_mask": torch.ones_like(ids),
            network.cache_name: copy.deepcopy(cache),
        }
        return self._fitting(inputs, room)

    @cached_property
    def _prefix(self) -> tuple[torch.Tensor, Any]:
        inputs = self._fitting(self._processed(self._head), 0)
        outputs = self._network.model(**inputs, use_cache=True, logits_to_keep=1)
        return inputs["input_ids"], next(one for one in outputs.values() if isinstance(one, Cache))

    def _processed(self, text: str) -> dict[str, Any]:
        network = self._network
        has_start = bool(network.tokenizer.bos_token) and text.startswith(network.tokenizer.bos_token)
        inputs = network.processor(
            text=[text], images=[self._pictures], add_special_tokens=not has_start, return_tensors="pt"
        )
        return dict(inputs.to(network.device, dtype=network.model.dtype))

    def _fitting(self, inputs: dict[str, Any], room: int) -> dict[str, Any]:
        needed = inputs["input_ids"].shape[1] + room
        window = getattr(self._network.model.config.get_text_config(), "max_position_embeddings", needed)
        if needed > window:
            raise StepError(
                f"the images and questions take {needed:,} tokens, and the model holds {window:,}"
            )
        return inputs
