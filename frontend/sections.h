// GLSL files that hold several stages, in sections that each start with a line such as `#pragma stage vertex`.
//
// The form is that of libretro's .slang files. What precedes the first section belongs to every stage. A section may
// start in an included file, and go on in the file that included it. These lines count anywhere but in a comment, since
// they are read before the preprocessor runs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/frontend.h"

namespace kiln::frontend {

/// Starts the name in the #include that `#pragma include_optional` becomes. No file can have such a name on Windows.
inline constexpr std::string_view kOptionalMarker = "<optional>";

class Sections {
 public:
  /// Reads the includes only of a .slang file, or of one that starts a section itself. Throws a SourceError.
  Sections(std::string_view text, const std::string& path, const GlslOptions& options);

  /// In pipeline order. Empty for plain GLSL.
  [[nodiscard]] std::vector<Stage> stages() const;

  /// The text of the source or of one of its includes, with the lines of other stages left empty.
  [[nodiscard]] std::string select(std::string_view text, const std::string& path, Stage stage) const;

 private:
  struct File {
    std::vector<StageMask> lines;  // The stages that see each line. Empty if no section starts in the file.
    StageMask last_section = 0;
  };

  static constexpr StageMask kEveryStage = ~StageMask{0};

  const File& scan(std::string_view text, const std::string& path, StageMask section, size_t depth);
  StageMask scan_include(std::string_view operand, const std::string& includer, StageMask section, size_t depth);

  const GlslOptions& options_;
  std::map<std::string, File> files_;  // By canonical path.
  StageMask stages_ = 0;
  StageMask versioned_ = 0;  // The stages that have met a #version.
};

}  // namespace kiln::frontend
