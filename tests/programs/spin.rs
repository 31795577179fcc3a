// `mix` is inlined in `spin`, which is where all the time goes.
use std::hint::black_box;

#[inline(always)]
fn mix(rounds: u64) -> u64 {
    (0..rounds).fold(1, |state: u64, _| black_box(state.wrapping_mul(6364136223846793005) ^ 1))
}

#[inline(never)]
fn spin() -> u64 {
    black_box(mix(black_box(100_000_000)))
}

fn main() {
    black_box(spin());
}
