"""`urnstat independence` and `urnstat test --family`."""

import json
import re

import pytest

from urnstat._cli import run

TABLE = {"a": [5, 1, 0], "b": [1, 4, 2], "c": [0, 2, 5]}
CELLS = [(group, outcome, n) for group, row in TABLE.items() for outcome, n in zip("uvw", row, strict=True)]
GRID = "group,u,v,w\n" + "".join(f"{group},{a},{b},{c}\n" for group, (a, b, c) in TABLE.items())
COUNTED = "g,o,count\n" + "".join(f"{g},{o},{n}\n" for g, o, n in CELLS)
GOALS = "goals,games\n0,26\n1,16\n2,9\n3,5\n4,3\n5,1\n"


@pytest.fixture
def command(tmp_path, capsys):
    def call(name, text, arguments):
        (tmp_path / "data.csv").write_text(text)
        status = run([name, str(tmp_path / "data.csv"), *arguments.split()])
        return status, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("g,o\n" + "".join(f"{g},{o}\n" * n for g, o, n in CELLS), "--column g --column o"),
        (COUNTED, "--column g --column o --count-column count"),
        (GRID, "--grid"),
        (GRID.replace(",", ";"), "--grid"),
    ],
)
def test_rows_counts_and_grids_agree(command, text, arguments):
    status, output = command("independence", text, f"{arguments} --statistic probability --json --alpha 0.01")
    assert (status, json.loads(output)["pvalue"]) == (1, pytest.approx(0.00531977912))


@pytest.mark.parametrize("day", ["2026-05-{:02}", "{}"])
def test_a_change_in_a_file_is_placed(command, day):
    rows = [f"{day.format(i)},old,500\n{day.format(i)},new,{100 + 60 * (i > 10)}\n" for i in range(20, 0, -1)]
    status, output = command(
        "independence", "d,v,n\n" + "".join(rows), "--column d --column v --count-column n"
    )
    assert status == 1
    assert f"outcome 'new' in groups from {day.format(11)} on" in output


def test_a_family_is_read_from_counts(command):
    arguments = "--column goals --count-column games --family Poisson --statistic dispersion --json"
    status, output = command("test", GOALS, arguments)
    assert (status, json.loads(output)["pvalue"]) == (0, pytest.approx(0.0110938, rel=0.001))


@pytest.mark.parametrize(
    ("name", "text", "arguments", "message"),
    [
        ("independence", GRID + "Total,6,7,7\n", "--grid", "Total"),
        ("independence", GRID.replace("4", "-4"), "--grid", "-4"),
        ("independence", GRID.replace("4", "4.5"), "--grid", "4.5"),
        ("independence", GRID.replace("4", ""), "--grid", "nothing as its count"),
        ("independence", COUNTED, "--column g --column o", "--count-column"),
        ("independence", COUNTED, "--column g", "two different columns"),
        ("test", GOALS, "--column goals --count-column games --family binomial", "--trials 12"),
        ("test", GOALS, "--column goals --family poisson --uniform 6", "--uniform"),
        ("test", GOALS, "--column goals --family poisson --by games", "--by"),
    ],
)
def test_bad_input_is_named(command, name, text, arguments, message):
    status, output = command(name, text, arguments)
    assert status == 2
    assert message in output


UNLABELLED = "120,30,31\n20,60,58\n70,45,44\n"
ROWS_LABELLED = "a,120,30,31\nb,20,60,58\nc,70,45,44\n"


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (UNLABELLED, "", "no header|labels or counts"),
        (UNLABELLED, "--header", "first column"),
        (UNLABELLED, "--no-header", "first column"),
        ("5,1,0\n1,4,2\n2,2,5\n", "--header", "first column"),
        ("u,v,w\n" + UNLABELLED, "", "first column"),
        (",u,v,w\n" + ROWS_LABELLED + "abc,210,135,133\n", "", "last row looks like a total"),
        (ROWS_LABELLED, "", "first row.*--no-header"),
        ("arm,users,conversions\nA,1000,600\nB,1000,660\n", "", "'not conversions'.*--exclusive"),
        (",A,B\nBesucher,1000,1000\nKauf,600,660\n", "", "'Besucher' could include"),
    ],
)
def test_a_grid_with_two_readings_is_refused(command, text, arguments, message):
    status, output = command("independence", text, f"--grid {arguments}")
    assert status == 2
    assert re.search(message, " ".join(output.split()))


@pytest.mark.parametrize(
    ("text", "arguments", "samples"),
    [
        (",u,v,w\n" + ROWS_LABELLED, "", 478),
        (",v,w\n" + UNLABELLED, "", 268),
        (ROWS_LABELLED, "--no-header", 478),
        (",u,v,w\n" + ROWS_LABELLED + "abc,210,135,133\n", "--stray-rows skip", 478),
        (ROWS_LABELLED[1:], "", 297),
        ("year,1,2,3\n2020,5,1,0\n2022,1,4,2\n2024,0,2,5\n", "", 20),
        ("arm,not conversions,conversions\nA,400,600\nB,340,660\n", "", 2000),
        ("arm,users,conversions\nA,1000,600\nB,1000,660\n", "--exclusive", 3260),
    ],
)
def test_each_remedy_settles_a_grid(command, text, arguments, samples):
    _, output = command("independence", text, f"--grid --json {arguments}")
    assert json.JSONDecoder().raw_decode(output)[0]["samples"] == samples
