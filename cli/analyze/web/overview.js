// A bake's statistics as a table that sorts and filters, with a row for each hardware stage of each pipeline.
'use strict';

const kRowsAtOnce = 500;
// For statistics from before the key `stage`, which have only the hardware's.
const kStages = { hs: 'Tessellation control', gs: 'Vertex or geometry', vs: 'Vertex', ps: 'Fragment', cs: 'Compute' };
const titleOf = (stage) =>
  stage
    .replaceAll('tess-', 'tessellation-')
    .split('+')
    .map((word) => word.charAt(0).toUpperCase() + word.slice(1).replace('-', ' '))
    .join(' + ');

// A first click puts the worst on top, which for text and for occupancy is the lowest.
const kColumns = [
  { key: 'pipeline', title: 'Pipeline', isText: true, rising: true },
  { key: 'target', title: 'Target', isText: true, rising: true },
  { key: 'stage', title: 'Stage', isText: true, rising: true },
  { key: 'wave', title: 'Wave size' },
  { key: 'instructions', title: 'Instructions', hasBar: true },
  { key: 'cycles', title: 'Cycles', hasBar: true },
  { key: 'vgprs', title: 'VGPRs', hasBar: true },
  { key: 'sgprs', title: 'SGPRs' },
  { key: 'max_waves', title: 'Occupancy', rising: true },
  { key: 'spills', title: 'Spills', warns: true },
  { key: 'fills', title: 'Fills', warns: true },
  { key: 'scratch_bytes', title: 'Scratch', warns: true },
  { key: 'lds_bytes', title: 'LDS' },
  { key: 'code_bytes', title: 'Bytes' },
];

const outcomes = data.statistics
  .split('\n')
  .filter((line) => line.trim())
  .map((line) => JSON.parse(line));
const failures = outcomes.filter((outcome) => 'error' in outcome);
const rows = outcomes.flatMap(({ pipeline, target, executables = [] }) =>
  executables.map((figures) => ({
    ...figures,
    pipeline,
    target,
    stage: figures.stage ? titleOf(figures.stage) : (kStages[figures.symbol.split('_')[2]] ?? figures.symbol),
  })),
);
if (rows.some((row) => 'executed_cycles' in row)) {
  kColumns.splice(6, 0, { key: 'executed_cycles', title: 'Executed cycles', hasBar: true });
}
const view = { column: kColumns.find((column) => column.key === 'cycles'), rising: false, shown: kRowsAtOnce };

function pipelineLink({ pipeline, target, symbol }) {
  const link = element('a', '', pipeline);
  link.href = `${`${data.pages_folder}/${target}/${pipeline}.html`.split('/').map(encodeURIComponent).join('/')}#${symbol}`;
  return link;
}

function makeCell(row, column) {
  const value = row[column.key];
  if (column.isText)
    return element('td', 'text', column.key === 'pipeline' && data.pages_folder ? pipelineLink(row) : value);
  const cell = element(
    'td',
    value === 0 ? 'muted' : column.warns ? 'bad' : '',
    value === undefined ? '' : formatNumber(value),
  );
  if (column.hasBar) withShare(value, column.most, cell).classList.add('bar');
  return cell;
}

function showRows() {
  const words = byId('filter').value.toLowerCase().split(/\s+/);
  const passes = (row) =>
    words.every((word) => `${row.pipeline} ${row.target} ${row.stage}`.toLowerCase().includes(word));
  const { key, isText } = view.column;
  const compare = isText ? new Intl.Collator('en', { numeric: true }).compare : (a = 0, b = 0) => a - b;
  const matches = rows.filter(passes).sort((a, b) => (view.rising ? 1 : -1) * compare(a[key], b[key]));
  const shown = matches.slice(0, view.shown);
  byId('rows').replaceChildren(
    ...shown.map((row) => element('tr', '', ...kColumns.map((column) => makeCell(row, column)))),
  );
  byId('count').textContent = `${formatNumber(shown.length)} of ${counted(matches.length, 'row')}`;
  byId('more').hidden = shown.length === matches.length;
  for (const { heading } of kColumns) heading.removeAttribute('aria-sort');
  view.column.heading.setAttribute('aria-sort', view.rising ? 'ascending' : 'descending');
}

function sortBy(column) {
  view.rising = column === view.column ? !view.rising : Boolean(column.rising);
  view.column = column;
  showRows();
}

for (const column of kColumns) {
  column.heading = byId('columns').appendChild(
    element(
      'th',
      column.isText ? 'text' : '',
      button('', column.title, () => sortBy(column)),
    ),
  );
  if (column.hasBar) column.most = maxOf(rows, (row) => row[column.key] ?? 0);
}
for (const { pipeline, target, error } of failures) {
  byId('failures').append(element('dt', '', `${pipeline} (${target})`), element('dd', '', error));
}
byId('failures-section').hidden = failures.length === 0;
byId('subtitle').textContent = [
  `${formatNumber(outcomes.length - failures.length)} compiled`,
  `${formatNumber(failures.length)} failed`,
  `${counted(
    sumOf(rows, (row) => row.spills > 0),
    'stage',
  )} with spills`,
].join(' \u00b7 ');
byId('filter').addEventListener('input', showRows);
byId('more').addEventListener('click', () => {
  view.shown += kRowsAtOnce;
  showRows();
});
showRows();
