// A line on a terminal that is drawn again and again.
#pragma once

#include <string>

namespace kiln::cli {

bool can_redraw(int descriptor);

/// Replaces the line, with as much of the text as fits. An empty text wipes it.
void redraw_line(int descriptor, std::string text);

/// Such as "[=====     ]", for a share from 0 to 1.
std::string progress_bar(double share);

}  // namespace kiln::cli
