//! `#[derive(Bundle)]`: a struct that is written as the tuple of its fields is.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

use crate::fields::{Group, tuple};
use crate::{probe, tokens};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    Group::parse(input, "bundle", "components", 0).map(|group| expand(&group))
}

fn expand(group: &Group<'_>) -> TokenStream {
    let (krate, ty, types) = (&group.krate, group.ty(), group.types());
    let bounds = types.iter().map(|ty| parse_quote!(#ty: #krate::Bundle));
    let generics = group.generics(bounds.chain([parse_quote!(Self: ::core::marker::Send + 'static)]));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (members, variables, writer) = (group.members(), group.variables(), tokens::local("writer"));
    let (parts, values) = (tuple(&types), tuple(&variables));
    let captured = generics
        .type_params()
        .map(|param| &param.ident)
        .chain(generics.const_params().map(|param| &param.ident));
    let check = (!group.is_generic()).then(|| {
        let check = probe::enforce(
            &quote!(#krate::__private::check_bundle(&<#ty as #krate::Bundle>::NODE)),
            group.input.ident.span(),
        );
        quote!(const _: () = #check;)
    });
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::Bundle for #ty #where_clause {
            const NODE: #krate::__private::Node = <#parts as #krate::Bundle>::NODE;

            #[inline(always)]
            unsafe fn put(self, #writer: &mut #krate::__private::BundleWriter<'_>) -> impl ::core::marker::Sized + use<#(#captured),*> {
                let Self { #(#members: #variables),* } = self;
                unsafe { <#parts as #krate::Bundle>::put(#values, #writer) }
            }
        }
        #check

        // A struct of `Copy` fields could, and its `drop` would run while the row is half written.
        const _: () = {
            trait ABundleMustNotImplementDrop {}
            #[allow(drop_bounds)]
            impl<T: ::core::ops::Drop> ABundleMustNotImplementDrop for T {}
            impl #impl_generics ABundleMustNotImplementDrop for #ty #where_clause {}
        };
    }
}
