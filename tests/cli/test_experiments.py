"""`urnstat experiment`, and --effect, --control and --cells."""

import json
import re

import pytest

import urnstat as us
from urnstat._cli import run

OLD, NEW = {"orders": 40, "left": 360}, {"orders": 90, "left": 310}
EFFECT = us.two_sample_test(OLD, NEW).effect("orders", 0.999).to_dict()["ratio"]
FILES = {
    "rows": "arm,did\n"
    + "".join(f"{a},{o}\n" * n for a, c in (("old", OLD), ("new", NEW)) for o, n in c.items()),
    "totals": "arm,users,orders\nold,400,40\nnew,400,90\n",
    "daily": "day,arm,users,orders\n1,old,100,0\n2,old,300,40\n1,new,150,30\n2,new,250,60\n",
    "three": "arm,users,orders\n0,400,40\n1,400,90\n2,400,0\n",
    "none": "arm,users,orders\nold,400,0\nnew,400,0\n",
    "old": "did\n" + "1\n" * 40 + "0\n" * 360,
    "new": "did\n" + "1\n" * 90 + "0\n" * 310,
    "panel": "before,after\n" + "yes,no\n" * 10 + "no,yes\n" * 28 + "no,no\n" * 200,
    "changes": "before,after,n\nyes,no,10\nno,yes,28\nno,no,200\n",
    "rates": "arm,rate\nold,0.1\nnew,0.225\n",
    "few": "arm,users,orders\nold,400,1\nnew,400,2\n",
    "pages": "arm,pages\n" + "old,1\nnew,1\nold,2\nnew,2\n" * 30 + "new,500\n",
    "arms": "arm,did\n"
    + "".join(f"{a},yes\n" * n + f"{a},no\n" * 90 for a, n in zip("ABC", (9, 9, 40), strict=True)),
    "times": "ms\n" + "".join(f"{i * 1.37:.2f}\n" for i in range(300)),
}
TOTALS = "--arm arm --control old --users users --conversions orders"


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / f"{name}.csv").write_text(text)

    def call(arguments):
        status = run(arguments.split())
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments and status < 2 else out + err

    return call


@pytest.mark.parametrize(
    "arguments",
    [
        "experiment rows.csv --arm arm --control old --column did --effect orders",
        f"experiment totals.csv {TOTALS}",
        f"experiment daily.csv {TOTALS}",
        "compare old.csv new.csv --column did --effect 1",
        "independence rows.csv --column arm --column did --control old --effect orders",
    ],
)
def test_every_layout_gives_the_same_effect(command, arguments):
    status, answer = command(f"{arguments} --json")
    assert (status, (answer.get("effect") or answer["effects"][0])["ratio"]) == (1, EFFECT)
    assert command(arguments)[1].count("the ratio 2.25 (") == 1


def test_the_refusal_of_users_and_conversions_names_a_command_that_works(command):
    status, text = command("independence totals.csv --grid")
    remedy = re.search("`urnstat (.*?)`", text)[1]
    remedy = remedy.replace("FILE", "totals.csv").replace("NAME", "arm").replace("ARM", "old")
    assert (status, command(f"{remedy} --json")[1]["effect"]["ratio"]) == (2, EFFECT)


def test_several_arms_cells_and_every_look(command):
    _, answer = command(f"experiment three.csv {TOTALS.replace('old', '0')} --cells --json")
    assert [own["ratio"]["estimate"] for own in answer["effects"]] == pytest.approx([2.25, 0])
    assert [cell["observed"] for cell in answer["cells"]] == [360, 40, 310, 90, 400, 0]
    assert (
        command(f"experiment totals.csv {TOTALS} --anytime --json")[1]["effect"]["ratio"]["low"]
        < EFFECT["low"]
    )
    assert command(f"experiment none.csv {TOTALS} --json")[1]["effect"]["ratio"]["estimate"] is None
    _, text = command("test new.csv --column did --against 0=9,1=1 --effect 1 --cells")
    assert "the ratio 2.25 (" in text
    assert re.search(r"outcome +observed +expected +adjusted p\n +0 +310 +360 ", text)


@pytest.mark.parametrize(
    "source",
    [
        "totals.csv --column orders",
        "daily.csv --column orders",
        "few.csv --column orders",
        "rates.csv --column rate",
    ],
)
def test_totals_are_not_read_as_outcomes(command, source):
    status, text = command(f"experiment {source} --arm arm --control old")
    assert (status, "--users and --conversions" in text, "--no-count-column" in text) == (2, True, True)
    assert command(f"experiment {source} --arm arm --control old --no-count-column")[0] == 0


def test_totals_are_not_read_as_outcomes_with_their_users_as_counts(command):
    status, text = command(
        "experiment totals.csv --arm arm --control old --column orders --count-column users"
    )
    assert (status, "--users and --conversions" in text, "urnstat independence" in text) == (2, True, True)
    assert command("independence totals.csv --column arm --column orders --count-column users")[0] == 1


def test_numbers_that_repeat_are_outcomes_and_one_can_be_named(command):
    arguments = "experiment pages.csv --arm arm --control old --column pages"
    assert "name an outcome with --effect" in command(arguments)[1]
    assert command(f"{arguments} --effect 2 --json")[1]["effect"]["shares"] == [30 / 60, 30 / 61]


def test_several_arms_are_set_against_the_control_unasked(command):
    arguments = "experiment arms.csv --arm arm --control B --column did"
    assert command(f"{arguments} --json") == command(f"{arguments} --effect yes --json")
    assert "all 2 comparisons with group 'B' together" in command(arguments)[1]


@pytest.mark.parametrize("source", ["panel.csv", "changes.csv --count-column n"])
def test_pairs_get_mcnemar_s_test(command, source):
    _, answer = command(f"experiment {source} --paired --column before --column after --effect yes --json")
    assert (answer["pvalue"], answer["effect"]["ratio"]["estimate"]) == pytest.approx((0.0051, 2.8), rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("experiment totals.csv --arm arm --control old --users orders --conversions users", "only 90 in"),
        (f"experiment three.csv {TOTALS}", "'old' is not among the arms"),
        (f"experiment three.csv {TOTALS.replace('old', '0')} --anytime", "divide --alpha by 2"),
        ("experiment rows.csv --arm arm --column did", "--control A"),
        ("experiment rows.csv --arm arm --control old", "one --column"),
        ("experiment panel.csv --paired --column before", "two columns"),
        ("independence rows.csv --column arm --column did --effect orders", "with --control"),
        ("independence rows.csv --column arm --column did --control old", "--effect bought"),
        ("compare rows.csv rows.csv --effect orders", "Name one --column"),
        ("compare times.csv times.csv --effect 0", "--kind NAME=category"),
    ],
)
def test_a_refusal_names_the_remedy(command, arguments, message):
    status, text = command(arguments)
    assert status == 2
    assert message in text


def test_a_measurement_that_is_read_as_a_category_has_effects(command):
    _, answer = command("compare times.csv times.csv --kind ms=category --effect 0 --json")
    assert answer["effect"]["shares"] == [1 / 300] * 2
