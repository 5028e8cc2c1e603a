// SPIR-V's enumerants as messages spell them. One that is newer than our headers is spelled as its number.
#pragma once

#include <spirv/unified1/spirv.hpp11>
#include <string>

namespace kiln::spirv_in {

std::string name_of(spv::Op value);
std::string name_of(spv::Capability value);
std::string name_of(spv::BuiltIn value);
std::string name_of(spv::ExecutionModel value);
std::string name_of(spv::ExecutionMode value);
std::string name_of(spv::StorageClass value);
std::string name_of(spv::Dim value);

}  // namespace kiln::spirv_in
