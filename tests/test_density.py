"""The joint density of a pair. `pytest -s` prints the bias table of docs/report.md."""

import numpy as np
import pytest
from literal import mutual_information
from matplotlib.path import Path
from scipy import integrate, stats
from threadpoolctl import threadpool_limits

from tlcscore.analysis.evidence.density import Joint, Variable, information_of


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
    rng = np.random.default_rng(0)
    x = rng.normal(3, 2, 60)
    y = (x - 2) ** 2 + rng.normal(size=60)
    joint = joint_of(x, y)
    expected = stats.gaussian_kde([x, y], "silverman")(np.reshape(joint.nodes, (2, -1)))
    np.testing.assert_allclose(joint.density.ravel(), expected, rtol=1e-9, atol=1e-15)


def test_the_marginals_are_scipys():
    joint = normal_pair(np.random.default_rng(1), 40, 0.8)
    both = stats.gaussian_kde([joint.x.values, joint.y.values], "silverman")
    for axis, kept in enumerate([joint.x, joint.y]):
        expected = stats.gaussian_kde(kept.values, both.factor)(kept.grid)
        np.testing.assert_allclose(kept.density, expected, rtol=1e-9)
        below = [both.marginal(axis).integrate_box_1d(-np.inf, at) for at in kept.grid]
        summed = integrate.cumulative_trapezoid(kept.density, kept.grid, initial=0)
        np.testing.assert_allclose(summed, below, atol=1e-3)


def test_the_conditional_mean_follows_the_density_and_stops_where_the_data_do():
    rng = np.random.default_rng(2)
    x = np.append(rng.normal(size=80), 12)
    joint = joint_of(x, np.sin(x) + rng.normal(0, 0.1, 81))
    expected = np.average(joint.nodes[1], axis=1, weights=joint.density)
    drawn = np.isfinite(joint.conditional_mean)
    np.testing.assert_allclose(joint.conditional_mean[drawn], expected[drawn], atol=1e-3)
    assert drawn[np.abs(joint.x.grid) < 1].all()
    assert not drawn[np.abs(joint.x.grid - 8) < 2].any()


def test_the_ellipse_and_the_contours_enclose_what_they_say():
    joint = normal_pair(np.random.default_rng(3), 5000, -0.7)
    points = np.column_stack([joint.x.values, joint.y.values])
    inside = Path(np.column_stack(joint.ellipse(0.95))).contains_points(points)
    assert inside.mean() == pytest.approx(0.95, abs=0.01)
    cell = np.diff(joint.x.grid)[0] * np.diff(joint.residual.grid)[0]
    masses = [joint.density[joint.density >= v].sum() * cell for v in joint.levels([0.5, 0.95])]
    assert masses == pytest.approx([0.5, 0.95], abs=0.005)
    assert joint.histogram.sum() == 5000


def test_the_information_is_the_literal_estimate():
    joint = normal_pair(np.random.default_rng(4), 30, 0.6)
    expected = mutual_information(joint.x.values, joint.y.values)
    assert joint.information == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("rho", [0, 0.5, -0.8, 0.999])
def test_a_large_normal_pair_has_the_closed_form(rho):
    found = normal_pair(np.random.default_rng(5), 50_000, rho).information
    assert found == pytest.approx(closed_form(rho), abs=0.015)


def test_small_samples_overstate_the_information():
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
    assert ((bias > 0) & (bias < 0.25)).all()
    assert (np.diff(bias[:, 0]) < 0).all()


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


def test_a_perfect_line_has_much_but_finite_information():
    assert 5 < joint_of(np.arange(9.0), 1 - 2 * np.arange(9.0)).information < 10


def test_the_information_of_a_table():
    assert information_of(np.eye(4)) == pytest.approx(np.log(4))
    assert information_of(np.outer([1, 0, 3], [2, 5])) == pytest.approx(0, abs=1e-15)
