// The MessagePack map in a pipeline's note. Internal to this folder.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "isa/object/pipeline.h"

namespace kiln::object {

inline constexpr uint8_t kOsAbiPal = 65;
inline constexpr uint32_t kMetadataNoteType = 32;
inline constexpr std::string_view kNoteOwner{"AMDGPU", 7};

/// Thrown while a file is read; read_elf turns it into a value.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void append_metadata(const Pipeline& pipeline, std::vector<uint8_t>& out);

/// The code of each executable stays empty, and its constant data is zeros of the right size, at most `text_bytes`.
Pipeline parse_metadata(std::span<const uint8_t> note, size_t text_bytes);

}  // namespace kiln::object
