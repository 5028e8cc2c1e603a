#include "frontend/novelty.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

namespace kiln::frontend {
namespace {

/// A complaint reads `opening`, a kind of thing, `middle`, and the name or the number.
struct ComplaintForm {
  std::string_view opening;
  std::string_view middle;
  std::string_view kind;  // For a form that names none.
};

constexpr auto kComplaintForms = std::to_array<ComplaintForm>({
    {"Found unrecognized extension", " ", "extension"},
    {"Invalid opcode", ": ", "opcode"},
    {"Invalid Opcode name", " '", "instruction"},
    {"Invalid extended instruction number", ": ", "extended instruction"},
    {"Invalid extended instruction name", " '", "extended instruction"},
    {"Invalid extended instruction import", " '", "instruction set"},
    {"Invalid ", " operand: "},
    {"Invalid ", " operand '"},
    {"Invalid ", " '"},
});

}  // namespace

std::optional<std::string> describe_novelty(std::string_view complaint) {
  complaint = complaint.substr(0, complaint.find('\n'));
  for (const ComplaintForm& form : kComplaintForms) {
    if (!complaint.starts_with(form.opening)) continue;
    const std::string_view rest = complaint.substr(form.opening.size());
    const size_t middle = rest.find(form.middle);
    if (middle == std::string_view::npos || (middle != 0 && !form.kind.empty())) continue;
    const std::string_view kind = form.kind.empty() ? rest.substr(0, middle) : form.kind;
    std::string_view name = rest.substr(middle + form.middle.size());
    name = name.substr(0, name.find_first_of(" ,'"));
    // An id or a string in the place of a name is a plain mistake, and so is a name in the place of a literal.
    const bool is_name = !name.empty() && std::isalnum(static_cast<unsigned char>(name.front())) != 0;
    if (!is_name || kind.find("literal") != std::string_view::npos || kind.starts_with("SPIR-V")) break;
    return fmt::format("the {} {} is not supported; it is newer than Kiln's SPIRV-Tools, or a mistake", kind, name);
  }
  return std::nullopt;
}

}  // namespace kiln::frontend
