"""What a newcomer meets: a model that needs nothing, and a result that can be read."""

import re
import sys
from types import SimpleNamespace

import pytest
from drive import cli, inspect_log, lm_eval_results, lm_metrics, metrics_of
from lm_eval import tasks, utils  # noqa: F401  Importing `tasks` runs the start-up hook.
from processes import shell

import tom_tasks
from tom_tasks import TomTasksError, get_benchmark, get_method
from tom_tasks.testing.offline import evaluate
from tom_tasks.testing.server import Server

NOWHERE = SimpleNamespace(url=None)
SCRIPTED = "scripted/ideal"


@pytest.mark.parametrize("method", ["timetom", "ledger", "likelihood"])
def test_the_scripted_model_is_the_ideal_reader_in_both_harnesses(method):
    ideal = evaluate(get_benchmark("fantom", data="sample"), get_method(method))
    log = inspect_log(NOWHERE, "fantom", method, model=SCRIPTED)
    results = lm_eval_results(NOWHERE, f"fantom_{method}", model="scripted")
    for metrics in (metrics_of(log), lm_metrics(results)):
        assert metrics["accuracy"] == ideal["accuracy"] > 0


def test_its_scores_are_marked_and_never_ranked():
    options = {"stories": 1}
    lm_eval_results(NOWHERE, "tomi_extend_vanilla", options, output="lm", model="scripted")
    grid = ("--benchmarks", "tomi_extend", "--methods", "vanilla", "-T", "stories=1")
    assert "[mock, not a model]" in cli("run", "--model", SCRIPTED, *grid, "--out", "run")
    assert "[mock, not a model]" in cli("report", "lm")
    for folder in ("lm", "run"):
        with pytest.raises(TomTasksError, match="mock model"):
            cli("leaderboard", "add", folder)


def test_there_is_one_scripted_model():
    with pytest.raises(TomTasksError, match="Choose from: scripted/ideal"):
        cli("run", "--model", "scripted/other", "-T", "data=sample")


def test_both_harnesses_lead_with_the_headline_and_end_with_the_same_warnings(capsys):
    with Server(lambda prompt: "A") as server:
        log = inspect_log(server, "fantom", "timetom", limit=12)
        table = utils.make_table(lm_eval_results(server, "fantom_timetom", limit=12))
    printed = capsys.readouterr().err
    headline = [name for name in get_benchmark("fantom").headline if name in metrics_of(log)]
    rows = [line.split("|")[5].strip() for line in table.splitlines()[2:] if line.startswith("|")]
    assert list(metrics_of(log))[: len(headline)] == rows[: len(headline)] == headline
    assert set(rows) == set(metrics_of(log))
    assert "fantom_timetom [mock]" in table
    warnings = re.findall(r"(?m)^Warning: .*", table)
    assert table.endswith("\n".join(warnings))
    assert "\n".join(warnings) in printed
    for text in ("mock", "Sample data", "12 of 19 items", "unreadable", "fell back"):
        assert sum(text in warning for warning in warnings) == 1


def test_lm_evals_table_of_other_tasks_is_left_alone():
    results = {"results": {"mine": {"b,none": 1.0, "a,none": 0.5}}}
    results |= {"versions": {}, "configs": {}, "n-shot": {}}
    assert utils.make_table(results) == utils.make_table.__wrapped__(results)


def test_a_missing_model_is_named_before_any_download(monkeypatch):
    monkeypatch.delenv("INSPECT_EVAL_MODEL", raising=False)
    monkeypatch.setattr("tom_tasks.Source.read", lambda *_: pytest.fail("It read the data."))
    for attempt in (
        lambda: inspect_log(NOWHERE, "tomi", "cot", {}, model=None),
        lambda: cli("run"),
    ):
        with pytest.raises(TomTasksError, match=r"Name a model.*scripted/ideal"):
            attempt()


def test_help_imports_no_heavy_library():
    script = (
        "import sys, tom_tasks.cli.app; "
        "print({'numpy', 'pydantic', 'yaml', 'bs4', 'inspect_ai'} & sys.modules.keys())"
    )
    assert shell(sys.executable, "-c", script).strip() == "set()"


def test_every_public_name_is_there_on_demand():
    assert [getattr(tom_tasks, name).__name__ for name in ("Item", "mean")] == ["Item", "mean"]
    script = "import tom_tasks as t; print(all(getattr(t, n) for n in [*t.__all__, 'registry']))"
    assert shell(sys.executable, "-c", script).strip() == "True"
    assert not hasattr(tom_tasks, "nothing")
