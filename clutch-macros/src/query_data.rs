//! `#[derive(QueryData)]`: a struct that is fetched as the tuple of its fields is.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields};

use crate::fields::{Group, tuple};
use crate::{probe, tokens};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    Group::parse(input, "query_data", "query items", 1).map(|group| expand(&group))
}

/// The fields' types may be private, so the impls name them only inside two generated structs.
fn expand(group: &Group<'_>) -> TokenStream {
    let (krate, vis, ty) = (&group.krate, &group.input.vis, group.ty());
    let private = quote!(#krate::__private);
    let generics = group.generics(group.static_bounds());
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (members, variables) = (group.members(), group.variables());
    // Only a generic struct has to name them in its interface, for want of generic consts.
    let (fields, types) = group.field_types(&if group.is_generic() { quote!(#vis) } else { quote!() });
    let (parts, pattern) = (tuple(&types), tuple(&variables));
    let (term, data) = (quote!(<#parts as #private::Term>), quote!(<#parts as #krate::QueryData>));
    let [fetch, source, at, rows] = ["fetch", "source", "at", "rows"].map(tokens::local);

    let (ident, item) = (&group.input.ident, group.at("__world", &ty));
    let twin_name = format_ident!("{}ReadOnly", group.input.ident);
    let (twin, twin_type) = read_only_twin(group, &twin_name);
    // Each conversion lies on its field's type, so that an error about a lifetime points there.
    let conversions = (group.types().into_iter().zip(&variables))
        .map(|(ty, variable)| tokens::over(&ty, quote!(::core::convert::From::from(#variable))));
    let (mode, check) = if group.is_generic() {
        (quote!(#data::Mode), None)
    } else {
        let (data, term) = (group.at("static", &data), group.at("static", &quote!(<#ty as #private::Term>)));
        let check = probe::enforce(&quote!(#private::check_query(&#term::NODE)), group.input.ident.span());
        (
            quote!(#private::Writes<{ <#data::Mode as #private::Mode>::WRITES }>),
            Some(quote!(const _: () = #check;)),
        )
    };
    quote! {
        const _: () = {
            #fields
            #twin
            #check

            // A field that is read only through the twin is not dead.
            #[allow(dead_code)]
            fn read_fields #impl_generics (#fetch: &#ty) #where_clause {
                let #ident { #(#members: #variables),* } = #fetch;
            }

            #[allow(missing_debug_implementations)]
            #vis struct __ClutchFetch #impl_generics (#term::Fetch, ::core::marker::PhantomData<fn() -> #ty>) #where_clause;

            #[automatically_derived]
            impl #impl_generics ::core::marker::Copy for __ClutchFetch #type_generics #where_clause {}

            #[automatically_derived]
            impl #impl_generics ::core::clone::Clone for __ClutchFetch #type_generics #where_clause {
                fn clone(&self) -> Self {
                    *self
                }
            }

            // These two are safe code that must hold for every lifetime, so the borrow checker refuses
            // a field that would outlive the borrow of the world, however its type is written.
            impl #impl_generics __ClutchFetch #type_generics #where_clause {
                #[inline(always)]
                fn item<'__world>(#pattern: #data::Item<'__world>) -> #item {
                    #ident { #(#members: #conversions),* }
                }

                #[inline(always)]
                fn twin<'__world>(#pattern: #data::ReadItem<'__world>) -> #twin_type {
                    #twin_name { #(#members: #variables),* }
                }
            }

            #[automatically_derived]
            unsafe impl #impl_generics #private::Term for #ty #where_clause {
                const NODE: #private::Node = #term::NODE;
                type Fetch = __ClutchFetch #type_generics;

                #[inline(always)]
                unsafe fn open(#source: &mut #private::Source<'_>) -> Self::Fetch {
                    __ClutchFetch(unsafe { #term::open(#source) }, ::core::marker::PhantomData)
                }

                #[inline(always)]
                unsafe fn matches(#fetch: &Self::Fetch, #at: #private::RowRef) -> ::core::primitive::bool {
                    unsafe { #term::matches(&#fetch.0, #at) }
                }
            }

            #[automatically_derived]
            unsafe impl #impl_generics #krate::QueryData for #ty #where_clause {
                type Item<'__world> = #item;
                type ReadItem<'__world> = <Self::Mode as #private::Mode>::Pick<#item, #twin_type>;
                type Mode = #mode;

                #[inline(always)]
                unsafe fn mark(#fetch: &Self::Fetch, #at: #private::RowRef) {
                    unsafe { #data::mark(&#fetch.0, #at) }
                }

                #[inline(always)]
                unsafe fn mark_all(#fetch: &Self::Fetch, #at: #private::RowRef, #rows: ::core::ops::Range<::core::primitive::usize>) {
                    unsafe { #data::mark_all(&#fetch.0, #at, #rows) }
                }

                #[inline(always)]
                unsafe fn item<'__world>(#fetch: &Self::Fetch, #at: #private::RowRef) -> Self::Item<'__world> {
                    <__ClutchFetch #type_generics>::item(unsafe { #data::item(&#fetch.0, #at) })
                }

                #[inline(always)]
                unsafe fn read<'__world>(#fetch: &Self::Fetch, #at: #private::RowRef) -> Self::ReadItem<'__world> {
                    <Self::Mode as #private::Mode>::pick::<#item, #twin_type>(
                        || unsafe { <Self as #krate::QueryData>::item(#fetch, #at) },
                        || <__ClutchFetch #type_generics>::twin(unsafe { #data::read(&#fetch.0, #at) }),
                    )
                }
            }
        };
    }
}

/// The struct again, with the read-only item of each field, and its type for the lifetime `'__world`.
fn read_only_twin(group: &Group<'_>, name: &syn::Ident) -> (TokenStream, TokenStream) {
    let (krate, vis) = (&group.krate, &group.input.vis);
    let mut generics = group.generics(group.static_bounds());
    // The items of a generic field may borrow even if the struct itself does not.
    if generics.lifetimes().next().is_none() && !group.fields.is_empty() {
        generics.params.insert(0, syn::parse_quote!('__world));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let lifetime = generics.lifetimes().next().map(|param| &param.lifetime);
    let fields = group.fields.iter().map(|syn::Field { vis, ident, colon_token, ty, .. }| {
        quote!(#vis #ident #colon_token <#ty as #krate::QueryData>::ReadItem<#lifetime>)
    });
    let body = match group.fields {
        Fields::Unnamed(_) => quote!((#(#fields),*) #where_clause;),
        _ => quote!(#where_clause { #(#fields),* }),
    };
    let definition = quote! {
        #[allow(dead_code, missing_docs, missing_debug_implementations, private_interfaces)]
        #vis struct #name #impl_generics #body
    };
    (definition, group.at("__world", &quote!(#name #type_generics)))
}
