"""What is not the model's own reply is asked for again, and nothing else is."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from drive import (
    MODEL,
    cli,
    inspect_log,
    lm_eval_results,
    lm_metrics,
    load_runs,
    metrics_of,
    write_lines,
)
from inspect_ai.solver import generate, solver
from processes import program
from test_lm_eval import Local, locally
from test_responses import body, choice

from tom_tasks import Reply, Request, TomTasksError
from tom_tasks.core.responses import FailedCall
from tom_tasks.core.room import Room
from tom_tasks.core.settings import CallOptions
from tom_tasks.testing.server import Mishap, Server

pytestmark = pytest.mark.usefixtures("no_back_off")
WAYS = pytest.mark.parametrize("way", ["inspect", "lm-eval", "run"])


def scores(way, server, *flags, **settings):
    """Ten items, of which the last three are long."""
    stories = [f"Day {n}. It rains. " + "Ana hums on. " * (n > 6) * 100 * n for n in range(10)]
    write_lines(
        "ten.jsonl", [{"story": s, "question": "Is it wet?", "answer": "yes"} for s in stories]
    )
    options = {"data": "ten.jsonl"}
    if way == "lm-eval":
        return lm_metrics(lm_eval_results(server, "custom_vanilla", options, **settings))
    if way == "inspect":
        log = inspect_log(server, "custom", settings.pop("steps", "vanilla"), options, **settings)
        if log.error:
            raise TomTasksError(log.error.message)
        return metrics_of(log)
    grid = ["--benchmarks", "custom", "-T", "data=ten.jsonl", "--methods", "vanilla"]
    cli("run", "--model", MODEL, "--base-url", server.url, *grid, "--out", "out", *flags)
    [run] = load_runs("out")
    return run.metrics


def serving(faults):
    """Says yes, but gives the prompt of day N `faults[N]`."""

    def mishap(request):
        return next((fault for n, fault in faults.items() if f"Day {n}." in str(request)), None)

    return Server(lambda prompt: "Yes", mishap=mishap)


@WAYS
def test_lost_items_are_counted_and_the_same_command_asks_for_just_those(way):
    faults = {
        0: Mishap(500, "prediction aborted, token repeat limit reached"),
        1: Mishap(drop=True),
        2: body(choice("")),
        9: Mishap(400, "This model's maximum context length is 10 tokens."),
    }
    with serving(faults) as server:
        metrics = scores(way, server)
        assert (metrics["accuracy"], metrics["lost_rate"], metrics["error_rate"]) == (0.6, 0.4, 0.2)
        faults.clear()
        calls = []
        for _ in range(2):
            server.requests.clear()
            assert scores(way, server)["accuracy"] == 1
            calls.append(len(server.requests))
    # Only a run folder gives a finished run's replies again.
    assert calls == [4, 0 if way == "run" else 10]


@pytest.mark.parametrize(
    ("way", "settings"), [("inspect", {"cache": True}), ("lm-eval", {}), ("run", {})]
)
def test_a_server_that_cuts_prompts_stops_the_run_and_no_such_reply_is_kept(way, settings):
    counts = {"prompt_tokens": 2048, "completion_tokens": 1, "total_tokens": 2049}
    faults = dict.fromkeys((7, 8, 9), body(choice("No"), usage=counts))
    with serving(faults) as server:
        with pytest.raises(TomTasksError, match=r"cuts prompts short.*2048 tokens"):
            scores(way, server, **settings)
        assert not list(Path().glob("out/logs/*/*.eval"))
        faults.clear()
        assert scores(way, server, **settings)["accuracy"] == 1


@pytest.mark.parametrize(
    ("prompts", "is_cut"),
    [
        ([(9000, 2048), (12000, 2048)], True),
        ([(20000, 2048)], True),
        ([(9000 + 100 * n, 2048) for n in range(6)], True),
        ([(9000, 2048), (9100, 2048), (9200, 2048)], False),
        ([(13000, 3000), (9000, 2048), (12000, 2048)], False),
        ([(9000, 10), (12000, 10)], False),
    ],
)
def test_equal_counts_show_a_cut_only_for_the_longest_and_unequal_prompts(prompts, is_cut):
    room = Room("m", CallOptions(early_stop=False))
    for length, count in prompts:
        reply = room.attempts(Request("answer", "a" * length)).settle(Reply("Yes", None, count, 1))
    assert (reply.fault == "context_overflow") == is_cut


@pytest.mark.parametrize(("status", "answered", "lost"), [(500, 0, 2), (500, 10, 7), (429, 10, 0)])
def test_failures_stop_the_run_when_they_are_the_servers_and_no_prompts(status, answered, lost):
    room = Room("m", CallOptions())
    for _ in range(answered):
        room.see(Reply("Yes"))
    failure = FailedCall("No.", status=status)
    assert [room.give_up(failure).fault for _ in range(lost)] == ["error"] * lost
    with pytest.raises(TomTasksError, match="kept failing"):
        room.give_up(failure)


@solver
def twice():
    async def vote(state, generate):
        await generate(state)
        state.messages.pop()
        return await generate(state)

    return vote


@pytest.mark.parametrize(
    ("way", "settings", "calls"),
    [
        ("inspect", {"max_connections": 1}, 10),
        ("inspect", {"max_connections": 1, "steps": generate()}, 10),
        ("inspect", {"max_connections": 1, "steps": twice()}, 20),
        ("lm-eval", {"model_args": {"num_concurrent": 1}}, 10),
    ],
)
def test_a_stopped_run_goes_on_with_default_flags(way, settings, calls):
    is_down = True

    def mishap(request):
        return Mishap(401, "No.") if is_down and len(server.requests) > 6 else None

    with Server(lambda prompt: "Yes", mishap=mishap) as server:
        with pytest.raises(TomTasksError, match="API key"):
            scores(way, server, **settings)
        is_down = False
        server.requests.clear()
        assert scores(way, server, **settings)["accuracy"] == 1
    assert len(server.requests) == calls - 6


def test_a_local_model_goes_on_from_the_middle_of_a_batch():
    class Dies(Local):
        def generate_until(self, requests):
            for request, text in zip(requests, super().generate_until(requests[:5]), strict=False):
                self.cache_hook.add_partial("generate_until", request.args, text)
            raise KeyboardInterrupt

    Dies.__name__ = "Local"
    with pytest.raises(KeyboardInterrupt):
        locally(Dies(), "tomi_vanilla")
    locally(model := Local(), "tomi_vanilla")
    assert list(map(len, model.batches)) == [8 - 5]


def test_arguments_that_change_no_reply_cost_no_call():
    with serving({}) as server:
        scores("run", server)
        scores("run", server, "-M", "client_timeout=900", "-M", "max_retries=3", "--limit", "10")
    assert len(server.requests) == 10
    assert load_runs("out")[0].package


def test_lm_eval_neither_prints_nor_stores_a_key(server, small_lm_eval):
    address = f"{server.url}/chat/completions".replace("//", "//me:hunter2@")
    arguments = f"model=chat,base_url={address},api_key=hunter2"
    flags = ["--tasks", "tomi_vanilla", "--metadata", json.dumps({"data": "sample"}), "-o", "lm"]
    paths = os.pathsep.join(filter(None, (small_lm_eval, os.environ.get("PYTHONPATH"))))
    done = subprocess.run(
        [program("lm_eval"), "--model", "local-chat-completions", "-a", arguments, *flags],
        capture_output=True,
        env=os.environ | {"PYTHONPATH": paths},
        check=True,
    )
    mine = {"api_key": "hunter2"}
    lm_eval_results(server, "tomi_vanilla", model_args=mine, output="lm")
    stored = [path.read_bytes() for path in Path("lm").rglob("*.json*")]
    assert len(stored) == 3
    assert not any(b"hunter2" in text for text in (done.stdout, done.stderr, *stored))
