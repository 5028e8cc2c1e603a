// Packs the metadata straight into the file's buffer: this runs in every compile.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <msgpack/pack.hpp>

#include "isa/object/elf.h"
#include "isa/object/metadata.h"
#include "isa/object/schema.h"

namespace kiln::object {
namespace {

using namespace std::string_view_literals;

/// Grows a vector in large steps, so that a write is a comparison and a copy.
class Sink {
 public:
  explicit Sink(std::vector<uint8_t>& bytes) : bytes_(bytes), used_(bytes.size()) {}
  ~Sink() { bytes_.resize(used_); }

  /// Most sizes are known where this is called, and the copy is then a single move.
  [[gnu::always_inline]] void write(const char* data, size_t size) {
    if (bytes_.size() - used_ < size) grow(size);
    uint8_t* place = bytes_.data() + used_;
    used_ += size;
    std::memcpy(place, data, size);
  }

 private:
  [[gnu::noinline]] void grow(size_t size) { bytes_.resize(used_ + size + kStep); }

  static constexpr size_t kStep = 2048;
  std::vector<uint8_t>& bytes_;
  size_t used_;
};

using Hash = std::array<uint64_t, 2>;

template <class T>
Hash hash(const std::vector<T>& items, const Hash& seed) {
  const XXH128_hash_t result = XXH3_128bits_withSeed(items.data(), items.size() * sizeof(T), seed[0] ^ seed[1]);
  return {result.low64, result.high64};
}

std::string_view pipeline_type(const Pipeline& pipeline) {
  if (pipeline.find(HardwareStage::Cs)) return "Cs";
  const bool ngg = pipeline.find(HardwareStage::Gs) && !pipeline.find(HardwareStage::Vs);
  const bool legacy_gs = pipeline.find(HardwareStage::Gs) && !ngg;
  if (pipeline.find(HardwareStage::Hs)) return ngg ? "NggTess" : legacy_gs ? "GsTess" : "Tess";
  return ngg ? "Ngg" : legacy_gs ? "Gs" : "VsPs";
}

class Writer {
 public:
  explicit Writer(std::vector<uint8_t>& out) : sink_(out), packer_(sink_) {}

  void document(const Pipeline& pipeline, uint64_t seal) {
    packer_.pack_map(2);
    entry("amdpal.version", std::array{2u, 6u});
    put(schema::kPipelines);
    packer_.pack_array(1);

    std::array<Hash, schema::kNames<HardwareStage>.size()> code_hashes = {};
    Hash whole = hash(pipeline.registers, {});
    for (const Executable& executable : pipeline.executables)
      whole = code_hashes[static_cast<size_t>(executable.stage)] =
          hash(executable.constant_data, hash(executable.code, whole));

    record(pipeline, seal != 0 ? 8 : 7, [&] {
      if (seal != 0) entry(schema::kSeal, seal);
      entry(schema::kVersion, kFormatVersion);
      entry(".api", "Vulkan"sv);
      entry(".type", pipeline_type(pipeline));
      entry(".internal_pipeline_hash", whole);
      shaders(pipeline.reflection.entry_points, code_hashes);
      hardware_stages(pipeline);
      registers(pipeline.registers);
    });
  }

 private:
  void shaders(const std::vector<EntryPoint>& entry_points, std::span<const Hash> code_hashes) {
    put(".shaders"sv);
    packer_.pack_map(entry_points.size());
    for (const EntryPoint& entry_point : entry_points) {
      put(entry_point.stage);
      packer_.pack_map(2);
      entry(".api_shader_hash", code_hashes[static_cast<size_t>(entry_point.runs_as)]);
      entry(".hardware_mapping", std::array{entry_point.runs_as});
    }
  }

  void hardware_stages(const Pipeline& pipeline) {
    put(schema::kHardwareStages);
    packer_.pack_map(pipeline.executables.size());
    for (const Executable& executable : pipeline.executables) {
      const bool compute = executable.stage == HardwareStage::Cs;
      put(executable.stage);
      record(executable, compute ? 3 : 2, [&] {
        entry(".entry_point", symbol_name(executable.stage));
        entry(schema::kConstantDataBytes, executable.constant_data.size() * 4);
        if (compute) entry(".threadgroup_dimensions", pipeline.reflection.workgroup_size);
      });
    }
  }

  void registers(const std::vector<RegisterValue>& values) {
    put(schema::kRegisters);
    packer_.pack_map(values.size());
    for (const RegisterValue& value : values) {
      put(value.address / 4);
      put(value.value);
    }
  }

  /// A map of the `extra_count` entries that `put_extra` writes, and then the record's fields.
  void record(const auto& value, uint32_t extra_count, auto put_extra) {
    uint32_t count = extra_count;
    schema::fields(value, [&](std::string_view, const auto&) { ++count; });
    packer_.pack_map(count);
    put_extra();
    schema::fields(value, [&](std::string_view key, const auto& member) { entry(key, member); });
  }

  void entry(std::string_view key, const auto& value) {
    put(key);
    put(value);
  }

  // Nearly all is written by these two. With the packer's own calls inlined, each knows the size of its header.
  [[gnu::flatten, gnu::noinline]] void put_number(uint64_t number) { packer_.pack_uint64(number); }
  [[gnu::flatten, gnu::noinline]] void put_text(std::string_view text) {
    packer_.pack_str(text.size());
    if (!text.empty()) packer_.pack_str_body(text.data(), text.size());
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value ? packer_.pack_true() : packer_.pack_false();
    } else if constexpr (std::is_integral_v<T>) {
      put_number(value);
    } else if constexpr (std::is_enum_v<T>) {
      put(schema::kNames<T>[static_cast<size_t>(value)]);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      put_text(value);
    } else if constexpr (std::ranges::range<T>) {
      packer_.pack_array(value.size());
      for (const auto& item : value) put(item);
    } else {
      record(value, 0, [] {});
    }
  }

  Sink sink_;
  msgpack::packer<Sink> packer_;
};

}  // namespace

void append_metadata(const Pipeline& pipeline, std::vector<uint8_t>& out) {
  Writer(out).document(pipeline, pipeline.seal);
}

uint64_t content_digest(const Pipeline& pipeline, uint64_t seed) {
  // The metadata holds a hash of the code and the constant data.
  std::vector<uint8_t> note;
  Writer(note).document(pipeline, 0);
  return XXH3_64bits_withSeed(note.data(), note.size(), seed);
}

}  // namespace kiln::object
