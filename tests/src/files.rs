//! The framing of saves, tapes and inputs, written from `docs/formats.md`, so that tests and fuzzers
//! can make files whose checksums are right and whose contents are wrong.

use twox_hash::XxHash3_64;

const SAVE_HEAD: usize = 13 + 5 + 9;

/// The header of a tape.
pub const TAPE_HEADER: &[u8] = b"clutch tape\0\x02\0\0\0";

/// Wraps a body as a save of `version`.
pub fn seal_save(version: u32, body: &[u8]) -> Vec<u8> {
    let head = [
        &b"\x84\x6bclutch save\x1a"[..],
        &version.to_be_bytes(),
        b"\x5b",
        &(body.len() as u64).to_be_bytes(),
    ];
    let file = [&head.concat(), body].concat();
    [&file[..], b"\x1b", &XxHash3_64::oneshot(&file).to_be_bytes()].concat()
}

/// The body of a well-formed save.
pub fn save_body(save: &[u8]) -> &[u8] {
    &save[SAVE_HEAD..save.len() - 9]
}

/// One record of a tape.
pub fn tape_record(kind: u8, payload: &[u8]) -> Vec<u8> {
    let head = [&[kind][..], &(payload.len() as u64).to_le_bytes()].concat();
    let check = (XxHash3_64::oneshot(&head) as u32).to_le_bytes();
    [&head[..], &check, payload, &XxHash3_64::oneshot(payload).to_le_bytes()].concat()
}

/// The kind and the payload of each record of a well-formed tape.
pub fn tape_records(tape: &[u8]) -> Vec<(u8, &[u8])> {
    let (mut rest, mut records) = (&tape[TAPE_HEADER.len()..], Vec::new());
    while let Some((head, after)) = rest.split_first_chunk::<13>() {
        let len = u64::from_le_bytes(head[1..9].try_into().expect("eight bytes")) as usize;
        records.push((head[0], &after[..len]));
        rest = &after[len + 8..];
    }
    records
}

/// A tape of these records.
pub fn tape_of<'a>(records: impl IntoIterator<Item = (u8, &'a [u8])>) -> Vec<u8> {
    tape_of_version(2, records)
}

/// The same, of any version.
pub fn tape_of_version<'a>(version: u32, records: impl IntoIterator<Item = (u8, &'a [u8])>) -> Vec<u8> {
    let records = records.into_iter().flat_map(|(kind, payload)| tape_record(kind, payload));
    TAPE_HEADER[..12].iter().copied().chain(version.to_le_bytes()).chain(records).collect()
}

/// A number of variable length.
pub fn number_bytes(number: u64) -> Vec<u8> {
    match number {
        0..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], number_bytes(number >> 7)].concat(),
    }
}

/// Wraps a body as an encoded input.
pub fn seal_input(body: &[u8]) -> Vec<u8> {
    let input = [&[1], &number_bytes(body.len() as u64)[..], body].concat();
    [&input[..], &(XxHash3_64::oneshot(&input) as u32).to_le_bytes()].concat()
}

/// The body of a well-formed encoded input.
pub fn input_body(input: &[u8]) -> &[u8] {
    let length_bytes = input[1..].iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    &input[1 + length_bytes..input.len() - 4]
}

/// Bytes after their length.
pub fn sized(bytes: &[u8]) -> Vec<u8> {
    [&number_bytes(bytes.len() as u64), bytes].concat()
}

/// An encoded input in which session 0 sends one command of the type `name`. `names` are those that its
/// shape refers to.
pub fn input_with_value(name: &str, names: &[&str], shape: &[u8], value: &[u8]) -> Vec<u8> {
    let texts = Vec::from_iter(names.iter().flat_map(|name| sized(name.as_bytes())));
    let shape = sized(&[&number_bytes(names.len() as u64), &texts, shape].concat());
    seal_input(&[&[0, 0], &sized(name.as_bytes())[..], &shape, &[1, 1, 0, 0, 0], &sized(value)].concat())
}

/// The first bytes of shapes.
#[allow(missing_docs)]
pub mod shape {
    pub const ABSENT: u8 = 0;
    pub const UNIT: u8 = 1;
    pub const BOOL: u8 = 2;
    pub const U8: u8 = 3;
    pub const U32: u8 = 5;
    pub const CHAR: u8 = 15;
    pub const STR: u8 = 16;
    pub const SOME: u8 = 19;
    pub const SEQ: u8 = 20;
    pub const ENUM: u8 = 22;
    pub const TUPLE: u8 = 23;
    pub const STRUCT: u8 = 24;
    pub const CHOICE: u8 = 25;
    pub const CBOR: u8 = 26;
    /// The flag that says that the number of a name follows.
    pub const NAMED: u8 = 0x40;
}
