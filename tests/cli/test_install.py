"""The two commands of the README, from each kind of install and outside the checkout."""

import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

from drive import MODEL, ROOT
from processes import shell

_LEFT_OUT = ("anthropic", "torch", "transformers", "sentence_transformers", "ray")
"""Extras, without which the two commands must work."""


def environment(folder):
    """A new environment that borrows our dependencies, but not our own install or its hook."""
    shell(sys.executable, "-m", "venv", "--without-pip", folder)
    [packages] = folder.glob("lib/*/site-packages")
    borrowed = folder / "borrowed"
    borrowed.mkdir()
    for path in Path(site.getsitepackages()[0]).iterdir():
        if (
            not path.name.startswith(_LEFT_OUT)
            and "tom_tasks" not in path.name
            and path.suffix != ".pth"
        ):
            (borrowed / path.name).symlink_to(path)
    (packages / "borrowed.pth").write_text(f"{borrowed}\n")
    return folder / "bin/python"


def source_tree(folder):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "runs", "logs")
    return Path(shutil.copytree(ROOT, folder, symlinks=True, ignore=ignored))


def wheel_from_sdist(source):
    shell(sys.executable, "-m", "build", "--no-isolation", source)
    [wheel] = source.glob("dist/*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    files = (path for path in (source / "tom_tasks").rglob("*") if path.is_file())
    assert {path.relative_to(source).as_posix() for path in files} <= packed
    return [wheel]


def git_address(source):
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "test"],
    ):
        shell("git", *command, cwd=source)
    return [f"git+{source.as_uri()}"]


def installed(folder, target):
    python = environment(folder / "environment")
    flags = ("--no-deps", "--no-build-isolation", "--no-index", "--no-compile")
    shell(python, "-m", "pip", "install", *flags, *target(source_tree(folder / "source")))
    return python


def test_an_install_from_git_has_the_data_files_and_the_hook(tmp_path):
    python = installed(tmp_path, git_address)
    assert "8 items" in shell(python.with_name("tom-tasks"), "data", "tomi", "-T", "data=sample")
    assert list(tmp_path.glob("environment/lib/*/site-packages/tom_tasks_lm_eval.pth"))


def test_both_commands_run_from_a_wheel_and_uninstalling_leaves_lm_eval_working(
    server, tmp_path, small_lm_eval, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", small_lm_eval)
    python = installed(tmp_path, wheel_from_sdist)
    shell(
        python,
        "-m",
        "inspect_ai._cli.main",
        "eval",
        "tom_tasks/tomi",
        "--solver",
        "timetom",
        "-T",
        "data=sample",
        "--model",
        MODEL,
        "--model-base-url",
        server.url,
        "--display",
        "none",
    )
    assert len(server.requests) == 23
    printed = shell(
        python,
        "-m",
        "lm_eval",
        "--tasks",
        "tomi_timetom",
        "--metadata",
        '{"data": "sample"}',
        "--model",
        "local-chat-completions",
        "--model_args",
        f"model=reader,base_url={server.url}/chat/completions",
    )
    assert (len(server.requests), "false_belief" in printed) == (46, True)

    hooked = [
        python,
        "-c",
        "import sys; print(any('tom_tasks' in type(f).__module__ for f in sys.meta_path))",
    ]
    assert [
        shell(*hooked).strip(),
        shell(*hooked, env=os.environ | {"TOM_TASKS_NO_HOOK": "1"}).strip(),
    ] == ["True", "False"]
    shell(python, "-m", "pip", "uninstall", "--yes", "tom-tasks")
    script = (
        "from lm_eval.tasks import TaskManager as M; t = M().all_tasks; print('gsm8k' in t, "
        "'tomi_timetom' in t)"
    )
    after = subprocess.run([python, "-c", script], capture_output=True, text=True, check=True)
    assert (after.stdout.strip(), "tom_tasks" in after.stderr) == ("True False", False)
