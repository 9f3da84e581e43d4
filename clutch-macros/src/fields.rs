//! A struct whose fields each implement the trait that is derived for it.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Fields, Generics, Member, WherePredicate};

use crate::attr::Options;
use crate::tokens;

/// The most parts that one tuple is given; more are nested.
const TUPLE_WIDTH: usize = 12;

pub(crate) struct Group<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) fields: &'a Fields,
    pub(crate) krate: TokenStream,
}

impl<'a> Group<'a> {
    /// `parts` says what the fields of such a struct are, and `lifetimes` how many it may take.
    pub(crate) fn parse(
        input: &'a DeriveInput,
        attribute: &str,
        parts: &str,
        lifetimes: usize,
    ) -> syn::Result<Self> {
        let Data::Struct(data) = &input.data else {
            return Err(syn::Error::new_spanned(
                &input.ident,
                format!("this must be a struct, whose fields are {parts}"),
            ));
        };
        if let Some(extra) = input.generics.lifetimes().nth(lifetimes) {
            let fix = if lifetimes == 0 {
                "cannot borrow; use owned fields"
            } else {
                "takes one lifetime; use it for every field"
            };
            return Err(syn::Error::new_spanned(extra, format!("a struct of {parts} {fix}")));
        }
        let mut options = Options::default();
        options.read(&input.attrs, attribute, &["crate"])?;
        Ok(Self { input, fields: &data.fields, krate: options.krate() })
    }

    /// Whether it has type or const parameters.
    pub(crate) fn is_generic(&self) -> bool {
        self.input.generics.params.len() > self.input.generics.lifetimes().count()
    }

    /// The tokens, with the struct's lifetime replaced by the one named `lifetime`.
    pub(crate) fn at(&self, lifetime: &str, tokens: &impl quote::ToTokens) -> TokenStream {
        let ours: Vec<_> = self.input.generics.lifetimes().map(|param| &param.lifetime.ident).collect();
        tokens::replace_lifetimes(tokens, &ours, lifetime)
    }

    /// The struct's own type.
    pub(crate) fn ty(&self) -> TokenStream {
        let (ident, (_, generics, _)) = (&self.input.ident, self.input.generics.split_for_impl());
        quote!(#ident #generics)
    }

    /// Its generics, with `bounds` added if it has type or const parameters.
    pub(crate) fn generics(&self, bounds: impl IntoIterator<Item = WherePredicate>) -> Generics {
        let mut generics = self.input.generics.clone();
        if self.is_generic() {
            generics.make_where_clause().predicates.extend(bounds);
        }
        generics
    }

    /// Each type parameter outlives any borrow.
    pub(crate) fn static_bounds(&self) -> impl Iterator<Item = WherePredicate> {
        self.input
            .generics
            .type_params()
            .map(|param| &param.ident)
            .map(|ident| syn::parse_quote!(#ident: 'static))
    }

    pub(crate) fn types(&self) -> Vec<TokenStream> {
        self.fields.iter().map(|field| quote::ToTokens::to_token_stream(&field.ty)).collect()
    }

    /// A trait that names each field's type, and the types of the struct's fields through it.
    ///
    /// An unsafe impl must mean the same type wherever it names a field. Rewriting a lifetime in
    /// tokens could change that, so each type is written only here.
    pub(crate) fn field_types(&self, vis: &TokenStream) -> (TokenStream, Vec<TokenStream>) {
        let (ty, generics) = (self.ty(), self.generics(self.static_bounds()));
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        let (types, numbers) = (self.types(), Vec::from_iter(0..self.fields.len()));
        let definition = quote! {
            #vis trait __ClutchField<const N: ::core::primitive::usize> {
                type Is;
            }
            #(impl #impl_generics __ClutchField<#numbers> for #ty #where_clause {
                type Is = #types;
            })*
        };
        (definition, numbers.iter().map(|number| quote!(<#ty as __ClutchField<#number>>::Is)).collect())
    }

    pub(crate) fn members(&self) -> Vec<Member> {
        self.fields.members().collect()
    }

    /// A variable for each field.
    pub(crate) fn variables(&self) -> Vec<Ident> {
        (0..self.fields.len()).map(tokens::local).collect()
    }
}

/// Any number of types, patterns or expressions as one tuple, nested where it must be.
pub(crate) fn tuple(parts: &[impl quote::ToTokens]) -> TokenStream {
    if parts.len() <= TUPLE_WIDTH {
        return quote!((#(#parts,)*));
    }
    tuple(&parts.chunks(TUPLE_WIDTH).map(|parts| quote!((#(#parts,)*))).collect::<Vec<_>>())
}
