import shutil

import pytest
from lxml import html


def text(folder, section):
    page = html.parse(folder.root / "data/report.html")
    return " ".join(page.getroot().get_element_by_id(section).text_content().split())


def test_the_page_shows_scores_drops_conflicts_and_who_marked_their_own_work(finished):
    board = text(finished, "leaderboard")
    assert "main is a contestant and also wrote the questions, graded the questions and judged" in board
    assert "rival is a contestant" not in board
    assert "cannot be ranked" in board
    query = "SELECT avg(correct::INT) FROM verdicts WHERE model = 'rival' GROUP BY format"
    assert all(f"rival rival<b> {accuracy:.1%}" in board for (accuracy,) in finished.sql(query))
    assert "graded too low" in text(finished, "funnel")
    assert "They <i>disagree</i>. PMID" in text(finished, "conflicts")
    assert f"${finished.sql('SELECT sum(cost_usd) FROM spending')[0][0]:.4f} of" in text(finished, "cost")


def test_a_deleted_page_is_remade_once_and_planning_writes_nothing(done):
    page = done.root / "data/report.html"
    first = page.read_bytes()
    assert not done.plan()["steps"]
    for command in (["report", "--no-open"], ["run"]):
        page.unlink()
        assert [step["asset"] for step in done.plan()["steps"]] == ["report"]
        assert not page.exists()
        done.kgqa(*command)
        assert page.read_bytes() == first
        assert not done.plan()["steps"]


def test_report_opens_the_page_and_says_when_it_is_old_or_missing(done, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    done.edit_prompt("judge_answer", "Be strict.")
    assert "earlier run" in done.kgqa("report").stderr
    assert opened == [(done.root / "data/report.html").as_uri()]
    shutil.rmtree(done.root / "data")
    assert "no report yet" in done.kgqa("report", exit_code=1).output


def test_a_run_that_accepts_nothing_still_reports_why(folder, server):
    server.respond = lambda call: call.completion(biomarker_class="none") if call.name == "classify" else None
    folder.kgqa("run")
    assert "4 not a biomarker" in text(folder, "funnel")
    assert "no questions in this format" in text(folder, "leaderboard")


@pytest.mark.full
def test_in_a_browser_markup_stays_text_and_the_evidence_is_highlighted(finished):
    from playwright.sync_api import expect, sync_playwright

    query = "SELECT question, evidence, (SELECT count(*) FROM qa_dataset) FROM qa_dataset WHERE question LIKE '=%'"
    ((question, evidence, total),) = finished.sql(query)
    address = (finished.root / "data/report.html").as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for unguarded in (True, False):  # also without the content policy, to test the escaping itself
            page, events = browser.new_page(bypass_csp=unguarded), []
            page.on("request", lambda request, seen=events: seen.append(request.url))
            for kind in ("pageerror", "console", "dialog"):
                page.on(kind, lambda event, seen=events: seen.append(event))
            page.goto(address)
            expect(page.locator("#count")).to_contain_text(f"of {total} pairs")
            page.select_option("#relation", "indication")
            page.fill("#search", "kgq1x SUM")
            expect(page.locator("#count")).to_have_text("No pairs match.")
            page.select_option("#relation", "")
            expect(page.locator(".question")).to_have_text([question])

            page.click(".pair summary")
            expect(page.locator("mark")).to_have_text([sentence["text"] for sentence in evidence])
            expect(page.locator(".abstract")).to_contain_text("<script>document.title='hacked'</script>")
            expect(page.locator(".opened a")).to_have_attribute("href", "https://pubmed.ncbi.nlm.nih.gov/1001/")
            expect(page.locator(".opened")).to_contain_text("rival")
            assert (page.title(), events) == ("Biomarker Q/A report", [address])
