"""The leaderboard's page in a browser, with the real entries."""

import re
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from drive import ROOT

PAGE = ROOT / "leaderboards" / "index.html"
pytestmark = pytest.mark.parametrize("width", [1280, 390])


def shown(page, key):
    return page.locator(".board tbody:visible").evaluate_all(
        f"all => all.map(x => x.dataset.{key})"
    )


def test_it_says_what_is_measured_and_what_was_found(visit, width):
    page = visit(PAGE, width)
    assert "language models" in page.inner_text("h1 + p")
    assert page.locator(".twins p").count() == 2
    twins, suite = page.locator("#findings li").all_inner_texts()[:2]
    assert re.match(r"On tom_twins.* scores .* guessing \(25\.0\)", twins)
    assert re.match(r"On tom_suite, .* scores .*(clearly ahead of|cannot tell it apart)", suite)
    for view in ("models", "methods"):
        page.click(f"nav [data-to={view}]")
        for board in page.locator(".board:visible").all():
            text = board.text_content()
            assert all(words in text for words in (" questions.", "Guessing:", "a paired test"))
            terms = board.locator("details dt").all_text_contents()
            assert board.locator("th[data-sort=value]").text_content() in terms
            assert set(board.locator(".tag").all_text_contents()) <= set(terms)
    titles = page.locator(".board:visible h3").all_text_contents()
    assert len(set(titles)) == len(titles) > 1
    title = page.locator("h3", has_text="fantom")
    fantom = page.locator(".board:visible", has=title).text_content()
    assert "Too few for ALL* choice" in fantom
    assert "too few questions" in fantom
    assert "(70% fell back)" in fantom


def test_a_method_stands_beside_its_paper_and_a_system_beside_its_control(visit, width):
    page = visit(PAGE, width)
    page.click("nav [data-to=methods]")
    page.select_option("#benchmark", "tomi")
    assert "+19.8 (Llama2-7b-chat" in page.locator("[data-method=timetom]:visible").inner_text()
    ledger = page.locator("[data-method=ledger]:visible").inner_text()
    assert all(text in ledger for text in ("system", "no reader: 49.2"))


def test_filters_sorting_and_the_open_entry_live_in_the_address(visit, width):
    page = visit(PAGE, width)
    page.click("nav [data-to=methods]")
    page.select_option("#benchmark", "tomi")
    assert set(shown(page, "benchmark")) == {"tomi"}
    page.select_option("#sort", "tokens")
    tokens = list(map(int, shown(page, "tokens")))
    assert tokens == sorted(tokens)
    assert len(tokens) > 3
    page.locator("[data-method=timetom]:visible .open").focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.ariaExpanded") == "true"
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    assert list(map(int, shown(page, "tokens"))) == tokens
    details = page.locator(".details:visible")
    wanted = ("lm_eval --tasks tomi_timetom", "200 questions", "2026-", "reply reader", "8 bits")
    assert all(text in details.inner_text() for text in wanted)
    page.select_option("#method", "cot")
    assert shown(page, "method") == ["cot"]
    page.go_back()
    assert len(shown(page, "method")) == len(tokens)
    page.click("nav [data-to=models]")
    assert page.locator("#nothing").is_visible()


def test_it_fits_in_the_dark_and_every_link_leads_to_a_file(visit, width):
    page = visit(PAGE, width, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 20, 26)"
    for view in ("models", "methods", "older"):
        page.click(f"nav [data-to={view}]")
        for first in page.locator(".open:visible").all()[:1]:
            first.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    links = page.evaluate("[...document.links].map(link => link.href)")
    assert [link for link in links if not Path(unquote(urlparse(link).path)).is_file()] == []
