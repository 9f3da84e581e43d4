#![forbid(unsafe_code)]
#![allow(non_upper_case_globals)]
use clutch::prelude::*;

#[derive(Component, PartialEq)]
struct Label;

// As a pattern, it would leave the field to be dropped while the row is half written.
const __clutch_values: (Label,) = (Label,);

#[derive(Bundle)]
struct Kit(Label);

fn main() {}
