#include "isa/amd/text/lowerable.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "ir/diagnostic.h"
#include "ir/printer.h"

namespace kiln::amd::text {
namespace {

using ir::Builtin;
using ir::ImageArg;
using ir::k32;
using ir::k64;
using ir::kNone;
using ir::Op;
using ir::Type;
using ir::Value;
namespace field = ir::field;

constexpr uint32_t kMostDistances = 8;

constexpr StageMask kVertexOnly = stage_bit(Stage::Vertex);
constexpr StageMask kFragmentOnly = stage_bit(Stage::Fragment);
constexpr StageMask kComputeOnly = stage_bit(Stage::Compute);
constexpr StageMask kEveryStage = ~StageMask{0};

struct BuiltinUse {
  StageMask stages = 0;
  uint32_t components = 1;
};

/// Among the stages that can be lowered alone.
BuiltinUse use_of(Builtin builtin) {
  using enum Builtin;
  switch (builtin) {
    case WorkgroupId:
    case NumWorkgroups:
    case LocalInvocationId: return {kComputeOnly, 3};
    case SubgroupId:
    case NumSubgroups: return {kComputeOnly};
    case BaseVertex:
    case BaseInstance:
    case DrawIndex:
    case VertexIndex:
    case InstanceIndex: return {kVertexOnly};
    case ViewIndex: return {kVertexOnly | kFragmentOnly};
    case SubgroupSize:
    case SubgroupInvocationId: return {kEveryStage};
    case FragCoord: return {kFragmentOnly, 4};
    case SamplePosition: return {kFragmentOnly, 2};
    case FrontFacing:
    case SampleId:
    case SampleMaskIn:
    case HelperAtLaunch: return {kFragmentOnly};
    case PatchVertices:
    case PrimitiveId:
    case InvocationId:
    case TessCoord: break;
  }
  return {};
}

StageMask stages_with(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::LoadBuiltin: return use_of(inst.get<Builtin>(field::kBuiltin)).stages;
    case Op::LoadInput:
    case Op::StoreOutput: return kVertexOnly | kFragmentOnly;
    case Op::Barycentric:
    case Op::BarycentricAtOffset:
    case Op::BarycentricAtSample:
    case Op::Interpolate:
    case Op::Demote:
    case Op::Terminate:
    case Op::IsHelper: return kFragmentOnly;
    case Op::Ddx:
    case Op::Ddy:
    case Op::ImageLod: return kFragmentOnly | kComputeOnly;
    case Op::LoadArrayedInput:
    case Op::LoadArrayedOutput:
    case Op::StoreArrayedOutput: return 0;
    default: return kEveryStage;
  }
}

constexpr uint32_t operand_set(auto... which) { return ((1U << static_cast<uint32_t>(which)) | ...); }

struct ImageOperands {
  uint32_t required = 0;
  uint32_t optional = 0;
};

ImageOperands image_operands_of(Op op) {
  using enum ImageArg;
  constexpr uint32_t kSampling = operand_set(Image, Sampler, Coord);
  constexpr uint32_t kTexelPlace = operand_set(Lod, Offset, Sample);
  switch (op) {
    case Op::ImageSample: return {kSampling, operand_set(Lod, Bias, Compare, Ddx, Ddy, Offset, MinLod)};
    case Op::ImageGather: return {kSampling, operand_set(Lod, Bias, Compare, Offset, MinLod)};
    case Op::ImageLod: return {kSampling};
    case Op::ImageLoad: return {operand_set(Image, Coord), kTexelPlace};
    case Op::ImageStore: return {operand_set(Image, Coord, Data), kTexelPlace};
    case Op::ImageAtomic: return {operand_set(Image, Coord, Data), operand_set(Sample, Comparand)};
    default: return {operand_set(Image), operand_set(Lod)};
  }
}

bool is_words(Type type, uint32_t least, uint32_t most) {
  return type.bits == 32 && type.components >= least && type.components <= most;
}

/// Checks one instruction.
class Requirements {
 public:
  Requirements(const ir::Shader& shader, Value value)
      : stage_(shader.stage), function_(shader.body), value_(value), inst_(shader.body[value]) {}

  void check() const {
    require((stages_with(inst_) & stage_bit(stage_)) != 0, "this stage has no such operation");
    if (ir::has(inst_.op, ir::trait::kBufferAccess)) check_descriptor(0, ir::DescriptorKind::Buffer);
    if (ir::has(inst_.op, ir::trait::kGlobalAccess)) require(type_of(0) == k64, "an address must have 64 bits");
    if (ir::has(inst_.op, ir::trait::kCombinesLanes)) check_reduction();
    if (ir::has(inst_.op, ir::trait::kAlu)) check_arithmetic();
    switch (inst_.op) {
      case Op::LoadBuiltin:
        return require(inst_.get(field::kComponent) < use_of(inst_.get<Builtin>(field::kBuiltin)).components,
                       "the built-in has no such component");
      case Op::Interpolate: require(type_of(0) == k32.vector(2), "it takes two weights"); [[fallthrough]];
      case Op::LoadInput:
        require(stage_ != Stage::Vertex || inst_.get(field::kSlot) < ir::slot::kLocationCount,
                "a vertex attribute must have a location");
        return require(inst_.type == k32, "an input must be a word");
      case Op::StoreOutput: return require(type_of(0) == k32, "an output must be a word");
      case Op::Ddx:
      case Op::Ddy: return require(inst_.type == k32, "it takes a word");
      case Op::Barycentric:
      case Op::BarycentricAtOffset:
      case Op::BarycentricAtSample:
      case Op::Ballot:
      case Op::Clock: return require(inst_.type == k32.vector(2), "the result must be two words");
      case Op::Descriptor: {
        const bool is_image = inst_.get<ir::DescriptorKind>(field::kDescriptorKind) == ir::DescriptorKind::Image;
        return require(inst_.type == k32.vector(is_image ? 8 : 4), "an image's descriptor is 32x8, and others 32x4");
      }
      case Op::BufferSize: return check_descriptor(0, ir::DescriptorKind::Buffer);
      case Op::LoadVar: return check_element(inst_.type);
      case Op::StoreVar: return check_element(type_of(1));
      case Op::LoadConstant:
      case Op::LoadPush:
      case Op::LoadBuffer:
      case Op::LoadShared:
      case Op::LoadGlobal: return check_data(inst_.type);
      case Op::StoreBuffer:
      case Op::StoreShared:
      case Op::StoreGlobal: return check_data(type_of(inst_.arg_count - 1));
      case Op::AtomicBuffer:
      case Op::AtomicShared:
      case Op::AtomicGlobal: return check_atomic();
      case Op::ImageSample:
      case Op::ImageGather:
      case Op::ImageLod:
      case Op::ImageLoad:
      case Op::ImageStore:
      case Op::ImageAtomic:
      case Op::ImageSize:
      case Op::ImageLevels:
      case Op::ImageSamples: return check_image();
      default: return;
    }
  }

 private:
  void require(bool holds, const char* rule) const {
    if (!holds) bad_input("`" + ir::print(function_, value_) + "` cannot be lowered: " + rule);
  }
  [[nodiscard]] Value arg(auto which) const { return function_.arg(value_, static_cast<uint32_t>(which)); }
  [[nodiscard]] Type type_of(auto which) const { return function_.type(arg(which)); }

  void check_descriptor(auto which, ir::DescriptorKind kind) const {
    const ir::Inst& source = function_[arg(which)];
    require(source.op == Op::Descriptor && source.get<ir::DescriptorKind>(field::kDescriptorKind) == kind,
            "a buffer, image or sampler must come from a `descriptor` of that kind");
  }

  /// `lower-types` turns four doubles into eight words.
  void check_element(Type type) const {
    require(type.components <= (type.bits == 32 ? 8 : 4), "a variable's element has too many components");
  }

  /// Words count as aligned whatever the field says, so that text may leave it out.
  void check_data(Type type) const {
    require(type.bits >= 8 && type.components <= 4, "memory is accessed in up to four numbers");
    const uint32_t unit = std::min(type.scalar().bytes(), 4U);
    require(type.bits == 32 || 1U << inst_.get(field::kAlign) >= unit,
            "16 bits need at least align=1, and 64 bits align=2");
  }

  /// The data and the comparand are the last operands of each kind of atomic.
  void check_atomic() const {
    require(inst_.type == k32 || inst_.type == k64, "an atomic has 32 or 64 bits");
    require(type_of(inst_.arg_count - 2) == inst_.type, "the data must have the result's type");
    const bool compares = inst_.get<ir::Atomic>(field::kAtomic) == ir::Atomic::CompareExchange;
    require(type_of(inst_.arg_count - 1) == (compares ? inst_.type : ir::kVoid),
            "a compare_exchange, and nothing else, takes a comparand of the result's type");
  }

  void check_reduction() const {
    constexpr std::array kCombiners{Op::IAdd, Op::IMul, Op::IMin, Op::IMax, Op::UMin, Op::UMax, Op::And,
                                    Op::Or,   Op::Xor,  Op::FAdd, Op::FMul, Op::FMin, Op::FMax};
    const auto operation = inst_.get<Op>(field::kOperation);
    require(std::ranges::count(kCombiners, operation) != 0, "the operation must be commutative and associative");
    require(inst_.type.bits >= (ir::has(operation, ir::trait::kFloat) ? 16 : 8), "the operation lacks this size");
    require(inst_.op != Op::ClusterReduce || std::has_single_bit(inst_.get(field::kClusterSize)),
            "a cluster's size must be a power of two");
  }

  void check_arithmetic() const {
    switch (inst_.op) {
      case Op::FDiv:
      case Op::Pack64: return require(inst_.type == k64, "the result must have 64 bits");
      case Op::LowWord:
      case Op::HighWord: return require(type_of(0) == k64, "the operand must have 64 bits");
      case Op::FExp2:
      case Op::FLog2:
      case Op::FSinTurns:
      case Op::FCosTurns: return require(inst_.type != k64, "the operation lacks this size");
      case Op::IToF:
      case Op::UToF:
      case Op::FToF: return require(inst_.type.bits >= 16, "the result must have the size of a float");
      default: return;
    }
  }

  void check_image() const {
    const auto [required, optional] = image_operands_of(inst_.op);
    uint32_t given = 0;
    for (uint32_t n = 0; n < inst_.arg_count; ++n) given |= arg(n) != kNone ? 1U << n : 0;
    require((required & ~given) == 0, "an operand is missing");
    require((given & ~required & ~optional) == 0, "the operation does not take all these operands");

    const auto dim = inst_.get<ir::Dim>(field::kDim);
    const bool samples = arg(ImageArg::Sampler) != kNone;
    check_descriptor(ImageArg::Image, dim == ir::Dim::Buffer ? ir::DescriptorKind::Buffer : ir::DescriptorKind::Image);
    if (samples) check_descriptor(ImageArg::Sampler, ir::DescriptorKind::Sampler);
    require(!samples || dim != ir::Dim::Buffer, "a texel buffer cannot be sampled");
    require(inst_.op != Op::ImageGather || dim == ir::Dim::D2 || dim == ir::Dim::Cube, "it takes a 2d image or a cube");
    require(dim == ir::Dim::D2 || !inst_.get<bool>(field::kMultisampled), "only a 2d image can be multisampled");
    check_image_addresses(dim, samples);

    if (inst_.op == Op::ImageAtomic) return check_atomic();
    const Type texel = inst_.op == Op::ImageStore ? type_of(ImageArg::Data) : inst_.type;
    const uint32_t least = inst_.op == Op::ImageGather ? 4 : inst_.op == Op::ImageLod ? 2 : 1;
    require(is_words(texel, least, inst_.op == Op::ImageLod ? 2 : 4), "the texel or the answer has the wrong type");
  }

  void check_image_addresses(ir::Dim dim, bool samples) const {
    using enum ImageArg;
    const auto fits = [&](ImageArg which, uint32_t least, uint32_t most) {
      return arg(which) == kNone || is_words(type_of(which), least, most);
    };
    const uint32_t axes = dim == ir::Dim::D2 ? 2 : dim == ir::Dim::D3 || dim == ir::Dim::Cube ? 3 : 1;
    const bool is_arrayed = inst_.get<bool>(field::kArrayed);
    require(!is_arrayed || (dim != ir::Dim::D3 && dim != ir::Dim::Buffer), "there are no arrays of such images");
    const bool has_layer = is_arrayed && inst_.op != Op::ImageLod && (samples || dim != ir::Dim::Cube);
    require(fits(Coord, axes + (has_layer ? 1 : 0), 4), "it takes a word for each axis, and one for the layer");
    require(fits(Ddx, axes, axes) && fits(Ddy, axes, axes) && fits(Offset, axes, axes),
            "derivatives and offsets take a word for each axis");
    require((arg(Ddx) == kNone) == (arg(Ddy) == kNone), "it takes both derivatives or neither");
    for (const ImageArg which : {Lod, Bias, Compare, MinLod, Sample})
      require(fits(which, 1, 1), "a level, a reference or a sample must be a word");
    const auto levels = std::ranges::count_if(std::array{arg(Lod), arg(Bias), arg(Ddx)},
                                              [](Value operand) { return operand != kNone; });
    require(levels <= 1, "lod, bias and derivatives exclude each other");
  }

  Stage stage_;
  const ir::Function& function_;
  Value value_;
  const ir::Inst& inst_;
};

}  // namespace

void check_lowerable(const ir::Shader& shader) {
  if (shader.stage != Stage::Vertex && shader.stage != Stage::Fragment && shader.stage != Stage::Compute)
    bad_input("only a vertex, fragment or compute shader can be lowered without the rest of its pipeline");
  if (std::max(shader.clip_distances, shader.cull_distances) > kMostDistances)
    bad_input("a shader can have at most 8 clip distances and 8 cull distances");
  for (const Value value : shader.body.all()) Requirements(shader, value).check();
}

}  // namespace kiln::amd::text
