"""Wall time and memory through the real harnesses."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from urllib.request import urlopen
from uuid import uuid4

from perf.job import SLOTS, Job
from tom_tasks import Reply, get_benchmark, get_method
from tom_tasks.reports.table import Cell, Figure, Table
from tom_tasks.results.grading import grade
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import play
from tom_tasks.testing.server import Server

_HARNESSES = ("inspect", "lm-eval")
_instant = cache(ideal_reader)


@dataclass(frozen=True)
class _Measured:
    start: float
    end: float
    cpu: float
    memory: int
    metrics: dict[str, float]

    @property
    def seconds(self) -> float:
        return self.end - self.start


def _measure(job: Job) -> _Measured:
    command = [sys.executable, "-m", "perf.job"]
    done = subprocess.run(command, input=json.dumps(asdict(job)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return _Measured(**json.loads(done.stdout.splitlines()[-1]))


def saturation(latency: float) -> Table:
    """How near each harness comes to keeping every slot busy, from first call to final scores."""
    rows: list[list[Cell]] = []
    for harness, connections in product(_HARNESSES, (SLOTS, 2 * SLOTS)):
        with Server(_instant, latency=latency, slots=SLOTS) as server:
            end = _measure(Job(harness, server.url, connections=connections)).end
        taken = end - server.first_call
        ideal = len(server.requests) * latency / SLOTS
        rows.append([harness, connections, len(server.requests), f"{taken / ideal:.2f}×"])
    title = f"TimeToM on the FANToM subset, {SLOTS} slots, {latency:g} s a call"
    header = ["harness", "connections", "calls", "time ÷ (calls × latency ÷ slots)"]
    return Table(title, header, rows)


def overhead(methods: list[str], repeats: int) -> Table:
    """Our wall and processor time against those of a bare task that sends the very same prompts.

    The two are timed in turn, so that a machine whose speed drifts slows both alike.
    """
    rows: list[list[Cell]] = []
    for harness in _HARNESSES:
        for method in methods:
            ours, bare = [], []
            # Or the first of our runs alone would wait for the server to work out its replies.
            play(get_method(method), get_benchmark("fantom", subset=True).load().items, _instant)
            for _ in range(repeats):
                with Server(_instant) as server:
                    ours.append(_measure(Job(harness, server.url, method=method)))
                    prompts = server.prompts
                    bare.append(_measure(Job(harness, server.url, prompts=prompts)))
            pairs = list(zip(ours, bare, strict=True))
            wall = [mine.seconds / theirs.seconds for mine, theirs in pairs]
            cpu = median(mine.cpu / theirs.cpu for mine, theirs in pairs)
            spread = f"{min(wall):.2f} to {max(wall):.2f}"
            rows.append([harness, method, f"{median(wall):.2f}×", spread, f"{cpu:.2f}×"])
    header = ["harness", "method", "time ÷ bare task", f"range of {repeats}", "processor time"]
    return Table("The FANToM subset, instant server", header, rows)


def start_up(repeats: int) -> Table:
    """Processor time to import the package and to print its help, against Inspect's help."""

    def seconds(*command: str) -> float:
        before = os.times()
        subprocess.run(command, capture_output=True, check=True)
        return sum(os.times()[2:4]) - sum(before[2:4])

    folder = Path(sys.executable).parent
    commands = {
        "inspect --help": (str(folder / "inspect"), "--help"),
        "tom-tasks --help": (str(folder / "tom-tasks"), "--help"),
        "import tom_tasks": (sys.executable, "-c", "import tom_tasks"),
    }
    times = {name: min(seconds(*c) for _ in range(repeats)) for name, c in commands.items()}
    theirs = times.pop("inspect --help")
    rows: list[list[Cell]] = [[name, f"{ours / theirs:.2f}×"] for name, ours in times.items()]
    return Table("Start-up", ["command", "processor time ÷ inspect --help"], rows)


def scaling(repeats: int) -> Table:
    """Time, and peak memory above that of the imports, at ten times the items.

    A short run comes before and after each long one, so that a machine whose speed drifts slows
    both sizes alike. Means are compared: the fastest short run would be the luckiest.
    """
    rows: list[list[Cell]] = []
    for harness, stories in zip(_HARNESSES, (150, 1000), strict=True):
        with Server() as server:
            job = Job(harness, server.url, "tomi_extend")
            runs = [
                _measure(replace(job, options={"orders": 1, "stories": n}))
                for n in [stories, *[10 * stories, stories] * repeats]
            ]
        small, large = runs[::2], runs[1::2]
        ratios = (
            fmean(run.seconds for run in large) / fmean(run.seconds for run in small),
            fmean(run.memory for run in large) / max(fmean(run.memory for run in small), 1),
        )
        rows.append([harness, f"{stories:,} to {10 * stories:,}", *(f"{x:.1f}×" for x in ratios)])
    return Table("TimeToM on tomi_extend", ["harness", "items", "time", "memory"], rows)


def export() -> Table:
    """The time and peak memory of `tom-tasks export`, imports included, at ten times the items."""
    program = (
        "import sys; from perf.job import peak_memory; from tom_tasks.cli.app import app; "
        "app(sys.argv[1:], standalone_mode=False); print(peak_memory())"
    )
    flags = ("export", "tom_twins", "-T", "level=1", "--for", "verl")
    measured = []
    with TemporaryDirectory() as folder:
        for items in ("10000", "100000"):
            sized = (*flags, "--items", items, "--out", f"{folder}/{items}.parquet")
            start = time.monotonic()
            printed = subprocess.check_output([sys.executable, "-c", program, *sized])
            measured.append((time.monotonic() - start, int(printed.split()[-1])))
    ratios = [f"{large / small:.2f}×" for small, large in zip(*measured, strict=True)]
    return Table("Export", ["items", "time", "memory"], [["10,000 to 100,000", *ratios]])


def briefs() -> Table:
    """The processor time to generate and grade `tom_briefs`, at ten times the items or length."""

    def seconds(pairs: int, length: int, seed: int) -> float:
        start = time.process_time()
        benchmark = get_benchmark("tom_briefs", pairs=pairs, length=length, story_seed=seed)
        for item in benchmark.load().items:
            grade(benchmark, item, 1, Reply(item.problem.story))
        return time.process_time() - start

    seconds(3, 20, 0)  # Imports, and the wording.
    small = seconds(100, 20, 1)
    larger = {
        "200 to 2,000 items": seconds(1000, 20, 2),
        "20 to 200 messages": seconds(100, 200, 3),
    }
    rows: list[list[Cell]] = [[name, f"{large / small:.1f}×"] for name, large in larger.items()]
    return Table("tom_briefs", ["from and to", "time"], rows)


def _prefix_cache(url: str) -> list[float]:
    with urlopen(f"{url.removesuffix('/v1')}/metrics") as response:
        text = response.read().decode()
    found = (
        re.findall(rf"(?m)^vllm:prefix_cache_{x}_total\S* (\S+)", text) for x in ("hits", "queries")
    )
    return [sum(map(float, values)) for values in found]


def on_vllm(url: str, model: str, questions: int) -> Table:
    """Both forms of TimeToM on a real server. Each starts with an empty prefix cache."""
    measured = {}
    # The server compiles its sampler for schemas on first use, which is start-up.
    _measure(Job("lm-eval", url, "tomi_extend", "simtom_lean", {"orders": 1}, None, model, 1))
    for method in ("timetom_lean", "timetom"):
        before = _prefix_cache(url)
        job = Job("inspect", url, "tomi", method, {"split": "mini"}, None, model, questions)
        run = _measure(replace(job, cache_salt=uuid4().hex))
        hits, queries = (now - then for now, then in zip(_prefix_cache(url), before, strict=True))
        measured[method] = (run, hits / queries)
    slowest = measured["timetom"][0].seconds
    rows: list[list[Cell]] = [
        [
            method,
            f"{slowest / run.seconds:.2f}×",
            round(run.metrics["output_tokens_per_item"]),
            *(Figure(x) for x in (run.metrics["accuracy"], run.metrics["fallback_rate"], hit_rate)),
        ]
        for method, (run, hit_rate) in measured.items()
    ]
    header = ["form", "speed", "generated per item", "accuracy", "fall-back", "prefix-cache hits"]
    return Table(f"{model} on {questions} ToMi questions", header, rows)
