//! `#[derive(Stage)]` and `SystemSet`: types whose values are only names.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, parse_quote};

use crate::attr::Options;
use crate::tokens;

pub(crate) fn stage(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = Options::default();
    let valid = options
        .read(&input.attrs, "stage", &["before", "after", "name", "crate"])
        .and_then(|()| options.exclusive(["before", "after"], "a stage is attached in one place"));
    let (krate, name) = (options.krate(), name(input, &options));
    let attachment = options.anchor.as_ref().map(|anchor| {
        let side = if options.has("before") { quote!(Before) } else { quote!(After) };
        quote!(.attached(#krate::__private::Side::#side, || #krate::__private::StageLabel::owned(#anchor)))
    });
    let method = quote! {
        fn stage_label(&self) -> #krate::__private::StageLabel<'_> {
            #krate::__private::StageLabel::of::<Self>(#name) #attachment
        }
    };
    Ok(implement(input, "stage", &quote!(#krate::Stage), &method, valid))
}

pub(crate) fn set(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = Options::default();
    let valid = options.read(&input.attrs, "system_set", &["crate"]);
    let (krate, name) = (options.krate(), name(input, &options));
    let method = quote! {
        fn set_label(&self) -> #krate::__private::Label {
            #krate::__private::Label::of::<Self>(#name)
        }
    };
    Ok(implement(input, "set", &quote!(#krate::SystemSet), &method, valid))
}

/// A field may only be a marker, which has no size. The size of a generic field is not known here.
fn check_fields(input: &DeriveInput, noun: &str) -> TokenStream {
    let message = format!("a {noun} is only a name, and holds no data; remove the fields");
    let fields: Vec<_> = match &input.data {
        _ if !input.generics.params.is_empty() => Vec::new(),
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    };
    let this = Ident::new("Self", Span::call_site());
    let checks = fields.into_iter().map(|field| {
        let ty = tokens::replace_type(&field.ty, &this, &input.ident.to_token_stream());
        quote_spanned!(field.ty.span()=> const _: () = ::core::assert!(::core::mem::size_of::<#ty>() == 0, #message);)
    });
    checks.collect()
}

/// An expression that gives the name of `self`.
fn name(input: &DeriveInput, options: &Options) -> TokenStream {
    let name = options.name_or(&input.ident);
    let Data::Enum(data) = &input.data else { return quote!(#name) };
    let variants = data.variants.iter().map(|variant| &variant.ident);
    let names = variants.clone().map(|variant| format!("{name}::{}", variant.unraw()));
    quote!(match *self { #(Self::#variants { .. } => #names),* })
}

/// After a mistake it still implements the trait, so that uses of the type add no errors.
fn implement(
    input: &DeriveInput,
    noun: &str,
    path: &TokenStream,
    method: &TokenStream,
    valid: syn::Result<()>,
) -> TokenStream {
    let mut generics = input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (ident, checks) = (&input.ident, check_fields(input, noun));
    let error = valid.err().map(syn::Error::into_compile_error);
    quote! {
        #[automatically_derived]
        impl #impl_generics #path for #ident #type_generics #where_clause {
            #method
        }
        #checks
        #error
    }
}
