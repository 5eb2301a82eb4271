"""BERTScore (Zhang et al., 2020), without IDF weights or rescaling."""

from collections.abc import Sequence
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from radline.imaging.runtime import best_device, loading

_LAYERS = {("roberta", 24): 17, ("roberta", 12): 10, ("bert", 24): 18, ("bert", 12): 9, ("distilbert", 6): 5}
"""The layer that the score's authors chose, by an encoder's type and depth. Others use their last."""
_LONGEST = 512


class BertScore:
    """Written out, as torchmetrics 1.9 pairs the wrong texts within a batch, and bert-score is dormant."""

    def __init__(self, source: str) -> None:
        with loading(f"the text encoder {source}", "--bertscore"):
            self._model = AutoModel.from_pretrained(source).to(best_device())
            if self._model.main_input_name != "input_ids":
                raise ValueError("it is not a text model")
            self._tokenizer = AutoTokenizer.from_pretrained(source)
        self._layer = _LAYERS.get((self._model.config.model_type, self._model.config.num_hidden_layers), -1)

    def __call__(self, references: Sequence[str], texts: Sequence[str]) -> float:
        return fmean(map(self.f1, references, texts))

    @torch.inference_mode()
    def f1(self, reference: str, text: str) -> float:
        """Each token is matched with the closest of the other text. The two that frame a text may be matched
        with, and are not scored."""
        cosines = self._embedded(text) @ self._embedded(reference).T
        if min(cosines.shape) <= 2:
            return 0
        precision, recall = cosines[1:-1].amax(dim=1).mean(), cosines[:, 1:-1].amax(dim=0).mean()
        return float(2 * precision * recall / (precision + recall))

    def _embedded(self, text: str) -> Tensor:
        ids = self._tokenizer.encode(
            text.strip(), truncation=True, max_length=_LONGEST, split_special_tokens=True
        )
        states = self._model(
            torch.tensor([ids]).to(self._model.device), output_hidden_states=True
        ).hidden_states
        return functional.normalize(states[self._layer][0].float(), dim=1)
