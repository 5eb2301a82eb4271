"""Lays all of an image's questions out in one sequence, with a mask that says what each may see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from radline.domain.images import Pair
from radline.imaging.qrad.words import ANSWER, CONTEXT, END, NO, START, YES, Words

IGNORED = -100
LONGEST_TEXT = 384
_LONGEST_CONTEXT, _LONGEST_INDICATION = 96, 48
_PREFACE = 0


class Packed(NamedTuple):
    ids: Tensor
    positions: Tensor
    visible: Tensor
    targets: Tensor
    """The token that should follow each one."""


def preface(words: Words, indication: str, context: str) -> list[int]:
    """What the questions of a report all see, besides the image."""
    retrieved = [*words.encode(context)[:_LONGEST_CONTEXT], CONTEXT] if context else []
    return [*retrieved, *words.encode(indication)[:_LONGEST_INDICATION], START]


def asking(words: Words, question: str, mark: int = ANSWER) -> list[int]:
    return [*words.encode(question), mark]


@dataclass
class Layout:
    """Tokens in groups. A token attends to the earlier ones of its group and, outside class questions, to
    the preface. Each group counts its positions as if it stood alone.

    The preface is group 0. Class questions have negative group numbers, and the rest positive ones.
    """

    words: Words
    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)

    def open(self, tokens: list[int]) -> "Layout":
        self._add(tokens, [IGNORED] * len(tokens), _PREFACE)
        return self

    def write(self, tokens: Sequence[int]) -> "Layout":
        """Text that follows straight on from the preface: a plan, or a whole report."""
        wanted = [*tokens, END][:LONGEST_TEXT]
        self.targets[-1] = wanted[0]
        self._add(wanted[:-1], wanted[1:], len(self.ids))
        return self

    def converse(self, pairs: Sequence[Pair], mark: Callable[[str], int] = lambda question: ANSWER) -> None:
        """Each answer sees the pairs before it. Only the answers are learned."""
        ids, targets = list[int](), list[int]()
        for pair in pairs:
            question, answer = (
                asking(self.words, pair.question, mark(pair.question)),
                self.words.encode(pair.answer),
            )
            ids += [*question, *answer, END]
            targets += [*[IGNORED] * (len(question) - 1), *answer, END, IGNORED]
        self._add(ids[: 2 * LONGEST_TEXT], targets[: 2 * LONGEST_TEXT], len(self.ids))

    def classify(self, question: str, number: int, is_present: bool = False) -> None:
        ids = [*self.words.encode(question), len(self.words) + number]
        self._add(ids, [*[IGNORED] * (len(ids) - 1), YES if is_present else NO], -1 - len(self.ids))

    def _add(self, ids: list[int], targets: list[int], group: int) -> None:
        first = self.groups.count(_PREFACE) if group > 0 else 0
        self.ids += ids
        self.targets += targets
        self.positions += range(first, first + len(ids))
        self.groups += [group] * len(ids)


def pack(layouts: Sequence[Layout]) -> Packed:
    def padded(name: str, value: int = 0) -> Tensor:
        rows = [torch.tensor(getattr(layout, name), dtype=torch.long) for layout in layouts]
        return pad_sequence(rows, batch_first=True, padding_value=value)

    groups = padded("groups")
    asker, seen = groups[:, :, None], groups[:, None, :]
    visible = ((asker == seen) | ((seen == _PREFACE) & (asker > 0))).tril()
    return Packed(padded("ids"), padded("positions"), visible, padded("targets", IGNORED))
