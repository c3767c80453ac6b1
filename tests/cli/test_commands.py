import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.stats

import urnstat as us
from urnstat._cli import run

FAIR = {str(face): 100 + face for face in range(1, 7)}
LOADED = FAIR | {"6": 300}


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


@pytest.fixture
def urnstat(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder of sample files. Gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    for name, counts in (("fair", FAIR), ("loaded", LOADED)):
        (tmp_path / f"{name}.txt").write_text("".join(f"{face}\n" * seen for face, seen in counts.items()))
    rows = [
        f"{die},{face},{seen}\n"
        for die, counts in (("a", FAIR), ("b", LOADED))
        for face, seen in counts.items()
    ]
    (tmp_path / "dice.csv").write_text("die,face,n\n" + "".join(rows))

    def call(line):
        status = run(line.split() if isinstance(line, str) else line)
        out, err = capsys.readouterr()
        as_json = "--json" in line and out
        return status, json.loads(out, parse_constant=refuse_constant) if as_json else out, err

    return call


def as_json(answer):
    return json.loads(json.dumps(answer.to_dict()))


def numbered(counts):
    return {int(face): seen for face, seen in counts.items()}


def test_the_status_follows_alpha(urnstat):
    assert urnstat("test fair.txt --uniform 1..6")[0] == 0
    assert urnstat("test loaded.txt --uniform 1..6 --alpha 1e-100")[0] == 0
    status, out, err = urnstat("test loaded.txt --uniform 1..6")
    assert (status, err) == (1, "")
    assert "outcome 6: 300 seen" in out
    assert out.endswith("Rejected at alpha = 0.001.\n")


def test_json_is_the_librarys_answer(urnstat):
    loaded = numbered(LOADED)
    expected = {
        "test loaded.txt --uniform 1..6 --statistic G --alpha 0.05": us.uniformity_test(
            loaded, range(1, 7), statistic="g"
        ),
        "test loaded.txt --against poisson(4) --alpha 0.05": us.identity_test(loaded, scipy.stats.poisson(4)),
        "plan --uniform 1e3 --epsilon 0.2 --delta 1e-3": us.plan(1000, epsilon=0.2, delta=1e-3),
        "worst-case --uniform 1..50 --samples 200 --epsilon 0.2": us.worst_case(50, 200, epsilon=0.2),
        "estimate fair.txt --support 1..6 --shape any": us.estimate(numbered(FAIR), range(1, 7), shape="any"),
    }
    for line, answer in expected.items():
        assert urnstat(f"{line} --json")[1] == as_json(answer)
    assert (
        urnstat("compare fair.txt loaded.txt --json")[1]["pvalue"]
        == us.two_sample_test(numbered(FAIR), loaded).pvalue
    )


@pytest.mark.parametrize(
    "null",
    [
        "--uniform 6,5,4,3,2,1",
        "--against 1=1,2=1,3=1,4=1,5=1,6=1",
        "--against 1=1/6,2=1/6,3=1/6,4=1/6,5=1/6,6=1/6",
        "--against randint(1,high=7)",
        "--against weights.csv",
        "--against 1=.1,2=.1,3=.1,4=.1,5=.1,6=.1 --normalize",
        "--against 1=2,2=2,3=2,4=2,5=2,6=1,7=1 --clip ..6",
    ],
)
def test_every_way_to_say_a_fair_die(urnstat, tmp_path, null):
    (tmp_path / "weights.csv").write_text("face;share\n" + "".join(f"{face};16,67%\n" for face in FAIR))
    expected = scipy.stats.chisquare(list(FAIR.values())).statistic
    assert urnstat(f"test fair.txt {null} --statistic pearson --json")[1]["statistic"] == pytest.approx(
        expected
    )


def test_an_impossible_outcome_is_strict_json(urnstat):
    status, result, _ = urnstat("test fair.txt --against 1=1,2=1,3=1,4=1,5=1,6=0 --json")
    assert (status, result["pvalue"]) == (1, 0)


@pytest.mark.parametrize(
    ("a", "b", "verdict"), [(5_020_000, 4_980_000, "within"), (53_000, 47_000, "beyond"), (6, 4, "undecided")]
)
def test_with_a_tolerance_only_beyond_is_a_rejection(urnstat, tmp_path, a, b, verdict):
    (tmp_path / "arms.csv").write_text(f"arm,n\nA,{a}\nB,{b}\n")
    line = "test arms.csv --count-column n --against A=1,B=1 --tolerance 0.01"
    status, out, _ = urnstat(line)
    assert status == (verdict == "beyond")
    assert f"tolerance 0.01: {verdict}" in out
    assert urnstat(f"{line} --json")[1]["verdict"] == verdict


def test_groups_share_alpha(urnstat):
    line = "test dice.csv --column face --count-column n --uniform 1..6 --by die"
    alone = us.uniformity_test(numbered(LOADED), range(1, 7)).pvalue
    assert urnstat(f"{line} --alpha {1.5 * alone}")[0] == 0
    assert urnstat(f"{line} --alpha {2.5 * alone}")[0] == 1
    assert urnstat(f"{line} --tolerance 0.05 --json")[1]["beyond"] == ["b"]


def test_tables_are_compared_on_the_columns_they_share(urnstat, tmp_path):
    (tmp_path / "a.csv").write_text("Size ,city,old,day\n" + "01,Oslo,x,1\n02,Lima,x,2\n" * 100)
    columns = {"city": ["Oslo"] * 200, "size": [1, 2] * 100, "new": [0] * 200, "day": [1, 2] * 100}
    pq.write_table(pa.table(columns), tmp_path / "b.parquet")
    status, table, _ = urnstat("compare a.csv b.parquet --json")
    assert (status, table["only_in_a"], table["only_in_b"]) == (1, ["old"], ["new"])
    assert urnstat("compare a.csv b.parquet")[1].splitlines()[2].startswith("city")
    assert urnstat("compare a.csv b.parquet --column size --column day")[0] == 0
    assert urnstat("compare a.csv b.parquet --column size --by day")[0] == 0
    status, _, err = urnstat("compare a.csv b.parquet --by day")
    assert status == 1
    assert "'old' is only in a.csv" in err


def test_missing_values_are_dropped_only_on_request(urnstat, tmp_path):
    (tmp_path / "a.csv").write_text("k,g\n1,x\n,x\n2,x\n,y\n")
    status, _, err = urnstat("test a.csv --column k --uniform 1..2")
    assert status == 2
    assert "--drop-missing" in err
    _, result, err = urnstat("test a.csv --column k --uniform 1..2 --drop-missing --json")
    assert result["samples"] == 2
    assert "left out 2 missing" in err
    assert urnstat("test a.csv --column k --uniform 1..2 --drop-missing --by g")[0] == 0
    assert urnstat("test a.csv --column k --against 1=1,2=1,=2 --json")[1]["samples"] == 4


def test_count(urnstat, tmp_path):
    (tmp_path / "a.csv").write_text("Title\nk,n\n\x1b[2J[b]$,1000\n,2\n東京,30\n", encoding="utf-8")
    assert urnstat("count a.csv --count-column n --json")[1] == {
        "counts": {"\x1b[2J[b]$": 1000, "東京": 30},
        "missing": 2,
    }
    _, out, err = urnstat("count a.csv --count-column n")
    assert out.splitlines() == [
        "outcome      count   share",
        "\\x1b[2J[b]$  1,000  96.90%",
        "東京            30   2.91%",
        "(missing)        2   0.19%",
        "1,032 samples, 3 distinct outcomes.",
    ]
    assert "past 'Title'" in err


@pytest.mark.parametrize("names", ["tv collisions", "tv,collisions", "tv --statistic collisions"])
def test_several_worst_cases(urnstat, names):
    cases = urnstat(f"worst-case --uniform 20 --statistic {names} --samples 30 --epsilon 0.3 --json")[1]
    assert cases == {
        n: as_json(us.worst_case(20, 30, epsilon=0.3, statistic=n)) for n in ("tv", "collisions")
    }


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("test loaded.txt --uniform 1..6 --plot a.png", b"\x89PNG"),
        ("estimate fair.txt --support 1..6 --shape any --plot a.SVG", b"<?xml"),
    ],
)
def test_pictures_are_saved(urnstat, tmp_path, line, start):
    assert urnstat(line)[2] == ""
    assert (tmp_path / line.split()[-1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("test nothing.txt --uniform 2", "nothing.txt: No such file"),
        ("test . --uniform 2", "folder"),
        ("test fair.txt", "exactly one of --uniform and --against"),
        ("test fair.txt --uniform 6", "1..6"),
        ("test fair.txt --uniform 6..1", "lower first"),
        ("test fair.txt --uniform 1,000", "one number or a list"),
        ("test fair.txt --uniform 9^999999999", "digits"),
        ("test fair.txt --uniform A,B,A", "listed twice"),
        ("test fair.txt --uniform 1..6 --alpha nan", "between 0 and 1"),
        ("test fair.txt --uniform 1..6 --statistic chi", "pearson"),
        ("test fair.txt --uniform 1..6 --plot a.doc", ".png or .svg"),
        ("test fair.txt --against weights.csv", "is not a file"),
        ("test fair.txt --against 1=0,5,2=0,5", "has no weight"),
        ("test fair.txt --against 1=0.5,2=0.3", "--normalize"),
        ("test fair.txt --against nrom(0,1)", "such as norm"),
        ("test fair.txt --against poisson(1+2)", "not a number"),
        ("test fair.txt --against binom(3)", "binom(n, p)"),
        ("test - --against -", "only once"),
        ("test dice.csv --uniform 1..6", "--column"),
        ("compare fair.txt dice.csv", "share no column"),
        ("count dice.csv --encoding klingon", "--encoding"),
        ("plan --uniform 10 --delta 0.1", "epsilon"),
        ("estimate fair.txt --support 1..6", "--shape"),
    ],
)
def test_bad_input_gives_2_and_the_cause(urnstat, line, message):
    status, out, err = urnstat(line)
    assert (status, out) == (2, "")
    assert message in err


def test_a_crash_is_no_rejection(urnstat, monkeypatch):
    monkeypatch.setattr("urnstat._hypothesis_tests.uniformity_test", lambda *_, **__: 1 / 0)
    status, _, err = urnstat("test fair.txt --uniform 1..6")
    assert (status, err) == (2, "urnstat: unexpected ZeroDivisionError: division by zero\n")


def test_help_and_version(urnstat):
    assert urnstat("--version")[1].startswith("urnstat 0.")
    for command in ("test", "compare", "plan", "worst-case", "estimate", "count"):
        status, out, _ = urnstat(f"{command} --help")
        assert status == 0
        assert f"  urnstat {command} " in out


def test_tables_of_counts_are_not_compared_as_samples(urnstat, tmp_path):
    (tmp_path / "a.csv").write_text("face,count\n1,10\n2,90\n")
    (tmp_path / "b.csv").write_text("face,count\n1,90\n2,10\n")
    status, _, err = urnstat("compare a.csv b.csv")
    assert (status, "--count-column count" in err, "--no-count-column" in err) == (2, True, True)
    assert urnstat("compare a.csv b.csv --count-column count")[0] == 1
    assert urnstat("compare a.csv b.csv --column face --column count")[0] == 0
    with pytest.raises(ValueError, match="count_column='count'"):
        us.compare_tables(tmp_path / "a.csv", tmp_path / "b.csv")


@pytest.mark.parametrize("name", ["flags.csv", "flags.parquet"])
@pytest.mark.parametrize("null", ["--uniform true,false", "--against TRUE=1,FALSE=1"])
def test_booleans_match_however_they_are_spelled(urnstat, tmp_path, name, null):
    (tmp_path / "flags.csv").write_text("ok\n" + "True\n" * 40)
    pq.write_table(pa.table({"ok": [True] * 40}), tmp_path / "flags.parquet")
    status, out, _ = urnstat(f"test {name} --column ok {null}")
    assert status == 1
    assert "outcome False: 0 seen" in out or "outcome True: 40 seen" in out


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("2026-01-01", "2026-01-02"), ("2026-01-01 00:00:00", "2026-01-02 00:00:00")),
        (("True", "False"), ("true", "false")),
    ],
)
def test_groups_match_however_their_names_are_spelled(urnstat, tmp_path, first, second):
    for name, groups in (("a.csv", first), ("b.csv", second)):
        (tmp_path / name).write_text("g,x\n" + "".join(f"{group},{x}\n" for group in groups for x in "uvwu"))
    status, output, _ = urnstat("compare a.csv b.csv --column x --by g --json")
    assert (status, len(output["results"])) == (0, 2)


def test_a_range_between_two_files_reads_as_numbers(urnstat, tmp_path):
    for name, values in (("a.txt", range(5, 100)), ("b.txt", range(1, 201))):
        (tmp_path / name).write_text("\n".join(map(str, values)))
    assert "values of 100 or more" in urnstat("compare a.txt b.txt")[1]
