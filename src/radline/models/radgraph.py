"""RadGraph, as a judge of which entities in a sentence are absent."""

import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any

from radline.clinical.entities import Entity
from radline.domain.extras import require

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
