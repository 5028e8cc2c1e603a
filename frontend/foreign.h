// Recognises shaders in other languages, which people give to a shader compiler by mistake.
#pragma once

#include <string>
#include <string_view>

namespace kiln::frontend {

/// Whether the file is plainly in another language. It guesses, but never takes a file with a #version for one.
bool is_foreign(std::string_view bytes, const std::string& name);

/// Throws a SourceError that names the language and the way from it to Kiln, if the file is plainly in another one.
/// It guesses, so call it only for a file that is going to be refused anyway.
void refuse_if_foreign(std::string_view bytes, const std::string& name);

}  // namespace kiln::frontend
