import csv
import html.parser
import io
import sys

import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.reports.markup import REPORT, to_csv

NAME = '=<script>a|b</script> *c* _d_ e_f [g](h) $i$ 5% & \\j {k} `l`'


@pytest.fixture(scope='module')
def result():
    data = tar.ReplayDataset(NAME, NAME, trajectory([1, 0, 1], NAME + '\n\x1b[2J'))
    rules = {NAME: tar.FixedDepth(1), 'other': tar.Oracle}
    return tar.EvaluationResult.from_experiment(data, tar.run_experiment(data, rules, targets=1))


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ('src', 'href')]

    def handle_data(self, text):
        self.texts.add(text)


@pytest.mark.filterwarnings('ignore:Glyph')
def test_html_is_one_file_in_which_names_are_text(result):
    pytest.importorskip('matplotlib')
    page = Page(result.report('html', baseline=NAME))
    assert NAME in page.texts and 'script' not in page.tags
    assert len(page.addresses) == 4 and all(address.startswith('data:image/svg') for address in page.addresses)


@pytest.mark.filterwarnings('ignore:Glyph')
def test_html_opens_with_reliability_against_cost(result):
    pytest.importorskip('matplotlib')
    page = result.report('html')
    assert page.index('<img alt="Reliability against cost"') < page.index('<table')


def test_html_without_matplotlib_names_the_extra(result, monkeypatch):
    monkeypatch.setitem(sys.modules, 'matplotlib', None)
    assert '[plot]' in result.report('html')


def test_markdown_renders_names_as_text(result):
    markdown = pytest.importorskip('markdown_it').MarkdownIt().enable('table')
    page = Page(markdown.render(result.report()))
    assert NAME in page.texts
    assert page.tags == {'h1', 'h2', 'p', 'table', 'thead', 'tbody', 'tr', 'th', 'td'}


def test_latex_escapes_names(result):
    escaped = (
        r'a\textbar{}b\textless{}/script\textgreater{} {*}c{*} \_d\_ e\_f {[}g{]}(h) \$i\$ 5\% \& \textbackslash{}j'
    )
    assert escaped in result.report('latex')


def test_text_holds_no_control_characters(result):
    assert all(line.isprintable() for line in result.report('text').split('\n'))


def test_csv_keeps_text_from_becoming_a_formula():
    frame = pd.DataFrame({'=a': ['=1', '@x', '-x', 'a,"b"\n', None], 'number': [-1, 0.1, None, 2, 3]})
    assert list(csv.reader(io.StringIO(to_csv(frame)))) == [
        ["'=a", 'number'], ["'=1", '-1.0'], ["'@x", '0.1'], ["'-x", ''], ['a,"b"\n', '2.0'], ['', '3.0'],
    ]  # fmt: skip


@pytest.mark.filterwarnings('ignore:Glyph')
@pytest.mark.parametrize('suffix', ['md', 'tex', 'html', 'txt', 'csv'])
def test_a_report_is_told_from_a_users_file_that_quotes_it(result, suffix, tmp_path):
    path = result.export(tmp_path / f'a.{suffix}')
    assert REPORT.describes(path)
    path.write_bytes(b'My notes\n\n' + path.read_bytes())
    assert not REPORT.describes(path)


def test_export_goes_by_the_suffix(result, tmp_path):
    assert result.export(tmp_path / 'new' / 'a.TEX').read_text().startswith('\\documentclass')
    assert pd.read_csv(result.export(tmp_path / 'a.csv'))['rate'].tolist() == [0, 1]
    with pytest.raises(ValueError, match=r'suffix of a\.docx'):
        result.export(tmp_path / 'a.docx')
