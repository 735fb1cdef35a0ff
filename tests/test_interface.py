"""The commands and the functions are one design."""

import inspect
import typing
from collections import defaultdict
from pathlib import Path

import pytest

import tlcscore
from tlcscore.cli import COMMANDS
from tlcscore.cli import tlcscore as group

COMMAND_OF = {name: group.get_command(None, name) for name in COMMANDS}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(cli, name):
    example = cli(name, "--help").stdout.split("Example:")[1].split()
    assert example[:2] == ["tlcscore", name]
    assert COMMAND_OF[name].make_context(name, example[2:]).params


def test_an_option_has_one_type_and_default_everywhere():
    kinds = defaultdict(set)
    for name, command in COMMAND_OF.items():
        for option in command.params:
            own = option.name == "output" or (name, option.name) == ("report", "top")
            if not own and not option.required:
                kinds[option.name].add((option.type.name, repr(option.default)))
    assert len(kinds) > 40
    assert [name for name, found in kinds.items() if len(found) > 1] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_a_keyword_of_the_function(name):
    function = getattr(tlcscore, name.replace("-", "_"))
    parameters = dict(inspect.signature(function).parameters)
    (keywords,) = typing.get_args(parameters.pop("options").annotation)
    options = {option.name for option in COMMAND_OF[name].params} - {"quiet", "debug", "output"}
    assert options == {*parameters, *keywords.__annotations__} - {"output"}


def test_each_function_has_an_example():
    public = [getattr(tlcscore, name) for name in tlcscore.__all__]
    functions = list(filter(inspect.isfunction, public))
    assert len(functions) > len(COMMANDS)
    assert [f.__name__ for f in functions if ">>>" not in f.__doc__] == []


def test_the_sample_data_is_what_simulate_writes(cli, sample_inputs):
    cli("simulate", "-o", "made")
    for name in "expression.csv", "samples.csv", "tfs.txt", "network.csv":
        assert Path("made", name).read_text() == sample_inputs[0].with_name(name).read_text()
