"""The training cases that a model can retrieve: their vectors, labels and words."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from safetensors import safe_open
from safetensors.numpy import save_file

from radline.domain.images import Precedent
from radline.domain.reports import Frozen
from radline.store.writing import replacing

FILE = "precedents.safetensors"
_BLOCK = 4096
Neighbours = tuple[NDArray[np.int64], NDArray[np.float32]]


class Entry(Frozen):
    case: str
    patient: str
    """Both this and `case` are pseudonyms."""
    labels: tuple[str, ...]
    texts: tuple[str, ...]
    """The report of an X-ray, or a text for each organ of a CT."""


_ENTRIES = TypeAdapter(list[Entry])


class Precedents:
    """Each case has a vector for each view: one for an X-ray, and one for each organ of a CT."""

    def __init__(self, entries: Sequence[Entry], vectors: NDArray[np.float32]) -> None:
        self.entries, self.vectors = list(entries), unit(vectors)
        self._patients = np.array([entry.patient for entry in entries], str)
        self._cases_of = Counter(entry.patient for entry in entries)

    @cached_property
    def _indexes(self) -> list[Any]:
        indexes = [faiss.IndexFlatIP(self.vectors.shape[2]) for _ in range(self.vectors.shape[1])]
        for view, index in enumerate(indexes):
            index.add(self.vectors[:, view])
        return indexes

    def nearest(
        self, view: int, vector: NDArray[np.float32], count: int, patient: Sequence[str]
    ) -> Neighbours:
        """Positions and cosines, closest first. Cases under any pseudonym in `patient` are left out."""
        return self.nearest_each(view, vector[None], count, [patient])[0]

    def nearest_each(
        self, view: int, vectors: NDArray[np.float32], count: int, patients: Sequence[Sequence[str]]
    ) -> list[Neighbours]:
        """`nearest` for many queries. They go in blocks, as products of matrices, which is far faster."""
        if not self.entries or not count:
            return [(np.zeros(0, np.int64), np.zeros(0, np.float32))] * len(vectors)
        found = []
        for start in range(0, len(vectors), _BLOCK):
            owners = patients[start : start + _BLOCK]
            most_own = max(sum(self._cases_of[name] for name in names) for names in owners)
            block = self._indexes[view].search(
                unit(vectors[start : start + _BLOCK]), min(count + most_own, len(self.entries))
            )
            for cosines, positions, names in zip(*block, owners, strict=True):
                others = ~np.isin(self._patients[positions], np.array(names, str))
                found.append((positions[others][:count], cosines[others][:count]))
        return found

    def shown(self, position: int, view: int, cosine: float) -> Precedent:
        entry = self.entries[position]
        return Precedent(
            case=entry.case, similarity=round(float(cosine), 3), labels=entry.labels, text=entry.texts[view]
        )

    def without(self, patient: str) -> "Precedents":
        kept = np.flatnonzero(self._patients != patient)
        return Precedents([self.entries[at] for at in kept], self.vectors[kept])

    def save(self, folder: Path) -> None:
        """As one file, so that the vectors and the words cannot fall out of step."""
        entries = np.frombuffer(_ENTRIES.dump_json(self.entries), np.uint8)
        with replacing(folder / FILE) as partial:
            save_file({"vectors": self.vectors, "entries": entries}, partial)

    @staticmethod
    def load(folder: Path) -> "Precedents":
        """Read again when the file changes, so that a running program stops showing a forgotten patient."""
        state = (folder / FILE).stat()
        return _read(folder / FILE, (state.st_mtime_ns, state.st_size))


@lru_cache(maxsize=2)
def _read(path: Path, version: object) -> Precedents:
    with safe_open(path, "np") as file:
        return Precedents(
            _ENTRIES.validate_json(file.get_tensor("entries").tobytes()), file.get_tensor("vectors")
        )


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.ascontiguousarray(vectors / np.maximum(lengths, 1e-12), np.float32)
