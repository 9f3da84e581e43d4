//! A struct whose fields each implement the trait that is derived for it, or are markers.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Fields, Generics, Member, WherePredicate};

use crate::attr::Options;
use crate::borrowed::{Borrowed, Part};
use crate::tokens;

/// The most parts that one tuple is given; more are nested.
const TUPLE_WIDTH: usize = 12;

pub(crate) struct Group {
    /// The struct, with `Self` written out in its bounds, so that they mean the same in other items.
    pub(crate) input: DeriveInput,
    pub(crate) fields: Fields,
    pub(crate) krate: TokenStream,
}

impl Group {
    /// `parts` says what the fields of such a struct are.
    pub(crate) fn parse(input: &DeriveInput, attribute: &str, parts: &str) -> syn::Result<Self> {
        let mut options = Options::default();
        options.read(&input.attrs, attribute, &["crate"])?;
        let Data::Struct(data) = &input.data else {
            return Err(syn::Error::new_spanned(
                &input.ident,
                format!("this must be a struct, whose fields are {parts}"),
            ));
        };
        let (fields, mut input) = (data.fields.clone(), input.clone());
        let (this, ty) = (Ident::new("Self", Span::call_site()), own_type(&input));
        let where_clause = syn::parse2(tokens::replace_type(&input.generics.where_clause, &this, &ty))?;
        input.generics =
            Generics { where_clause, ..syn::parse2(tokens::replace_type(&input.generics, &this, &ty))? };
        Ok(Self { fields, input, krate: options.krate() })
    }

    /// Whether it has type or const parameters.
    pub(crate) fn is_generic(&self) -> bool {
        self.input.generics.params.len() > self.input.generics.lifetimes().count()
    }

    /// The tokens, with the struct's lifetimes replaced by the one named `lifetime`.
    pub(crate) fn at(&self, lifetime: &str, tokens: &impl quote::ToTokens) -> TokenStream {
        let ours: Vec<_> = self.input.generics.lifetimes().map(|param| &param.lifetime.ident).collect();
        tokens::replace_lifetimes(tokens, &ours, lifetime)
    }

    /// The struct's own type.
    pub(crate) fn ty(&self) -> TokenStream {
        own_type(&self.input)
    }

    /// Its generics, with `bounds` added if it has type or const parameters.
    pub(crate) fn generics(&self, bounds: impl IntoIterator<Item = WherePredicate>) -> Generics {
        let mut generics = self.input.generics.clone();
        if self.is_generic() {
            generics.make_where_clause().predicates.extend(bounds);
        }
        generics
    }

    /// Its type parameters that are parts themselves, and so borrow from the world.
    pub(crate) fn borrowed(&self, part: Part) -> Borrowed {
        let types = Vec::from_iter(self.fields.iter().map(|field| &field.ty));
        Borrowed::find(&self.input.generics, &types, part, &self.krate)
    }

    /// Its generics, with the bounds under which it can be fetched for a borrow of any length.
    pub(crate) fn fetched_generics(&self, borrowed: &Borrowed) -> Generics {
        let params = self.input.generics.type_params().map(|param| &param.ident);
        let owned = params.filter(|param| !borrowed.contains(param));
        let bounds = owned.map(|param| syn::parse_quote!(#param: 'static));
        self.generics(bounds.chain(borrowed.predicates(&tokens::unused_lifetime(&self.input, "any"))))
    }

    pub(crate) fn types(&self) -> Vec<TokenStream> {
        self.fields.iter().map(|field| quote::ToTokens::to_token_stream(&field.ty)).collect()
    }

    /// A trait that names each field's type, and the types of the struct's fields through it.
    ///
    /// An unsafe impl must mean the same type wherever it names a field. A macro in the type may
    /// expand differently each time, so each type is written only here. Even this may differ from the
    /// type in the struct, so only safe code may go from one to the other.
    pub(crate) fn field_types(
        &self,
        generics: &Generics,
        vis: &TokenStream,
    ) -> (TokenStream, Vec<TokenStream>) {
        let (ty, name) = (self.ty(), tokens::unused(&self.input, "ClutchField"));
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        let (types, numbers) = (self.types(), Vec::from_iter(0..self.fields.len()));
        let definition = quote! {
            #vis trait #name<const N: ::core::primitive::usize> {
                type Is;
            }
            #(impl #impl_generics #name<#numbers> for #ty #where_clause {
                type Is = #types;
            })*
        };
        (definition, numbers.iter().map(|number| quote!(<#ty as #name<#number>>::Is)).collect())
    }

    pub(crate) fn members(&self) -> Vec<Member> {
        self.fields.members().collect()
    }

    /// A variable for each field.
    pub(crate) fn variables(&self) -> Vec<Ident> {
        (0..self.fields.len()).map(tokens::local).collect()
    }
}

fn own_type(input: &DeriveInput) -> TokenStream {
    let (ident, (_, generics, _)) = (&input.ident, input.generics.split_for_impl());
    quote!(#ident #generics)
}

/// Any number of types, patterns or expressions as one tuple, nested where it must be.
pub(crate) fn tuple(parts: &[impl quote::ToTokens]) -> TokenStream {
    if parts.len() <= TUPLE_WIDTH {
        return quote!((#(#parts,)*));
    }
    tuple(&parts.chunks(TUPLE_WIDTH).map(|parts| quote!((#(#parts,)*))).collect::<Vec<_>>())
}
