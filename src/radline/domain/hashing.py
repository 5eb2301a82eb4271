"""Content hashes, which key the cache and give groups their ids."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from (radline[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(*parts: object, length: int = 32) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:length]


@cache
def source_digest(*modules: str) -> str:
    """Changes with these modules, with all of ours that they import, and with the data files beside any."""
    return digest(*(path.read_bytes() for path in sources(*modules)))


def sources(*modules: str) -> list[Path]:
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        path = _path(waiting.pop())
        if path not in found and path.is_file():
            found.add(path)
            for package, names in _IMPORT.findall(path.read_text("utf-8")):
                is_a_package = _path(package).name == "__init__.py"
                waiting.append(package)
                waiting += [f"{package}.{name}" for name in re.findall(r"\w+", names) if is_a_package]
    data = (file for folder in {path.parent for path in found} for file in _data_files(folder))
    return sorted([*found, *data])


@cache
def code_digest(*modules: str) -> str:
    """Changes with these modules' own statements, but not with their comments, layout or imports.

    It is slower and narrower than `source_digest`, and is for results that cost money to make again.
    """
    trees = (ast.parse(_path(module).read_text("utf-8")) for module in modules)
    return digest(*(ast.unparse(_WithoutProse().visit(tree)) for tree in trees))


def _path(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _data_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_file() and path.suffix != ".py":
            yield path
        elif path.is_dir() and path.name != "__pycache__" and not (path / "__init__.py").exists():
            yield from _data_files(path)


class _WithoutProse(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return (
            None
            if is_docstring or isinstance(node, ast.Import | ast.ImportFrom)
            else self.generic_visit(node)
        )
