// The pipeline's source lines as DWARF 4. Addresses are offsets in .text, so nothing needs relocation.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/object/pipeline.h"

namespace kiln::object {

// Each appends the contents of one section.
void append_debug_abbrev(std::vector<uint8_t>& file);
/// One unit with a subprogram for each hardware stage, which is how tools find the line table.
void append_debug_info(const Pipeline& pipeline, std::vector<uint8_t>& file);
void append_debug_line(const Pipeline& pipeline, std::vector<uint8_t>& file);

}  // namespace kiln::object
