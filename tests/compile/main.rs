//! What compiles, and the message for what must not. `TRYBUILD=overwrite` rewrites the messages.

#[test]
#[cfg_attr(miri, ignore = "it runs the compiler")]
fn the_macros_take_what_is_valid_and_refuse_the_rest() {
    // A suite with no passing case is run with `cargo check`, and any other with `cargo build`.
    trybuild::TestCases::new().compile_fail("check/*.rs");
    let built = trybuild::TestCases::new();
    built.pass("pass/*.rs");
    built.compile_fail("build/*.rs");
}
