# shellcheck shell=bash
# Sourced by the scripts of this folder: finds the tools, those that `setup` installed first.

tools=${OT_FIRMWARE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ot-firmware}
PATH=$tools/bin:$PATH

# Cortex-M0, Cortex-M4F and RV32 have an emulated board. The C library also has a soft-float Cortex-M4.
board_targets=(thumbv6m-none-eabi thumbv7em-none-eabihf riscv32imac-unknown-none-elf)
all_targets=("${board_targets[@]}" thumbv7em-none-eabi)

host_target=$(rustc --print host-tuple)

# The toolchain that has the target $1: the user's, or else the one from `setup`.
sysroot_for() {
    local sysroot
    for sysroot in "$(rustc --print sysroot)" "$tools/rust"; do
        [[ -d $sysroot/lib/rustlib/$1/lib ]] && echo "$sysroot" && return
    done
    echo "Rust has no target $1: run 'rustup target add $1', or firmware/setup" >&2
    return 2
}

# The folder of rust-lld and the LLVM tools for the target $1.
llvm_tools_for() {
    local sysroot
    sysroot=$(sysroot_for "$1") && echo "$sysroot/lib/rustlib/$host_target/bin"
}

# cross TARGET SUBCOMMAND [ARGUMENT...]: cargo for that target.
cross() {
    local target=$1 sysroot command=(cargo "$2")
    # `cargo clippy` would prefer the one in rustup's folder to the one on the path.
    [[ $2 == clippy ]] && command=(cargo-clippy clippy)
    shift 2
    sysroot=$(sysroot_for "$target") && PATH=$sysroot/bin:$PATH "${command[@]}" --target "$target" "$@"
}
