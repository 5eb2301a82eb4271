"""E5 embedders, through sentence-transformers."""

import threading
from functools import cached_property
from typing import Any

from langchain_core.embeddings import Embeddings

from radline.domain.errors import ModelUnavailableError
from radline.domain.extras import require


class E5(Embeddings):
    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()

    @cached_property
    def _model(self) -> Any:
        try:
            return require("embed").SentenceTransformer(self.name)
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(
                f"Cannot load e5:{self.name}: {str(error).partition(chr(10))[0]}"
            ) from None

    def as_query(self, text: str, instruction: str) -> str:
        """e5-mistral and other instruct models take an instruction line; the others take a prefix."""
        if self._takes_instructions:
            return f"Instruct: {instruction}\nQuery: {text}"
        return f"query: {instruction}: {text}"

    def as_passage(self, text: str) -> str:
        return text if self._takes_instructions else f"passage: {text}"

    @property
    def _takes_instructions(self) -> bool:
        return "instruct" in self.name.lower() or "mistral" in self.name.lower()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """Unit vectors of texts that `as_query` or `as_passage` has prepared."""
        with self._lock:
            vectors: list[list[float]] = self._model.encode(
                texts, normalize_embeddings=True, show_progress_bar=False
            ).tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]
