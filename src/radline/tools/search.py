"""Two ways to search one patient's sentences. Neither index outlives the call."""

import re
import sqlite3
from contextlib import closing
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from radline.models.e5 import E5  # it loads LangChain, which the rules do without

_MOST_HITS = 8


def search_words(sentences: list[str], query: str) -> list[int]:
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    if not words:
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE sentences USING fts5(text, tokenize=porter)")
        db.executemany("INSERT INTO sentences (rowid, text) VALUES (?, ?)", enumerate(sentences))
        hits = db.execute(
            "SELECT rowid FROM sentences(?) ORDER BY rank, rowid DESC LIMIT ?", (words, _MOST_HITS)
        )
        return [position for (position,) in hits]


def search_meaning(embedder: "E5", sentences: list[str], query: str) -> list[int]:
    texts = [
        embedder.as_query(query, "Find the report sentences on this"),
        *map(embedder.as_passage, sentences),
    ]
    embedded = embedder.embed_documents(texts)  # first, since it names the extra if that is missing
    vectors = import_module("numpy").array(embedded, "float32")
    index = import_module("faiss").IndexFlatIP(vectors.shape[1])
    index.add(vectors[1:])
    return [int(position) for position in index.search(vectors[:1], _MOST_HITS)[1][0] if position >= 0]
