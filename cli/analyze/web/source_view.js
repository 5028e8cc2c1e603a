// The source, one file at a time, with the number of instructions that each line became, or what it did in a run.
'use strict';

const kTokens = new RegExp(
  Object.entries({
    comment: /\/\/.*|\/\*.*?(?:\*\/|$)/,
    directive: /#\s*\w+/,
    keyword:
      /\b(?:if|else|for|while|do|switch|case|default|break|continue|return|discard|const|layout|uniform|buffer|shared|in|out|inout|flat|struct|precise|readonly|writeonly|true|false)\b/,
    type: /\b(?:void|bool|u?int\d?|float\d?|double|[biud]?vec[234]|d?mat[234](?:x[234])?|[iu]?(?:sampler|image)[123BC]\w*)\b/,
    number: /\b\d[\w.]*/,
  })
    .map(([kind, pattern]) => `(?<${kind}>${pattern.source})`)
    .join('|'),
  'g',
);

/** Colours only the start of a line, since a minified shader may be a single one. */
function highlight(text) {
  const longest = 1000;
  const parts = [];
  let done = 0;
  for (const match of text.slice(0, longest).matchAll(kTokens)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(done, match.index), element('span', kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

class SourceView {
  constructor() {
    this.list = new List(
      byId('source'),
      (line) => this.makeRow(line),
      (direction) => this.step(direction),
    );
    this.chooser = byId('files');
    this.chooser.addEventListener('change', () => {
      this.showFile(this.files[this.chooser.selectedIndex]);
      cursor.moveToLine(this.list.items.find((line) => line.instructions.length > 0));
    });
  }

  show(model) {
    const { files, lines, spills } = model;
    this.model = model;
    byId('source').parentElement.style.setProperty('--badges-width', spills === 0 ? '0px' : hasRun ? '100px' : '72px');
    this.files = files;
    this.mostInstructions = maxOf(lines, (line) => line.instructions.length);
    this.mostCycles = maxOf(lines, (line) => sumOf(line.instructions, costOf));
    this.chooser.replaceChildren(
      ...files.map((file) => new Option(file.name + (file.hasText ? '' : ' (text not in the SPIR-V)'))),
    );
    const isEmpty = files.length === 0;
    for (const node of [this.chooser, byId('source'), byId('source').previousElementSibling]) node.hidden = isEmpty;
    byId('no-source').hidden = !isEmpty;
    document.querySelector('main').classList.toggle('without-source', isEmpty);
    if (!isEmpty) this.showFile(files[0]);
  }

  showFile(file) {
    this.file = file;
    this.chooser.selectedIndex = this.files.indexOf(file);
    const lines = [...file.lines.values()].sort((a, b) => a.number - b.number);
    const longest = maxOf(lines, (line) => line.text.replaceAll('\t', '    ').length);
    this.list.setItems(lines, (hasRun ? 54 : 28) + longest);
  }

  makeRow(line) {
    const count = line.instructions.length;
    const badges = Object.entries({ spill: '\u2193', fill: '\u2191' }).flatMap(([role, arrow]) => {
      const number = sumOf(line.instructions, (each) => (each.role === role ? (each.run?.executions ?? 1) : 0));
      const text = arrow + formatBrief(number);
      return number > 0 ? [Object.assign(badge(role, text), { title: counted(number, role) })] : [];
    });
    const row = element(
      'div',
      count > 0 ? 'source-row linked' : 'source-row',
      ...(hasRun
        ? runCells(line.instructions, this.model, this.mostCycles)
        : [withShare(count, this.mostInstructions, element('span', 'gutter heat', count || ''))]),
      gutter(line.number),
      element('span', 'badges', ...badges),
      element('span', 'text', ...highlight(line.text)),
    );
    row.classList.toggle('idle', count > 0 && neverRan(line.instructions));
    if (count > 0) row.addEventListener('click', () => cursor.moveToLine(line, this));
    return row;
  }

  step(direction) {
    const lines = this.list.items.filter((line) => line.instructions.length > 0);
    const next = lines[lines.indexOf(this.list.current) + direction];
    if (next) cursor.moveToLine(next, this);
  }

  follow({ line }, isOrigin) {
    if (line && line.file !== this.file) this.showFile(line.file);
    this.list.setCurrent(line, isOrigin);
    const estimate = (instructions) =>
      `${counted(instructions.length, 'instruction')}, ${counted(sumOf(instructions, cyclesOf), 'cycle')}`;
    const describe = ({ number, instructions }) =>
      `line ${number}: ${hasRun ? describeRun(instructions, this.model) : estimate(instructions)}`;
    byId('line-summary').textContent = line
      ? describe(line)
      : this.files.length > 0
        ? 'set-up or export code, of no line'
        : '';
    byId('line-summary').title = byId('line-summary').textContent;
  }
}
