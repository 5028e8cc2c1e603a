#include "spirv_in/source_lines.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "spirv_in/instruction.h"

namespace kiln::spirv_in {
namespace {

class LineFinder {
 public:
  LineFinder(Words words, std::vector<SourceText>& files) : words_(words), files_(files) {}

  /// By the specification a line ends with its block, but glslang does not repeat it in the next one.
  std::vector<ir::SourceLine> run() {
    for_each_instruction([&](Instruction inst, uint32_t) { declare(inst); });
    std::vector<ir::SourceLine> lines(words_.size());
    ir::SourceLine line;
    for_each_instruction([&](Instruction inst, uint32_t offset) { lines[offset] = line = line_after(inst, line); });
    return lines;
  }

 private:
  static constexpr uint32_t kUnnumbered = ~0U;

  /// An OpString, and if it names a file, what is known of that.
  struct String {
    SourceText source;
    uint32_t file = kUnnumbered;
  };

  void for_each_instruction(const auto& visit) const {
    for (uint32_t offset = kHeaderWords; offset < words_.size(); offset += Instruction(words_, offset).size())
      visit(Instruction(words_, offset), offset);
  }

  [[nodiscard]] bool is_debug(Instruction inst, uint32_t number) const {
    return inst.op() == spv::Op::OpExtInst && debug_set_ != 0 && inst.optional(3) == debug_set_ &&
           inst.optional(4) == number;
  }

  void declare(Instruction inst) {
    using enum spv::Op;
    if (inst.op() == OpExtInstImport && inst.text(2) == "NonSemantic.Shader.DebugInfo.100") {
      debug_set_ = inst.optional(1);
    } else if (inst.op() == OpString) {
      strings_[inst.optional(1)].source.name = inst.text(2);
    } else if (inst.op() == OpConstant) {
      constants_[inst.optional(2)] = inst.optional(3);
    } else if (inst.op() == OpSource) {
      begin_text(inst.optional(3), inst.text(4));
    } else if (inst.op() == OpSourceContinued) {
      continue_text(inst.text(1));
    } else if (is_debug(inst, NonSemanticShaderDebugInfo100DebugSource)) {
      debug_sources_[inst.optional(2)] = inst.optional(5);
      begin_text(inst.optional(5), take_text(inst.optional(6)));
    } else if (is_debug(inst, NonSemanticShaderDebugInfo100DebugSourceContinued)) {
      continue_text(take_text(inst.optional(5)));
    }
  }

  /// A string serves as text once, so that the text is no larger than the module.
  std::string take_text(uint32_t string) { return std::exchange(strings_[string].source.name, {}); }

  /// A module may give a file's text in both ways. The first counts.
  void begin_text(uint32_t name, const std::string& text) {
    std::string& known = strings_[name].source.text;
    open_text_ = known.empty() ? &known : nullptr;
    continue_text(text);
  }
  void continue_text(const std::string& text) {
    if (open_text_ != nullptr) *open_text_ += text;
  }

  ir::SourceLine line_after(Instruction inst, ir::SourceLine before) {
    using enum spv::Op;
    if (inst.op() == OpLine) return {file_number(inst.optional(1)), inst.optional(2)};
    if (is_debug(inst, NonSemanticShaderDebugInfo100DebugLine))
      return {file_number(debug_sources_[inst.optional(5)]), constants_[inst.optional(6)]};
    const bool ends =
        inst.op() == OpNoLine || inst.op() == OpFunctionEnd || is_debug(inst, NonSemanticShaderDebugInfo100DebugNoLine);
    return ends ? ir::SourceLine{} : before;
  }

  uint32_t file_number(uint32_t name) {
    String& string = strings_[name];
    if (string.file == kUnnumbered && files_.size() < ir::SourceLine::kFileLimit) {
      string.file = static_cast<uint32_t>(std::ranges::find(files_, string.source) - files_.begin());
      if (string.file == files_.size()) files_.push_back(std::move(string.source));
    }
    return string.file;
  }

  Words words_;
  std::vector<SourceText>& files_;
  uint32_t debug_set_ = 0;
  std::unordered_map<uint32_t, String> strings_;
  std::unordered_map<uint32_t, uint32_t> constants_;
  std::unordered_map<uint32_t, uint32_t> debug_sources_;  // The id of each one's name.
  std::string* open_text_ = nullptr;
};

}  // namespace

std::vector<ir::SourceLine> find_source_lines(Words words, std::vector<SourceText>& files) {
  return LineFinder(words, files).run();
}

}  // namespace kiln::spirv_in
