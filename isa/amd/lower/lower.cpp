// The frame of the lowering: what surrounds the body, which function lowers which operation, and the two cases in which
// an access needs control flow around it.
#include "ir/diagnostic.h"
#include "ir/quads.h"
#include "isa/amd/lower/lowering.h"
#include "opt/lower/division.h"

namespace kiln::amd {

using namespace ir;

namespace {

Value dot_of_bytes(Builder& b, bool is_signed, Value x, Value y) {
  Value sum = b.word(0);
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    const Op extract = is_signed ? Op::IBitField : Op::UBitField;
    const Value first = b.alu(extract, x, b.word(shift), b.word(8));
    const Value product = b.emit(LowOp::Native, k32, {first, b.alu(extract, y, b.word(shift), b.word(8)), kNone},
                                 low_field::kOpcode(enc::Opcode::v_mul_i32_i24));
    sum = b.alu(Op::IAdd, sum, product);
  }
  return sum;
}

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

Lowering::Lowering(Shader& shader, const PipelineAbi& pipeline, const StageAbi& abi, Workspace& workspace,
                   Simplifier simplifier)
    : Rebuilder(shader.body, workspace, simplifier), shader_(shader), pipeline_(pipeline), abi_(abi) {}

void Lowering::visit_function() {
  b.function().level = Level::Low;
  b.function().target_ops = kLowOps;
  if (shader_.stage != abi_.stage) return lower_first_half();
  if (shader_.stage == Stage::TessControl) return lower_control_shader();
  if (abi_.runs_as == object::HardwareStage::Vs)
    return abi_.is_copy_shader() ? lower_copy_shader() : lower_hardware_vertex_shader();
  if (shader_.stage == Stage::Geometry)
    return abi_.primitives.emits_to_ring ? lower_legacy_geometry_shader() : lower_geometry_shader();
  if (has_trait(shader_.stage, stage_trait::kBeforeRasterizer)) return lower_last_vertex_shader();
  // The parameters of a quad are loaded into its lanes, whichever of those have a pixel.
  const bool loads_by_quads = shader_.stage == Stage::Fragment && pipeline_.chip.has(enc::Opcode::lds_param_load);
  const Value last_input = loads_by_quads ? abi_.usage.last_input : kNone;
  if (abi_.usage.last_quad_operation != kNone || last_input != kNone) {
    const Value end = find_end_of_helpers(last_input);
    helpers_running_ = true;
    visit_range({old.all().first, end});
    helpers_running_ = false;
    b.emit(LowOp::EndHelpers, kVoid);
    visit_range({end, old.all().last});
  } else {
    visit_range(old.all());
  }
  if (shader_.stage == Stage::Fragment) export_pixel();
}

/// Helpers cost nothing in plain arithmetic, and stopping them splits the schedule. So they run on after the last quad
/// operation, up to the first outermost statement that loops, writes memory or looks at other lanes. Discarded lanes
/// are among them, and `whole-quads` guards those only up to the last quad operation. So after a discard they also stop
/// before they could choose a descriptor or an address, even if `last_input` is yet to come.
Value Lowering::find_end_of_helpers(Value last_input) const {
  const Value needed_until = std::max(abi_.usage.last_quad_operation, abi_.usage.discards ? kNone : last_input);
  Value statement = kNone;
  uint32_t depth = 0;
  bool has_discarded = false;
  for (Value value : old.all()) {
    const Op op = old.op(value);
    if (depth == 0) statement = value;
    depth += (opens_construct(op) ? 1 : 0) - (closes_construct(op) ? 1 : 0);
    has_discarded |= op == Op::Demote || op == Op::Terminate;
    if (statement <= needed_until || !live[value]) continue;
    if (op == Op::Loop || has(op, trait::kWritesMemory) || has(op, trait::kUniform) || exchanges_values(op))
      return statement;
    const bool chooses_descriptor = op == Op::Descriptor && (depth != 0 || !old.is_constant(old.arg(value, 0)));
    if (has_discarded && (chooses_descriptor || op == Op::LoadGlobal)) return statement;
  }
  return old.all().last;
}

void Lowering::collect_edge(Value join, uint32_t edge, std::vector<Value>& values) {
  for (Value phi : old.phis(join)) {
    for (uint32_t n = 0; is_needed(join, phi) && n < old.type(phi).components; ++n)
      values.push_back(b.extract(map_arg(phi, edge), n));
  }
}

void Lowering::bind_join(Value join, Values values) {
  for (Value phi : old.phis(join)) {
    const size_t count = is_needed(join, phi) ? old.type(phi).components : 0;
    if (live[phi]) set(phi, count == 0 ? map_arg(phi, 0) : b.vec(values.first(count)));
    values = values.subspan(count);
  }
}

Value Lowering::visit(Value value) {
  if ((old.op(value) == Op::IDot4 || old.op(value) == Op::UDot4) && !pipeline_.chip.has(enc::Opcode::v_dot4_u32_u8))
    return dot_of_bytes(b, old.op(value) == Op::IDot4, map_arg(value, 0), map_arg(value, 1));
  if (has(old.op(value), trait::kAlu)) return has(old.op(value), trait::kHigh) ? lower(value) : copy(value);
  return helpers_running_ && has(old.op(value), trait::kWritesMemory) ? without_helpers(value)
                                                                      : for_each_descriptor(value);
}

Value Lowering::without_helpers(Value value) {
  const size_t results = old.type(value) == kVoid ? 0 : 1;
  const Value nothing = results == 0 ? kNone : b.undef(old.type(value));
  b.begin_if(b.alu(Op::Not, b.emit(Op::IsHelper, kBool)));
  const Value result = for_each_descriptor(value);
  b.begin_else({&result, results});
  const Values joined = b.end_if({&nothing, results});
  return results == 0 ? kNone : joined[0];
}

/// Loads the descriptors that one lane names, by default the first. Returns whether a lane names the same.
Value Lowering::use_descriptors_of(std::span<const Value> varying, Value lane) {
  Value same = b.boolean(true);
  for (Value binding : varying) {
    if (binding == kNone) continue;
    const Value own = map_arg(binding, 0);
    const Value chosen = lane == kNone ? b.emit(Op::ReadFirst, k32, {own}) : b.emit(Op::ReadLane, k32, {own, lane});
    same = b.alu(Op::And, same, b.alu(Op::IEq, own, chosen));
    set(binding, descriptor(binding, chosen));
  }
  return same;
}

/// Descriptors live in SGPRs. Where lanes name different ones, a loop serves all that agree with the first lane.
Value Lowering::for_each_descriptor(Value value) {
  std::array<Value, 2> varying{};
  for (uint32_t n = 0; n < std::min(old[value].arg_count, 2U); ++n) {
    const Value arg = old.arg(value, n);
    if (old.op(arg) == Op::Descriptor && old[arg].is(flag::kNonUniform) && !old.is_constant(old.arg(arg, 0))) {
      varying[n] = arg;
    }
  }
  if (varying[0] == kNone && varying[1] == kNone) return lower(value);
  if (has_trait(shader_.stage, stage_trait::kQuads) && reads_quad(old, value))
    return for_each_descriptor_in_quads(value, varying);

  const Construct loop = b.begin_loop();
  const Value served = use_descriptors_of(varying, kNone);
  b.begin_if(served);
  const Value result = lower(value);
  std::vector<Value> components;
  for (uint32_t n = 0; n < b.type(result).components; ++n) components.push_back(b.extract(result, n));
  b.jump(loop, components);
  b.begin_else();
  b.end_if();
  const Values joined = b.end_loop();
  return joined.empty() ? kNone : b.vec(joined);
}

/// A derivative needs the coordinates of a whole quad. So here all lanes go round together and sample with each
/// descriptor, and each keeps the result of its own.
Value Lowering::for_each_descriptor_in_quads(Value value, std::span<const Value> varying) {
  const Type type = old.type(value);
  std::vector<Value> carried(type.components, b.undef(type.scalar()));
  carried.push_back(b.boolean(true));
  Value& waiting = carried.back();
  const Construct loop = b.begin_loop(carried);
  const Value ballot = b.emit(Op::Ballot, k32.vector(2), {waiting});
  const Value in_high_half = b.alu(Op::Or, b.alu(Op::FindLsb, b.extract(ballot, 1)), b.word(32));
  const Value lane = b.alu(Op::UMin, b.alu(Op::FindLsb, b.extract(ballot, 0)), in_high_half);
  const Value served = use_descriptors_of(varying, lane);
  const Value result = lower(value);
  for (uint32_t n = 0; n < type.components; ++n)
    carried[n] = b.alu(Op::Select, served, b.extract(result, n), carried[n]);
  waiting = b.alu(Op::And, waiting, b.alu(Op::Not, served));
  b.begin_if(b.alu(Op::Not, b.emit(Op::VoteAny, kBool, {waiting})));
  b.jump(loop, std::span(carried).first(type.components));
  b.begin_else();
  b.end_if();
  const Values joined = b.end_loop(carried);
  return joined.empty() ? b.undef(type) : b.vec(joined);
}

Value Lowering::lower(Value value) {
  const Inst& inst = old[value];
  switch (inst.op) {
    case Op::LoadVar:
    case Op::StoreVar: return lower_variable_access(value);
    case Op::LoadConstant: return lower_constant_load(value);
    case Op::LoadPush: return lower_push_load(value);
    case Op::LoadBuffer: return lower_buffer_load(value);
    case Op::Descriptor: return lower_descriptor(value);
    case Op::BufferSize: return b.extract(map_arg(value, 0), reg::buffer::kNumRecords.word);
    case Op::LoadBuiltin: return lower_builtin(inst.get<Builtin>(field::kBuiltin), inst.get(field::kComponent));
    case Op::LoadInput:
    case Op::Interpolate: return lower_attribute(value);
    case Op::Barycentric:
    case Op::BarycentricAtOffset:
    case Op::BarycentricAtSample: return lower_barycentric(value);
    case Op::LoadArrayedInput: return lower_arrayed_input(value);
    case Op::LoadArrayedOutput: return lower_arrayed_output(value);
    case Op::StoreArrayedOutput:
      abi_.primitives.emits_to_ring ? store_in_geometry_ring(value) : lower_arrayed_store(value);
      return kNone;
    case Op::StoreOutput:
      outputs_.at(inst.get(field::kSlot)).at(inst.get(field::kComponent)) = map_arg(value, 0);
      return kNone;
    case Op::ImageSample:
    case Op::ImageGather:
    case Op::ImageLod: return lower_sample(value);
    case Op::ImageLoad:
    case Op::ImageStore:
    case Op::ImageAtomic: return lower_storage_access(value);
    case Op::ImageSize:
    case Op::ImageLevels:
    case Op::ImageSamples: return lower_image_query(value);
    default: break;
  }
  if (!has(inst.op, trait::kHigh)) return copy(value);
  if (!has(inst.op, trait::kAlu)) internal_error(std::string(info(inst.op).name) + " has reached the lowering");
  if (inst.op == Op::FSign) return opt::build_float_sign(b, map_arg(value, 0));
  return opt::build_division(b, inst.op, map_arg(value, 0), map_arg(value, 1));
}

Lowered lower(std::span<Shader> shaders, const PipelineAbi& pipeline, uint32_t wave_size, Workspace& workspace,
              Simplifier simplifier) {
  Shader& first = shaders.front();
  Shader& last = shaders.back();
  std::optional<Usage> first_usage;
  if (&first != &last) {
    share_constant_data(first, last);
    workspace.liveness.compute(first.body);
    first_usage = find_usage(first, workspace.liveness, pipeline.layout);
  }
  const bool exact_bounds = pipeline.state.robust_buffer_access2;
  Lowered lowered{.robust_buffers = pipeline.state.robust_buffer_access || exact_bounds, .exact_bounds = exact_bounds};
  Lowering lowering(last, pipeline, lowered.abi, workspace, simplifier);
  const Usage usage = find_usage(last, workspace.liveness, pipeline.layout);
  lowered.abi = make_stage_abi(pipeline, {first, first_usage ? *first_usage : usage}, {last, usage}, wave_size);
  lowering.run();
  lowered.private_bytes = lowering.private_bytes();
  last.variables.clear();
  if (&first == &last) return lowered;

  Lowering first_half(first, pipeline, lowered.abi, workspace, simplifier);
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

}  // namespace kiln::amd
