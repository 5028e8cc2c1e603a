# Sourced by scripts/with-radv and bench/with-mesa: runs a program on a release of Mesa from Debian's backports.
# Each release is unpacked once into a cache folder, and the system's own Mesa stays as it is.
# shellcheck shell=bash disable=SC2034

declare -A mesa_suites=([25]=bookworm-backports [26]=trixie-backports)
# The releases on which the published figures were measured.
declare -A mesa_versions=([25]=25.0.7 [26]=26.1.6)
# Mesa's names for the chips.
declare -A mesa_chips=([gfx900]=vega10 [gfx1030]=navi21 [gfx1033]=vangogh [gfx1100]=navi31
  [gfx1102]=navi33 [gfx1103]=phoenix [gfx1150]=strix1 [gfx1201]=gfx1201)

fail() {
  echo "error: $*" >&2
  exit 2
}

# Debian 12's C library is too old for Mesa 26, which therefore brings all of its libraries, and their loader.
brings_own_libraries() { [[ $mesa_release != 25 ]]; }

unpack_mesa() {
  local suite=${mesa_suites[$mesa_release]} status=/var/lib/dpkg/status mirror source deb
  rm -rf "$mesa"
  mkdir -p "$mesa"/apt/{sources,lists/partial,archives/partial}
  cd "$mesa/apt" || exit
  # shellcheck disable=SC2016  # apt-get expands the format.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  for source in "${suite%-backports}" "$suite"; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $source main"
  done >sources/mesa.list
  # To apt, an empty status file says that nothing is installed.
  if brings_own_libraries; then status=$PWD/status && touch "$status"; fi
  local own=(-qq -oDir::Etc::SourceParts="$PWD/sources" -oDir::Etc::SourceList=/dev/null -oDir::State::status="$status"
    -oDir::State::Lists="$PWD/lists" -oDir::Cache="$PWD" -oAPT::Sandbox::User="$(id -un)" -oDebug::NoLocking=true)
  apt-get "${own[@]}" update
  apt-get "${own[@]}" install --download-only --reinstall --no-install-recommends -t "$suite" \
    mesa-vulkan-drivers mesa-drm-shim
  compgen -G "archives/mesa-vulkan-drivers_${mesa_versions[$mesa_release]}*" >/dev/null ||
    echo "warning: not Mesa ${mesa_versions[$mesa_release]}, on which the published figures were measured"
  for deb in archives/*.deb; do dpkg -x "$deb" "$mesa"; done
  rm -r "$mesa/apt"
  touch "$mesa/ready"
}

# use_mesa RELEASE: sets mesa_libraries, mesa_drivers (the folder of the Vulkan manifests) and mesa_stub.
use_mesa() {
  mesa_release=$1
  [[ -n ${mesa_suites[$1]:-} ]] || fail "--mesa takes 25 or 26, not $1"
  mesa=${XDG_CACHE_HOME:-$HOME/.cache}/kiln-peers/mesa-${mesa_suites[$1]}
  mkdir -p "${mesa%/*}"
  [[ -e $mesa/ready ]] || (
    flock 9
    [[ -e $mesa/ready ]] || unpack_mesa >&2
  ) 9>"$mesa.lock"
  mesa_libraries=$mesa/usr/lib/$(uname -m)-linux-gnu
  mesa_drivers=$mesa/usr/share/vulkan/icd.d
  mesa_stub=$mesa_libraries/libamdgpu_noop_drm_shim.so
  export MESA_SHADER_CACHE_DISABLE=true
}

# exec_on_mesa PRELOADS COMMAND...: PRELOADS is a list of libraries with colons between them, and may be empty.
exec_on_mesa() {
  local path=$mesa_libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} program
  program=$(type -P -- "$2") || fail "$2: no such program"
  if brings_own_libraries; then
    exec "$mesa_libraries"/ld-linux-*.so.? --library-path "$path" --preload "$1" "$program" "${@:3}"
  fi
  LD_LIBRARY_PATH=$path LD_PRELOAD=$1 exec "$program" "${@:3}"
}

# exec_all_on_mesa RELAUNCHER PRELOADS COMMAND...: the same for a script, and for all that the command starts.
# RELAUNCHER is the library of sim/amdgpu/relaunch.cpp.
exec_all_on_mesa() {
  brings_own_libraries || exec_on_mesa "${@:2}"
  local loader=("$mesa_libraries"/ld-linux-*.so.?)
  type -P -- "$3" >/dev/null || fail "$3: no such program"
  [[ -f $1 ]] || fail "there is no $1: build the project first"
  KILN_MESA_LOADER=${loader[0]} KILN_MESA_LIBRARIES=$mesa_libraries KILN_MESA_PRELOADS=$2 LD_PRELOAD=$1 exec "${@:3}"
}
