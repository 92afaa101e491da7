//! The `goldpath` command.

// Parsing and rendering are mostly small allocations, on which the system allocator is much slower.
#[cfg(feature = "cli")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    goldpath::run_cli()
}
