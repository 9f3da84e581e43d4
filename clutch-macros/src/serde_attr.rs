//! What a type's `#[serde(..)]` attributes say about how it is written.
//!
//! An attribute that does not parse is passed over, since serde's own derive reports it.

use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Field, LitStr, Meta, Token, Type};

/// Every option in the attributes of one container, variant or field.
fn options(attrs: &[Attribute]) -> impl Iterator<Item = Meta> {
    let ours = attrs.iter().filter(|attr| attr.path().is_ident("serde"));
    ours.filter_map(|attr| attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok())
        .flatten()
}

/// Whether one of the options has one of these names.
pub(crate) fn has(attrs: &[Attribute], names: &[&str]) -> bool {
    options(attrs).any(|option| names.iter().any(|name| option.path().is_ident(name)))
}

/// The fields of a struct, or of all the variants of an enum.
pub(crate) fn fields(input: &DeriveInput) -> Vec<&Field> {
    match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    }
}

/// Whether two different values of the type may give the same bytes when no names are written.
pub(crate) fn is_ambiguous(input: &DeriveInput) -> bool {
    let has_untagged_variant = match &input.data {
        Data::Enum(data) => data.variants.iter().any(|variant| has(&variant.attrs, &["untagged"])),
        _ => false,
    };
    has(&input.attrs, &["untagged"])
        || has_untagged_variant
        || fields(input).into_iter().flat_map(|field| options(&field.attrs)).any(skips_ambiguously)
}

/// A skipped field is written as one byte, which an `Option` or a collection is never mistaken for.
fn skips_ambiguously(option: Meta) -> bool {
    let Meta::NameValue(syn::MetaNameValue { path, value, .. }) = option else { return false };
    let is_harmless = |test: LitStr| {
        matches!(test.value().rsplit("::").next().map(str::trim), Some("is_none" | "is_empty"))
    };
    path.is_ident("skip_serializing_if") && !syn::parse2(quote::quote!(#value)).is_ok_and(is_harmless)
}

/// The type of the one field that writes itself as though it were the whole struct, under
/// `transparent` or `flatten`. A serializer is never told that type, and it may be a collection.
pub(crate) fn inlined_field(input: &DeriveInput) -> Option<&Type> {
    let Data::Struct(data) = &input.data else { return None };
    let transparent = has(&input.attrs, &["transparent"]);
    let mut inlined = data.fields.iter().filter(|field| {
        (transparent || has(&field.attrs, &["flatten"]))
            && !has(&field.attrs, &["skip", "skip_serializing"])
            && !is_phantom(&field.ty)
    });
    let field = inlined.next().filter(|_| inlined.next().is_none())?;
    let has_own_writer = has(&field.attrs, &["with", "serialize_with"]) || has(&input.attrs, &["into"]);
    (!has_own_writer).then_some(&field.ty)
}

/// serde goes by the name too.
fn is_phantom(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_phantom(&group.elem),
        Type::Path(ty) => ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"),
        _ => false,
    }
}
