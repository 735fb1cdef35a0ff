def test_the_page_is_the_same_bytes_every_time(cli, sample_inputs, tmp_path):
    for threads in 1, 2:
        cli("report", *sample_inputs, "--threads", threads, "-o", f"{threads}.html")
    assert (tmp_path / "1.html").read_bytes() == (tmp_path / "2.html").read_bytes()
