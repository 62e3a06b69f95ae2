import json
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from drive import ROOT, cli, inspect_log, lm_eval_results, load_runs

from tom_tasks import TomTasksError, get_benchmark, get_method, registry
from tom_tasks.benchmarks.tomi_extend import ToMiExtend
from tom_tasks.leaderboard import manual, words
from tom_tasks.leaderboard.entry import Entry, EntryItem
from tom_tasks.leaderboard.standings import arrange
from tom_tasks.leaderboard.verify import make_entry, recompute
from tom_tasks.results.record import BenchmarkRecord, MethodRecord, ModelRecord
from tom_tasks.testing import server as loopback
from tom_tasks.text.reading import READER_VERSION

OPTIONS = {"stories": 2}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One run through each harness, by a server that does not own up to being a mock."""
    folder = tmp_path_factory.mktemp("made")
    with pytest.MonkeyPatch.context() as patch, loopback.Server() as server:
        patch.setenv("LOCAL_API_KEY", "sk-test-secret")
        patch.setattr(loopback, "MODEL", "reader")
        inspect_log(
            server,
            "tomi_extend",
            "simtom",
            OPTIONS,
            epochs=2,
            log_dir=str(folder / "inspect"),
            model_args={"api_key": "sk-test-secret"},
        )
        lm_eval_results(
            server,
            "tomi_extend_simtom",
            OPTIONS | {"seeds": 2},
            {"api_key": "sk-test-secret"},
            output=str(folder / "lm"),
        )
    for harness in ("inspect", "lm"):
        cli("leaderboard", "add", folder / harness, "--dir", folder / f"{harness}-board")
    return folder


def entry_of(made, harness="inspect"):
    [path] = (made / f"{harness}-board").rglob("*.json")
    return json.loads(path.read_text(encoding="utf-8"))


def saved(entry, path="entry.json"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(entry))
    return Path(path)


def test_both_harnesses_give_equal_entries_without_text_or_keys(made):
    ours, theirs = entry_of(made), entry_of(made, "lm")
    assert all(
        ours[key] == theirs[key]
        for key in ("metrics", "items", "cost", "benchmark", "method", "reader", "seeds")
    )
    assert 0 < ours["metrics"]["accuracy"] < 1
    assert not any(
        text in json.dumps([ours, theirs])
        for text in ("sk-test-secret", "entered", "Where", "127.0.0.1", "jar", 'tin"')
    )


def wrap(entry, method, version=1):
    options = {"method": method, "method_version": version}
    wrapper = registry.method_class("self_consistency")
    entry["method"].update(name=wrapper.name, version=wrapper.version, options=options)


def test_a_system_is_marked_inside_a_wrapper(made):
    entry = entry_of(made)
    wrap(entry, "ledger", registry.method_class("ledger").version)
    saved(entry, "board/entry.json")
    cli("leaderboard", "build", "--dir", "board")
    assert "(method=ledger) system" in tables_of("board")[0]


def test_a_default_that_is_spelt_out_earns_no_table_of_its_own(made):
    spelt = entry_of(made, "lm")
    spelt["benchmark"]["options"] |= {"shuffle": True, "stories": "2"}
    spelt["method"]["options"] |= {"share": True}
    for board, entry in (("plain", entry_of(made, "lm")), ("spelt", spelt)):
        saved(entry_of(made), f"{board}/first.json")
        saved(entry, f"{board}/second.json")
        cli("leaderboard", "build", "--dir", board)
    assert tables_of("spelt") == tables_of("plain")


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda e: e["metrics"].update(accuracy=0.99), "edited score: accuracy"),
        (lambda e: e["metrics"].update(accuracy_std=float("nan")), "edited score: accuracy_std"),
        (lambda e: e["metrics"].pop("false_belief"), "edited score: false_belief"),
        (lambda e: e["metrics"].update(brilliance=1), "edited score: brilliance"),
        (lambda e: e["items"][0].update(readings=[None, None]), "edited score"),
        (lambda e: e["items"][0].update(readings=[-1, 0]), "impossible reading"),
        (lambda e: e["items"].pop(), "missing items"),
        (lambda e: e["items"].append(e["items"][0]), "repeated items"),
        (lambda e: e["items"][0].update(id="new"), "unknown items"),
        (lambda e: e["items"][0]["readings"].pop(), "partial run"),
        (lambda e: e["items"][0].update(faults=["error", None]), "partial run"),
        (lambda e: e.update(seeds=[2, 5]), "picked seeds"),
        (lambda e: e["model"].update(name="mockllm/model"), "mock model"),
        (lambda e: e["benchmark"].update(origin="sample"), "sample data"),
        (lambda e: e["benchmark"]["options"].update(data="mine.jsonl"), "unpinned data"),
        (lambda e: e["benchmark"].update(data_sha256="0" * 64), "wrong data hash"),
        (lambda e: e["benchmark"].update(version=0), "other benchmark version"),
        (lambda e: e["method"].update(name="upper_bound_gold_perception"), "not a method"),
        (lambda e: e.update(reader=READER_VERSION + 1), "unknown reader version"),
        (lambda e: e.pop("reader"), "not an entry"),
        (lambda e: e.update(format=1), "not an entry"),
        (lambda e: e.update(format=99), "unknown format"),
        (lambda e: e.update(story="Once"), "not an entry"),
        (lambda e: e.update(note="\ud83d"), "not an entry"),
        (lambda e: e["cost"].update(input_tokens=10**400), "not an entry"),
        (lambda e: e["model"]["settings"].update(api_key="x"), "private detail"),
        (lambda e: e["model"].update(name="http://me:pw@host/v1"), "private detail"),
        (lambda e: e.update(served_as=["/home/me/ckpt/final"]), "private detail"),
        (lambda e: e.update(note="Served at 10.0.0.7."), "private detail"),
        (lambda e: e.update(note="At https://llm.example.org/v1"), "private detail"),
        (lambda e: e.update(note="With sk-abcdefghijk"), "private detail"),
        (lambda e: e["method"]["options"].update(auth_token="x"), "private detail"),
        (lambda e: e["metrics"].pop("accuracy_stderr"), "edited score: accuracy_stderr"),
        (lambda e: e["metrics"].pop("accuracy_std"), "edited score: accuracy_std"),
        (lambda e: e["metrics"].pop("unreadable_rate"), "edited score: unreadable_rate"),
        (lambda e: e["metrics"].pop("fallback_rate"), "edited score: fallback_rate"),
        (lambda e: e["method"]["options"].update(magic=True), "not a method: Unknown simtom"),
        (lambda e: wrap(e, "upper_bound_gold_perception"), "not a method"),
        (lambda e: wrap(e, "mine"), "not a method"),
        (lambda e: wrap(e, "cot", version=99), "unknown method version"),
        (lambda e: e.update(date="2099-99-99"), "not an entry"),
        (lambda e: e.update(date="2999-01-01"), "not an entry: its date"),
        (lambda e: e["model"].update(name=" "), "not an entry: its model has no name"),
        (lambda e: e["method"].update(name="mine"), "no code"),
        (lambda e: e["method"].update(name="mine", oracle=True), "not a method"),
    ],
)
def test_tampering_is_rejected_by_name(made, tamper, message):
    entry = entry_of(made)
    assert "verified" in cli("leaderboard", "verify", saved(entry))
    tamper(entry)
    with pytest.raises(TomTasksError, match=f"rejected, {message}"):
        cli("leaderboard", "verify", saved(entry))


@pytest.mark.parametrize("harness", ["inspect", "lm"])
def test_a_consistent_forgery_is_caught_by_the_log_alone(made, harness):
    entry = entry_of(made, harness)
    assert "replies included" in cli("leaderboard", "verify", saved(entry), "--log", made / harness)
    entry["items"][0]["readings"] = [None, None]
    entry["metrics"] = recompute(Entry.load(saved(entry)))
    assert "verified" in cli("leaderboard", "verify", saved(entry))
    with pytest.raises(TomTasksError, match="edited reading"):
        cli("leaderboard", "verify", "entry.json", "--log", made / harness)


@pytest.mark.parametrize(
    ("options", "limit", "honest", "message"),
    [
        (OPTIONS, 3, False, "partial run"),
        ({"data": "sample"}, None, False, "sample data"),
        (OPTIONS, None, True, "mock model"),
    ],
)
def test_add_refuses_what_is_no_result(server, monkeypatch, options, limit, honest, message):
    if not honest:
        monkeypatch.setattr(loopback, "MODEL", "reader")
    inspect_log(server, "tomi_extend", "vanilla", options, limit=limit)
    with pytest.raises(TomTasksError, match=message):
        cli("leaderboard", "add", "logs")
    assert not Path("leaderboards").exists()


def test_every_form_of_question_survives_an_entry(real_data, server, monkeypatch):
    monkeypatch.setattr(loopback, "MODEL", "reader")
    lm_eval_results(server, "fantom_timetom_lean", {"subset": True, "split": "mini"}, output="lm")
    [run] = load_runs([Path("lm")])
    metrics = make_entry(run).metrics
    assert metrics == pytest.approx({name: run.metrics[name] for name in metrics})
    assert {"all_star_choice", "info_list", "info_binary_f1"} <= metrics.keys()


def test_variants_never_share_a_ranking_and_stale_tables_are_noticed(made):
    plain, reworded = entry_of(made), entry_of(made)
    reworded["method"]["prompts"] = "abc"
    reworded["model"]["name"] = "<b>x|y</b>"
    saved(plain, "board/a.json")
    saved(entry_of(made, "lm"), "board/b.json")
    cli("leaderboard", "build", "--dir", "board")
    cli("leaderboard", "build", "--dir", "board", "--check")
    saved(reworded, "board/c.json")
    with pytest.raises(TomTasksError, match="out of date"):
        cli("leaderboard", "build", "--dir", "board", "--check")
    cli("leaderboard", "build", "--dir", "board")
    assert [
        text.count("--solver simtom") + text.count("--tasks") for text in tables_of("board")
    ] == [2, 1]
    assert "<b>x" not in Path("board/index.html").read_text(encoding="utf-8")


def twins_entry(made, model, solved, method="vanilla", pairs=40):
    """An entry that gets the first so many pairs right, and cannot be read on the rest."""
    benchmark = get_benchmark("tom_twins", level=1, pairs=pairs)
    data = benchmark.load()
    items = [
        EntryItem(id=i.id, readings=[i.problem.choices.index(i.answer) if n < 2 * solved else None])
        for n, i in enumerate(data.items)
    ]
    changes = {
        "model": ModelRecord(name=model),
        "benchmark": BenchmarkRecord.of(benchmark, data),
        "method": MethodRecord.of(get_method(method)),
        "seeds": [1],
        "items": items,
    }
    entry = Entry.load(saved(entry_of(made))).model_copy(update=changes)
    return entry.model_copy(update={"metrics": recompute(entry)})


def test_entries_tie_unless_a_paired_test_parts_them_and_the_words_say_which(made):
    [board], _ = arrange([twins_entry(made, *x) for x in (("a", 30), ("b", 28), ("c", 10))])
    assert [board.rank(each) for each in board.in_order] == [1, 1, 3]
    assert list(board.references) == ["guessing", "best shortcut"]
    assert words.about_models(board).endswith(
        "It is clearly ahead of c. These questions cannot tell it apart from b."
    )


def test_a_winner_must_beat_the_luck_of_being_picked_from_several(made):
    def board_of(*entries):
        [board], _ = arrange([twins_entry(made, *each) for each in entries])
        return board

    two = [("a", 20), ("a", 25, "cot")]
    assert "cot takes a from 50.0 to 62.5." in words.about_methods(board_of(*two))
    four = board_of(*two, ("a", 20, "simtom"), ("a", 20, "timetom"))
    assert words.about_methods(four).endswith("simply asking, allowing for the 3 that were tried.")
    two = [("a", 25), ("b", 20)]
    assert "clearly ahead of b" in words.about_models(board_of(*two))
    assert "cannot tell it apart from c or b" in words.about_models(board_of(*two, ("c", 22)))


def test_a_systems_gain_is_told_with_what_its_code_gets_alone(made):
    [board], _ = arrange([twins_entry(made, "a", 10), twins_entry(made, "a", 30, "ledger")])
    assert "from 25.0 to 75.0. Its code alone gets " in words.about_methods(board)


def test_no_lead_is_claimed_among_models_that_do_no_better_than_guessing(made):
    [board], _ = arrange([twins_entry(made, *x) for x in (("a", 9), ("b", 0))])
    assert words.about_models(board).endswith(
        "no better than guessing (25.0). No model scores more, so their order tells little."
    )


def test_no_score_is_shown_that_rests_on_a_handful_of_questions(made):
    [board], _ = arrange([twins_entry(made, "a", 5, pairs=10)])
    assert words.score(board.standings[0], board.metric) == "too few questions"
    [board], _ = arrange([twins_entry(made, "a", 5, pairs=20)])
    assert "Too few for twin accuracy, so ranked by accuracy." in words.size(board)


def test_the_manuals_tables_come_from_the_entries_and_a_stale_one_is_noticed(made):
    for method, solved in (("vanilla", 10), ("ledger", 30)):
        saved(
            twins_entry(made, "a", solved, method).model_dump(mode="json"),
            f"leaderboards/{method}.json",
        )
    Path("README.md").write_text("Mine.\n<!-- scores: summary -->\n<!-- /scores -->\n")
    cli("leaderboard", "build")
    text = Path("README.md").read_text(encoding="utf-8")
    assert "| 25.0 ± 13.6 | 75.0 ± 13.6 |" in text
    assert "ledger, no reader" in text
    Path("README.md").write_text(text.replace("75.0", "95.0"), encoding="utf-8")
    with pytest.raises(TomTasksError, match=r"README.md is out of date"):
        cli("leaderboard", "build", "--check")


def test_the_summary_of_methods_leaves_out_a_board_with_only_vanilla(made):
    for method, is_listed in (("vanilla", False), ("cot", True)):
        boards, _ = arrange([twins_entry(made, "a", 10, method)])
        assert bool(manual.summary(boards).rows) == is_listed


def test_an_entry_can_state_the_models_size_and_training(made):
    stated = ["--parameters", "1.7", "--trained-on", "ToMi,BigToM", "--dir", "board"]
    cli("leaderboard", "add", made / "lm", *stated)
    cli("leaderboard", "build", "--dir", "board")
    assert all(text in tables_of("board")[0] for text in ("1.7 billion", "ToMi, BigToM"))


def test_an_entry_of_an_older_benchmark_version_still_opens_but_apart(made, monkeypatch):
    shutil.copytree(made / "inspect-board", "board")
    monkeypatch.setattr(ToMiExtend, "version", ToMiExtend.version + 1)
    cli("leaderboard", "build", "--dir", "board")
    cli("leaderboard", "build", "--dir", "board", "--check")
    assert "not rechecked" in cli("leaderboard", "verify", "--dir", "board")
    [table] = tables_of("board")
    assert "made with" in table
    assert "benchmark version 1" in table


def tables_of(folder):
    """The text of each board in the views of methods and of outdated entries."""
    page = BeautifulSoup(Path(folder, "index.html").read_text(encoding="utf-8"), "html.parser")
    boards = page.select(":is([data-view=methods], [data-view=older]) .board:has(tbody)")
    return [" ".join(board.get_text(" ").split()) for board in boards]


def in_format_1(entry):
    return {key: value for key, value in entry.items() if key != "reader"} | {"format": 1}


def test_outdated_entries_stay_but_are_not_ranked(made, monkeypatch):
    simtom = registry.method_class("simtom")
    old_method, current = entry_of(made), entry_of(made)
    monkeypatch.setattr(simtom, "version", simtom.version + 1)
    current["method"]["version"] = simtom.version
    saved(current, "board/current.json")
    saved(old_method, "board/old-method.json")
    saved(in_format_1(current), "board/old-reader.json")
    cli("leaderboard", "build", "--dir", "board")
    cli("leaderboard", "build", "--dir", "board", "--check")
    ranked, unranked = tables_of("board")
    assert f"reply reader {READER_VERSION}" in ranked
    assert (ranked.count("reader simtom"), unranked.count("reader simtom")) == (1, 2)
    assert "rank" not in unranked
    said = cli("leaderboard", "verify", "--dir", "board")
    for reason in (f"simtom version {simtom.version - 1}", "reader version 1"):
        assert reason in unranked
        assert f"verified; outdated ({reason})" in said


def test_a_method_that_is_not_built_in_is_marked_with_its_code(made):
    entry = entry_of(made) | {
        "code": "https://example.org/me/mine",
        "note": "See https://example.org/a.",
    }
    entry["method"] |= {"name": "mine", "source": "0123456789abcdef"}
    entry["model"]["name"] = "org/Hammock-7B"
    saved(entry, "board/a.json")
    cli("leaderboard", "build", "--dir", "board")
    [page] = tables_of("board")
    assert all(text in page for text in ("not built in", "example.org/me/mine", "0123456789abcdef"))


def test_an_outdated_entry_is_still_checked(made):
    entry = in_format_1(entry_of(made))
    entry["metrics"]["accuracy"] = 0.99
    with pytest.raises(TomTasksError, match="edited score"):
        cli("leaderboard", "verify", saved(entry))


def test_a_log_of_an_older_reader_backs_its_entry_and_gives_a_current_one(
    made, server, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(loopback, "MODEL", "reader")
        patch.setattr("tom_tasks.results.grading.READER_VERSION", 1)
        patch.setattr("tom_tasks.results.grading.read_reply", lambda *_: None)
        inspect_log(server, "tomi_extend", "simtom", OPTIONS, epochs=2)
    [run] = load_runs([Path("logs")])
    old = saved(in_format_1(make_entry(run).model_dump(mode="json")))
    assert "logged readings included" in cli("leaderboard", "verify", old, "--log", "logs")
    with pytest.raises(TomTasksError, match="other run"):
        cli("leaderboard", "verify", old, "--log", made / "inspect")
    cli("leaderboard", "add", "logs", "--dir", "inspect-board")
    added = entry_of(Path())
    assert (added["reader"], added["items"]) == (READER_VERSION, entry_of(made)["items"])


def test_every_published_entry_opens_whole_under_its_own_name():
    folder = ROOT / "leaderboards" / "entries"
    for path in folder.rglob("*.json"):
        entry = Entry.load(path)
        assert (folder / entry.file_name, entry.to_text()) == (path, path.read_text("utf-8"))
