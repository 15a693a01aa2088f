import os
from pathlib import Path

import pytest

MIRROR = os.environ.get('PYTERRIER_TAR_MIRROR')


@pytest.fixture(scope='session', autouse=True)
def offline_home(tmp_path_factory):
    """Keep every test off the network and out of the user's PyTerrier cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('PYTERRIER_HOME', str(tmp_path_factory.mktemp('home')))
        patch.setenv('PYTERRIER_TAR_MIRROR', MIRROR or str(tmp_path_factory.mktemp('empty-mirror')))
        patch.setenv('PT_TEST_TRANSFORMER_REPORTS', '0')
        patch.setenv('MPLBACKEND', 'agg')
        yield


@pytest.fixture(scope='session')
def mirror():
    if not MIRROR or (Path(MIRROR).is_dir() and not any(Path(MIRROR).iterdir())):
        pytest.skip('needs real data: set PYTERRIER_TAR_MIRROR to a folder filled by pyterrier-tar fetch')
    return Path(MIRROR)


@pytest.fixture(scope='session')
def waterloo(mirror):
    """CLEF 2017's Waterloo B run, completed and labelled."""
    import pyterrier as pt

    import pyterrier_tar as tar

    dataset = pt.get_dataset('tar:clef2017')
    return (tar.Complete(dataset) >> tar.Label(dataset))(dataset.get_results('Waterloo/B-rank-normal'))
