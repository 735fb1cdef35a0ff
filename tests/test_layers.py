"""Imports run one way through the layers."""

import ast
from pathlib import Path

import tlcscore

PACKAGE = Path(tlcscore.__file__).parent
HEIGHTS = {"method": 1, "analysis": 2, "files": 3, "plots": 3, "api": 4, "cli": 5}
HEIGHTS |= {"__init__": 4, "__main__": 6}  # The package's front is the API.


def imports(path):
    """The part of the package that each import of a module names."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [node.module]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for top, *below in (name.split(".") for name in names):
            if top == "tlcscore":
                yield below[0] if below else "__init__"


def test_no_import_runs_upward():
    edges = {
        (path.relative_to(PACKAGE).with_suffix(""), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in imports(path)
    }
    assert (Path("api/score"), "method") in edges
    assert not {
        (module, imported)
        for module, imported in edges
        if HEIGHTS.get(imported, 0) > HEIGHTS.get(module.parts[0], 0)
    }
