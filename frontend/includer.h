// Finds and keeps the files that a GLSL source includes.
#pragma once

#include <glslang/Public/ShaderLang.h>

#include <deque>
#include <map>
#include <string>

#include "frontend/frontend.h"
#include "frontend/sections.h"

namespace kiln::frontend {

struct SourceFile {
  std::string path;
  std::string text;
  std::string bytes;        // As they were read.
  std::string marked_text;  // What glslang reads: see pragma_once.h and sections.h.
  bool is_once = false;     // Whether the preprocessor has met a `#pragma once` in it.
};

class Includer final : public glslang::TShader::Includer {
 public:
  Includer(const std::string& path, std::string_view bytes, Stage stage, const GlslOptions& options);

  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override;
  IncludeResult* includeSystem(const char* name, const char* includer, size_t depth) override;
  void releaseInclude(IncludeResult* result) override { delete result; }

  /// The main source, then each included file once.
  [[nodiscard]] const std::deque<SourceFile>& files() const { return files_; }

  /// glslang pastes a file's name into `#line "..."`, so it is given one without double quotes.
  std::string alias_for(const std::string& path);
  /// The text with each alias replaced by its path.
  [[nodiscard]] std::string without_aliases(std::string text) const;

 private:
  const SourceFile& add_file(const std::string& path, std::string_view bytes);
  [[nodiscard]] bool finds(const std::string& path) const;
  IncludeResult* include(const std::string& path, size_t depth);
  IncludeResult* refuse(std::string reason);

  const GlslOptions& options_;
  Stage stage_;
  Sections sections_;
  std::deque<SourceFile> files_;              // A deque, because glslang keeps pointers to the texts.
  std::map<std::string, std::string> paths_;  // By alias.
  std::string refusal_;
  size_t inclusions_ = 0;
};

}  // namespace kiln::frontend
