//! The compiler's names of types, cut down to what does not depend on where a type is defined.

/// Leaves out the module paths: `game::Pool<alloc::string::String>` becomes `Pool<String>`.
pub(crate) fn without_paths(name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let pieces = name.split_inclusive(|c| !in_path(c));
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

/// The generic arguments of the function that a closure of this name is in, such as `<u8, 4>`.
pub(crate) fn arguments_around(closure: &str) -> String {
    let function = closure.trim_end_matches("::{{closure}}");
    // Read backwards, the arguments end where their brackets balance.
    let mut depth = 0;
    let start = function.char_indices().rev().find(|&(at, c)| {
        depth += i32::from(c == '>' && !function[..at].ends_with('-')) - i32::from(c == '<');
        depth == 0
    });
    start.filter(|&(_, c)| c == '<').map_or(String::new(), |(at, _)| without_paths(&function[at..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_arguments_of_the_innermost_function_are_kept() {
        let cases = [
            ("game::step::{{closure}}", ""),
            ("<game::Plugin as game::Build>::build::step::{{closure}}", ""),
            ("game::step<game::main::{{closure}}::Mana, 4>::{{closure}}", "<Mana, 4>"),
            ("a::B<u8>::step<c::D<[e::F; 2]>, fn(u8) -> g::H>::{{closure}}", "<D<[F; 2]>, fn(u8) -> H>"),
        ];
        cases.into_iter().for_each(|(closure, arguments)| assert_eq!(arguments_around(closure), arguments));
    }
}
