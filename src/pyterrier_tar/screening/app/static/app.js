// Comforts only: dropping files, a sign of progress, copying and printing. The server makes every decision.
'use strict';

const all = selector => [...document.querySelectorAll(selector)];
const busy = document.getElementById('busy');
const dropZone = document.querySelector('.drop');
const fileInput = document.getElementById('files');

function showChosenFiles(refusal = '') {
  const files = [...fileInput.files];
  if (files.reduce((bytes, file) => bytes + file.size, 0) > Number(dropZone.dataset.limit)) {
    refusal = dropZone.dataset.tooLarge;
  }
  if (refusal) fileInput.value = '';
  dropZone.classList.toggle('filled', fileInput.files.length > 0);
  const chosen = dropZone.querySelector('.chosen');
  chosen.classList.toggle('alert', Boolean(refusal));
  chosen.textContent = refusal || (files.length > 1 ? files.map(file => file.name).join(', ') : '');
}

function takeDroppedFiles({items, files}) {
  if ([...items].some(item => item.webkitGetAsEntry()?.isDirectory)) {
    showChosenFiles('That is a folder. Open it and drop its files together, or drop a zip of it.');
  } else if (files.length) {
    fileInput.files = files;
    showChosenFiles();
  }
}

function showMeaningsOfTickedColumns() {
  const ticked = all('[name=label_column]:checked').map(box => box.value);
  for (const row of all('.meaning')) {
    row.hidden = !JSON.parse(row.dataset.columns).some(name => ticked.includes(name));
    row.querySelector('select').disabled = row.hidden;
  }
  for (const meanings of all('#meanings')) meanings.hidden = ticked.length === 0;
}

async function copy(paragraph) {
  const status = document.getElementById('copied');
  try {
    await navigator.clipboard.writeText(paragraph.textContent);
    status.textContent = 'Copied.';
  } catch {
    getSelection().selectAllChildren(paragraph);
    status.textContent = 'The paragraph is selected. Copy it with your keyboard.';
  }
}

// A file that is dropped anywhere is caught, since the browser would otherwise leave the page to show it.
addEventListener('dragover', event => {
  event.preventDefault();
  dropZone?.classList.add('over');
});
addEventListener('dragleave', () => dropZone?.classList.remove('over'));
addEventListener('drop', event => {
  event.preventDefault();
  dropZone?.classList.remove('over');
  if (dropZone) takeDroppedFiles(event.dataTransfer);
});

addEventListener('change', ({target}) => {
  if (target === fileInput) showChosenFiles();
  if (target.name === 'label_column') showMeaningsOfTickedColumns();
});
addEventListener('submit', () => { busy.hidden = false; });
addEventListener('keydown', ({key}) => { busy.hidden ||= key === 'Escape'; });
addEventListener('click', event => {
  const {target} = event;
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (target.matches('a.button:not([data-download])') && !opensElsewhere) busy.hidden = false;
  if (target === busy) busy.hidden = true;
  if (target.matches('[data-copy]')) copy(document.getElementById(target.dataset.copy));
  if (target.matches('[data-print]')) print();
});

// Going back must not bring back what was entered for an earlier file.
addEventListener('pageshow', event => {
  busy.hidden = true;
  if (event.persisted) all('form').forEach(form => form.reset());
  if (dropZone) showChosenFiles();
  showMeaningsOfTickedColumns();
});
