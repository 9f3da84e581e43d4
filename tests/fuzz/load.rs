#![no_main]

mod mutate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| clutch_tests::fuzzing::load(bytes));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::mutate(clutch_tests::reshaping::cbor, data, size, max_size, seed)
});
