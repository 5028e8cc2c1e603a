// Lays out the file: header, .text, .note, .symtab, .strtab, DWARF if there are source lines, section headers.
#include <elf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "isa/object/dwarf.h"
#include "isa/object/elf.h"
#include "isa/object/metadata.h"

namespace kiln::object {
namespace {

static_assert(std::endian::native == std::endian::little, "structures are copied into a little-endian file");

using namespace std::string_view_literals;

enum Section : uint16_t { kText = 1, kNote, kSymbols, kStrings, kDebugAbbrev, kDebugInfo, kDebugLine, kSectionCount };

// One table serves section and symbol names, and is the same in every file. One without DWARF leaves out its end.
constexpr std::string_view kStringTable =
    "\0.text\0.note\0.symtab\0.strtab\0_amdgpu_hs_main\0_amdgpu_gs_main\0_amdgpu_vs_main\0_amdgpu_ps_main\0"
    "_amdgpu_cs_main\0.debug_abbrev\0.debug_info\0.debug_line\0"sv;

consteval uint32_t name_offset(std::string_view name) { return kStringTable.find(name); }

constexpr auto kSymbolNames = []() consteval {
  std::array<uint32_t, static_cast<size_t>(HardwareStage::Cs) + 1> offsets{};
  for (size_t n = 0; n < offsets.size(); ++n) offsets[n] = name_offset(symbol_name(static_cast<HardwareStage>(n)));
  return offsets;
}
();

constexpr size_t align_up(size_t value, size_t alignment) { return (value + alignment - 1) / alignment * alignment; }

size_t text_bytes(const Pipeline& pipeline) {
  return entry_offset(pipeline, pipeline.executables.size()) + kPrefetchPadding;
}

void fill_text(const Pipeline& pipeline, uint8_t* text) {
  for (size_t offset = 0, end = text_bytes(pipeline); offset < end; offset += 4)
    std::memcpy(text + offset, &kCodeEnd, 4);
  const auto copy = [](const std::vector<uint32_t>& words, uint8_t* to) {
    if (!words.empty()) std::memcpy(to, words.data(), words.size() * 4);
  };
  for (size_t i = 0; i < pipeline.executables.size(); ++i) {
    const Executable& executable = pipeline.executables[i];
    uint8_t* entry = text + entry_offset(pipeline, i);
    copy(executable.code, entry);
    copy(executable.constant_data, entry + constant_data_offset(executable.code.size() * 4));
  }
}

void append_bytes(std::vector<uint8_t>& file, const void* data, size_t size) {
  const auto* bytes = static_cast<const uint8_t*>(data);
  file.insert(file.end(), bytes, bytes + size);
}

void pad(std::vector<uint8_t>& file, size_t alignment) { file.resize(align_up(file.size(), alignment)); }

void append_note(const Pipeline& pipeline, std::vector<uint8_t>& file) {
  const size_t header_offset = file.size();
  file.resize(header_offset + sizeof(Elf64_Nhdr));
  append_bytes(file, kNoteOwner.data(), kNoteOwner.size());
  pad(file, 4);
  const size_t start = file.size();
  append_metadata(pipeline, file);
  const Elf64_Nhdr header{kNoteOwner.size(), static_cast<uint32_t>(file.size() - start), kMetadataNoteType};
  std::memcpy(file.data() + header_offset, &header, sizeof header);
  pad(file, 4);
}

void append_symbols(const Pipeline& pipeline, std::vector<uint8_t>& file) {
  file.resize(file.size() + sizeof(Elf64_Sym));
  for (size_t i = 0; i < pipeline.executables.size(); ++i) {
    const Executable& executable = pipeline.executables[i];
    const Elf64_Sym symbol{.st_name = kSymbolNames[static_cast<size_t>(executable.stage)],
                           .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                           .st_shndx = kText,
                           .st_value = entry_offset(pipeline, i),
                           .st_size = executable.code.size() * 4};
    append_bytes(file, &symbol, sizeof symbol);
  }
}

Elf64_Ehdr file_header(uint32_t flags, size_t section_table_offset, uint16_t section_count) {
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, kOsAbiPal},
          .e_type = ET_REL,
          .e_machine = EM_AMDGPU,
          .e_version = EV_CURRENT,
          .e_shoff = section_table_offset,
          .e_flags = flags,
          .e_ehsize = sizeof(Elf64_Ehdr),
          .e_shentsize = sizeof(Elf64_Shdr),
          .e_shnum = section_count,
          .e_shstrndx = kStrings};
}

}  // namespace

uint32_t entry_offset(const Pipeline& pipeline, size_t index) {
  size_t offset = 0;
  for (const Executable& executable : std::span(pipeline.executables).first(index))
    offset += align_up(constant_data_offset(executable.code.size() * 4) + executable.constant_data.size() * 4,
                       kEntryAlignment);
  return offset;
}

std::vector<uint32_t> text_section(const Pipeline& pipeline) {
  std::vector<uint32_t> words(text_bytes(pipeline) / 4);
  fill_text(pipeline, reinterpret_cast<uint8_t*>(words.data()));
  return words;
}

void write_elf(const Pipeline& pipeline, std::vector<uint8_t>& file) {
  constexpr size_t kTypicalOverhead = 8192;
  const size_t text_size = text_bytes(pipeline);
  file.reserve(text_size + kTypicalOverhead);
  file.assign(sizeof(Elf64_Ehdr), 0);

  const bool has_lines = !pipeline.sources.empty();
  Elf64_Shdr sections[kSectionCount] = {};
  const auto add = [&](Section index, Elf64_Shdr header, auto append) {
    pad(file, header.sh_addralign);
    header.sh_offset = file.size();
    append();
    header.sh_size = file.size() - header.sh_offset;
    sections[index] = header;
  };
  add(kText,
      {.sh_name = name_offset(".text"),
       .sh_type = SHT_PROGBITS,
       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
       .sh_addralign = kEntryAlignment},
      [&] {
        file.resize(file.size() + text_size);
        fill_text(pipeline, file.data() + file.size() - text_size);
      });
  add(kNote, {.sh_name = name_offset(".note"), .sh_type = SHT_NOTE, .sh_addralign = 4},
      [&] { append_note(pipeline, file); });
  add(kSymbols,
      {.sh_name = name_offset(".symtab"),
       .sh_type = SHT_SYMTAB,
       .sh_link = kStrings,
       .sh_info = 1,
       .sh_addralign = 8,
       .sh_entsize = sizeof(Elf64_Sym)},
      [&] { append_symbols(pipeline, file); });
  add(kStrings, {.sh_name = name_offset(".strtab"), .sh_type = SHT_STRTAB, .sh_addralign = 1},
      [&] { append_bytes(file, kStringTable.data(), has_lines ? kStringTable.size() : name_offset(".debug_abbrev")); });
  if (has_lines) {
    const auto debug_section = [](uint32_t name) {
      return Elf64_Shdr{.sh_name = name, .sh_type = SHT_PROGBITS, .sh_addralign = 1};
    };
    add(kDebugAbbrev, debug_section(name_offset(".debug_abbrev")), [&] { append_debug_abbrev(file); });
    add(kDebugInfo, debug_section(name_offset(".debug_info")), [&] { append_debug_info(pipeline, file); });
    add(kDebugLine, debug_section(name_offset(".debug_line")), [&] { append_debug_line(pipeline, file); });
  }

  pad(file, 8);
  const Elf64_Ehdr header = file_header(pipeline.elf_flags, file.size(), has_lines ? kSectionCount : kDebugAbbrev);
  std::memcpy(file.data(), &header, sizeof header);
  append_bytes(file, sections, header.e_shnum * sizeof(Elf64_Shdr));
}

std::vector<uint8_t> write_elf(const Pipeline& pipeline) {
  std::vector<uint8_t> file;
  write_elf(pipeline, file);
  return file;
}

}  // namespace kiln::object
