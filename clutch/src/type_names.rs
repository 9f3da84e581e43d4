//! The compiler's names of types, cut down to what does not depend on where a type is defined.

/// Leaves out the module paths: `game::Pool<alloc::string::String>` becomes `Pool<String>`.
pub(crate) fn without_paths(name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let pieces = name.split_inclusive(|c| !in_path(c));
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

/// The generic arguments of the function that a closure of this name is in, such as `<u8, 4>`.
pub(crate) fn arguments_around(closure: &str) -> String {
    without_paths(split_arguments(closure.trim_end_matches("::{{closure}}")).1)
}

/// The type of the `impl` that such a function is in, as in `Pool<u8>::`, if that has generic arguments.
pub(crate) fn generic_owner(closure: &str) -> String {
    let function = split_arguments(closure.trim_end_matches("::{{closure}}")).0;
    let (path, arguments) = split_arguments(function.rsplit_once("::").map_or("", |(owner, _)| owner));
    let name = path.rsplit("::").next().unwrap_or(path);
    // With no name before them, the brackets are those of `<Type as Trait>` or `<impl Type>`.
    let is_generic = arguments.matches('<').count() > usize::from(name.is_empty());
    if is_generic { format!("{name}{}::", without_paths(arguments)) } else { String::new() }
}

/// Splits a path before the angle brackets that it ends in, if it does.
fn split_arguments(path: &str) -> (&str, &str) {
    // Read backwards, the arguments end where their brackets balance.
    let mut depth = 0;
    let start = path.char_indices().rev().find(|&(at, c)| {
        depth += i32::from(c == '>' && !path[..at].ends_with('-')) - i32::from(c == '<');
        depth == 0
    });
    path.split_at(start.filter(|&(_, c)| c == '<').map_or(path.len(), |(at, _)| at))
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

    #[test]
    fn an_owner_is_named_only_if_it_is_generic() {
        let cases = [
            ("game::Plugin::step::{{closure}}", ""),
            ("<game::Plugin as game::Build>::step::{{closure}}", ""),
            ("game::Plugin<_>::build::step::{{closure}}", ""),
            ("game::Plugin<a::B>::step<u8>::{{closure}}", "Plugin<B>::"),
            ("<game::Plugin<1> as game::Build>::step::{{closure}}", "<Plugin<1> as Build>::"),
        ];
        cases.into_iter().for_each(|(closure, owner)| assert_eq!(generic_owner(closure), owner));
    }
}
