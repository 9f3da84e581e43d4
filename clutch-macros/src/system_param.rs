//! `#[derive(SystemParam)]`: a struct whose fields are fetched one after another.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::borrowed::Part;
use crate::fields::Group;
use crate::{probe, tokens};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    Group::parse(input, "system_param", "system parameters").map(|group| expand(&group))
}

fn expand(group: &Group) -> TokenStream {
    let (krate, ident, ty) = (&group.krate, &group.input.ident, group.ty());
    let (borrowed, world) = (group.borrowed(Part::SystemParam), tokens::unused_lifetime(&group.input, "w"));
    let generics = group.fetched_generics(&borrowed);
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (item, members, params) = (borrowed.at(&world, &ty), group.members(), tokens::local("params"));
    let (fields, types) = group.field_types(&generics, &quote!());
    let field = quote!(#krate::__private::ParamField);
    let accesses = types.iter().zip(group.types()).map(|(ty, source)| {
        let part = quote!(<#ty as #field>::Part);
        let kept = probe::kept_info(krate, &part, &source);
        quote!(<#part as #krate::SystemParam>::ACCESS.probed(#kept))
    });
    // The fields are fetched as those of `Item`, which differ from those of `Self` only in lifetimes.
    let values = types.iter().map(|ty| borrowed.at(&world, ty)).map(|ty| {
        quote!(<#ty as #field>::fill(unsafe { <<#ty as #field>::Part as #krate::SystemParam>::fetch(#params) }))
    });
    quote! {
        const _: () = {
            #fields

            #[automatically_derived]
            unsafe impl #impl_generics #krate::SystemParam for #ty #where_clause {
                type Item<#world> = #item;
                type Kept = ();
                const ACCESS: #krate::__private::Access = #krate::__private::Access::Group(&[#(#accesses),*]);

                #[inline]
                unsafe fn fetch<#world>(#params: &mut #krate::__private::Params<#world>) -> Self::Item<#world> {
                    #ident { #(#members: #values),* }
                }
            }
        };
    }
}
