import re
import shutil
import subprocess

import pytest
import requests

from kgqa_dagster_tests.gene_sets.world import BREAKS, SET

MARKUP = "</textarea><script>document.title='run'</script><img src=x>"


@pytest.fixture
def url(world):
    with world.start("genes", "serve", "--port", "0", stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            process.terminate()


def test_only_the_pages_own_form_can_spend(url, server):
    token = re.search(r'name="token" value="(.*?)"', requests.get(url).text)[1]
    form = {"genes": " ".join(SET), "model": "main", "mode": "statistics", "token": token}
    rebound = url.replace("127.0.0.1", "other.example")
    for headers in [{}, {"Origin": "null"}, {"Origin": rebound}, {"Origin": rebound, "Host": rebound[7:]}]:
        assert requests.post(url, form, headers=headers).status_code == 403
    assert requests.get(url, headers={"Host": rebound[7:]}).status_code == 403
    assert requests.get(url, form).headers["X-Frame-Options"] == "DENY"
    for change, status in [({"token": ""}, 403), ({"mode": "x"}, 400), ({"model": "x"}, 400), ({"genes": " "}, 400)]:
        assert requests.post(url, form | change, headers={"Origin": url}).status_code == status
    assert not server.calls
    assert BREAKS in requests.post(url, form, headers={"Origin": url}).text
    assert len(server.calls) == 1


@pytest.mark.full
def test_the_page_in_a_browser(url, world, server):
    from playwright.sync_api import expect, sync_playwright

    server.respond = lambda call: call.completion(summary=MARKUP, terms=["DNA repair", "cell growth"])
    world.kgqa("genes", "summarize", *SET, "--html", world.root / "out.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.get_by_label("Human genes").fill("\n".join([*SET, "1-Mar", MARKUP]))
        page.get_by_label("Model").select_option("main")
        page.get_by_label("Mode", exact=True).select_option("narrative")
        page.get_by_role("button", name="Summarize").click()
        expect(page.get_by_role("row", name="DNA repair").first).to_contain_text("KG1, KG2, KG3, KG4, KG5")
        expect(page.get_by_role("row", name="cell growth")).to_contain_text("unsupported")
        expect(page.get_by_text("1-Mar (a date")).to_be_visible()
        expect(page.get_by_label("Mode", exact=True)).to_have_value("narrative")
        for address in (None, (world.root / "out.html").as_uri()):
            if address:
                page.goto(address)
            expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()
            expect(page.locator("svg circle")).to_be_visible()
            assert page.locator("script, img").count() == 0
