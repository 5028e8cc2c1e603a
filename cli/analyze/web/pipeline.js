// Puts the page together. It opens in the program that the address names, or else the largest: after a run at its
// costliest line, and otherwise at its peak of pressure.
'use strict';

function showProgram(program) {
  const model = makeModel(program);
  const facts = [data.target, `wave${program.wave}`, ...(hasRun ? [`simulated on ${data.profile.work}`] : [])];
  byId('subtitle').textContent = facts.join(' \u00b7 ');
  byId('subtitle').title = program.symbol;
  data.programs.forEach((other, n) => byId('programs').children[n].setAttribute('aria-pressed', other === program));
  showSummary(model);
  for (const view of cursor.views) view.show(model);
  const [costliest] = hasRun ? costliestLines(model) : [];
  cursor.moveTo(costliest ? largest(costliest.line.instructions, costOf) : model.peak);
}

document.body.classList.toggle('with-run', hasRun);
if (hasRun) showFrame(data.profile);
cursor.views = [new SourceView(), new CodeView(), new PressureView(), new FlowView()];
byId('programs').append(
  ...data.programs.map((program) => button('', program.stages.join(' + '), () => showProgram(program))),
);
showProgram(
  data.programs.find((program) => `#${program.symbol}` === location.hash) ??
    largest(data.programs, (program) => (hasRun ? sumOf(program.run.rows, ([, , cycles]) => cycles) : program.instructions)),
);
