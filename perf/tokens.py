"""Tokens read and written by each form of each method, with the ideal reader as the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from tokenizers import Tokenizer

from tom_tasks import Benchmark, Method, get_benchmark, get_method
from tom_tasks.registry import with_lean_form
from tom_tasks.reports.table import Cell, Figure, Table
from tom_tasks.results.grading import grade
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import play

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FORMS = {"baseline": {"share": False}, "shared": {}, "lean": {"lean": True}}


@dataclass
class _Use:
    calls: int = 0
    read: int = 0
    written: int = 0
    right: int = 0
    prompts: set[str] = field(default_factory=set)
    readings: dict[str, object] = field(default_factory=dict)


def _use(benchmark: Benchmark, method: Method, count: Callable[[str], int]) -> _Use:
    use = _Use()

    def model(prompt: str) -> str:
        reply = ideal_reader(prompt)
        use.calls += 1
        use.prompts.add(prompt)
        use.read += count(prompt)
        use.written += count(reply)
        return reply

    for episode in play(method, benchmark.load().items, model):
        row = grade(benchmark, episode.item, episode.seed, episode.answer)
        use.readings[row.id] = row.reading
        use.right += row.correct
    return use


def uncached(prompts: Iterable[Sequence[int]]) -> int:
    """The tokens that a server with a perfect prefix cache reads: each distinct prefix once."""
    total = 0
    for before, prompt in pairwise([(), *sorted(map(tuple, prompts))]):
        pairs = enumerate(zip(before, prompt, strict=False))
        total += len(prompt) - next((place for place, (a, b) in pairs if a != b), len(before))
    return total


def cache_table() -> Table:
    """What each method reads of the FANToM subset past a perfect prefix cache, against vanilla."""
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    benchmark = get_benchmark("fantom", subset=True)
    read: dict[str, int] = {}
    for name in ("vanilla", *(f"{name}_lean" for name in with_lean_form()), *with_lean_form()):
        prompts = list(_use(benchmark, get_method(name), len).prompts)
        read[name] = uncached(each.ids for each in tokenizer.encode_batch(prompts))
    rows: list[list[Cell]] = [
        [name, tokens, f"{tokens / read['vanilla']:.2f}×"] for name, tokens in read.items()
    ]
    return Table("Past a perfect prefix cache", ["method", "input", "÷ vanilla"], rows)


def _counter() -> Callable[[str], int]:
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    return cache(lambda text: len(tokenizer.encode(text).ids))


def ledger_table() -> Table:
    """The ledger's tokens, read and written together, as a share of other methods'."""
    count, rows = _counter(), list[list[Cell]]()
    rivals = (get_method("vanilla"), get_method("timetom"), get_method("timetom", share=False))
    for benchmark in (get_benchmark("fantom", subset=True), get_benchmark("tomi")):
        uses = (_use(benchmark, method, count) for method in (get_method("ledger"), *rivals))
        ours, *theirs = (use.read + use.written for use in uses)
        rows.append([benchmark.name, ours, *(f"{ours / each:.2f}×" for each in theirs)])
    header = ["data", "tokens", "÷ vanilla", "÷ timetom", "÷ unshared timetom"]
    return Table("The ledger", header, rows)


def table() -> Table:
    """Each form against the same method with sharing off."""
    count = _counter()
    rows: list[list[Cell]] = []
    for benchmark in (get_benchmark("fantom", subset=True), get_benchmark("tomi")):
        for name in with_lean_form():
            uses = {
                form: _use(benchmark, get_method(name, **options), count)
                for form, options in _FORMS.items()
            }
            base = uses["baseline"]
            for form, use in uses.items():
                same = "yes" if use.readings == base.readings else "no"
                fewer = (f"{base.read / use.read:.1f}×", f"{base.written / use.written:.1f}×")
                together = (base.read + base.written) / (use.read + use.written)
                rows.append(
                    [
                        benchmark.name,
                        name,
                        form,
                        use.calls,
                        use.read,
                        fewer[0],
                        use.written,
                        fewer[1],
                        f"{together:.1f}×",
                        same,
                        Figure(use.right / len(use.readings)),
                    ]
                )
    header = [
        "data",
        "method",
        "form",
        "calls",
        "input",
        "fewer",
        "generated",
        "fewer",
        "fewer in all",
        "same answers",
        "mock's accuracy",
    ]
    return Table("Tokens", header, rows)
