//! `#[derive(Stage)]`: a type whose values name stages.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, parse_quote};

use crate::attr::Options;

/// After a mistake it still implements the trait, so that uses of the type add no errors.
pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut options = Options::default();
    let valid = options
        .read(&input.attrs, "stage", &["before", "after", "name", "crate"])
        .and_then(|()| options.exclusive(["before", "after"], "a stage is attached in one place"))
        .and_then(|()| validate(input));
    let mut output = expand(input, &options);
    output.extend(valid.err().map(syn::Error::into_compile_error));
    Ok(output)
}

fn validate(input: &DeriveInput) -> syn::Result<()> {
    let field = match &input.data {
        // A generic stage needs a `PhantomData`.
        Data::Struct(data) => data.fields.iter().next().filter(|_| input.generics.params.is_empty()),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).next(),
        Data::Union(data) => data.fields.named.first(),
    };
    field.map_or(Ok(()), |field| {
        Err(syn::Error::new_spanned(field, "a stage is only a name, and holds no data; remove the fields"))
    })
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
