import dataclasses
import json

import numpy as np
import pytest

from stackledger.readers.formats import delimited
from tests.readers.uploads import read, refusal

CLEAN = "subject,A,B\ns1,-1.5,-2.25\ns2,-0.5,-1234.5\n"
VALUES = [[-1.5, -2.25], [-0.5, -1234.5]]
SAVED_OTHERWISE = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'subject,A,B\ns1,"-1,5","-2,25"\ns2,"-0,5","-1234,5"\n',
    "bars": CLEAN.replace(",", "|"),
    "aligned by spaces": "subject    A        B\n     s1 -1.5    -2.25\n     s2 -0.5  -1234.5\n",
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "stray spaces": CLEAN.replace(",", " , "),
    "space before quotes": 'A, B, subject\n-1.5, -2.25, "s1"\n-0.5, -1234.5, "s2"\n',
    "space after quotes": CLEAN.replace("s1,", '"s1" ,'),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters on rows": "subject,A,B\ns1,-1.5,-2.25,\ns2,-0.5,-1234.5,\n",
    "trailing delimiter on the header": CLEAN.replace("B\n", "B,\n"),
    "leading delimiters": ",subject,A,B\n,s1,-1.5,-2.25\n,s2,-0.5,-1234.5\n",
    "title": "Scores of run 12,,\n,,\n" + CLEAN,
    "title with commas": "Scores, final, v2\n" + CLEAN,
    "preamble": "Study:,ABC\nSeed:,12\n\n" + CLEAN,
    "comments": "# by R, 2024, v1\n" + CLEAN.replace("s2", "# second, last\ns2"),
    "a page of comments": "#   thin = 1 (Default)\n" * 50 + CLEAN,
    "a comment with numbers": CLEAN.replace("s1", "# 1.1, 0.9\ns1"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n  \n",
    "footnote": CLEAN + "\nSource: the trial report\n",
    "totals": CLEAN + "Total,-2,-1236.75\n",
    "totals and means": CLEAN + "\nSum:,-2,-1236.8\nMean,-1,-618.375\n",
    "pasted folds": CLEAN.replace("s2", "subject,A,B\ns2"),
    "unicode minus": CLEAN.replace("-", "\u2212"),
    "thousands": CLEAN.replace("-1234.5", '"-1,234.5"'),
    "thousands by points": "subject;A;B\ns1;-1,5;-2,25\ns2;-0,5;-1.234,5\n",
    "thousands by spaces": "subject;A;B\ns1;-1,5;-2,25\ns2;-0,5;-1\u202f234,5\n",
    "exponents": "SUBJECT,A,B\ns1,-15E-1,-2.25e+00\ns2,-.5,-1.2345E3\n",
    "write.table": '"A" "B"\n"s1" -1.5 -2.25\n"s2" -0.5 -1234.5\n',
    "write.table with ids": "subject\tA\tB\n1\ts1\t-1.5\t-2.25\n2\ts2\t-0.5\t-1234.5\n",
    "named rows": ",A,B\ns1,-1.5,-2.25\ns2,-0.5,-1234.5\n",
    "savetxt": "# " + CLEAN,
}


@pytest.mark.parametrize("content", SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_a_file_saved_another_way_gives_the_same_matrix(content):
    table = read(content)
    assert (table.models, table.values.tolist()) == (("A", "B"), VALUES)
    assert table.ids["subjects"].to_list() == ["s1", "s2"]
    assert table.attributes == {}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("modèle", "Größe €", "é", "ñ_µ")),
        *((name, code) for name in ("模型", "модель", "é", "η²→µ") for code in ("utf-8", "utf-16")),
    ],
)
def test_names_survive_their_encoding(name, encoding):
    table = read(f"id,{name},B\n{name},-1.5,-2.5\n".encode(encoding))
    assert (table.models, table.ids["subjects"][0]) == ((name, "B"), name)
    assert table.report.files[0].encoding == encoding


def test_an_accent_far_down_a_windows_file_is_read():
    rows = "".join(f"s{row},-1.5\n" for row in range(10_000))
    assert read(f"id,A\n{rows}Zoë,-2.5\n".encode("cp1252")).ids["subjects"][-1] == "Zoë"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["is empty"]),
        ("id,A,B\n", ["no rows"]),
        ("id,A,B\n1,-1.5,-2.5\n2,-1.5\n", ["line 3", "2 cells", "'B'"]),
        ("id,A,g\n1,-1.5,a\n2,-1.5\n", ["line 3", "2 cells"]),
        ("id,A,B\n1,-1.5,-2.5\n2,-1.5,-2.5,-3.5\n", ["line 3", "4 cells"]),
        ("id,A\n1,-1,5\n2,-2,5\n", ["line 2", "decimal comma"]),
        ("id,A,B\n1,-1,5,-3,5\n2,-2,5,-1,5\n", ["line 2", "decimal comma"]),
        ("A,B\n-1.5,-2.5,-3.5\n", ["line 2", "3 cells"]),
        ("id,A,B\n1,-1.5,-2.5\n\n2,,-1.5\n", ["line 4", "'A'", "empty"]),
        ("A,B\n-1.5,-2.5\n-1.5,NA\n", ["line 3", "'B'", "missing"]),
        ("A,B\n-1.5,NaN\n-1.5,-2.5\n", ["line 2", "'B'", "missing"]),
        ('A\n-1.5\n""\n-2.5\n', ["line 3", "missing"]),
        ("A,B\n-1.5,NA\n-1.5,NA\n", ["'B'", "missing", "`ignore`"]),
        ("A,B\n-1.5,#NAME?\n-1.5,#NAME?\n", ["'B'", "not a number"]),
        ("A,B\n-1.5,-2.5\n-1.5,-2.o5\n", ["line 3", "'B'", "'-2.o5'", "`attributes`"]),
        ("A,B\n-1.5,tensor(-2.5)\n-1.5,np.float64(-0.5)\n", ["'B'", "not a number"]),
        ("A,B\n-1.5,-\n-2.5,-\n", ["'B'", "not a number"]),
        ('A,B\n"-1,234","-2,345"\n', ["line 2", "`decimal`"]),
        ("A,B\n0.5,12%\n0.25,15%\n", ["line 2", "'12%'"]),
        ("A;B\n-1,5;-2,5\n-1,5;-2.5\n", ["line 3", "`decimal`"]),
        ("id,A,A\n1,-1.5,-2.5\n", ["Columns 2 and 3", "duplicate", "'A'"]),
        ("id,ID,A\n1,1,-2.5\n", ["duplicate"]),
        ("id,A,\n1,-1.5,-2.5\n", ["Column 3", "no name"]),
        ("id,A\n1,-1.5\n,-2.5\n", ["line 3", "id is missing"]),
        ("id,A\n1,-1.5\nNA,-2.5\n", ["line 3", "id is missing"]),
        ("-1.5,-2.5\n-0.5,-3.5\n", ["no header", "`header_line`"]),
        ("s1,-1,-2\ns2,-3,-4\n", ["no header"]),
        ("id,A,B\n,nats,nats\n1,-1.5,-2.5\n", ["line 2", "'nats'"]),
        ('id,A\n"s1,-1.5\ns2,-2.5\n', ["line 2"]),
        ('A,g\n-1.5,"a\n-2.5,b\n', ["line 2", "quote mark"]),
        ('A,g\n-1.5,"a\n-2.5,b\n-3.5,"c\n', ["line 2", "quote mark"]),
        ('A,B\n-1.5,"-2.55', ["line 2", "quote mark"]),
        (CLEAN + "Total,-7,-9\n", ["line 4", "`footer_rows`"]),
        (CLEAN + ",-2,-1236.75\n", ["line 4", "`footer_rows`"]),
        ("A,B\n" + "-1.5,-2.5\n" * 6 + "-9,-15\n", ["line 8", "`footer_rows`"]),
        ("id,g\na,b\n", ["no column of scores"]),
        (b"\x1f\x8b\x08\x00", ["compressed"]),
    ],
)
def test_a_fault_is_named(content, words):
    message = refusal(content)
    assert [word for word in words if word not in message] == [], message


def test_a_mark_that_may_separate_thousands_needs_the_option():
    content = "y;A\n1.250;2.500\n3.750;1.125\n"
    assert "`decimal`" in refusal(content, scale="prediction")
    assert read(content, scale="prediction", decimal=",").y.tolist() == [1250, 3750]
    assert read(content, scale="prediction", decimal=".").y.tolist() == [1.25, 3.75]


def test_ids_with_points_do_not_decide_the_decimal_mark():
    table = read("id;A\n1.1;-1,500\n1.10;-2,250\n")
    assert (table.ids["subjects"].to_list(), table.values.tolist()) == (
        ["1.1", "1.10"],
        [[-1.5], [-2.25]],
    )


def test_one_column_of_decimal_commas_is_not_two_columns():
    assert read("A\n-1,5\n-2,25\n").values.tolist() == [[-1.5], [-2.25]]


def test_infinities_are_kept():
    assert read("A,B,C\n-Inf,inf,-Infinity\n").values.tolist() == [[-np.inf, np.inf, -np.inf]]


def test_options_settle_the_header_and_the_footer():
    bare = read("s1,-1.5\ns2,-2.5\n", header_line=0, models=("id", "A"))
    assert (bare.models, bare.ids["subjects"].to_list()) == (("A",), ["s1", "s2"])
    assert read("0.1,0.5\n-1.5,-2.5\n", header_line=1).models == ("0.1", "0.5")
    assert read(CLEAN + "Total,-7,-9\n", footer_rows=1).values.tolist() == VALUES
    assert read(CLEAN + "Total,-7,-9\n", footer_rows=0).ids["subjects"][-1] == "Total"


def test_a_short_example_may_end_in_the_sum_of_its_rows():
    assert len(read("A,B\n-1,-2\n-2,-1\n-3,-3\n").values) == 3


def test_an_id_that_starts_like_compressed_data_or_a_comment_is_an_id():
    assert read("id,A\nx^2,-1.5\n#7,-2.5\n").ids["subjects"].to_list() == ["x^2", "#7"]


@pytest.mark.parametrize("block_bytes", [1, 40, 10**6])
def test_lines_are_counted_across_blocks_gaps_and_quoted_breaks(monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    table = read('Title\nid,note,A\n1,a,-1.5\n\n2,"b\nc",-2.5\n3,5" d,-3.5\n4,,-4.5\n')
    assert table.attributes["note"].to_list() == ["a", "b\nc", '5" d', ""]
    assert [table.locate(row) for row in range(4)] == [
        f"line {line} of scores.csv" for line in (3, 5, 7, 8)
    ]


def test_one_odd_line_in_a_large_file_loses_nothing():
    rows = [f"{row},-{row}.5" for row in range(100_000)]
    table = read("\n".join(["id,A", *rows[:60_000], "", *rows[60_000:]]))
    assert np.array_equal(table.values[:, 0], -np.arange(100_000) - 0.5)
    assert table.locate(99_999) == "line 100002 of scores.csv"


def test_the_report_is_bounded_json_without_values():
    report = read("Title\n" + "\n" * 50 + CLEAN.replace(",", ";").replace(".", ",")).report
    file = report.files[0]
    assert (file.delimiter, file.decimal, file.header_line) == (";", ",", 52)
    assert (file.skipped_lines, file.n_skipped_lines) == (list(range(1, 21)), 51)
    assert "1234" not in json.dumps(dataclasses.asdict(report))


def test_an_open_quote_does_not_echo_the_values_after_it():
    assert "777" not in refusal('A,B\n-1.5,-2.5\n-1.5,"-2.5\n-7.777,-7.777\n')


def test_an_empty_margin_is_no_column_of_ids():
    table = read(",A,B\n,-1.5,-2.5\n")
    assert (table.models, table.ids.get("subjects")) == (("A", "B"), None)


def test_a_label_that_is_spelled_like_a_key_is_no_header():
    table = read("country,smoker,A\nID,y,-1.5\nNL,n,-2.5\n")
    assert (table.models, table.attributes["country"].to_list()) == (("A",), ["ID", "NL"])


def test_a_byte_order_mark_is_no_part_of_the_first_number():
    content = "-1.5,-2.5\n".encode("utf-8-sig")
    assert read(content, header_line=0, models=("A", "B")).values.tolist() == [[-1.5, -2.5]]


def test_commas_inside_names_are_no_delimiter():
    table = read("id\tmodel\tlpd\na\tARIMA(1,1,1)(0,1,1)\t-1.5\n")
    assert table.models == ("ARIMA(1,1,1)(0,1,1)",)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["-1,5", "-66.564", "-2,25"], None),
        (["-1.250", "-66.564", "-2.125"], None),
        (["-1.001,5", "-66.564", "-2,25"], [-1001.5, -66564, -2.25]),
        (["-987", "-66.564", "-2"], [-987, -66564, -2]),
    ],
)
def test_a_point_among_decimal_commas_groups_thousands_only_if_its_column_shows_it(
    column, expected
):
    content = "A;B\n" + "".join(f"-0,{at}5;{cell}\n" for at, cell in enumerate(column))
    if expected:
        assert read(content).values[:, 1].tolist() == expected
    else:
        assert "if the other mark separates thousands, set `decimal`" in refusal(content)
        assert read(content, decimal=",").values[1, 1] == -66564
