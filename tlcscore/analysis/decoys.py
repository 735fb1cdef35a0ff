"""The P-value of a regulator and a set: its rank among decoys, which are genes that are no TFs.

Every array is regulators × sets. TFs and decoys go through the same arithmetic, so a TF that is
like a decoy has a uniform rank, however strongly the genes of a set are correlated.
"""

import numpy as np

from tlcscore.method.arrays import Bools, Floats


def effects(evidence: Floats, reference: Bools) -> Floats:
    """Standardise each set over its `reference` regulators, then each regulator over other sets.

    The first step makes sets comparable. The second discounts regulators that follow every set.
    """
    scores = _standardised(evidence.astype(float), reference, axis=0)
    others = scores.shape[1] - 1
    mean = (scores.sum(axis=1, keepdims=True) - scores) / others
    square = (np.square(scores).sum(axis=1, keepdims=True) - np.square(scores)) / others
    return _scaled(scores - mean, square - mean**2)


def _standardised(values: Floats, reference: Bools, axis: int) -> Floats:
    count = np.maximum(reference.sum(axis=axis, keepdims=True), 1)
    centred = values - values.sum(axis=axis, where=reference, keepdims=True) / count
    return _scaled(centred, np.square(centred).sum(axis, where=reference, keepdims=True) / count)


def _scaled(centred: Floats, variance: Floats) -> Floats:
    scaled: Floats = centred / np.sqrt(np.maximum(variance, 1e-12))
    return scaled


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
