"""How far generated reports share their references' words."""

import re
from collections.abc import Sequence
from statistics import fmean

from radline.metrics.rouge import rouge_l


def text_scores(references: Sequence[str], texts: Sequence[str]) -> dict[str, float]:
    from sacrebleu import BLEU

    bleu = {
        f"bleu_{order}": BLEU(lowercase=True, max_ngram_order=order).corpus_score(texts, [references]).score
        / 100
        for order in (1, 4)
    }
    return bleu | {
        "meteor": fmean(map(meteor, references, texts)),
        "rouge_l": fmean(map(rouge_l, references, texts)),
    }


class _NoSynonyms:
    """Stands in for WordNet, which NLTK would have to download."""

    def synsets(self, word: str) -> list[str]:
        return []


def meteor(reference: str, text: str) -> float:
    """With exact and stemmed matches only, so a little under the figures that use synonyms."""
    from nltk.translate.meteor_score import single_meteor_score

    words = (re.findall(r"\w+", side.lower()) for side in (reference, text))
    return float(single_meteor_score(*words, wordnet=_NoSynonyms()))
