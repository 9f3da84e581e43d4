# Source this to use the oldest supported Rust, with its sources and the other targets.
toolchain="${CLUTCH_TOOLCHAIN:-${XDG_CACHE_HOME:-$HOME/.cache}/clutch/rust-1.94}"
if [ ! -x "$toolchain/bin/cargo" ]; then
    command -v micromamba > /dev/null || { echo "this needs micromamba, to install Rust from conda-forge" >&2; exit 1; }
    micromamba create -q -y -p "$toolchain" -c conda-forge rust=1.94.0 rust-src=1.94.0 \
        rust-std-aarch64-unknown-linux-gnu=1.94.0 rust-std-wasm32-unknown-unknown=1.94.0
fi
export PATH="$toolchain/bin:$PATH"
