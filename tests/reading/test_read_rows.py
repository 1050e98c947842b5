"""Rows that are not cases are told by what they hold, and real cases stay."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mkl_core.reading.files import read_table


def shops(seed=0, rows=24):
    generator = np.random.default_rng(seed)
    names = ["".join(generator.choice(list("bdfgklnr"), 6)).capitalize() for _ in range(rows)]
    sales, staff = generator.normal(500, 90, rows).round(1), generator.integers(3, 40, rows)
    return pd.DataFrame({"shop": names, "sales": sales, "staff": staff, "open": generator.choice(["yes", "no"], rows)})


def text(frame, **how):
    return frame.to_csv(index=False, **how)


def summary(label, part, statistic):
    return f"{label},{statistic(part['sales']):.1f},{statistic(part['staff']):.1f},\n"


def test_rows_of_types_under_the_header_of_a_table_of_words():
    frame = pd.DataFrame(np.random.default_rng(0).choice(["north", "south"], (30, 3)), columns=["a", "b", "c"])
    table = read_table(("a,b,c\nd,d,d\n,,class\n" + text(frame, header=False)).encode())
    assert_frame_equal(table.frame, frame)
    assert "rows 2 and 3" in table.warnings[0]


@pytest.mark.parametrize("top", ["string,float,int,bool\n", ",EUR,people,\n", "Name of the shop,Sales,Staff,Open?\n"])
@pytest.mark.parametrize("bottom", ["", ",Key,Key,\n,1 = North,1 = yes,\n,2 = South,,\n", "Source: the tills,,,\n"])
def test_what_describes_the_columns_is_no_case(top, bottom):
    header, rows = text(shops()).split("\n", 1)
    assert_frame_equal(read_table(f"{header}\n{top}{rows}{bottom}".encode()).frame, shops())


@pytest.mark.parametrize(
    ("label", "statistic"), [("Subtotal", np.sum), ("Mittelwert", np.mean), ("North Total", np.sum)]
)
def test_each_blocks_summary_and_the_grand_total_go(label, statistic):
    frame = shops()
    blocks = [
        text(frame[at : at + 8], header=not at) + summary(label, frame[at : at + 8], statistic) for at in (0, 8, 16)
    ]
    table = read_table(("".join(blocks) + summary("Total", frame, np.sum)).encode())
    assert_frame_equal(table.frame, frame)
    assert "rows 10, 19, 28 and 29" in table.warnings[0]


@pytest.mark.parametrize("label", ["Toplam", "合計", ""])
def test_a_total_is_told_in_any_language(label):
    assert_frame_equal(read_table((text(shops()) + summary(label, shops(), np.sum)).encode()).frame, shops())


def test_a_shop_called_total_is_a_case():
    table = read_table((text(shops()) + "Total,512.3,11,yes\n").encode())
    assert len(table.frame) == 25
    assert "Kept row 26" in table.warnings[0]


@pytest.mark.parametrize("every_row", [False, True])
@pytest.mark.simulation
def test_no_real_case_is_lost_from_small_sorted_or_gappy_tables(every_row):
    for seed in range(60):
        generator = np.random.default_rng(seed)
        frame = shops(seed, generator.integers(3, 40))
        frame["grade"] = generator.choice(["average", "good", "very poor"], len(frame))
        frame = frame.iloc[:, generator.permutation(5)[: generator.integers(3, 6)]]
        frame = frame.sort_values(list(frame)) if seed % 2 else frame
        blank = (generator.random(frame.shape) < 0.15) & (np.arange(frame.shape[1]) > 0)
        content = text(frame.astype(object).mask(blank)).encode()
        assert len(read_table(content, header=True, skip_rows=0, every_row=every_row).frame) == len(frame), seed


def test_years_are_names_even_above_rows_that_only_rise():
    years = [str(year) for year in range(2005, 2017)]
    frame = pd.DataFrame(np.random.default_rng(0).random((9, 12)).cumsum(axis=1).round(3), columns=years)
    frame.insert(0, "Country", [f"Land {row}" for row in range(9)])
    assert_frame_equal(read_table(('"Source","Made up",\n\n' + text(frame)).encode()).frame, frame)


@pytest.mark.parametrize("transpose", [False, True])
def test_a_series_matrix_gives_samples_with_their_traits(transpose):
    lines = [
        '!Series_title\t"Synthetic"\n',
        '!Sample_title\t"a"\t"b"\t"c"',
        '!Sample_characteristics_ch1\t"tissue: tumour"\t"age: 73"\t"tissue: normal"',
        '!Sample_characteristics_ch1\t"age: 51"\t"tissue: normal"\t""',
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"',
        '"1_at"\t7.5\t8.5\t6.5\n"2_at"\t1.5\t2.5\t0.5\n!series_matrix_table_end',
    ]
    frame = read_table("\n".join(lines).encode(), transpose=transpose).frame
    assert list(frame) == ["ID_REF", "1_at", "2_at", "age", "tissue"]
    assert frame.iloc[1].tolist() == ["GSM2", 8.5, 2.5, 73, "normal"]


@pytest.mark.parametrize("label", ["Average", "Social media", "After 5 min", "Total hip", "Max", "N", "Total"])
@pytest.mark.simulation
def test_a_category_that_sounds_like_a_statistic_stays(label):
    for seed in range(25):
        generator = np.random.default_rng(seed)
        rows = generator.integers(12, 120)
        frame = pd.DataFrame(generator.integers(0, [2, 2, 5], (rows, 3)), columns=list("abc"))
        frame.insert(0, "kind", generator.permutation(np.resize([label, "Good", "Poor"], rows)))
        assert len(read_table(text(frame).encode()).frame) == rows, seed


def test_totals_with_rates_at_the_top_or_under_subtotals_of_another_name():
    frame = shops()
    header, rows = text(frame).split("\n", 1)
    total, with_rate = summary("Total", frame, np.sum), f"Total,{frame['sales'].sum():.1f},17.3,\n"
    blocks = [text(part, header=False) + summary("Ara toplam", part, np.sum) for part in (frame[:12], frame[12:])]
    footer = "".join(summary(name, frame, np.mean) for name in ("Mean", "Std. Deviation", "N"))
    for body in (total + rows, rows + with_rate, "".join(blocks) + total, rows + footer):
        assert_frame_equal(read_table(f"{header}\n{body}".encode()).frame, frame)


@pytest.mark.parametrize(
    "case", ["Blank control,ND,ND,maybe", "Lab (U.S.),<LOD,<LOD,", "West Bank and Gaza,,,", "Isle,..,..,"]
)
def test_an_odd_first_or_last_case_stays(case):
    header, rows = text(shops()).split("\n", 1)
    for body in (f"{case}\n{rows}", f"{rows}{case}\n"):
        assert len(read_table(f"{header}\n{body}".encode()).frame) == 25


def test_a_first_case_of_rare_labels_stays():
    assert len(read_table(("colour,size,y\ngreen,XL,c\n" + "red,S,a\nblue,M,b\n" * 9).encode()).frame) == 19
