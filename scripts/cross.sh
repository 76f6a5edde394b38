# The tools that build for other systems. Source it from bash, after lib.sh.
# shellcheck disable=SC2154 # lib.sh sets `root` and `target`.

cross=$target/cross
cross_rust_version=1.94.0

# need_cross_rust TARGET... Puts a Rust that knows these targets first on the PATH, with a build folder of its own.
need_cross_rust() {
  have micromamba || fail "building for other systems needs micromamba: see https://mamba.readthedocs.io"
  local wanted=(rust rust-src rust-std-x86_64-unknown-linux-gnu "${@/#/rust-std-}") missing=() name
  for name in "${wanted[@]}"; do
    compgen -G "$cross/rust/conda-meta/$name-$cross_rust_version-*.json" >/dev/null || missing+=("$name=$cross_rust_version")
  done
  if ((${#missing[@]})); then
    local verb=create
    [[ ! -d $cross/rust/conda-meta ]] || verb=install
    # Its dependencies would be a second C compiler.
    micromamba "$verb" --yes --quiet --no-deps --prefix "$cross/rust" --override-channels -c conda-forge "${missing[@]}" >&2
  fi
  export PATH=$cross/rust/bin:$PATH CARGO_TARGET_DIR=$cross/build
}

# build_for_windows CARGO_FLAG... conda-forge has no standard library for this target, so that is built too.
build_for_windows() {
  need x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
  # The PDF reader is also linked as a DLL, which nothing uses. It would export more names than a DLL can have.
  local -x RUSTFLAGS="${RUSTFLAGS:-} -Clink-arg=-Wl,--exclude-all-symbols"
  RUSTC_BOOTSTRAP=1 cargo build -Zbuild-std=std,panic_abort,panic_unwind --target x86_64-pc-windows-gnu --locked "$@"
}

# Puts the linker, and what makes and runs wheels, on the PATH.
need_cross_python() {
  need_python_packages "$root/packaging/requirements.txt" "$cross/python"
  export PATH=$cross/python/bin:$PATH
}

# build_package_binary TARGET
build_package_binary() {
  local flags=(--release --bin forge-mcp)
  # Error messages would otherwise name the folders of the machine that built it.
  local -x RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src= --remap-path-prefix=$cross="
  case $1 in
    *-windows-*) build_for_windows "${flags[@]}" ;;
    *-linux-*) cargo zigbuild --locked --target "$1.2.17" "${flags[@]}" ;;
    *-apple-*)
      RUSTFLAGS+=" -Lframework=$root/packaging/frameworks"
      MACOSX_DEPLOYMENT_TARGET=13.0 cargo zigbuild --locked --target "$1" "${flags[@]}"
      ;;
  esac
}
