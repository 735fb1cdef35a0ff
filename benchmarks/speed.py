"""Whole processes against yardsticks from the same run. Usage: speed.py DATA_FOLDER"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
from processes import cost, seconds, write_study
from threadpoolctl import threadpool_limits

TFS, GENES, SAMPLES, LAGS = 1600, 20_000, 60, 9
SCORE = "tlcscore score --threads 2"
LEAP = """Rscript -e 'x <- as.matrix(read.csv("yeast.csv", row.names = 1))
    y <- LEAP::MAC_lags(x, max_lag_prop = 1/3)'"""


def row(work, measured, ratio, target, holds):
    print(f"| {work} | {measured} | {ratio} | {target}{'' if holds else ': missed'} |", flush=True)


def bare_products():
    """F: the genome job's nine float32 matrix products, on two threads."""
    random = np.random.default_rng(0)
    tfs, genes = (random.random((n, SAMPLES), np.float32) for n in (TFS, GENES))
    with threadpool_limits(2):
        return seconds(lambda: [(tfs @ genes.T).shape for _ in range(LAGS)])


def pyarrow_rows_a_second(folder, genome):
    """One pyarrow thread writes a sample of the genome job's rows as CSV."""
    cost(f"{SCORE} {genome} --null null.npz --shard 1/12 -o part.parquet", folder, 1)
    cost(f"{SCORE} {genome} --null null.npz --pairs part.parquet -o rows.parquet", folder, 1)
    rows = pyarrow.parquet.read_table(folder / "rows.parquet")
    return len(rows) / seconds(lambda: pyarrow.csv.write_csv(rows, folder / "out.csv"), 3)


def genome_jobs(folder):
    genome, bare = write_study(folder, GENES, TFS), bare_products()
    row("F", f"{bare:.2f} s", "", "", True)
    cost(f"tlcscore fit-null {genome} -o null.npz", folder, 1)
    top = cost(f"{SCORE} {genome} --null null.npz --top 10000 -o out.csv", folder, 5)
    ratio = top.seconds / bare
    row("Genome job, saved null, `--top 10000`", top, f"{ratio:.1f} F", "6 F", ratio <= 6)

    full = cost(f"{SCORE} {genome} -o out.parquet", folder)
    ratio = full.seconds / bare
    holds = ratio <= 22 and full.megabytes <= 500
    row("Genome job, fit and 32 M rows to Parquet", full, f"{ratio:.1f} F", "22 F, 500 MB", holds)

    text = cost(f"{SCORE} {genome} -o out.csv", folder, 2)
    ratio = TFS * (GENES - 1) / text.seconds / pyarrow_rows_a_second(folder, genome)
    row("The same to CSV", text, f"{ratio:.1f} × one pyarrow thread's rate", "1.6", ratio >= 1.6)

    tfs, genes = Path(genome.split()[-1]).read_text().split(), np.arange(GENES)
    drawn = np.random.default_rng(0).choice(TFS * GENES, 10**6, replace=False)
    targets = np.array([f"G{gene:05}" for gene in genes])[drawn % GENES]
    pairs = pd.DataFrame({"tf": np.array(tfs)[drawn // GENES], "target": targets})
    pairs.to_csv(folder / "pairs.csv", index=False)
    listed = cost(f"{SCORE} {genome} --null null.npz --pairs pairs.csv -o out.parquet", folder, 5)
    ratio = listed.seconds / top.seconds
    row("1 M scattered pairs, saved null", listed, f"{ratio:.2f} × `--top`", "1", ratio <= 1)

    tenfold = write_study(folder, GENES, 10 * TFS)
    ten = cost(f"{SCORE} {tenfold} --null null.npz --top 10000 -o out.csv", folder, 2)
    time, memory = ten.seconds / top.seconds, ten.megabytes / top.megabytes
    ratios, holds = f"{time:.1f} × time, {memory:.2f} × memory", time <= 11 and memory <= 1.3
    row("`--top` on ten times the pairs", ten, ratios, "11, 1.3", holds)


def against_leap(folder, data):
    """The same 17 lags, up to a third of the course. LEAP writes no file."""
    matrix = pd.read_csv(data / "yeast_kelliher2016/expression.tsv.gz", sep="\t", nrows=5000)
    matrix.to_csv(folder / "yeast.csv", index=False)
    inputs = f"yeast.csv --samples {data}/yeast_kelliher2016/samples.tsv --lags 0:80:5"
    probe = ["Rscript", "-e", "library(LEAP)"]
    installed = (
        shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode
    )
    leap = cost(LEAP, folder, 2) if installed else None
    row("LEAP's `MAC_lags` on 5,000 yeast genes, 17 lags", leap or "not installed", "", "", True)
    for work, options, target in [
        ("The same pairs, fit and `--top 10000`", "--top 10000 -o out.csv", 5),
        ("The same pairs, fit and 25 M rows to Parquet", "-o out.parquet", 0),
    ]:
        ours = cost(f"{SCORE} {inputs} {options}", folder)
        ratio = leap.seconds / ours.seconds if leap else np.nan
        row(work, ours, f"{ratio:.1f} × as fast as LEAP", target or "", not ratio < target)


def small_jobs(folder):
    numpy = cost("python -c 'import numpy'", repeats=15).seconds
    row("`import numpy`", f"{numpy:.2f} s", "", "", True)
    for work, command, most in [
        ("80 TFs × 1,960 genes", f"{SCORE} {write_study(folder, 1960, 80)} -o out.csv", 12),
        ("`tlcscore --help`", "tlcscore --help", 1.2),
    ]:
        taken = cost(command, folder, 9)
        ratio = taken.seconds / numpy
        row(work, taken, f"{ratio:.1f} × `import numpy`", most, ratio <= most)


def all_pairs(folder):
    inputs = write_study(folder, 60_000, 1).rsplit("--tfs")[0]
    taken = cost(f"{SCORE} {inputs} --top 10000 -o out.csv", folder, 1)
    row("All 3.6 G pairs of 60,000 genes, `--top`", taken, "", "1,000 MB", taken.megabytes < 1000)


if __name__ == "__main__":
    print("| Work | Measured | Ratio | Target |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        genome_jobs(Path(scratch))
        against_leap(Path(scratch), Path(sys.argv[1]).resolve())
        small_jobs(Path(scratch))
        all_pairs(Path(scratch))
