// Points the Vulkan loader at one of the drivers that run on the simulator.
#pragma once

#include <filesystem>
#include <string>

namespace kiln::cts {

enum class SimulatedDriver : uint8_t { Kiln, Radv };

/// The folder above the program's: the build folder, or an installation's lib/kiln.
std::filesystem::path home_folder();

/// For the instances that are made from now on. RADV needs `prepare_stand_in` first.
void choose_driver(SimulatedDriver driver);

/// Readies this process to run ACO's code on the simulator, through RADV and the stand-in. If only Mesa's stub kernel
/// driver is loaded, the program starts again with the stand-in in front of it, so call this before any output.
/// An empty `target` is the stub's chip; any other must be that chip.
void prepare_stand_in(const std::string& target, bool wave32);

/// The value that compiler options, spelt as in KILN_OPTIONS, give last to `option`. Empty if they give none.
std::string option_value(const std::string& options, std::string_view option);

}  // namespace kiln::cts
