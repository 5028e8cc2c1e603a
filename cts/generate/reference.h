// What a program should leave behind, according to the IR interpreter.
#pragma once

#include "cts/generate/program/program.h"
#include "ir/shader.h"

namespace kiln::cts::generate {

struct Results {
  std::vector<Words> resources;  // By binding; empty but for outputs.
  Words pixels;                  // Row by row.
  friend bool operator==(const Results&, const Results&) = default;
};

using Shaders = std::map<Stage, ir::Shader>;

/// The IR as it is read, before any pass or rewrite rule.
Shaders read_shaders(const Plan& plan, const Program& program);
/// Throws a BadInput error if a shader uses an invalid descriptor or address.
Results interpret(const Plan& plan, const Program& program, const Shaders& shaders);
Results expected_results(const Plan& plan, const Program& program);

}  // namespace kiln::cts::generate
