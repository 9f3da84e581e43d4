//! Searching and rewriting token streams, which also reaches into macro calls in types.

use proc_macro2::{Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// Whether the tokens from any one on, within its group, satisfy `test`.
pub(crate) fn any(tokens: &impl ToTokens, test: &impl Fn(&[TokenTree]) -> bool) -> bool {
    let tokens = Vec::from_iter(tokens.to_token_stream());
    (0..tokens.len()).any(|at| match &tokens[at] {
        TokenTree::Group(group) => any(&group.stream(), test),
        _ => test(&tokens[at..]),
    })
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
pub(crate) fn local(name: impl std::fmt::Display) -> Ident {
    Ident::new(&format!("__clutch_{name}"), Span::mixed_site())
}
