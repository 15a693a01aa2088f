"""Covidence's exports: one file a stage, with the stage only in the file's name."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from ...formats.cells import IRRELEVANT, RELEVANT, UNSCREENED
from ...formats.files import File
from ...formats.ris import read_records
from .screening import Screening, assemble, table_details

COLUMNS = ('Covidence #', 'Title', 'Abstract')
STAGES = {
    'screen': UNSCREENED,
    'irrelevant': IRRELEVANT,
    'select': RELEVANT,
    'included': RELEVANT,
    'excluded': RELEVANT,  # excluded at full text, so it passed abstract screening
}
STAGE_FILE = re.compile(rf'review_(\d+)_({"|".join(STAGES)})_', re.IGNORECASE)


def read_covidence(files: Sequence[File]) -> Screening:
    """Read the stage files of one review."""
    named = [match for file in files if (match := STAGE_FILE.search(file.name))]
    stages = [match[2].lower() for match in named]
    if len({match[1] for match in named}) > 1 or len(set(stages)) < len(stages):
        raise ValueError('These Covidence files are from more than one review or export. Keep one file for each stage.')
    if not any(STAGES[stage] == RELEVANT for stage in stages):
        raise ValueError('Covidence writes a file for each stage. Put all five in one folder, and give the folder.')
    tables = [read_records(file, COLUMNS) for file in files]
    docnos = [
        id_ or f'{stage} {row}'
        for stage, table in zip(stages, tables, strict=True)
        for row, id_ in table.first('Covidence #').items()
    ]
    missing = [stage for stage in STAGES if stage not in stages]
    notes = ['Records at the select, included and excluded stages passed abstract screening, so they are relevant.']
    if missing:
        notes.append(f'There is no file for these stages: {", ".join(missing)}.')
    screening = assemble(
        'Covidence export',
        docnos,
        np.repeat([STAGES[stage] for stage in stages], [len(table) for table in tables]),
        whole=not missing,
        notes=tuple(notes),
        unordered='Covidence exports no times.',
        details=table_details(*tables),
    )
    return dataclasses.replace(screening, screened=None) if 'irrelevant' in missing else screening
