#include "api/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/diagnostic.h"
#include "isa/encoding/print.h"
#include "isa/object/elf.h"

namespace kiln::api {
namespace {

constexpr size_t kWordsPerLine = 4;

std::string wave_attributes(const object::Pipeline& pipeline) {
  std::string attributes;
  for (const uint32_t size : {32, 64}) {
    if (std::ranges::count(pipeline.executables, size, &object::Executable::wave_size) == 0) continue;
    attributes += fmt::format("{}+wavefrontsize{}", attributes.empty() ? " -mattr=" : ",", size);
  }
  return attributes;
}

void append_padding(std::string& text, size_t bytes) {
  if (bytes != 0) text += fmt::format("\t.fill {}, 4, {:#x} ; s_code_end\n", bytes / 4, object::kCodeEnd);
}

void append_data(std::string& text, std::span<const uint32_t> words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const bool ends_line = (i + 1) % kWordsPerLine == 0 || i + 1 == words.size();
    text += fmt::format("{}{:#010x}{}", i % kWordsPerLine == 0 ? "\t.long " : "", words[i], ends_line ? "\n" : ", ");
  }
}

/// Returns how many bytes of .text it has described.
size_t append_executable(std::string& text, const enc::Chip& chip, const object::Executable& executable, size_t index) {
  const std::string_view symbol = object::symbol_name(executable.stage);
  const std::string label_prefix = fmt::format(".L{}_", index);
  text += fmt::format("\n; wave{}, {} SGPRs, {} VGPRs, {} bytes of LDS, {} bytes of scratch for each lane\n",
                      executable.wave_size, executable.sgprs, executable.vgprs, executable.lds_bytes,
                      executable.scratch_bytes);
  text += fmt::format("\t.globl {0}\n\t.type {0},@function\n{0}:\n", symbol);
  text += enc::disassemble(chip, executable.wave_size, executable.code, {.label_prefix = label_prefix}).text;
  text += fmt::format("\t.size {0}, .-{0}\n", symbol);

  const auto code_bytes = static_cast<uint32_t>(4 * executable.code.size());
  if (executable.constant_data.empty()) return code_bytes;
  append_padding(text, object::constant_data_offset(code_bytes) - code_bytes);
  text += "; Constant data\n";
  append_data(text, executable.constant_data);
  return object::constant_data_offset(code_bytes) + 4 * executable.constant_data.size();
}

}  // namespace

std::string assembly_listing(const object::Pipeline& pipeline) {
  const enc::Chip* chip = enc::find_chip(pipeline.target);
  if (chip == nullptr) unsupported(fmt::format("the target '{}'", pipeline.target));
  std::string text =
      fmt::format("; llvm-mc -triple=amdgcn-amd-amdpal -mcpu={}{} -filetype=obj\n\t.text\n\t.balign {}\n", chip->name,
                  wave_attributes(pipeline), object::kEntryAlignment);
  size_t described = 0;
  for (size_t i = 0; i < pipeline.executables.size(); ++i) {
    const size_t entry = object::entry_offset(pipeline, i);
    append_padding(text, entry - described);
    described = entry + append_executable(text, *chip, pipeline.executables[i], i);
  }
  append_padding(text, 4 * object::text_section(pipeline).size() - described);
  return text;
}

}  // namespace kiln::api
