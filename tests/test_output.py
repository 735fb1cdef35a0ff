"""Tables as other programs read them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import tlcscore
from tlcscore.files.result import Result

AWKWARD = ["NA", "007", "1e5", "TNFα", "a,b", 'say "x"', "a\tb", "=1+1", "-x", "@y"]


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.csv.gz", "s.TSV.gz", "s.parquet"])
def test_each_format_holds_the_functions_table(cli, sample_inputs, simulated, name):
    cli("score", *sample_inputs, "-o", name)
    expected = tlcscore.score(simulated.expression, simulated.samples, tfs=simulated.tfs)
    assert " ".join(expected) == "tf target theta rho xi sigma p_tlc p_matched q_value"
    if name.endswith("parquet"):
        found = pd.read_parquet(name)
    else:
        separator = "," if "csv" in name else "\t"
        types = dict(expected.dtypes)
        found = pd.read_csv(name, sep=separator, dtype=types, engine="pyarrow")
    assert_frame_equal(found, expected, check_exact=True)


def test_text_is_the_same_when_whole_tables_are_formatted_once(simulated, tmp_path):
    options = {"lags": [30], "max_null_regulators": 10}  # More rows than a table has entries.
    inputs = simulated.expression, simulated.samples
    tlcscore.write_table(tlcscore.score.stream(*inputs, **options), tmp_path / "s.csv")
    expected = tlcscore.score(*inputs, **options)
    found = pd.read_csv(tmp_path / "s.csv", dtype=dict(expected.dtypes), engine="pyarrow")
    assert_frame_equal(found, expected, check_exact=True)


def test_standard_output_is_tsv(cli, sample_inputs):
    cli("lags", *sample_inputs, "--lags", "0,30", "-o", "lags.tsv")
    assert cli("lags", *sample_inputs, "--lags", "0,30").stdout == Path("lags.tsv").read_text()


def test_parquet_says_how_it_was_made(cli, sample_inputs):
    cli("score", *sample_inputs, "--prior-mean", "1h", "--top", 1, "-o", "s.parquet")
    provenance = json.loads(pq.read_metadata("s.parquet").metadata[b"tlcscore"])
    assert provenance["version"] == tlcscore.__version__
    assert provenance["settings"]["prior_mean"] == 60
    assert provenance["design"].startswith("6 series")


def test_ids_stay_text_and_are_read_back(tmp_path):
    values = np.random.default_rng(0).random((len(AWKWARD), 6))
    matrix = pd.DataFrame(values, AWKWARD, ["0", "10", "20", "30", "40", "50"])
    path = tmp_path / "lags.csv"
    tlcscore.write_table(tlcscore.lags.stream(matrix, lags=[0]), path)
    written = pd.read_csv(path, dtype=str, keep_default_na=False)["tf"].unique().tolist()
    assert written == [*AWKWARD[:-3], "'=1+1", "'-x", "'@y"]
    assert tlcscore.lags(matrix, lags=[0], pairs=path)["tf"].unique().tolist() == AWKWARD


def test_values_that_repeat_and_values_that_do_not_are_written_alike(tmp_path):
    distinct = np.random.default_rng(0).standard_normal(40_000)
    frame = pd.DataFrame({"a": distinct.round(1), "b": distinct})
    tlcscore.write_table(Result.of(dict(frame.items())), tmp_path / "t.csv")
    assert_frame_equal(pd.read_csv(tmp_path / "t.csv", engine="pyarrow"), frame)
