// The machine code, under the labels of its blocks.
'use strict';

class CodeView {
  constructor() {
    this.list = new List(
      byId('code'),
      (item) => (item.instructions ? this.makeLabel(item) : this.makeRow(item)),
      (direction) =>
        cursor.moveTo(this.model.instructions[cursor.instruction.index + direction] ?? cursor.instruction, this),
    );
    // The browser's own search sees only the rows in sight.
    byId('find').addEventListener('input', () => this.find(0));
    byId('find').addEventListener('keydown', (event) => event.key === 'Enter' && this.find(event.shiftKey ? -1 : 1));
  }

  show(model) {
    this.model = model;
    byId('code').parentElement.style.setProperty('--place-width', model.files.length > 1 ? '90px' : '40px');
    const items = model.blocks.flatMap((block) => [block, ...block.instructions]);
    this.mostCycles = maxOf(model.instructions, costOf);
    this.list.setItems(items, (hasRun ? 60 : 42) + maxOf(model.instructions, ({ text }) => text.length));
    byId('found').textContent = '';
  }

  makeLabel(block) {
    const loop = block.loopEnd === undefined ? '' : `  loop to B${block.loopEnd}`;
    return element('div', 'code-row label', element('b', '', `B${block.number}`), loop);
  }

  makeRow(instruction) {
    const { offset, text, unit, line, vgprs, stall, role, block } = instruction;
    const mnemonic = text.split(' ', 1)[0];
    const branches = block.target !== null && instruction === block.instructions.at(-1);
    const followBranch = (event) => {
      event.stopPropagation();
      cursor.moveTo(this.model.blocks[block.target].instructions[0]);
    };
    const operands = text.slice(mnemonic.length);
    const place = !line ? '' : this.model.files.length > 1 ? placeOf(line) : line.number;
    const row = element(
      'div',
      'code-row linked',
      gutter(offset.toString(16).padStart(4, '0')),
      element('span', 'gutter place', element('bdi', '', place)),
      ...(hasRun ? runCells([instruction], this.model, this.mostCycles) : [gutter(vgprs), gutter(stall || '')]),
      element(
        'span',
        'text',
        role && badge(role),
        coloured(unit, element('span', 'mnemonic', mnemonic)),
        branches ? button('link', operands, followBranch) : operands,
      ),
    );
    row.classList.toggle('idle', neverRan([instruction]));
    if (line) row.title = placeOf(line);
    row.addEventListener('click', () => cursor.moveTo(instruction, this));
    return row;
  }

  /** Goes to the next match or the one before; with a direction of 0, the current instruction counts as next. */
  find(direction) {
    const wanted = byId('find').value.trim().toLowerCase();
    const matches = wanted
      ? this.model.instructions.filter(({ role, text }) => `${role} ${text}`.toLowerCase().includes(wanted))
      : [];
    const at = cursor.instruction.index;
    const match =
      direction < 0
        ? (matches.findLast(({ index }) => index < at) ?? matches.at(-1))
        : (matches.find(({ index }) => index >= at + direction) ?? matches[0]);
    if (match) cursor.moveTo(match);
    byId('found').textContent = match ? `${matches.indexOf(match) + 1} of ${matches.length}` : wanted && 'no match';
  }

  follow(instruction, isOrigin) {
    this.list.setCurrent(instruction, isOrigin);
  }
}
