"""`tom-tasks run`."""

import errno
import signal
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from drive import LEAN, MODEL, cli, load_runs, write_lines
from processes import started

from tom_tasks import TomTasksError, get_benchmark, get_method
from tom_tasks.cli.app import main
from tom_tasks.runner.estimate import estimate
from tom_tasks.runner.plan import Plan
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import evaluate, play
from tom_tasks.testing.server import Mishap, Server

GRID = ["--benchmarks", "tomi_extend", "-T", "stories=2", "--methods", "timetom", "--seeds", "2"]
SLOTS = 4


def command(server, *extra):
    return [
        "run",
        "--model",
        MODEL,
        "--base-url",
        server.url,
        "--out",
        "out",
        "--max-connections",
        str(SLOTS),
        *extra,
    ]


def assert_scores_equal_a_clean_runs(folder="out"):
    [run] = load_runs([Path(folder)])
    clean = evaluate(get_benchmark("tomi_extend", stories=2), get_method("timetom"), seeds=(1, 2))
    assert run.is_complete
    assert {name: run.metrics[name] for name in clean} == pytest.approx(clean)


def paid_twice(server):
    paid = Counter((body["seed"], body["messages"][0]["content"]) for body in server.requests)
    return paid.total() - len(paid)


def midway():
    """A server, and an event that is set when about half of GRID's calls are in."""
    reached = threading.Event()
    server = Server(
        latency=0.03, mishap=lambda body: reached.set() if len(server.requests) >= 40 else None
    )
    return server, reached


def test_a_grid_of_several_models_runs_reports_and_then_has_nothing_left_to_do(server):
    arguments = command(
        server,
        "--model",
        "openai-api/local/second",
        "--benchmarks",
        "tomi,fantom",
        "--methods",
        "vanilla,timetom_lean",
        "-T",
        "data=sample",
        "-T",
        "fantom.context=full",
    )
    printed = cli(*arguments)
    assert len(load_runs([Path("out")])) == 8
    assert all(text in printed for text in ("timetom_lean", "context=full", "[mock,"))
    calls = len(server.requests)
    assert cli(*arguments) == printed
    assert len(server.requests) == calls


def test_more_seeds_pay_only_for_the_new_ones(server):
    cli(*command(server, *GRID[:-1], "1"))
    cli(*command(server, *GRID))
    assert paid_twice(server) == 0
    assert_scores_equal_a_clean_runs()


def test_an_edited_file_is_run_again(server):
    for question in ("Is it raining?", "Is it snowing?"):
        write_lines("mine.jsonl", [{"story": "It rains.", "question": question, "answer": "yes"}])
        cli(
            *command(
                server, "--benchmarks", "custom", "-T", "data=mine.jsonl", "--methods", "vanilla"
            )
        )
    assert len(server.requests) == 2
    assert len(load_runs([Path("out")])) == 2


def test_a_killed_run_continues_and_pays_twice_only_for_calls_in_flight():
    server, reached = midway()
    with server:
        with started("tom-tasks", *command(server, *GRID)) as process:
            assert reached.wait(120)
            process.kill()
        assert process.exitcode == -signal.SIGKILL
        cli(*command(server, *GRID))
    assert paid_twice(server) <= SLOTS
    assert_scores_equal_a_clean_runs()


def test_workers_take_whole_stories_and_merge_to_one_processs_scores(server, workers_in_turn):
    cli(*command(server, *GRID, "--workers", "2"))
    assert len(list(Path("out/logs").glob("*-of-2/*.eval"))) == 2
    assert paid_twice(server) == 0
    assert_scores_equal_a_clean_runs()


def test_a_two_node_ray_cluster_gives_the_same_scores_though_a_worker_is_killed(monkeypatch):
    pytest.importorskip("ray", reason="needs the `ray` extra")
    import psutil

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps every node on loopback.
    from ray.cluster_utils import Cluster

    # Even with usage statistics off, Ray's API server probes cloud metadata addresses.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)

    node = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    server, reached = midway()
    try:
        cluster.add_node(**node)
        flags = (*GRID, "--workers", "2", "--ray", cluster.address)
        with server, started("tom-tasks", *command(server, *flags)) as process:
            assert reached.wait(240)
            ours = psutil.Process().children(recursive=True)
            workers = [
                p
                for p in ours
                if p.status() != "zombie" and "ray::_remote_shard" in " ".join(p.cmdline())
            ]
            workers[0].kill()
        assert process.exitcode == 0, Path("printed").read_text()
    finally:
        cluster.shutdown()
    assert paid_twice(server) <= SLOTS
    assert_scores_equal_a_clean_runs()


def test_a_vllm_server_that_is_not_there_is_one_message_and_no_wait():
    with Server() as stopped:
        pass
    with pytest.raises(TomTasksError, match="Nothing answers at"):
        cli("run", "--model", "vllm/m", "--base-url", stopped.url, "-T", "data=sample")


def test_an_existing_vllm_server_gets_the_lean_schemas_whole(server):
    grid = ["--methods", "simtom_lean", "-T", "data=sample"]
    cli("run", "--model", "vllm/m", "--base-url", server.url, *grid)
    formats = [body["response_format"] for body in server.requests if "response_format" in body]
    assert formats
    stays = [f["json_schema"]["schema"]["properties"].get("stays") for f in formats]
    assert {"maxItems" in each for each in stays if each} == {True}


@pytest.mark.parametrize(
    "models", [["--model", "vllm/m"], ["--model", MODEL, "--perception-model", "vllm/m"]]
)
def test_workers_do_not_each_start_a_vllm_server(monkeypatch, models):
    monkeypatch.delenv("VLLM_BASE_URL", raising=False)
    with pytest.raises(TomTasksError, match="Each worker would start a vLLM server for vllm/m"):
        cli("run", *models, "--workers", "2", "-T", "data=sample")


def test_a_wrong_key_is_one_message():
    with (
        Server(mishap=lambda body: Mishap(401, "bad key")) as server,
        pytest.raises(TomTasksError) as raised,
    ):
        cli(*command(server, "--benchmarks", "tomi,bigtom", "-T", "data=sample"))
    assert "Check the API key." in str(raised.value)
    assert "Traceback" not in str(raised.value)
    assert len(server.requests) <= 4 * SLOTS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "simtm"], "Unknown method 'simtm'. Choose from: cot, decompose_tom"),
        (["-T", "contxt=full"], "Unknown -T option 'contxt'"),
        (["-S", "timtom.lean=true"], "Unknown name in -S timtom.lean"),
        (
            ["-S", "belief_solver=maybe"],
            "belief_solver: Input should be 'off', 'prompt' or 'feedback'",
        ),
        (["--preset", "mine"], "Unknown preset"),
        (["--model", "nonsense/model"], "Cannot set up the model"),
        (
            ["--benchmarks", "hitom", "--methods", "upper_bound_gold_perception"],
            "needs gold perceivers",
        ),
    ],
)
def test_bad_settings_stop_before_any_call(server, arguments, message):
    with pytest.raises(TomTasksError, match=message):
        cli(*command(server, "-T", "data=sample", *arguments))
    assert not server.requests


def test_flags_override_a_config_file_which_overrides_a_preset():
    Path("grid.toml").write_text(
        'preset = "ssetom"\nseeds = 3\ntemperature = 0.5\n[benchmark_options]\nfantom.context = '
        '"full"\n'
    )
    plan = Plan.assemble(
        None,
        Path("grid.toml"),
        {"seeds": 2, "top_p": None, "benchmark_options": {"data": "sample"}},
    )
    assert (plan.seeds, plan.temperature, len(plan.cells())) == (2, 0.5, 18)
    assert plan.cells()[-1].benchmark.changed() == {
        "data": "sample",
        "context": "full",
        "kinds": ["belief_choice"],
    }


def test_a_dry_run_prices_the_grid_and_calls_nothing(server):
    printed = cli(
        *command(
            server,
            "-T",
            "data=sample",
            "--methods",
            "vanilla",
            "--seeds",
            "5",
            "--dry-run",
            "--thinking-tokens",
            "0",
            "--price",
            "reader=0/1000000",
        )
    )
    total = next(line for line in printed.splitlines() if line.startswith("total")).split()
    assert (total[1], total[3], total[4]) == ("40", "640", "640.00")
    assert not server.requests
    assert not Path("out").exists()


def test_a_dry_run_is_within_a_tenth_of_the_real_calls(real_data):
    options = {"split": "mini", "fantom.subset": True}
    for cell in Plan(
        benchmarks=["tomi", "bigtom", "fantom", "tombench", "hitom"],
        methods=[*Plan().methods, *LEAN],
        benchmark_options=options,
    ).cells():
        asked = []
        play(
            cell.method,
            cell.data.items[:60],
            lambda prompt, asked=asked: asked.append(prompt) or ideal_reader(prompt),
        )
        assert estimate(cell, 60).calls == pytest.approx(len(asked), rel=0.1), (
            cell.benchmark,
            cell.method,
        )


def test_a_full_disk_stops_a_run_before_calls_that_cannot_be_cached(server, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(TomTasksError, match="The disk is full"):
        cli("run", "--model", MODEL, "--base-url", server.url, "-T", "data=sample")
    assert not server.requests


def test_a_full_disk_is_one_line_however_it_is_wrapped(monkeypatch):
    def fill():
        raise ExceptionGroup("logs", [OSError(errno.ENOSPC, "No space left on device")])

    monkeypatch.setattr("tom_tasks.cli.app.app", fill)
    with pytest.raises(SystemExit, match=r"^Error: The disk is full.*same command again.*\.$"):
        main()
