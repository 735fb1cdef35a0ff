"""The page of `report`. Its numbers and its verdict are tested in test_diagnosis.py."""

import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import tlcscore

FIGURES = 7


class Page(HTMLParser):
    """The tags, addresses, text and figures of a page."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text, self.figures = [], [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]
        if tag == "img":
            self.figures.append(b64decode(dict(attrs)["src"].partition(",")[2]).decode())

    def handle_data(self, data):
        self.text += re.sub(r"\s+", " ", data)


@pytest.fixture(scope="module")
def small():
    return tlcscore.simulate(gene_count=80, tf_count=5, series=2)


def test_the_page_is_whole_small_offline_and_the_same_every_time(cli, sample_inputs, tmp_path):
    for threads in 1, 2:
        cli("report", *sample_inputs, "--threads", threads, "--top", 3, "-o", f"{threads}.html")
    written = (tmp_path / "1.html").read_bytes()
    assert written == (tmp_path / "2.html").read_bytes()
    assert len(written) < 3e6
    assert str(sample_inputs[0].parent).encode() not in written
    page = Page(written.decode())
    assert len(page.figures) == page.tags.count("figcaption") == FIGURES
    assert page.text.index("Verdict") < page.text.index("The design")
    assert "0, 10, 20, 30, 40, 60, 80, 100" in page.text
    inner = re.findall(r'(?:href="|url\()(.{5})', "".join([written.decode(), *page.figures]))
    assert all(address.startswith(("#", "data:")) for address in page.addresses + inner)


def test_a_single_tf_gives_a_whole_page_in_which_ids_stay_text(small):
    tf, series = "<script>&amp;$x^2$", "<i>$\\a$&"
    expression = small.expression.replace({small.tfs[0]: tf})
    samples = small.samples.replace({"stimulus1": series})
    page = Page(tlcscore.report(expression, samples, tfs=[tf], statistic="mi", top=2).html)
    assert len(page.figures) == FIGURES
    assert not {"script", "i"} & set(page.tags)
    assert page.text.count(tf) == 2
    assert series in page.text
    assert "79 tested pairs from 1 regulator," in page.text
    words = "\n".join(ElementTree.fromstring(page.figures[-1]).itertext())
    assert f"2. {tf} → " in words
    assert series in words


def test_a_saved_null_without_tfs_gives_a_whole_page_that_calls_p_a_rank(small):
    null = tlcscore.fit_null(small.expression, small.samples, lags="30", statistic="spearman")
    made = tlcscore.report(small.expression, small.samples, null=null, top=1)
    page = Page(made.html)
    assert len(page.figures) == FIGURES
    assert (made.findings[0].status, made.findings[1].status) == ("problem", "caution")
    assert "only that P is a fair rank" in page.text
    assert "Spearman's ρ" in page.text


def test_a_listed_null_that_leaves_no_gene_out_is_not_passed_as_checked(small):
    genes = small.expression["gene"].tolist()
    listed = [(first, second) for first in genes if first not in small.tfs for second in genes]
    made = tlcscore.report(small.expression, small.samples, tfs=small.tfs, null_pairs=listed, top=1)
    assert made.findings[0].answer == "The P-values could not be checked."
    assert made.findings[1].status == "caution"
    assert "There are no QQ plots" in made.html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["-o", "report.pdf"], "must end in .html"), (["-o", "a.html", "--top", 0], "--top must be")],
)
def test_bad_options_are_refused_before_any_reading(cli, arguments, message):
    assert message in cli("report", "absent.csv", *arguments, code=2).stderr
