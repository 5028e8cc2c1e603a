// What the journal and the cache remember of a build, and the keys under which they do.
//
// A build has two halves. A Translation says which files gave which SPIR-V, and holds while those files are unchanged.
// A Product is what the compiler made of that SPIR-V. Paths below the plan's root are kept relative to it, so that
// another checkout finds both.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bake/job.h"
#include "cli/bake/load.h"
#include "cli/report/statistics.h"
#include "cli/store/encoding.h"

namespace kiln::cli {

struct Translation {
  std::vector<Input> inputs;  // With portable paths.
  std::string warnings;
  Digest only_root;  // Of the one root for which this holds, unless it holds for any.
  Digest spirv;      // Of the stages, with the values of the constants that they declare.

  bool operator==(const Translation&) const = default;
};

struct Product {
  std::vector<ExecutableFigures> executables;
  std::vector<uint32_t> specialization_ids;  // Those that its shaders declare.
  uint64_t compile_nanoseconds = 0;
};

/// An entry of the journal.
struct Record {
  Digest key;  // The job's.
  Digest output;
  Translation translation;
  Product product;
};

auto fields(Is<Input> auto& of) { return std::tie(of.path, of.digest); }
auto fields(Is<ExecutableFigures> auto& of) { return std::tie(of.stage, of.values, of.shaders); }
auto fields(Is<Translation> auto& of) { return std::tie(of.inputs, of.warnings, of.only_root, of.spirv); }
auto fields(Is<Product> auto& of) { return std::tie(of.executables, of.specialization_ids, of.compile_nanoseconds); }
auto fields(Is<Record> auto& of) { return std::tie(of.key, of.output, of.translation, of.product); }

/// `state` is the recipe's, as compact JSON or in any other form that tells states apart.
void set_keys(Recipe& recipe, std::string_view state, std::string_view root);

/// Of all that decides a job's outputs, but for the contents of files and the target. `kiln` is the program's digest.
Digest job_key(const Job& job, std::string_view root, const Digest& kiln);

/// Of all that decides an output. Permutations that have the same are identical.
Digest product_key(const Job& job, const Translation& translation, std::string_view target, const Digest& kiln);

Translation describe_translation(const LoadedPipeline& loaded, std::span<const Input> inputs, const Settings& settings,
                                 std::string_view root);

/// The path that a portable one stands for.
std::string local_path(std::string_view portable, std::string_view root);

/// Whether translating now would give the same.
bool still_holds(const Translation& translation, std::string_view root, FileDigests& digests);

}  // namespace kiln::cli
