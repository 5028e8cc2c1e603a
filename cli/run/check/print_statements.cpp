// debugPrintfEXT in a trial: the shader records its arguments, and prints.cpp formats them afterwards.
#include "cli/run/check/context.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run::check {

void rewrite_print(Context& context, const Instruction& inst) {
  if (!context.settings.last_print) return;
  Catalog& catalog = context.catalog;
  if (catalog.prints.size() >> kPrintStatementBits != 0) unsupported("a pipeline with more than 8192 debugPrintfEXT");
  if (catalog.prints.empty()) catalog.first_print_slot = catalog.allocate(kPrintSlots);

  PrintStatement statement{context.module[inst[2]].text(0)};
  std::vector<std::array<Id, 2>> scalars;
  for (Id argument : inst.from(3)) {
    const Type& type = context.types.of(argument);
    const bool is_address = type.is_pointer() && type.storage == spv::StorageClass::PhysicalStorageBuffer;
    const bool is_printable = is_address || (type.holds_only_numbers && type.component->is_scalar());
    statement.arguments.push_back(
        {is_printable ? type.scalars : 0, type.has_floats(), is_address || type.component->bits == 64});
    if (!is_printable) continue;
    context.decide_by(inst, argument, "a print");
    context.writer.for_each_scalar(argument, type, [&](Id scalar, const Type& scalar_type) {
      scalars.push_back(context.words_of(scalar, scalar_type));
    });
  }

  const uint64_t last = *context.settings.last_print;
  const auto number = [&](uint64_t value) { return context.number(static_cast<uint32_t>(value)); };
  const Id position = number(pipeline_position(context.source.stage));
  const Id slot = context.runtime.call(
      "beginPrint",
      {position, number(scalars.size()), number(catalog.first_print_slot), number(last), number(last >> 32)});
  for (uint32_t n = 0; n < scalars.size(); ++n)
    context.runtime.call("printScalar", {slot, context.number(n), scalars[n][0], scalars[n][1]});
  context.runtime.call("endPrint", {slot, position, number(catalog.prints.size())});
  catalog.prints.push_back(std::move(statement));
}

}  // namespace kiln::cli::run::check
