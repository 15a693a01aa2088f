"""Every record here is made up, in the layout that the two releases document."""

import functools
import hashlib
import http.server
import json
import shutil
import threading

import pandas as pd
import pyterrier as pt
import pytest

import pyterrier_tar as tar
from pyterrier_tar.datasets.pins import Pin
from pyterrier_tar.decision import ExactPlanner, ObservationModel, ReadAll
from pyterrier_tar.scifact import SciFactBM25, SciFactDataset, made_up_scifact, toy_reader
from pyterrier_tar.verdicts import json_lines, ms2, scifact

DOWN, SAME, UP = 'significantly decreased', 'no significant difference', 'significantly increased'


def finding(outcome, *chances):
    classification = dict(zip((DOWN, SAME, UP), chances, strict=True))
    return {'intervention': 'tea', 'outcome': outcome, 'classification': classification}


REVIEW = {
    'docid': '7',
    'significances': [finding('sleep', 0.7, 0.2, 0.1), finding('mood', 0.1, 0.2, 0.7)],
    'included_studies': [
        {
            'references': [
                {'pmid': '10', 'title': 'No abstract', 'abstract': None, 'significances': None},
                {'pmid': 11, 'title': None, 'abstract': '<int> Tea </int> and <out> mood </out> ( P < 0.05 )',
                 'significances': [finding('mood', 0.1, 0.1, 0.8), finding('sleep', 0.4, 0.3, 0.3)]},
                {'pmid': '12', 'title': 'Its follow-up', 'abstract': 'Tea', 'significances': []},
            ]
        },
        {'references': [{'pmid': None, 'abstract': 'Tea and sleep', 'significances': [finding('sleep', 0, 1, 0)]}]},
        {'references': []},
    ],
}  # fmt: skip
CORPUS = [
    {'doc_id': 1, 'title': 'Tea', 'abstract': ['It is hot.', 'It helps sleep.'], 'structured': False},
    {'doc_id': 2, 'title': 'Coffee', 'abstract': ['It harms sleep.'], 'structured': False},
    {'doc_id': 3, 'title': 'Water', 'abstract': ['It is wet.'], 'structured': False},
]
CLAIMS = [
    {'id': 1, 'claim': 'Tea helps sleep', 'evidence': {'1': [{'label': 'SUPPORT'}]}, 'cited_doc_ids': [1, 2]},
    {'id': 2, 'claim': 'Coffee helps sleep', 'evidence': {'2': [{'label': 'CONTRADICT'}]}, 'cited_doc_ids': []},
    {'id': 3, 'claim': 'Water cures', 'evidence': {}, 'cited_doc_ids': [3]},
]


def write(folder, **files):
    (folder / 'data').mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        text = '\n'.join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (folder / 'data' / f'{name}.jsonl').write_text(text, encoding='utf-8')
    return folder


def pack(folder, form, place):
    place.parent.mkdir(parents=True, exist_ok=True)
    return shutil.move(shutil.make_archive(str(place), form, folder), place)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a loopback server offers as the mirror."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / 'served')
    with http.server.ThreadingHTTPServer(('127.0.0.1', 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv('PYTERRIER_TAR_MIRROR', f'http://127.0.0.1:{server.server_port}')
        monkeypatch.setenv('PYTERRIER_HOME', str(tmp_path / 'home'))
        monkeypatch.setenv('NO_PROXY', '127.0.0.1')
        yield tmp_path / 'served'
        server.shutdown()


def test_ms2_counts_a_study_once_and_joins_findings_on_the_pair(tmp_path):
    empty = {'docid': 8, 'significances': REVIEW['significances'], 'included_studies': None}
    data = tar.MS2Dataset(path=write(tmp_path, training_reviews=[f'\ufeff{json.dumps(REVIEW)}', '', empty]))
    assert data.get_topics().to_numpy().tolist() == [['7-0', 'tea: sleep'], ['7-1', 'tea: mood']]
    assert data.get_verdicts()['verdict'].tolist() == [DOWN, UP]
    assert [study['text'] for study in data.get_corpus_iter()] == ['Tea and mood ( P < 0.05 )', 'Tea and sleep']
    assert data.get_reports()['report'].fillna('missing').tolist() == ['uninformative', SAME, UP, 'missing']
    assert data.get_reports(0.4)['report'][0] == DOWN
    assert tar.MS2BM25(data)(data.get_topics())['docno'].tolist() == ['7-study-1', '11', '11', '7-study-1']


def test_a_limit_ends_the_reading(tmp_path):
    write(tmp_path, training_reviews=[REVIEW, '{"cut off'])
    assert len(tar.MS2Dataset(path=tmp_path, limit=1).get_topics()) == 2
    with pytest.raises(ValueError, match='Line 2 of training_reviews'):
        tar.MS2Dataset(path=tmp_path)


@pytest.mark.parametrize(
    ('files', 'message'),
    [
        ({'training_reviews': [{'ReviewID': 1}]}, "lacks the field 'docid'"),
        ({'training_reviews': ['[1]']}, 'not a record'),
        ({'training_reviews': ['[' * 100_000]}, 'not a record'),
        ({'training_reviews': [' 1' * 100_000]}, 'longer than'),
        ({'reviews': []}, 'one file named training_reviews.jsonl'),
    ],
)
def test_other_layouts_are_refused(files, message, tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, 'MAX_RECORD_BYTES', 150_000)
    with pytest.raises(ValueError, match=message):
        tar.MS2Dataset(path=write(tmp_path, **files))


def test_ms2_is_checked_and_cached(served, tmp_path, monkeypatch):
    archive = pack(write(tmp_path / 'raw', testing_reviews=[REVIEW]), 'zip', served / ms2.ARCHIVE.location)
    with monkeypatch.context() as patch:
        patch.setenv('PYTERRIER_TAR_MIRROR', str(served))
        with pytest.raises(OSError, match='fails its hash check'):
            tar.MS2Dataset('testing')
    monkeypatch.setattr(ms2, 'ARCHIVE', Pin(ms2.ARCHIVE.url, f'sha1:{hashlib.sha1(archive.read_bytes()).hexdigest()}'))
    topics = tar.MS2Dataset('testing').get_topics()
    archive.unlink()
    assert len(topics) == 2
    assert tar.MS2Dataset('testing').get_topics().equals(topics)


def test_scifact_is_downloaded_and_a_cut_copy_is_noticed(served, tmp_path, monkeypatch):
    raw = write(tmp_path / 'raw', corpus=CORPUS, claims_dev=CLAIMS)
    archive = pack(raw, 'gztar', served / scifact.ARCHIVE.location)
    assert len(SciFactDataset('dev').get_topics()) == 3
    archive.write_bytes(archive.read_bytes()[:-60])
    monkeypatch.setenv('PYTERRIER_TAR_MIRROR', str(served))
    with pytest.raises(OSError, match='fails its hash check'):
        SciFactDataset('dev')
    with pytest.raises(ValueError, match='not a sound zip or tar'):
        SciFactDataset('dev', archive)


def test_scifact_leaves_unannotated_abstracts_unjudged(tmp_path):
    data = SciFactDataset(path=write(tmp_path, corpus=CORPUS, claims_train=CLAIMS))
    assert data.get_verdicts()['verdict'].tolist() == ['SUPPORT', 'CONTRADICT', 'NOT_ENOUGH_INFO']
    judged = data.get_qrels()[['qid', 'docno', 'label']].to_numpy().tolist()
    assert judged == [['1', '1', 1], ['1', '2', 0], ['2', '2', 1], ['3', '3', 0]]
    assert data.manifest()['group'].tolist() == ['1', '1', '3']
    ranking = SciFactBM25(data)(data.get_topics())
    assert ''.join(ranking['docno']) == '123' + '213' + '312'
    assert ranking['text'][0] == 'It is hot. It helps sleep.'
    with pytest.raises(ValueError, match="no topic '9'"):
        SciFactBM25(data)(pd.DataFrame({'qid': [9], 'query': ['tea']}))


def test_a_claim_without_one_verdict_is_never_given_one(tmp_path):
    mixed = {**CLAIMS[0], 'evidence': CLAIMS[0]['evidence'] | CLAIMS[1]['evidence']}
    write(tmp_path, corpus=CORPUS, claims_train=[mixed], claims_test=[{'id': 5, 'claim': 'Tea is hot'}])
    with pytest.raises(ValueError, match='both for and against'):
        SciFactDataset('train', tmp_path)
    with pytest.raises(ValueError, match='choose another split'):
        SciFactDataset('test', tmp_path).get_verdicts()


def test_made_up_records_never_replace_other_files(tmp_path):
    assert len(SciFactDataset(path=made_up_scifact(made_up_scifact(tmp_path / 'new'))).get_topics()) == 120
    with pytest.raises(ValueError, match='may be the real data'):
        made_up_scifact(write(tmp_path, corpus=CORPUS) / 'data')


def test_the_toy_reader_compares_words_and_negations():
    texts = ['Tea helps sleep.', 'Tea is no help to sleep.', 'Tea is hot.']
    reports = [toy_reader({'query': 'Tea helps sleep', 'text': text}) for text in texts]
    assert reports == ['agrees', 'disagrees', 'uninformative']


def test_the_ms2_pipeline_beats_declaring_at_once_and_reading_everything(tmp_path):
    data = tar.MS2Dataset(path=tar.made_up_ms2(tmp_path))
    manifest, reports = data.manifest(), data.get_reports()
    training, held_out = manifest.query('split == "training"'), manifest.query('split == "evaluation"')
    model, ranking = ObservationModel.estimate(reports, training), tar.MS2BM25(data)(data.get_topics())
    stop = tar.MS2EvidenceStop(ExactPlanner(model), reports)
    scored = stop.evaluate(ranking, held_out)
    for baseline in (ExactPlanner(model, depth=0), ReadAll(model)):
        totals = tar.MS2EvidenceStop(baseline, reports).evaluate(ranking, held_out)['total']
        assert scored['total'].mean() < totals.mean()
    pipeline = tar.MS2BM25(data) >> stop
    assert pipeline(data.get_topics())['qid'].isin(held_out['qid']).sum() == scored['stop'].sum()
    assert 'MS2EvidenceStop' in pt.schematic.draw(pipeline)
