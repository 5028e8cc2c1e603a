// Drives the modules of this folder: it says what surrounds the body of each stage, and which module lowers which
// operation. walk.h says why they share one walk.
#include "isa/amd/lower/lower.h"

#include <algorithm>
#include <optional>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/lower/arithmetic.h"
#include "isa/amd/lower/arrayed.h"
#include "isa/amd/lower/builtins.h"
#include "isa/amd/lower/descriptor_features.h"
#include "isa/amd/lower/half_texels.h"
#include "isa/amd/lower/helper_lanes.h"
#include "isa/amd/lower/images.h"
#include "isa/amd/lower/legacy.h"
#include "isa/amd/lower/merged.h"
#include "isa/amd/lower/narrow_accesses.h"
#include "isa/amd/lower/pixel_exports.h"
#include "isa/amd/lower/pixel_inputs.h"
#include "isa/amd/lower/resources.h"
#include "isa/amd/lower/scratch.h"
#include "isa/amd/lower/vertex_inputs.h"

namespace kiln::amd {

using namespace ir;

namespace lowering {
namespace {

constexpr OpSet kLoweredOps = OpSet::where(
    [](Op op) { return has(op, trait::kAlu) ? kLoweredArithmetic.has(op) : op != Op::Vec && op != Op::Extract; });

class Lowering final : public Walk {
 public:
  Lowering(Shader& lowered, const PipelineAbi& pipeline_abi, const StageAbi& stage_abi, Workspace& workspace,
           Simplifier simplifier)
      : Walk(lowered, pipeline_abi, stage_abi, workspace, simplifier, kLoweredOps) {}
  [[nodiscard]] uint32_t private_bytes() const { return scratch_.bytes(); }

 private:
  void visit_function() override {
    b.function().level = Level::Low;
    b.function().target_ops = kLowOps;
    if (shader.stage != abi.stage) return lower_first_half(*this, outputs_);
    switch (shader.stage) {
      case Stage::Vertex:
      case Stage::TessEval:
        if (abi.is_merged()) return lower_last_vertex_shader(*this, outputs_);
        return lower_hardware_vertex_shader(*this, outputs_);
      case Stage::TessControl: return lower_control_shader(*this);
      case Stage::Geometry:
        if (abi.is_copy_shader()) return lowering::lower_copy_shader(*this, outputs_);
        if (abi.primitives.emits_to_ring) return lower_legacy_geometry_shader(*this);
        return lower_geometry_shader(*this, outputs_);
      case Stage::Fragment: return lower_fragment_shader();
      case Stage::Compute: return lower_body();
    }
  }

  void lower_fragment_shader() {
    Range rest = old.all();
    if (const std::optional<Value> end = find_end_of_helpers(*this)) {
      helpers_running_ = true;
      visit_range({rest.first, *end});
      helpers_running_ = false;
      b.emit(LowOp::EndHelpers, kVoid);
      rest.first = *end;
    }
    visit_range(rest);
    export_pixel(*this, outputs_);
  }

  Value visit(Value value) override {
    const Op op = old.op(value);
    if (has(op, trait::kAlu)) return lower_arithmetic(*this, value);
    if (helpers_running_ && has(op, trait::kWritesMemory))
      return without_helpers(*this, value, [&] { return lower_operation(value); });
    return lower_operation(value);
  }

  Value lower_operation(Value value) {
    const Inst& inst = old[value];
    switch (inst.op) {
      case Op::LoadVar:
      case Op::StoreVar: return scratch_.lower_access(*this, value);
      case Op::LoadConstant: return lower_constant_load(*this, value);
      case Op::LoadPush: return lower_push_load(*this, value);
      case Op::LoadGlobal: return lower_global_load(*this, value);
      case Op::LoadBuffer:
        return inst.type.bits < 32 ? narrow_.lower_load(*this, value) : lower_buffer_load(*this, value);
      case Op::StoreBuffer:
      case Op::StoreShared: return narrow_.lower_store(*this, value);
      case Op::Barrier: return shader.stage == Stage::Compute && value > last_access() ? kNone : copy(value);
      case Op::Descriptor: return lower_descriptor(*this, value);
      case Op::BufferSize: return descriptor_word(b, map_arg(value, 0), reg::buffer::kNumRecords.word);
      case Op::LoadBuiltin:
        return lower_builtin(*this, inst.get<Builtin>(field::kBuiltin), inst.get(field::kComponent));
      case Op::LoadInput:
      case Op::Interpolate:
        if (shader.stage != Stage::Vertex) return lower_attribute(*this, value);
        return lower_vertex_input(*this, inst.get(field::kSlot), inst.get(field::kComponent));
      case Op::Barycentric:
      case Op::BarycentricAtOffset:
      case Op::BarycentricAtSample: return lower_barycentric(*this, value);
      case Op::LoadArrayedInput: return arrayed_.lower_arrayed_input(*this, value);
      case Op::LoadArrayedOutput: return arrayed_.lower_arrayed_output(*this, value);
      case Op::StoreArrayedOutput:
        abi.primitives.emits_to_ring ? store_in_geometry_ring(*this, value)
                                     : arrayed_.lower_arrayed_store(*this, value);
        return kNone;
      case Op::StoreOutput:
        outputs_.values.at(inst.get(field::kSlot)).at(inst.get(field::kComponent)) = map_arg(value, 0);
        return kNone;
      case Op::ImageSample:
      case Op::ImageGather:
      case Op::ImageLod: return lower_sample(*this, value, half_texels_.suffice_for(*this, value));
      case Op::ImageLoad:
      case Op::ImageStore:
      case Op::ImageAtomic: return lower_storage_access(*this, value, half_texels_.suffice_for(*this, value));
      case Op::ImageSize:
      case Op::ImageLevels:
      case Op::ImageSamples: return lower_image_query(*this, value);
      default:
        if (has(inst.op, trait::kHigh)) internal_error(std::string(info(inst.op).name) + " has reached the lowering");
        return copy(value);
    }
  }

  /// The last instruction that touches memory or may go back to one. A barrier after it has nothing to order.
  Value last_access() {
    for (Value value = old.all().last; last_access_ == kNone;) {
      value = previous(value);
      const Op op = old.op(value);
      const bool accesses = has(op, trait::kLoad | trait::kEffect) && op != Op::Barrier;
      if (accesses || op == Op::EndLoop || value == old.all().first) last_access_ = value;
    }
    return last_access_;
  }

  Value last_access_ = kNone;
  bool helpers_running_ = false;
  ScratchVariables scratch_;
  NarrowAccesses narrow_;
  HalfTexels half_texels_;
  Outputs outputs_{b};
  ArrayedInterface arrayed_{b};
};

}  // namespace
}  // namespace lowering

namespace {

/// The first shader's data keeps its place.
void share_constant_data(const Shader& first, Shader& last) {
  last.constant_data.insert(last.constant_data.begin(), first.constant_data.begin(), first.constant_data.end());
  for (Value value : last.body.all()) {
    Inst& inst = last.body[value];
    if (inst.op == Op::LoadConstant)
      inst.set(field::kOffset, inst.get(field::kOffset) + 4 * first.constant_data.size());
  }
}

void append(Function& function, const Function& tail) {
  const uint32_t shift = function.size() - 1;
  std::vector<Value> args;
  for (Value value : tail.all()) {
    Inst inst = tail[value];
    args.clear();
    for (Value arg : tail.args(value)) args.push_back(arg == kNone ? kNone : Value{index(arg) + shift});
    // A marker's end, its beginning and a jump's target are the same field.
    if (has(inst.op, trait::kControl)) inst.set(field::kEnd, inst.get(field::kEnd) + shift);
    if (inst.op == Op::If) inst.set(field::kElse, inst.get(field::kElse) + shift);
    function.current_line = inst.line;
    function.append(inst.op, inst.type, args, inst.imm, inst.flags);
  }
}

}  // namespace

Lowered lower(std::span<Shader> shaders, const PipelineAbi& pipeline, uint32_t wave_size, Workspace& workspace,
              Simplifier simplifier) {
  Shader& first = shaders.front();
  Shader& last = shaders.back();
  if ((last.stage == Stage::TessControl || last.stage == Stage::TessEval) && !pipeline.tessellation)
    bad_input("a tessellation shader cannot be lowered without the other one");
  std::optional<Usage> first_usage;
  if (&first != &last) {
    share_constant_data(first, last);
    workspace.liveness.compute(first.body);
    first_usage = find_usage(first, workspace.liveness, pipeline.layout);
  }
  const bool exact_bounds = pipeline.state.robust_buffer_access2;
  Lowered lowered{.robust_buffers = pipeline.state.robust_buffer_access || exact_bounds, .exact_bounds = exact_bounds};
  lowered.pointer_high = pipeline.state.pointer_high;
  lowering::Lowering last_half(last, pipeline, lowered.abi, workspace, simplifier);
  const Usage usage = find_usage(last, workspace.liveness, pipeline.layout);
  lowered.abi = make_stage_abi(pipeline, {first, first_usage ? *first_usage : usage}, {last, usage}, wave_size);
  last_half.run();
  lowered.private_bytes = last_half.private_bytes();
  last.variables.clear();
  if (&first == &last) return lowered;

  lowering::Lowering first_half(first, pipeline, lowered.abi, workspace, simplifier);
  first_half.run();
  lowered.private_bytes = std::max(lowered.private_bytes, first_half.private_bytes());
  if (const uint8_t mode = mode_bits(last.body.float_mode); mode != lowered.abi.float_mode)
    first.body.append(LowOp::SetFloatMode, kVoid, {}, low_field::kModeBits(mode));
  append(first.body, last.body);
  // Each stage has folded its constants in its own mode.
  first.body.float_mode = {};
  std::swap(first.body, last.body);
  return lowered;
}

Lowered lower_copy_shader(Shader& geometry, const PipelineAbi& pipeline, const StageAbi& geometry_abi,
                          Workspace& workspace, Simplifier simplifier) {
  geometry.body.clear();
  geometry.constant_data.clear();
  Lowered lowered{make_copy_abi(geometry_abi)};
  lowering::Lowering(geometry, pipeline, lowered.abi, workspace, simplifier).run();
  return lowered;
}

}  // namespace kiln::amd
