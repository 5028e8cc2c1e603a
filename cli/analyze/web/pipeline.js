// Puts the page together. It opens at the peak of pressure, in the program that the address names or else the largest.
'use strict';

function showProgram(program) {
  const model = makeModel(program);
  byId('subtitle').textContent = `${data.target} \u00b7 wave${program.wave} \u00b7 ${program.symbol}`;
  data.programs.forEach((other, n) => byId('programs').children[n].setAttribute('aria-pressed', other === program));
  showSummary(model);
  for (const view of cursor.views) view.show(model);
  cursor.moveTo(model.peak);
}

cursor.views = [new SourceView(), new CodeView(), new PressureView(), new FlowView()];
byId('programs').append(
  ...data.programs.map((program) => button('', program.stages.join(' + '), () => showProgram(program))),
);
showProgram(
  data.programs.find((program) => `#${program.symbol}` === location.hash) ??
    largest(data.programs, (program) => program.instructions),
);
