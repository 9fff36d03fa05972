"""Reading a review's page."""

PHONE = {"viewport": {"width": 360, "height": 700}}


def names(page, table):
    return page.locator(f"#{table} tbody tr:visible td:first-child > b").all_inner_texts()


def cells(rows):
    return [
        [" ".join(t.split()) for t in row.locator("td").all_inner_texts()] for row in rows.all()
    ]
