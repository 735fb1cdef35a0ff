"""The command line. It parses, calls and writes, and imports nothing heavy until a command runs."""

import os
import signal
import sys
from importlib import import_module

import click

from tlcscore.version import __version__

# In the order that `--help` lists them. Each is the `command` of the module of that name.
COMMANDS = [
    "score",
    "direct",
    "export",
    "evaluate",
    "regulons",
    "modules",
    "report",
    "plot",
    "lags",
    "prior",
    "fit-null",
    "merge",
    "simulate",
]


class Commands(click.Group):
    """Loads a command only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command


@click.group(
    "tlcscore",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n"
    "  tlcscore score expression.csv --samples samples.csv --tfs tfs.txt --top 20",
)
@click.version_option(__version__, prog_name="tlcscore")
def tlcscore() -> None:
    """Find gene regulators in expression time courses by time-lagged correlation."""


def main() -> None:
    """Run as a process of its own."""
    # The work has its own threads. BLAS would start a pool as it loads, and never use it.
    for library in "OPENBLAS", "MKL":
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # Leaving by an exception lets a temporary file be removed.
    for name in "SIGTERM", "SIGHUP", "SIGXCPU":
        if (stop := getattr(signal, name, None)) and signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    tlcscore(prog_name="tlcscore")
