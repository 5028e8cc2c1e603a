#include "frontend/embedded_text.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <spirv/unified1/spirv.hpp11>

namespace kiln::frontend {
namespace {

using Operands = std::span<const uint32_t>;

constexpr size_t kHeaderLength = 5;
constexpr size_t kSourceOperands = 3;  // Language, version and file.
constexpr size_t kLongestString = 4 * (spv::OpCodeMask - kSourceOperands - 1) - 1;

uint8_t byte_at(Operands string, size_t n) { return static_cast<uint8_t>(string[n / 4] >> (8 * (n % 4))); }

bool may_spell(Operands string, const std::string& text) {
  if (string.size() != text.size() / 4 + 1) return false;
  for (size_t n = 0; n <= text.size(); ++n) {
    if (byte_at(string, n) != 0xff && byte_at(string, n) != static_cast<uint8_t>(text[n])) return false;
  }
  return true;
}

/// A file that is included twice may go by another path the second time.
const SourceFile* find_file(Operands name, const std::deque<SourceFile>& files) {
  auto found = std::ranges::find_if(files, [&](const SourceFile& file) { return may_spell(name, file.path); });
  if (found != files.end()) return &*found;
  std::string path;
  for (size_t n = 0; n < 4 * name.size() && byte_at(name, n) != 0; ++n) path += static_cast<char>(byte_at(name, n));
  std::error_code ignored;
  found = std::ranges::find_if(
      files, [&](const SourceFile& file) { return std::filesystem::equivalent(file.path, path, ignored); });
  return found == files.end() ? nullptr : &*found;
}

void append_with_string(Words& words, spv::Op op, Operands operands, std::string_view text) {
  const size_t length = 1 + operands.size() + text.size() / 4 + 1;
  words.push_back(static_cast<uint32_t>(length << spv::WordCountShift) | static_cast<uint32_t>(op));
  words.insert(words.end(), operands.begin(), operands.end());
  const size_t start = words.size();
  words.resize(start + text.size() / 4 + 1);
  for (size_t n = 0; n < text.size(); ++n)
    words[start + n / 4] |= uint32_t{static_cast<uint8_t>(text[n])} << (8 * (n % 4));
}

void append_source(Words& words, Operands operands, std::string_view text) {
  append_with_string(words, spv::Op::OpSource, operands, text.substr(0, kLongestString));
  for (size_t at = kLongestString; at < text.size(); at += kLongestString)
    append_with_string(words, spv::Op::OpSourceContinued, {}, text.substr(at, kLongestString));
}

}  // namespace

Words with_exact_text(const Words& words, const std::deque<SourceFile>& files) {
  Words mended(words.begin(), words.begin() + kHeaderLength);
  std::map<uint32_t, const SourceFile*> named;  // By the id of the name.
  bool replaced_source = false;
  for (Operands rest = Operands(words).subspan(kHeaderLength); !rest.empty();) {
    const Operands inst = rest.first(std::clamp<size_t>(rest[0] >> spv::WordCountShift, 1, rest.size()));
    rest = rest.subspan(inst.size());
    const auto op = static_cast<spv::Op>(inst[0] & spv::OpCodeMask);
    if (op == spv::Op::OpString) named[inst[1]] = find_file(inst.subspan(2), files);
    if (op == spv::Op::OpSource) replaced_source = inst.size() > kSourceOperands && named[inst[3]] != nullptr;

    if (op == spv::Op::OpString && named[inst[1]] != nullptr) {
      append_with_string(mended, op, inst.subspan(1, 1), named[inst[1]]->path);
    } else if (op == spv::Op::OpSource && replaced_source) {
      append_source(mended, inst.subspan(1, kSourceOperands), named[inst[3]]->text);
    } else if (op != spv::Op::OpSourceContinued || !replaced_source) {
      mended.insert(mended.end(), inst.begin(), inst.end());
    }
  }
  return mended;
}

}  // namespace kiln::frontend
