"""Times the reviewer's page on 200,000 records, from pressing the button to the answer. Needs chromium and playwright.

python benchmarks/page.py

These are wall-clock times, so run it on an idle machine.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from own_calls import export
from playwright.sync_api import sync_playwright

RECORDS = 200_000
QUIET_BROWSER = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']


def time_upload(page, address, path):
    page.goto(address)
    page.get_by_label('Drop your export here').set_input_files(path)
    start = perf_counter()
    with page.expect_navigation():
        page.get_by_text('Check my review', exact=True).click()
    print(f'{path.name}, {path.stat().st_size / 1e6:.0f} MB: {perf_counter() - start:.1f} s, {page.inner_text("h1")}')


def main():
    command = [sys.executable, '-m', 'pyterrier_tar', 'app', '--no-browser']
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            address, records = re.search(r'http://\S+', server.stdout.readline())[0], export(RECORDS)
            records.to_csv(Path(folder, 'export.csv'), index=False)
            records.to_excel(Path(folder, 'export.xlsx'), index=False)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which('chromium'), args=QUIET_BROWSER
                ).new_page()
                for path in sorted(Path(folder).iterdir()):
                    time_upload(page, address, path)
        finally:
            server.terminate()


if __name__ == '__main__':
    main()
