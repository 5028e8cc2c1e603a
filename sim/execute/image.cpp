// Image instructions: gathers their registers for the texture unit, and writes back what it gives.
#include "sim/execute/port.h"
#include "sim/texture/descriptors.h"
#include "sim/texture/texture_unit.h"

namespace kiln::sim {
namespace {

ImageOperand operand_of(const Row& row) {
  return {row.values.data(), row.undefined_in(0xffff), row.undefined_in(0xffff0000)};
}

// For an instruction that says only whether there is a layer.
ImageDim dimension_of(const reg::ImageDescriptor& descriptor, bool layered) {
  const auto type = static_cast<ImageDim>(reg::image::kType.get(descriptor) % 8);
  if (type == ImageDim::D3 || type == ImageDim::Cube) return type;
  if (type >= ImageDim::D2Msaa) return layered ? ImageDim::D2MsaaArray : ImageDim::D2Msaa;
  return layered ? ImageDim::D2Array : ImageDim::D2;
}

// The texture unit knows operations by their numbers on gfx1030, where 16-bit derivatives have opcodes of their own.
ImageInstruction read_fields(const Wave& wave, const Step& step) {
  constexpr unsigned kHalfDerivatives = 128;
  const enc::Instruction& instruction = step.instruction;
  const enc::ImageFields& image = instruction.image;
  // It only locates the texels of an atomic, and gfx1030 lacks one of those.
  const enc::Opcode opcode =
      instruction.opcode == enc::Opcode::image_atomic_add_flt ? enc::Opcode::image_atomic_add : instruction.opcode;
  ImageInstruction fields = {static_cast<uint8_t>(enc::kGfx1030.number(opcode)),
                             static_cast<uint8_t>(image.dim),
                             image.dmask,
                             image.unorm,
                             image.a16,
                             image.d16,
                             instruction.memory.tfe || image.lwe};
  if (image.a16 && step.op->has(enc::kDerivatives) && !wave.gpu.chip.has(enc::Opcode::image_sample_d_g16))
    fields.opcode |= kHalfDerivatives;
  if (!wave.gpu.hardware.has(Trait::ImageDimensions))
    fields.dim =
        static_cast<uint8_t>(dimension_of(read_descriptor<8>(wave, instruction.src[1]), enc::is_layered(image.dim)));
  return fields;
}

void gather_addresses(Wave& wave, const enc::ImageFields& image, const ImageInstruction& fields,
                      ImageOperands& operands) {
  if (wave.gpu.hardware.has(Trait::ImageDimensions)) {
    for (unsigned i = 0; i < image.address_count; ++i) operands.address[i] = operand_of(wave.vgprs[image.addresses[i]]);
    return;
  }
  const uint8_t count = image_shape(fields).address_registers;
  for (unsigned i = 0; i < count; ++i) operands.address[i] = operand_of(wave.vgpr(image.addresses[0] + i));
  wave.waits.check_read({enc::vgpr(image.addresses[0]).code, count}, wave.exec());
}

void gather_operands(Wave& wave, const Step& step, const ImageInstruction& fields, ImageOperands& operands) {
  const enc::Instruction& instruction = step.instruction;
  operands.layout = &wave.gpu.layout;
  operands.resource = read_descriptor<8>(wave, instruction.src[1]);
  operands.exec = wave.exec();
  if (wave.gpu.locate_image) wave.gpu.locate_image(operands.resource);
  if (step.op->has(enc::kSampler)) operands.sampler = read_descriptor<4>(wave, instruction.src[2]);
  gather_addresses(wave, instruction.image, fields, operands);
  for (unsigned i = 0; i < enc::source_dwords(instruction, 3, wave.size); ++i)
    operands.data[i] = operand_of(wave.vgprs[instruction.src[3].vgpr_index() + i]);
}

// The chip counts four result registers for a gather of halves, though it writes two.
void check_half_gather(const Wave& wave, const Step& step) {
  if (!wave.gpu.hardware.has(Trait::HalfGatherErratum) || !wave.gpu.options.unconfirmed_errata) return;
  if (step.instruction.dst[0].vgpr_index() + 4 > wave.vgprs.size())
    throw Fault("a d16 gather needs four allocated VGPRs from its destination on");
}

void check_write_compression(const Wave& wave, const Step& step, const reg::ImageDescriptor& descriptor) {
  if (!wave.gpu.hardware.has(Trait::CompressedImageLoadErratum) || !kWriteCompression.get(descriptor)) return;
  const ImageAccess access = image_shape(read_fields(wave, step)).access;
  if (access == ImageAccess::Load || access == ImageAccess::Sample)
    throw Fault("this chip misreads an image whose descriptor has WRITE_COMPRESS_ENABLE: the shader must clear it");
}

Event load_event(const Hardware& hardware, const Step& step) {
  using enum enc::Opcode;
  if (!step.op->has(enc::kSampler)) return Event::VectorLoad;
  const enc::Opcode opcode = step.instruction.opcode;
  const bool may_be_point = opcode == image_sample || opcode == image_sample_l || opcode == image_sample_lz;
  return may_be_point && hardware.has(Trait::PointSamplesAsLoads) ? Event::PointSample : Event::Sample;
}

void access_image(Wave& wave, Step& step) {
  if (step.op->has(enc::kGather) && step.instruction.image.d16) check_half_gather(wave, step);
  // Before the instruction's own result is pending, since that may replace its addresses.
  const bool is_idle = wave.exec() == 0;
  const ImageInstruction fields = is_idle ? ImageInstruction{} : read_fields(wave, step);
  ImageOperands operands;
  if (!is_idle) gather_operands(wave, step, fields, operands);
  MemoryPort port(wave, step, load_event(wave.gpu.hardware, step));
  if (is_idle) return deliver_results(wave, step);
  check_write_compression(wave, step, operands.resource);
  const enc::Instruction& instruction = step.instruction;

  if (step.op->has(enc::kAtomic)) {
    const unsigned dwords = std::popcount(fields.dmask) / (takes_two_operands(step.access.atomic) ? 2 : 1);
    const Row* data = &wave.vgprs[instruction.src[3].vgpr_index()];
    locate_image_atomic(fields, operands, wave.workspace.addresses);
    port.atomic(wave.workspace.addresses, data, dwords);
    return deliver_results(wave, step);
  }
  ImageResult result;
  execute_image(fields, operands, port, result);
  if (step.op->has(enc::kStore) && result.undefined) wave.gpu.report_undefined_output("an image");
  for (unsigned i = 0; i < step.loads.count; ++i) {
    Row& row = wave.workspace.results[i];
    row.values = result.registers[i];
    row.set_undefined_lanes(result.undefined);
  }
  deliver_results(wave, step);
}

}  // namespace

void prepare_image(Step& step) {
  step.access = describe_access(*step.op);
  step.execute = access_image;
}

}  // namespace kiln::sim
