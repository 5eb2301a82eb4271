"""Runs the manual's commands and examples at tiny sizes, and parses those that need other machines."""

import glob
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from compile_cases import compile_cases
from support import ROOT
from support.images import save_xray
from support.published import tiny_model
from support.workspace import serving

from radline.cli.main import parser
from radline.service.images.models import SMALLEST

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_MORE = re.compile(r"accelerate|make_manifest|SBATCH|dask|--llm|nih/|medgemma")
"""A GPU, a cluster, a hosted model or a public data set."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def calls(block):
    """Each Radline command's variables and arguments."""
    for line in block.splitlines():
        words = shlex.split(line, comments=True)
        if "radline" in words:
            at = words.index("radline")
            yield dict(word.split("=", 1) for word in words[:at] if "=" in word), words[at + 1 :]


@pytest.fixture
def smaller(request, page_of_manual):
    """Puts the files that a page speaks of in place, and gives what to change in its commands."""
    if SMALLEST in page_of_manual.read_text("utf-8") and page_of_manual.parent.name == "docs":
        tiny_model(Path(SMALLEST.removeprefix("hf:")))  # a folder of that name comes before the hub
    if page_of_manual.stem == "drafts":
        Path("xrays").mkdir()
        for number in range(2):
            save_xray(Path(f"xrays/{number}.png"), seed=number)
    if page_of_manual.stem not in ("imaging", "cpr-rag"):
        return {}
    shutil.copytree(request.getfixturevalue("xrays").parent, "xrays")
    shutil.copy(request.getfixturevalue("phantoms").with_name("reports.csv"), "ct-reports.csv")
    tiny = ["--encoder", request.getfixturevalue("encoder"), "--epochs", "1"]
    ct = [*tiny, "--generator", request.getfixturevalue("tiny_llm")]
    return {"cxr train": tiny, "ct train": ct, "ct simulate": ["--cases", "5"], "ct eval": ["--quick"]}


@pytest.mark.parametrize("page_of_manual", PAGES, ids=lambda page: page.stem)
def test_the_commands_and_examples_work(page_of_manual, smaller, radline):
    shutil.copytree(ROOT / "examples", "examples")
    compile_cases(Path("gold"), [ROOT / "benchmarks/cases/tuning/A01.case"])
    compile_cases(Path("out/cases"), [ROOT / "benchmarks/cases/tuning/A01.case"])
    assert radline("timeline", "examples/reports.csv").status == 0
    for block in blocks(page_of_manual, "sh"):
        subprocess.run(["bash", "-n"], input=block, text=True, check=True)
        for variables, arguments in calls(block):
            parser().parse_args(arguments)
            if NEEDS_MORE.search(block if "--llm" not in block else " ".join(arguments)):
                continue
            with pytest.MonkeyPatch.context() as patch:
                for name, value in variables.items():
                    patch.setenv(name, value)
                run(radline, arguments, smaller.get(" ".join(arguments[:2]), []))
    for block in blocks(page_of_manual, "python"):
        code = compile(block, page_of_manual.name, "exec")
        if not NEEDS_MORE.search(block):
            run_python(code, block)


def run_python(code, block):
    """An MCP client needs real standard streams to start its server on."""
    if "StdioServerParameters" in block:
        assert "nodule" in subprocess.check_output([sys.executable, "-c", block], text=True)
    else:
        exec(code, {})


def run(radline, arguments, more):
    if arguments[0] == "serve":
        with serving(*arguments[1:], "--port", "0") as client:
            assert client.get("/", follow_redirects=True).status_code == 200
        return
    expanded = [found for word in arguments for found in (glob.glob(word) if "*" in word else [word])]  # noqa: PTH207
    result = radline(*expanded, *more)
    assert result.status == 0, (arguments, result.err)


@pytest.mark.parametrize("page_of_manual", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page_of_manual):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page_of_manual.read_text("utf-8")):
        target = page_of_manual.parent / path if path else page_of_manual
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
