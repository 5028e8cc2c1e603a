// A pipeline's ELF file, written and read, and the layout of its .text.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/object/pipeline.h"

namespace kiln::object {

/// The value of `.kiln.version`. A reader takes no other.
inline constexpr uint32_t kFormatVersion = 1;

inline constexpr uint32_t kCodeEnd = 0xbf9f0000;  // s_code_end, which fills every gap in .text.
inline constexpr uint32_t kEntryAlignment = 256;
inline constexpr uint32_t kPrefetchPadding = 256;  // Ends .text, since the chip fetches past the last instruction.

/// Bytes from a stage's entry to its constant data. Five s_code_end lie between, which is where a disassembler stops.
constexpr uint32_t constant_data_offset(uint32_t code_bytes) { return code_bytes + 5 * 4; }

/// Bytes from the start of .text to the entry of executable `index`; one past the last gives the final padding's start.
uint32_t entry_offset(const Pipeline& pipeline, size_t index);

/// The contents of .text, ready to be copied to an address that is a multiple of kEntryAlignment.
std::vector<uint32_t> text_section(const Pipeline& pipeline);

/// Replaces the contents of `file`, whose capacity is reused.
void write_elf(const Pipeline& pipeline, std::vector<uint8_t>& file);
std::vector<uint8_t> write_elf(const Pipeline& pipeline);

struct ReadResult {
  std::optional<Pipeline> pipeline;
  std::string error;  // Why there is no pipeline.
};

/// Takes any bytes.
ReadResult read_elf(std::span<const uint8_t> file);

/// A hash of all that the file says about the pipeline, but for its seal and its source lines.
uint64_t content_digest(const Pipeline& pipeline, uint64_t seed);

using RegisterNamer = std::function<std::string(uint32_t address)>;

/// The metadata note as indented JSON, with registers by the names that their vendor gives them.
std::string metadata_json(const Pipeline& pipeline, const RegisterNamer& register_name);

}  // namespace kiln::object
