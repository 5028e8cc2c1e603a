// The cards at the top: resources, occupancy, what a run executed, cycles by unit, and the lines that cost most.
'use strict';

const kUnits = {
  valu: 'Vector ALU',
  salu: 'Scalar ALU',
  vmem: 'Vector memory',
  smem: 'Scalar memory',
  lds: 'LDS',
  export: 'Export',
  control: 'Branches, waits',
};
const kResources = { vgprs: 'VGPRs', lds_bytes: 'bytes of LDS', pixel_inputs: 'interpolated inputs' };

const legendKey = (colour, ...children) => coloured(colour, element('span', 'key', ...children));

function figure(name, value, isBad, format = formatNumber) {
  const node = element('dd', isBad ? 'bad' : '', format(value));
  node.title = formatNumber(value);
  return element('div', '', element('dt', '', name), node);
}

function showExecuted({ total, run }) {
  if (!hasRun) return;
  document.body.style.setProperty('--bytes-width', total.memoryBytes + total.ldsBytes > 0 ? '50px' : '0px');
  const isDivergent = total.activeLanes < total.lanes / 2;
  byId('executed').replaceChildren(
    figure('instructions', total.executions, false, formatBrief),
    figure('waves', run.waves, false, formatBrief),
    figure('memory', total.memoryBytes, false, formatBytes),
    figure('spills', total.spill, total.spill > 0, formatBrief),
    figure('cycles a wave', Math.round(total.cycles / Math.max(run.waves, 1)), false, formatBrief),
    figure('lanes active', total.activeLanes, isDivergent, (lanes) => formatPercent(lanes, total.lanes)),
    figure('LDS', total.ldsBytes, false, formatBytes),
    figure('fills', total.fill, total.fill > 0, formatBrief),
  );
}

function showFigures(model) {
  byId('figures').replaceChildren(
    figure('instructions', model.instructionCount),
    figure('VGPRs', model.vgprs),
    figure('LDS bytes', model.lds_bytes),
    figure('spills', model.spills, model.spills > 0),
    figure('code bytes', model.code_bytes),
    figure('SGPRs', model.sgprs),
    figure('scratch bytes', model.scratch_bytes, model.scratch_bytes > 0),
    figure('fills', model.fills, model.fills > 0),
  );
}

function explainOccupancy(occupancy) {
  const { waves, limits } = occupancy;
  if (limits.length > 0) {
    const list = (describe) => limits.map(describe).join(' and ');
    const used = list((limit) => `${formatNumber(limit.used)} ${kResources[limit.resource]}`);
    const needed = list(
      (limit) =>
        `${formatNumber(limit.needed)} ${kResources[limit.resource]} (${formatNumber(limit.used - limit.needed)} fewer)`,
    );
    return `Limited by ${used}. For ${occupancy.next_waves} waves, use at most ${needed}.`;
  }
  const reason =
    waves < occupancy.most_waves
      ? `Limited by the workgroup size of ${occupancy.workgroup_lanes}.`
      : 'Nothing limits it.';
  const room = occupancy.vgpr_steps.find((step) => step.waves === waves);
  return room ? `${reason} It stays so with up to ${room.vgprs} VGPRs.` : reason;
}

function showOccupancy({ occupancy }) {
  const pips = Array.from({ length: occupancy.most_waves }, (_, n) =>
    coloured(n < occupancy.waves ? 'accent' : 'stall', element('span')),
  );
  byId('occupancy').replaceChildren(
    element('div', 'meter', ...pips),
    element('p', '', element('b', '', `${occupancy.waves} of ${occupancy.most_waves} waves`), ' on each SIMD. '),
    element('p', '', explainOccupancy(occupancy)),
  );
}

function showCycles({ instructions, cycles: withTrips, total }) {
  const busy = (instruction) => instruction.run?.cycles ?? instruction.issue;
  const inUnit = (unit) => sumOf(instructions, (instruction) => (instruction.unit === unit ? busy(instruction) : 0));
  const parts = Object.entries(kUnits).map(([unit, name]) => ({ unit, name, cycles: inUnit(unit) }));
  if (!hasRun) parts.push({ unit: 'stall', name: 'Stalled', cycles: sumOf(instructions, ({ stall }) => stall) });
  const meter = element('div', 'meter');
  const keys = element('div', 'units');
  for (const { unit, name, cycles } of parts) {
    if (cycles > 0) meter.appendChild(coloured(unit, element('span'))).style.flexGrow = cycles;
    keys.append(legendKey(unit, name, element('b', '', hasRun ? formatBrief(cycles) : formatNumber(cycles))));
  }
  byId('cycles').replaceChildren(meter, keys);
  const once = sumOf(instructions, cyclesOf);
  const withKnownTrips = withTrips === once ? '' : `, ${formatNumber(withTrips)} with known trips`;
  byId('cycles-total').textContent = hasRun
    ? formatNumber(total.cycles)
    : `${formatNumber(once)} in one pass${withKnownTrips}`;
}

function costliestLines({ lines }) {
  return lines
    .map((line) => ({ line, cycles: sumOf(line.instructions, costOf) }))
    .filter(({ cycles }) => cycles > 0)
    .sort((a, b) => b.cycles - a.cycles);
}

function showCostliestLines(model) {
  const shown = hasRun ? 10 : 5;
  const format = (cycles) => (hasRun ? formatPercent(cycles, model.total.cycles) : formatNumber(cycles));
  const item = ({ line, cycles }) =>
    element('li', '', lineLink(line), element('code', '', line.text.trim().slice(0, 200)), format(cycles));
  byId('costliest').replaceChildren(...costliestLines(model).slice(0, shown).map(item));
  byId('costliest-section').hidden = model.lines.length === 0;
}

function showSummary(model) {
  for (const show of [showFigures, showOccupancy, showExecuted, showCycles, showCostliestLines]) show(model);
}
