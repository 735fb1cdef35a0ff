import pytest


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_each_format_is_the_same_bytes_every_time(cli, sample_inputs, tmp_path, ending, start):
    for threads in 1, 2:
        name = f"{threads}.{ending}"
        cli("plot", *sample_inputs, "--pair", "TF01", "TF02", "--threads", threads, "-o", name)
    first, second = ((tmp_path / f"{threads}.{ending}").read_bytes() for threads in (1, 2))
    assert first.startswith(start)
    assert first == second
