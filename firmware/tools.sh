# shellcheck shell=bash
# Sourced by the scripts of this folder: finds the tools, those that `setup` installed first.

tools=${OT_FIRMWARE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ot-firmware}
PATH=$tools/bin:$PATH

# Cortex-M0, Cortex-M4F and RV32 have an emulated board. The C library also has a soft-float Cortex-M4.
board_targets=(thumbv6m-none-eabi thumbv7em-none-eabihf riscv32imac-unknown-none-elf)
all_targets=("${board_targets[@]}" thumbv7em-none-eabi)

host_target=$(rustc --print host-tuple)

# Whether the toolchain has a prebuilt `core` for the target $1.
has_target() {
    [[ -d $(rustc --print target-libdir --target "$1") ]]
}

# The toolchain for the target $1: the user's if it has that target, and otherwise the one from `setup`.
sysroot_for() {
    if has_target "$1" || [[ ! -d $tools/rust ]]; then rustc --print sysroot; else echo "$tools/rust"; fi
}

# The folder of rust-lld and the LLVM tools for the target $1.
llvm_tools_for() {
    echo "$(sysroot_for "$1")/lib/rustlib/$host_target/bin"
}

# cross TARGET SUBCOMMAND [ARGUMENT...]: cargo for that target, building `core` where it is not prebuilt.
cross() {
    local target=$1 subcommand=$2 sysroot
    shift 2
    sysroot=$(sysroot_for "$target")
    if has_target "$target"; then
        cargo "$subcommand" --target "$target" "$@"
    elif [[ -d $sysroot/lib/rustlib/src ]]; then
        # `cargo clippy` would prefer the one in rustup's folder to the one on the path.
        local command=(cargo "$subcommand")
        [[ $subcommand == clippy ]] && command=(cargo-clippy clippy)
        PATH=$sysroot/bin:$PATH RUSTC_BOOTSTRAP=1 "${command[@]}" -Zbuild-std=core --target "$target" "$@"
    else
        echo "Rust has no target $target: run 'rustup target add $target', or firmware/setup" >&2
        return 2
    fi
}
