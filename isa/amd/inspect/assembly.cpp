// A pipeline as the text that LLVM's assembler takes.
#include <fmt/core.h>

#include <algorithm>

#include "isa/amd/encoding/print.h"
#include "isa/amd/inspect/inspect.h"
#include "isa/object/elf.h"

namespace kiln::amd {
namespace {

constexpr size_t kWordsPerLine = 4;
constexpr size_t kLongestQuotation = 200;

std::string attributes_of(const enc::Chip& chip, const object::Pipeline& pipeline) {
  std::string attributes;
  for (const uint32_t size : {32, 64}) {
    if (std::ranges::count(pipeline.executables, size, &object::Executable::wave_size) == 0) continue;
    attributes += fmt::format("{}+wavefrontsize{}", attributes.empty() ? " -mattr=" : ",", size);
  }
  // Without this LLVM refuses names such as v0.h on some chips.
  if (chip.has(enc::Feature::HalfRegisters)) attributes += ",+real-true16";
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

/// On one line, without indentation, and cut short since it is repeated wherever its code resumes.
std::string as_comment(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  size_t length = std::min(text.size(), kLongestQuotation);
  while (length != 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;  // Keeps UTF-8 whole.
  std::string comment(text.substr(0, length));
  std::ranges::replace_if(
      comment, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return length < text.size() ? comment + "..." : comment;
}

/// Names and quotes the source line, if another one starts at this word.
std::string source_heading(const object::Pipeline& pipeline, std::span<const object::Step> steps, size_t word) {
  const auto step = std::ranges::lower_bound(steps, word, {}, &object::Step::word);
  if (step == steps.end() || step->word != word) return {};
  const object::Step before = step == steps.begin() ? object::Step{} : step[-1];
  if (step->file == before.file && step->line == before.line) return {};
  if (step->line == 0) return "; no source line\n";
  const object::SourceFile& file = pipeline.sources[step->file];
  const auto line = std::ranges::lower_bound(file.lines, step->line, {}, &object::TextLine::number);
  const bool has_text = line != file.lines.end() && line->number == step->line;
  return fmt::format("; {}:{}{}\n", as_comment(file.name), step->line, has_text ? ": " + as_comment(line->text) : "");
}

/// Returns how many bytes of .text it has described.
size_t append_executable(std::string& text, const enc::Chip& chip, const object::Pipeline& pipeline, size_t index) {
  const object::Executable& executable = pipeline.executables[index];
  const auto heading = [&](size_t word) { return source_heading(pipeline, executable.trace.steps, word); };
  const std::string_view symbol = object::symbol_name(executable.stage);
  const std::string label_prefix = fmt::format(".L{}_", index);
  text += fmt::format("\n; wave{}, {} SGPRs, {} VGPRs, {} bytes of LDS, {} bytes of scratch for each lane\n",
                      executable.wave_size, executable.sgprs, executable.vgprs, executable.lds_bytes,
                      executable.scratch_bytes);
  text += fmt::format("\t.globl {0}\n\t.type {0},@function\n{0}:\n", symbol);
  text +=
      enc::disassemble(chip, executable.wave_size, executable.code, {.label_prefix = label_prefix, .heading = heading})
          .text;
  text += fmt::format("\t.size {0}, .-{0}\n", symbol);

  const auto code_bytes = static_cast<uint32_t>(4 * executable.code.size());
  if (executable.constant_data.empty()) return code_bytes;
  append_padding(text, object::constant_data_offset(code_bytes) - code_bytes);
  text += "; Constant data\n";
  append_data(text, executable.constant_data);
  return object::constant_data_offset(code_bytes) + 4 * executable.constant_data.size();
}

}  // namespace

std::string assembly_listing(const enc::Chip& chip, const object::Pipeline& pipeline) {
  std::string text =
      fmt::format("; llvm-mc -triple=amdgcn-amd-amdpal -mcpu={}{} -filetype=obj\n\t.text\n\t.balign {}\n", chip.name,
                  attributes_of(chip, pipeline), object::kEntryAlignment);
  size_t described = 0;
  for (size_t i = 0; i < pipeline.executables.size(); ++i) {
    const size_t entry = object::entry_offset(pipeline, i);
    append_padding(text, entry - described);
    described = entry + append_executable(text, chip, pipeline, i);
  }
  append_padding(text, 4 * object::text_section(pipeline).size() - described);
  return text;
}

}  // namespace kiln::amd
