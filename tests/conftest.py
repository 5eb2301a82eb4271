import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from compile_cases import compile_cases
from hypothesis import settings
from playwright.sync_api import sync_playwright
from support import ROOT
from support.servers import scripted_server

from radline import Settings
from radline.cli.main import main
from radline.nlp.words.site import using_words

pytest_plugins = ["support.image_models"]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder_and_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("RADLINE_")]:
        monkeypatch.delenv(name)
    for name in [
        name for name in os.environ if name.startswith(("AWS_", "ANTHROPIC_", "GOOGLE_", "GEMINI_"))
    ]:
        monkeypatch.delenv(name)
    # No client may find this machine's credentials, or ask a metadata address for them.
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "dummy")
    for name in ("AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"):
        monkeypatch.setenv(name, "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_REGION", "eu-west-2")
    monkeypatch.setattr("radline.service.trust.user_cache_path", lambda _: tmp_path / ".cache")
    with using_words(Settings.model_construct()):  # an earlier test may have left a site's words in force
        pass


@pytest.fixture
def radline(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def model_server(monkeypatch):
    """Starts a scripted server, and makes it the configured model. It sits no exam unless asked to."""
    with ExitStack() as servers:

        def start(script, llm="openai:scripted", lead="rules", writes_summary=False):
            server = servers.enter_context(scripted_server(script))
            monkeypatch.setenv("RADLINE_LLM", llm)
            monkeypatch.setenv("RADLINE_LEAD", lead)
            monkeypatch.setenv("RADLINE_WRITE_SUMMARY", str(writes_summary))
            monkeypatch.setenv("RADLINE_LLM_URL", server.url)
            monkeypatch.setattr("radline.models.llm._FIRST_PAUSE", 0.01)
            return server

        yield start


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """Compiles the benchmark's tuning cases whose names match a pattern, and gives their folder."""

    def compiled(pattern, among="tuning"):
        folder = tmp_path_factory.mktemp("cases")
        compile_cases(folder, (ROOT / "benchmarks/cases" / among).glob(f"{pattern}.case"))
        return folder

    return compiled


@pytest.fixture(scope="session")
def small_model(pytestconfig):
    path = pytestconfig.cache.mkdir("models") / "SmolLM2-135M-Instruct.gguf"
    if not path.exists():
        from support.gguf_file import convert

        convert("HuggingFaceTB/SmolLM2-135M-Instruct", path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    page.close()
    assert not errors
