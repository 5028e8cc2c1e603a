// What kiln-compare prints.
#pragma once

#include "cts/compare/judge.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

// A judgement travels from its worker as an outcome. One that a crash or an error left behind is a failure.
Outcome to_outcome(const Judgement& judgement);
Judgement to_judgement(const Outcome& outcome);

using Judgements = std::map<std::string, Judgement>;  // By pipeline.

std::string_view name_of(Finding finding);
/// One line: the finding, the name, each measure under each configuration, and the detail.
std::string describe(const std::string& name, const Judgement& judgement);
/// How many pipelines had each finding under each configuration; the last line is `N agree, N not comparable, N
/// failed`.
std::string describe_totals(const Judgements& judgements, std::span<const std::string> configurations);

}  // namespace kiln::cts
