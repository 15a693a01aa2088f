import hashlib
import io
import json
import zipfile

import pyterrier as pt
import pytest

import pyterrier_tar as tar
from pyterrier_tar.datasets.pins import Pin


@pytest.fixture
def clef2017(mirror):
    return pt.get_dataset('tar:clef2017')


@pytest.mark.parametrize(
    ('year', 'split', 'topics', 'pool', 'abstract', 'content'),
    [
        (2017, 'test', 30, 117_562, 1857, 607),
        (2017, 'train', 20, 149_095, 2494, 435),
        (2018, 'test', 30, 218_496, 3964, 678),
        (2019, None, 31, 82_421, 1682, 882),
        (2019, 'dta', 8, 30_521, 440, 250),
    ],
)
def test_the_collections_have_their_published_sizes(mirror, year, split, topics, pool, abstract, content):
    dataset = tar.CLEFTARDataset(year)
    listed, qrels = dataset.get_topicsqrels(split)
    assert (len(listed), len(qrels), qrels['label'].sum()) == (topics, pool, abstract)
    assert set(listed['qid']) == set(qrels['qid'])
    assert listed['title'].str.len().min() > 10 and listed['query'].str.len().min() > 10
    described = dataset.describe(f'{split}-content' if split else 'content')
    assert (described['collection_size'].sum(), described['relevant'].sum()) == (pool, content)


@pytest.mark.parametrize(('level', 'name'), [('abstract', 'qrel_abs_test.txt'), ('content', 'qrel_content_test.txt')])
def test_2017_levels_equal_the_organisers_separate_files(clef2017, mirror, level, name):
    rows = map(str.split, next(mirror.rglob(name)).read_text().splitlines())
    ours = clef2017.get_qrels(f'test-{level}').itertuples(index=False, name=None)
    assert set(ours) == {(qid, docno, int(label)) for qid, _, docno, label in rows}


def test_relevant_records_that_the_search_missed_are_counted_apart(clef2017):
    assert clef2017.describe()['relevant_outside_pool'].sum() == 310
    assert clef2017.describe('content')['relevant_outside_pool'].sum() == 51


def test_a_topic_is_split_into_its_parts(clef2017):
    (topic,) = clef2017.select('CD007431').get_topics().itertuples()
    assert topic.title.startswith('Physical examination') and topic.title.endswith('low-back pain')
    assert topic.query.startswith('1 Index test') and 'Pids' not in topic.query


def test_a_document_without_text_stays_in_the_pool(clef2017):
    documents = list(clef2017.get_corpus_iter('CD010386'))
    assert all(document['text'].startswith(document['title']) for document in documents)
    ranking = clef2017.complete_ranking(tar.bm25_ranking(documents, 'dementia', 'CD010386'), 'CD010386')
    assert (len(documents), len(ranking), ranking['score_imputed'].sum()) == (625, 626, 1)


def test_topics_with_text_follow_the_mirror(server, monkeypatch, tmp_path):
    dataset = tar.CLEFTARDataset(2017)
    assert len(dataset.topics_with_text()) == 42
    assert server.asked == []
    monkeypatch.setenv('PYTERRIER_TAR_MIRROR', str(tmp_path))
    assert dataset.topics_with_text() == []


def test_a_topic_without_text_says_so(clef2017):
    with pytest.raises(ValueError, match=r'No text was released.*topics_with_text'):
        clef2017.get_corpus_iter(next(qid for qid in clef2017.qids() if clef2017._text_pin(qid) is None))


def test_text_is_read_from_an_archive(mirror, monkeypatch, request, place):
    dataset = tar.CLEFTARDataset(2018).select('CD008122')
    docno = dataset.get_qrels()['docno'][0]
    records = [{'id': one, 'title': 'T', 'content': 'T body'} for one in (docno, 'outside the pool')]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, 'w') as archive:
        archive.writestr('clef2018/doctexts/CD008122', '\n'.join(map(json.dumps, records)))
    pin = Pin('https://data.invalid/text.zip', f'sha256:{hashlib.sha256(packed.getvalue()).hexdigest()}', 'archive')
    place(request.getfixturevalue('server').folder, pin.location, packed.getvalue())
    monkeypatch.setattr(dataset, '_text_pin', lambda _: pin)
    assert list(dataset.get_corpus_iter('CD008122')) == [{'docno': docno, 'title': 'T', 'text': 'T body'}]


@pytest.mark.parametrize('name', ['AMC/amc.run.res', 'AMC/amc.run', 'amc.run'])
def test_a_run_has_short_names(name):
    (*_, run) = tar.CLEFTARDataset(2017).files(runs=[name])
    assert run.url.endswith('AMC/clef-finals/amc.run.res')


def test_every_pinned_run_has_a_name_of_its_own():
    assert [len(tar.CLEFTARDataset(year).result_variants()) for year in (2017, 2018, 2019)] == [74, 23, 46]


@pytest.mark.parametrize(
    ('name', 'message'),
    [('run1', "more than one.*'ECNU/run1' or 'IIIT/run1'"), ('waterloo/B-rank', "no run.*mean 'Waterloo/B-rank")],
)
def test_an_unclear_run_name_gets_suggestions(name, message):
    with pytest.raises(ValueError, match=message):
        tar.CLEFTARDataset(2017).get_results(name)


def test_sheffields_baseline_joins_four_files(mirror):
    run = tar.CLEFTARDataset(2019).get_results('Sheffield/baseline')
    assert (run['qid'].nunique(), len(run)) == (31, 82_421)


@pytest.mark.filterwarnings('ignore:.*(rank field|repeats|outside the pools)')
@pytest.mark.parametrize('name', ['ECNU/run2', 'IIIT/run1', 'sis.TMAL30Q_BM25', 'B-thresh-normal', 'autotar-train'])
def test_untidy_runs_complete_to_exactly_the_pools(clef2017, name):
    run = clef2017.get_results(name)
    trajectory = clef2017.label_ranking(clef2017.complete_ranking(run))
    qrels = clef2017.select(run['qid'].unique()).get_qrels()
    assert len(trajectory) == len(qrels) == len(trajectory.merge(qrels, on=['qid', 'docno', 'label']))
    assert trajectory.groupby('qid')['score'].diff().max() < 0


def test_what_a_run_loses_is_reported(clef2017):
    with pytest.warns(UserWarning, match='dropped 311'):
        clef2017.get_results('sis.TMAL30Q_BM25')
    run = clef2017.get_results('ECNU/run2')
    assert tar.Complete(clef2017).report(run)['dropped'].sum() == 10_991
    with pytest.warns(UserWarning, match='Dropped 10,991'):
        clef2017.complete_ranking(run)


def test_a_year_is_checked():
    with pytest.raises(ValueError, match='year must be one of 2017, 2018, 2019'):
        tar.CLEFTARDataset(2020)
