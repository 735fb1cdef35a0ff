"""GraphML, as Cytoscape reads it: keys first, and every node before the edges that name it."""

import re
from collections.abc import Iterator
from typing import BinaryIO
from xml.sax.saxutils import quoteattr

import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.errors import InputError

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INTERACTIONS = {1: "activates", -1: "represses", 0: "unsigned"}


def write_graphml(edges: pa.Table, target_kind: str, file: BinaryIO) -> None:
    """Write edges with the columns `source`, `target`, `sign` and any other numbers.

    A node's `kind` is "tf" if it is a source, and otherwise `target_kind`.
    """
    sources, targets = (pc.unique(edges[side]).to_pylist() for side in ("source", "target"))
    kinds = dict.fromkeys(targets, target_kind) | dict.fromkeys(sources, "tf")
    if unfit := next(filter(_NOT_IN_XML.search, kinds), None):
        raise InputError(f"The id {unfit!r} has a character that XML forbids. Rename it.")
    file.writelines(line.encode() for line in _lines(edges, kinds))


def _lines(edges: pa.Table, kinds: dict[str, str]) -> Iterator[str]:
    names = edges.column_names[2:]
    keys = [("node", "kind", "string"), ("edge", "interaction", "string")]
    keys += [("edge", n, "int" if pa.types.is_integer(edges[n].type) else "double") for n in names]
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, name, kind in keys:
        yield f'  <key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '  <graph id="tlcscore" edgedefault="directed">\n'
    quoted = {node: quoteattr(node) for node in kinds}
    for node in sorted(kinds):
        yield f'    <node id={quoted[node]}><data key="kind">{kinds[node]}</data></node>\n'
    data = "".join(f'<data key="{name}">{{}}</data>' for name in ["interaction", *names])
    line = f"    <edge source={{}} target={{}}>{data}</edge>\n"
    for batch in edges.to_batches():
        sources, targets, *numbers = (
            cells.cast(pa.string()).to_pylist() for cells in batch.columns
        )
        interactions = map(_INTERACTIONS.get, batch["sign"].to_pylist())
        ends = map(quoted.get, sources), map(quoted.get, targets)
        yield "".join(map(line.format, *ends, interactions, *numbers))
    yield "  </graph>\n</graphml>\n"
