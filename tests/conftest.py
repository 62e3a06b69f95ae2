import gc
import os
import shutil
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from tenacity import wait_none

from tom_tasks.benchmarks import explore_tom
from tom_tasks.testing.server import Server

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Or each worker's torch takes every core.
gc.set_threshold(100_000)  # At the usual one, the collector takes a ninth of the tests' time.

QUICK = ("text", "scorers", "benchmarks", "solvers", "training")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name not in QUICK or {"real_data", "server"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder and caches, and a key that opens nothing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOM_TASKS_CACHE", str(tmp_path / "downloads"))
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "replies"))
    # Inspect lays out a coloured traceback for each failed sample, and a display that nobody sees.
    for drawn in ("traceback.Traceback", "live_render.LiveRender"):
        monkeypatch.setattr(f"rich.{drawn}.__rich_console__", lambda *_: ())
    for name in ("LOCAL", "OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{name}_API_KEY", "sk-test-secret")


@pytest.fixture
def no_back_off(monkeypatch):
    monkeypatch.setattr("tom_tasks.core.room._FIRST_WAIT", 0)
    monkeypatch.setattr("tom_tasks.benchmarks.sources._BACK_OFF", wait_none(), raising=False)
    monkeypatch.setattr("inspect_ai.model.ModelAPI.retry_wait", lambda self: wait_none())


@pytest.fixture
def workers_in_turn(monkeypatch):
    """Keeps workers in this process. The tests of the cap and of Ray start real ones."""
    from tom_tasks.runner import launch

    def in_turn(plan):
        for number in range(1, plan.workers + 1):
            launch._shard(plan, number)

    for name in ("_in_processes", "_on_ray"):
        monkeypatch.setattr(launch, name, in_turn)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("TOM_TASKS_DATA"):
        pytest.skip("needs the real benchmark files: set TOM_TASKS_DATA")
    with pytest.MonkeyPatch.context() as patch:  # The workbook takes seconds to read.
        patch.setattr(explore_tom, "_records", cache(explore_tom._records))
        yield Path(os.environ["TOM_TASKS_DATA"])


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def small_lm_eval(tmp_path_factory):
    """A folder for PYTHONPATH with lm-eval and one of its tasks. Indexing them all is slow."""
    source, folder = Path(find_spec("lm_eval").origin).parent, tmp_path_factory.mktemp("small")
    tasks = (path for path in (source / "tasks").iterdir() if path.is_dir())
    others = {path.name for path in tasks} - {"gsm8k", "__pycache__"}
    shutil.copytree(
        source, folder / "lm_eval", ignore=lambda at, _: others if Path(at).name == "tasks" else ()
    )
    return str(folder)


@pytest.fixture(scope="module")
def without_ngrams():
    """Leaves out the slowest of a board's shortcuts, which has its own tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tom_tasks.results.ngrams.cross_validated", lambda *_, **__: {})
        yield


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so a module that uses this cannot run Inspect."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium on PATH, or named in CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a file in Chromium. The page must raise no error and fetch nothing."""
    errors, fetched = [], []
    with ExitStack() as stack:

        def opened(file, width=1280, **settings):
            size = {"width": width, "height": 800}
            page = stack.enter_context(browser.new_page(viewport=size, **settings))
            page.on("pageerror", lambda error: errors.append(error))
            page.on("request", lambda request: fetched.append(request.url))
            page.goto(Path(file).absolute().as_uri())
            return page

        yield opened
    assert errors == []
    assert [url for url in fetched if not url.startswith(("file:", "data:"))] == []
