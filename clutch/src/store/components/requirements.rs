//! Which components a bundle brings along, and whose value each of them gets.

use std::any::TypeId;

use crate::component::{Component, Requirement, TypeInfo};
use crate::map::Set;

/// A requirement is the closure that makes its value.
impl<C: Component, F: Fn() -> C + Sync> Requirement for F {
    fn ty(&self) -> &'static TypeInfo {
        C::INFO.erased()
    }
}

/// All that `bundle` requires at any depth and does not hold. Of the requirements for one type, the one
/// that is fewest steps away wins, and then the first listed.
///
/// # Panics
/// If a type requires itself.
#[track_caller]
pub(crate) fn required_by(bundle: &[&'static TypeInfo]) -> Vec<&'static dyn Requirement> {
    if bundle.iter().all(|ty| ty.requires.is_empty()) {
        return Vec::new();
    }
    if let Some(cycle) = find_cycle(bundle) {
        panic!(
            "components require each other in a cycle: {}; remove one of these requirements",
            cycle.join(" -> ")
        );
    }
    let (mut seen, mut required) = (Set::from_iter(bundle.iter().map(|ty| ty.id)), Vec::new());
    let mut types = bundle.to_vec();
    let mut next = 0;
    while let Some(ty) = types.get(next) {
        for &requirement in ty.requires.iter().filter(|requirement| seen.insert(requirement.ty().id)) {
            required.push(requirement);
            types.push(requirement.ty());
        }
        next += 1;
    }
    required
}

/// Searches depth first, with a stack of its own so that a long chain cannot overflow the thread's.
fn find_cycle(bundle: &[&'static TypeInfo]) -> Option<Vec<String>> {
    let mut cleared = Set::<TypeId>::default();
    for &start in bundle {
        let mut path = vec![(start, start.requires.iter())];
        while let Some((ty, rest)) = path.last_mut() {
            let Some(next) =
                rest.map(|requirement| requirement.ty()).find(|next| !cleared.contains(&next.id))
            else {
                cleared.insert(ty.id);
                path.pop();
                continue;
            };
            if let Some(at) = path.iter().position(|(ty, _)| ty.id == next.id) {
                let cycle = path[at..].iter().map(|&(ty, _)| ty).chain([next]);
                return Some(cycle.map(|ty| format!("`{}`", ty.ident)).collect());
            }
            path.push((next, next.requires.iter()));
        }
    }
    None
}
