"""The page on a narrow screen, in Chromium."""

import pytest

from tests.render.review.pages import PHONE, names

LOST = """() => [...document.querySelectorAll("table :is(tbody, tfoot) tr")]
    .filter((row) => row.checkVisibility())
    .flatMap((row) => [...row.cells])
    .filter((cell) => cell.innerHTML.trim())
    .filter((cell) => !cell.checkVisibility() || cell.getBoundingClientRect().right > innerWidth)
    .map((cell) => cell.outerHTML)"""


@pytest.mark.parametrize("width", [320, 390, 768])
def test_no_column_of_any_table_is_hidden_or_off_the_screen(example, visit, width):
    page = visit(example, viewport={"width": width, "height": 700})

    # Tables in a folded note are fitted once its `toggle` has been sent.
    page.evaluate(
        """() => Promise.all([...document.querySelectorAll(".note:not([open])")].map(
            (note) => new Promise((ontoggle) => Object.assign(note, { ontoggle, open: true }))))"""
    )
    page.locator("#nodes .opens").first.click()

    assert page.evaluate(LOST) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_each_value_keeps_its_heading_and_rows_still_sort(example, visit):
    page = visit(example, **PHONE)

    page.locator("#workloads").get_by_role("button", name="CPU, cores Requested").click()

    assert names(page, "workloads")[:2] == ["web", "catalog"]
    row = page.locator("#workloads tbody tr").first.locator("td")
    label = "(cell) => getComputedStyle(cell, '::before').content"
    assert [(row.nth(n).evaluate(label), row.nth(n).inner_text()) for n in (1, 2, 3)] == [
        ('"Owner"', "storefront"),
        ('"Pods"', "6"),
        ('"CPU, cores\\a Requested"', "9.00"),
    ]


def test_a_table_has_columns_again_on_a_wider_screen(example, visit):
    page = visit(example, **PHONE)
    assert page.locator("#workloads table.stacked").count() == 1

    page.set_viewport_size({"width": 1280, "height": 700})

    page.wait_for_selector("#workloads table:not(.stacked)")
    assert page.locator(".stacked").count() == 0


def test_no_figure_is_broken_over_two_lines(example, visit):
    broken = """(cells) => cells.filter((cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell.firstChild ?? cell);
        return text.getClientRects().length > 1;
    }).map((cell) => cell.textContent)"""

    figures = visit(example, **PHONE).locator(".stacked td.num:visible")

    assert figures.count() > 100
    assert figures.evaluate_all(broken) == []


def test_a_proposed_figure_stays_beside_todays_of_the_same_resource(example, visit):
    figures = visit(example, **PHONE).locator("#budget tbody tr").first.locator(".num")

    ends = figures.evaluate_all("(cells) => cells.map((c) => c.getBoundingClientRect().bottom)")

    cpu, proposed_cpu, memory, proposed_memory = ends
    assert cpu == proposed_cpu < memory == proposed_memory
