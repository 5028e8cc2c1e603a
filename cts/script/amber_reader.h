// The state that the parts of the AmberScript reader share.
#pragma once

#include "cts/script/script.h"

namespace kiln::cts {

/// What a script has declared of one kind.
template <typename Value>
class Names {
 public:
  explicit Names(std::string_view kind) : kind_(kind) {}

  void declare(const Tokens& tokens, std::string_view name, Value value) {
    if (!values_.emplace(name, std::move(value)).second) tokens.fail("'" + std::string(name) + "' is declared twice");
  }
  [[nodiscard]] const Value* find(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : &found->second;
  }
  const Value& read(Tokens& tokens) const {
    const std::string_view name = tokens.word();
    const Value* value = find(name);
    if (!value) tokens.fail_unknown(kind_, name);
    return *value;
  }

 private:
  std::string_view kind_;
  std::map<std::string_view, Value> values_;
};

struct AmberReader {
  Tokens tokens;
  std::filesystem::path folder;
  Script script;
  Names<ShaderId> shaders{"shader"};
  Names<BufferId> buffers{"buffer"};
  Names<SamplerId> samplers{"sampler"};
  Names<PipelineId> pipelines{"pipeline"};
  Names<DataType> structs{"structure"};
  Names<std::string_view> virtual_files{"virtual file"};
  std::map<PipelineId, Clear> clear_values;

  std::filesystem::path read_path();
};

// Each starts after its keyword.
void read_struct(AmberReader& reader);
void read_buffer(AmberReader& reader);
void read_pipeline(AmberReader& reader);
void read_derived_pipeline(AmberReader& reader);

/// Reads any command that may stand in a REPEAT block, or such a block.
void read_command(AmberReader& reader, std::vector<Command>& commands);
VkShaderStageFlagBits read_stage(Tokens& tokens);

}  // namespace kiln::cts
