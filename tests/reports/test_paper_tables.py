"""From scripted runs to a paper's tables, figures and claims."""

import csv
import io
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from drive import cli
from entries import cli_on, played, run_of
from matplotlib.colors import to_hex
from processes import shell

from tom_tasks import TomTasksError, get_benchmark
from tom_tasks.reports.papers import LAYOUTS
from tom_tasks.reports.plots import draw
from tom_tasks.reports.reproduction import reproduction
from tom_tasks.results.compare import holm

BENCHMARKS = ("tomi", "bigtom", "fantom", "tombench")


@pytest.fixture(scope="module")
def grid():
    cells = [(name, method) for name in BENCHMARKS for method in ("vanilla", "timetom")]
    cells.append(("tomi", "timetom:belief_solver=off"))
    return [played(*cell, data="sample") for cell in cells]


def rows_of(runs, *arguments):
    return list(csv.DictReader(io.StringIO(cli_on(runs, *arguments, "--format", "csv"))))


def with_model(run, **changes):
    return replace(run, model=run.model.model_copy(update=changes))


def test_every_layout_of_both_papers_is_written(grid):
    careless = played("tomi", "simtom", lambda x: x.partition("Story:")[2], data="sample")
    cli_on([*grid, careless], "report", "--layout", "timetom,ssetom", "--out", "paper")
    latex = Path("paper/report.tex").read_text(encoding="utf-8")
    figures = {path.stem for path in Path("paper").glob("*.pdf")}
    assert {name for name in LAYOUTS if rf"\label{{tab:{name}}}" not in latex} == figures
    assert r"\multicolumn{2}{c}{BigToM}" in latex
    assert r"\textbf{100.0}" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_the_latex_compiles(grid):
    tables = cli_on(grid, "report", "--layout", "timetom,ssetom", "--format", "latex")
    tables += cli_on(grid, "report", "--controls", "--format", "latex")
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\extrafloats{{60}}"
        f"\\begin{{document}}\n{tables}\\end{{document}}",
        encoding="utf-8",
    )
    assert "Output written" in shell("pdflatex", "-halt-on-error", "paper.tex")


def test_a_table_has_both_baselines_the_average_and_the_papers_rows(grid):
    tomi = get_benchmark("tomi", data="sample")
    other = [
        run_of(tomi, lambda place, _, n=right: place < n, "b", method)
        for method, right in (("vanilla", 2), ("simtom", 3), ("timetom", 4))
    ]
    rows = rows_of([*grid, *other], "report", "--layout", "timetom-table1")
    own = {(x["model"][:7], x["method"]): x["ToMi accuracy"] for x in rows if x["model"]}
    assert [own["reader ", name] for name in ("Vanilla", "CoT")] == ["62.5", "not run"]
    gains = [own[model, "TimeToM minus Vanilla"] for model in ("reader ", "b", "average")]
    assert gains == ["37.5", "25.0", "31.25"]
    assert own["b", "TimeToM minus SimToM"] == "12.5"
    assert ("average", "TimeToM minus SimToM") not in own  # One model lacks SimToM.
    assert not any("belief_solver" in method for _, method in own)
    theirs = [x for x in rows if (x["whose"], x["method"]) == ("paper, GPT-4", "TimeToM")]
    found = {(x["ToMi accuracy"], x["ToMi accuracy change"]) for x in theirs}
    assert found == {("96.0", "4.0"), ("96.0", "-46.0")}


def test_fantoms_all_scores_have_ratios():
    fantom = get_benchmark("fantom", data="sample")
    runs = [run_of(fantom, lambda *_: True, method=method) for method in ("cot", "timetom")]
    rows = rows_of(runs, "report", "--layout", "timetom-table2")
    [ratio] = (row for row in rows if row["method"] == "TimeToM over CoT")
    assert (ratio["FANToM ALL*"], ratio["FANToM belief"]) == ("×1.0", "")


@pytest.mark.parametrize(
    ("right", "verdict"),
    [
        ({"timetom": 60, "vanilla": 20, "cot": 25, "simtom": 30}, "Borne out"),
        ({"timetom": 60, "vanilla": 20, "cot": 25, "simtom": 59}, "Too small to tell"),
        ({"timetom": 30, "vanilla": 5, "cot": 60}, "Contradicted"),
        ({"timetom": 60, "vanilla": 20}, "Too few runs to tell"),
    ],
)
def test_a_claim_needs_every_rival_clearly_behind(right, verdict, real_data):
    tomi = get_benchmark("tomi", split="mini")
    runs = [run_of(tomi, lambda place, _, n=n: place < n, "m", x) for x, n in right.items()]
    said = reproduction(runs, ["timetom-table1"], baseline="vanilla").findings[0]
    assert said.startswith(f"{verdict}: the claim that TimeToM")
    assert f"{(right['timetom'] - right['vanilla']) / 2:+.1f} over Vanilla† (clear)" in said


def test_the_listed_commands_run_just_the_empty_cells(grid):
    runs = [with_model(run, name="scripted/ideal", settings={"top_p": 0.95}) for run in grid]
    made = reproduction(runs, ["timetom-table3", "timetom-table4"], baseline="vanilla")
    [(_, command)] = made.not_run
    assert "--top-p=0.95" in command
    planned = " ".join(cli(*shlex.split(command)[1:], "--dry-run").split())
    assert planned.count("tomi (data=sample) timetom") == 2
    assert all(x in planned for x in ("belief_solver=prompt", "timeline_only=true"))
    commands = dict(reproduction(runs, ["ssetom-table2"], baseline="vanilla").not_run).values()
    assert (
        "simtom,ssetom -T data=sample -T kinds=belief_choice -T perceivers=true" in [*commands][1]
    )


def test_each_paper_takes_the_runs_with_its_own_top_p(grid):
    sampled = [with_model(run, settings={"top_p": 0.95}) for run in grid[:2]]
    extended = played("tomi_extend", "timetom", stories=2, orders=[1, 3])
    runs = [*grid[:6], *sampled, with_model(extended, settings={"top_p": 0.95})]
    made = reproduction(runs, ["timetom", "ssetom"], baseline="vanilla")
    assert "top_p" not in repr(made.tables)
    assert "timetom leaves out 6 runs" in made.warnings[0]
    plots = made.plots()
    assert "order 3" in [point.x for point in plots["timetom-figure3"]]
    colours = []
    for points in (plots["ssetom-figure3"], plots["timetom-figure3"][::-1]):
        figure = draw("", points)
        colours.append({x.get_label(): to_hex(x.get_color()) for x in figure.axes[0].lines})
        places = [x for line in figure.axes[-1].lines for x in line.get_xdata()]
        assert len(set(places)) == len(places) > 0
    assert colours[0] == colours[1]
    assert len(set(colours[0].values())) == 2


def test_an_undefined_correlation_is_a_dash(grid):
    """The ideal reader's perception is never wrong, so it correlates with nothing."""
    printed = cli_on(grid, "report", "--layout", "ssetom-table3", "--format", "markdown")
    assert "| TimeToM | – | – | not run |" in printed


def test_the_terminal_fits_and_says_shared_things_once(grid):
    printed = cli_on(grid[:6], "report", "--metrics", "*")
    tables = [line for line in printed.splitlines() if not line.startswith("Warning")]
    assert max(map(len, tables)) <= 100
    assert "…" not in printed
    [warning] = (line for line in printed.splitlines() if "sample data" in line)
    assert warning.startswith("Warning: Every run: ")


def test_metrics_slices_controls_and_citations(grid):
    rows = rows_of(grid[:1], "report", "--metrics", "*_belief", "--by", "order", "--controls")
    assert [(row["method"], row["false belief"]) for row in rows[:3]] == [
        ("vanilla", "0.0"),
        ("(chance)", "50.0"),
        ("(always reality)", "0.0"),
    ]
    [sliced] = (row for row in rows if row["table"].endswith("by order"))
    assert (sliced["0"], sliced["0 n"]) == ("100.0", "2")
    cited = [row["for"] for row in rows_of(grid[1:2], "report") if row["for"]]
    assert cited == ["ToMi", "ToMi, balanced", "TimeToM"]
    for flag, message in (("--metrics", "metric"), ("--by", "label"), ("--layout", "layout")):
        with pytest.raises(TomTasksError, match=f"Unknown {message} 'oder'"):
            cli_on(grid, "report", flag, "oder")


def test_compare_names_the_items_that_are_fixed_and_broken(grid):
    wrong = {key[0] for key, row in grid[0].rows.items() if not row.correct}
    for order, title in (("vanilla,timetom", "Fixed: 3"), ("timetom,vanilla", "Broken: 3")):
        rows = rows_of(grid[:2], "compare", "--methods", order)
        assert {row["item"] for row in rows if row["table"] == title} == wrong
    false_belief = next(row for row in rows if row["slice"] == "belief=false")
    assert (false_belief["fixed"], false_belief["broken"]) == ("0", "3")


def test_compare_takes_an_ablation_or_two_models_and_refuses_an_unclear_choice(grid):
    ablation = "timetom,timetom:belief_solver=off"
    assert "belief_solver=off" in cli_on(grid, "compare", "--methods", ablation)
    other = played("tomi", "vanilla", lambda _: "Answer: A", by="mock/other", data="sample")
    assert rows_of([grid[0], other], "compare", "--models", "other,reader")[0]["second"] == "62.5"
    with pytest.raises(TomTasksError, match="Pick two runs"):
        cli_on(grid, "compare")


def test_holms_correction():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
