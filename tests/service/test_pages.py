"""The pages, as someone with no terminal uses them."""

from cli.tables import read_csv, write_table

MARKUP = "<b>sig</b>  &amp;"


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_from_upload_to_report_and_predictions_on_a_phone(server, page, tmp_path):
    table = tmp_path / "my table.csv"
    labels = write_table(table, signal=MARKUP, rows=40)
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size({"width": 360, "height": 740})

    page.goto(str(server.base_url))
    page.get_by_label("Your table").set_input_files(table)
    assert fits(page)
    page.get_by_role("button", name="Upload").click()

    page.get_by_label("Target").first.select_option("y")
    page.get_by_label("Leave out noise2").check()
    page.get_by_text("More options").click()
    page.get_by_label("The estimate of the error").select_option("1x5")
    assert "my table.csv has 40 rows and 5 columns" in page.inner_text("main")
    assert "<b>sig</b>" in page.inner_text("table")
    assert fits(page)
    page.get_by_role("button", name="Start the search").click()

    page.get_by_text("The model beats the baseline").wait_for()
    shown = server.show(page.url.rpartition("/")[2])
    error = f"{shown['estimates']['error']['value']:.1%}"
    assert (shown["features"], page.inner_text(".figure")) == (2, error)
    assert fits(page)
    page.get_by_role("link", name="Read the report").click()
    page.locator("svg").first.wait_for()
    assert error in page.inner_text("body")
    page.go_back()

    page.get_by_label("A table with the same columns").set_input_files(table)
    page.get_by_role("button", name="Predict", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    rows = read_csv(download.value.path().read_text("utf-8-sig"))
    assert sum(row["prediction"] == y for row, y in zip(rows, labels, strict=True)) > 30
    assert fits(page)
    assert complaints == []


def test_a_run_can_be_watched_and_cancelled(server, page, table):
    run, _ = server.stall(table)
    page.goto(str(server.base_url))
    page.get_by_role("link", name=f"{run}. data.csv").first.click()
    page.get_by_text("1 of 4 searches done").wait_for()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("heading", name="Cancelled").wait_for()
    assert server.show(run)["status"] == "cancelled"


def test_a_form_on_another_site_cancels_nothing(server, page, table):
    run, _ = server.stall(table)
    action = server.base_url.join(f"/runs/{run}/cancel")
    page.set_content(f'<form method="post" action="{action}"><button>Go</button></form>')
    page.get_by_role("button").click()
    assert "Another site cannot use this server" in page.get_by_role("alert").inner_text()
    assert server.show(run)["status"] == "running"


def test_a_refusal_is_a_page_that_leads_back(server, table):
    choose = server.send_table("/tables", table).headers["Location"]
    headers = {"Accept": "text/html", "Referer": str(server.base_url.join(choose))}
    answer = server.post(choose, data={"target": "<i>"}, headers=headers)
    assert answer.status_code == 422
    assert "There is no column &#39;&lt;i&gt;&#39;" in answer.text
    assert f'href="{headers["Referer"]}"' in answer.text


def test_how_to_read_a_file_carries_from_the_upload_to_the_search(server, page, table, tmp_path):
    _, first, *rest = table.read_text().splitlines()
    cells = first.split(",")
    bare = tmp_path / "bare.csv"
    bare.write_text("\n".join([",".join([cells[0], "a&b", *cells[2:]]), *rest]))
    server.stall(table)  # so that the search need not run
    page.goto(str(server.base_url))
    page.get_by_label("Your table").set_input_files(bare)
    page.get_by_text("If the file is not read correctly").click()
    page.get_by_label("--no-header").check()
    page.get_by_label("--missing").fill("a&b")
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Target").first.select_option("5")
    page.get_by_role("button", name="Start the search").click()
    page.get_by_text("Waiting for its turn").wait_for()
    assert "60 rows, 3 features" in page.inner_text("main")


def test_old_drafts_give_way_to_new_ones(server, table):
    oldest, *_ = [server.send_table("/tables", table).headers["Location"] for _ in range(41)]
    assert "Upload it again" in server.get(oldest).json()["detail"]
    assert len(list(server.folder.glob("automl-uploads/drafts/*"))) == 40
