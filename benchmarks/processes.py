"""Time whole processes, and make seeded inputs for them."""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

TIMES = (0, 10, 20, 30, 45, 60, 80, 100, 120, 180, 240, 360)

# A child's peak memory starts at its parent's, so a small process starts the command.
_LAUNCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost(command, folder=None, repeats=3):
    """The quickest of some runs, from the start to the exit. Files `out.*` are removed."""
    words, costs = shlex.split(command), []
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCH, *words],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")
        seconds, peak = map(float, done.stderr.split()[-2:])
        costs.append(Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6))
        for output in Path(folder or ".").glob("out.*"):
            output.unlink()
    return min(costs)


def seconds(work, repeats=5):
    """The quickest of some calls."""
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return min(taken)


def write_study(folder, genes, tfs, series=5, times=TIMES):
    """Write random walks that share some trends. Returns the arguments that name the files."""
    random = np.random.default_rng(genes)
    walks = random.standard_normal((genes + 8, series, len(times))).cumsum(axis=2)
    walks = walks.reshape(genes + 8, -1) / len(times) ** 0.5
    values = walks[8:] + random.standard_normal((genes, 8)) @ walks[:8] / 3
    values = 8 + values * random.uniform(0.2, 1.5, (genes, 1))
    sheet = pd.DataFrame(
        [(f"s{s}_{time}min", f"s{s}", time) for s in range(series) for time in times],
        columns=["sample", "series", "time"],
    )
    ids = pd.Index([f"G{row:05}" for row in range(genes)], name="gene")
    stem = Path(folder) / f"{genes}x{len(sheet)}"
    pd.DataFrame(values.round(3), ids, sheet["sample"]).to_csv(f"{stem}.csv")
    sheet.to_csv(f"{stem}.samples.csv", index=False)
    Path(f"{stem}.{tfs}.txt").write_text("\n".join(ids[:: genes // tfs][:tfs]))
    return f"{stem}.csv --samples {stem}.samples.csv --tfs {stem}.{tfs}.txt"


def real_study(folder):
    """The arguments that name one of the public data sets."""
    folder = Path(folder).resolve()
    inputs = f"{folder}/expression.tsv.gz --samples {folder}/samples.tsv"
    if (folder / "tfs.txt").exists():
        return f"{inputs} --tfs {folder}/tfs.txt"
    return f"{inputs} --lags 0:200:50 --prior-mean 100"
