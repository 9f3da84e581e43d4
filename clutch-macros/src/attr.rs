//! The options in `#[component(..)]`, `#[system(..)]` and their like.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, LitInt, LitStr, Path, Type};

/// Every option of every macro. Each macro says which of them it takes.
#[derive(Default)]
pub(crate) struct Options {
    /// Each option that was given, with its place in the source.
    given: Vec<(String, Span)>,
    krate: Option<Path>,
    pub(crate) name: Option<LitStr>,
    pub(crate) per_tick: Option<u32>,
    /// The value of `before` or `after`.
    pub(crate) anchor: Option<Expr>,
    /// Each entry of `requires`, with its value if one is given.
    pub(crate) requires: Vec<(Type, Option<Expr>)>,
}

impl Options {
    /// Reads the attributes named `attribute`. It keeps what it has read before an error, so that
    /// the caller can still expand, and one mistake gives one message.
    pub(crate) fn read(&mut self, attrs: &[Attribute], attribute: &str, allowed: &[&str]) -> syn::Result<()> {
        let mut ours = attrs.iter().filter(|attr| attr.path().is_ident(attribute));
        ours.try_for_each(|attr| attr.parse_nested_meta(|meta| self.read_one(&meta, attribute, allowed)))
    }

    /// The same, for the arguments of an attribute macro.
    pub(crate) fn read_arguments(
        &mut self,
        tokens: TokenStream,
        attribute: &str,
        allowed: &[&str],
    ) -> syn::Result<()> {
        syn::meta::parser(|meta| self.read_one(&meta, attribute, allowed)).parse2(tokens)
    }

    fn read_one(&mut self, meta: &ParseNestedMeta<'_>, attribute: &str, allowed: &[&str]) -> syn::Result<()> {
        let option = meta.path.to_token_stream().to_string();
        if !allowed.contains(&option.as_str()) {
            return Err(meta.error(format!(
                "`#[{attribute}]` has no option `{option}`; it takes `{}`",
                allowed.join("`, `")
            )));
        }
        if self.has(&option) {
            return Err(meta.error(format!("`{option}` is given twice; remove one")));
        }
        let value = |example: &str| {
            meta.value()
                .map_err(|_| meta.error(format!("`{option}` needs a value, as in `{option} = {example}`")))
        };
        match option.as_str() {
            "crate" => {
                let value = value("my_engine::clutch")?;
                self.krate = Some(if value.peek(LitStr) {
                    value.parse::<LitStr>()?.parse()?
                } else {
                    value.call(Path::parse_mod_style)?
                });
            }
            "name" => {
                let name: LitStr = value("\"..\"")?.parse()?;
                if name.value().is_empty() {
                    return Err(syn::Error::new(name.span(), "a stable name cannot be empty"));
                }
                self.name = Some(name);
            }
            "per_tick" => {
                let count: LitInt = value("16")?.parse()?;
                let valid = count.base10_parse().ok().filter(|&count| count > 0);
                self.per_tick = Some(valid.ok_or_else(|| {
                    syn::Error::new(count.span(), "`per_tick` must be from 1 to 4294967295")
                })?);
            }
            "requires" if meta.input.peek(syn::token::Paren) => {
                let list;
                syn::parenthesized!(list in meta.input);
                self.requires.extend(list.parse_terminated(requirement, syn::Token![,])?);
            }
            "requires" => {
                return Err(
                    meta.error("`requires` takes a list, as in `requires(Velocity, Health = Health(100))`")
                );
            }
            "before" | "after" => self.anchor = Some(value("Update")?.parse()?),
            _ if meta.input.peek(syn::Token![=]) => {
                return Err(meta.error(format!("`{option}` takes no value; write it alone")));
            }
            _ => {}
        }
        self.given.push((option, meta.path.span()));
        Ok(())
    }

    pub(crate) fn has(&self, option: &str) -> bool {
        self.given.iter().any(|(given, _)| given == option)
    }

    /// Refuses two options that contradict each other.
    pub(crate) fn exclusive(&self, [a, b]: [&str; 2], why: &str) -> syn::Result<()> {
        match self.given.iter().filter(|(given, _)| given == a || given == b).nth(1) {
            Some((_, span)) => {
                Err(syn::Error::new(*span, format!("`{a}` and `{b}` cannot go together: {why}; remove one")))
            }
            None => Ok(()),
        }
    }

    /// The path of the runtime crate.
    pub(crate) fn krate(&self) -> TokenStream {
        self.krate.as_ref().map_or_else(|| quote!(::clutch), ToTokens::to_token_stream)
    }

    /// The stable name, which is by default that of `ident`.
    pub(crate) fn name_or(&self, ident: &syn::Ident) -> String {
        self.name.as_ref().map_or_else(|| syn::ext::IdentExt::unraw(ident).to_string(), LitStr::value)
    }
}

/// Reads `Type` or `Type = value`.
fn requirement(input: ParseStream<'_>) -> syn::Result<(Type, Option<Expr>)> {
    let ty: Type = input.parse()?;
    if input.peek(syn::token::Paren) || input.peek(syn::token::Brace) {
        let ty = ty.to_token_stream();
        return Err(input.error(format!("name the type before its value, as in `{ty} = {ty}(..)`")));
    }
    let has_value = input.parse::<Option<syn::Token![=]>>()?.is_some();
    Ok((ty, has_value.then(|| input.parse()).transpose()?))
}
