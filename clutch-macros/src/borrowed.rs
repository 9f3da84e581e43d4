//! Type parameters that borrow from the world, as `P` does in `struct Timed<P: SystemParam>(P)`.
//!
//! A struct is fetched with each of its lifetimes replaced by that of the borrow. A type parameter
//! such as `P` has lifetimes hidden inside it, so it is replaced as a whole, by an associated type
//! that is the same type with new lifetimes. A wrong guess here can only be a compile error, since
//! the compiler checks each fetched value against the field that it fills.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Generics, Lifetime, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::tokens;

/// Which trait a borrowing type parameter has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    QueryData,
    SystemParam,
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::QueryData => "QueryData",
            Self::SystemParam => "SystemParam",
        }
    }

    /// Whether `bound` is this trait, or the library's subtrait of it.
    fn is(self, bound: &Bound) -> bool {
        let name = bound.name();
        name == self.name() || self == Self::QueryData && name == "ReadOnlyQueryData"
    }
}

/// The type parameters of one struct or function that borrow from the world.
pub(crate) struct Borrowed {
    params: Vec<Ident>,
    lifetimes: Vec<Ident>,
    /// Each bound of the generics, as a predicate of its own.
    bounds: Vec<Bound>,
    part: Part,
    krate: TokenStream,
}

/// `for<binder> subject: bound`.
struct Bound {
    binder: Vec<TokenStream>,
    subject: TokenStream,
    bound: TypeParamBound,
}

impl Bound {
    fn new(outer: Option<&syn::BoundLifetimes>, subject: &impl ToTokens, bound: &TypeParamBound) -> Self {
        let mut bound = bound.clone();
        let inner = if let TypeParamBound::Trait(bound) = &mut bound { bound.lifetimes.take() } else { None };
        let binder = outer.into_iter().chain(&inner).flat_map(|binder| &binder.lifetimes);
        Self { binder: binder.map(ToTokens::to_token_stream).collect(), subject: quote!(#subject), bound }
    }

    /// Whether it says something of the items that `param` yields, as `From<D::Item<'w>>` does.
    fn names_items_of(&self, param: &Ident, part: Part) -> bool {
        tokens::mentions(&self.bound, "Item") && (tokens::mentions(&self.bound, param) || part.is(self))
    }

    /// The last segment of the trait's path, or the lifetime.
    fn name(&self) -> String {
        match &self.bound {
            TypeParamBound::Trait(bound) => {
                bound.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
            }
            other => other.to_token_stream().to_string(),
        }
    }
}

fn bounds(generics: &Generics) -> Vec<Bound> {
    let mut all = Vec::new();
    for param in generics.type_params() {
        all.extend(param.bounds.iter().map(|bound| Bound::new(None, &param.ident, bound)));
    }
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let WherePredicate::Type(syn::PredicateType { lifetimes, bounded_ty, bounds, .. }) = predicate {
            all.extend(bounds.iter().map(|bound| Bound::new(lifetimes.as_ref(), bounded_ty, bound)));
        }
    }
    all
}

/// Whether `ty` is `param` itself, or a tuple that holds it.
fn holds_directly(ty: &Type, param: &Ident) -> bool {
    match ty {
        Type::Path(path) => path.qself.is_none() && path.path.is_ident(param),
        Type::Group(group) => holds_directly(&group.elem, param),
        Type::Paren(paren) => holds_directly(&paren.elem, param),
        Type::Tuple(tuple) => tuple.elems.iter().any(|ty| holds_directly(ty, param)),
        _ => false,
    }
}

impl Borrowed {
    /// Finds the type parameters that `types`, the fields or the arguments, use as parts.
    pub(crate) fn find(generics: &Generics, types: &[&Type], part: Part, krate: &TokenStream) -> Self {
        let bounds = bounds(generics);
        let borrows = |param: &&Ident| {
            let own = || bounds.iter().filter(|bound| *param == &bound.subject.to_string());
            // A bound that ties the parameter to `'static`, or to its own items, is about this very
            // type, and would not hold for its replacement.
            let is_tied = own().any(|bound| bound.name() == "'static" || bound.names_items_of(param, part));
            // A `ParamSet` fetches its members later, so it keeps their types as they are written.
            let is_fetched =
                types.iter().any(|ty| tokens::mentions(ty, param) && !tokens::mentions(ty, "ParamSet"));
            // A trait of the user's may tie it too, so a parameter that has only those is left as it is.
            let is_free = own().all(|bound| bound.name() == "Sized" || bound.name().starts_with('\''));
            let is_held = types.iter().any(|ty| holds_directly(ty, param));
            let is_part =
                if own().any(|bound| part.is(bound)) { is_held || is_fetched } else { is_held && is_free };
            is_part && !is_tied
        };
        Self {
            params: generics.type_params().map(|param| &param.ident).filter(borrows).cloned().collect(),
            lifetimes: generics.lifetimes().map(|param| param.lifetime.ident.clone()).collect(),
            bounds,
            part,
            krate: krate.clone(),
        }
    }

    pub(crate) fn contains(&self, param: &Ident) -> bool {
        self.params.contains(param)
    }

    fn path(&self) -> TokenStream {
        let (krate, name) = (&self.krate, quote::format_ident!("{}", self.part.name()));
        quote!(#krate::#name)
    }

    /// The type that replaces `param` during a borrow for `lifetime`.
    fn replacement(&self, param: &Ident, lifetime: &Lifetime) -> TokenStream {
        let path = self.path();
        match self.part {
            Part::QueryData => quote!(<#param as #path>::Field<#lifetime>),
            Part::SystemParam => quote!(<#param as #path>::Item<#lifetime>),
        }
    }

    /// The tokens, with every lifetime parameter and borrowing type parameter changed to `lifetime`.
    pub(crate) fn at(&self, lifetime: &Lifetime, tokens: &impl ToTokens) -> TokenStream {
        let lifetimes = Vec::from_iter(&self.lifetimes);
        let tokens = tokens::replace_lifetimes(tokens, &lifetimes, &lifetime.ident.to_string());
        self.params.iter().fold(tokens, |tokens, param| {
            tokens::replace_type(&tokens, param, &self.replacement(param, lifetime))
        })
    }

    /// What must hold so that the replacements meet the bounds of the generics, for every borrow.
    /// `lifetime` must be one that the generics do not use.
    pub(crate) fn predicates(&self, lifetime: &Lifetime) -> Vec<WherePredicate> {
        let (path, mut predicates) = (self.path(), Vec::new());
        for param in &self.params {
            predicates.push(parse_quote!(#param: #path));
        }
        for own @ Bound { binder, subject, bound } in &self.bounds {
            let predicate = quote!(#subject: #bound);
            let is_affected = self.params.iter().any(|param| tokens::mentions(&predicate, param));
            if is_affected && own.name() != self.part.name() && own.name() != "Sized" {
                let predicate = self.at(lifetime, &predicate);
                predicates.push(parse_quote!(for<#lifetime #(, #binder)*> #predicate));
            }
        }
        predicates
    }
}
