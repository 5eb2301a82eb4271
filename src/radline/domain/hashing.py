"""Content hashes, which key the cache and give rows their ids."""

import hashlib
from importlib.resources.abc import Traversable


def digest(*parts: object, length: int = 32) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:length]


def digest_folder(folder: Traversable) -> str:
    """Changes whenever the code, word lists or prompts in a package do."""
    entries = sorted((e for e in folder.iterdir() if e.name != "__pycache__"), key=lambda e: e.name)
    return digest(*(digest_folder(e) if e.is_dir() else e.read_bytes() for e in entries))
