#include "cli/run/inputs/wanted_outputs.h"

namespace kiln::cli::run {
namespace {

Output image_output(const Cell& cell, cts::BufferId id, const cts::Layout& format) {
  const Variable& variable = *cell.variable;
  Type texel{.scalar = {0, 32, variable.image.numeric}, .rows = static_cast<uint32_t>(format.channels.size())};
  // The channels for which a target has no output hold nothing.
  if (variable.kind == Variable::Kind::Output)
    texel.rows = std::min(texel.rows, variable.channels[0].component + variable.type.rows);
  return {cell.name, "", id, texel, 0, true};
}

}  // namespace

void add_outputs(const Interface& interface, const Cell& cell, cts::BufferId id, Workload& workload) {
  const Variable& variable = *cell.variable;
  const cts::Buffer& buffer = workload.script.buffers[id];
  const bool is_drawn = variable.kind == Variable::Kind::Output && &variable == main_output(interface);
  const bool is_stored = variable.kind == Variable::Kind::Image && cell.access.writes && buffer.samples == 1;
  if (is_drawn || (is_stored && !workload.picture)) workload.picture = image_output(cell, id, buffer.layout);

  for (const Request* request : cell.requests) {
    if (request->action != Action::Save && request->action != Action::Print) continue;
    const Place place = request->place;
    if (variable.has_members() && end_of(place, 0) > buffer.size())
      request->blame([] { bad_input("this lies beyond the end of the buffer"); });
    Output output{.buffer = id, .type = *place.type, .offset = place.offset};
    if (variable.has_texels()) output = image_output(cell, id, buffer.layout);
    output.name = request->name;
    output.path = request->value;
    workload.outputs.push_back(std::move(output));
  }
}

}  // namespace kiln::cli::run
