//! Like `scenarios deep 5`.
use std::hint::black_box;

#[inline(never)]
fn spin() -> u64 {
    (0..100_000_000u64).fold(1, |state, n| black_box(state ^ n))
}

#[inline(never)]
fn recurse(depth: u32) -> u64 {
    black_box(if depth == 0 { spin() } else { recurse(depth - 1) }) + 1
}

fn main() {
    black_box(recurse(black_box(5)));
}
