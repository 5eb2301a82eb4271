"""Runs the examples in the docstrings of the public functions and of `radline.nlp`."""

import doctest
import inspect
import pkgutil
import shutil
from importlib import import_module

import pytest
from support import ROOT

import radline
import radline.nlp

FUNCTIONS = list(filter(inspect.isfunction, (getattr(radline, name) for name in radline.__all__)))
NLP = ["radline.nlp", *(found.name for found in pkgutil.walk_packages(radline.nlp.__path__, "radline.nlp."))]
DOCTESTS = [
    found
    for subject in (*FUNCTIONS, *map(import_module, NLP))
    for found in doctest.DocTestFinder().find(subject)
    if found.examples
]


@pytest.mark.parametrize("docstring", DOCTESTS, ids=lambda docstring: docstring.name)
def test_the_example_gives_what_it_shows(docstring, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.syspath_prepend(tmp_path)  # as at Python's prompt
    failures = []
    doctest.DocTestRunner(verbose=False).run(docstring, out=failures.append)
    assert not failures, "".join(failures)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_public_function_explains_its_arguments_and_result_and_has_an_example(function):
    wanted = [f"{name}:" for name in inspect.signature(function).parameters] + ["Returns:", ">>> "]
    assert [part for part in wanted if part not in function.__doc__] == []
