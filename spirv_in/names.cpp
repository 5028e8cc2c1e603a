#include "spirv_in/names.h"

#include <string_view>

namespace kiln::spirv_in {
namespace {

/// The table reads ",0 Matrix,1 Shader,".
std::string look_up_name(std::string_view table, unsigned value) {
  const std::string number = std::to_string(value);
  const size_t row = table.find(',' + number + ' ');
  if (row == std::string_view::npos) return "number " + number;
  table.remove_prefix(row + number.size() + 2);
  return std::string(table.substr(0, table.find(',')));
}

}  // namespace

#define KILN_NAMES(Enumeration, table) \
  std::string name_of(spv::Enumeration value) { return look_up_name(table, static_cast<unsigned>(value)); }
#include "spirv_names.inc"

}  // namespace kiln::spirv_in
