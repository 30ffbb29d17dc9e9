#!/usr/bin/env bash
# Creates or updates the environment in .env, or one of the others in .env-NAME, and does nothing if it is up to date.
# Usage: tools/environment.sh [dev|nn|view|sophus]
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=$(realpath -m .env)
micromamba_url=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0

fail() {
  echo "$1. Install micromamba, mamba or conda, and try again." >&2
  exit 1
}

download_micromamba() {
  local file=$1 platform sha256
  case "$(uname -sm)" in
    "Linux x86_64") platform=linux-64 sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
    "Linux aarch64") platform=linux-aarch64 sha256=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
    *) fail "No micromamba is pinned for $(uname -sm)" ;;
  esac
  local url=$micromamba_url/micromamba-$platform
  mkdir -p "$(dirname "$file")"
  if command -v curl >/dev/null; then
    curl --fail --location --retry 3 --output "$file.partial" "$url" || fail "Cannot download $url"
  else
    wget -O "$file.partial" "$url" || fail "Cannot download $url with curl or wget"
  fi
  sha256sum --check --status <<<"$sha256  $file.partial" || fail "The download of $url has the wrong checksum"
  chmod +x "$file.partial"
  mv "$file.partial" "$file"
}

find_manager() {
  manager=$(type -P micromamba || type -P mamba || type -P conda) && return
  manager=$PWD/.cache/micromamba/bin/micromamba
  export MAMBA_ROOT_PREFIX=$PWD/.cache/micromamba
  [[ -x $manager ]] || download_micromamba "$manager"
}

# The three managers treat environment files differently, but agree on a list of packages.
install_packages() {
  local action=create packages
  [[ -d $prefix/conda-meta ]] && action=install
  mapfile -t packages < <(sed -sn '/^dependencies:/,$ s/^ *- \([^ ]*\).*/\1/p' "$@")
  find_manager
  echo "Installing $* into $prefix"
  "$manager" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
}

is_installed() { for file; do cmp --silent "$file" "$prefix/installed/$file" || return; done; }
mark_installed() { install -D --mode=644 --target-directory="$prefix/installed" "$@"; }

files=(environment.yml)
[[ ${1-} == dev ]] && files+=(environment-dev.yml)
[[ ${1-dev} != dev ]] && prefix=$(realpath -m ".env-$1") files=("environment-$1.yml")
if ! is_installed "${files[@]}"; then
  install_packages "${files[@]}"
  mark_installed "${files[@]}"
fi
requirements=(requirements-dev.txt)
[[ -d .env-view ]] && requirements+=(requirements-view.txt)
if [[ ${1-} == dev ]] && ! is_installed "${requirements[@]}"; then
  echo "Installing ${requirements[*]} into $prefix"
  "$prefix/bin/python" -s -m pip install --quiet --root-user-action=ignore "${requirements[@]/#/--requirement=}"
  mark_installed "${requirements[@]}"
fi
