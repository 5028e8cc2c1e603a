#include "isa/amd/allocate/repack.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace kiln::amd {
namespace {

/// A group, or a value that is in none.
struct Piece {
  std::vector<uint32_t> temps;
  int32_t size = 0;
  bool lies_under_results = false;
};

std::vector<Piece> list_pieces(const RegisterFile& file, std::span<const Operand> sources, bool reuses_sources) {
  std::vector<Piece> pieces;
  RegisterSet listed;
  const auto add = [&](Piece& piece, uint32_t temp) {
    piece.temps.push_back(temp);
    piece.size += file.size_of(temp);
    listed.add(file.at(temp), file.size_of(temp));
  };
  for (const bool takes_groups : {true, false}) {
    for (size_t first = 0, length = 0; first < sources.size(); first += length) {
      length = group_length(sources, first);
      const Operand& lead = sources[first];
      if (!lead.is_temp(file.bank()) || (length > 1) != takes_groups || listed.has(file.at(lead.id))) continue;
      pieces.push_back({.lies_under_results = reuses_sources && is_reusable(sources, lead)});
      for (const Operand& member : sources.subspan(first, length)) add(pieces.back(), member.id);
    }
  }
  for (Register at = 0; at < file.extent(); ++at) {
    if (file.owner(at) != kNobody && !listed.has(at)) add(pieces.emplace_back(), file.owner(at));
  }
  std::ranges::stable_sort(pieces, std::greater(), &Piece::size);
  return pieces;
}

}  // namespace

std::vector<NewPlace> repack(const RegisterFile& file, std::span<const Operand> sources, Footprint footprint) {
  // One word of result finds a gap anywhere.
  const int32_t area_size = footprint.results > 1 ? footprint.reusable + footprint.extra() : 0;
  const std::vector<Piece> pieces = list_pieces(file, sources, area_size != 0 && footprint.reusable != 0);
  const auto take = [&](RegisterSet& from, int32_t size) {
    const Register start = from.find_run(size, alignment_of(file.bank(), size), file.open());
    if (start == kNoRegister) refuse_limit(file.bank());
    from.remove(start, size);
    return start;
  };
  std::vector<NewPlace> places;
  const auto place_all = [&](RegisterSet& from, const auto& is_meant) {
    for (const Piece& piece : pieces) {
      if (!is_meant(piece)) continue;
      Register at = take(from, piece.size);
      for (uint32_t temp : piece.temps) places.push_back({temp, std::exchange(at, at + file.size_of(temp))});
    }
  };

  RegisterSet free = RegisterSet::below(file.open());
  RegisterSet area;
  place_all(free, [](const Piece& piece) { return !piece.lies_under_results && piece.size > 2; });
  if (area_size != 0) area.add(take(free, area_size), area_size);
  place_all(area, [](const Piece& piece) { return piece.lies_under_results; });
  place_all(free, [](const Piece& piece) { return !piece.lies_under_results && piece.size <= 2; });
  return places;
}

}  // namespace kiln::amd
