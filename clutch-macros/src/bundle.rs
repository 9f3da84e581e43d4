//! `#[derive(Bundle)]`: a struct that is written as the tuple of its fields is.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

use crate::fields::{Group, tuple};
use crate::{probe, tokens};

const NO_DROP: &str = "ABundleMustNotImplementDrop";

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let group = Group::parse(input, "bundle", "components")?;
    match input.generics.lifetimes().next() {
        Some(lifetime) => {
            Err(syn::Error::new_spanned(lifetime, "a struct of components cannot borrow; use owned fields"))
        }
        None => Ok(expand(&group)),
    }
}

fn expand(group: &Group) -> TokenStream {
    let (krate, ty, types) = (&group.krate, group.ty(), group.types());
    let field = quote!(#krate::__private::BundleField);
    let bounds = types.iter().map(|ty| parse_quote!(#ty: #field));
    let generics = group.generics(bounds.chain([parse_quote!(Self: ::core::marker::Send + 'static)]));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (members, [writer, bundle]) = (group.members(), ["writer", "values"].map(tokens::local));
    let (fields, declared) = group.field_types(&generics, &quote!());
    let as_fields = Vec::from_iter(types.iter().zip(&declared).map(|(source, ty)| {
        let ty = tokens::over(source, ty.clone());
        (source, quote!(<#ty as #field>))
    }));
    let parts = as_fields.iter().map(|(source, field)| tokens::over(source, quote!(#field::Part)));
    let parts = Vec::from_iter(parts);
    let puts = as_fields.iter().zip(&parts).zip(&members).map(|(((source, field), part), member)| {
        let as_part = tokens::over(source, quote!(#field::as_part));
        let put = tokens::over(source, quote!(<#part as #krate::Bundle>::put));
        quote!(unsafe { #put(#as_part(&raw const (*#bundle).#member), #writer) };)
    });
    let parts = tuple(&parts);
    // The compiler prints this name when the check below fails, so it has no prefix unless it must.
    let no_drop = match tokens::mentions(&group.input, NO_DROP) {
        true => tokens::unused(&group.input, NO_DROP),
        false => quote::format_ident!("{NO_DROP}"),
    };
    let check = (!group.is_generic()).then(|| {
        let check = probe::enforce(
            &quote!(#krate::__private::check_bundle(&<#ty as #krate::Bundle>::NODE)),
            group.input.ident.span(),
        );
        quote!(const _: () = #check;)
    });
    // SAFETY: `put` hands over each field in the order of `NODE`. No code of the user's runs in it: the first
    // pattern shows that these are all the type's own fields, and the second that it is no union. A raw pointer is
    // never coerced, so no `Deref` is called.
    // With `@`, a constant of the parameter's name is an error, not a pattern.
    quote! {
        const _: () = {
            #fields

            #[automatically_derived]
            unsafe impl #impl_generics #krate::Bundle for #ty #where_clause {
                const NODE: #krate::__private::Node = <#parts as #krate::Bundle>::NODE;

                #[inline(always)]
                unsafe fn put(#bundle @ _: *const Self, #writer: &mut #krate::__private::BundleWriter<'_>) {
                    unsafe { let Self { #(#members: _),* } = *#bundle; }
                    unsafe { let Self { #(#members: _,)* .. } = *#bundle; }
                    #(#puts)*
                }
            }
        };
        #check

        // The fields are moved out, so a `drop` of the struct would never run.
        const _: () = {
            trait #no_drop {}
            #[allow(drop_bounds)]
            impl<T: ::core::ops::Drop> #no_drop for T {}
            impl #impl_generics #no_drop for #ty #where_clause {}
        };
    }
}
