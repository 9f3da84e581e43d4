//! Searching and rewriting token streams, which also reaches into macro calls in types.

use std::fmt::Display;

use proc_macro2::{Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Lifetime;
use syn::ext::IdentExt;

/// Whether the tokens from any one on, within its group, satisfy `test`.
pub(crate) fn any(tokens: &impl ToTokens, test: &impl Fn(&[TokenTree]) -> bool) -> bool {
    let tokens = Vec::from_iter(tokens.to_token_stream());
    (0..tokens.len()).any(|at| match &tokens[at] {
        TokenTree::Group(group) => any(&group.stream(), test),
        _ => test(&tokens[at..]),
    })
}

/// Whether `word` is one of the identifiers or lifetimes in the tokens.
pub(crate) fn mentions(tokens: &impl ToTokens, word: impl Display) -> bool {
    let word = word.to_string();
    any(
        tokens,
        &|tokens| matches!(&tokens[0], TokenTree::Ident(ident) if ident.unraw() == word.trim_start_matches("r#")),
    )
}

/// A name for a generated item, which `source` does not use. Those names have no hygiene,
/// so one that the user's code also had would hide the user's.
pub(crate) fn unused(source: &impl ToTokens, name: impl Display) -> Ident {
    let mut name = format!("__{name}");
    while mentions(source, &name) {
        name.push('_');
    }
    Ident::new(&name, Span::call_site())
}

/// The same for a lifetime.
pub(crate) fn unused_lifetime(source: &impl ToTokens, name: &str) -> Lifetime {
    Lifetime { apostrophe: Span::call_site(), ident: unused(source, name) }
}

/// Replaces the type that is named by the one word `from`, such as `Self` or a type parameter.
pub(crate) fn replace_type(tokens: &impl ToTokens, from: &Ident, to: &TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens.to_token_stream());
    let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
    let replace = |(at, token): (usize, &TokenTree)| match (&tokens[..at], token, &tokens[at + 1..]) {
        (_, TokenTree::Group(group), _) => {
            let mut replaced = Group::new(group.delimiter(), replace_type(&group.stream(), from, to));
            replaced.set_span(group.span());
            replaced.into_token_stream()
        }
        ([.., a], ..) if is(a, '\'') => quote!(#token),
        ([.., a, b], ..) if is(a, ':') && is(b, ':') => quote!(#token),
        (_, TokenTree::Ident(ident), after) if ident == from => match after {
            [TokenTree::Punct(a), b, ..]
                if a.as_char() == ':' && a.spacing() == Spacing::Joint && is(b, ':') =>
            {
                quote!(<#to>)
            }
            _ => to.clone(),
        },
        _ => quote!(#token),
    };
    tokens.iter().enumerate().flat_map(replace).collect()
}

fn map(tokens: TokenStream, change: &mut impl FnMut(TokenTree) -> TokenTree) -> TokenStream {
    let map_one = |token| match token {
        TokenTree::Group(group) => {
            let mut mapped = Group::new(group.delimiter(), map(group.stream(), change));
            mapped.set_span(group.span());
            change(mapped.into())
        }
        other => change(other),
    };
    tokens.into_iter().map(map_one).collect()
}

/// Replaces each of the lifetimes `from` with the one named `to`.
pub(crate) fn replace_lifetimes(tokens: &impl ToTokens, from: &[&Ident], to: &str) -> TokenStream {
    let mut after_apostrophe = false;
    map(tokens.to_token_stream(), &mut |token| {
        let is_lifetime = std::mem::replace(
            &mut after_apostrophe,
            matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\''),
        );
        match token {
            TokenTree::Ident(ident) if is_lifetime && from.contains(&&ident) => {
                Ident::new(to, ident.span()).into()
            }
            other => other,
        }
    })
}

/// The tokens, which name `ty`, made to lie exactly where `ty` does. The compiler then reports a
/// type that lacks a trait once, however often the generated code names it.
pub(crate) fn over(ty: &impl ToTokens, tokens: TokenStream) -> TokenStream {
    let spans: Vec<_> = ty.to_token_stream().into_iter().map(|token| token.span()).collect();
    let mut tokens = Vec::from_iter(tokens);
    if let ([first, second, .., last], Some(&start), Some(&end)) =
        (&mut tokens[..], spans.first(), spans.last())
    {
        // A leading `::` is two tokens.
        if matches!(first, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint) {
            second.set_span(start);
        }
        first.set_span(start);
        last.set_span(end);
    }
    tokens.into_iter().collect()
}

/// A local variable that the user's code can neither see nor shadow.
pub(crate) fn local(name: impl Display) -> Ident {
    Ident::new(&format!("__clutch_{name}"), Span::mixed_site())
}
