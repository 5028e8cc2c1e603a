// A Vulkan structure as Fossilize writes it: JSON with the members' own names, and hashes in the place of handles.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/fossilize/archive.h"

namespace kiln::cli::fossilize {

/// A value in an entry, which it keeps alive. Each accessor throws Error, with the entry's name, if the value is not
/// what it asks for.
class Node {
 public:
  /// The JSON at the start of a payload.
  static Node parse(std::string_view payload, const Entry& entry);
  /// The one Vulkan object that it describes.
  [[nodiscard]] Node object() const;

  [[nodiscard]] Node operator[](const char* key) const;
  [[nodiscard]] std::optional<Node> find(const char* key) const;
  /// Fossilize leaves out most lists that are empty.
  [[nodiscard]] std::vector<Node> list(const char* key) const;
  /// The structure of this sType in the pNext chain.
  [[nodiscard]] std::optional<Node> extension(uint32_t type) const;

  [[nodiscard]] uint64_t wide_number() const;
  [[nodiscard]] uint32_t number() const;
  [[nodiscard]] bool flag() const { return number() != 0; }
  [[nodiscard]] float real() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] Hash hash() const;

  [[noreturn]] void fail(std::string_view cause) const { entry_->fail_as_damaged(cause); }

 private:
  Node(std::shared_ptr<const nlohmann::json> value, const Entry& entry, const char* key);
  [[nodiscard]] Node child(const nlohmann::json& value, const char* key) const;
  void expect(bool holds, std::string_view kind) const;

  std::shared_ptr<const nlohmann::json> value_;
  const Entry* entry_;
  const char* key_;
};

/// The object of an entry that is all JSON.
Node read_object(const Archive& archive, Tag tag, Hash hash);

/// Keeps the objects that many pipelines share.
class SharedObjects {
 public:
  explicit SharedObjects(const Archive& archive) : archive_(archive) {}

  const Node& at(Tag tag, Hash hash);

 private:
  const Archive& archive_;
  std::map<std::pair<Tag, Hash>, Node> nodes_;
};

}  // namespace kiln::cli::fossilize
