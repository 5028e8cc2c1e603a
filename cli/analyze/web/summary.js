// The cards at the top: resources, occupancy, cycles by unit, and the lines that cost most.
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

function showFigures(model) {
  const figure = (name, value, isBad) =>
    element('div', '', element('dt', '', name), element('dd', isBad ? 'bad' : '', formatNumber(value)));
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

function showCycles({ instructions, cycles: withTrips }) {
  const issued = (unit) => sumOf(instructions, (instruction) => (instruction.unit === unit ? instruction.issue : 0));
  const parts = Object.entries(kUnits).map(([unit, name]) => ({ unit, name, cycles: issued(unit) }));
  parts.push({ unit: 'stall', name: 'Stalled', cycles: sumOf(instructions, (instruction) => instruction.stall) });
  const meter = element('div', 'meter');
  const keys = element('div', 'units');
  for (const { unit, name, cycles } of parts) {
    if (cycles > 0) meter.appendChild(coloured(unit, element('span'))).style.flexGrow = cycles;
    keys.append(legendKey(unit, name, element('b', '', formatNumber(cycles))));
  }
  byId('cycles').replaceChildren(meter, keys);
  const once = sumOf(instructions, cyclesOf);
  byId('cycles-total').textContent =
    `${formatNumber(once)} in one pass` + (withTrips === once ? '' : `, ${formatNumber(withTrips)} with known trips`);
}

function showCostliestLines({ lines }) {
  const shown = 5;
  const costs = lines.map((line) => ({ line, cycles: sumOf(line.instructions, cyclesOf) }));
  const item = ({ line, cycles }) =>
    element('li', '', lineLink(line), element('code', '', line.text.trim().slice(0, 200)), formatNumber(cycles));
  byId('costliest').replaceChildren(
    ...costs
      .sort((a, b) => b.cycles - a.cycles)
      .slice(0, shown)
      .map(item),
  );
  byId('costliest-section').hidden = lines.length === 0;
}

function showSummary(model) {
  for (const show of [showFigures, showOccupancy, showCycles, showCostliestLines]) show(model);
}
