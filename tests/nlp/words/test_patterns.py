import re
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest

from radline.nlp.words.patterns import phrases

SOURCE = Path(str(files("radline")))


@pytest.mark.parametrize(
    ("phrase", "matches", "does_not"),
    [
        ("follow up", "Follow-up CT", "follow upward"),
        ("resect*", "was resected", "unresected"),
        ("*ectomy", "a lobectomy", "ectomycorrhiza"),
        ("any _ left", "any fluid left", "any left"),
        ("how long ... there", "how long there", "how longer is it there"),
        ("# ?mo", "at 6mo", "at a mo"),
        ("^where", "where is it", "and where"),
        ("gone$", "is it gone?", "gone now"),
        ("the {test}s?", "the scans", "the test"),
        ("(?<!the same )size", "what size", "the same size"),
        ("on[^,]*,", "on oxygen, then", "on oxygen"),
    ],
)
def test_each_sign_of_a_phrase(phrase, matches, does_not, tmp_path, monkeypatch):
    package = tmp_path / tmp_path.name
    package.mkdir()
    (package / "words.toml").write_text(f"test = ['ct', 'scan']\nit = ['{phrase}']")
    monkeypatch.syspath_prepend(tmp_path)
    (package / "__init__.py").touch()
    pattern = phrases("words", "it", package=package.name)
    assert pattern.search(matches)
    assert not pattern.search(does_not)


@pytest.mark.parametrize(
    ("file", "folders", "call"),
    [
        ("history/questions/patterns.toml", ("history/questions",), "_phrases"),
        ("history/wording.toml", ("history", "agents/chat"), "wording"),
        ("imaging/labels/wording.toml", ("imaging",), "wording"),
        ("agents/chat/images.toml", ("agents/chat",), "_find"),
    ],
)
def test_every_list_that_the_code_names_exists_and_compiles(file, folders, call):
    code = "".join(path.read_text("utf-8") for folder in folders for path in (SOURCE / folder).rglob("*.py"))
    named = set(re.findall(rf"""\b(?:{call})\(["']([\w-]+)["']""", code))
    path = Path(file)
    assert named <= set(tomllib.loads((SOURCE / path).read_text("utf-8")))
    package = ".".join(("radline", *path.parent.parts))
    assert [phrases(path.stem, name, package=package) for name in named]
