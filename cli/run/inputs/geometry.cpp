#include "cli/run/inputs/geometry.h"

#include <fmt/core.h>

#include <cmath>

#include "cli/run/formats/numbers.h"
#include "cli/run/inputs/attributes.h"
#include "cli/run/shader/image_formats.h"
#include "frontend/source.h"

namespace kiln::cli::run {
namespace {

constexpr Field kIndex{0, 32, Numeric::Uint};

/// The square, as the vertices that a draw of this topology needs to cover it.
std::vector<Vertex> square_for(VkPrimitiveTopology topology, uint32_t patch_points) {
  const Vertex top_left = square_vertex(0, 0), top_right = square_vertex(1, 0);
  const Vertex bottom_left = square_vertex(0, 1), bottom_right = square_vertex(1, 1);
  if (topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP) return {top_left, bottom_left, top_right, bottom_right};
  if (topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN) return {top_left, bottom_left, bottom_right, top_right};
  if (topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY)
    return {top_left, top_right, bottom_left, bottom_right, top_right, bottom_left};
  if (topology != VK_PRIMITIVE_TOPOLOGY_PATCH_LIST || patch_points == 3)
    return {top_left, bottom_left, top_right, top_right, bottom_left, bottom_right};
  // Any other patch is a grid of control points, row by row.
  const auto side = std::max(static_cast<uint32_t>(std::ceil(std::sqrt(patch_points))), 2U);
  const auto share = [&](uint32_t step) { return static_cast<float>(step) / static_cast<float>(side - 1); };
  std::vector<Vertex> grid;
  for (uint32_t i = 0; i < patch_points; ++i) grid.push_back(square_vertex(share(i % side), share(i / side)));
  return grid;
}

/// A file's numbers, as rows of `width`. A raw file holds them as this scalar.
Array read_rows(const std::string& path, Field scalar, uint64_t width, DataFiles& files) {
  if (kind_of_file(path) == FileKind::Picture) bad_input("vertices come from a .npy, .json or raw file");
  Array array{scalar};
  if (kind_of_file(path) == FileKind::Raw) {
    const std::string bytes = files.read_bytes(path);
    array.bytes.assign(bytes.begin(), bytes.end());
  } else {
    array = files.read_array(path);
  }
  const bool has_other_rows = width > 1 && array.shape.size() == 2 && array.shape[1] != width;
  if (array.bytes.empty() || array.bytes.size() % (width * array.scalar.bits / 8) != 0 || has_other_rows) {
    const std::string size = array.shape.empty() ? fmt::format("{} bytes", array.bytes.size()) : spell_shape(array);
    bad_input(fmt::format("the size is {}, and each vertex takes {} of the type {}", size, width,
                          glsl_name({.scalar = scalar})));
  }
  array.shape = {array.count() / width, width};
  return array;
}

class GeometryBuilder {
 public:
  GeometryBuilder(const Program& program, const RunSettings& settings, DataFiles& files, Workload& workload)
      : program_(program), settings_(settings), files_(files), workload_(workload), draw_(workload.draw) {}

  void build(const std::optional<Mesh>& mesh) {
    choose_topology();
    const std::vector<Feed> feeds = choose_feeds(program_.interface, program_.requests, true);
    const std::vector<Vertex> square = square_for(draw_.topology, pipeline().state.patch_control_points);
    vertices_ = mesh ? mesh->vertices : square;
    read_files(feeds, mesh.has_value());
    if (!mesh && rows_.empty()) {
      const bool is_one_triangle = feeds.empty() && draw_.topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
      count_ = settings_.vertices.value_or(is_one_triangle ? 3 : square.size());
      if (!feeds.empty()) workload_.notes.emplace_back("there is no --mesh: drawing a square that fills the frame");
    }
    if (const std::string guesses = describe_guesses(feeds); !guesses.empty()) workload_.notes.push_back(guesses);
    add_buffers(feeds);

    const std::vector<uint32_t> indices = mesh ? mesh->indices : read_indices();
    const uint64_t available = indices.empty() ? count_ : indices.size();
    draw_.count = settings_.vertices.value_or(available);
    if (draw_.count > available) bad_input(fmt::format("--vertices is {}, and there are {}", draw_.count, available));
    draw_.instances = settings_.instances;
    if (!indices.empty()) add_indices(indices);
  }

 private:
  cts::Pipeline& pipeline() { return workload_.script.pipelines[0]; }

  void choose_topology() {
    const Interface& interface = program_.interface;
    const bool has_patches = interface.patch_points != 0;
    if (settings_.topology && has_patches) bad_input("a pipeline that tessellates takes --patch, and no --topology");
    if (settings_.patch_points && !has_patches) bad_input("--patch needs tessellation shaders");
    draw_.topology = has_patches ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                                 : static_cast<VkPrimitiveTopology>(settings_.topology.value_or(interface.topology));
    if (has_patches) pipeline().state.patch_control_points = settings_.patch_points.value_or(interface.patch_points);
  }

  void read_files(std::span<const Feed> feeds, bool has_mesh) {
    count_ = vertices_.size();
    for (const Feed& feed : feeds) {
      if (!feed.file) continue;
      feed.file->blame([&] {
        const Variable& input = *feed.input;
        Array rows = read_rows(feed.file->value, input.channels[0].type.scalar, count_scalars(input.type, 0), files_);
        if ((has_mesh || !rows_.empty()) && rows.shape[0] != count_)
          bad_input(fmt::format("there are {} vertices, and the other inputs have {}", rows.shape[0], count_));
        count_ = rows.shape[0];
        rows_[&feed] = std::move(rows);
      });
    }
  }

  /// Inputs that share a location share a buffer. A draw of more vertices than the square has repeats them.
  void add_buffers(std::span<const Feed> feeds) {
    std::map<uint32_t, Array> buffers;
    for (const Feed& feed : feeds) {
      uint64_t first = 0;
      for (const Channel& channel : feed.input->channels) {
        const Field scalar{0, std::max(channel.type.scalar.bits, 32U), channel.type.scalar.numeric};
        if (!buffers.contains(channel.location)) buffers[channel.location] = Array::make(scalar, {count_, 4});
        const auto fill = [&] { fill_channel(feed, channel, first, buffers[channel.location]); };
        feed.file ? feed.file->blame(fill) : fill();
        first += channel.type.rows;
      }
    }
    for (auto& [location, array] : buffers) {
      const cts::Layout whole = plain_format(array.scalar, 4);
      // Four components of 64 bits would take a second location.
      const bool is_narrow = array.scalar.bits == 64 && !is_wide_[location];
      const cts::BufferId id = workload_.script.add({"vertices", whole, std::move(array.bytes), count_});
      pipeline().vertex_inputs[location] = {id, is_narrow ? plain_format(array.scalar, 2) : whole, 0, whole.size};
    }
  }

  /// `first` counts the input's scalars that lie before the channel.
  void fill_channel(const Feed& feed, const Channel& channel, uint64_t first, Array& buffer) {
    const Array* rows = feed.file ? &rows_.at(&feed) : nullptr;
    const uint32_t start = channel.component * 32 / buffer.scalar.bits;
    is_wide_[channel.location] |= channel.type.rows > 2;
    for (uint64_t vertex = 0; vertex < count_; ++vertex) {
      for (uint32_t row = 0; row < channel.type.rows && start + row < 4; ++row) {
        uint8_t* bytes = buffer.at(4 * vertex + start + row);
        if (feed.attribute) {
          store_channel(buffer.scalar, bytes, vertices_[vertex % vertices_.size()][*feed.attribute][row]);
        } else {
          const uint64_t index = rows ? vertex * rows->shape[1] + first + row : first + row;
          store_number(buffer.scalar, bytes, rows ? rows->scalar.load(rows->at(index)) : feed.constant[index]);
        }
      }
    }
  }

  std::vector<uint32_t> read_indices() {
    std::vector<uint32_t> indices;
    if (settings_.indices.empty()) return indices;
    blame(settings_.indices, [&] {
      const Array array = read_rows(settings_.indices, kIndex, 1, files_);
      const double limit = pipeline().vertex_inputs.empty() ? UINT32_MAX : static_cast<double>(count_);
      for (uint64_t i = 0; i < array.count(); ++i) {
        const Number index = array.scalar.load(array.at(i));
        if (!index.is_integer || index.real < 0 || index.real >= limit)
          bad_input(fmt::format("the index {} is not that of one of the {} vertices", index.real, count_));
        indices.push_back(static_cast<uint32_t>(index.integer));
      }
    });
    return indices;
  }

  void add_indices(const std::vector<uint32_t>& indices) {
    const auto* start = reinterpret_cast<const uint8_t*>(indices.data());
    Bytes bytes(start, start + indices.size() * sizeof(uint32_t));
    pipeline().indices = workload_.script.add({"indices", plain_format(kIndex, 1), std::move(bytes), indices.size()});
    draw_.indexed = true;
  }

  const Program& program_;
  const RunSettings& settings_;
  DataFiles& files_;
  Workload& workload_;
  cts::Draw& draw_;
  std::span<const Vertex> vertices_;
  uint64_t count_ = 0;  // Of the vertices in each buffer.
  std::map<const Feed*, Array> rows_;
  std::map<uint32_t, bool> is_wide_;  // By location.
};

}  // namespace

void add_geometry(const Program& program, const RunSettings& settings, const std::optional<Mesh>& mesh,
                  DataFiles& files, Workload& workload) {
  GeometryBuilder(program, settings, files, workload).build(mesh);
}

}  // namespace kiln::cli::run
