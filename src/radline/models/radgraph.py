"""RadGraph, as a judge of which entities in a sentence are absent, and of generated reports."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any

from radline.domain.extras import require
from radline.nlp.syntax.denials import Entity

MODEL = "modern-radgraph-xl"


class RadGraphParser:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def annotate(self) -> Callable[[list[str]], dict[str, Any]]:
        model: Callable[[list[str]], dict[str, Any]] = require("radgraph").RadGraph(model_type=MODEL)
        return model

    def __call__(self, sentence: str) -> list[Entity]:
        """One sentence a call: an input that fails is left out of the result, which would shift the rest."""
        with self._lock, redirect_stdout(sys.stderr):
            result = self.annotate([sentence])
        labels = [entity["label"] for entity in result.get("0", {}).get("entities", {}).values()]
        # A label of three parts, such as a measurement's, describes an observation without being one.
        return [
            Entity(
                is_core=label.startswith("Observation") and label.count("::") == 1,
                is_absent=label.endswith("::definitely absent"),
            )
            for label in labels
        ]


def radgraph_scorer() -> Callable[[Sequence[str], Sequence[str]], dict[str, float]]:
    """F1 over entities and whether each has a relation, which papers call RG-ER."""
    with redirect_stdout(sys.stderr):
        judge = require("radgraph").F1RadGraph(reward_level="partial", model_type=MODEL)

    def score(references: Sequence[str], texts: Sequence[str]) -> dict[str, float]:
        with redirect_stdout(sys.stderr):
            return {"radgraph_f1": float(judge(refs=list(references), hyps=list(texts))[0])}

    return score
