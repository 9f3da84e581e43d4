//! `#[derive(Component)]`, `Resource`, `Event`, `Input` and `Relation`: the registration of a type.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, parse_quote};

use crate::attr::Options;
use crate::{probe, requires, serde_attr};

const DEFAULT_PER_TICK: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DataKind {
    Component,
    Resource,
    Event,
    Input,
    Relation,
}

impl DataKind {
    fn name(self) -> &'static str {
        match self {
            Self::Component => "Component",
            Self::Resource => "Resource",
            Self::Event => "Event",
            Self::Input => "Input",
            Self::Relation => "Relation",
        }
    }

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Component => &[
                "name",
                "sparse",
                "tracked",
                "transient",
                "indexed",
                "requires",
                "by_name",
                "clone",
                "serde",
                "crate",
            ],
            Self::Resource => &["name", "tracked", "transient", "by_name", "clone", "serde", "crate"],
            Self::Event => &["name", "transient", "by_name", "clone", "serde", "crate"],
            Self::Relation => &[
                "name",
                "exclusive",
                "symmetric",
                "acyclic",
                "cascade",
                "by_name",
                "clone",
                "serde",
                "crate",
            ],
            Self::Input => &["name", "per_tick", "latest_per_session", "by_name", "clone", "serde", "crate"],
        }
    }
}

/// After a mistake in the options it still implements the trait, so that uses of the type add no
/// errors of their own.
pub(crate) fn derive(input: &DeriveInput, kind: DataKind) -> TokenStream {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message = format!(
            "a world keeps its data, so `{}` cannot borrow; use owned fields, or `'static`",
            input.ident
        );
        return syn::Error::new_spanned(lifetime, message).into_compile_error();
    }
    let mut options = Options::default();
    let valid = options.read(&input.attrs, &kind.name().to_lowercase(), kind.options()).and_then(|()| {
        options.exclusive(["per_tick", "latest_per_session"], "only one command is ever kept")?;
        options.exclusive(["symmetric", "acyclic"], "a symmetric edge leads both ways, and so is a cycle")
    });
    let mut output = expand(input, kind, &options);
    output.extend(valid.err().map(syn::Error::into_compile_error));
    output
}

pub(crate) fn expand(input: &DeriveInput, kind: DataKind, options: &Options) -> TokenStream {
    let (krate, ident, trait_name) = (options.krate(), &input.ident, format_ident!("{}", kind.name()));
    let generic = !input.generics.params.is_empty();

    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    if generic {
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    if options.has("clone") || generic && kind == DataKind::Input {
        bounds.push(parse_quote!(Self: ::core::clone::Clone));
    }
    if options.has("serde") {
        bounds.push(parse_quote!(Self: #krate::__private::Serialize + #krate::__private::DeserializeOwned));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let (written, name) = (ident.unraw().to_string(), options.name_or(ident));
    let key = if generic { quote!(generic) } else { quote!(exact) };
    let occurrence = occurrence(&written);
    let site = quote!(
        ::core::concat!(::core::module_path!(), "::", #written, "@", ::core::file!(), ":", ::core::line!(), ":", ::core::column!(), "#", #occurrence)
    );
    let abilities = probe::abilities(&krate, &quote!(Self), &field_types(input));
    let flags = ["sparse", "tracked", "transient"]
        .into_iter()
        .filter(|flag| options.has(flag))
        .map(|flag| format_ident!("{flag}"));
    let by_name = (options.has("by_name") || serde_attr::is_ambiguous(input)).then(|| quote!(.by_name()));
    let writer = serde_attr::inlined_field(input).map(|ty| quote!(.written_by::<#ty>()));
    let (requires, requirement_checks) = requires::expand(options, &written, generic);
    let per_tick = (kind == DataKind::Input).then(|| {
        let count = options.per_tick.unwrap_or(DEFAULT_PER_TICK);
        let limit = if options.has("latest_per_session") { quote!(None) } else { quote!(Some(#count)) };
        quote!(const PER_TICK: ::core::option::Option<::core::primitive::u32> = ::core::option::Option::#limit;)
    });
    let input_fns =
        (kind == DataKind::Input).then(|| quote!(.input(&#krate::__private::InputFns::of::<Self>())));
    let tracked = options.has("tracked").then(|| {
        let (public, seal) = match kind {
            DataKind::Resource => (quote!(TrackedResource), quote!(RecordsResourceChanges)),
            _ => (quote!(Tracked), quote!(RecordsChanges)),
        };
        quote! {
            #[automatically_derived]
            impl #impl_generics #krate::#public for #ident #type_generics #where_clause {}
            #[automatically_derived]
            impl #impl_generics #krate::__private::#seal for #ident #type_generics #where_clause {}
        }
    });
    let relation = (kind == DataKind::Relation).then(|| {
        let rules = ["exclusive", "symmetric", "acyclic", "cascade"].map(|rule| options.has(rule));
        quote!(.relation([#(#rules),*]))
    });
    let indexed = options.has("indexed").then(|| {
        // A generic type is indexed where it can be.
        let mut generics = generics.clone();
        let bound = generic
            .then(|| -> syn::WherePredicate { parse_quote!(Self: ::core::cmp::Ord + ::core::clone::Clone) });
        generics.make_where_clause().predicates.extend(bound);
        let where_clause = &generics.where_clause;
        quote! {
            #[automatically_derived]
            impl #impl_generics #krate::Indexed for #ident #type_generics #where_clause {}
            #[automatically_derived]
            impl #impl_generics #krate::__private::HasIndex for #ident #type_generics #where_clause {}
        }
    });
    let catalog = (!generic).then(|| {
        quote! {
            #krate::__private::submit! {
                #krate::__private::CatalogEntry::new(#krate::__private::DataKind::#trait_name, <#ident as #krate::#trait_name>::INFO)
            }
        }
    });
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::#trait_name for #ident #type_generics #where_clause {
            const INFO: &'static #krate::__private::Info<Self> =
                &#krate::__private::Info::new(#written, #krate::__private::Key::#key(#site), #abilities).named(#name) #(.#flags())* #by_name #writer #requires #relation #input_fns;
            #per_tick
        }
        #tracked
        #indexed
        #catalog
        #requirement_checks
    }
}

/// How many derives for a type of this name have been expanded before.
///
/// The types that one macro call defines all have the line and column of that call, so only this
/// count tells those of one name apart. It reaches nothing but the compile-time checks of aliasing.
fn occurrence(name: &str) -> u64 {
    static EXPANDED: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());
    let mut expanded = EXPANDED.lock().unwrap_or_else(PoisonError::into_inner);
    *expanded.entry(name.to_owned()).and_modify(|count| *count += 1).or_default()
}

/// The types of the fields that serde reads.
fn field_types(input: &DeriveInput) -> TokenStream {
    // With an attribute of serde's, such as `skip` or `from`, the type of a field may not matter.
    if serde_attr::has(&input.attrs, &["from", "try_from"]) {
        return TokenStream::new();
    }
    let fields = serde_attr::fields(input).into_iter();
    let read = fields.filter(|field| !serde_attr::has(&field.attrs, &["skip", "skip_deserializing"]));
    let types = read.map(|field| &field.ty);
    quote!(#(#types)*)
}
