import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from foldstore.analysis.report.proteins import explained_shares
from foldstore.errors import FoldstoreError, UsageError

NAMES = ["<script>", "<script>alert(1)</script>", '"><img/src=x.png>']
LABELS = ["</svg><b>", r"$\x_{$", "_折叠"]
SWITCHES = [
    *("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-domain-reliability", "--no-first-run", "--no-pings", "--no-proxy-server"),
    *("--remote-debugging-pipe", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


@pytest.fixture
def browser(program, monkeypatch):
    """Chromium that can reach no host, and a driver that downloads and reports nothing."""
    monkeypatch.setenv("SE_OFFLINE", "true")
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    options.arguments.extend(SWITCHES)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


def sections(path):
    return re.findall(r"<h2[^>]*>(.*?)</h2>", path.read_text(encoding="utf-8"))


def plots(folder):
    return [re.sub(r"^\d+-", "", each.stem) for each in sorted(folder.iterdir())]


def test_the_page_is_silent_in_a_browser_and_names_stay_text(loaded, browser, tmp_path):
    table = loaded.members("old")[["sequence"]].reset_index()
    table.loc[: len(NAMES) - 1, "name"] = NAMES
    table.assign(**{"<i>kind": np.resize(LABELS, len(table))}).to_csv(
        tmp_path / "t.csv", index=False
    )
    loaded.load(tmp_path / "t.csv", dataset="</title><u>")
    loaded.compare("</title><u>", "<i>kind", ["aac", "ctdc"], model="lda")
    page = loaded.report(output=tmp_path / "report.html")
    browser.get_log("performance")
    browser.get(page.as_uri())

    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [each["params"] for each in events if each["method"] == "Network.requestWillBeSent"]
    own = {each["request"]["url"] for each in sent if each["documentURL"] == page.as_uri()}
    assert {url for url in own if not url.startswith("data:")} == {page.as_uri()}
    assert not browser.find_elements(By.CSS_SELECTOR, "script, img, i, u, svg b")
    assert browser.title == "</title><u>: <i>kind"
    text = browser.execute_script("return document.body.innerText")
    assert all(name in text for name in NAMES)
    drawn = browser.execute_script(
        "return [...document.querySelectorAll('svg text')].map(each => each.textContent)"
    )
    assert min(map(drawn.count, LABELS)) >= 6
    links = browser.find_elements(By.CSS_SELECTOR, "figure a[download]")
    assert len(links) == len(browser.find_elements(By.CSS_SELECTOR, "figure > svg")) == 8
    for link in links:
        saved = base64.b64decode(link.get_attribute("href").partition(",")[2])
        assert ElementTree.fromstring(saved).tag.endswith("svg")


def test_runs_on_a_number_and_on_other_folds(loaded, cli, tmp_path):
    run = loaded.evaluate("old", "melting", "aac", folds=3)
    loaded.evaluate("old", "melting", "ss_content", folds=4)
    loaded.evaluate("old", features="aac", model="lda")
    cli("report", "1,2", "--svg", "plots")
    assert sections(tmp_path / "report.html") == [
        *("Leaderboard", "Predicted against observed", "Features", "Proteins", "Split audit"),
        *("Provenance", "Each protein"),
    ]
    assert plots(tmp_path / "plots") == [
        *("run-2", "run-1", "map", "features", "distributions", "lengths", "labels", "ramachandran")
    ]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in (f"{run.rmse:.4g}", "aac_v1", "same proteins and folds"))


def test_a_dataset_without_runs_with_many_labels_or_with_none(loaded, files, tmp_path):
    loaded.load(files / "new" / "sequences.fa", dataset="old", split="test")
    page = loaded.report(target="family", output=tmp_path / "many.html")
    assert "Only the 16 commonest of 48 labels" in page.read_text(encoding="utf-8")
    assert "Split audit" in sections(page)
    (tmp_path / "one.fa").write_text(">one\nMKV\n")
    loaded.load(tmp_path / "one.fa", dataset="bare")
    page = loaded.report(dataset="bare", output=tmp_path / "bare.html")
    assert sections(page) == ["Features", "Proteins", "Provenance", "Each protein"]


def test_wrong_requests_write_nothing(loaded, tmp_path):
    with pytest.raises(FoldstoreError, match="no run '7'"):
        loaded.report(7, output=tmp_path / "report.html")
    with pytest.raises(UsageError, match=r"\.html"):
        loaded.report(output=loaded.store.path)
    assert [each.name for each in tmp_path.iterdir()] == ["test.duckdb"]


def test_a_feature_matters_by_the_share_that_labels_explain():
    values = pd.DataFrame({"apart": [1.0, 2, 3, 40], "mixed": [1.0, 4, 2, 3]})
    assert explained_shares(values, pd.Series([*"aabb"])).tolist() == pytest.approx([0.8, 0])
    numbers = pd.Series([0.5, 1.5, 2.5, 9])
    assert explained_shares(values, numbers).tolist() == pytest.approx([1, 0.16])
