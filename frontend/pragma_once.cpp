#include "frontend/pragma_once.h"

#include <fmt/core.h>

namespace kiln::frontend {
namespace {

/// Skips blanks, continued line ends and comments that close.
size_t skip_spacing(std::string_view text, size_t at) {
  for (;;) {
    const std::string_view rest = text.substr(at);
    const size_t comment_end = rest.starts_with("/*") ? rest.find("*/", 2) : std::string_view::npos;
    if (comment_end != std::string_view::npos) {
      at += comment_end + 2;
    } else if (rest.starts_with("\\\n")) {
      at += 2;
    } else if (rest.starts_with(' ') || rest.starts_with('\t')) {
      ++at;
    } else {
      return at;
    }
  }
}

/// Whether only blanks or a comment stand before this place on its line.
bool may_start_directive(std::string_view text, size_t at) {
  const std::string_view before = text.substr(0, text.substr(0, at).find_last_not_of(" \t") + 1);
  return before.empty() || before.ends_with('\n') || before.ends_with("*/");
}

}  // namespace

// Within a comment or a skipped branch the change does no harm, so this need not know where those are.
std::string with_once_markers(std::string_view text, std::string_view marker) {
  constexpr std::string_view kPragma = "pragma";
  constexpr std::string_view kOnce = "once";
  std::string marked;
  size_t copied = 0;
  for (size_t hash = text.find('#'); hash != std::string_view::npos; hash = text.find('#', hash + 1)) {
    if (hash < copied || !may_start_directive(text, hash)) continue;
    const size_t pragma = skip_spacing(text, hash + 1);
    if (!text.substr(pragma).starts_with(kPragma)) continue;
    const size_t gap = pragma + kPragma.size();
    const size_t once = skip_spacing(text, gap);
    if (once == gap || !text.substr(once).starts_with(kOnce)) continue;
    const std::string_view rest = text.substr(skip_spacing(text, once + kOnce.size()));
    if (!rest.starts_with('\n') && !rest.starts_with("//")) continue;
    marked += text.substr(copied, pragma - copied);
    marked += fmt::format("include \"{}\"{}", marker, text.substr(gap, once - gap));
    copied = once + kOnce.size();
  }
  return marked.append(text.substr(copied));
}

}  // namespace kiln::frontend
