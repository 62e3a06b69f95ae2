"""From one scripted grid to a paper's tables and figures."""

import csv
import io
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from drive import cli, inspect_log, lm_eval_results, load_runs, shell
from matplotlib.colors import to_hex
from matplotlib.patches import Patch

from tom_tasks import TomTasksError, load_results
from tom_tasks.reports.contents import contents
from tom_tasks.reports.layouts import Choices
from tom_tasks.results.compare import holm
from tom_tasks.testing.server import Server

LAYOUTS = [
    *(f"timetom-table{n}" for n in range(1, 7)),
    *(f"ssetom-table{n}" for n in range(1, 4)),
]
ABLATIONS = ({"belief_solver": "off"}, {"belief_solver": "prompt"}, {"timeline_only": True})


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    cells = [
        (f"{benchmark}_{method}", {})
        for benchmark in ("tomi", "bigtom", "fantom", "tombench")
        for method in ("vanilla", "timetom")
    ]
    with pytest.MonkeyPatch.context() as patch, Server() as server:
        patch.setenv("OPENAI_API_KEY", "sk-test-secret")
        for n, (task, options) in enumerate([*cells, *(("tomi_timetom", a) for a in ABLATIONS)]):
            lm_eval_results(server, task, {"data": "sample"} | options, output=f"{folder}/{n}")
    return folder


def rows_of(*arguments):
    return list(csv.DictReader(io.StringIO(cli(*arguments, "--format", "csv"))))


def test_every_layout_of_both_papers_is_written(grid):
    cli("report", grid, "--layout", "timetom,ssetom", "--out", "paper")
    latex = Path("paper/report.tex").read_text(encoding="utf-8")
    assert [name for name in LAYOUTS if rf"\label{{tab:{name}}}" not in latex] == []
    assert r"\multicolumn{2}{c}{BigToM}" in latex
    assert r"\textbf{100.0}" in latex
    assert {path.name for path in Path("paper").glob("*.pdf")} == {
        f"{name}.pdf" for name in ("timetom-figure3", "ssetom-figure3", "ssetom-figure4")
    }


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_the_latex_compiles(grid):
    tables = cli("report", grid, "--layout", "timetom,ssetom", "--format", "latex")
    tables += cli("report", grid, "--controls", "--format", "latex")
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\extrafloats{{40}}"
        f"\\begin{{document}}\n{tables}\\end{{document}}",
        encoding="utf-8",
    )
    assert "Output written" in shell("pdflatex", "-halt-on-error", "paper.tex")


def test_a_layout_shows_differences_from_vanilla_and_leaves_ablations_out(grid):
    vanilla, timetom = rows_of("report", grid, "--layout", "timetom-table1")[:2]
    assert (vanilla["method"], vanilla["ToMi all"]) == ("Vanilla", "62.5")
    assert (timetom["method"], timetom["ToMi all"], timetom["ToMi all change"]) == (
        "TimeToM",
        "100.0",
        "37.5",
    )


def test_an_undefined_correlation_is_a_dash(grid):
    """The ideal reader's perception is never wrong, so it correlates with nothing."""
    assert "| TimeToM | – | – |" in cli(
        "report", grid, "--layout", "ssetom-table3", "--format", "markdown"
    )


def test_a_layout_without_its_runs_says_what_to_run(grid):
    with pytest.raises(TomTasksError, match="timetom-table2 needs runs of fantom"):
        cli("report", grid / "0", "--layout", "timetom-table2")


def test_the_terminal_fits_and_says_shared_things_once(grid):
    printed = cli("report", grid, "--metrics", "*")
    tables = [line for line in printed.splitlines() if not line.startswith("Warning")]
    assert max(map(len, tables)) <= 100
    assert "…" not in printed
    [warning] = (line for line in printed.splitlines() if "sample data" in line)
    assert all(name in warning for name in ("tomi", "bigtom", "fantom", "tombench"))


@pytest.mark.parametrize("layouts", [[], ["timetom-figure3", "ssetom-figure3"]])
def test_a_method_has_one_colour_in_all_of_a_reports_figures(grid, layouts):
    """Each benchmark has one of the two methods, so the figures meet them in different orders."""
    results = load_results([grid / n for n in "347"])
    colours = defaultdict(set)
    for draw in contents(results, Choices(), layouts).figures.values():
        [legend] = draw().legends
        for key, text in zip(legend.legend_handles, legend.texts, strict=True):
            colour = key.get_facecolor() if isinstance(key, Patch) else key.get_color()
            colours[text.get_text()].add(to_hex(colour))
    assert [len(each) for each in colours.values()] == [1, 1]
    assert len(set.union(*colours.values())) == 2


def test_metrics_slices_and_controls_can_be_asked_for(grid):
    rows = rows_of("report", grid / "0", "--metrics", "*_belief", "--by", "order", "--controls")
    assert [(row["method"], row["false belief"]) for row in rows[:3]] == [
        ("vanilla", "0.0"),
        ("(chance)", "50.0"),
        ("(always reality)", "0.0"),
    ]
    [sliced] = (row for row in rows if row["table"].endswith("by order"))
    assert sliced["0"] == "100.0"
    for flag, message in (("--metrics", "metric"), ("--by", "label")):
        with pytest.raises(TomTasksError, match=f"Unknown {message} 'oder'"):
            cli("report", grid / "0", flag, "oder")


def test_a_report_lists_what_to_cite(grid):
    rows = rows_of("report", grid / "1")
    assert [row["for"] for row in rows if row["table"] == "Please cite"] == [
        "ToMi",
        "ToMi, balanced",
        "TimeToM",
    ]


def test_compare_names_the_items_that_are_fixed_and_broken(grid):
    [vanilla] = load_runs([grid / "0"])
    wrong = {key[0] for key, row in vanilla.rows.items() if not row.correct}
    for order, title in (("vanilla,timetom", "Fixed: 3"), ("timetom,vanilla", "Broken: 3")):
        rows = rows_of("compare", grid / "0", grid / "1", "--methods", order)
        assert {row["item"] for row in rows if row["table"] == title} == wrong
    false_belief = next(row for row in rows if row["slice"] == "belief=false")
    assert (false_belief["fixed"], false_belief["broken"]) == ("0", "3")


def test_compare_takes_an_ablation_and_refuses_an_unclear_choice(grid):
    assert "belief_solver=off" in cli(
        "compare", grid, "--methods", "timetom,timetom:belief_solver=off"
    )
    with pytest.raises(TomTasksError, match="Pick two runs"):
        cli("compare", grid)


def test_compare_takes_two_models(server):
    inspect_log(server, "tomi", "vanilla")
    with Server(lambda prompt: "Answer: A") as other:
        inspect_log(other, "tomi", "vanilla", model="openai-api/local/other")
    [everything, *_] = rows_of("compare", "logs", "--models", "other,reader")
    assert everything["second"] == "62.5"


def test_holms_correction():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
