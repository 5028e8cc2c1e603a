// What each input of the first stage gets: a value, a file, or one of a vertex's attributes.
#pragma once

#include "cli/run/formats/mesh.h"
#include "cli/run/inputs/requests.h"

namespace kiln::cli::run {

struct Feed {
  const Variable* input = nullptr;
  const Request* file = nullptr;
  std::optional<Attribute> attribute;
  std::vector<Number> constant;  // A number for each scalar of the input's channels, if it has neither of those.
  bool is_guessed = false;

  /// For a note.
  [[nodiscard]] std::string describe() const;
};

/// One for each input. Throws a frontend::SourceError.
std::vector<Feed> choose_feeds(const Interface& interface, std::span<const Request> requests, bool needs_position);

/// As in "inputs: pos = position, id = 0", or empty if the user chose all.
std::string describe_guesses(std::span<const Feed> feeds);

/// Whether a name holds one of these words, in either case. They are in lower case, with spaces between them.
bool name_holds(std::string_view name, std::string_view words);

}  // namespace kiln::cli::run
