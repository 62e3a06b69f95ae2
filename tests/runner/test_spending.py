"""Prices and the cap."""

import asyncio
import re
import shlex
import threading
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from drive import MODEL, cli, lm_eval_results, load_runs
from inspect_ai.model import GenerateConfig, ModelUsage
from processes import finished, started
from providers import Anthropic, OpenAI
from test_responses import body, choice

from tom_tasks import Reply, Request, TomTasksError
from tom_tasks.core.budget import estimate_tokens
from tom_tasks.core.prices import Price
from tom_tasks.core.responses import FailedCall
from tom_tasks.core.room import Room
from tom_tasks.core.settings import CallOptions
from tom_tasks.harnesses.account import Account
from tom_tasks.harnesses.inspect.outputs import output_of
from tom_tasks.harnesses.inspect.spending import Payer, Terms
from tom_tasks.harnesses.kept import Kept
from tom_tasks.results.summary import cost_of
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.server import Mishap, Server

GRID = ["--benchmarks", "tomi_extend", "-T", "stories=16", "--methods", "vanilla", "--out", "out"]
PRICE = ["--price", "reader=100/10000"]


def wordy(prompt):
    """Replies of 5 to 250 tokens, under a limit of 256."""
    return "Hm. " * (zlib.crc32(prompt.encode()) % 240) + ideal_reader(prompt)


def bill(server):
    return (
        sum(100 * estimate_tokens(p) + 10000 * estimate_tokens(wordy(p)) for p in server.prompts)
        / 1e6
    )


def command(server, *extra):
    return ["run", "--model", MODEL, "--base-url", server.url, *GRID, *extra]


def test_a_run_stops_under_its_cap_and_the_printed_command_pays_for_nothing_twice():
    with Server(wordy, latency=0.01) as server:
        with pytest.raises(TomTasksError, match="could pass the cap") as stopped:
            cli(*command(server, *PRICE, "--max-cost", "60"))
        assert 55 < bill(server) <= 60
        assert Account(Path("out")).totals.paid == pytest.approx(bill(server))
        printed = cli(*shlex.split(str(stopped.value).splitlines()[-1])[1:])
    [run] = load_runs("out")
    assert run.is_complete
    assert max(Counter(server.prompts).values()) == 1
    assert cost_of(run.rows.values()) == pytest.approx(bill(server))
    assert f"Spent in this folder: ${bill(server):.2f}" in printed
    assert f"${bill(server):.2f}" in cli("report", "out", "--all")


def test_the_cap_holds_across_workers_and_a_kill():
    reached = threading.Event()
    midway = lambda body: reached.set() if len(server.requests) >= 12 else None  # noqa: E731
    with Server(wordy, latency=0.3, mishap=midway) as server:
        run = ["tom-tasks", *command(server, "--workers", "2", "--max-connections", "6")]
        with started(*run, *PRICE, "--max-cost", "40") as process:
            assert reached.wait(120)
            process.kill()
        before = len(server.requests)
        # The folder remembers its cap and its prices.
        again = finished(*run, status=1)
    assert len(server.requests) > before
    assert "whose usage is not known" in again
    assert 20 < bill(server) <= 40


def test_under_a_cap_a_fast_model_waits_for_a_slow_one():
    def slow(body):
        return Mishap(delay=0.2) if body["model"] == "slow" else None

    second = ["--model", "openai-api/local/slow", "--price", "slow=100/10000"]
    with Server(wordy, mishap=slow) as server, pytest.raises(TomTasksError, match="the cap"):
        cli(*command(server, *PRICE, *second, "--max-cost", "90", "--max-connections", "4"))
    calls = Counter(body["model"] for body in server.requests)
    assert calls["slow"] > 15
    assert abs(calls["reader"] - calls["slow"]) <= 6


def test_a_dry_run_over_the_cap_gives_a_limit_that_fits():
    dry = ["run", "--model", MODEL, *GRID, *PRICE, "--max-cost", "100", "--dry-run"]
    limit = re.search(r"--limit\s+(\d+)\s+would", cli(*dry))[1]
    assert "would fit" not in " ".join(cli(*dry, "--limit", limit).split())
    assert "would fit" in " ".join(cli(*dry, "--limit", int(limit) + 2).split())


def test_each_level_of_thinking_is_a_run_of_its_own(server):
    cli(*command(server, "--limit", "2", "--reasoning-effort", "low,high"))
    efforts = Counter(body["reasoning_effort"] for body in server.requests)
    assert efforts == {"low": 2, "high": 2}
    assert {run.model.settings["reasoning_effort"] for run in load_runs("out")} == {"low", "high"}
    with pytest.raises(TomTasksError, match="'medium'"):
        cli(*command(server, "--reasoning-effort", "low,hihg", "--dry-run"))


def test_a_cap_counts_what_the_folder_spent_before_it_had_prices():
    with Server(wordy) as server:
        cli(*command(server, "--limit", "8"))
        calls = len(server.requests)
        with pytest.raises(TomTasksError, match="could pass the cap"):
            cli(*command(server, *PRICE, "--max-cost", str(bill(server) + 1)))
    assert len(server.requests) == calls
    assert f"${bill(server):.2f}" in cli("report", "out", "--all", *PRICE)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-cost", "1"], "must be a price for openai-api/local/reader"),
        (["--price", "raeder=1/2"], "fits none of the models"),
        (["--price", "reader=1"], "MODEL=INPUT/OUTPUT"),
        (["--price", "reader=-1/2"], "price of reader is wrong"),
        (["--price", "prices.yaml"], "neither a file nor a price"),
        ([*PRICE, "--max-cost", "1", "-T", "omit=max_tokens"], "needs a token limit"),
        (["--batch"], "--batch works with"),
    ],
)
def test_spending_that_cannot_be_known_is_refused_before_any_call(server, flags, message):
    with pytest.raises(TomTasksError, match=message):
        cli(*command(server, *flags))
    assert not server.requests


def test_a_dry_run_prices_each_model_with_its_own_thinking():
    Path("prices.yaml").write_text("openai/gpt-5: {input: 0, output: 1000}\n")
    models = ["--model", "openai/gpt-5,openai/unheard-of", "--price", "unheard-of=0/1000"]
    flags = ["run", *models, "--model-cost-config", "prices.yaml", *GRID, "--dry-run"]

    def costs(*extra):
        return re.findall(r"(?m)^openai/.*? ((?:[\d.]+\.\d+ to )?\S+) *$", cli(*flags, *extra))

    # 80 questions, 16 tokens an answer. An unknown model may or may not think.
    assert costs("--thinking-tokens", "984") == ["80.00", "1.28 to 80.00"]
    assert costs("--thinking-tokens", "984", "--batch") == ["40.00", "0.64 to 40.00"]
    assert costs() == ["83.20", "1.28 to 83.20"]
    assert costs("--reasoning-effort", "none") == ["1.28", "1.28"]
    assert float(costs("--reasoning-effort", "high")[0]) > 83.2


def cost_of_call(outcome, price="2/10"):
    """The account after one call that ends so, in millionths."""
    account, kept = Account(Path()), Kept("m", None, path=Path("kept"))
    account.begin({}, cap=None)
    room = Room("m", CallOptions())
    payer = Payer(room, kept, Terms(account, Price.model_validate(price)))

    async def call():
        if isinstance(outcome, Exception):
            raise outcome
        return output_of(Reply("A"), outcome)

    attempts, config = room.attempts(Request("answer", "Where?")), GenerateConfig(max_tokens=100)
    with suppress(Exception if isinstance(outcome, Exception) else ()):
        asyncio.run(payer.send(call, key="k", attempts=attempts, config=config))
    return round(account.totals.paid * 1e6), round(account.totals.unsure * 1e6)


def usage(total, **counts):
    return ModelUsage(input_tokens=10, output_tokens=5, total_tokens=total, **counts)


def test_a_dropped_call_stays_counted_at_its_most():
    paid, unsure = cost_of_call(ConnectionError())
    assert paid == 0
    assert unsure > 100 * 10


def test_no_worker_calls_before_the_first_bill_is_in():
    account = Account(Path())
    account.begin({}, cap=10)
    assert [account.hold(1, is_alone=True) for _ in range(2)] == ["go", "wait"]


def test_a_refused_call_is_free():
    assert cost_of_call(FailedCall("Slow down", status=429)) == (0, 0)


def test_thinking_that_is_counted_only_in_the_total_is_paid_for():
    assert cost_of_call(usage(1015)) == (10 * 2 + 1005 * 10, 0)


@pytest.mark.parametrize(
    ("counts", "price", "expected"),
    [
        ({"input_tokens_cache_read": 1000}, "2/10", 2000),
        (
            {"input_tokens_cache_read": 1000},
            {"input": 2, "output": 10, "input_cache_read": 1},
            1000,
        ),
        ({"input_tokens_cache_write": 1000}, "2/10", 2500),
    ],
)
def test_cached_tokens_are_paid_for(counts, price, expected):
    assert cost_of_call(usage(1015, **counts), price) == (10 * 2 + 5 * 10 + expected, 0)


def test_the_cap_holds_where_the_token_limit_does_not_bound_thinking():
    counts = {"prompt_tokens": 100, "completion_tokens": 8, "total_tokens": 1908}
    with Server(mishap=lambda _: body(choice("(A)"), usage=counts), latency=0.05) as server:
        address = server.url.replace("//", "//me:hunter2@")
        flags = ["--base-url", address, "--price", "reader=3/15", "--max-cost", "0.3"]
        for _ in range(2):
            with pytest.raises(TomTasksError, match="could pass the cap") as stopped:
                cli(*command(server, *flags, "-M", "api_key=hunter2"))
    assert 0.15 < len(server.requests) * (100 * 3 + 1808 * 15) / 1e6 <= 0.3
    assert "hunter2" not in str(stopped.value)


def test_a_cap_does_not_have_cut_off_tries_paid_for_again():
    with OpenAI(thinks=500) as server:
        flags = command(server, "--limit", "12", "--price", "reader=0/1000")
        with pytest.raises(TomTasksError, match="could pass the cap"):
            cli(*flags, "--max-cost", "10")
        cli(*flags, "--max-cost", "100")
    assert len(server.requests) == 12 + 1


def test_openai_is_told_to_store_no_prompt():
    with OpenAI() as server:
        model = ["--model", "openai/gpt-6-luna", "--base-url", server.url, "--limit", "1"]
        cli("run", *model, "--methods", "vanilla", "-T", "data=sample")
        lm_eval_results(
            server,
            "tomi_vanilla",
            None,
            {"model": "gpt-6"},
            model="openai-chat-completions",
            limit=1,
        )
    assert [x["prompt_cache_options"] for x in server.requests[-2:]] == [{"mode": "explicit"}] * 2


def test_no_prompt_is_written_to_a_cache_that_nothing_reads():
    with Anthropic() as server:
        model = ["--model", "anthropic/claude-haiku-4-5", "--base-url", server.url[:-3]]
        cli("run", *model, "--methods", "vanilla", "-T", "data=sample")
    assert len(server.requests) == 8
    assert "cache_control" not in str(server.requests)


def test_a_long_timeout_is_not_cut_short_by_the_providers_own():
    limits = []

    class Watching(OpenAI):
        def answer(self, request, body):
            limits.append(float(request.headers["x-stainless-read-timeout"]))
            return super().answer(request, body)

    with Watching() as server:
        cli(*command(server, "--limit", "2", "--timeout", "5000"))
    assert limits == [5000, 5000]
