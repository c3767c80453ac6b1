"""Count tables and references."""

import pytest
from file_helpers import read_counts

import urnstat as us
from urnstat._sources.files import DataFile


class TestCountTables:
    @pytest.mark.parametrize(
        "row",
        ["a,1200", 'a,"1,200"', "a;1.200", "a;1\u202f200", "a;1'200", "a,1200.0", "a,1.2e3", "a;1.200,00"],
    )
    def test_a_count_may_be_spelled_in_many_ways(self, save, row):
        text = "k,n\n{}\nb,3\nc,0\nb,4\n".replace(",", row[1]).format(row)
        assert read_counts(save(text), count_column="n") == {"a": 1200, "b": 7}

    @pytest.mark.parametrize("count", ["-1", "2.5", "1.200", "", "NaN", "inf", "12%", "about 3", "1e999"])
    def test_a_bad_count_is_named_with_its_line(self, save, count):
        with pytest.raises(ValueError, match=f"line 3 has '?{count or 'nothing'}'? as its count"):
            read_counts(save(f"k,n\na,1\nb,{count}\nc,2\n"), "k", "n")

    def test_a_count_with_two_readings_needs_the_decimal_mark(self, save):
        path = save("k;n\na;12.000\nb;3\n")
        with pytest.raises(ValueError, match=r"line 2 has '12.000'.*decimal=','"):
            read_counts(path, "k", "n")
        assert read_counts(path, "k", "n", decimal=",")["a"] == 12_000
        assert read_counts(path, "k", "n", decimal=".")["a"] == 12

    @pytest.mark.parametrize(
        ("rows", "line"),
        [
            ("a,3 b,4 Total,7", 4),
            ("TOTAL,7 a,3 b,4", 2),
            ("a,3 b,4 All,7", 4),
            ("a,3 b,4 ,7", 4),
            ("a,3 b,4 Total,", 4),
        ],
    )
    def test_a_total_is_named_and_can_be_skipped(self, save, rows, line):
        path = save("\n".join(["k,n", *rows.split()]))
        with pytest.raises(ValueError, match=f"line {line} looks like a total"):
            us.count(path, "k", count_column="n")
        assert read_counts(path, "k", "n", stray_rows="skip") == {"a": 3, "b": 4}

    def test_words_in_a_word_list_are_no_totals(self, save):
        counts = read_counts(save("word,n\nthe,90\nall,20\ntotal,3\nsum,2\nwhale,1\n"), "word", "n")
        assert counts.total == 116

    def test_counts_past_the_limit_are_refused(self, save):
        with pytest.raises(ValueError, match=r"more than 2\^53"):
            read_counts(save(f"k,n\na,{2**63}\nb,1\n"), "k", "n")


@pytest.mark.parametrize(
    "text",
    [
        "a,1\nb,3\n",
        "outcome,weight\na,0.25\nb,0.75\n",
        "Expected shares,\n,\noutcome,share\na,25%\nb,75 %\n",
        "outcome;p\na;0,25\nb;0,75\n",
        "a;0,25\nb;0,75\n",
        'a,"0,25"\nb,"0,75"\n',
        "a\t1.000,5\nb\t3.001,5\n",
        "a,1/4\n\nb,3/4\n",
        "a,2.5e-1\nb,.75\n",
        "weight,outcome\n1,a\n3,b\n",
        ",0\na,1\nb,3\n",
        ",k,w\n0,a,1\n1,b,3\n",
        "k,weight,remark\na,1,checked\nb,3,\n",
    ],
)
def test_a_reference_may_be_written_in_many_ways(save, text):
    assert us.total_variation(DataFile(save(text)).reference(), {"a": 0.25, "b": 0.75}) == pytest.approx(0)


def test_a_reference_finds_its_columns_by_name(save):
    path = save("row,face,seen,fair\n1,05,9,1\n2,06,7,3\n")
    assert us.total_variation(DataFile(path).reference("face", "fair"), {5: 1, 6: 3}) == 0
    assert us.total_variation(DataFile(save("p,face\n1,5\n3,6\n")).reference(), {5: 1, 6: 3}) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1\nb,3\nTotal,4\n", "line 3 looks like a total"),
        ("Total,100%\na,25%\nb,75%\n", "line 1 looks like a total"),
        ("a,1\nb,3\na,2\n", "line 3 gives 'a' a second weight"),
        ("a,1x\nb,3\nc,2\n", "line 1 has '1x' as its weight"),
        ("a,\nb,3\nc,2\n", "line 1 has nothing as its weight"),
        ("a,25%\nb,0.75\n", "line 2 has the weight '0.75' among percentages"),
        ("a,60%\nb,60%\n", "add up to 120%"),
        ("a,0.5\nb,0.3\n", "normalize"),
        ("a;1,250\nb;3\n", "decimal="),
        ("a,1\nb,0,5\nc,0,5\n", "above looks like data"),
        ("a\nb\n", "two columns"),
        ("k,w\n", "no rows"),
    ],
)
def test_a_bad_reference_is_refused_with_the_cause(save, text, message):
    with pytest.raises(ValueError, match=message):
        DataFile(save(text)).reference()


@pytest.mark.parametrize(
    "text",
    [
        "city,count\nOslo,5000\nLima,10\nRome,10\n",
        "N;city\n5 000;Oslo\n10;Lima\n10;Rome\n",
        "city,visitors\nOslo,5000\nLima,10\nRome,10\n",
        ",city,len\n0,Oslo,5000\n1,Lima,10\n2,Rome,10\n",
        "day,city,freq\n1,Oslo,5000\n1,Lima,10\n2,Oslo,9\n2,Lima,1\n",
    ],
)
def test_counts_are_not_taken_for_samples(save, text):
    with pytest.raises(ValueError, match=r"count_column='(\w+)'.*count_column=False") as refusal:
        us.count(save(text), "city")
    name = str(refusal.value).split("count_column='")[1].split("'")[0]
    assert us.count(save(text), "city", count_column=name).total == 5020
    assert us.count(save(text), "city", count_column=False).total == text.count("\n") - 1


@pytest.mark.parametrize(
    "text",
    [
        "id,city\n17,Oslo\n40,Lima\n95,Rome\n",
        "city,count\nOslo,5\nOslo,5\nRome,2\n",
        "order,city,count\n1,Oslo,5\n2,Oslo,4\n3,Rome,2\n",
        "city,price\nOslo,50.5\nLima,10\nRome,20\n",
    ],
)
def test_samples_are_not_taken_for_counts(save, text):
    assert us.count(save(text), "city").total == 3


@pytest.mark.parametrize("name", ["n", "seen"])
def test_a_reference_whose_weights_may_come_first_is_asked_about(save, name):
    file = DataFile(save(f"{name},face\n10,1\n20,2\n30,3\n"))
    with pytest.raises(ValueError, match=f"weight_column='{name}' or weight_column='face'"):
        file.reference()
    for reference in (file.reference("face"), file.reference(None, name)):
        assert us.total_variation(reference, {1: 1, 2: 2, 3: 3}) == pytest.approx(0)


def test_a_grid_gives_pairs_without_its_margins(save):
    path = save(",2023,2024,All\na,1,2,3\nb,0,4,4\nAll,1,6,7\n")
    with pytest.raises(ValueError, match="line 4 looks like a total"):
        DataFile(path).grid()
    assert DataFile(path, stray_rows="skip").grid() == {("a", "2023"): 1, ("a", "2024"): 2, ("b", "2024"): 4}


def test_pairs_of_columns(save):
    path = save("a,b,n\nx,p,2\nx,,3\nx,p,4\n")
    assert us.count(DataFile(path), ["a", "b"], count_column="n") == {("x", "p"): 6, ("x", None): 3}
    assert us.count(DataFile(path, drop_missing=True), ["a", "b"]) == {("x", "p"): 2}
