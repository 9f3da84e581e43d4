//! Which collections have an order that counts.

/// Whether a collection or iterator of this type goes in hash order. serde does not tell a set
/// from a sequence, so the type's name is the only witness.
#[inline]
pub(super) fn is_hashed(type_name: &str) -> bool {
    if type_name.starts_with("&alloc::") || type_name.starts_with("&[") {
        return false;
    }
    let is_adapter = |path: &&str| path.starts_with("core::iter::");
    let path = type_name.split('<').map(|path| path.trim_start_matches('&')).find(|path| !is_adapter(path));
    path.is_some_and(|path| {
        ["HashMap", "HashSet"].iter().any(|name| path.ends_with(name))
            || ["std::collections::hash::", "hashbrown::"].iter().any(|home| path.starts_with(home))
    })
}
