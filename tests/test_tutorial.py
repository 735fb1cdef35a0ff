"""The tutorial's commands, as they stand in the page."""

import re
import shlex
from pathlib import Path

import networkx as nx
import pandas as pd


def test_the_tutorial_leads_from_a_matrix_to_the_true_network(cli, pytestconfig):
    page = (pytestconfig.rootpath / "docs/tutorial.md").read_text("utf-8").replace("\\\n", "")
    python = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "python":
            exec(code, python)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            assert program == "tlcscore"
            cli(*arguments)

    truth = pd.read_csv("study/network.csv")
    regulators = pd.read_csv("regulators.csv").tf.tolist()
    assert set(regulators) == set(truth.tf)
    assert python["regulators"].tf.tolist() == regulators
    edges = nx.read_graphml("network.graphml").edges
    assert len(edges) == 100
    assert len(edges & set(zip(truth.tf, truth.target, strict=True))) > 50
    assert Path("from_python.graphml").read_bytes() == Path("network.graphml").read_bytes()
    assert len(nx.read_graphml("modules.graphml").edges) >= truth.tf.nunique()
