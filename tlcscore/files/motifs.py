"""From the names of motifs and of sets to the TFs that they stand for."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from tlcscore.errors import InputError, counted, some
from tlcscore.files.reader import Source, read_table
from tlcscore.files.table import MISSING, Table

log = logging.getLogger("tlcscore")

Factors = dict[str, list[str]]  # The TFs of each name.

_FIRST_WORD = re.compile(r"\(?([^\s_.()/]*)")


def named_factors(labels: Mapping[str, str], genes: set[str], any_case: bool) -> Factors:
    """The TFs that each name spells out, or else its label does. A name with none stays as it is.

    Collections of motifs mix species, so their names are matched in `any_case`.
    """
    folded = Counter(map(str.casefold, genes)) if any_case else Counter()
    spelled = {gene.casefold(): gene for gene in genes if folded[gene.casefold()] == 1}

    def gene_of(word: str) -> str | None:
        return word if word in genes else spelled.get(word.casefold())

    def factors(name: str) -> list[str]:
        """Of "FOS::JUN", "FOS_JUN", "AHR_HUMAN.H11MO.0.B", "SOX2_TARGET_GENES" or "Sox2(+)"."""
        if whole := gene_of(name):
            return [whole]
        if all(subunits := list(map(gene_of, name.split("_")))):
            return list(filter(None, subunits))
        parts = ((part, _FIRST_WORD.findall(part)[0]) for part in name.split("::"))
        return list(filter(None, (gene_of(part) or gene_of(start) for part, start in parts)))

    return {name: factors(name) or factors(label) or [label] for name, label in labels.items()}


def listed_factors(source: Source, labels: Mapping[str, str], genes: set[str]) -> Factors:
    """The TFs that a table lists for each name or label. Its columns are known by their content."""
    table, wanted = read_table(source), {*labels, *labels.values()}
    columns = whole_columns(table, "a motif and its TF")
    named = table.find("tf", "tf name", "transcription factor", "gene name")
    if named is not None and len(columns) > 2 and genes.isdisjoint(columns[named][1:]):
        named = None
    motif = best_column(columns, wanted, other_than=named)
    factor = best_column(columns, genes, other_than=motif) if named is None else named
    spelled = named_factors({tf: tf for tf in columns[factor]}, genes, any_case=True)
    listed = defaultdict[str, list[str]](list)
    for name, tf in zip(columns[motif], columns[factor], strict=True):
        listed[name] += spelled[tf] if tf in genes or tf.lower() not in MISSING else []
    if wanted.isdisjoint(listed):
        raise InputError(
            f"{table.name} names none of the motifs. It has {some(listed)}; the regulons have "
            f"{some(labels)}. Give a motif and its TF on each line."
        )
    factors = {name: listed[name] or listed[label] for name, label in labels.items()}
    if lost := [name for name, tfs in factors.items() if not tfs]:
        log.info("%s: no TF for %s (%s).", table.name, counted(len(lost), "motif"), some(lost, 3))
    return factors


def whole_columns(table: Table, content: str) -> list[list[str]]:
    """The columns with their first row, which may be a header or not."""
    if len(table.header) < 2:
        raise InputError(f"{table.name} has one column. Give {content} on each line.")
    return [[label, *table.strings(column)] for column, label in enumerate(table.header)]


def best_column(columns: list[list[str]], ids: set[str], other_than: int | None) -> int:
    """The column that holds most of these ids."""
    choices = [column for column in range(len(columns)) if column != other_than]
    return max(choices, key=lambda column: len(ids.intersection(columns[column])))
