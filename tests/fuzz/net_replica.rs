#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| clutch_tests::net::fuzzing::replica(bytes));
