// Live registers plotted along the program, over its loops, with the steps of occupancy and the spills and fills.
'use strict';

class PressureView {
  static margin = { left: 40, right: 130, top: 8, bottom: 14 };

  constructor() {
    this.canvas = byId('pressure');
    const pick = (event) => event.buttons === 1 && cursor.moveTo(this.instructionAt(event.offsetX), this);
    this.canvas.addEventListener('pointerdown', pick);
    this.canvas.addEventListener('pointermove', pick);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
  }

  show(model) {
    this.model = model;
    const { peak, instructions } = model;
    const sgprs = maxOf(instructions, (instruction) => instruction.sgprs);
    this.ceiling = 1.1 * Math.max(peak.vgprs, model.vgprs, sgprs, 4);
    const goToPeak = () => cursor.moveTo(peak);
    const place = peak.line
      ? lineLink(peak.line, goToPeak)
      : button('link', `offset ${peak.offset.toString(16)}`, goToPeak);
    byId('peak').replaceChildren(`peaks with ${counted(peak.vgprs, 'VGPR')} at `, place);
    byId('legend').replaceChildren(
      legendKey('valu', 'VGPRs'),
      legendKey('salu', 'SGPRs'),
      ...(model.spills + model.fills > 0 ? [legendKey('spill', 'Spills'), legendKey('fill', 'Fills')] : []),
      ...(model.blocks.some((block) => block.depth > 0) ? [legendKey('stall', 'Loops')] : []),
      legendKey('accent-strong', 'Selection'),
    );
  }

  follow() {
    this.draw();
  }

  instructionAt(x) {
    const { instructions } = this.model;
    const index = Math.floor((x - this.x(0)) / (this.x(1) - this.x(0)));
    return instructions[Math.min(Math.max(index, 0), instructions.length - 1)];
  }

  x(index) {
    const { left, right } = PressureView.margin;
    return left + ((this.width - left - right) * index) / this.model.instructions.length;
  }

  y(registers) {
    const { top, bottom } = PressureView.margin;
    return top + (this.height - top - bottom) * (1 - registers / this.ceiling);
  }

  /** Sets the colour for what is drawn next. */
  pen(name, opacity = 1) {
    this.context.fillStyle = this.context.strokeStyle = getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    this.context.globalAlpha = opacity;
  }

  /** Fills the columns of `count` instructions, at least a pixel wide. */
  columns(first, count, top = this.y(this.ceiling), bottom = this.y(0)) {
    const left = Math.round(this.x(first));
    this.context.fillRect(left, top, Math.max(Math.round(this.x(first + count)) - left, 1), bottom - top);
  }

  draw() {
    ({ clientWidth: this.width, clientHeight: this.height } = this.canvas);
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    this.context = this.canvas.getContext('2d');
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = '11px system-ui, sans-serif';
    this.context.textBaseline = 'middle';
    this.drawBands();
    this.drawCurve('sgprs', 'salu', 0);
    this.drawCurve('vgprs', 'valu', 0.16);
    this.drawScale();
    this.drawMarks();
  }

  drawBands() {
    const { blocks } = this.model;
    this.pen('stall', 0.35);
    for (const { first, loopEnd } of blocks.filter((block) => block.loopEnd !== undefined)) {
      this.columns(first, blocks[loopEnd].first + blocks[loopEnd].instructions.length - first);
    }
    this.pen('accent-strong');
    for (const { index } of cursor.instruction.line?.instructions ?? []) this.columns(index, 1);
  }

  /** Where several instructions share a pixel, it shows the highest. */
  drawCurve(bank, colour, fillOpacity) {
    const { context, model } = this;
    const count = model.instructions.length;
    const stride = Math.ceil(count / Math.max(this.width, 1));
    context.beginPath();
    context.moveTo(this.x(0), this.y(0));
    for (let first = 0; first < count; first += stride) {
      const y = this.y(maxOf(model.instructions.slice(first, first + stride), (instruction) => instruction[bank]));
      context.lineTo(this.x(first), y);
      context.lineTo(this.x(Math.min(first + stride, count)), y);
    }
    context.lineTo(this.x(count), this.y(0));
    this.pen(colour, fillOpacity);
    context.fill();
    this.pen(colour);
    context.stroke();
  }

  /** A line for each step of occupancy that has room for its label, those nearest the shader's own first. */
  drawScale() {
    const { context, model } = this;
    const end = this.x(model.instructions.length);
    this.pen('muted');
    context.textAlign = 'right';
    const spacing = 2 ** Math.ceil(Math.log2(this.ceiling / 4));
    for (let registers = 0; registers <= this.ceiling; registers += spacing) {
      context.fillText(registers, this.x(0) - 8, this.y(registers));
    }
    context.textAlign = 'left';
    const distance = (step) => Math.abs(step.vgprs - model.vgprs);
    const taken = [];
    for (const { vgprs, waves } of [...model.occupancy.vgpr_steps].sort((a, b) => distance(a) - distance(b))) {
      const y = Math.round(this.y(vgprs));
      if (vgprs > this.ceiling || taken.some((other) => Math.abs(other - y) < 12)) continue;
      taken.push(y);
      this.pen('muted');
      context.fillText(`${counted(waves, 'wave')} \u2264 ${vgprs}`, end + 8, y);
      this.pen('muted', 0.35);
      context.fillRect(this.x(0), y, end - this.x(0), 1);
    }
  }

  drawMarks() {
    const { context, model } = this;
    ['spill', 'fill'].forEach((role, row) => {
      const top = this.y(0) + 2 + 5 * row;
      this.pen(role);
      for (const instruction of model.instructions) {
        if (instruction.role === role) this.columns(instruction.index, 1, top, top + 4);
      }
    });
    this.pen('accent');
    context.fillRect(
      this.x(cursor.instruction.index + 0.5) - 0.5,
      this.y(this.ceiling),
      1,
      this.y(0) - this.y(this.ceiling),
    );
    this.pen('valu');
    context.beginPath();
    context.arc(this.x(model.peak.index + 0.5), this.y(model.peak.vgprs), 3.5, 0, 2 * Math.PI);
    context.fill();
  }
}
