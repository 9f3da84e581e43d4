//! Reads the names that [`std::any::type_name`] gives.

/// Gives the name of a type.
pub(crate) type TypeName = fn() -> &'static str;

/// Types that serialize exactly as the value inside them does, with its place among their arguments.
/// An `Option` does so under `#[serde(flatten)]`.
const WRAPPERS: [(&str, usize); 7] = [
    ("alloc::boxed::", 0),
    ("alloc::sync::", 0),
    ("alloc::borrow::", 0),
    ("core::option::", 0),
    ("std::sync::", 0),
    ("triomphe::", 0),
    ("lock_api::", 1),
];

/// Whether `name` starts with the path of `module`. Most names fail at their first byte, with no call.
#[inline]
pub(super) fn is_under(module: &str, name: &str) -> bool {
    module.bytes().next() == name.bytes().next() && name.starts_with(module)
}

/// The path of what an iterator reads from, under any references and adapters.
pub(super) fn source(name: &str) -> Option<&str> {
    name.split('<').map(|path| path.trim_start_matches('&')).find(|path| !path.starts_with("core::iter::"))
}

/// The name of the type under any references, boxes and locks.
#[inline]
pub(super) fn unwrapped(mut name: &str) -> &str {
    loop {
        name = name.strip_prefix("&mut ").unwrap_or(name);
        let wrapper = || WRAPPERS.iter().find(|(home, _)| is_under(home, name));
        match name.strip_prefix('&').or_else(|| from_argument(name, wrapper()?.1)) {
            Some(inner) => name = inner,
            None => return name,
        }
    }
}

/// The rest of a name, from one of its type arguments on. The earlier ones must not be generic.
fn from_argument(name: &str, place: usize) -> Option<&str> {
    let arguments = name.split_once('<')?.1.trim_start_matches("'_, ");
    arguments.splitn(place + 1, ", ").nth(place)
}

#[cfg(test)]
mod tests {
    use std::any::type_name;
    use std::borrow::Cow;
    use std::sync::{Arc, Mutex, RwLock};

    use super::*;

    #[test]
    fn every_wrapper_is_seen_through() {
        type Inner = Vec<(u8, u8)>;
        for name in [
            type_name::<&&mut Inner>(),
            type_name::<Option<Box<Arc<Inner>>>>(),
            type_name::<Cow<'static, Inner>>(),
            type_name::<Mutex<RwLock<Inner>>>(),
            type_name::<triomphe::Arc<parking_lot::Mutex<Inner>>>(),
        ] {
            assert!(unwrapped(name).starts_with(type_name::<Inner>()), "{name}");
        }
    }
}
