//! `#[derive(Stage)]`: a type whose values name stages.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, parse_quote};

use crate::attr::Options;
use crate::tokens;

/// After a mistake it still implements the trait, so that uses of the type add no errors.
pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = Options::default();
    let valid = options
        .read(&input.attrs, "stage", &["before", "after", "name", "crate"])
        .and_then(|()| options.exclusive(["before", "after"], "a stage is attached in one place"));
    let mut output = expand(input, &options);
    output.extend(check_fields(input));
    output.extend(valid.err().map(syn::Error::into_compile_error));
    Ok(output)
}

const HOLDS_DATA: &str = "a stage is only a name, and holds no data; remove the fields";

/// A field may only be a marker, which has no size. The size of a generic field is not known here.
fn check_fields(input: &DeriveInput) -> TokenStream {
    let fields: Vec<_> = match &input.data {
        _ if !input.generics.params.is_empty() => Vec::new(),
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    };
    let this = Ident::new("Self", Span::call_site());
    let checks = fields.into_iter().map(|field| {
        let ty = tokens::replace_type(&field.ty, &this, &input.ident.to_token_stream());
        quote_spanned!(field.ty.span()=> const _: () = ::core::assert!(::core::mem::size_of::<#ty>() == 0, #HOLDS_DATA);)
    });
    checks.collect()
}

fn expand(input: &DeriveInput, options: &Options) -> TokenStream {
    let (krate, ident, name) = (options.krate(), &input.ident, options.name_or(&input.ident));
    let mut generics = input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let name = match &input.data {
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            let names = variants.clone().map(|variant| format!("{name}::{}", variant.unraw()));
            quote!(match *self { #(Self::#variants { .. } => #names),* })
        }
        _ => quote!(#name),
    };
    let attachment = options.anchor.as_ref().map(|anchor| {
        let side = if options.has("before") { quote!(Before) } else { quote!(After) };
        quote!(.attached(#krate::__private::Side::#side, || #krate::__private::StageLabel::owned(#anchor)))
    });
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Stage for #ident #type_generics #where_clause {
            fn stage_label(&self) -> #krate::__private::StageLabel<'_> {
                #krate::__private::StageLabel::of::<Self>(#name) #attachment
            }
        }
    }
}
