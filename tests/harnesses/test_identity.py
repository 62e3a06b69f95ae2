"""Another run's result is never shown for this one."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from drive import MODEL, ROOT, cli, inspect_log, lm_eval_results, load_runs
from processes import finished
from test_lm_eval import NO_SERVER, Local

from tom_tasks import (
    Benchmark,
    Item,
    Problem,
    Reply,
    TomTasksError,
    get_benchmark,
    get_method,
    load_results,
)
from tom_tasks.core.method import Method
from tom_tasks.results.identity import public_name, weights_fingerprint
from tom_tasks.runner import launch
from tom_tasks.testing.offline import play
from tom_tasks.testing.server import Server


def run(server, *extra, method="vanilla"):
    grid = ["--methods", method, "-T", "data=sample", "--out", "out"]
    return ["run", "--model", MODEL, "--base-url", server.url, *grid, *extra]


def accuracies(path):
    return dict(load_results(path).metrics.query("metric == 'accuracy'")[["model", "value"]].values)


def test_checkpoints_whose_folders_end_alike_get_a_row_each():
    for name, model in (("sft", {}), ("dpo", {"reply": lambda prompt: "Hm."})):
        path = f"/private/{name}/final"
        lm_eval_results(NO_SERVER, "tomi_timetom", model=Local(path, **model), output="lm")
    found = accuracies("lm")
    assert sorted(found.values()) == [0, 1]
    assert all(name.startswith("final (") and "private" not in name for name in found)


def test_whatever_picks_the_weights_changes_their_fingerprint_and_nothing_else_does():
    changes = [{}, {"peft": "a"}, {"peft": "b"}, {"dtype": "float16"}, {"model_path": "/x/final"}]
    assert len({weights_fingerprint("org/m", change) for change in changes}) == len(changes)
    same = {"num_concurrent": 8, "api_key": "k", "device": "cuda", "base_url": "http://x"}
    assert weights_fingerprint("org/m", same) is None
    Path("final").mkdir()
    prints = set()
    for weights in (b"before", b"after training"):
        Path("final/model.safetensors").write_bytes(weights)
        prints.add(weights_fingerprint("final", {}))
    assert len(prints) == 2


@pytest.mark.parametrize("folder", ["/a/b/", "./a/", "../a/", "~/a/", "C:\\a\\"])
def test_no_folder_stays_in_a_name(folder):
    assert (public_name(f"{folder}final"), public_name(f"hf/{folder}final")) == (
        "final",
        "hf/final",
    )


def test_a_second_server_is_called_and_gets_its_own_row(server):
    cli(*run(server))
    with Server(lambda prompt: "Hm.") as second:
        cli(*run(second))
    assert len(second.requests) == len(server.requests) == 8
    assert sorted(accuracies("out").values())[0] == 0 < sorted(accuracies("out").values())[1]


def test_vllms_cache_knows_its_address_from_the_first_call():
    def calls(server):
        before = len(server.requests)
        inspect_log(server, "tomi", "timetom", model="vllm/m", cache=True)
        return len(server.requests) - before

    with Server() as first, Server() as second:
        paid = calls(first)
        assert (calls(first), calls(second)) == (0, paid)


def test_an_edited_plugin_runs_again(server):
    source = (ROOT / "examples/recap.py").read_text()
    for text in (source, source.replace("{story}\\n\\n{recap.text}", "{recap.text}")):
        Path("mine.py").write_text(text)
        printed = finished("tom-tasks", *run(server, method="recap"), TOM_TASKS_PLUGINS="mine.py")
    assert len(server.requests) == 2 + 8 + 8
    assert printed.count("recap (source=") >= 2


def test_a_benchmark_without_files_is_pinned_to_its_items():
    class Made(Benchmark):
        name = "made"
        story: str = ""

        def read(self, files):
            return [Item("1", Problem(self.story, "So?", "yes_no"), "yes")]

    assert Made(story="a").load().sha256 != Made(story="b").load().sha256


def test_a_limit_is_marked_even_without_samples(server):
    lm_eval_results(server, "tomi_vanilla", output="part", limit=2, log_samples=False)
    lm_eval_results(server, "tomi_vanilla", output="whole", log_samples=False)
    assert "covers" in cli("report", "part")
    assert "covers" not in cli("report", "whole")


def test_fewer_seeds_delete_nothing(server):
    for seeds in ("2", "1"):
        cli(*run(server, "--seeds", seeds))
    assert (load_runs(["out"])[0].seeds, len(server.requests)) == ([1, 2], 16)


def test_only_an_oracle_is_handed_the_gold_answer():
    class Peeks(Method):
        name = "peeks"

        def problem_for(self, item, seed):
            return SimpleNamespace(gold=[item.answer, item.labels, item.id, item.perceivers])

        def solve(self, problem, notes):
            yield []
            return Reply(json.dumps(problem.gold))

    items = get_benchmark("tomi", data="sample").load().items
    assert {done.answer.text for done in play(Peeks(), items)} == {'["", {}, "", null]'}
    assert play(get_method("upper_bound_gold_perception"), items)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-S", "share=true", "-S", "share=false"], "given as both"),
        (["--config", "grid.json"], "benchmark_options must map names to values"),
    ],
)
def test_settings_that_would_be_lost_are_refused(server, arguments, message):
    Path("grid.json").write_text('{"benchmark_options": ["split=mini"]}')
    with pytest.raises(TomTasksError, match=message):
        cli(*run(server, *arguments))


def test_no_ray_cluster_is_ever_started(server, monkeypatch):
    monkeypatch.delattr(launch, "_on_ray")
    cli(*run(server, "--ray", "local"))
    assert len(server.requests) == 8


def test_runs_that_differ_in_a_header_stay_apart_and_show_no_secret(server):
    grid = ("--methods", "vanilla", "-T", "data=sample", "--out", "out")
    for route in ("first-secret", "second-secret", "first-secret"):
        header = f"default_headers={{x-route: {route}}}"
        printed = cli("run", "--model", MODEL, "--base-url", server.url, "-M", header, *grid)
    assert (len(server.requests), len(load_runs(["out"]))) == (16, 2)
    assert "secret" not in printed
