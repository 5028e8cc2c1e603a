// What the making of a plan has to tell the user.
#pragma once

#include <string>
#include <string_view>

namespace kiln::cli {

class Remarks {
 public:
  /// Of what was decided for the user. --quiet hides it.
  void note(std::string_view text) { notes_.append("kiln: note: ").append(text).append("\n"); }
  void warn(std::string_view text) { warnings_.append("kiln: warning: ").append(text).append("\n"); }
  /// It follows the warnings, once.
  void advise(std::string_view text) { advice_ = std::string("kiln: note: ").append(text).append("\n"); }

  [[nodiscard]] std::string text(bool quiet) const { return (quiet ? "" : notes_) + warnings_ + advice_; }

 private:
  std::string notes_;
  std::string warnings_;
  std::string advice_;
};

}  // namespace kiln::cli
