"""The samples against the record of decisions that was kept while they were made."""

import shutil
from pathlib import Path

import pytest

import pyterrier_tar as tar

DATA = Path(__file__).parents[1] / 'data'
V1 = [1, 4, 7, 9, 10, 11, 15, 17, 22, 25, 34, 38, 40, 50, 51]
V2 = [1, 24, 38, 39, 42, 43, 44, 47, 48, 49, 51, 55, 84]
V3 = [1, 21, 22, 23, 30, 34, 42, 44, 53, 54, 56, 77, 88, 92]
BUSCAR = [1, 2, 3, 4, 5, 8, 18, 21, 26, 30, 37, 40, 48, 49, 52, 61, 70, 79, 101, 102, 114, 135, 152, 167]
RAYYAN = [1, 2, 3, 5, 6, 7, 13, 40, 47, 51, 66]

ORDERED = {
    'asreview_v1_half.asreview': (200, 100, V1),
    'asreview_v1_finished.asreview': (200, 200, [*V1, 154]),
    'asreview_v1_simulation.asreview': (200, 167, [1, 3, 4, 6, 10, 22, 23, 29, 36, 39, 49, 52, 87, 99, 105, 167]),
    'asreview_v2_half.asreview asreview_v2_half.csv': (200, 100, V2),
    'asreview_v2_finished.asreview asreview_v2_finished.csv': (200, 200, [*V2, 134, 137, 146]),
    'asreview_v2_ris_half.ris': (80, 40, [1, 6, 7, 28, 37]),
    'asreview_v3_half.asreview asreview_v3_half.csv asreview_v3_half.tsv asreview_v3_half.xlsx': (200, 100, V3),
    'asreview_v3_half_labelled_only.csv': (None, 100, V3),
    'asreview_v3_finished.asreview asreview_v3_finished.csv': (200, 200, [*V3, 125, 148]),
    'asreview_v3_ris_half.ris': (80, 40, [1, 4, 5, 10, 14, 15, 22]),
    'asreview_v3_duplicates_half.asreview asreview_v3_duplicates_half.csv': (90, 45, [1, 5, 7, 17, 19, 22, 27, 32]),
    'asreview_v3_same_second_half.asreview': (90, 45, [1, 4, 7, 9, 11, 13, 15, 17, 23, 40]),
    'asreview_v3_reimported.asreview asreview_v3_reimported.csv': (200, 140, [*range(87, 101), 125]),
    'asreview_v3_simulation.asreview': (200, 187, [1, 19, 23, 31, 33, 36, 39, 45, 52, 55, 58, 71, 103, 128, 134, 187]),
    'rayyan_one_screener': (120, 70, RAYYAN),
    'rayyan_one_screener/customizations_log.csv': (None, 70, RAYYAN),
    'rayyan_two_screeners': (120, 70, [1, 2, 3, 4, 5, 6, 8, 15, 16, 18, 25, 40, 53, 67]),
    'buscar_relevant_seen.csv': (600, 480, BUSCAR),
}
UNORDERED = {
    'asreview_v1_half.csv asreview_v1_half.tsv asreview_v1_half.xlsx': (200, 100, 15),
    'asreview_v1_half_relevant_only.csv asreview_v3_reimported_relevant_only.csv': (None, None, 15),
    'asreview_v1_finished.csv': (200, 200, 16),
    'asreview_v1_ris_half.ris': (80, 40, 5),
    'rayyan_one_screener/articles.csv': (120, 70, 11),
    'rayyan_two_screeners/articles.csv': (120, 70, 14),
    'covidence': (120, 70, 12),
    'eppi_coding_report.json': (120, 75, 10),
    'eppi_progress_table.csv': (None, 75, 10),
    'synergy-dataset-1.0': (40, 40, 5),
    'tarexp_run tarexp_run/it_9': (200, 92, 14),
    'tarexp_control_ledger.pgz': (200, 52, 15),
}


def cases(table):
    return [pytest.param(name, *answer, id=name) for names, answer in table.items() for name in names.split()]


def positions(frame, column='label'):
    return (frame['rank'][frame[column] > 0] + 1).tolist()


@pytest.mark.parametrize(('name', 'total', 'screened', 'hits'), cases(ORDERED))
def test_ordered_samples(name, total, screened, hits):
    review = tar.read_screening(DATA / name)
    assert (review.total, review.screened, review.relevant) == (total, screened, len(hits))
    assert positions(review.trajectory) == hits
    assert len(review.trajectory) == review.trajectory['docno'].nunique() == screened
    assert set(review.trajectory.get('collection_size', [None])) == {total}


@pytest.mark.parametrize(('name', 'total', 'screened', 'relevant'), cases(UNORDERED))
def test_unordered_samples_give_counts_and_no_trajectory(name, total, screened, relevant):
    review = tar.read_screening(DATA / name)
    assert (review.total, review.screened, review.relevant) == (total, screened, relevant)
    with pytest.raises(ValueError, match='order'):
        _ = review.trajectory


@pytest.mark.parametrize(
    ('coarse', 'exact'),
    [
        ('spreadsheet_resaved.csv', 'asreview_v3_half.asreview'),
        ('asreview_v3_same_second_half.csv', 'asreview_v3_same_second_half.asreview'),
    ],
)
def test_ties_in_time_only_ever_delay_a_relevant_record(coarse, exact):
    read, true = (positions(tar.read_screening(DATA / name).trajectory) for name in (coarse, exact))
    assert read != true
    assert all(0 <= late - place <= 4 for late, place in zip(read, true, strict=True))


@pytest.mark.parametrize('suffix', ['.asreview', '.csv'])
@pytest.mark.parametrize(('stem', 'priors'), [('v2_half', 2), ('v3_half', 2), ('v3_reimported', 100)])
def test_priors_are_flagged(stem, suffix, priors):
    trajectory = tar.read_screening(DATA / f'asreview_{stem}{suffix}').trajectory
    assert positions(trajectory, 'prior') == list(range(1, priors + 1))


def test_maybe_and_conflict_are_flagged():
    assert positions(tar.read_screening(DATA / 'rayyan_two_screeners').trajectory, 'doubtful') == [18, 25]


@pytest.mark.parametrize('name', ['rayyan_two_screeners', 'covidence'])
def test_a_zip_reads_as_its_folder(name, tmp_path):
    archive = shutil.make_archive(tmp_path / 'export', 'zip', DATA, name)
    assert tar.read_screening(archive).records.equals(tar.read_screening(DATA / name).records)


@pytest.mark.parametrize('name', ['v1_simulation.asreview', 'v3_simulation.asreview', 'v3_finished.csv'])
def test_a_finished_review_is_completed(name):
    review = tar.read_screening(DATA / f'asreview_{name}')
    assert review.completed()['docno'].nunique() == 200
    assert positions(review.completed()) == positions(review.trajectory)


@pytest.mark.parametrize(
    ('name', 'cause'),
    [
        ('v3_half.asreview', 'unfinished'),
        ('v3_half_labelled_only.csv', 'may be unfinished'),
        ('v3_reimported.csv', 'unfinished'),
        ('v1_finished.csv', 'order'),
    ],
)
def test_other_reviews_are_not_completed(name, cause):
    with pytest.raises(ValueError, match=cause):
        tar.read_screening(DATA / f'asreview_{name}').completed()
