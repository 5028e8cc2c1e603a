# Sourced by the scripts: the Debian 12 packages for each job, and how to install them. It moves to the project's root.
# shellcheck shell=bash disable=SC2034

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

glslang_packages=(cmake debian-archive-keyring g++ ninja-build patch python3) # For scripts/build-glslang.
format_packages=(libopenexr-dev libstb-dev libtinygltf-dev libtinyobjloader-dev) # For `kiln run`.
# Debian 12's own glslang and SPIRV-Tools serve the tests and the examples, as programs, and kiln-cts as its optimizer.
build_packages=("${glslang_packages[@]}" "${format_packages[@]}"
  glslang-tools libcli11-dev libfmt-dev libgmock-dev libgtest-dev
  libmsgpack-cxx-dev libpng-dev libre2-dev libvulkan-dev libxxhash-dev nlohmann-json3-dev spirv-tools zlib1g-dev)
test_packages=(chromium dpkg-dev file fish groff-base make pkgconf zsh
  libspirv-cross-c-shared-dev llvm-22 python3-jsonschema spirv-cross)
mesa_packages=(mesa-vulkan-drivers) # For the libraries that the newer Mesa of bench/with-mesa links, too.
bench_packages=("${mesa_packages[@]}" glslc libspirv-cross-c-shared-dev llvm-22 spirv-cross)
fuzz_packages=(clang libclang-rt-dev)
lint_packages=(clang-format clang-tidy flake8 git mypy shellcheck)

# Installs those of the packages that are missing, through sudo unless this is root.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "note: no apt-get here; trusting that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "error: as root, run: apt-get install ${missing[*]}" >&2 && return 1; }
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local generator=(-G Ninja)
  [[ ! -e $1/CMakeCache.txt ]] || generator=()
  scripts/build-glslang
  cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING "${@:2}"
}

# build_and_test FOLDER [CMAKE_OPTION...]
build_and_test() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)"
  ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error
}
