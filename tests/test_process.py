"""The command as a process: signals, full disks, pipes and imports."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from tlcscore import parallel

COMMAND = [sys.executable, "-m", "tlcscore"]


@pytest.fixture
def long_job(sample_inputs):
    """Writes 20 million rows, unless it is stopped."""
    return [*COMMAND, "lags", *sample_inputs[:3], "--lags", "0:220:1", "--quiet"]


@pytest.fixture
def older(tmp_path):
    (path := tmp_path / "out.csv.gz").write_text("older")
    return path


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_leaves_the_older_output(long_job, older, stop):
    with subprocess.Popen(
        [*long_job, "-o", older],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        while job.poll() is None and not _has_begun(older.parent):
            time.sleep(0.01)
        job.send_signal(stop)
        assert job.stderr.read() == b""
    assert older.read_text() == "older"
    if stop != signal.SIGKILL:
        assert job.returncode == 128 + stop
        assert list(older.parent.iterdir()) == [older]


def _has_begun(folder):
    try:
        return any(path.stat().st_size for path in folder.glob(".*.tmp"))
    except FileNotFoundError:  # The probe of whether the folder can be written.
        return False


@pytest.mark.parametrize(
    ("command", "name"), [("score", "s.csv"), ("score", "s.parquet"), ("fit-null", "null.npz")]
)
def test_a_full_disk_leaves_the_older_output(sample_inputs, tmp_path, command, name):
    (older := tmp_path / name).write_text("older")
    done = subprocess.run(
        [*COMMAND, command, *sample_inputs, "--quiet", "-o", older],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot write {older}")
    assert done.stderr.count("\n") == 1
    assert older.read_text() == "older"
    assert list(tmp_path.iterdir()) == [older]


@pytest.mark.parametrize("output", [[], ["-o", "/dev/stdout"]])
def test_a_closed_pipe_is_silent(long_job, output):
    with subprocess.Popen(long_job + output, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"tf\ttarget\tlag\trho\tn\n"
        job.stdout.close()
        assert job.stderr.read() == b""
    assert job.returncode == 0


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in lines.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "click" in modules
    assert not modules & {"numpy", "pyarrow"}


def test_score_imports_only_what_it_needs(sample_inputs):
    modules = imported_by("score", *sample_inputs, "--top", "1")
    assert "numpy" in modules
    assert not modules & {"pandas", "matplotlib", "scipy.stats", "distributed"}


def test_threads_respect_the_schedulers_grant(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(parallel, "_CONTAINER_QUOTA", parallel.Path(os.devnull))
    monkeypatch.setattr(os, "environ", {})
    assert parallel.available_cpus() == 64
    os.environ["SLURM_CPUS_PER_TASK"] = "3"
    assert parallel.available_cpus() == 3
