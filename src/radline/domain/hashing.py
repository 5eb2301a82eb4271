"""Content hashes, which key the cache and give groups their ids."""

import ast
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from (radline[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(*parts: object, length: int = 32) -> str:
    return hashlib.sha256(b"\0".join([str(part).encode() for part in parts])).hexdigest()[:length]


@cache
def source_digest(*modules: str) -> str:
    """Changes with these modules, with all of ours that they import, and with the data files beside any."""
    return digest(*(_file_digest(path) for path in sources(*modules)))


def sources(*modules: str) -> list[Path]:
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += _imported_by(module)
    paths = {path for path in map(_path, found) if path.is_file()}
    data = (file for folder in {path.parent for path in paths} for file in _data_files(folder))
    return sorted([*paths, *data], key=str)


@cache
def _imported_by(module: str) -> list[str]:
    """A name that is imported from a package may be a module, or not."""
    path, found = _path(module), []
    for package, names in _IMPORT.findall(path.read_text("utf-8")) if path.is_file() else ():
        is_a_package = _path(package).name == "__init__.py"
        found += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names) if is_a_package)]
    return found


@cache
def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def code_digest(*modules: str) -> str:
    """Changes with these modules' own statements, but not with their comments, layout or imports.

    It is slower and narrower than `source_digest`, and is for results that cost money to make again.
    """
    trees = (ast.parse(_path(module).read_text("utf-8")) for module in modules)
    return digest(*(ast.unparse(_WithoutProse().visit(tree)) for tree in trees))


@cache
def _path(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _data_files(folder: Path) -> list[Path]:
    found = []
    for path in folder.iterdir():
        if path.suffix != ".py" and path.is_file():
            found.append(path)
        elif path.is_dir() and path.name != "__pycache__" and not (path / "__init__.py").exists():
            found += _data_files(path)
    return found


class _WithoutProse(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return (
            None
            if is_docstring or isinstance(node, ast.Import | ast.ImportFrom)
            else self.generic_visit(node)
        )
