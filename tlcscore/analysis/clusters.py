"""Sets of genes with similar profiles. They depend on the seed, and not on the genes' order."""

import math
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from tlcscore.analysis.sets import GeneSets, by_id, grouped
from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.statistics import unit_rows
from tlcscore.method.timecourse import TimeCourses

MOST_CLUSTERS = 30  # By default.
STARTS, ROUNDS = 5, 30  # Of k-means.


def k_means(courses: TimeCourses, count: int | None, seed: int) -> GeneSets:
    """Cluster the profiles by correlation. Clusters are named from "1", for the largest."""
    from scipy.cluster.vq import kmeans2

    genes, profiles = _profiles(courses)
    count = count or min(MOST_CLUSTERS, math.ceil(math.sqrt(len(genes) / 2)))
    count = min(count, len(np.unique(profiles, axis=0)))
    random = np.random.default_rng(seed)
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        runs = [kmeans2(profiles, count, ROUNDS, minit="++", seed=random) for _ in range(STARTS)]
    _, labels = min(runs, key=lambda run: float(np.square(profiles - run[0][run[1]]).sum()))
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return grouped([str(rank + 1) for rank in range(len(ranks))], ranks[labels], genes)


def neighbourhoods(courses: TimeCourses, count: int, size: int, seed: int) -> list[Ints]:
    """For each of `count` random genes, the `size` genes that correlate with it most."""
    genes, profiles = _profiles(courses)
    centres = np.random.default_rng(seed).permutation(profiles)[:count]
    with threadpool_limits(1):
        nearest = np.argsort(-centres @ profiles.T, axis=1, kind="stable")[:, :size]
    return list(genes[nearest])


def _profiles(courses: TimeCourses) -> tuple[Ints, Floats]:
    genes = by_id(courses.genes, np.arange(len(courses.genes)))
    return genes, unit_rows(courses.values[genes])
