"""Whether a TF's candidate targets gather in a cluster, and that evidence joined to expression."""

import numpy as np
from scipy.special import betaln, chdtrc

from tlcscore.analysis.sets.members import membership
from tlcscore.method.arrays import Floats, Ints

_LEAST = np.finfo(float).tiny


def enrichment(regulons: list[Ints], clusters: list[Ints], total: int) -> tuple[Ints, Floats]:
    """The hits of each regulon in each cluster, and the chance of as many among `total` genes.

    The chance is the hypergeometric tail. `scipy.stats.hypergeom` takes seconds for a genome.
    """
    targets, members = (membership(sets, np.arange(total), total) for sets in (regulons, clusters))
    hits = (targets @ members.T).toarray().astype(np.int32)
    sizes = np.array(list(map(len, clusters)))[:, None]
    p_values = np.ones(hits.shape)
    for p, found, drawn in zip(p_values, hits, map(len, regulons), strict=True):
        counts = np.arange(drawn + 1)
        ways = _log_choose(sizes, counts) + _log_choose(total - sizes, drawn - counts)
        mass = np.exp(ways - ways.max(axis=1, keepdims=True))
        p[:] = (mass * (counts >= found[:, None])).sum(axis=1) / mass.sum(axis=1)
    return hits, p_values.clip(_LEAST, 1)


def _log_choose(n: Ints, k: Ints) -> Floats:
    return np.where(k <= n, -np.log1p(n) - betaln(np.maximum(n - k, 0) + 1, k + 1), -np.inf)


def fisher(first: Floats, second: Floats) -> Floats:
    """Fisher's combination of two independent P-values."""
    joined: Floats = chdtrc(4, -2 * (np.log(first) + np.log(second)))
    return joined.clip(_LEAST, 1)
