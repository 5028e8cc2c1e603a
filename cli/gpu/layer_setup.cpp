#include "cli/gpu/layer_setup.h"

#include <sys/auxv.h>

#include <filesystem>
#include <sstream>

#include "cli/input/json.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLayerName = "VK_LAYER_KILN_compiler";

std::string inherited(const char* variable, const char* otherwise = "") {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// Lists have colons between their items.
std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

std::string without_item(const std::string& list, const std::string& unwanted) {
  std::string rest;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ':');) {
    if (item != unwanted) rest = joined(rest, item);
  }
  return rest;
}

std::string with_item(const std::string& list, const std::string& item) {
  return (":" + list + ":").find(":" + item + ":") != std::string::npos ? list : joined(item, list);
}

/// The program may change its folder.
std::string absolute_or_empty(const std::string& path) { return path.empty() ? "" : fs::absolute(path).string(); }

/// Steam's container shows a game only some of the machine's folders, and these variables name more.
void share_with_steam(Environment& environment, const char* variable, std::initializer_list<std::string> paths) {
  std::string& list = environment[variable] = inherited(variable);
  for (const std::string& path : paths) {
    if (!path.empty() && path.find(':') == std::string::npos) list = with_item(list, path);
  }
}

/// A build folder has the manifest even if the library was never built, and the loader's error would be the program's.
fs::path find_manifest_folder() {
  const std::string path = installed_path("share/vulkan/explicit_layer.d/kiln_layer.json");
  const JsonFile manifest{path, frontend::read_file(path)};
  fs::path folder = fs::path(path).parent_path();
  installed_path((folder / JsonValue::parse(manifest).at("layer").at("library_path").string()).lexically_normal());
  return folder;
}

}  // namespace

// Not by /proc/self/exe, which names the dynamic loader where that was run by name.
std::string installed_path(const std::string& relative) {
  const fs::path program = fs::canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  std::string path = program.parent_path().parent_path() / relative;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) frontend::fail({path}, "this part of Kiln is missing; build or install all of it");
  return path;
}

Environment with_layer(const LayerSettings& settings) {
  const fs::path manifests = find_manifest_folder();
  const std::string data = manifests.parent_path().parent_path();
  if (data.find(':') != std::string::npos) frontend::fail({data}, "Vulkan cannot search a path that has a colon");
  const std::string log = absolute_or_empty(settings.log);
  const std::string capture = absolute_or_empty(settings.capture);
  const std::string baked = absolute_or_empty(settings.baked);

  // Of the loader's search paths, XDG_DATA_DIRS is the one from which Steam's container is known to import layers.
  // The layer comes last, next to the driver, so that other layers see the program's own calls.
  Environment environment = {
      {"XDG_DATA_DIRS", with_item(inherited("XDG_DATA_DIRS", "/usr/local/share:/usr/share"), data)},
      {"VK_INSTANCE_LAYERS", joined(without_item(inherited("VK_INSTANCE_LAYERS"), kLayerName), kLayerName)},
      {"KILN_LAYER_LOG", log},
      {"KILN_LAYER_CAPTURE", capture},
      {"KILN_LAYER_BAKED", baked},
      {"KILN_LAYER_PIPELINES", settings.pipelines}};
  // If it is set, the loader searches nothing else.
  if (std::getenv("VK_LAYER_PATH") != nullptr)
    environment["VK_LAYER_PATH"] = with_item(inherited("VK_LAYER_PATH"), manifests);
  share_with_steam(environment, "PRESSURE_VESSEL_FILESYSTEMS_RW", {log, capture});
  share_with_steam(environment, "PRESSURE_VESSEL_FILESYSTEMS_RO", {baked});
  return environment;
}

Environment without_layer() {
  return {{"VK_INSTANCE_LAYERS", without_item(inherited("VK_INSTANCE_LAYERS"), kLayerName)},
          {"VK_LOADER_LAYERS_DISABLE", kLayerName},
          {"VK_LOADER_LAYERS_ENABLE", ""}};
}

}  // namespace kiln::cli
