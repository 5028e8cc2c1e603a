// The bytes of a buffer or of the push constants, as values and files are laid into them by their GLSL types.
#pragma once

#include "cli/input/json.h"
#include "cli/run/formats/data_files.h"
#include "cli/run/inputs/requests.h"

namespace kiln::cli::run {

class Block {
 public:
  /// A Load or a Set. Throws a frontend::SourceError if the value does not fit.
  void apply(const Request& request, DataFiles& files);

  /// Makes the block at least this large. Throws Error beyond the limit.
  void reach(uint64_t size);
  /// Throws Error if the scalar cannot hold the value.
  void store(const Scalar& scalar, const Number& value);

  [[nodiscard]] bool is_given(uint64_t offset) const { return offset < is_given_.size() && is_given_[offset]; }
  /// Whether its open array has been given as a whole, so that the size is final.
  [[nodiscard]] bool is_sized() const { return is_sized_; }
  [[nodiscard]] uint64_t size() const { return bytes_.size(); }
  [[nodiscard]] Bytes take_bytes() { return std::move(bytes_); }

 private:
  void assign_text(Place place, const std::string& option, const std::string& text);
  void assign_file(Place place, const std::string& path, DataFiles& files);
  void assign_json(Place place, const JsonValue& value);
  void assign_list(Place place, std::span<const Number> numbers);
  void assign_numbers(Place place, uint64_t count, const std::function<Number(uint64_t)>& number);
  void assign_bytes(Place place, std::string_view bytes);
  void set_length(Place array, uint64_t length);

  Bytes bytes_;
  std::vector<bool> is_given_;  // By byte.
  bool is_sized_ = false;
};

}  // namespace kiln::cli::run
