//! `#[derive(SystemParam)]`: a struct whose fields are fetched one after another.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::fields::Group;
use crate::{probe, tokens};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    Group::parse(input, "system_param", "system parameters", 1).map(|group| expand(&group))
}

fn expand(group: &Group<'_>) -> TokenStream {
    let (krate, ident, ty) = (&group.krate, &group.input.ident, group.ty());
    let generics = group.generics(group.static_bounds());
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (item, members, params) = (group.at("__w", &ty), group.members(), tokens::local("params"));
    let (fields, types) = group.field_types(&quote!());
    let accesses =
        types.iter().zip(group.types()).map(|(ty, source)| probe::param_access(krate, ty, &source));
    let types = types.iter().map(|ty| group.at("__w", ty));
    quote! {
        const _: () = {
            #fields

            #[automatically_derived]
            unsafe impl #impl_generics #krate::SystemParam for #ty #where_clause {
                type Item<'__w> = #item;
                type Kept = ();
                const ACCESS: #krate::__private::Access = #krate::__private::Access::Group(&[#(#accesses),*]);

                #[inline]
                unsafe fn fetch<'__w>(#params: &mut #krate::__private::Params<'__w>) -> Self::Item<'__w> {
                    #ident { #(#members: unsafe { <#types as #krate::SystemParam>::fetch(#params) }),* }
                }
            }
        };
    }
}
