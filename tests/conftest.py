import pytest
from click.testing import CliRunner

import tlcscore
from tlcscore.cli import tlcscore as command_line


@pytest.fixture(scope="session")
def simulated():
    """The default simulation, which is also `sample_data/`. Tests must not change it."""
    return tlcscore.simulate()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `tlcscore ARGUMENTS...` in a temporary folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(command_line, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert "Please report this" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def sample_inputs(pytestconfig):
    """The arguments that name the matrix, the sheet and the TF list of `sample_data/`."""
    folder = pytestconfig.rootpath / "sample_data"
    return [
        folder / "expression.csv",
        "--samples",
        folder / "samples.csv",
        "--tfs",
        folder / "tfs.txt",
    ]
