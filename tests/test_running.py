"""Threads, shards and a Dask cluster give the same table."""

import os
import signal
import socket
import sys
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

import tlcscore
from tlcscore.method import cluster, pairs


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(pairs, "BLOCK_PAIRS", 3 * 4096)


@pytest.mark.parametrize(
    "command",
    [
        "fit-null -o out.npz",
        "lags -o out.csv.gz",
        "score -o out.parquet",
        "score --top 100 -o out.csv",
    ],
)
def test_threads_give_the_same_bytes(cli, sample_inputs, command):
    outputs = set()
    for threads in 1, 2, 5:
        cli(*command.split(), *sample_inputs, "--threads", threads)
        outputs.add(Path(command.split()[-1]).read_bytes())
    assert len(outputs) == 1


class TestShards:
    @pytest.fixture
    def shard(self, cli, sample_inputs):
        cli("fit-null", *sample_inputs, "-o", "null.npz")

        def run(number, total, *options):
            name = f"{number}of{total}{'x' * len(options)}.parquet"
            which = "--shard", f"{number}/{total}", "--null", "null.npz"
            cli("score", *sample_inputs, *which, *options, "-o", name)
            return name

        return run

    @pytest.mark.parametrize("total", [1, 3, 9])  # There are 7 blocks, so some parts are empty.
    def test_merge_gives_the_table_of_one_run(self, cli, sample_inputs, shard, total):
        parts = [shard(number, total) for number in range(total, 0, -1)]
        assert "q_value" not in pd.read_parquet(parts[0])
        for rows in [], ["--top", 30], ["--max-q", 0.2], ["--max-p", 0.01, "--top", 500]:
            whole = cli("score", *sample_inputs, "--null", "null.npz", *rows).stdout
            assert whole.count("\n") > 20
            assert cli("merge", *parts, *rows).stdout == whole

    def test_merge_refuses_what_is_not_one_whole_run(self, cli, shard):
        first, second = shard(1, 2), shard(2, 2)
        Path("cut.parquet").write_bytes(Path(second).read_bytes()[:-9])
        Path("pairs.csv").write_text("TF01,G001\nTF01,G002\n")
        for parts, cause in [
            ([first], "missing. Run score with --shard '2/2'"),
            ([first, first, second], "Part 1/2 is repeated"),
            ([first, shard(2, 3)], "another run"),
            ([first, shard(2, 2, "--prior-mean=30")], "differ in settings"),
            ([first, shard(2, 2, "--pairs", "pairs.csv")], "differ in pairs"),
            ([first, "cut.parquet"], "cut.parquet is cut short"),
        ]:
            assert cause in cli("merge", *parts, code=1).stderr


class TestDask:
    @pytest.fixture(scope="class")
    @staticmethod
    def local():
        ports = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}  # Any that are free.
        with LocalCluster(n_workers=2, threads_per_worker=1, **ports) as running:
            yield running

    def test_a_cluster_gives_the_same_bytes(self, cli, sample_inputs, local):
        for command in "score", "lags":
            there = cli(command, *sample_inputs, "--scheduler", local.scheduler_address).stdout
            assert there == cli(command, *sample_inputs).stdout

    def test_a_worker_may_be_killed(self, simulated, local, monkeypatch):
        inputs = simulated.expression, simulated.samples
        expected = tlcscore.score(*inputs, tfs=simulated.tfs)
        victims, in_order = [local.workers[0].pid], cluster.in_order

        def killing(*arguments):
            for done, result in enumerate(in_order(*arguments)):
                if done == 5 and victims:
                    os.kill(victims.pop(), signal.SIGKILL)
                yield result

        monkeypatch.setattr(cluster, "in_order", killing)
        found = tlcscore.score(*inputs, tfs=simulated.tfs, scheduler=local.scheduler_address)
        assert not victims
        assert_frame_equal(found, expected, check_exact=True)

    def test_no_scheduler_at_the_address(self, cli, sample_inputs, monkeypatch):
        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
            result = cli("score", *sample_inputs, "--scheduler", address, code=1)
        assert f"No Dask scheduler answers at {address}" in result.stderr

    def test_without_the_extra(self, cli, sample_inputs, monkeypatch):
        monkeypatch.delitem(sys.modules, cluster.__name__)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "[cluster]" in cli("score", *sample_inputs, "--scheduler", "x", code=2).stderr
