"""First rows that may be a header or data."""

import pytest

import urnstat as us


@pytest.mark.parametrize("name", ["tosses.txt", "heads.txt", "heads.csv"])
@pytest.mark.parametrize("first", ["heads", "face"])
def test_a_first_value_as_common_as_the_others_is_no_header(save, name, first):
    assert us.count(save(f"{first}\ntails\n" * 6, name)) == {first: 6, "tails": 6}


def test_a_word_above_distinct_words_may_be_a_header(save):
    words = ["a" * length for length in range(1, 21)]
    path = save("\n".join(["surname", *words]))
    with pytest.raises(ValueError, match="column='surname'"):
        us.count(path)
    assert us.count(path, "surname").total == 20
    assert us.count(path, header=False).total == 21


def test_a_row_like_those_below_is_no_header(save):
    path = save("Oslo,3\nLima,4\nOslo,5\n")
    with pytest.raises(ValueError, match=r"line 1 holds values like those below.*header=False"):
        us.compare_tables(path, path)
    assert us.count(path, "1", header=False) == {"Oslo": 2, "Lima": 1}


def test_data_below_a_blank_line_are_no_header(save):
    path = save("city,size\n\nOslo,unknown\nLima,3\nOslo,4\n")
    assert list(us.compare_tables(path, path)) == ["city", "size"]
