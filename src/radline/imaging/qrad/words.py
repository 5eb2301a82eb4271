"""Text as token ids. The special tokens, `MARKS`, lie outside the tokenizer, so no text can produce one."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

START, ANSWER, END, CONTEXT, YES, NO, FLAGGED, CLEARED = MARKS = range(8)
_FILE, _MOST_TOKENS = "tokenizer.json", 8192


class Words:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.encode = lru_cache(maxsize=65_536)(self._encode)

    @classmethod
    def learn(cls, texts: Iterable[str]) -> "Words":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=_MOST_TOKENS,
            min_frequency=2,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    @classmethod
    def load(cls, folder: Path) -> "Words":
        return cls(Tokenizer.from_file(str(folder / _FILE)))

    def save(self, folder: Path) -> None:
        self._tokenizer.save(str(folder / _FILE))

    def __len__(self) -> int:
        return len(MARKS) + int(self._tokenizer.get_vocab_size())

    def decode(self, ids: Iterable[int]) -> str:
        return str(
            self._tokenizer.decode([token - len(MARKS) for token in ids if token not in MARKS])
        ).strip()

    def _encode(self, text: str) -> tuple[int, ...]:
        return tuple(token + len(MARKS) for token in self._tokenizer.encode(text).ids) if text else ()
