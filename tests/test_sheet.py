"""A sample sheet gives each sample its series and time, or is refused with the cause."""

import logging

import pytest

from tlcscore.errors import InputError
from tlcscore.files.expression import read_expression
from tlcscore.settings import Layout

TWO_SERIES = [("LPS", 0, 1), ("LPS", 60, 2), ("PIC", 0, 3), ("PIC", 60, 4)]
REPLICATES = [("series", 0, 1), ("series", 0, 3), ("series", 60, 2), ("series", 60, 4)]


@pytest.fixture
def read(tmp_path):
    """The (series, time, value) of each sample. The samples a to d hold the values 1 to 4."""

    def read(sheet, names="a,b,c,d", **options):
        (tmp_path / "matrix").write_text(f"gene,{names}\nJun,1,2,3,4\nFos,5,6,7,8\n")
        (tmp_path / "sheet").write_text(sheet.replace("|", "\n"), "utf-8")
        found = read_expression(tmp_path / "matrix", tmp_path / "sheet", Layout(**options))
        return sorted(zip(found.series, found.times, found.values[0], strict=True))

    return read


def grouped(by):
    return f"sample,time,{by}|a,0,LPS|b,60,LPS|c,0,PIC|d,60,PIC"


@pytest.mark.parametrize(
    "sheet",
    [
        grouped("series"),
        grouped("condition"),
        grouped("treatment"),
        grouped("Stimulus"),
        " Series ,TIME,Sample |PIC,1 hr,D|LPS,1.0 h,b |PIC,0min,c|LPS,0,a",
        "library,series,hours|a,LPS,0|b,LPS,1|c,PIC,0|d,PIC,1",
        "sample,id,series,Time (h)|w,a,LPS,0|x,b,LPS,1|y,c,PIC,0|z,d,PIC,1",
        "series\ttime_h|a\tLPS\t0|b\tLPS\t1|c\tPIC\t0|d\tPIC\t1",
        "sample,series,time,time_label|a,LPS,0,control|b,LPS,60,1 hour|c,PIC,0,0|d,PIC,60,1h",
        "sample,series,time,unit|a,LPS,0,s|b,LPS,1,h|c,PIC,0,h|d,PIC,60,min",
        "sample,series,time|a,LPS,T0|b,LPS,T60|c,PIC,day 0|d,PIC,hour 1",
        "geo_accession,treatment:ch1,time:ch1|a,LPS,0h|b,LPS,1h|c,PIC,0h|d,PIC,1h",
        grouped("genotype"),
        grouped("series") + "|a,0,LPS",
    ],
)
def test_sheets_of_two_series(read, sheet):
    assert read(sheet) == TWO_SERIES


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,time|a,0|b,60|c,0|d,60",
        "time|a,0|b,60|c,0|d,60",
        "condition,time|a,0|b,60|c,0|d,60",
        "sample,time,file|a,0,w|b,60,x|c,0,y|d,60,z",
        "sample,time,treatment|a,0,none|b,60,LPS|c,0,none|d,60,LPS",
        grouped("replicate"),
        grouped("batch"),
    ],
)
def test_sheets_of_replicates(read, sheet):
    assert read(sheet) == REPLICATES


def test_groups_that_are_averaged_are_pointed_out(read, caplog):
    with caplog.at_level(logging.INFO, "tlcscore"):
        read(grouped("replicate"))
        assert "as replicates" not in caplog.text
        read(grouped("batch"))
    assert "took samples that differ in 'batch' as replicates" in caplog.text


@pytest.mark.parametrize(
    "names",
    [
        "x/a/Aligned.out.bam,x/b/accepted_hits.bam,x/c.Aligned.out.bam,x/d_Aligned.out.bam",
        "a.markdup.sorted.bam,b_sorted.bam,c.CEL,d.cel.gz",
    ],
)
def test_samples_named_after_their_files(read, names):
    assert read(grouped("series"), names) == TWO_SERIES


def test_numbers_that_match_by_chance_do_not_name_the_samples(read):
    sheet = "order,library,time|1,4,60|2,3,0|3,2,60|4,1,0"
    with pytest.raises(InputError, match="'order' and 'library' could both name the samples"):
        read(sheet, "1,2,3,4")
    sheet = sheet.replace("library", "sample")
    assert read(sheet, "1,2,3,4") == REPLICATES
    with pytest.raises(InputError, match="lacks: '9'"):
        read(sheet.replace("4,1,0", "4,9,0"), "1,2,3,4")


def test_labels_that_count_up_are_times_only_with_a_unit(read):
    with pytest.raises(InputError, match=r"'T1' in column 'time' is not a clear time"):
        read("sample,time|a,T1|b,T2")
    assert [row[1] for row in read("sample,time|a,T1|b,T2", time_unit="h")] == [60, 120]


def test_a_sample_may_start_several_series(read):
    sheet = "sample,series,time|a,LPS,0|b,LPS,60|a,PIC,0|d,PIC,60"
    assert read(sheet) == [("LPS", 0, 1), ("LPS", 60, 2), ("PIC", 0, 1), ("PIC", 60, 4)]


def test_a_control_that_forms_its_own_series_is_pointed_out(read, caplog):
    with caplog.at_level(logging.INFO, "tlcscore"):
        read("sample,condition,time|a,control,0|b,LPS,30|c,LPS,60")
    assert "only one time point in series 'control'" in caplog.text


def test_a_unit_in_the_header_or_a_value_wins(read):
    assert read("sample,time|a,0|b,1|c,0|d,60min", time_unit="h") == REPLICATES
    assert read("sample,minutes|a,0|b,60|c,0|d,1h", time_unit="h") == REPLICATES


def test_time_columns_that_disagree_need_a_choice(read):
    sheet = "sample,time,hours|a,1,0|b,2,1|c,1,0|d,2,1"
    with pytest.raises(InputError, match=r"'time' and 'hours'.*--time-column"):
        read(sheet)
    assert read(sheet, time_column="Hours") == REPLICATES
    with pytest.raises(InputError, match="no column 'age'"):
        read(sheet, time_column="age")


def test_a_grouping_column_of_unknown_meaning_needs_a_choice(read):
    with pytest.raises(InputError, match=r"--series-column 'agent'.*--series-column 'none'"):
        read(grouped("agent"))
    assert read(grouped("agent"), series_column="agent") == TWO_SERIES
    assert read(grouped("agent"), series_column="none") == REPLICATES


def test_series_and_condition_need_a_choice_if_they_differ(read):
    sheet = "sample,time,series,condition|a,0,s,LPS|b,60,s,LPS|c,0,s,PIC|d,60,s,PIC"
    with pytest.raises(InputError, match="--series-column 'series,condition'"):
        read(sheet)
    assert {row[0] for row in read(sheet, series_column="series,condition")} == {"s_LPS", "s_PIC"}
    assert read(sheet.replace("s,LPS", "LPS,x").replace("s,PIC", "PIC,y")) == TWO_SERIES


def test_treatments_at_different_times_are_not_one_series(read):
    sheet = "sample,time,treatment|a,0,LPS|b,60,LPS|c,30,PIC|d,90,PIC"
    assert [row[0] for row in read(sheet)] == ["LPS", "LPS", "PIC", "PIC"]


REFUSED = {
    "no time column among 'sample', 'stage'.*--time-column": "sample,stage|a,1|b,2",
    "2 samples that .*matrix lacks: 'x', 'y'. It has .*'a'": "sample,time|a,0|x,1|y,2",
    "line 3: 'late' in column 'time' is not a clear time": "sample,time|a,0|b,late",
    "line 3: '1,440'": "sample\ttime|a\t0|b\t1,440",
    "line 3: '1.440'": "sample;time|a;0|b;1.440",
    "line 3: column 'series' is empty": "sample,series,time|a,LPS,0|b,,1|c,LPS,2",
    "'LPS', 'lps' in column 'series' are nearly": "sample,series,time|a,LPS,0|b,lps,1",
    "line 4: 'a' is listed twice": "sample,time|a,0|b,1|a,2",
    "each series in 'condition' has only one": "sample,condition,time|a,LPS_0,0|b,LPS_9,9",
    "differ in 'dose'": "sample,time,dose|a,0,0|b,10,1|c,10,10|d,10,100",
    "lists no samples": "sample,time",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_sheet_and_the_cause(read, message):
    with pytest.raises(InputError, match=f"sheet.*{message}"):
        read(REFUSED[message])


def test_the_prefix_that_r_adds_is_pointed_out(read):
    with pytest.raises(InputError, match=r"R has renamed '1-A' to 'X1\.A'.*X prefix"):
        read("sample,time|1-A,0|2-A,10", names="X1.A,X2.A,X3.A,X4.A")


def test_a_name_that_the_matrix_has_twice_is_refused(read):
    with pytest.raises(InputError, match="matrix has 2 samples named 'a'"):
        read("sample,time|a,0|b,10", names="a,b,a,d")
