// What the JSON of pages and summaries has in common.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "api/compiled.h"

namespace kiln::cli::analyze {

using Json = nlohmann::ordered_json;

/// What is not UTF-8 is read as Latin-1, in which any bytes are text.
inline Json text_json(std::string_view bytes) {
  Json text(bytes);
  const auto dump = [&](Json::error_handler_t on_error) { return text.dump(-1, ' ', false, on_error); };
  if (dump(Json::error_handler_t::ignore) == dump(Json::error_handler_t::replace)) return text;
  std::string converted;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) converted += static_cast<char>(0xc0 | byte >> 6);
    converted += static_cast<char>(byte >= 0x80 ? 0x80 | (byte & 0x3f) : byte);
  }
  return converted;
}

Json array_of(const auto& items, const auto& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

/// Under their keys in the statistics.
inline Json figures_json(const object::Executable& executable) {
  return {{"symbol", object::symbol_name(executable.stage)},
          {"wave", executable.wave_size},
          {"instructions", executable.statistics.instructions},
          {"cycles", executable.statistics.cycles},
          {"code_bytes", 4 * executable.code.size()},
          {"sgprs", executable.sgprs},
          {"vgprs", executable.vgprs},
          {"lds_bytes", executable.lds_bytes},
          {"scratch_bytes", executable.scratch_bytes},
          {"spills", executable.statistics.spills},
          {"fills", executable.statistics.fills}};
}

}  // namespace kiln::cli::analyze
