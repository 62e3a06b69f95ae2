"""Commands in processes of their own. No plugin is loaded until the command asks for it."""

import multiprocessing
import os
import runpy
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


def program(name):
    return str(Path(sys.executable).with_name(name))


def _run_program(name, arguments, environment):
    from tom_tasks.harnesses.inspect import batches

    batches._QUIET = 0.5
    with Path("printed").open("w") as printed:
        for stream in (1, 2):
            os.dup2(printed.fileno(), stream)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = [name, *map(str, arguments)]
    runpy.run_path(program(name), run_name="__main__")


@contextmanager
def started(name, *arguments, **variables):
    """A command in a process of its own, which prints to the file `printed`.

    It is forked from one that has imported Inspect and the providers, which takes most of a start.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["inspect_ai._cli.main", "openai", "anthropic", "google.genai"])
    process = context.Process(target=_run_program, args=(name, arguments, os.environ | variables))
    process.start()
    try:
        yield process
        process.join(240)
    finally:
        process.kill()
        process.join()


def finished(name, *arguments, status=0, **variables):
    """What such a command prints."""
    with started(name, *arguments, **variables) as process:
        pass
    printed = Path("printed").read_text(encoding="utf-8")
    assert process.exitcode == status, printed[-3000:]
    return printed


def shell(*command, **settings):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, check=False, **settings
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
