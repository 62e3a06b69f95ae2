"""Runs every command of the README and the manual, page by page, in this process.

Commands keep their flags. What they would reach is stood in for: each benchmark has two stories of
its packaged sample, every server is on loopback, and a model in this process is the scripted one.
"""

import re
import runpy
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from drive import ROOT, cli
from inspect_ai._cli.main import inspect
from inspect_ai.log import list_eval_logs, read_eval_log
from lm_eval import tasks
from lm_eval.__main__ import cli_evaluate
from lm_eval.models.openai_completions import OpenAIChatCompletion
from processes import shell
from providers import Anthropic, OpenAI

from tom_tasks import Benchmark, Source, registry
from tom_tasks.core.scheduler import by_story
from tom_tasks.harnesses.inspect import entry
from tom_tasks.harnesses.lm_eval import index, internals
from tom_tasks.testing.server import Server

BLOCK = re.compile(r"(?ms)^ *```sh\n(.*?)^ *```")
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "datasets_cards/*.md")
    for path in ROOT.glob(pattern)
    if BLOCK.search(path.read_text(encoding="utf-8"))
)
NOT_OURS = ("vllm serve ", "pip install ", ".ci/run")
"""test_install.py covers the install."""
IN_PROCESS = r"--model (?:hf|vllm) (?=--model_args pretrained)"


def commands(page):
    for block in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        lines = (line.strip() for line in block.replace("\\\n", " ").splitlines())
        yield from (line for line in lines if line and not line.startswith(("#", *NOT_OURS)))


@pytest.fixture
def small_data(monkeypatch):
    load = Benchmark.load

    def sample(self):
        pinned = self.data is None
        # BigToM's sample has the default conditions alone.
        options = {name: x for name, x in self.changed().items() if name != "conditions"}
        data = load(type(self)(**options, data="sample") if pinned else self)
        items = [item for story in by_story(data.items)[:2] for item in story[:2]]
        return replace(data, items=items, origin="pinned") if pinned else data

    monkeypatch.setattr(Benchmark, "load", sample)
    monkeypatch.setattr(Source, "read", lambda *_: pytest.fail("It would have downloaded."))


@pytest.fixture(scope="module")
def servers():
    """Shared by all pages, because Inspect remembers a model with the address that it first had."""
    with Server() as local, OpenAI() as openai, Anthropic() as anthropic:
        yield local, openai, anthropic


@pytest.fixture
def address(servers, monkeypatch):
    """Where the manual's own server is. None of the servers owns up to being a mock."""
    for module in ("providers", "tom_tasks.testing.server"):
        monkeypatch.setattr(f"{module}.MODEL", "reader")
    local, openai, anthropic = servers
    monkeypatch.delenv("LOCAL_API_KEY")
    monkeypatch.setenv("VLLM_BASE_URL", local.url)
    monkeypatch.setenv("OPENAI_BASE_URL", openai.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", anthropic.url.removesuffix("/v1"))
    _, *others = OpenAIChatCompletion.__init__.__defaults__
    defaults = (f"{openai.url}/chat/completions", *others)
    monkeypatch.setattr(OpenAIChatCompletion.__init__, "__defaults__", defaults)
    return local.url


@pytest.fixture
def quick(monkeypatch):
    """Leaves out the slow work that is not ours."""
    build, built_in = tasks._index.TaskIndex.build, Path(tasks.__file__).parent
    without_its_own = lambda paths: build([p for p in paths if p != built_in])  # noqa: E731
    monkeypatch.setattr(tasks._index.TaskIndex, "build", staticmethod(without_its_own))
    internals.add_to_index(tasks._index, index._configs)
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
    monkeypatch.setattr("inspect_ai._display.rich.display.tasks_results", lambda tasks: "")
    monkeypatch.setenv("INSPECT_DISPLAY", "log")
    monkeypatch.setenv("INSPECT_EVAL_MAX_RETRIES", "0")


def export(assignment, monkeypatch):
    name, _, value = assignment.partition("=")
    if name != "TOM_TASKS_PLUGINS":
        monkeypatch.setenv(name, value)
        return
    monkeypatch.setattr(registry, "_methods", dict(registry.methods()))
    runpy.run_path(value)
    method = Path(value).stem
    entry._register_solver(method, bare=True)
    monkeypatch.setitem(entry.SOLVERS, method, entry._register_solver(method, bare=False))


def run(line, monkeypatch):
    line = re.sub(r"\$\(tom-tasks (.*?)\)", lambda inner: cli(inner[1]).strip(), line)
    program, *arguments = shlex.split(line, comments=True)
    if program == "export":
        export(*arguments, monkeypatch)
    elif program == "make":
        shell("make", "--dry-run", *arguments, cwd=ROOT)
    elif program == "tom-tasks" and ">" in arguments:
        Path(arguments[-1]).write_text(cli(*arguments[:-2]), encoding="utf-8")
    elif program == "tom-tasks":
        assert cli(*arguments)
    elif program == "inspect":
        shutil.rmtree("logs", ignore_errors=True)
        inspect.main(arguments, standalone_mode=False)
        [log] = (read_eval_log(each, header_only=True) for each in list_eval_logs("logs"))
        assert log.status == "success", log.error
    else:
        assert program == "lm_eval"
        monkeypatch.setattr(sys, "argv", [program, *arguments])
        cli_evaluate()


@pytest.mark.usefixtures("small_data", "quick", "workers_in_turn")
@pytest.mark.parametrize("page", PAGES)
def test_every_command_runs(page, address, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    # The files that the manual has its reader make.
    for table in re.findall(r"(?s)```csv\n(.*?)```", (ROOT / page).read_text(encoding="utf-8")):
        Path("stories.csv").write_text(table, encoding="utf-8")
    Path("replies.jsonl").write_text('{"id": "0", "reply": "(A)"}\n')
    for written in commands(page):
        line = re.sub(r"http://(?:127\.0\.0\.1|SERVER):8000/v1", address, written)
        line = re.sub(r"--model hf/\S+", "--model scripted/ideal", line)
        run(re.sub(IN_PROCESS, "--model scripted ", line), monkeypatch)
        assert not written.startswith("lm_eval") or "in percent:" in capsys.readouterr().out


def test_the_gallery_is_up_to_date(capsys):
    runpy.run_path(str(ROOT / "examples/gallery.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/gallery.txt").read_text(encoding="utf-8")


def test_the_demos_settings_run():
    config, data = ROOT / "examples/demo.toml", f"data={ROOT / 'examples/demo.csv'}"
    assert "total" in cli("run", "--config", config, "-T", data, "--dry-run")
