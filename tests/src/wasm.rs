//! The commands of the `scenario` program, for `tests/scenario.mjs`. It passes bytes one at a time, so
//! that it needs no pointers.
//!
//! Each command takes the bytes that were put, replaces them with its report and the file that it
//! writes, and gives the length of the report.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::{dungeon, joining, scenario, siege};

thread_local!(static BYTES: RefCell<VecDeque<u8>> = RefCell::default());

fn run(command: impl FnOnce(&[u8]) -> Result<(String, Vec<u8>), clutch::Error>) -> usize {
    let (report, file) =
        command(&Vec::from(BYTES.take())).unwrap_or_else(|error| (error.to_string(), Vec::new()));
    BYTES.set(report.bytes().chain(file).collect());
    report.len()
}

#[unsafe(no_mangle)]
extern "C" fn put(byte: u8) {
    BYTES.with_borrow_mut(|bytes| bytes.push_back(byte));
}

#[unsafe(no_mangle)]
extern "C" fn take() -> i32 {
    BYTES.with_borrow_mut(VecDeque::pop_front).map_or(-1, i32::from)
}

#[unsafe(no_mangle)]
extern "C" fn play() -> usize {
    run(|save| scenario::play(Some(save).filter(|save| !save.is_empty())))
}

#[unsafe(no_mangle)]
extern "C" fn siege() -> usize {
    run(|save| siege::play(Some(save).filter(|save| !save.is_empty())))
}

#[unsafe(no_mangle)]
extern "C" fn dungeon() -> usize {
    run(|tape| dungeon::play(Some(tape).filter(|tape| !tape.is_empty())))
}

#[unsafe(no_mangle)]
extern "C" fn host() -> usize {
    let mut wire = Vec::new();
    run(|_| Ok((joining::host(&mut wire)?, wire)))
}

#[unsafe(no_mangle)]
extern "C" fn follow() -> usize {
    run(|wire| Ok((joining::follow(wire)?, Vec::new())))
}
