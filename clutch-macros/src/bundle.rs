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
    let (members, [writer, values]) = (group.members(), ["writer", "values"].map(tokens::local));
    let (fields, declared) = group.field_types(&generics, &quote!());
    let as_fields = Vec::from_iter(types.iter().zip(&declared).map(|(source, ty)| {
        let ty = tokens::over(source, ty.clone());
        (source, quote!(<#ty as #field>))
    }));
    let parts = as_fields.iter().map(|(source, field)| tokens::over(source, quote!(#field::Part)));
    let parts = tuple(&Vec::from_iter(parts));
    let taken = as_fields.iter().enumerate().map(|(index, (source, field))| {
        let (into_part, index) = (tokens::over(source, quote!(#field::into_part)), syn::Index::from(index));
        tokens::over(source, quote!(#into_part(#values.#index)))
    });
    let taken = tuple(&Vec::from_iter(taken));
    // The compiler prints this name when the check below fails, so it has no prefix unless it must.
    let no_drop = match tokens::mentions(&group.input, NO_DROP) {
        true => tokens::unused(&group.input, NO_DROP),
        false => quote::format_ident!("{NO_DROP}"),
    };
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
    // SAFETY: `NODE` and `put` are those of one tuple. No code of the user's runs in `put`: the first
    // pattern shows that no field is left to be dropped, and a tuple in a variable is never coerced, so
    // no `Deref` is called. With `@`, a constant of the variable's name is an error, not a pattern.
    quote! {
        const _: () = {
            #fields

            #[automatically_derived]
            unsafe impl #impl_generics #krate::Bundle for #ty #where_clause {
                const NODE: #krate::__private::Node = <#parts as #krate::Bundle>::NODE;

                #[inline(always)]
                unsafe fn put(self, #writer: &mut #krate::__private::BundleWriter<'_>) -> impl ::core::marker::Sized + use<#(#captured),*> {
                    let Self { #(#members: _),* } = self;
                    let #values @ _ = (#(self.#members,)*);
                    let #values: (#(#declared,)*) = #values;
                    unsafe { <#parts as #krate::Bundle>::put(#taken, #writer) }
                }
            }
        };
        #check

        // A struct of `Copy` fields could, and its `drop` would run while the row is half written.
        const _: () = {
            trait #no_drop {}
            #[allow(drop_bounds)]
            impl<T: ::core::ops::Drop> #no_drop for T {}
            impl #impl_generics #no_drop for #ty #where_clause {}
        };
    }
}
