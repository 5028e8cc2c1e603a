// The control-flow graph as the wave takes it. Blocks stand in the order of the code; forward branches pass them on the
// right, and back edges on the left.
'use strict';

function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Gives each branch the innermost lane that is free along its way, short ones first. Those to one block share. */
function assignLanes(branches, blockCount) {
  const lanes = [];
  const span = ({ number, target }) => Math.abs(number - target);
  return branches
    .sort((a, b) => span(a) - span(b))
    .map((from) => {
      const [first, end] = [Math.min(from.number, from.target), Math.max(from.number, from.target) + 1];
      let lane = lanes.findIndex((targets) => targets.subarray(first, end).every((to) => to < 0 || to === from.target));
      if (lane < 0) lane = lanes.push(new Int32Array(blockCount).fill(-1)) - 1;
      lanes[lane].fill(from.target, first, end);
      return { from, lane };
    });
}

class FlowView {
  static box = { width: 120, height: 24, pitch: 38, top: 4 };
  static laneWidth = 6;

  show(model) {
    const { blocks } = model;
    const { box, laneWidth } = FlowView;
    const branches = blocks.filter((block) => block.target !== null);
    const back = assignLanes(
      branches.filter((block) => block.target <= block.number),
      blocks.length,
    );
    const forward = assignLanes(
      branches.filter((block) => block.target > block.number),
      blocks.length,
    );
    const room = (edges) => laneWidth * (maxOf(edges, (edge) => edge.lane) + 3);
    this.left = room(back);
    const size = { width: this.left + box.width + room(forward), height: this.top(blocks.length) };
    const graph = svgElement('svg', size);
    const addPath = (className, d) => graph.append(svgElement('path', { class: className, d }));
    for (const block of blocks) {
      if (block.falls_through) addPath('edge', this.fallPath(block));
    }
    for (const edge of back) addPath('edge back', this.branchPath(edge, -1));
    for (const edge of forward) addPath('edge', this.branchPath(edge, 1));
    this.nodes = blocks.map((block) => graph.appendChild(this.makeNode(block, model)));
    byId('flow').replaceChildren(graph);
    byId('flow-summary').textContent = counted(blocks.length, 'block');
  }

  top(number) {
    return FlowView.box.top + number * FlowView.box.pitch;
  }

  fallPath({ number }) {
    const { width, height } = FlowView.box;
    return `M${this.left + width / 2} ${this.top(number) + height} V${this.top(number + 1)} m-3 -4 l3 4 l3 -4`;
  }

  /** `side` is -1 for the left and 1 for the right. */
  branchPath({ from, lane }, side) {
    const { box, laneWidth } = FlowView;
    const edge = side < 0 ? this.left : this.left + box.width;
    const [across, bend] = [side * laneWidth * (lane + 1), side * 4];
    const [start, end] = [this.top(from.number) + box.height - 6, this.top(from.target) + 6];
    const arrow = `m${bend} -3 l${-bend} 3 l${bend} 3`;
    return `M${edge} ${start} h${across} q${bend} 0 ${bend} ${bend} V${end - bend} q0 ${bend} ${-bend} ${bend} H${edge} ${arrow}`;
  }

  makeNode({ number, instructions, depth }, model) {
    const { width, height } = FlowView.box;
    const cost = hasRun ? describeRun(instructions, model) : counted(sumOf(instructions, cyclesOf), 'cycle');
    const size = hasRun
      ? `\u00d7${formatRuns(sumRun(instructions, model).runs)}`
      : `${formatNumber(instructions.length)} instr.`;
    const node = svgElement(
      'g',
      { class: depth > 0 ? 'in-loop' : '', transform: `translate(${this.left} ${this.top(number)})` },
      svgElement('title', {}, `${cost}, in ${counted(depth, 'loop')}`),
      svgElement('rect', { width, height, rx: 5 }),
      svgElement('text', { x: 8, y: height / 2 }, `B${number}`),
      svgElement('text', { x: width - 8, y: height / 2, class: 'size' }, size),
    );
    node.classList.toggle('idle', neverRan(instructions));
    node.addEventListener('click', () => cursor.moveTo(instructions[0], this));
    return node;
  }

  follow({ block, line }) {
    const related = new Set(line?.instructions.map((instruction) => instruction.block.number));
    this.nodes.forEach((node, number) => {
      node.classList.toggle('current', number === block.number);
      node.classList.toggle('related', related.has(number));
    });
    const pane = byId('flow');
    const top = this.top(block.number);
    if (top < pane.scrollTop || top + FlowView.box.height > pane.scrollTop + pane.clientHeight) {
      pane.scrollTop = top - pane.clientHeight / 2;
    }
  }
}
