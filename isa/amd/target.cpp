#include "isa/amd/target.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "isa/amd/backend.h"
#include "isa/amd/encoding/chip.h"
#include "isa/amd/inspect/inspect.h"
#include "isa/amd/lower/capabilities.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/named_passes.h"
#include "isa/amd/pipeline.h"
#include "isa/amd/registers/chip_layout.h"
#include "isa/amd/registers/registers.h"
#include "isa/amd/sampler.h"
#include "isa/amd/search.h"

namespace kiln::amd {
namespace {

class ChipTarget final : public isa::Target {
 public:
  explicit ChipTarget(const enc::Chip* chip) : chip_(*chip) {}

  std::string_view name() const override { return chip_.name; }

  isa::ChipLimits limits() const override {
    static constexpr std::array<uint32_t, 2> kWaveSizes{32, 64};
    return {std::span(kWaveSizes).last(chip_.has(enc::Feature::Wave32) ? 2 : 1), chip_.max_vgprs, chip_.max_sgprs};
  }

  std::vector<isa::Pass> passes() const override { return list_passes(); }

  opt::Options optimizer_options() const override { return amd::optimizer_options(chip_); }

  uint32_t subgroup_size(std::span<const isa::ShaderRequest> requests, size_t shader,
                         uint32_t preferred) const override {
    const uint32_t required = required_wave_size(chip_, requests, shader);
    return required != 0 ? required : preferred;
  }

  std::optional<SamplerDescriptor> sampler_descriptor(const isa::SamplerState& sampler) const override {
    return amd::sampler_descriptor(chip_, sampler);
  }

  std::span<const isa::Variation> variations() const override { return cost_variations(); }

  void generate(isa::Job& job, std::unique_ptr<isa::BackendMemory>& memory) const override {
    if (dynamic_cast<Backend*>(memory.get()) == nullptr) memory = std::make_unique<Backend>();
    generate_pipeline(chip_, job, static_cast<Backend&>(*memory));
  }

  ir::TargetOps low_ops() const override { return kLowOps; }

  bool is_machine_text(std::string_view text) const override { return amd::is_machine_text(text); }

  std::string run_passes(ir::Shader& shader, std::span<const std::string> names,
                         const isa::CodeOptions& options) const override {
    return run_named_passes(chip_, shader, names, options);
  }

  std::string run_passes(std::string_view machine_text, std::span<const std::string> names,
                         const isa::CodeOptions& options) const override {
    return run_named_passes(chip_, machine_text, names, options);
  }

  std::string assembly(const object::Pipeline& pipeline) const override { return assembly_listing(chip_, pipeline); }

  std::string register_name(uint32_t address) const override {
    return reg::register_name(reg::named_address(chip_.registers.moves, address));
  }

  isa::Analysis analyze(const object::Executable& executable) const override {
    return {make_listing(chip_, executable), explain_occupancy(chip_, executable)};
  }

 private:
  const enc::Chip& chip_;
};

template <size_t... kIndex>
std::array<ChipTarget, sizeof...(kIndex)> make_targets(std::index_sequence<kIndex...> /*chips*/) {
  return {ChipTarget(enc::all_chips()[kIndex])...};
}

}  // namespace

const isa::Target* find_target(std::string_view name) {
  // A driver's threads may still be compiling while the process exits, so no destructor may run. Nor may the targets be
  // on the heap, where each unloading of the library would leave them behind.
  static const auto targets = make_targets(std::make_index_sequence<enc::kChipCount>());
  static_assert(std::is_trivially_destructible_v<decltype(targets)>);
  const auto* found = std::ranges::find(targets, name, &ChipTarget::name);
  return found != targets.end() ? found : nullptr;
}

}  // namespace kiln::amd
