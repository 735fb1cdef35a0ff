"""The P-value of a regulator and a set: its rank among decoys, which are genes that are no TFs.

Every array is regulators × sets. TFs and decoys go through the same arithmetic, so a TF that is
like a decoy has a uniform rank, however strongly the genes of a set are correlated.
"""

import numpy as np

from tlcscore.method.arrays import Bools, Floats


def effects(evidence: Floats, reference: Bools, moderation: float) -> Floats:
    """Standardise each set over its `reference` regulators, then each regulator over other sets.

    The first step makes sets comparable. The second discounts regulators that follow every set.
    A variance over few sets is often small by chance, so `moderation` times the typical variance
    of a reference regulator is added to it.
    """
    count = reference.sum(axis=0).clip(min=1)
    scores = evidence - evidence.sum(axis=0, dtype=float, where=reference) / count
    scores /= _root(np.square(scores).sum(axis=0, where=reference) / count)

    mean, square = (
        (values.sum(axis=1, keepdims=True) - values) / (values.shape[1] - 1)
        for values in (scores, np.square(scores))
    )
    variance = square - mean**2
    typical = np.median(variance[reference]) if reference.any() else 0
    effect: Floats = (scores - mean) / _root((variance + moderation * typical) / (1 + moderation))
    return effect


def _root(variance: Floats) -> Floats:
    root: Floats = np.sqrt(variance.clip(min=1e-12))
    return root


def rank_p_values(effect: Floats, inside: Bools, tfs: int) -> Floats:
    """P of the first `tfs` regulators. The rest are the decoys.

    The genes `inside` a set follow it because they belong to it. So a TF inside is ranked among
    the decoys inside, and a TF outside among those outside.
    """
    p_values = np.empty((tfs, effect.shape[1]))
    for p, scores, sides in zip(p_values.T, effect.T, inside.T, strict=True):
        for side in False, True:
            decoys = np.sort(scores[tfs:][sides[tfs:] == side])
            tested = sides[:tfs] == side
            as_high = len(decoys) - np.searchsorted(decoys, scores[:tfs][tested])
            p[tested] = (as_high + 1) / (len(decoys) + 1)
    return p_values
