"""Named sets of genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tlcscore.method.arrays import Ints, Names
from tlcscore.method.pairs import pair_codes


@dataclass(frozen=True, eq=False)
class GeneSets:
    """Sets that may overlap. Genes are rows of the time courses."""

    names: list[str]
    members: list[Ints]  # Of each set, without repeats.

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(genes) for genes in self.members], np.int32)

    def at_least(self, size: int) -> "GeneSets":
        """The sets that have so many genes."""
        kept = np.flatnonzero(self.sizes >= size)
        return GeneSets([self.names[i] for i in kept], [self.members[i] for i in kept])


def grouped(names: Sequence[str], labels: Ints, genes: Ints) -> GeneSets:
    """Sets from the index of a name and a gene for each membership. A set may be empty."""
    codes = np.unique(pair_codes(labels, genes))
    starts = np.searchsorted(codes >> 32, np.arange(1, len(names)))
    return GeneSets(list(names), np.split(codes & 0xFFFFFFFF, starts))


def by_id(ids: Names, genes: Ints) -> Ints:
    """The distinct genes in the order of their ids, which no order of the input changes."""
    distinct = np.unique(genes)
    return distinct[np.argsort(ids[distinct])]


def membership(members: Sequence[Ints], genes: Ints, total: int) -> "csr_array[np.float32]":
    """A matrix of sets × `genes` that is 1 for a member. The time courses have `total` genes."""
    column = np.full(total, -1)
    column[genes] = np.arange(len(genes))
    columns = column[np.concatenate(members)]
    rows = np.repeat(np.arange(len(members)), list(map(len, members)))[columns >= 0]
    ones = np.ones(len(rows), np.float32)
    matrix = csr_array((ones, (rows, columns[columns >= 0])), (len(members), len(genes)))
    matrix.sort_indices()  # Sums then run in the order of `genes`. SciPy 1.13 does not see to it.
    return matrix
