// What SPIR-V has gained since the headers of Debian 12, with which Kiln also builds.
#pragma once

#include <spirv/unified1/spirv.hpp11>

namespace kiln::spirv_in::newer {

inline constexpr spv::Capability QuadControlKHR{5087};
inline constexpr spv::Capability ReplicatedCompositesEXT{6024};
inline constexpr spv::Capability FloatControls2{6029};

inline constexpr spv::ExecutionMode QuadDerivativesKHR{5088};
inline constexpr spv::ExecutionMode RequireFullQuadsKHR{5089};
inline constexpr spv::ExecutionMode MaximallyReconvergesKHR{6023};
inline constexpr spv::ExecutionMode FPFastMathDefault{6028};

inline constexpr spv::Op OpExtInstWithForwardRefsKHR{4433};
inline constexpr spv::Op OpConstantCompositeReplicateEXT{4461};
inline constexpr spv::Op OpSpecConstantCompositeReplicateEXT{4462};
inline constexpr spv::Op OpCompositeConstructReplicateEXT{4463};
inline constexpr spv::Op OpGroupNonUniformQuadAllKHR{5110};
inline constexpr spv::Op OpGroupNonUniformQuadAnyKHR{5111};

}  // namespace kiln::spirv_in::newer
