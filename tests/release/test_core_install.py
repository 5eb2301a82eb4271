"""Runs the commands as a plain `pip install .` has them: no library of an extra can be imported."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT
from support.images import save_xray
from support.workspace import imported, serving

from radline.domain.extras import EXTRAS, install_command

ABSENT = {"numpy", "PIL", "torch", "faiss", *(module for modules in EXTRAS.values() for module in modules)}


@pytest.fixture
def core(tmp_path_factory, monkeypatch):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({ABSENT}))")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), str(ROOT / "src")]))

    def run(*arguments, typed=""):
        command = [sys.executable, "-m", "radline", *arguments]
        result = subprocess.run(command, input=typed, capture_output=True, encoding="utf-8")
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


def test_the_everyday_commands_need_no_extra(core):
    assert core("timeline", EXAMPLES, "--format", "jsonl,html,xlsx,csv").returncode == 0
    assert json.loads(core("ask", "A01", "Has the RUL nodule grown?", "--json").stdout)["verdict"] == "yes"
    assert "nodule" in core("chat", "A01", typed="summarise\n").stdout
    assert core("worklist", "--out", "calls.xlsx").returncode == 0
    assert core("export", "--out", "again").returncode == 0
    assert core("forget", "A01", "--yes").returncode == 0
    doctor = core("doctor")
    assert doctor.returncode == 0
    assert all(install_command(extra) in doctor.stdout for extra in EXTRAS)


def test_the_workspace_needs_no_extra(core):
    with serving() as client:
        state = imported(client, [("reports.csv", EXAMPLES.read_bytes()), ("more.parquet", b"PAR1")])
        assert install_command("parquet") in str(state["problems"])
        assert "nodule" in client.get("/patient", params={"id": "A01"}).text
        refused = client.post("/api/images", data={"patient_id": "A01"}, files={"files": ("xray.png", b"x")})
        assert install_command("imaging") in refused.text


def test_an_image_that_a_fuller_install_attached_names_the_extra(core, radline):
    radline("timeline", EXAMPLES)
    radline("attach", "A01", save_xray("xray.png"))
    assert install_command("imaging") in core("ask", "A01", "Draft a report of the attached X-ray").stdout
    assert install_command("imaging") in core("timeline", EXAMPLES, "--drafts").stderr


def test_a_parquet_file_is_skipped_with_the_install_command_and_the_rest_is_read(core):
    Path("more.parquet").write_bytes(b"PAR1")
    result = core("timeline", "more.parquet", EXAMPLES)
    run = json.loads(Path("out/run.json").read_text())
    assert (result.returncode, run["skipped"], run["read"] > 0) == (1, 1, True)
    assert install_command("parquet") in result.stderr


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("eval", ["eval", "gold.jsonl"]),
        ("imaging", ["cxr", "report", "xray.png"]),
        ("imaging", ["ct", "report", "scan.nii"]),
        ("imaging", ["attach", "A01", "xray.png"]),
    ],
)
def test_a_command_that_needs_an_extra_gives_its_install_command(extra, command, core):
    result = core(*command)
    assert (result.returncode, install_command(extra) in result.stderr) == (2, True)
