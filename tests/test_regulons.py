"""`regulons`, from the command line and from Python."""

import io

import pandas as pd


def test_the_command_ranks_the_planted_regulators(cli, sample_inputs, simulated):
    network = sample_inputs[0].with_name("network.csv")
    done = cli("regulons", *sample_inputs, "--regulons", network)
    found = pd.read_csv(io.StringIO(done.stdout), sep="\t")
    assert list(found) == ["tf", "size", "theta", "rho", "effect", "p_value", "q_value"]
    sizes = simulated.network.tf.value_counts()
    assert dict(zip(found.tf, found["size"], strict=True)) == dict(sizes[sizes >= 10])
    assert found.p_value.is_monotonic_increasing
    assert (found.q_value < 0.1).all()
