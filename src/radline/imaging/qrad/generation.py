"""Greedy decoding for one image, with a key-value cache."""

from collections.abc import Sequence

import torch
from torch import Tensor

from radline.imaging.qrad.decoder import Decoder
from radline.imaging.qrad.sequences import LONGEST_TEXT
from radline.imaging.qrad.words import ANSWER, END, MARKS


class Writer:
    """Whatever it has read or written stays in its cache, so an answer sees the pairs before it."""

    def __init__(self, decoder: Decoder, features: Tensor, preface: Sequence[int]) -> None:
        self._decoder, self._state = decoder, decoder.see(features[None])
        self._device, self._read, self._unread = features.device, 0, list(preface)
        self._is_first = True

    def write(self, prompt: Sequence[int] = (), may_pause: bool = False) -> tuple[list[int], bool]:
        """Writes until the END token, or with `may_pause` until a question ends.

        Returns the tokens, and whether another question follows.
        """
        self._unread += prompt
        written: list[int] = []
        while len(written) < LONGEST_TEXT:
            logits = self._next_logits()
            must_write = not written and (not may_pause or self._is_first)
            stops = [] if must_write else [END, ANSWER] if may_pause else [END]
            logits[[mark for mark in MARKS if mark not in stops]] = -torch.inf
            self._unread = [token := int(logits.argmax())]
            self._is_first = False
            if token in stops:
                return written, token == ANSWER
            written.append(token)
        self._unread.append(END)
        return written, False

    def _next_logits(self) -> Tensor:
        total = self._read + len(self._unread)
        everything = torch.arange(total, device=self._device)
        new, ids = everything[self._read :], torch.tensor([self._unread], device=self._device)
        states = self._decoder(self._state, ids, new[None], (everything <= new[:, None])[None])
        self._read = total
        logits: Tensor = self._decoder.head(states[0, -1])
        return logits
