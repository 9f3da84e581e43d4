//! `#[derive(QueryData)]`: a struct that is fetched as the tuple of its fields is.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Fields, Generics, Lifetime, ext::IdentExt};

use crate::borrowed::Part;
use crate::fields::{Group, tuple};
use crate::{probe, tokens};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    Group::parse(input, "query_data", "query items").map(|group| expand(&group))
}

/// The fields' types may be private, so the impls name them only inside two generated structs.
fn expand(group: &Group) -> TokenStream {
    let (krate, vis, ty) = (&group.krate, &group.input.vis, group.ty());
    let private = quote!(#krate::__private);
    let (borrowed, world) = (group.borrowed(Part::QueryData), tokens::unused_lifetime(&group.input, "world"));
    let generics = group.fetched_generics(&borrowed);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (members, variables) = (group.members(), group.variables());
    // Only a generic struct has to name them in its interface, for want of generic consts.
    let (fields, types) =
        group.field_types(&generics, &if group.is_generic() { quote!(#vis) } else { quote!() });
    let parts = Vec::from_iter(types.iter().map(|ty| quote!(<#ty as #private::QueryField>::Part)));
    let (parts, pattern) = (tuple(&parts), tuple(&variables));
    let (term, data) = (quote!(<#parts as #private::Term>), quote!(<#parts as #krate::QueryData>));
    let [fetch, source, at, rows] = ["fetch", "source", "at", "rows"].map(tokens::local);

    let (ident, item) = (&group.input.ident, borrowed.at(&world, &ty));
    let fetch_name = tokens::unused(&group.input, "ClutchFetch");
    let twin_name = tokens::unused(&group.input, format_args!("{}ReadOnly", ident.unraw()));
    let (twin, twin_type) = read_only_twin(group, &twin_name, &types, generics.clone(), &world);
    // Each conversion lies on its field's type, so that an error about a lifetime points there.
    let conversions =
        group.types().into_iter().zip(&types).zip(&variables).map(|((source, ty), variable)| {
            let convert = if group.is_generic() {
                let field = borrowed.at(&world, ty);
                quote!(#private::Filler::<#world, #ty, #field>::fill)
            } else {
                quote!(<#ty as #private::FillField<'_, _>>::fill)
            };
            let convert = tokens::over(&source, convert);
            tokens::over(&source, quote!(#convert(#variable)))
        });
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

            #vis struct #fetch_name #impl_generics (#term::Fetch, ::core::marker::PhantomData<fn() -> #ty>) #where_clause;

            #[automatically_derived]
            impl #impl_generics ::core::marker::Copy for #fetch_name #type_generics #where_clause {}

            #[automatically_derived]
            impl #impl_generics ::core::clone::Clone for #fetch_name #type_generics #where_clause {
                fn clone(&self) -> Self {
                    *self
                }
            }

            // These two are safe code that must hold for every lifetime, so the borrow checker refuses
            // a field that would outlive the borrow of the world, however its type is written.
            impl #impl_generics #fetch_name #type_generics #where_clause {
                #[inline]
                fn item<#world>(#pattern: #data::Item<#world>) -> #item {
                    use #private::Unconverted as _;
                    #ident { #(#members: #conversions),* }
                }

                #[inline]
                fn twin<#world>(#pattern: #data::ReadItem<#world>) -> #twin_type {
                    #twin_name { #(#members: #variables),* }
                }
            }

            #[automatically_derived]
            unsafe impl #impl_generics #private::Term for #ty #where_clause {
                const NODE: #private::Node = #term::NODE;
                type Fetch = #fetch_name #type_generics;

                #[inline]
                unsafe fn open(#source: &mut #private::Source<'_>) -> Self::Fetch {
                    #fetch_name(unsafe { #term::open(#source) }, ::core::marker::PhantomData)
                }

                #[inline]
                unsafe fn matches(#fetch: &Self::Fetch, #at: #private::RowRef) -> ::core::primitive::bool {
                    unsafe { #term::matches(&#fetch.0, #at) }
                }
            }

            #[automatically_derived]
            unsafe impl #impl_generics #krate::QueryData for #ty #where_clause {
                type Item<#world> = #item;
                type ReadItem<#world> = <Self::Mode as #private::Mode>::Pick<#item, #twin_type>;
                type Mode = #mode;
                type Field<#world> = #item;

                #[inline]
                fn into_field<#world>(#fetch: Self::Item<#world>) -> Self::Field<#world> {
                    // Naming each field keeps one that is read only through the twin from counting as dead.
                    #(let _ = #fetch.#members;)*
                    #fetch
                }

                #[inline]
                unsafe fn mark(#fetch: &Self::Fetch, #at: #private::RowRef) {
                    unsafe { #data::mark(&#fetch.0, #at) }
                }

                #[inline]
                unsafe fn mark_all(#fetch: &Self::Fetch, #at: #private::RowRef, #rows: ::core::ops::Range<::core::primitive::usize>) {
                    unsafe { #data::mark_all(&#fetch.0, #at, #rows) }
                }

                #[inline]
                unsafe fn item<#world>(#fetch: &Self::Fetch, #at: #private::RowRef) -> Self::Item<#world> {
                    <#fetch_name #type_generics>::item(unsafe { #data::item(&#fetch.0, #at) })
                }

                #[inline]
                unsafe fn read<#world>(#fetch: &Self::Fetch, #at: #private::RowRef) -> Self::ReadItem<#world> {
                    <Self::Mode as #private::Mode>::pick::<#item, #twin_type>(
                        || unsafe { <Self as #krate::QueryData>::item(#fetch, #at) },
                        || <#fetch_name #type_generics>::twin(unsafe { #data::read(&#fetch.0, #at) }),
                    )
                }
            }
        };
    }
}

/// The struct again, with the read-only item of each field, and its type for the lifetime `world`.
fn read_only_twin(
    group: &Group,
    name: &syn::Ident,
    types: &[TokenStream],
    mut generics: Generics,
    world: &Lifetime,
) -> (TokenStream, TokenStream) {
    let (krate, vis) = (&group.krate, &group.input.vis);
    // The items of a generic field may borrow even if the struct itself does not.
    if generics.lifetimes().next().is_none() && !group.fields.is_empty() {
        generics.params.insert(0, syn::parse_quote!(#world));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let lifetime = generics.lifetimes().next().map(|param| &param.lifetime);
    let fields = group.fields.iter().zip(types).map(|(syn::Field { vis, ident, colon_token, .. }, ty)| {
        quote!(#vis #ident #colon_token <<#ty as #krate::__private::QueryField>::Part as #krate::QueryData>::ReadItem<#lifetime>)
    });
    let body = match &group.fields {
        Fields::Unnamed(_) => quote!((#(#fields),*) #where_clause;),
        _ => quote!(#where_clause { #(#fields),* }),
    };
    let definition = quote! {
        #[allow(private_interfaces)]
        #vis struct #name #impl_generics #body
    };
    (definition, group.at(&world.ident.to_string(), &quote!(#name #type_generics)))
}
