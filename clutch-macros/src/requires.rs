//! `#[component(requires(..))]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::attr::Options;
use crate::tokens;

/// The call that adds the requirements to the `Info` of the type `name`, and the items that check them.
///
/// The checks of a generic type cannot be items, so they go in the call, and run under `cargo build`.
pub(crate) fn expand(options: &Options, name: &str, generic: bool) -> (TokenStream, TokenStream) {
    let (krate, mut items, mut closures) = (options.krate(), TokenStream::new(), Vec::new());
    for (ty, value) in &options.requires {
        let mut inline = TokenStream::new();
        if options.has("transient") {
            let message = format!(
                "`{name}` is transient, so it cannot require `{}`, which is simulation state: a peer that draws \
                 would differ from one that does not. Turn the requirement round, or mark both `transient`",
                ty.to_token_stream().to_string().replace(' ', ""),
            );
            let panic = quote_spanned!(ty.span()=> ::core::panic!("{}", #message));
            let check = quote!(if !<#ty as #krate::Component>::INFO.is_transient() { #panic });
            match generic {
                true => inline = quote!(let () = const { #check };),
                false => items.extend(quote!(const _: () = #check;)),
            }
        }
        let default = || tokens::over(ty, quote!(#krate::__private::required_default::<#ty>()));
        let value = value.as_ref().map_or_else(default, ToTokens::to_token_stream);
        let requirement = tokens::over(ty, quote!(#krate::__private::requirement::<#ty, _>));
        closures.push(quote!(&#requirement(|| { #inline #value })));
    }
    let call = (!closures.is_empty()).then(|| quote!(.requires(const { &[#(#closures),*] })));
    (call.into_token_stream(), items)
}
