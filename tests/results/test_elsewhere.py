"""Replies from other runners, and from people, become ordinary runs."""

import csv
import io
import json
import random
import sys
from pathlib import Path

import openpyxl
import pytest
from drive import ROOT, cli, write_lines
from processes import shell

from tom_tasks import TomTasksError, get_benchmark, get_method, load_results
from tom_tasks.results.compare import difference
from tom_tasks.results.replies import blind_id, read_lines
from tom_tasks.testing.offline import evaluate

SAMPLE = ("-T", "data=sample")
TWINS = ("tom_twins", "-T", "level=1", "-T", "pairs=30")
OURS = ROOT / "tests/stored/format-3/lm-eval"


def exported(*arguments):
    return [json.loads(line) for line in cli("items", *arguments).splitlines()]


def scored(benchmark, lines, *flags):
    path = write_lines("replies.jsonl", lines)
    return json.loads(cli("score", benchmark, path, *SAMPLE, "--json", *flags))


def perfect(line):
    answer = line["answer"]
    if line["choices"]:
        return "ABCDEFGHIJKLMNO"[line["choices"].index(answer)]
    return answer if isinstance(answer, str) else ", ".join(answer)


def test_missing_and_failed_replies_count_as_wrong():
    lines = [
        {"id": 0, "reply": "tool chest"},
        {"id": "1", "reply": "eh?"},
        {"id": "2", "reply": None},
    ]
    result = scored("tomi", lines)
    assert result["items"][:2] == [
        {"id": "0", "seed": 1, "reading": "tool_chest", "correct": True},
        {"id": "1", "seed": 1, "reading": None, "correct": False},
    ]
    rates = [result["metrics"][name] for name in ("accuracy", "missing_rate", "error_rate")]
    assert rates == [1 / 8, 5 / 8, 1 / 8]
    assert scored("tomi", lines, "--partial")["metrics"]["accuracy"] == 1 / 3


def test_a_models_blank_cell_stays_in_the_denominator():
    Path("replies.csv").write_text("ID;Reply\n0;tool chest\n1;\n")
    printed = cli("score", "tomi", "replies.csv", *SAMPLE, "--partial", "--json")
    assert json.loads(printed)["metrics"]["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"id": "99", "reply": "A"}], "line 1: tomi has no item '99'"),
        ([{"id": "0", "reply": "A"}] * 2, "line 2: a second reply"),
        ([{"id": "0"}], "line 1: reply: Field required"),
        ([{"reply": "A"}], "line 1: it names no item"),
        ([{"id": "0", "reply": "A", "choices": ["x", "y"]}], "choices are not those of item '0'"),
        ([{"story": "No.", "question": "Who?", "reply": "A"}], "no item with its story"),
        ([], "holds no replies"),
    ],
)
def test_what_cannot_be_placed_is_refused(lines, message):
    with pytest.raises(TomTasksError, match=message):
        scored("tomi", lines)


@pytest.mark.parametrize(
    "kept", [("id", "choices"), ("id", "prompt"), ("story", "question", "choices")]
)
def test_a_letter_is_read_against_the_options_on_its_own_line(kept):
    lines = exported("tombench", *SAMPLE, "--seed", "2")
    assert list(map(perfect, lines)) != list(map(perfect, exported("tombench", *SAMPLE)))
    replies = [{name: line[name] for name in kept} | {"reply": perfect(line)} for line in lines]
    assert scored("tombench", replies)["metrics"]["accuracy"] == 1


def test_options_may_have_their_letters_and_a_yes_or_no_question_may_have_options():
    lines = [line for line in exported("fantom", *SAMPLE) if line["form"] != "list"]
    for line in lines:
        line["choices"] = line["choices"][::-1] or ["no", "yes"]
        line["reply"] = perfect(line)
        line["choices"] = [f"{n}. {x.upper()}" for n, x in zip("AB", line["choices"], strict=True)]
    metrics = scored("fantom", lines, "--partial")["metrics"]
    assert (metrics["accuracy"], metrics["info_binary_f1"]) == (1, 1)


def test_a_text_that_fits_two_items_is_reported(caplog):
    row = {"story": "Ana naps.", "question": "Is Ana awake?", "answer": "no"}
    other = row | {"question": "Is Ana asleep?", "answer": "yes"}
    data = write_lines("mine.jsonl", [row | {"id": "a"}, row | {"id": "b"}, other | {"id": "c"}])
    path = write_lines("replies.jsonl", [x | {"reply": "yes"} for x in (row, other)])
    command = ("score", "custom", path, "-T", f"data={data}", "--partial")
    with pytest.raises(TomTasksError, match="line 1: it fits 2 items"):
        cli(*command)
    assert "1 items" in cli(*command, "--skip-unmatched").splitlines()
    assert "1 of 2 lines match no item, or two" in caplog.text


def test_the_exported_prompt_is_what_vanilla_sends():
    sent = []
    benchmark = get_benchmark("hitom", data="sample")
    evaluate(benchmark, get_method("vanilla"), lambda prompt: sent.append(prompt) or "A")
    assert sorted(line["prompt"] for line in exported("hitom", *SAMPLE)) == sorted(sent)


def test_a_scored_file_is_a_marked_run_that_compares_with_ours():
    lines, dice = exported("fantom", *SAMPLE), random.Random(0)
    for line in lines:
        dice.shuffle(line["choices"])
        line["reply"] = perfect(line) + " \ud83d"
    stated = ("--source", "Their paper", "--authors", "belief_choice=58.1", "--method", "CoT")
    scored("fantom", lines, "--name", "theirs", "--out", "out", *stated)
    [run] = load_results("out").runs
    assert (run.model.name, run.method.name, run.is_elsewhere) == ("theirs", "elsewhere_cot", True)
    assert run.metrics["accuracy"] == run.read_again().metrics["accuracy"] == 1
    assert list(load_results("out").items.choices) == [tuple(line["choices"]) for line in lines]
    [ours] = load_results(OURS).runs
    gap = difference(run, ours, "accuracy")
    assert (gap.value, gap.items) == (1 - ours.metrics["accuracy"], len(lines))
    report = cli("report", "out", "--format", "markdown")
    assert all(x in report for x in ("100.0†", "† It was made elsewhere", "58.1", "Their paper"))


def test_a_damaged_run_is_refused():
    scored("tomi", [{"id": 0, "reply": "A"}], "--out", "out")
    [path] = Path("out").iterdir()
    path.write_text(path.read_text().replace('"correct"', '"right"'))
    with pytest.raises(TomTasksError, match="is damaged"):
        load_results("out")


def test_a_sheet_shows_no_answer_and_keeps_twins_apart():
    cli("items", *TWINS, "--limit", "20", "--sheet", "sheet.csv")
    rows = list(csv.DictReader(io.StringIO(Path("sheet.csv").read_text("utf-8-sig"))))
    assert list(rows[0]) == ["id", "story", "question", "choices", "write", "reply", "rater"]
    items = {blind_id(i): i for i in get_benchmark("tom_twins", level=1, pairs=30).load().items}
    shown = [items[row["id"]] for row in rows]
    assert [x.cluster for x in shown[:10]] == [x.cluster for x in shown[10:]]
    assert len({x.id[-1] for x in shown[:10]}) == 2
    with pytest.raises(TomTasksError, match="may hold someone's answers"):
        cli("items", *TWINS, "--sheet", "sheet.csv")


def test_a_story_on_a_sheet_stays_text():
    data = write_lines("mine.jsonl", [{"story": "=1+1", "question": "Is it?", "answer": "no"}])
    cli("items", "custom", "-T", f"data={data}", "--sheet", "sheet.xlsx")
    cell = openpyxl.load_workbook("sheet.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_raters_have_a_mean_an_agreement_and_a_comparison_on_their_own_questions():
    cli("items", *TWINS, "--limit", "20", "--sheet", "sheet.xlsx", "--seed", "3")
    items = {blind_id(i): i for i in get_benchmark("tom_twins", level=1, pairs=30).load().items}
    for rater, wrong in (("ana", 0), ("ben", 0), ("cy", 6)):
        book = openpyxl.load_workbook("sheet.xlsx")
        for number, row in enumerate(book.active.iter_rows(min_row=2)):
            item = items[row[0].value]
            options = item.shown(3).choices
            row[5].value = "abcdef"[(options.index(item.answer) + (number < wrong)) % len(options)]
        book.save(f"{rater}.xlsx")
    cli("score", TWINS[0], "ana.xlsx", "ben.xlsx", *TWINS[1:], "--out", "out")
    cli("score", TWINS[0], "cy.xlsx", *TWINS[1:], "--out", "out")  # A rater may come later.
    [people] = load_results("out").runs
    assert people.raters == ("ana", "ben", "cy")
    # Of 60 pairs of answers, the 12 with one of cy's six mistakes differ.
    found = [people.metrics[name] for name in ("accuracy", "rater_agreement")]
    assert found == pytest.approx([54 / 60, 48 / 60])
    lines = [{"id": line["id"], "reply": perfect(line)} for line in exported(*TWINS)]
    cli("score", TWINS[0], write_lines("model.jsonl", lines), *TWINS[1:], "--out", "out")
    said = " ".join(cli("compare", "out").split())
    assert f"100.0† against {100 * people.metrics['twin_accuracy']:.1f}†" in said
    assert "on the 20 questions in both" in said
    assert "80.0†" in cli("report", "out").partition("Raters")[2]


@pytest.mark.parametrize(
    ("name", "folder", "which", "right", "asked"),
    [
        ("hitom", "API_responses", "MC", 343, 600),
        ("adv_csfb", "Adv-CSFB/results_log", "gpt-4", 414, 549),
        ("tactful_tom", "results/original", "gpt-4o-2024-08-06", 1739, 2775),
    ],
)
def test_a_published_run_has_as_many_right_as_by_its_authors_rule(
    real_data, name, folder, which, right, asked
):
    archive = real_data / f"published/{name}.tar.xz"
    if not archive.exists():
        pytest.skip("needs the authors' runs in published/ under TOM_TASKS_DATA")
    shell("tar", "xf", archive)
    lines = shell(sys.executable, ROOT / f"examples/published/{name}.py", folder, which)
    Path("replies.jsonl").write_text(lines)
    items = json.loads(cli("score", name, "replies.jsonl", "--partial", "--json"))["items"]
    assert (sum(item["correct"] for item in items), len(items)) == (right, asked)


def test_a_raters_name_is_one_however_it_is_typed():
    Path("sheet.csv").write_text("id,reply,rater\n0,A,Ana\n1,B,ana \n2,A,ANA.\n")
    assert {line.rater for line in read_lines(Path("sheet.csv"))} == {"ana"}
