// A program's instructions, blocks and source lines, linked to each other.
'use strict';

const cyclesOf = (instruction) => instruction.issue + instruction.stall;
/** What ranks instructions and lines: the cycles of the run if there was one, and else the estimate. */
const costOf = (instruction) => instruction.run?.cycles ?? cyclesOf(instruction);
const placeOf = (line) => `${line.file.name.split(/[\\/]/).pop()}:${line.number}`;

function makeFile(source) {
  const file = { name: source.name || 'unnamed', hasText: source.lines.length > 0, lines: new Map() };
  for (const [number, text] of source.lines) lineIn(file, number).text = text;
  return file;
}

function lineIn(file, number) {
  if (!file.lines.has(number)) file.lines.set(number, { file, number, text: '', instructions: [] });
  return file.lines.get(number);
}

/** Blocks lie in the order of the code, and a loop is all from a back edge's target to the last such edge. */
function makeBlocks(program, instructions) {
  const blocks = program.blocks.map((block, number) => ({
    ...block,
    number,
    depth: 0,
    instructions: instructions.slice(block.first, program.blocks[number + 1]?.first),
  }));
  for (const block of blocks) {
    for (const instruction of block.instructions) instruction.block = block;
    if (block.target !== null && block.target <= block.number) blocks[block.target].loopEnd = block.number;
  }
  for (const header of blocks) {
    for (let number = header.number; number <= header.loopEnd; ++number) ++blocks[number].depth;
  }
  return blocks;
}

function makeModel(program) {
  const files = data.sources.map(makeFile);
  const instructions = program.rows.map(
    ([offset, text, unit, file, number, sgprs, vgprs, issue, stall, role], index) => {
      const line = number === 0 ? null : lineIn(files[file], number);
      const instruction = { index, offset, text, unit, line, sgprs, vgprs, issue, stall, role };
      if (program.run) {
        const [executions, lanes, cycles, read, written] = program.run.rows[index];
        instruction.run = { executions, lanes, cycles, read, written };
      }
      line?.instructions.push(instruction);
      return instruction;
    },
  );
  const lines = files.flatMap((file) => [...file.lines.values()]).filter((line) => line.instructions.length > 0);
  const peak = largest(instructions, (instruction) => instruction.vgprs + (instruction.line ? 0.5 : 0));
  return {
    ...program,
    instructionCount: program.instructions,
    instructions,
    blocks: makeBlocks(program, instructions),
    lines,
    files: [...new Set(lines.map((line) => line.file))],
    peak,
    total: hasRun ? sumRun(instructions, program) : null,
  };
}

/** The one instruction that the page is at. The views show it, and the rest of its line. */
const cursor = {
  instruction: null,
  views: [],

  /** `origin` is the view that was used, which stays where it is. */
  moveTo(instruction, origin) {
    this.instruction = instruction;
    for (const view of this.views) view.follow(instruction, view === origin);
  },

  /** Goes to the line's first instruction, or if it is on that line, to the next run of them. */
  moveToLine(line, origin) {
    const all = line.instructions;
    const startsRun = (instruction, n) =>
      instruction.index > this.instruction.index && instruction.index > all[n - 1].index + 1;
    this.moveTo((this.instruction.line === line && all.find(startsRun)) || all[0], origin);
  },
};

const lineLink = (line, action = () => cursor.moveToLine(line)) => button('link', placeOf(line), action);
