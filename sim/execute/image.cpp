// Image instructions: gathers their registers for the texture unit, and writes back what it gives.
#include "sim/execute/port.h"
#include "sim/texture/texture_unit.h"

namespace kiln::sim {
namespace {

class PortTexels final : public TexelMemory {
 public:
  explicit PortTexels(MemoryPort& port) : port_(port) {}
  void read(unsigned, uint64_t address, std::span<uint8_t> bytes) override { port_.load_texel(address, bytes); }
  void write(unsigned lane, uint64_t address, std::span<const uint8_t> bytes) override {
    port_.store_texel(lane, address, bytes);
  }

 private:
  MemoryPort& port_;
};

ImageOperand operand_of(const Row& row) {
  return {row.values.data(), row.undefined_in(0xffff), row.undefined_in(0xffff0000)};
}

ImageOperands gather_operands(const Wave& wave, const Step& step) {
  const enc::Instruction& instruction = step.instruction;
  ImageOperands operands{.resource = read_descriptor<8>(wave, instruction.src[1]), .exec = wave.exec()};
  if (step.op->has(enc::kSampler)) operands.sampler = read_descriptor<4>(wave, instruction.src[2]);
  for (unsigned i = 0; i < instruction.image.address_count; ++i)
    operands.address[i] = operand_of(wave.vgprs[instruction.image.addresses[i]]);
  for (unsigned i = 0; i < enc::source_dwords(instruction, 3, wave.size); ++i)
    operands.data[i] = operand_of(wave.vgprs[instruction.src[3].vgpr_index() + i]);
  return operands;
}

void execute(Wave& wave, Step& step) {
  MemoryPort port(wave, step, step.op->has(enc::kSampler) ? Event::Sample : Event::VectorLoad);
  if (wave.exec() == 0) return deliver_results(wave, step);
  const enc::Instruction& instruction = step.instruction;
  const enc::ImageFields& image = instruction.image;
  const ImageInstruction fields = {static_cast<uint8_t>(wave.gpu.chip.number(instruction.opcode)),
                                   static_cast<uint8_t>(image.dim),
                                   image.dmask,
                                   image.unorm,
                                   image.a16,
                                   image.d16,
                                   instruction.memory.tfe || image.lwe};
  const ImageOperands operands = gather_operands(wave, step);

  if (step.op->has(enc::kAtomic)) {
    const unsigned dwords = std::popcount(image.dmask) / (takes_two_operands(step.access.atomic) ? 2 : 1);
    const Row* data = &wave.vgprs[instruction.src[3].vgpr_index()];
    for_each_lane(operands.exec, [&](unsigned lane) {
      port.atomic(lane, image_atomic_address(fields, operands, lane), data, dwords);
    });
    return deliver_results(wave, step);
  }
  PortTexels texels(port);
  ImageResult result;
  execute_image(fields, operands, texels, result);
  if (step.op->has(enc::kStore) && result.undefined) wave.gpu.report_undefined_output("an image");
  for (unsigned i = 0; i < step.loads.count; ++i) {
    Row& row = wave.group.shader.workspace->results[i];
    row.values = result.registers[i];
    row.set_undefined_lanes(result.undefined);
  }
  deliver_results(wave, step);
}

}  // namespace

void prepare_image(Step& step) {
  step.access = describe_access(*step.op);
  step.execute = execute;
}

}  // namespace kiln::sim
