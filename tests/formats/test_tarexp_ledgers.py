import collections
import gzip
import os
import pickle
import shutil
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import pyterrier_tar as tar
from pyterrier_tar.formats import files

DATA = Path(__file__).parents[1] / 'data'
RECORD = np.array([[1, 0], [np.nan, np.nan], [0, 1], [-1, 1], [1, 1]])


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a checkpoint folder the way TARexp does."""
    module = types.ModuleType('tarexp.ledger')
    module.Ledger = type('Ledger', (), {'__module__': 'tarexp.ledger'})
    monkeypatch.setitem(sys.modules, 'tarexp', types.ModuleType('tarexp'))
    monkeypatch.setitem(sys.modules, 'tarexp.ledger', module)

    def write(record=RECORD, protocol=4, name='ledger.pgz', edit=lambda data: data, **config):
        ledger = module.Ledger()
        ledger._record = record
        (tmp_path / name).write_bytes(gzip.compress(edit(pickle.dumps(ledger, protocol))))
        (tmp_path / 'workflow_config.pgz').write_bytes(gzip.compress(pickle.dumps(config, protocol)))
        return tmp_path

    return write


@pytest.mark.parametrize('path', ['tarexp_run', 'tarexp_run/it_9', 'tarexp_run/it_9/ledger.pgz'])
def test_checkpoint_written_by_tarexp(path):
    history = tar.read_tarexp(DATA / path, docnos=[f'd{row}' for row in range(200)], qid=7)
    trajectory, scores = history.trajectory, history.score_snapshots
    assert history.rounds['batch_size'].tolist() == [2] + [10] * 9
    assert trajectory.groupby('round')['label'].sum().tolist() == [1, 1, 4, 3, 1, 2, 0, 1, 1, 0]
    assert trajectory[['qid', 'rank', 'collection_size']].iloc[1].tolist() == ['7', 1, 200]
    assert 'd7' in set(trajectory['docno'][trajectory['prior']])
    assert scores.groupby('index').size().to_dict() == dict.fromkeys(range(2, 93, 10), 200)
    assert scores['score'].iloc[[0, -1]].tolist() == pytest.approx([0.428477, 0.116511], abs=1e-6)
    assert tar.Quant(0.5, score_snapshots=scores).stop_report(trajectory)['stop'].item() == 82


def test_neither_seeds_nor_a_dataset_sorted_by_label_fake_a_dry_run():
    labels = np.arange(400) < 200
    for rounds in np.minimum(np.arange(400), 1), np.repeat([1, 0], 200):
        trajectory = tar.import_tarexp(np.column_stack([rounds, labels])).trajectory
        assert not tar.ConsecutiveIrrelevant(50).stop_report(trajectory)['fired'].item()


def test_controls_are_kept_apart():
    history = tar.read_tarexp(DATA / 'tarexp_control_ledger.pgz')
    assert history.trajectory.groupby('round')['label'].sum().tolist() == [0, 7, 2, 1, 4, 1]
    assert (len(history.trajectory), len(history.control), history.control['label'].sum()) == (52, 30, 2)
    assert history.metadata['unreviewed'] == 118
    assert history.metadata['missing_score_rounds'] == list(range(6))


def test_the_latest_checkpoint_is_found_by_number(tmp_path):
    shutil.copytree(DATA / 'tarexp_run/it_9', tmp_path / 'it_10')
    (tmp_path / 'it_9').mkdir()
    assert len(tar.read_tarexp(tmp_path).trajectory) == 92


@pytest.mark.parametrize('protocol', [3, 4, 5])
@pytest.mark.parametrize('record', [RECORD, np.asfortranarray(RECORD), RECORD.astype('>f4')])
def test_each_way_of_pickling_an_array(save, protocol, record):
    scores = collections.OrderedDict({np.int64(1): np.linspace(0, 1, 5)})
    history = tar.read_tarexp(save(record, protocol, 'frozenledger.pgz', _saved_scores=scores), docnos='abcde')
    assert history.trajectory[['docno', 'round', 'label']].to_numpy().tolist() == [
        ['c', 0, 1],
        ['e', 1, 1],
        ['a', 1, 0],
    ]
    assert history.score_snapshots[['index', 'score']].to_numpy().tolist() == [[3, score] for score in scores[1]]


def test_module_names_of_numpy_1(save):
    path = save(protocol=3, edit=lambda data: data.replace(b'numpy._core', b'numpy.core'))
    assert tar.read_tarexp(path).control['docno'].tolist() == ['3']


def test_nothing_is_executed_even_when_trusted(save, tmp_path):
    path = save(extra=MakesFolder(tmp_path / 'made'))
    with pytest.raises(ValueError, match=r'mkdir.*trusted=True'):
        tar.read_tarexp(path)
    assert len(tar.read_tarexp(path, trusted=True).trajectory) == 3
    assert not (tmp_path / 'made').exists()


@pytest.mark.parametrize(
    ('settings', 'message'),
    [
        ({'record': RECORD.astype(object)}, 'array of numbers'),
        ({'record': RECORD[:, 0]}, 'a round and a label'),
        ({'record': np.array([[0, np.nan]])}, 'label must be a number'),
        ({'record': RECORD[[1, 3]]}, 'no reviewed documents'),
        ({'edit': lambda data: data[:-30]}, 'cannot be read'),
        ({'edit': lambda data: pickle.dumps([])}, 'holds no TARexp ledger'),
        ({'name': 'other.pgz'}, 'must hold one of'),
        ({'_saved_scores': {2: np.zeros(5)}}, 'has round 2'),
        ({'_saved_scores': {1: np.zeros(4)}}, 'must score 5 documents'),
    ],
)
def test_bad_checkpoints_are_refused(save, settings, message):
    with pytest.raises(ValueError, match=message):
        tar.read_tarexp(save(**settings))


def test_other_and_oversized_files_are_refused(save, monkeypatch):
    with pytest.raises(ValueError, match='Not a gzipped file'):
        tar.read_tarexp(__file__)
    monkeypatch.setattr(files, 'MAX_UNPACKED_BYTES', 50)
    with pytest.raises(ValueError, match='unpacks to more than'):
        tar.read_tarexp(save())


def test_a_ledger_in_memory():
    ledger = types.SimpleNamespace(_record=RECORD)
    assert tar.import_tarexp(ledger, docnos=range(10, 15), qid='q').trajectory['docno'].tolist() == ['12', '14', '10']
    for docnos, message in ('abcd', "ledger's 5 documents"), ('abcda', 'more than once'):
        with pytest.raises(ValueError, match=message):
            tar.import_tarexp(ledger, docnos=docnos)
