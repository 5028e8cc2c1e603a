// The command line of kiln-cts.
#pragma once

#include "cts/deqp/process.h"
#include "cts/harness/cases.h"
#include "cts/run/device.h"

namespace kiln::cts {

struct Options {
  Selection selection;
  std::string driver = "kiln";
  std::string compiler = "kiln";
  uint32_t jobs = 1;
  std::string program;  // As the user named it.
  double timeout = 120;
  InstanceOptions instance;
  bool verbose = false;
  bool fail_skips = false;
  bool names_only = false;
  bool describe_only = false;
  double least_spilling_percent = 0;
  std::vector<std::string> known_failures;
  std::string undefined_outputs;
  std::string junit;
  std::string json;
  std::string failures_list;
  std::string pictures;

  DeqpProgram deqp;  // Without a path, the cases are scripts.
  std::vector<std::string> skips;
  std::string journal;
  std::string kept_shaders;
};

/// The options, or the status with which to exit after printing help or a complaint.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace kiln::cts
