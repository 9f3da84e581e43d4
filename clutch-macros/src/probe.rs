//! Code that asks the compiler which traits a type has, and checks that run in consts.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

use crate::tokens;

/// The `Abilities` of `ty`, whose definition is, or includes, `source`.
pub(crate) fn abilities(krate: &TokenStream, ty: &TokenStream, source: &impl ToTokens) -> TokenStream {
    let probe = tokens::over(source, quote!(#krate::__private::Probe::<#ty>));
    // serde can read a `&'static str` only from static input. Asking whether such a type is
    // `DeserializeOwned` is not answered with no, but with a compile error.
    let holds_static_reference = tokens::any(source, &|tokens| match tokens {
        [TokenTree::Punct(and), TokenTree::Punct(_), TokenTree::Ident(name), ..] => {
            and.as_char() == '&' && name == "static"
        }
        _ => false,
    });
    let deserialize = match holds_static_reference {
        true => quote!(<#probe as #krate::__private::Lacking<#ty>>::DESERIALIZE),
        false => quote!(#probe::DESERIALIZE),
    };
    let answers = [
        quote!(#probe::COPY),
        quote!(#probe::CLONE),
        quote!(#probe::SERIALIZE),
        deserialize,
        quote!(#probe::DEBUG),
    ];
    let answers = answers.map(|answer| tokens::over(source, answer));
    quote!({
        use #krate::__private::Lacking as _;
        #krate::__private::Abilities::new(#(#answers),*)
    })
}

/// What can be found out about the value of the system parameter `ty`, if it is a `Local`.
pub(crate) fn kept_info(krate: &TokenStream, ty: &TokenStream, source: &impl ToTokens) -> TokenStream {
    let param = quote!(<#ty as #krate::SystemParam>);
    let kept = tokens::over(source, quote!(#param::Kept));
    let abilities = abilities(krate, &kept, source);
    let probe = tokens::over(source, quote!(#krate::__private::Probe::<#kept>));
    let derives = [quote!(COMPONENT), quote!(RESOURCE), quote!(EVENT), quote!(INPUT)]
        .map(|derive| tokens::over(source, quote!(#probe::#derive)));
    quote!(const {
        use #krate::__private::Underived as _;
        &#krate::__private::Info::local(#abilities).folded_like(&[#(#derives),*])
    })
}

/// A const expression that fails, pointing at `span`, if `verdict` is a refusal.
pub(crate) fn enforce(verdict: &TokenStream, span: Span) -> TokenStream {
    let refusal = tokens::local("refusal");
    let panic = quote_spanned!(span=> ::core::panic!("{}", #refusal));
    quote!(if let ::core::option::Option::Some(#refusal) = #verdict.refusal() { #panic })
}
