"""Pages of HTML, from results and from the command."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import urnstat as us
from urnstat._drift.report import change
from urnstat._report.plots.canvas import open_axes
from urnstat._results.building import with_details

MARKUP = '<img src=x>"</svg>&amp;{{7*7}} $x$ é'
TAGS = "html|head|meta|title|body|div|style|header|h[12]|p|a|b|br|span|section|ol|li|figure|figcaption"
TAGS += "|table|thead|tr|th|td|svg|rect|path|text"


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(re.sub("<style>.*?</style>", "", page, flags=re.S))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts += [text.strip()] if text.strip() else []


def checked(page):
    parsed = Parsed(page)
    assert all(re.fullmatch(TAGS, tag) for tag in parsed.tags)
    for name, value in parsed.attributes:
        assert name != "src"
        assert name != "href" or value.startswith("#")
        assert not re.search(r"\b(nan|inf)\b", value)
    return parsed


def tables():
    rng = np.random.default_rng(0)
    return [
        pd.DataFrame(
            {
                "price": rng.lognormal(shift, 1, 3000),
                MARKUP: rng.choice(
                    [MARKUP, "w" * 200, None], 3000, p=[0.2 + shift / 2, 0.7 - shift / 2, 0.1]
                ),
                "steady": rng.choice(["a", "b"], 3000),
                "order": [f"{week}-{number}" for number in range(3000)],
            }
        )
        for week, shift in ((1, 0), (2, 0.5))
    ]


@pytest.fixture(scope="module")
def drift():
    return us.compare_tables(*tables(), kinds={"order": "identifier"})


def test_a_table_has_its_verdict_first_and_a_picture_of_each_changed_column(drift):
    parsed = checked(drift.to_html())
    assert parsed.texts[1].startswith("Evidence of a difference, at level 0.05")
    assert parsed.tags.count("figure") == sum(p <= 0.05 for p in drift.adjusted_pvalues.values()) >= 2
    assert all(change(finding) in parsed.texts for finding in drift["price"].findings)
    assert re.search(r"values above [\d.]+: up from [\d.]+% to", parsed.text)
    assert "Values not tested: order." in parsed.text
    assert parsed.texts.count(MARKUP) == 3  # in the table, as a title, and in the picture


def test_a_tolerance_sets_the_verdict(drift):
    assert checked(drift.to_html(tolerance=0.9)).texts[1] == "Within tolerance 0.9."
    assert checked(drift.to_html(tolerance=0.01)).texts[1] == "Beyond tolerance 0.01."


def test_the_axis_of_dates_shows_dates():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(3000) % 300, "D")
    first, second = ({"born": days + pd.Timedelta(days=shift)} for shift in (0, 60))
    page = us.compare_tables(
        pd.DataFrame(first), pd.DataFrame(second), kinds={"born": "measurement"}
    ).to_html()
    assert len(re.findall(r"<text[^>]*>202[345]-\d\d-\d\d", page)) >= 2


def test_a_lost_column_raises_the_alarm():
    first = tables()[0]
    page = us.compare_tables(first, first.drop(columns="steady")).to_html()
    assert '<header class="u-alarm">' in page
    assert "steady lost" in checked(page).text


RESULTS = {
    "a die": lambda rng: us.uniformity_test(rng.integers(1, 6, 600), range(1, 7)),
    "nothing found": lambda rng: us.uniformity_test({1: 5, 2: 5}, [1, 2]),
    "one outcome": lambda rng: us.two_sample_test(["a"], ["a"]),
    "only missing": lambda rng: us.two_sample_test({None: 3}, {None: 4}),
    "impossible": lambda rng: us.identity_test({"a": 50, "b": 40, MARKUP: 1}, {"a": 0.5, "b": 0.5}),
    "words of 64 bits": lambda rng: us.uniformity_test(rng.integers(2**64, size=500, dtype="u8") | 1, 2**64),
    "a long tail": lambda rng: us.identity_test(rng.zipf(1.6, 2000), stats.zipf(1.5)),
    "real numbers": lambda rng: us.identity_test(rng.normal(0.3, 1, 500), stats.norm()),
    "many words": lambda rng: us.two_sample_test(
        *([f"{MARKUP}{n}" for n in rng.zipf(a, 900)] for a in (1.5, 2))
    ),
    "a family": lambda rng: us.family_test(rng.geometric(0.2, 300), "poisson"),
    "groups": lambda rng: us.independence_test([MARKUP] * 50 + ["b"] * 50, [MARKUP] * 45 + [None] * 55),
    "many groups": lambda rng: us.independence_test(*rng.integers(60, size=(2, 2000))),
    "each draw": lambda rng: us.per_draw_test(rng.integers(3, size=300), np.tile([0.6, 0.3, 0.1], (300, 1))),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_single_result_says_all_that_its_summary_does(name):
    result = RESULTS[name](np.random.default_rng(0))
    for page in result.to_html(), result._repr_html_():
        parsed = checked(page)
        assert parsed.tags.count("figure") == 1
        assert all(line.strip().rstrip(":") in parsed.text for line in str(result).splitlines())


def test_a_picture_with_no_chart_is_left_to_matplotlib_or_left_out(monkeypatch):
    pytest.importorskip("matplotlib")
    result = with_details(us.uniformity_test({1: 50, 2: 5}, [1, 2]), plot=lambda said, ax: open_axes(ax))
    assert b"<svg" in base64.b64decode(re.search('base64,(.*?)"', result.to_html())[1])
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "Strong evidence" in checked(result._repr_html_()).text


def test_bars_are_as_long_as_the_shares():
    page = us.two_sample_test({"a": 80, "b": 20}, {"a": 400, "b": 600}).to_html()
    assert re.findall(r'width="([\d.]+)%" height="12"', page) == ["100.0", "50.0", "25.0", "75.0"]


def test_the_command_writes_its_own_verdict_without_matplotlib(tmp_path):
    for name, table in zip(("old.csv", "new.csv"), tables(), strict=True):
        table.to_csv(tmp_path / name, index=False)
    (tmp_path / "goals.txt").write_text("0\n1\n2\n1\n" * 30)
    commands = [
        "compare old.csv new.csv --tolerance 0.05",
        "compare old.csv new.csv --column steady --max-ratio 2",
        "independence old.csv --column steady --column order",
        "test goals.txt --uniform 0..2 --tolerance 0.9",
        "test goals.txt --family poisson",
    ]
    program = f"""
import sys
sys.modules["matplotlib"] = None
from urnstat._cli import main
for number, command in enumerate({commands}):
    sys.argv[1:] = [*command.split(), "--html", f"{{number}}.html"]
    try:
        main()
    except SystemExit:
        print("=====")
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, encoding="utf-8")
    for number, printed in zip(range(len(commands)), run.stdout.split("=====\n"), strict=False):
        parsed = checked((tmp_path / f"{number}.html").read_text())
        assert " ".join(parsed.texts[1:]).startswith(printed.splitlines()[0])
        assert not re.search("Verdict at|ejected at alpha", parsed.text)
        assert " ".join(parsed.texts[1:]).count("proven beyond") <= 1
        assert "figure" in parsed.tags
    assert "Data: goals.txt." in parsed.texts


def test_a_page_cannot_overwrite_data(tmp_path):
    (data := tmp_path / "rolls.txt").write_text("1\n2\n")
    command = [sys.executable, "-m", "urnstat", "test", data, "--uniform", "1..2", "--html", data]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, data.read_text()) == (2, "1\n2\n")
    assert "must end in .html" in run.stderr


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_in_a_browser_it_fits_a_phone_and_styles_nothing_else(drift, tmp_path):
    frame = '<iframe style="width: 360px; height: 4000px; border: 0" srcdoc="{}"></iframe>'.format
    outside = "<h1>a</h1><p>b</p><table><tr><td>c</table><svg></svg>"
    pages = [drift.to_html(), outside, outside + drift._repr_html_()]
    script = """<script>onload = () => {
        const style = (frame, tag) => {
            const own = frame.getComputedStyle(frame.document.querySelector(tag));
            return [own.font, own.color, own.margin, own.padding, own.display, own.backgroundColor];
        };
        const styles = frame => ["body", "h1", "p", "table", "td", "svg"].map(tag => style(frame, tag));
        const width = frames[0].document.documentElement.scrollWidth;
        document.title = JSON.stringify([width, styles(frames[1]), styles(frames[2])]);
    }</script>"""
    (harness := tmp_path / "harness.html").write_text(
        "".join(frame(html.escape(page)) for page in pages) + script, encoding="utf-8"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", harness.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    width, alone, beside = json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))
    assert width == 360
    assert alone == beside
