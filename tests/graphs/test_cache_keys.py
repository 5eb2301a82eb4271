"""Edits a copy of the source, and sees which of the pipeline's keys change."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import radline
from radline.domain.hashing import sources

SOURCE = Path(radline.__file__).parent
KEYS = """
import json
from radline import Settings
from radline.graphs.timeline import pipeline_fingerprint
from radline.service.methods import Models
from radline.cli.settings import settings_of
settings_of(None)
keys = {}
for name, llm in (("rules", "builtin"), ("model", "openai:m")):
    method = Models().method(Settings(llm=llm, lead="rules", llm_url="http://127.0.0.1:9"))
    for step in ("extractor", "namer", "assigner"):
        keys[f"{name} {step}"] = getattr(method, step).fingerprint
    keys[f"{name} timeline"] = pipeline_fingerprint(method)
print(json.dumps(keys))
"""
TIMELINES = {"rules timeline", "model timeline"}
LINKING = {"rules namer", "rules assigner"}


def keys(folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return json.loads(subprocess.check_output([sys.executable, "-c", KEYS], env=environment))


@pytest.fixture(scope="module")
def unedited():
    return keys(SOURCE.parent)


@pytest.mark.parametrize(
    ("edits", "changed"),
    [
        (
            {
                "prompts/cxr_plan.txt": "Be brief.",
                "agents/chat/agent.py": "# A comment.",
                "history/questions/words.toml": "# A comment.",
                "imaging/labels/topics.toml": "# A comment.",
                "agents/timeline/extract.py": "# A comment.",
            },
            set(),
        ),
        ({"history/summary/trends.py": "_MAIN = 5"}, TIMELINES),
        ({"prompts/name.txt": "Be brief."}, {"model namer", "model timeline"}),
        ({"agents/timeline/extract.py": "_Organ = str"}, {"model extractor", "model timeline"}),
        ({"nlp/linking/matching.py": "LIMIT = 1"}, LINKING | TIMELINES),
        ({"nlp/words/findings.toml": "# A comment."}, {"rules extractor"} | LINKING | TIMELINES),
    ],
)
def test_an_edit_changes_only_the_keys_of_the_steps_that_use_it(edits, changed, unedited):
    shutil.copytree(SOURCE, "edited/radline")
    for name, line in edits.items():
        path = Path("edited/radline", name)
        path.write_text(f"{path.read_text('utf-8')}\n{line}\n", "utf-8")
    assert {name for name, key in keys("edited").items() if key != unedited[name]} == changed


def test_a_sites_words_change_only_the_keys_of_the_steps_that_read_words(unedited, monkeypatch):
    found = []
    for folder in ("words", "moved"):
        Path(folder).mkdir()
        Path(folder, "findings.toml").write_text(f'# In {folder}.\nnodule.phrases = ["rundherd"]')
        monkeypatch.setenv("RADLINE_WORDS", folder)
        found.append(keys(SOURCE.parent))
    changed = {name for name, key in found[0].items() if key != unedited[name]}
    assert (changed, found[0]) == ({"rules extractor"} | LINKING | TIMELINES, found[1])


def test_a_digest_covers_every_module_that_its_step_imports():
    root = "radline.service.batch.jobs"
    imported = grimp.build_graph("radline", cache_dir=None).find_upstream_modules(root)
    covered = {".".join(path.relative_to(SOURCE.parent).with_suffix("").parts) for path in sources(root)}
    assert imported <= {name.removesuffix(".__init__") for name in covered}
