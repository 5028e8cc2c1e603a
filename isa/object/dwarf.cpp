#include "isa/object/dwarf.h"

#include <cstring>
#include <initializer_list>
#include <string_view>

#include "isa/object/elf.h"

namespace kiln::object {
namespace {

constexpr uint16_t kVersion = 4;
constexpr uint8_t kAddressBytes = 8;
constexpr uint8_t kWordBytes = 4;

enum Abbreviation : uint8_t { kUnit = 1, kFunction };
enum Tag : uint8_t { kCompileUnit = 0x11, kSubprogram = 0x2e };
enum Attribute : uint8_t { kName = 0x03, kLineTable = 0x10, kLowPc = 0x11, kHighPc = 0x12, kProducer = 0x25 };
enum Form : uint8_t { kAddress = 0x01, kData4 = 0x06, kString = 0x08, kSectionOffset = 0x17 };
enum LineOpcode : uint8_t { kExtended, kCopy, kAdvancePc, kAdvanceLine, kSetFile, kFirstSpecial = 13 };
enum ExtendedOpcode : uint8_t { kEndSequence = 1, kSetAddress };

// One special opcode moves the line by -8 to 7, and the address by a few words.
constexpr int8_t kLineBase = -8;
constexpr uint8_t kLineRange = 16;

class DwarfWriter {
 public:
  explicit DwarfWriter(std::vector<uint8_t>& file) : file_(file) {}

  void bytes(std::initializer_list<uint8_t> values) {
    for (const uint8_t value : values) file_.push_back(value);
  }
  template <typename Unsigned>
  void fixed(Unsigned value) {
    for (size_t n = 0; n < sizeof value; ++n) file_.push_back(static_cast<uint8_t>(value >> (8 * n)));
  }
  /// Signed LEB128, which for a value that is not negative is a valid unsigned one too.
  void variable(int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) file_.push_back(static_cast<uint8_t>(value | 0x80));
    file_.push_back(static_cast<uint8_t>(value & 0x7f));
  }
  void string(std::string_view text) {
    file_.insert(file_.end(), text.begin(), text.end());
    file_.push_back(0);
  }
  /// What `write` appends, after its length.
  void with_length(const auto& write) {
    fixed(uint32_t{0});
    const size_t start = file_.size();
    write();
    const auto length = static_cast<uint32_t>(file_.size() - start);
    std::memcpy(file_.data() + start - sizeof length, &length, sizeof length);
  }

 private:
  std::vector<uint8_t>& file_;
};

/// An empty name would end the table of files.
std::string_view name_of(const SourceFile& file) { return file.name.empty() ? std::string_view("unnamed") : file.name; }

void write_row(DwarfWriter& out, int64_t words, int64_t lines) {
  const int64_t special = kFirstSpecial + (lines - kLineBase) + kLineRange * words;
  if (lines >= kLineBase && lines < kLineBase + kLineRange && special <= UINT8_MAX)
    return out.bytes({static_cast<uint8_t>(special)});
  out.bytes({kAdvancePc});
  out.variable(words);
  out.bytes({kAdvanceLine});
  out.variable(lines);
  out.bytes({kCopy});
}

void write_sequence(DwarfWriter& out, const Executable& executable, uint64_t entry) {
  out.bytes({kExtended, 1 + kAddressBytes, kSetAddress});
  out.fixed(entry);
  Step row{.line = 1};  // As a reader starts.
  for (const Step& step : executable.trace.steps) {
    if (step.word != 0 && step.file == row.file && step.line == row.line) continue;
    if (step.file != row.file) {
      out.bytes({kSetFile});
      out.variable(step.file + 1);
    }
    write_row(out, step.word - row.word, int64_t{step.line} - row.line);
    row = step;
  }
  out.bytes({kAdvancePc});
  out.variable(std::ssize(executable.code) - row.word);
  out.bytes({kExtended, 1, kEndSequence});
}

}  // namespace

void append_debug_abbrev(std::vector<uint8_t>& file) {
  constexpr uint8_t kChildren = 1;
  constexpr uint8_t kNoChildren = 0;
  DwarfWriter out(file);
  out.bytes({kUnit, kCompileUnit, kChildren, kProducer, kString, kLineTable, kSectionOffset});
  out.bytes({kName, kString, kLowPc, kAddress, kHighPc, kData4, 0, 0});
  out.bytes({kFunction, kSubprogram, kNoChildren});
  out.bytes({kName, kString, kLowPc, kAddress, kHighPc, kData4, 0, 0});
  out.bytes({0});
}

void append_debug_info(const Pipeline& pipeline, std::vector<uint8_t>& file) {
  DwarfWriter out(file);
  const auto write_range = [&](std::string_view name, uint64_t start, uint32_t size) {
    out.string(name);
    out.fixed(start);
    out.fixed(size);
  };
  out.with_length([&] {
    constexpr uint32_t kStartOfSection = 0;
    out.fixed(kVersion);
    out.fixed(kStartOfSection);
    out.bytes({kAddressBytes, kUnit});
    out.string("Kiln");
    out.fixed(kStartOfSection);
    write_range(name_of(pipeline.sources.front()), 0, entry_offset(pipeline, pipeline.executables.size()));
    for (size_t i = 0; i < pipeline.executables.size(); ++i) {
      const Executable& executable = pipeline.executables[i];
      out.bytes({kFunction});
      write_range(symbol_name(executable.stage), entry_offset(pipeline, i), kWordBytes * executable.code.size());
    }
    out.bytes({0});
  });
}

void append_debug_line(const Pipeline& pipeline, std::vector<uint8_t>& file) {
  DwarfWriter out(file);
  out.with_length([&] {
    out.fixed(kVersion);
    out.with_length([&] {
      constexpr uint8_t kOperationsPerInstruction = 1;
      constexpr uint8_t kRowsAreStatements = 1;
      out.bytes({kWordBytes, kOperationsPerInstruction, kRowsAreStatements, static_cast<uint8_t>(kLineBase), kLineRange,
                 kFirstSpecial});
      out.bytes({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});  // How many operands each standard opcode has.
      out.bytes({0});                                   // No folders: names stay as the module gives them.
      for (const SourceFile& source : pipeline.sources) {
        out.string(name_of(source));
        out.bytes({0, 0, 0});  // Its folder, time and size.
      }
      out.bytes({0});
    });
    for (size_t i = 0; i < pipeline.executables.size(); ++i)
      write_sequence(out, pipeline.executables[i], entry_offset(pipeline, i));
  });
}

}  // namespace kiln::object
