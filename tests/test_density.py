"""The joint density of a pair. `pytest -s` prints the bias table of docs/report.md."""

import numpy as np
import pytest
from literal import mutual_information
from matplotlib.path import Path
from scipy import stats
from threadpoolctl import threadpool_limits

from tlcscore.analysis.density import Joint, Variable, information_of


@pytest.fixture(scope="module", autouse=True)
def _one_blas_thread():
    with threadpool_limits(1):  # Threads only slow these small products down.
        yield


def joint_of(x, y):
    return Joint(Variable(x), Variable(y))


def normal_pair(rng, points, rho):
    x, noise = rng.normal(size=(2, points))
    return joint_of(5 + 2 * x, rho * x + np.sqrt(1 - rho**2) * noise)


def closed_form(rho):
    return -np.log1p(-(rho**2)) / 2


def test_the_joint_density_is_scipys():
    # SciPy tilts its kernel by the sample's correlation, so that is made 0. A parabola remains.
    rng = np.random.default_rng(0)
    x = rng.normal(3, 2, 60)
    y = (x - 3) ** 2 + rng.normal(size=60)
    y -= np.polyfit(x, y, 1)[0] * x
    joint = joint_of(x, y)
    nodes = np.meshgrid(joint.x.grid, joint.y.grid, indexing="ij")
    expected = stats.gaussian_kde([x, y], "silverman")(np.reshape(nodes, (2, -1)))
    np.testing.assert_allclose(joint.density.ravel(), expected, rtol=1e-9, atol=1e-15)


def test_the_marginals_are_scipys_and_integrate_the_joint_density():
    joint = normal_pair(np.random.default_rng(1), 40, 0.8)
    both = stats.gaussian_kde([joint.x.values, joint.y.values], "silverman")
    for axis, (kept, other) in enumerate([(joint.x, joint.y), (joint.y, joint.x)]):
        expected = stats.gaussian_kde(kept.values, both.factor)(kept.grid)
        np.testing.assert_allclose(kept.density, expected, rtol=1e-9)
        summed = np.trapezoid(joint.density, other.grid, axis=1 - axis)
        np.testing.assert_allclose(summed, expected, rtol=1e-3)


def test_the_conditional_mean_follows_the_density_and_stops_where_the_data_do():
    rng = np.random.default_rng(2)
    x = np.append(rng.normal(size=80), 12)
    joint = joint_of(x, np.sin(x) + rng.normal(0, 0.1, 81))
    expected = joint.density @ joint.y.grid / joint.density.sum(axis=1)
    drawn = np.isfinite(joint.conditional_mean)
    np.testing.assert_allclose(joint.conditional_mean[drawn], expected[drawn], atol=1e-3)
    assert drawn[np.abs(joint.x.grid) < 1].all()
    assert not drawn[np.abs(joint.x.grid - 8) < 2].any()


def test_the_ellipse_and_the_contours_enclose_what_they_say():
    joint = normal_pair(np.random.default_rng(3), 5000, -0.7)
    points = np.column_stack([joint.x.values, joint.y.values])
    inside = Path(np.column_stack(joint.ellipse(0.95))).contains_points(points)
    assert inside.mean() == pytest.approx(0.95, abs=0.01)
    cell = np.diff(joint.x.grid)[0] * np.diff(joint.y.grid)[0]
    masses = [joint.density[joint.density >= v].sum() * cell for v in joint.levels([0.5, 0.95])]
    assert masses == pytest.approx([0.5, 0.95], abs=0.005)
    assert joint.histogram.sum() == 5000


def test_the_information_is_the_literal_estimate():
    joint = normal_pair(np.random.default_rng(4), 30, 0.6)
    expected = mutual_information(joint.x.values, joint.y.values, nodes=200)
    assert joint.information == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("rho", [0, 0.5, -0.8])
def test_a_large_normal_pair_has_the_closed_form(rho):
    points = 50_000
    found = normal_pair(np.random.default_rng(5), points, rho).information
    assert found == pytest.approx(closed_form(rho), rel=0.1, abs=0.003)
    # The kernel adds h² to each variance and nothing to the covariance.
    assert found == pytest.approx(closed_form(rho / (1 + points ** (-1 / 3))), abs=0.006)


def test_small_samples_overstate_independence_and_understate_a_strong_dependence():
    rng, rhos = np.random.default_rng(6), np.array([0, 0.5, 0.9])
    means = {
        points: [
            np.mean([normal_pair(rng, points, r).information for _ in range(200)]) for r in rhos
        ]
        for points in (12, 25, 50, 100, 400)
    }
    print("\nclosed form", closed_form(rhos).round(2))
    for points, row in means.items():
        print(points, "points", np.round(row, 2))
    bias = np.array(list(means.values())) - closed_form(rhos)
    assert (bias[:, 0] > 0).all() and (bias[:, 0] < 0.09).all()
    assert (np.abs(bias[:, 1]) < 0.04).all()
    assert (bias[:, 2] < 0).all() and (np.diff(bias[:, 2]) > 0).all()


def test_shuffling_keeps_only_the_bias():
    rng = np.random.default_rng(7)
    independent = np.mean([normal_pair(rng, 50, 0).information for _ in range(100)])
    shuffled = normal_pair(rng, 50, 0.9).shuffled_information(rng)
    assert shuffled == pytest.approx(independent, abs=0.02)


def test_a_constant_has_no_information():
    joint = joint_of(np.full(9, 0.1), np.arange(9.0))
    assert joint.information == pytest.approx(0, abs=1e-12)
    assert joint.correlation == 0
    assert joint.histogram.sum() == 9


def test_the_information_of_a_table():
    assert information_of(np.eye(4)) == pytest.approx(np.log(4))
    assert information_of(np.outer([1, 0, 3], [2, 5])) == pytest.approx(0, abs=1e-15)
