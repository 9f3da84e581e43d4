//! `#[derive(States)]`: a resource whose values name stages.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput};

use crate::attr::Options;
use crate::data::{self, DataKind};

/// After a mistake it still implements the traits, so that uses of the type add no errors.
pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = Options::default();
    let valid =
        options.read(&input.attrs, "states", &["name", "tracked", "crate"]).and_then(|()| validate(input));
    let (krate, ident, resource) =
        (options.krate(), &input.ident, data::expand(input, DataKind::Resource, &options));
    let name = match &input.data {
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            let names = variants.clone().map(|variant| variant.unraw().to_string());
            quote!(match self { #(Self::#variants { .. } => #names),* })
        }
        _ => quote!(::core::unreachable!()),
    };
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let error = valid.err().map(syn::Error::into_compile_error);
    // A type with fields may well not be `Copy`. A bound that is quantified is not checked here.
    let where_clause = match error {
        Some(_) => {
            quote!(where for<'any> Self: #krate::Resource + ::core::marker::Copy + ::core::cmp::PartialEq + #krate::__private::Serialize + #krate::__private::DeserializeOwned)
        }
        None => quote!(#where_clause),
    };
    Ok(quote! {
        #resource
        #[automatically_derived]
        impl #impl_generics #krate::States for #ident #type_generics #where_clause {
            fn variant_name(self) -> &'static ::core::primitive::str {
                #name
            }
        }
        #error
    })
}

fn validate(input: &DeriveInput) -> syn::Result<()> {
    let Data::Enum(data) = &input.data else {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "`States` goes on an enum, with a variant for each state",
        ));
    };
    match data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        Some(variant) => Err(syn::Error::new_spanned(
            &variant.fields,
            "a state is only a name, and holds no data; remove the fields, and keep the data in a resource",
        )),
        None => Ok(()),
    }
}
