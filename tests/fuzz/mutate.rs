//! Mixes edits of a file's structure with libFuzzer's own edits of its bytes.

use fastrand::Rng;

type Reshape = fn(&[u8], &mut Rng) -> Option<Vec<u8>>;

pub fn mutate(reshape: Reshape, data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let attempts = if rng.bool() { 4 } else { 0 };
    match (0..attempts).find_map(|_| reshape(&data[..size], &mut rng)) {
        Some(reshaped) if reshaped.len() <= max_size => {
            data[..reshaped.len()].copy_from_slice(&reshaped);
            reshaped.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}
