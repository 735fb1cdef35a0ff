"""Against the paper's original code. reference/README.md gives the origin of the files."""

from pathlib import Path

import numpy as np
import pandas as pd

import tlcscore

FOLDER = Path(__file__).parent / "reference"
INPUTS = FOLDER / "expression.csv", FOLDER / "samples.csv"
OPTIONS = {"pairs": FOLDER / "expected.csv", "lags": "10:80:10"}
EXPECTED = pd.read_csv(FOLDER / "expected.csv")


def test_correlations():
    rho = tlcscore.lags(*INPUTS, **OPTIONS)["rho"].to_numpy().reshape(len(EXPECTED), -1)
    np.testing.assert_allclose(rho, EXPECTED.filter(like="rho_"), atol=1e-5, rtol=0)


def test_best_lags_and_p_values():
    scores = tlcscore.score(*INPUTS, **OPTIONS, null_pairs=FOLDER / "null_pairs.csv")
    assert scores["target"].tolist() == EXPECTED["target"].tolist()
    assert (scores["theta"] == EXPECTED["theta"]).mean() > 0.99
    assert scores["p_tlc"].corr(EXPECTED["p_tlc"], "spearman") > 0.99
    assert scores["p_matched"].equals(scores["p_tlc"])
