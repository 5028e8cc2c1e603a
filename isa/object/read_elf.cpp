// Reads a pipeline back from its file, trusting no offset or size in it.
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/object/elf.h"
#include "isa/object/metadata.h"

namespace kiln::object {
namespace {

using Bytes = std::span<const uint8_t>;

Bytes slice(Bytes bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw Malformed(fmt::format("{} is cut short", what));
  return bytes.subspan(offset, size);
}

template <class T>
T load(Bytes bytes, uint64_t offset, std::string_view what) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

std::vector<uint32_t> words(Bytes bytes) {
  std::vector<uint32_t> result(bytes.size() / 4);
  if (!result.empty()) std::memcpy(result.data(), bytes.data(), result.size() * 4);
  return result;
}

std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

class Reader {
 public:
  explicit Reader(Bytes file) : file_(file) {
    if (!text_of(file).starts_with(ELFMAG)) throw Malformed("not an ELF file");
    header_ = load<Elf64_Ehdr>(file, 0, "the ELF header");
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB ||
        header_.e_machine != EM_AMDGPU)
      throw Malformed("not an ELF file for an AMD GPU");
    if (header_.e_ident[EI_OSABI] != kOsAbiPal) throw Malformed("not a PAL pipeline");
    section_table_ = slice(file, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr), "the section table");
  }

  Pipeline read() const {
    const Bytes text = contents(find_section(SHT_PROGBITS, ".text"));
    Pipeline pipeline = parse_metadata(metadata(), text.size());
    pipeline.elf_flags = header_.e_flags;
    for (Executable& executable : pipeline.executables) {
      const std::string_view name = symbol_name(executable.stage);
      const Elf64_Sym symbol = find_symbol(name);
      if (symbol.st_value % kEntryAlignment != 0 || symbol.st_size % 4 != 0)
        throw Malformed(fmt::format("{} is misaligned", name));
      executable.code = words(slice(text, symbol.st_value, symbol.st_size, name));
      executable.constant_data = words(slice(text, symbol.st_value + constant_data_offset(symbol.st_size),
                                             executable.constant_data.size() * 4, "the constant data"));
    }
    return pipeline;
  }

 private:
  Elf64_Shdr section(uint64_t index) const {
    return load<Elf64_Shdr>(section_table_, index * sizeof(Elf64_Shdr), "the section table");
  }

  Elf64_Shdr find_section(uint32_t type, std::string_view name) const {
    for (uint32_t i = 0; i < header_.e_shnum; ++i)
      if (section(i).sh_type == type) return section(i);
    throw Malformed(fmt::format("there is no {} section", name));
  }

  Bytes contents(const Elf64_Shdr& header) const { return slice(file_, header.sh_offset, header.sh_size, "a section"); }

  Bytes metadata() const {
    const Bytes note = contents(find_section(SHT_NOTE, ".note"));
    const auto header = load<Elf64_Nhdr>(note, 0, "the note");
    if (header.n_type != kMetadataNoteType ||
        text_of(slice(note, sizeof header, header.n_namesz, "the note")) != kNoteOwner)
      throw Malformed("the note is not AMDGPU metadata");
    return slice(note, sizeof header + (header.n_namesz + 3) / 4 * 4, header.n_descsz, "the metadata");
  }

  Elf64_Sym find_symbol(std::string_view name) const {
    const Elf64_Shdr table = find_section(SHT_SYMTAB, ".symtab");
    const Bytes symbols = contents(table);
    const std::string_view strings = text_of(contents(section(table.sh_link)));
    for (size_t offset = 0; offset < symbols.size(); offset += sizeof(Elf64_Sym)) {
      const auto symbol = load<Elf64_Sym>(symbols, offset, "the symbol table");
      const std::string_view rest = strings.substr(std::min<size_t>(symbol.st_name, strings.size()), name.size() + 1);
      if (rest.substr(0, rest.find('\0')) == name) return symbol;
    }
    throw Malformed(fmt::format("there is no symbol {}", name));
  }

  Bytes file_;
  Elf64_Ehdr header_;
  Bytes section_table_;
};

}  // namespace

ReadResult read_elf(std::span<const uint8_t> file) {
  try {
    return {.pipeline = Reader(file).read()};
  } catch (const Malformed& malformed) {
    return {.error = malformed.what()};
  }
}

}  // namespace kiln::object
