"""The page in a real browser, as a reviewer uses it."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pyterrier_tar as tar
from pyterrier_tar.cli import main

DATA = Path(__file__).parents[1] / 'data'
HEADLINES = {'stop': 'You can stop.', 'confirm': 'Confirm first.', 'continue': 'Keep screening.'}
TOTAL, IN_ORDER = 'How many records does your review have', 'Did you read each record in this order'
UNLABELLED = """[...document.querySelectorAll('input:not([type=hidden]), select, textarea')]
    .filter(control => !control.labels[0]?.textContent.trim()).map(control => control.name)"""


def press(page, name):
    """Go on by a button or link. Every page that is reached must be in plain words, and have its controls labelled."""
    with page.expect_navigation():
        page.get_by_text(name, exact=True).click()
    assert not re.search(
        r'`|--\w|=True|\btar\.\w|\b(in_order|dry_run|\w+_column|\w+_values)\b', page.inner_text('body')
    )
    assert page.evaluate(UNLABELLED) == []


def give(page, *files, target=None):
    if target:
        page.get_by_label('Recall target').fill(target)
    page.get_by_label('Drop your export here').set_input_files(files)
    press(page, 'Check my review')


def answer_with(page, question, reply):
    page.get_by_role('group', name=question).get_by_label(reply).check()


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_text(name, exact=True).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def drop(page, name, text):
    script = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true, cancelable: true}));
    }"""
    page.evaluate(script, [name, text])


@pytest.fixture
def agrees(page, capsys):
    """Asserts that the page shows the command's verdict, figures and paragraph, and returns the verdict."""

    def compare(*arguments):
        arguments = ['check', *map(str, arguments)]
        assert main([*arguments, '--json']) == 0
        expected = json.loads(capsys.readouterr().out)
        assert page.inner_text('h1') == HEADLINES[expected['verdict']]
        assert page.inner_text('#methods') == expected['methods']
        main(arguments)
        printed = capsys.readouterr().out.split('\n\n')[1].splitlines()
        shown = page.locator('#figures tr').all_inner_texts()
        assert [row.split() for row in shown] == [row.split() for row in printed]
        return expected['verdict']

    return compare


def sheet(path, heading='decision', yes='yes', no='no', **columns):
    """1,000 records, of which 900 are screened: enough to stop, if the size and the order are as they seem."""
    decisions = [yes if row < 300 and row % 3 == 1 else no for row in range(900)] + [''] * 100
    pd.DataFrame({'id': range(1, 1001), heading: decisions, **columns}).to_csv(path, index=False)
    return path


def confirm(page, total='1000'):
    page.get_by_label(TOTAL).fill(total)
    answer_with(page, IN_ORDER, 'Yes')
    press(page, 'Confirm and check again')


@pytest.mark.parametrize(
    'name', ['asreview_v3_half.asreview', 'asreview_v3_half.xlsx', 'rayyan_two_screeners', 'covidence']
)
def test_an_export_gets_the_commands_answer(page, agrees, name):
    path = DATA / name
    give(page, *(path.iterdir() if path.is_dir() else [path]), target='90')
    agrees(path, '--target', 0.9)


def test_a_zip_of_a_folder_with_a_closing_run(page, agrees, tmp_path):
    give(page, shutil.make_archive(tmp_path / 'stages', 'zip', DATA, 'covidence'), target='60')
    assert agrees(DATA / 'covidence', '--target', 0.6) == 'continue'
    page.get_by_label('How many irrelevant records have you read').fill('50')
    press(page, 'Check again')
    assert agrees(DATA / 'covidence', '--target', 0.6, '--dry-run', 50) == 'stop'


def test_the_sample_by_keyboard_alone(page):
    for _ in range(20):
        page.keyboard.press('Tab')
        if page.evaluate('document.activeElement.name') == 'sample':
            break
    with page.expect_navigation():
        page.keyboard.press('Enter')
    assert page.inner_text('h1') == 'Keep screening.'
    assert 'made up' in page.inner_text('.context')
    assert page.get_by_role('img', name=re.compile('Gain curve.*forecast')).is_visible()


def test_a_stop_needs_every_confirmation_to_be_given(page, agrees, tmp_path):
    path = sheet(tmp_path / 'mine.csv')
    give(page, path)
    assert agrees(path) == 'confirm'
    assert page.get_by_label(TOTAL).input_value() == ''
    assert page.locator('#questions :checked').count() == 0
    press(page, 'Confirm and check again')
    assert agrees(path) == 'confirm'

    page.get_by_label(TOTAL).fill('1,000')
    answer_with(page, IN_ORDER, 'No')
    press(page, 'Confirm and check again')
    assert agrees(path, '--total', 1000) == 'confirm'
    assert 'cannot support a stop' in page.inner_text('#questions')

    answer_with(page, IN_ORDER, 'Yes')
    press(page, 'Confirm and check again')
    assert agrees(path, '--total', 1000, '--in-order') == 'stop'

    page.get_by_label(TOTAL).fill('9000')
    press(page, 'Check again')
    assert agrees(path, '--total', 9000, '--in-order') == 'continue'


@pytest.mark.parametrize('way_back', ['tab', 'history'])
def test_nothing_passes_from_one_file_to_the_next(page, agrees, tmp_path, way_back):
    path = sheet(tmp_path / 'mine.csv')
    page.get_by_label('Track record').check()
    give(page, path, target='90')
    confirm(page)
    assert agrees(path, '--total', 1000, '--in-order', '--target', 0.9, '--rule', 'TrackRecord') == 'stop'
    if way_back == 'tab':
        press(page, 'Check a file')
    else:
        page.go_back()
        page.go_back()
    give(page, path)
    assert agrees(path) == 'confirm'
    assert page.get_by_label(TOTAL).input_value() == ''
    assert page.locator('#questions :checked').count() == 0


def test_the_question_on_order_names_all_that_a_yes_confirms(page, tmp_path):
    page.get_by_label('Track record').check()
    give(page, sheet(tmp_path / 'mine.csv'))
    question = page.get_by_role('group', name=IN_ORDER).inner_text()
    assert 'none skipped, filtered out or added later' in question
    assert 'kept ranking the list anew' in question
    assert 'filled with 0 or FALSE' in question


def test_an_unknown_size_and_priors_are_asked_for(page, agrees):
    path = DATA / 'asreview_v3_half_labelled_only.csv'
    give(page, path, target='50')
    for wrong, problem in (('many', 'needs a whole number'), ('50', 'there are 100 records')):
        page.get_by_label(TOTAL).fill(wrong)
        press(page, 'Check again')
        assert problem in page.inner_text('[role=alert]')
    page.get_by_label(TOTAL).fill('125')
    press(page, 'Check again')
    assert agrees(path, '--target', 0.5, '--total', 125) == 'confirm'
    page.get_by_label('How many records did you label by hand').fill('4')
    press(page, 'Confirm and check again')
    assert agrees(path, '--target', 0.5, '--total', 125, '--priors', 4) == 'stop'


def test_bulk_exclusions_are_asked_about(page, agrees, tmp_path):
    seconds = [60 * row + row % 7 for row in range(320)] + [30_000] * 670 + [None] * 10
    times = pd.Timestamp('2026-03-02 09:00') + pd.to_timedelta(seconds, 's')
    decisions = ['yes' if row < 300 and row % 3 == 1 else 'no' for row in range(990)] + [''] * 10
    path = tmp_path / 'bulk.csv'
    pd.DataFrame({'id': range(1000), 'decision': decisions, 'timestamp': times}).to_csv(path, index=False)
    give(page, path, target='90')
    page.get_by_label(TOTAL).fill('1000')
    answer_with(page, 'Did someone judge each record', 'No')
    press(page, 'Confirm and check again')
    assert agrees(path, '--target', 0.9, '--total', 1000) == 'confirm'
    answer_with(page, 'Did someone judge each record', 'Yes')
    press(page, 'Confirm and check again')
    assert agrees(path, '--target', 0.9, '--total', 1000, '--bulk-checked') == 'stop'


@pytest.mark.parametrize(('reply', 'option'), [('2 March', '--day-first'), ('3 February', '--month-first')])
def test_dates_that_read_two_ways_are_asked_about(page, agrees, tmp_path, reply, option):
    path = sheet(tmp_path / 'dated.csv', timestamp=['02/03/2026'] * 450 + ['03/02/2026'] * 450 + [''] * 100)
    give(page, path)
    answer_with(page, 'which day is 02/03/2026', reply)
    press(page, 'Check again')
    agrees(path, option)


def test_columns_and_meanings_are_picked_from_the_file(page, agrees, tmp_path):
    path = sheet(tmp_path / 'dutch.csv', 'oordeel', 'houden', 'weg', taal=['nl', 'en'] * 500, beurt=range(1000))
    give(page, path)
    assert page.locator('input:checked').count() == 0
    page.get_by_role('checkbox', name='oordeel').check()
    assert page.locator('.meaning:visible label').all_inner_texts() == ['weg', 'houden']
    page.get_by_label('weg', exact=True).select_option('Irrelevant')
    press(page, 'Read it this way')
    assert "'houden'" in page.inner_text('[role=alert]')
    page.get_by_label('houden', exact=True).select_option('Relevant')
    press(page, 'Read it this way')
    confirm(page)
    meanings = ['--relevant-values', 'houden', '--irrelevant-values', 'weg']
    options = ['--label-column', 'oordeel', *meanings, '--total', 1000]
    assert agrees(path, *options, '--in-order') == 'stop'

    press(page, 'Choose columns')
    press(page, 'Read it this way')
    assert agrees(path, *options) == 'confirm'
    press(page, 'Choose columns')
    page.get_by_label('Time or position').select_option('beurt')
    press(page, 'Read it this way')
    agrees(path, *options, '--order-column', 'beurt')


def test_a_column_that_may_hold_decisions_is_asked_about(page, agrees, tmp_path):
    path = sheet(tmp_path / 'two.csv', Ann=['no'] * 880 + ['yes'] * 20 + [''] * 100)
    give(page, path)
    assert page.locator('#questions :checked').count() == 0
    for name in ('decision', 'Ann'):
        page.get_by_role('checkbox', name=name).check()
    confirm(page)
    named = ['--label-column', 'decision', '--label-column', 'Ann']
    assert agrees(path, *named, '--total', 1000, '--in-order') == 'continue'


def test_typed_counts_and_batches(page, agrees):
    press(page, 'Type counts')
    for label, text in (('Records in the review', '5 000'), ('Records screened', '3.000'), ('Relevant found', '3001')):
        page.get_by_label(label).fill(text)
    press(page, 'Check my review')
    assert 'more than the 3,000 screened' in page.inner_text('[role=alert]')
    page.get_by_label('Relevant found').fill('200')
    page.get_by_label('Irrelevant records in a row').fill('950')
    press(page, 'Check my review')
    assert agrees('--total', 5000, '--screened', 3000, '--relevant', 200, '--dry-run', 950) == 'stop'

    press(page, 'Type counts')
    page.get_by_label('Records in the review').fill('5000')
    page.get_by_text('I have counts for each batch').click()
    page.get_by_label('Batches').fill('1,000 180\n1000:20\n\n500, 0\n')
    press(page, 'Check my review')
    agrees('--total', 5000, '--batches', '1000:180', '1000:20', '500:0')


def test_a_target_that_cannot_be_used_can_be_changed(page, agrees):
    path = DATA / 'asreview_v3_half.asreview'
    page.get_by_label('Track record').check()
    give(page, path, target='0.95')
    assert 'must be a percentage' in page.inner_text('[role=alert]')
    page.get_by_label('Recall target').fill('100')
    press(page, 'Check with these')
    assert 'TrackRecord cannot be used' in page.inner_text('[role=alert]')
    page.get_by_label('Recall target').fill('97,5%')
    page.get_by_label('Confidence').fill('90')
    press(page, 'Check with these')
    agrees(path, '--target', 0.975, '--confidence', 0.9, '--rule', 'TrackRecord')


def test_a_worklist_is_drawn_once_and_brought_back(page, agrees, tmp_path):
    give(page, *(DATA / 'covidence').iterdir(), target='80')
    press(page, 'Draw a worklist')
    last_draw = int(re.search(r'down to draw (\d+)', page.inner_text('header'))[1])
    drawn = download(page, 'Download for a spreadsheet', tmp_path).read_bytes()
    assert download(page, 'Download as RIS', tmp_path).read_text(encoding='utf-8').count('TY  - ') == 50
    press(page, 'Back to the answer')
    press(page, 'Draw a worklist')
    path = download(page, 'Download for a spreadsheet', tmp_path)
    assert path.read_bytes() == drawn == tar.write_worklist(DATA / 'covidence', tmp_path / 'by-python.csv').read_bytes()

    for screened, verdict in ((last_draw - 1, 'continue'), (last_draw, 'stop')):
        pd.read_csv(path).assign(decision=['no'] * screened + [''] * (50 - screened)).to_csv(path, index=False)
        page.get_by_label('Drop your screened worklist').set_input_files(path)
        press(page, 'Check the worklist')
        assert agrees(path, '--target', 0.8) == verdict


def test_a_worklist_that_cannot_be_drawn_says_why(page):
    give(page, DATA / 'asreview_v3_half_labelled_only.csv')
    page.get_by_label(TOTAL).fill('200')
    press(page, 'Check again')
    press(page, 'Draw a worklist')
    assert 'may not list them all' in page.inner_text('[role=alert]')


def test_the_paragraph_is_copied_and_the_report_saved(page, tmp_path):
    path = sheet(tmp_path / 'mine.csv')
    give(page, path)
    confirm(page)
    answer = tar.check(path, total=1000, in_order=True)
    page.get_by_text('Copy the paragraph').click()
    page.get_by_text('Copied.').wait_for()
    assert page.evaluate('navigator.clipboard.readText()') == answer.methods
    assert download(page, 'Save the report', tmp_path).read_text(encoding='utf-8') == answer.to_html()


def test_the_plan_is_the_commands(page, capsys):
    press(page, 'Plan a review')
    page.get_by_label('Records in the review').fill('4,000')
    page.get_by_label('Relevant records that you expect').fill('60 to 150')
    page.get_by_label('Random sample').check()
    press(page, 'Plan my review')
    main(['plan', '--total', '4000', '--relevant', '60-150', '--rule', 'FiniteTarget', '--json'])
    expected = json.loads(capsys.readouterr().out)
    assert page.inner_text('#protocol') == expected['protocol']
    assert [' '.join(cell.split()) for cell in page.locator('.work td').all_inner_texts()] == [
        '{likely:,} ({low:,} to {high:,})'.format(**work) for work in expected['work']
    ]
    page.get_by_label('Records in the review').fill('100')
    press(page, 'Plan again')
    assert 'cannot be 150 relevant records among 100' in page.inner_text('[role=alert]')
    page.get_by_label('Relevant records that you expect').fill('5')
    press(page, 'Plan my review')
    assert page.inner_text('h1') == 'Plan to screen every record.'


def test_bad_files_are_refused_as_the_command_refuses_them(page, server, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = (DATA / 'asreview_v3_half.asreview').read_bytes()
    bad = {'empty.csv': b'', 'cut.asreview': project[:9000], 'paper.pdf': bytes(500), 'old.xls': b'x', 'a.json': b'{'}
    for name, content in bad.items():
        Path(name).write_bytes(content)
        give(page, tmp_path / name)
        assert main(['check', name]) == 2
        assert capsys.readouterr().err.strip().endswith(page.inner_text('[role=alert]'))
        assert name in page.inner_text('[role=alert]')
        press(page, 'Choose another file')


def test_a_files_text_stays_text(page, tmp_path):
    markup = '"\'><img src=x class=injected>{{7*7}}'
    drop(page, '<b class=injected>.csv', sheet(tmp_path / 'mine.csv', markup, markup + 'y', 'no').read_text())
    press(page, 'Check my review')
    page.get_by_role('checkbox').check()
    assert page.locator('.meaning label').last.inner_text() == markup + 'y'
    assert page.locator('.injected').count() == 0
    page.locator('.meaning select').last.select_option('Relevant')
    press(page, 'Read it this way')
    assert page.inner_text('h1') == 'Confirm first.'
    page.get_by_label(TOTAL).fill(markup)
    press(page, 'Confirm and check again')
    assert markup in page.inner_text('[role=alert]')
    assert page.locator('.injected').count() == 0


def test_a_file_past_the_limit_is_not_sent(page, tmp_path):
    with (tmp_path / 'huge.csv').open('wb') as file:
        file.truncate(10**9 + 1)
    page.get_by_label('Drop your export here').set_input_files(tmp_path / 'huge.csv')
    assert 'limit of 1 GB' in page.inner_text('.chosen')
    assert page.evaluate('files.files.length') == 0


def test_a_sign_of_progress_shows_until_the_answer_comes(page):
    assert not page.get_by_role('progressbar').is_visible()
    page.route('**/review', lambda route: route.fulfill(status=204))  # With no content, the browser stays waiting.
    page.get_by_text('Try a sample review').click()
    assert page.get_by_role('progressbar').is_visible()
    page.keyboard.press('Escape')
    assert not page.get_by_role('progressbar').is_visible()


def test_a_narrow_window_and_print(page, server):
    page.set_viewport_size({'width': 320, 'height': 600})
    page.get_by_label('Recall target').fill('80')
    press(page, 'Try a sample review')
    review = page.url.partition('?')[0]
    answer, plan = page.url, f'{server.address}plan?total=150000&relevant=900'
    for address in (server.address, f'{server.address}counts', f'{review}/columns', f'{review}/worklist', answer, plan):
        page.goto(address)
        assert page.evaluate('document.documentElement.scrollWidth') <= 320, address
    page.emulate_media(media='print')
    for address, paragraph in ((plan, '#protocol'), (answer, '#methods')):
        page.goto(address)
        assert page.locator('button:visible, input:visible, a:visible').count() == 0
        assert page.locator(paragraph).is_visible()
    assert 'is taken to list every record' in page.inner_text('main')
