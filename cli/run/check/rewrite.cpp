#include "cli/run/check/rewrite.h"

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// The number by which the report names this invocation. wording.cpp turns it back into words.
Id number_invocation(Context& context) {
  switch (context.source.stage) {
    case Stage::Vertex: return context.load_builtin(spv::BuiltIn::VertexIndex, 1)[0];
    case Stage::Fragment: {
      const std::vector<Id> pixel = context.load_builtin(spv::BuiltIn::FragCoord, 4, true);
      return context.flatten(Words{pixel[0], pixel[1], context.number(0)}, kPixelsInRow, 1);
    }
    case Stage::Compute: {
      const auto extent = [&](size_t n) { return context.job.groups[n] * context.source.workgroup_size[n]; };
      return context.flatten(context.load_builtin(spv::BuiltIn::GlobalInvocationId, 3), extent(0), extent(1));
    }
    default: return context.load_builtin(spv::BuiltIn::PrimitiveId, 1)[0];
  }
}

/// The entry point keeps its id, and becomes a function that calls the source's between a prologue and an epilogue.
Words rewrite_module(Context& context, const Links& links) {
  std::function<void()> clear_outputs = [] {};
  if (context.settings.purpose != Purpose::Print) {
    declare_globals(context);
    declare_shared_memory(context);
    declare_inputs(context, links);
    clear_outputs = declare_outputs(context, links);
  }
  const Id main = rewrite_functions(context);

  Writer& writer = context.writer;
  writer.emit(context.module[context.source.entry_function()]);
  writer.emit({.op = spv::Op::OpLabel, .result = writer.new_id()});
  context.runtime.call("begin", {number_invocation(context)});
  watch_shared_memory(context);
  clear_outputs();
  writer.emit(spv::Op::OpFunctionCall, writer.void_type(), {main});
  if (context.source.stage != Stage::Geometry) check_final_outputs(context);
  context.runtime.call("finish", {});
  writer.emit(spv::Op::OpReturn, 0, {});
  writer.emit(spv::Op::OpFunctionEnd, 0, {});
  return writer.finish();
}

}  // namespace

Trial rewrite(const Pipeline& pipeline, const Settings& settings, Catalog& catalog) {
  const std::vector<Links> links = plan_links(pipeline);
  Trial trial;
  for (size_t n = 0; n < links.size(); ++n) {
    Context context(pipeline.job, pipeline.sources[n], settings, catalog);
    trial.modules.push_back(rewrite_module(context, links[n]));
  }
  trial.report_bytes = catalog.slot_count() * sizeof(uint64_t);
  return trial;
}

}  // namespace kiln::cli::run::check
