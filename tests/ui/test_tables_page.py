"""Uploading a table, seeing what was read, and overruling it, in Chromium."""

import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.ui.browsing import AWKWARD, PHONE, button, choose, click, in_address, settle, upload_box


def sales():
    rng = np.random.default_rng(0)
    area = rng.uniform(20, 90, 60).round(1)
    table = pd.DataFrame(
        {
            "id": np.arange(1, 61),
            "sold": pd.date_range("2021-01-13", periods=60, freq="17D").strftime("%d.%m.%Y"),
            "town": rng.choice(["Malmö", "None"], 60),
            AWKWARD: np.where(np.arange(60) == 7, np.nan, area),
            "remark": [f"seen by the buyer on visit {n}" for n in range(60)],
            "price": (30 * area + rng.normal(0, 90, 60)).round(2),
        }
    )
    table.insert(5, "gross", (1.25 * table["price"]).round(2))
    return table


def send(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    settle(page)
    upload_box(page).set_input_files(file)


def column(page, name):
    """The cells of the column's line in the list of what was read."""
    line = page.locator(".plain-table tr", has=page.get_by_role("cell", name=name, exact=True))
    return line.locator("td")


def test_a_messy_file_is_shown_as_read_and_each_choice_can_be_overruled(page, stack, person):
    text = "Försäljning\n\n" + sales().to_csv(sep=";", decimal=",", na_rep="ask", index=False)
    page.goto(f"{stack.link}&page=start")
    send(page, "sales.csv", text.encode("cp1252"))
    stray = page.get_by_text(f"Line 11 of sales.csv has 'ask' in column '{AWKWARD}'")
    expect(stray).to_be_visible()
    click(page.get_by_text("How to read the file"))
    settle(page)
    page.get_by_role("combobox", name="Missing").fill("ask")
    # Enter takes what the list offers, so the list must be there.
    expect(page.get_by_role("option", name="ask")).to_be_visible()
    page.keyboard.press("Enter")
    expect(stray).to_have_count(0)
    expect(page.get_by_text("sales.csv: 60 rows, 7 columns")).to_be_visible()
    page.keyboard.press("Escape")

    expect(column(page, AWKWARD)).to_have_text([AWKWARD, "number", "1", "input"])
    expect(column(page, "town")).to_have_text(["town", "category", "0", "input"])
    for name, reason in {"id": "identifier", "sold": "date", "remark": "free text"}.items():
        expect(column(page, name).last).to_have_text(f"left out: {reason}")
    warning = page.get_by_text("Column 'gross' all but equals the target")
    expect(warning).to_be_visible()
    page.set_viewport_size(PHONE)
    main = page.get_by_test_id("stMain").element_handle()
    page.wait_for_function("(main) => main.scrollWidth <= main.clientWidth", arg=main)
    page.set_viewport_size({"width": 1200, "height": 900})

    click(page.get_by_role("button", name="Remove gross"))
    expect(warning).to_have_count(0)
    choose(page, "Inputs", "sold")
    expect(column(page, "sold").last).to_contain_text(
        re.compile(r"input, as sold_\w+_since_\w+ and any season")
    )
    click(button(page, "Start"))
    page.wait_for_url("**run=**")
    task = person.run(in_address(page, "run")).plan.task
    assert (task.target, list(task.inputs)) == ("price", ["town", AWKWARD, "sold"])


def test_a_workbook_offers_its_sheets_and_a_text_target_leads_to_an_explanation(page, stack):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        sales().to_excel(writer, sheet_name="All", index=False)
        sales()[:25].to_excel(writer, sheet_name="Early", index=False)
    page.goto(f"{stack.link}&page=start")
    send(page, "sales.xlsx", book.getvalue())
    expect(page.get_by_text("Sheet 'All' is read")).to_be_visible()
    choose(page, "Sheet", "Early")
    expect(page.get_by_text("sales.xlsx: 25 rows")).to_be_visible()

    click(page.get_by_role("button", name="Remove gross"))
    choose(page, "Target", "town")
    click(button(page, "Explain a model of it"))
    page.wait_for_url("**page=explain**")
    click(page.get_by_text("Choose the table and the model"))
    expect(page.get_by_text("Model to explain")).to_be_visible()
    expect(column(page, "town").last).to_have_text("target")
    expect(column(page, "price").last).to_have_text("input")
    expect(column(page, "gross").last).to_contain_text("left out")
