# Set-up shared by scripts/, tests/apps and .ci/run. Source it from bash.
# Each `need_*` does nothing when the thing is already there.

# A desktop client starts its servers without Homebrew's folders.
[[ $OSTYPE != darwin* ]] || PATH=$PATH:/opt/homebrew/bin:/usr/local/bin

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$root/$target

fail() {
  echo "forge-mcp: $*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

as_root() {
  if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

# Takes Debian's names.
install_with_brew() {
  local name
  for name in "$@"; do
    case $name in
      gcc | g++) fail "Apple's compilers are missing: run xcode-select --install" ;;
      chromium) brew install --cask google-chrome ;;
      chromium-driver) brew install --cask chromedriver ;;
      default-jre-headless) brew install --cask temurin ;;
      nodejs | npm) brew install node ;;
      chromium-sandbox | fonts-liberation | python3-venv) ;;
      *) brew install "$name" ;;
    esac
  done
}

install_packages() {
  if have brew && ! have apt-get; then
    install_with_brew "$@"
    return
  fi
  have apt-get || fail "install these with your package manager, then try again: $*"
  [[ $EUID == 0 ]] || have sudo || fail "as root, run: apt-get install $*"
  echo "forge-mcp: installing $*" >&2
  if [[ -z ${package_lists_fresh:-} ]]; then
    # One unreachable source fails the update, although the install may not need it.
    as_root apt-get update -qq || true
    package_lists_fresh=1
  fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# need COMMAND PACKAGE...
need() {
  have "$1" || install_packages "${@:2}"
}

need_rust() {
  # MCP clients often start servers without the PATH of a login shell.
  have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  have cargo || fail "Rust is missing: install it from https://rustup.rs"
  need cc gcc libc6-dev
}

need_browser() {
  local browser
  for browser in chromium chromium-browser google-chrome google-chrome-stable microsoft-edge microsoft-edge-stable \
    /opt/google/chrome/chrome /opt/microsoft/msedge/msedge \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" \
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"; do
    if have "$browser"; then return; fi
  done
  install_packages chromium chromium-sandbox fonts-liberation
}

# need_node_modules [FOLDER]. The folder holds a lock file, and is the root by default.
need_node_modules() {
  local folder=${1:-$root}
  need node nodejs
  need npm npm
  (($(node -p 'parseInt(process.versions.node)') >= 20)) ||
    fail "the tests need Node 20 or later, and this is $(node --version): see https://nodejs.org"
  local installed=$folder/node_modules/.installed-lock.json
  if ! cmp -s "$folder/package-lock.json" "$installed"; then
    (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund)
    cp "$folder/package-lock.json" "$installed"
  fi
}

# need_python_packages REQUIREMENTS FOLDER. The folder becomes a virtual environment with just those packages.
need_python_packages() {
  local installed=$2/installed-requirements.txt
  if cmp -s "$1" "$installed" && [[ -x $2/bin/python ]]; then return; fi
  need python3 python3
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "the tests need Python 3.11 or later, and this is $(python3 --version)"
  # Debian ships Python without the module that puts pip into a virtual environment.
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  echo "forge-mcp: installing ${1#"$root"/}" >&2
  python3 -m venv --clear "$2"
  "$2/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile --requirement "$1"
  cp "$1" "$installed"
}

# need_conda_packages LIST FOLDER. The folder becomes an environment with those packages from conda-forge.
need_conda_packages() {
  local installed=$2/installed-packages.txt
  if cmp -s "$1" "$installed"; then return; fi
  have micromamba || fail "the tests need micromamba, to install ${1#"$root"/}: see https://mamba.readthedocs.io"
  echo "forge-mcp: installing ${1#"$root"/}" >&2
  rm -rf "$2"
  micromamba create --yes --quiet --prefix "$2" --override-channels -c conda-forge --file "$1"
  cp "$1" "$installed"
}

# What the fast tier needs. scripts/test-slow installs the rest.
need_test_tools() {
  need_browser
  need ffmpeg ffmpeg
  need lsof lsof
  need ps procps
  if [[ $OSTYPE == linux* ]]; then need xvfb-run xvfb xauth; fi
  need_node_modules "$root"
  "$root/tests/apps/install" django
}

# Rust's docs serve as real pages. Only the cases that open them fail without, and they say why.
want_rust_docs() {
  [[ -d $(rustc --print sysroot)/share/doc/rust/html ]] || rustup component add rust-docs ||
    echo "forge-mcp: could not install Rust's local docs" >&2
}

# want_playwright BINARY. Only the tools that run real Playwright fail without it, and they say why.
want_playwright() {
  if have npm; then
    "$1" setup playwright >/dev/null || echo "forge-mcp: could not install Playwright, and goes on without" >&2
  fi
}
