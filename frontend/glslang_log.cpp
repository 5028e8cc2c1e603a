#include "frontend/glslang_log.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "frontend/source.h"

namespace kiln::frontend {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

struct Advice {
  std::string_view symptom;
  std::string_view remedy;
};

constexpr std::string_view kVersionRemedy = "Kiln takes Vulkan GLSL: start the file with `#version 450`";
constexpr std::string_view kInterfaceRemedy =
    "in Vulkan GLSL, declare each input and output as `layout(location = N) in` or `out`";

constexpr std::string_view kOutputRemedy =
    "in Vulkan GLSL, write to an output such as `layout(location = 0) out vec4 color;`";
constexpr std::string_view kMatrixRemedy = "Vulkan has no built-in matrices: pass them in a uniform block";
constexpr std::string_view kEndRemedy = "close what is still open; if the file was cut short, save or copy it again";

/// What OpenGL allows and Vulkan does not, and what a file that is cut short gives.
constexpr std::array kAdvice = {
    Advice{"SPIR-V require version", kVersionRemedy},
    Advice{"compatibility profile", kVersionRemedy},
    Advice{"non-opaque uniforms outside a block",
           "Vulkan has no loose uniforms: put them in a block, as in `layout(binding = 0) uniform Values { ... };`"},
    Advice{"layout(binding=X)", "in Vulkan GLSL, give each resource a `layout(set = S, binding = B)`"},
    Advice{"requires location for user input/output", kInterfaceRemedy},
    Advice{"'varying' :", kInterfaceRemedy},
    Advice{"'attribute' :", kInterfaceRemedy},
    Advice{"'gl_Vertex' :", kInterfaceRemedy},
    Advice{"'gl_Normal' :", kInterfaceRemedy},
    Advice{"'gl_Color' :", kInterfaceRemedy},
    Advice{"'gl_TexCoord' :", kInterfaceRemedy},
    Advice{"'gl_MultiTexCoord", kInterfaceRemedy},
    Advice{"'gl_FragColor' :", kOutputRemedy},
    Advice{"'gl_FragData' :", kOutputRemedy},
    Advice{"'gl_ModelView", kMatrixRemedy},
    Advice{"'gl_ProjectionMatrix' :", kMatrixRemedy},
    Advice{"'gl_NormalMatrix' :", kMatrixRemedy},
    Advice{"'ftransform' :", kMatrixRemedy},
    Advice{"'atomic counter types' :", "Vulkan has no atomic counters: call atomicAdd() on a member of a buffer"},
    Advice{"'subroutine' :", "Vulkan has no subroutines: switch on a uniform or a specialization constant"},
    Advice{"'gl_VertexID' :", "Vulkan GLSL has gl_VertexIndex in place of gl_VertexID"},
    Advice{"'gl_InstanceID' :", "Vulkan GLSL has gl_InstanceIndex in place of gl_InstanceID"},
    Advice{"'texture2D' :", "in Vulkan GLSL, call texture(): texture2D is a type"},
    Advice{"'textureCube' :", "in Vulkan GLSL, call texture(): textureCube is a type"},
    Advice{"End of input in comment", kEndRemedy},
    Advice{"missing #endif", kEndRemedy},
    Advice{"Missing entry point", "a shader needs `void main()`; include a file that has none from one that does"},
};

/// A summary, or the warning about a pragma that our includer honours.
bool is_noise(std::string_view line) {
  return line.find("'#pragma once'") != kNotFound || line.find("compilation terminated") != kNotFound ||
         line.find("compilation errors.") != kNotFound;
}

/// Removes `file:line: ` from the message. The file's name may itself hold colons.
Place take_place(std::string_view& message, const std::deque<SourceFile>& files) {
  for (size_t colon = message.find(':'); colon != kNotFound; colon = message.find(':', colon + 1)) {
    Place place{message.substr(0, colon)};
    const auto [end, error] = std::from_chars(message.data() + colon + 1, message.data() + message.size(), place.line);
    const std::string_view rest = message.substr(static_cast<size_t>(end - message.data()));
    if (error != std::errc() || !rest.starts_with(": ")) continue;
    message = rest.substr(2);
    if (place.file == "-1") return {"<defines>"};
    // After a #line directive, the number no longer says where the text is.
    const auto file = std::ranges::find(files, place.file, &SourceFile::path);
    if (file != files.end() && file->text.find("#line") == kNotFound) place.text = file->text;
    return place;
  }
  return {files.front().path};
}

/// Of those that are not blank.
size_t last_line(std::string_view text) {
  return 1 + static_cast<size_t>(std::ranges::count(text.substr(0, text.find_last_not_of(" \t\n")), '\n'));
}

std::string rewrite_line(std::string_view line, const std::deque<SourceFile>& files) {
  const std::string_view severity = line.starts_with("WARNING: ") ? "warning" : "error";
  line.remove_prefix(line.find(": ") + 2);
  Place place = take_place(line, files);
  if (line.starts_with("'' :")) line.remove_prefix(4);
  const bool at_end = place.line > last_line(place.text) || line.find("unexpected end of file") != kNotFound ||
                      line.find("unexpected $end") != kNotFound;
  if (at_end && !place.text.empty() && line.find("syntax error") != kNotFound) {
    place.line = last_line(place.text);
    return describe(place, severity, "the file ends too early: " + std::string(kEndRemedy));
  }
  // This is how glslang's parser says that its stack is full.
  if (line.find("memory exhausted") != kNotFound) {
    return describe(place, severity, "statements or expressions are nested deeper than the limit of glslang's parser");
  }
  // glslang quotes only the character's first byte.
  if (line.starts_with('\'') && line.substr(2).starts_with("' : unexpected token") && (line[1] & 0x80) != 0) {
    return describe(place, severity, "only comments may hold what is not ASCII, such as a no-break space: retype it");
  }
  return describe(place, severity, trim(line));
}

}  // namespace

std::string rewrite_log(std::string_view log, const std::deque<SourceFile>& files) {
  std::string result;
  std::string_view previous_place;
  for (std::string_view rest = log; !rest.empty();) {
    const std::string_view line = take_line(rest);
    // A second error on one source line nearly always follows from the first.
    const std::string_view place = line.substr(0, line.find(": '"));
    if (is_noise(line) || std::exchange(previous_place, place) == place) continue;
    if (line.starts_with("ERROR: ") || line.starts_with("WARNING: ") || line.starts_with("INTERNAL ERROR: ")) {
      result += rewrite_line(line, files) + "\n";
    } else if (!trim(line).empty() && !result.empty()) {
      result += std::string(line) + "\n";
    }
  }
  for (const Advice& advice : kAdvice) {
    if (log.find(advice.symptom) != kNotFound && result.find(advice.remedy) == kNotFound) {
      result += describe({files.front().path}, "note", advice.remedy) + "\n";
    }
  }
  return std::string(trim(result));
}

}  // namespace kiln::frontend
