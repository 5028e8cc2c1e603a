// The sums of a run over some instructions, and the columns and words in which the views give them.
'use strict';

const hasRun = 'profile' in data;

function formatBytes(bytes) {
  const power = Math.floor(Math.log10(Math.max(bytes, 1)) / 3);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB', 'PB'][power]}`;
}

function formatPercent(part, whole) {
  const percent = (100 * part) / Math.max(whole, 1);
  return `${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}

/** cli/analyze/costs.cpp makes the same sums for statistics and summaries. */
function sumRun(instructions, model) {
  const sum = (measure, isWanted = () => true) => sumOf(instructions.filter(isWanted), ({ run }) => measure(run));
  const executions = (run) => run.executions;
  const bytes = (run) => run.read + run.written;
  const isVector = ({ unit }) => !['salu', 'smem', 'control'].includes(unit);
  return {
    executions: sum(executions),
    cycles: sum((run) => run.cycles),
    runs: maxOf(instructions, ({ run }) => run.executions) / Math.max(model.run.waves, 1),
    lanes: sum(executions, isVector) * model.wave,
    activeLanes: sum((run) => run.lanes, isVector),
    spill: sum(executions, ({ role }) => role === 'spill'),
    fill: sum(executions, ({ role }) => role === 'fill'),
    memoryBytes: sum(bytes, ({ unit }) => unit !== 'lds'),
    ldsBytes: sum(bytes, ({ unit }) => unit === 'lds'),
  };
}

const formatRuns = (runs) => (runs > 0 && runs < 0.01 ? '<0.01' : formatBrief(Number(runs.toFixed(2))));

/** Cycles, runs, lanes and bytes. `most` is the cycles that fill the bar. */
function runCells(instructions, model, most) {
  if (!hasRun) return [];
  const sum = sumRun(instructions, model);
  const ran = sum.executions > 0;
  const bytes = sum.memoryBytes + sum.ldsBytes;
  const isDivergent = sum.activeLanes < sum.lanes / 2;
  const share = ran ? formatPercent(sum.cycles, model.total.cycles) : '';
  return [
    withShare(sum.cycles, most, element('span', 'gutter heat share', share)),
    element('span', 'gutter runs', instructions.length > 0 ? formatRuns(sum.runs) : ''),
    element('span', `gutter lanes${isDivergent ? ' bad' : ''}`, sum.lanes ? formatPercent(sum.activeLanes, sum.lanes) : ''),
    element('span', 'gutter bytes', bytes ? formatBytes(bytes) : ''),
  ];
}

const neverRan = (instructions) => hasRun && instructions.every(({ run }) => run.executions === 0);

function describeRun(instructions, model) {
  const sum = sumRun(instructions, model);
  if (sum.executions === 0) return 'never ran';
  return [
    `${counted(sum.cycles, 'cycle')} in ${counted(sum.executions, 'executed instruction')}`,
    sum.memoryBytes && `${counted(sum.memoryBytes, 'byte')} of memory`,
    sum.ldsBytes && `${counted(sum.ldsBytes, 'byte')} of LDS`,
    sum.spill && counted(sum.spill, 'spill'),
    sum.fill && counted(sum.fill, 'fill'),
  ]
    .filter(Boolean)
    .join(', ');
}
