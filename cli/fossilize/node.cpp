#include "cli/fossilize/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <nlohmann/json.hpp>

namespace kiln::cli::fossilize {

Node::Node(std::shared_ptr<const nlohmann::json> value, const Entry& entry, const char* key)
    : value_(std::move(value)), entry_(&entry), key_(key) {}

Node Node::parse(std::string_view payload, const Entry& entry) {
  const std::string_view text = payload.substr(0, payload.find('\0'));
  auto root = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text, nullptr, false));
  if (!root->is_object()) entry.fail_as_damaged("it is no JSON object");
  return {std::move(root), entry, ""};
}

/// An entry reads {"version": 6, "samplers": {"0123456789abcdef": {...}}}.
Node Node::object() const {
  const auto holds_one = [](const nlohmann::json& table) { return table.is_object() && table.size() == 1; };
  const auto table = std::find_if(value_->begin(), value_->end(), holds_one);
  if (table == value_->end()) fail("it describes no object");
  return child(table->front(), "the object");
}

Node Node::child(const nlohmann::json& value, const char* key) const { return {{value_, &value}, *entry_, key}; }

void Node::expect(bool holds, std::string_view kind) const {
  if (!holds) fail(fmt::format("'{}' is not {}", key_, kind));
}

std::optional<Node> Node::find(const char* key) const {
  expect(value_->is_object(), "a structure");
  const auto member = value_->find(key);
  if (member == value_->end()) return std::nullopt;
  return child(*member, key);
}

Node Node::operator[](const char* key) const {
  std::optional<Node> member = find(key);
  if (!member) fail(fmt::format("'{}' is missing", key));
  return std::move(*member);
}

std::vector<Node> Node::list(const char* key) const {
  std::vector<Node> elements;
  if (const std::optional<Node> member = find(key)) {
    member->expect(member->value_->is_array(), "a list");
    for (const nlohmann::json& element : *member->value_) elements.push_back(child(element, key));
  }
  return elements;
}

std::optional<Node> Node::extension(uint32_t type) const {
  for (const Node& link : list("pNext")) {
    if (link["sType"].number() == type) return link;
  }
  return std::nullopt;
}

uint64_t Node::wide_number() const {
  expect(value_->is_number_unsigned(), "a whole number");
  return value_->get<uint64_t>();
}

uint32_t Node::number() const {
  const uint64_t value = wide_number();
  expect(value <= UINT32_MAX, "a number of 32 bits");
  return static_cast<uint32_t>(value);
}

float Node::real() const {
  expect(value_->is_number(), "a number");
  return static_cast<float>(std::clamp<double>(value_->get<double>(), -FLT_MAX, FLT_MAX));
}

const std::string& Node::text() const {
  expect(value_->is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

Hash Node::hash() const {
  const std::string_view digits = text();
  Hash value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  expect(error == std::errc() && end == digits.end(), "a hash");
  return value;
}

Node read_object(const Archive& archive, Tag tag, Hash hash) {
  const Entry& entry = archive.at(tag, hash);
  return Node::parse(archive.payload(entry), entry).object();
}

const Node& SharedObjects::at(Tag tag, Hash hash) {
  if (const auto known = nodes_.find({tag, hash}); known != nodes_.end()) return known->second;
  return nodes_.emplace(std::pair(tag, hash), read_object(archive_, tag, hash)).first->second;
}

}  // namespace kiln::cli::fossilize
