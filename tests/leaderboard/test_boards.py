"""Boards, their words, and the tables that are built from them."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from drive import cli
from entries import boards_of, built, fantom_entry, played, run_of, saved, texts, twins_entry

from tom_tasks import TomTasksError, get_benchmark, registry
from tom_tasks.leaderboard import manual, rescore, words
from tom_tasks.leaderboard.verify import make_entry
from tom_tasks.reports.table import Figure

pytestmark = pytest.mark.usefixtures("without_ngrams")
TWINS = registry.benchmark_class("tom_twins")
TABLE = "<!-- scores: {} -->\n<!-- /scores -->\n"


def board_of(*entries):
    [board] = boards_of(*(twins_entry(*each) for each in entries))
    return board


@pytest.fixture
def next_twins(monkeypatch):
    """Releases a new version of the twins, in which a function has changed each item."""

    def release(change):
        load = TWINS.load

        def changed(self):
            data = load(self)
            return replace(data, items=[change(item) for item in data.items], sha256="new")

        monkeypatch.setattr(TWINS, "load", changed)
        monkeypatch.setattr(TWINS, "version", TWINS.version + 1)
        rescore._loaded.cache_clear()

    yield release
    rescore._loaded.cache_clear()


def reworded(item):
    return replace(item, problem=replace(item.problem, rules="Think."))


def test_no_new_version_changes_the_page(monkeypatch, next_twins):
    page = built(*(twins_entry("a", *x) for x in ((10,), (30, "timetom"), (20, "ledger"))))
    assert texts(page, ".board .among-newest") == ["1", "2", "3"]
    for name in ("vanilla", "timetom", "ledger"):
        method = registry.method_class(name)
        monkeypatch.setattr(method, "version", method.version + 1)
    monkeypatch.setattr("tom_tasks.leaderboard.verify.READER_VERSION", 99)
    next_twins(reworded)
    assert cli("leaderboard", "build", "--check").count("ranked") == 3


def test_a_board_is_the_questions_whatever_spelt_them(next_twins):
    plain, spelt = twins_entry("a", 10), twins_entry("b", 20)
    spelt.benchmark.options["shuffle"] = True
    assert len(boards_of(plain, spelt)) == 1
    assert len(boards_of(plain, twins_entry("b", 20, shuffle=False))) == 2
    own = spelt.model_copy(update={"method": spelt.method.model_copy(update={"prompts": "abc"})})
    assert boards_of(plain, own)[1].label.endswith("own prompts abc")
    next_twins(reworded)
    assert len(boards_of(plain, twins_entry("b", 20))) == 2


def test_a_corrected_answer_scores_the_readings_again(next_twins):
    entry = twins_entry("a", 10)
    next_twins(lambda x: replace(x, answer=min(set(x.problem.choices) - {x.answer})))
    [board] = boards_of(entry, twins_entry("b", 10))
    assert [(x.model, board.value(x)) for x in board.in_order] == [("b", 0.25), ("a", 0)]


def test_entries_whose_questions_are_gone_are_ranked_by_their_stated_scores(next_twins):
    old = [twins_entry("a", 10), twins_entry("b", 20)]
    next_twins(lambda item: replace(item, id=f"new/{item.id}"))
    page = built(*old, twins_entry("c", 30))
    [gone] = page.select(".board:has(.warning)")
    assert "were not rechecked" in gone.text
    assert texts(gone, ".among-newest, .open, .score b")[:3] == ["1", "b", "50.0 ± 15.7"]
    assert cli("leaderboard", "verify").count("not rechecked") == 2


def test_the_newest_version_of_a_method_is_shown_and_every_version_is_ranked():
    page = built(twins_entry("a", 30, "timetom", 1), twins_entry("a", 20, "timetom", 2))
    [earlier], [newest] = page.select("tbody.earlier"), page.select(".board tbody:not(.earlier)")
    assert texts(earlier, ".rank .among-all, .method")[0] == "1"
    assert texts(earlier, ".method")[0].startswith("timetom v1 reply parser")
    assert texts(newest, ".rank span") == ["1", "2"]


def test_a_run_with_other_settings_hides_no_entry_and_is_no_baseline():
    plain, method, hot = twins_entry("a", 10), twins_entry("a", 30, "cot"), twins_entry("a", 20)
    hot.model.settings["temperature"] = 0.7
    [board] = boards_of(plain.model_copy(update={"reader": 1}), method, hot)
    assert [board.names[each] for each in board.newest] == ["a", "a (temperature=0.7)", "a"]
    own = board.methods_of("a")
    assert (board.value(own["vanilla"]), board.gain(own["cot"]).value) == (0.25, 0.5)


def test_the_baseline_in_a_row_has_the_settings_of_the_latest_methods():
    old = [twins_entry("a", 10, method) for method in ("vanilla", "dwm", "rectom")]
    for entry in old:
        entry.model.settings["thinking"] = False
    old = [entry.model_copy(update={"reader": 1}) for entry in old]
    [board] = boards_of(*old, twins_entry("a", 20), twins_entry("a", 30, "cot"))
    assert board.value(board.methods_of("a")["vanilla"]) == 0.5


def test_the_manual_drops_an_earlier_run_unless_its_method_is_in_the_papers_table():
    old = [twins_entry("a", 10, method) for method in ("vanilla", "simtom", "dwm")]
    old = [entry.model_copy(update={"reader": 1}) for entry in old]
    [board] = boards_of(*old, twins_entry("a", 20, "rectom"))
    shown = {row[0].split()[0] for row in manual.of_board(board).rows}
    assert shown == {"vanilla", "simtom", "rectom"}


def test_equal_scores_share_a_rank_and_the_words_say_which_lead_may_be_luck():
    board = board_of(("a", 30), ("b", 28), ("c", 28), ("d", 10))
    assert [board.rank(each, board.newest) for each in board.in_order] == [1, 2, 2, 4]
    assert list(board.references) == ["guessing", "best shortcut"]
    assert words.about_models(board) == (
        "a leads with 75.0 out of 100, which is above guessing (25.0). "
        "Its lead over b and c may be luck."
    )


@pytest.mark.parametrize(("solved", "side"), [(2, "below"), (9, "too close to tell from")])
def test_a_low_score_is_placed_against_guessing(solved, side):
    assert f"which is {side} guessing (25.0)" in words.about_models(board_of(("a", solved)))


def test_a_winner_must_beat_the_luck_of_being_picked_from_several():
    two = [("a", 20), ("a", 25, "cot")]
    assert words.about_methods(board_of(*two)) == "Clearly better than simply asking: cot, with a."
    four = board_of(*two, ("a", 20, "simtom"), ("a", 20, "timetom"))
    assert words.about_methods(four).startswith("No method is clearly better")
    two = [("a", 25), ("b", 20)]
    assert words.about_models(board_of(*two)).endswith("Its lead is more than luck.")
    assert words.about_models(board_of(*two, ("c", 22))).endswith("over c and b may be luck.")


def test_every_winner_is_named_and_ours_is_marked_with_what_its_code_gets():
    board = board_of(("a", 10), ("a", 30, "ledger"), ("a", 30, "ssetom"))
    assert words.about_methods(board).endswith(": ssetom, ledger (ours), with a.")
    ledger = board.methods_of("a")["ledger"]
    alone = Figure(ledger.entry.code_only["twin_accuracy"])
    assert words.cell(ledger, board.metric) == f"75.0 ± 13.6 (code only {alone})"


def test_a_headline_that_rests_on_too_little_says_so_and_still_ranks():
    [board] = boards_of(twins_entry("a", 5, pairs=20))
    assert (board.metric, words.size(board)) == ("twin_accuracy", "20 pairs, too few to rely on")


def test_fantom_shows_its_control_questions_and_fall_backs_in_the_cell():
    beliefs = {"kinds": "belief_choice"}
    boards = boards_of(
        fantom_entry("timetom", "inaccessible", fell_back=True),
        fantom_entry("ssetom", "inaccessible", **beliefs),
    )
    whole, belief = manual.with_scores(TABLE.format("summary"), boards).splitlines()[4:6]
    assert r"ALL\* choice" in whole
    assert "| not run | 100.0 (accessible 0.0, 100% fell back) | not run |" in whole
    assert belief.endswith("| 50.0 (inaccessible 100.0, accessible 0.0) |")


def test_table_1_has_our_mean_beside_the_papers_and_says_what_was_not_run(real_data):
    benchmark = get_benchmark("fantom", subset=True, kinds="belief_choice")
    run = run_of(benchmark, lambda _, x: x.labels["access"] == "accessible", method="ssetom")
    table = manual.with_scores(TABLE.format("ssetom"), boards_of(make_entry(run)))
    ours = "50.0 (inaccessible 0.0, accessible 100.0)"
    assert f"| ssetom | not run | 82.8 | not run | 76.3 | {ours} | 64.0 |" in table
    assert table.count("not run") == 17
    assert "our mean of four" in table


def test_the_reproduction_report_is_built_from_entries_and_holds_no_benchmark_text(real_data):
    benchmark = get_benchmark("tomi", split="mini")
    runs = [
        run_of(benchmark, lambda place, _: place % 2),
        run_of(benchmark, lambda *_: True, method="ssetom", version=1),
    ]
    assert built(*map(make_entry, runs)).select("a[href='ssetom.html']")
    page = BeautifulSoup(Path("leaderboards/ssetom.html").read_text("utf-8"), "html.parser")
    assert texts(page, ".finding")[1].startswith("Too few runs to tell: the claim that SSEToM†")
    assert "ToMi mini" in texts(page, "th")
    assert "It ran version 1 of the method" in page.text
    assert "SSEToM paper, Mistral-7B-Instruct 75.0 (+25.0)" in " ".join(texts(page, "tr"))
    assert texts(page, "pre")[0].endswith("--methods cot,simtom,timetom,perceptom -T split=mini")
    assert not any(item.problem.question in str(page) for item in runs[0].items.values())


def test_briefs_are_marked_as_ours_with_their_parts_and_their_control():
    runs = [
        played("tom_briefs", "vanilla", lambda prompt: prompt, by="a", pairs=3, told=told)
        for told in (False, True)
    ]
    page = built(*map(make_entry, runs))
    assert texts(page, "h3") == ["ToM Briefs ours"]
    assert texts(page, ".board .score") == ["0.0 coverage 100.0 leaks 100.0"] * 2
    [control] = page.select(".board:-soup-contains('is the control')")
    assert "told" in control.h4.text


def test_the_manual_shows_our_entries_alone_and_a_stale_table_is_noticed():
    readme = Path("README.md")
    readme.write_text(TABLE.format("summary") + TABLE.format("tom_twins (level=1, pairs=40)"))
    built(twins_entry("a", 10, ours=True), twins_entry("a", 30, "timetom", 1, ours=True))
    ours = readme.read_text(encoding="utf-8")
    assert "| 25.0 ± 13.6 | not run | not run | 75.0 ± 13.6 | not run | not run |" in ours
    assert "| timetom v1 | 75.0 ± 13.6 | +50.0 ±" in ours
    strangers = [twins_entry("a", 5, "timetom", 2), twins_entry("<b>x|y", 40)]
    page = built(*strangers)
    assert readme.read_text(encoding="utf-8") == ours
    assert texts(page, "#answer td a") == ["<b>x|y", "a"]
    assert r"&lt;b&gt;x\|y leads" in Path("leaderboards/README.md").read_text(encoding="utf-8")
    readme.write_text(ours.replace("75.0", "95.0"), encoding="utf-8")
    with pytest.raises(TomTasksError, match=r"README.md is out of date"):
        cli("leaderboard", "build", "--check")


def test_the_manual_drops_an_earlier_version_that_ran_with_other_settings():
    earlier, later = (twins_entry("a", 30, "timetom", version) for version in (1, 2))
    model = earlier.model.model_copy(update={"settings": {"thinking": False}})
    [board] = boards_of(earlier.model_copy(update={"model": model}), later)
    assert [row[0] for row in manual.of_board(board).rows] == ["timetom v2"]


def test_a_system_is_marked_inside_a_wrapper_and_a_plugin_links_to_its_code():
    wrapped, plugin = (twins_entry(x, 9, "self_consistency").model_dump(mode="json") for x in "ab")
    wrapped["method"]["options"] = {"method": "ledger", "method_version": 1}
    plugin["method"] |= {"name": "mine", "version": 1, "source": "0123456789abcdef", "options": {}}
    saved(wrapped, "leaderboards/a.json")
    saved(plugin | {"code": "https://example.org/me/mine"}, "leaderboards/b.json")
    page = built()
    assert texts(page, ".board .tag") == ["ours", "system", "not built in"]
    assert page.select("a[href='https://example.org/me/mine']")


SOURCE = "Doe et al. (2024), https://example.org/doe/runs/tree/0123abcd"


def published(name, *flags, pairs=35):
    """Enters right replies to the first pairs, each with its options in an order of its own."""
    items = get_benchmark("tom_twins", level=1, pairs=40).load().items[: 2 * pairs]
    lines = (
        {"id": x.id, "choices": sorted(x.problem.choices, key=x.answer.__ne__), "reply": "A"}
        for x in items
    )
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, lines)))
    asked = ("tom_twins", "replies.jsonl", "-T", "level=1", "-T", "pairs=40")
    cli("score", *asked, "--name", name, "--out", name, *flags)
    cli("leaderboard", "add", name)


def test_published_runs_stand_apart_with_their_source_and_their_authors_figure():
    stated = ("--source", SOURCE, "--method", "vanilla")
    published("big", *stated, "--authors", "twin_accuracy=98.5", pairs=40)
    published("part", *stated, "--partial")
    page = built(twins_entry("a", 10), twins_entry("a", 20, "cot"))
    assert texts(page, "#answer td a") == ["a"]
    whole, part = page.select(".board:-soup-contains('our scoring')")
    assert texts(whole, ".score") == ["100.0 by the authors' scoring 98.5"]
    assert "cover 70 of the benchmark's 80" in part.text
    assert SOURCE in part.text
    assert part.select("a[href='https://example.org/doe/runs/tree/0123abcd']")
    [path] = Path("leaderboards").rglob("part-*.json")
    assert "replies included" in cli("leaderboard", "verify", path, "--log", "part")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--partial"], "no source"),
        (["--partial", "--source", "Doe, https://example.org/doe/tree/main"], "no source"),
        (["--source", SOURCE], "lost items: 10 of 80 .* Score it with --partial"),
    ],
)
def test_a_published_run_needs_a_pinned_source_and_no_gaps(flags, message):
    with pytest.raises(TomTasksError, match=message):
        published("big", *flags)
