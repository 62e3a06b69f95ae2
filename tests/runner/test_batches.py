"""`--batch` against scripted copies of three providers' batch APIs."""

import threading
import time
from pathlib import Path

import pytest
from drive import cli, load_runs
from processes import started
from providers import AnthropicBatches, GeminiBatches, OpenAIBatches

from tom_tasks import TomTasksError
from tom_tasks.harnesses.account import Account
from tom_tasks.harnesses.inspect import batches

MODELS = {
    OpenAIBatches: "openai/gpt-4o-mini",
    AnthropicBatches: "anthropic/claude-haiku-4-5",
    GeminiBatches: "google/gemini-2.0-flash",
}
EACH = pytest.mark.parametrize("provider", MODELS)


@pytest.fixture(autouse=True)
def quick(monkeypatch, no_back_off):
    monkeypatch.setattr(batches, "_QUIET", 0.5)


def command(server, method="vanilla"):
    """Twelve items, of which the first three go alone. A token costs 1."""
    name = MODELS[type(server)]
    address = server.url if name.startswith("openai") else server.url.removesuffix("/v1")
    grid = ["--benchmarks", "tomi_extend", "-T", "stories=12", "-T", "orders=1", "--out", "out"]
    model = ["--model", name, "--base-url", address, "--price", f"{name}=1e6/1e6"]
    return ["run", *model, *grid, "--methods", method, "--batch"]


def assert_billed_once(server, lost=0):
    [run], totals = load_runs("out"), Account(Path("out")).totals
    assert run.is_complete
    assert sum(bool(row.lost) for row in run.rows.values()) == lost
    assert (totals.paid, totals.unsure, totals.held) == pytest.approx((server.tokens, 0, 0))


@EACH
def test_a_batch_is_collected_after_a_kill(provider):
    with provider(queue=5) as server:
        server.is_slow = True
        with started("tom-tasks", *command(server)) as process:
            while server.looks < 2 + server.rejected:
                assert process.is_alive()
                time.sleep(0.05)
            process.kill()
        server.is_slow = False
        cli(*command(server))
    assert sum(map(len, server.batches)) == 9
    assert_billed_once(server)


@EACH
def test_a_bad_line_costs_that_line(provider):
    fates = iter(["invalid", "failed"])
    with provider(fate=lambda body: next(fates, None)) as server:
        cli(*command(server))
        assert_billed_once(server, lost=1)
        cli(*command(server))
    assert list(map(len, server.batches)) == [9, 1, 1]
    assert_billed_once(server)


def test_a_round_of_stages_is_one_batch_and_time_offline_drops_none():
    with OpenAIBatches() as server:
        server.outage = 503

        def mend():
            while server.looks < 3:
                time.sleep(0.05)
            server.outage = None

        threading.Thread(target=mend, daemon=True).start()
        cli(*command(server, "simtom"))
    assert (len(server.batches), sum(map(len, server.batches))) == (2, 24 - 3)
    assert_billed_once(server)


def test_a_model_of_unknown_name_has_room_to_think_in_its_first_batch():
    with AnthropicBatches(thinks=600) as server:
        cli(*command(server))
    assert list(map(len, server.batches)) == [9]
    assert_billed_once(server)


def test_a_batch_outlasts_a_wrong_key_and_one_that_is_gone_is_sent_again():
    with OpenAIBatches() as server:
        server.outage = 401
        with pytest.raises(TomTasksError, match="Cannot collect the batch 0"):
            cli(*command(server))
        server.outage = 404
        server.fate = lambda body: setattr(server, "outage", None)
        cli(*command(server))
    totals = Account(Path("out")).totals
    assert list(map(len, server.batches)) == [9, 9]
    assert totals.paid < server.tokens < totals.paid + totals.unsure


def test_a_batch_in_which_every_line_is_invalid_stops_the_run():
    with OpenAIBatches(fate=lambda body: "invalid") as server:
        with pytest.raises(TomTasksError, match=r"refused a call.*Bad\."):
            cli(*command(server))
        assert len(server.batches) == 1
