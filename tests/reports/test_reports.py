"""The usual report, in a terminal, in files and in a browser."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from drive import ROOT, cli, write_lines
from entries import cli_on, played
from scipy.stats import ttest_rel

from tom_tasks.reports.layouts import usual_report
from tom_tasks.reports.lines import name_runs
from tom_tasks.reports.pages import report_page
from tom_tasks.results.compare import difference

NASTY = r"=1+1 <img src=x onerror=window.hit=1></script> a|b $x^2$ \input{x} [l](u) 50% & _y_"
STORIES = {"stories": 8, "seeds": (1, 2)}


@pytest.fixture(scope="module")
def runs():
    """Forty stories. The second model's timeline stage always fails."""

    def failing(prompt):
        return "Answer: A" if "Question:" in prompt else "No."

    return [
        played("tomi_extend", "vanilla", **STORIES),
        played("tomi_extend", "timetom", **STORIES),
        played("tomi_extend", "timetom", failing, by="mock/failing", **STORIES),
    ]


@pytest.fixture(scope="module")
def folder(runs, tmp_path_factory):
    """One report of those, a pair, a set, a message, and hostile text as story, reply and name."""
    out = tmp_path_factory.mktemp("report")
    row = {"story": f"Ana naps. {NASTY}", "question": "Is Ana awake?", "answer": "no"}
    others = [
        played(
            "custom", "vanilla", lambda _: NASTY, by=NASTY, data=write_lines(out / "x.jsonl", [row])
        ),
        played("tom_twins", "ledger", level=1, pairs=2),
        played("fantom", "vanilla", data="sample"),
        played("tom_briefs", "vanilla", lambda prompt: prompt, task="reply", pairs=1),
        played("tom_briefs", "cot", lambda prompt: "Hello.", task="reply", pairs=1),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(out)
        cli_on([*runs, *others], "report", "--out", out)
    return out


def opened(visit, folder, benchmark, width=1280):
    page = visit(folder / "report.html", width)
    [name] = (x for x in page.locator("#benchmark option").all_inner_texts() if benchmark in x)
    page.select_option("#benchmark", name)
    return page


def test_the_terminal_opens_with_the_finding_and_fits_one_screen(runs):
    lines = cli_on(runs[:2], "report").splitlines()
    text = " ".join(" ".join(lines).split())
    assert "timetom is ahead of vanilla by" in text.partition("tomi_extend (stories=8):")[0]
    assert all(x in text for x in ("100.0 ± 0.0", "deviation over seeds", "mock, not a model"))
    assert len(lines) <= 24
    assert "--all" in lines[-1]
    everything = " ".join(cli_on(runs, "report", "--all").split())
    for said in ("Difference from vanilla", "of items fell back", "Wide range: an event", "MCC is"):
        assert said in everything


def test_the_interval_is_that_of_a_paired_test_when_each_story_has_one_question(runs):
    base, ours, _ = runs
    gap = difference(ours, base, "accuracy")
    right = [np.array([float(x.rows[key, 1].correct) for key in x.items]) for x in (ours, base)]
    assert (gap.value - gap.margin, gap.value + gap.margin) == pytest.approx(
        ttest_rel(*right).confidence_interval()
    )
    fewer = replace(ours, rows={key: row for key, row in ours.rows.items() if key[1] == 1})
    assert (difference(fewer, base, "accuracy").seeds, gap.stories) == (1, 40)


def test_text_stays_text_in_every_format(folder, visit):
    written = {path.suffix: path.read_text(encoding="utf-8") for path in folder.glob("report.*")}
    assert r"&lt;/script&gt; a\|b \$x^2\$ \\input{x} \[l\](u) 50% &amp; \_y\_" in written[".md"]
    escaped = r"\$x\textasciicircum{}2\$ \textbackslash{}input\{x\} {[}l{]}(u) 50\% \& \_y\_"
    assert escaped in written[".tex"]
    assert "``Corrected p''" in written[".tex"]
    assert next(csv.DictReader(io.StringIO(written[".csv"])))["model"] == f"'{NASTY}"
    page = opened(visit, folder, "custom")
    assert page.inner_text(".run pre") == NASTY
    assert "<img src=x" in page.inner_text(".events")
    assert page.evaluate("window.hit") is None


def test_each_table_and_plot_can_be_taken_from_the_page(folder, visit):
    page = visit(folder / "report.html")
    assert all(name in page.title() for name in ("failing", "tom_twins"))
    assert set(page.evaluate("[...document.images].map(x => x.naturalWidth > 0)")) == {True}
    assert page.locator("a:text-is('LaTeX')").count() == page.locator("section").count()
    section = page.locator("section", has_text="tomi_extend (stories=8): 2 seeds")
    taken = []
    for link in (*section.locator("a").all(), page.locator("a:text-is('PDF')").last):
        with page.expect_download() as download:
            link.click()
        taken.append(Path(download.value.path()).read_bytes())
    assert taken[0].count(rb"\begin{tabular}") == 1
    rows = csv.DictReader(io.StringIO(taken[1].decode()))
    assert ("timetom", "100.0") in [(row["method"], row["accuracy"]) for row in rows]
    assert taken[2] == (folder / "plot-5-tomi_extend_stories_8.pdf").read_bytes()


@pytest.mark.parametrize("width", [1280, 390])
def test_every_control_and_a_shared_link(folder, visit, runs, width):
    page = opened(visit, folder, "tomi_extend", width)
    steps, listed = page.evaluate("history.length"), page.locator("#list a")
    assert (listed.count(), page.locator("#list span").count()) == (40, 120)
    wrong = {row.id for row in runs[0].rows.values() if not row.correct}
    page.select_option("#outcome", label="where mock/reader [mock, not a model], vanilla is wrong")
    assert set(page.locator("#list small").all_inner_texts()) == wrong
    page.select_option("#outcome", "fell")
    assert "Reply not usable at: timeline" in page.inner_text("#stories")
    for outcome in ("disagree", "wrong"):
        page.select_option("#outcome", outcome)
        assert len(wrong) <= listed.count() < 40
    page.select_option("#slice", "order = 2")
    assert {x[:6] for x in page.locator("#list small").all_inner_texts()} == {"order2"}
    assert page.evaluate("history.length") == steps

    name = listed.last.locator("small").inner_text()
    listed.last.click()
    page.wait_for_selector(f"[aria-current]:has-text('{name}')")
    problem = runs[0].items[name].problem
    assert problem.question in page.inner_text(".question > summary")
    page.click("text=The events that each method kept")
    assert page.locator(".views td.right").count() > 0
    stages = page.locator(".run").last.text_content()
    people = runs[1].rows[name, 1].trace.views
    assert re.findall(r"belief_chain for (\w+): reply", stages) == list(people)
    page.select_option("#seed", "2")
    link = page.url
    page.click("nav >> text=Plots")
    assert 0 < page.locator("#plots").bounding_box()["y"] < 100
    assert page.input_value("#slice") == "order = 2"
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (page.locator(".cut").count() > 5) == (width < 400)

    page.goto("about:blank")
    page.goto(link)
    options = page.locator(".options li").all_inner_texts()
    assert options == list(runs[0].items[name].shown(2).choices)
    assert page.locator("#shown").bounding_box()["y"] < 100
    page.goto(link.replace("order2", "gone"))
    assert "does not hold the question gone" in page.wait_for_selector("#missing").inner_text()
    assert page.locator(".question").count() == 0


def test_further_findings_open_on_a_click(runs, visit):
    made = usual_report(name_runs(runs))._replace(findings=["One.", "Two.", "Three.", "Four."])
    Path("report.html").write_text(report_page(made, [], items=0, images={}), encoding="utf-8")
    page = visit("report.html")
    further = page.locator("details .finding").first
    assert not further.is_visible()
    page.click("summary:has-text('More findings')")
    assert further.is_visible()


def test_a_pair_stands_side_by_side_with_its_differences_marked(folder, visit):
    page = opened(visit, folder, "tom_twins")
    left, right = page.locator(".events").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    same = [side.locator("li:not(:has(mark))").all_inner_texts() for side in (left, right)]
    marked = [side.locator("mark").all_inner_texts() for side in (left, right)]
    assert same[0] == same[1] != []
    assert marked[0] != marked[1]
    assert "Written by the method's code" in page.inner_text("#stories")


def test_a_set_has_its_conversation_once_and_says_what_counts(folder, visit):
    page = opened(visit, folder, "fantom", 390)
    counts = [
        page.locator(x).count() for x in (".events", ".question", "#list a", "#list .control")
    ]
    assert counts == [1, 10, 2, 9]
    assert "control questions, which are scored apart" in page.inner_text("#count")
    note = page.locator("section", has_text="fantom (data=sample):").first.inner_text()
    assert "ALL* is the share of sets" in note
    assert "seeds" not in note


def test_a_failed_message_shows_what_it_left_out_and_leaked(folder, visit):
    page = opened(visit, folder, "tom_briefs")
    said = page.locator("#stories").inner_text()
    needed, secret = re.search(r"Must say: (.+)\. Must not say: (.+)\.", said).groups()
    assert f"Left out: {needed}" in said
    assert re.search(r"Leaked: (.+)", said)[1].split("; ")[0] in secret
    assert page.locator(".events").count() == 2


def test_the_page_of_a_real_models_run_shows_what_it_got_wrong(visit):
    """The stored run is SmolLM3-3B's, on `examples/demo.csv`."""
    cli("report", ROOT / "tests/stored/smollm3-3b", "--out", "page.html")
    page = visit("page.html", 390, color_scheme="dark")
    assert "cannot be told apart" in page.inner_text(".finding")
    page.select_option("#outcome", label="where vanilla is wrong")
    assert page.inner_text("#count").startswith("2 of 5 questions.")
    page.click("#list >> text=Where does Ana think Ben will look for the key?")
    page.wait_for_selector(".question:has-text('Where does Ana think Ben')")
    verdicts = page.locator(".question[open] h4").all_inner_texts()
    assert verdicts == ["vanilla wrong", "timetom wrong", "ledger right"]
    assert page.locator(".views .right, .views .wrong").count() == 0  # It has no gold perceivers.


def test_a_partial_run_and_one_without_samples_are_marked():
    run = played("tomi", "vanilla", data="sample")
    bare = replace(run, rows={}, items={}, logged_metrics=run.metrics, logged_items=8)
    printed = cli_on([bare], "report", "--all")
    assert "62.5" in printed
    assert "without --log_samples" in printed
    partial = replace(run, rows=dict(list(run.rows.items())[:3]))
    assert "covers 3 of 8 items" in cli_on([partial], "report", "--format", "markdown")
