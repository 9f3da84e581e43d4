//! `#[system]`: turns `fn name(params)` into `fn name(arguments) -> System`, with the body inside.
//!
//! It stays a function, so a local may share its name, and `name::<T>` works.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{FnArg, GenericParam, Generics, ItemFn, Lifetime, Pat, PatType, ReturnType, Safety};

use crate::attr::Options;
use crate::borrowed::{Borrowed, Part};
use crate::{probe, tokens};

struct System {
    function: ItemFn,
    options: Options,
    /// The parameters that are marked `#[arg]`.
    arguments: Vec<Param>,
    params: Vec<Param>,
}

struct Param {
    syntax: PatType,
    /// Its type, with the function's lifetimes left to inference.
    ty: TokenStream,
    /// Its `#[cfg]` attributes, which go on everything that is generated for it.
    cfg: TokenStream,
}

pub(crate) fn attribute(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut function: ItemFn = match syn::parse2(item.clone()) {
        Ok(function) => function,
        // The compiler reports a syntax error in a function better than we could.
        Err(_) if item.clone().into_iter().any(|token| is_word(&token, "fn")) => return item,
        Err(_) => return quote!(::core::compile_error!("`#[system]` goes on a function"); #item),
    };
    let mut options = Options::default();
    let valid =
        options.read_arguments(arguments, "system", &["name", "crate"]).and_then(|()| validate(&function));
    let (arguments, params) = parse_params(&mut function);
    let system = System { function, options, arguments, params };
    match valid {
        Ok(()) => system.expand(),
        Err(error) => system.stub(error),
    }
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_arg(attr: &syn::Attribute) -> bool {
    attr.path().is_ident("arg")
}

/// Gives the arguments and the other parameters, and takes the marks off the former.
fn parse_params(function: &mut ItemFn) -> (Vec<Param>, Vec<Param>) {
    let syn::Signature { generics, inputs, .. } = &mut function.sig;
    let lifetimes: Vec<_> = generics.lifetimes().map(|param| &param.lifetime.ident).collect();
    let (mut arguments, mut params) = (Vec::new(), Vec::new());
    for input in inputs {
        let FnArg::Typed(syntax) = input else { continue };
        let is_argument = syntax.attrs.extract_if(.., |attr| is_arg(attr)).count() > 0;
        let cfg = syntax.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        let (list, lifetime) = if is_argument { (&mut arguments, "static") } else { (&mut params, "_") };
        list.push(Param {
            ty: tokens::replace_lifetimes(&syntax.ty, &lifetimes, lifetime),
            cfg: quote!(#(#cfg)*),
            syntax: syntax.clone(),
        });
    }
    (arguments, params)
}

/// An expression that counts those of `params` that are compiled in.
fn count(params: &[Param]) -> TokenStream {
    let cfgs = params.iter().map(|param| &param.cfg);
    quote!(<[()]>::len(&[#(#cfgs ()),*]))
}

fn validate(function: &ItemFn) -> syn::Result<()> {
    let refuse = |tokens: &dyn ToTokens, message| Err(syn::Error::new_spanned(tokens, message));
    if let Some(token) = &function.sig.asyncness {
        return refuse(
            token,
            "a system cannot be `async`: it runs to its end within a stage; remove `async`",
        );
    }
    if let Safety::Unsafe(token) = &function.sig.safety {
        return refuse(
            token,
            "a system cannot be `unsafe`, since the world calls it; use an `unsafe` block inside",
        );
    }
    let marks = function.sig.inputs.iter().map(|input| match input {
        FnArg::Typed(param) => param.attrs.iter().find(|attr| is_arg(attr)),
        FnArg::Receiver(_) => None,
    });
    if let Some(mark) = marks.clone().skip_while(Option::is_some).flatten().next() {
        return refuse(mark, "`#[arg]` parameters come before all the others; move this one to the front");
    }
    if let Some(mark) = marks.flatten().find(|mark| !matches!(mark.meta, syn::Meta::Path(_))) {
        return refuse(mark, "`#[arg]` takes no options; give the value where the system is scheduled");
    }
    function.sig.inputs.iter().try_for_each(|argument| match argument {
        FnArg::Receiver(_) => {
            refuse(argument, "a system cannot take `self`; keep its state in a `Local` or a resource")
        }
        FnArg::Typed(param) if tokens::any(&param.ty, &|tokens| is_word(&tokens[0], "impl")) => refuse(
            &param.ty,
            "a system cannot take `impl Trait`, since nothing would choose the type; use a generic parameter",
        ),
        FnArg::Typed(_) => Ok(()),
    })
}

impl System {
    /// The generics of the outer function: the lifetimes belong to the body alone.
    fn outer_generics(&self) -> Generics {
        let Generics { params, where_clause, .. } = &self.function.sig.generics;
        let lifetimes: Vec<_> =
            self.function.sig.generics.lifetimes().map(|param| &param.lifetime.ident).collect();
        let params = params.iter().filter(|param| !matches!(param, GenericParam::Lifetime(_)));
        let mut generics: Generics =
            syn::parse2(tokens::replace_lifetimes(&quote!(<#(#params),*>), &lifetimes, "static"))
                .unwrap_or_default();
        generics.where_clause =
            syn::parse2(tokens::replace_lifetimes(where_clause, &lifetimes, "static")).unwrap_or_default();
        let predicates = self.borrowed().predicates(&tokens::unused_lifetime(&self.function, "any"));
        if !predicates.is_empty() {
            generics.make_where_clause().predicates.extend(predicates);
        }
        generics
    }

    /// Its type parameters that are system parameters themselves.
    fn borrowed(&self) -> Borrowed {
        // A macro may accept the name of a parameter and refuse the path that would replace it.
        let is_bang =
            |tokens: &[TokenTree]| matches!(&tokens[0], TokenTree::Punct(punct) if punct.as_char() == '!');
        let types = self.params.iter().map(|param| &*param.syntax.ty);
        let types = Vec::from_iter(types.filter(|ty| !tokens::any(ty, &is_bang)));
        Borrowed::find(&self.function.sig.generics, &types, Part::SystemParam, &self.options.krate())
    }

    /// The tokens as they are during one run, whose lifetime is left to inference.
    fn in_run(&self, tokens: &impl ToTokens) -> TokenStream {
        self.borrowed().at(&Lifetime::new("'_", Span::call_site()), tokens)
    }

    fn output(&self) -> TokenStream {
        match &self.function.sig.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        }
    }

    /// A system of the same name beside the error, so that its uses add no errors of their own.
    fn stub(&self, error: syn::Error) -> TokenStream {
        let error = error.into_compile_error();
        let outer = self.outer(&quote!(#error ::core::unreachable!()));
        quote!(#[allow(unused_variables)] #outer)
    }

    /// The name of each argument in the outer function.
    fn argument_names(&self) -> Vec<syn::Ident> {
        let name = |(index, argument): (usize, &Param)| match &*argument.syntax.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => tokens::local(format_args!("argument_{index}")),
        };
        self.arguments.iter().enumerate().map(name).collect()
    }

    fn outer(&self, body: &TokenStream) -> TokenStream {
        let ItemFn { attrs, vis, sig, .. } = &self.function;
        let (krate, ident, output, generics) =
            (self.options.krate(), &sig.ident, self.output(), self.outer_generics());
        let attrs = attrs.iter().filter(|attr| !is_for_body(attr));
        // The attributes at the top of the body now stand before the function.
        let attrs = attrs.map(|attr| syn::Attribute { style: syn::AttrStyle::Outer, ..attr.clone() });
        let where_clause = &generics.where_clause;
        let marker = tokens::over(&output, quote!(<#output as #krate::__private::Output>::Marker));
        let system = tokens::over(&output, quote!(#krate::__private::System<#marker>));
        let arguments = self.arguments.iter().zip(self.argument_names());
        let arguments = arguments.map(|(Param { ty, cfg, .. }, name)| quote!(#cfg #name: #ty));
        quote! {
            #(#attrs)*
            #[allow(private_interfaces, private_bounds)]
            #vis fn #ident #generics(#(#arguments),*) -> #system #where_clause {
                #body
            }
        }
    }

    fn expand(&self) -> TokenStream {
        let (krate, output, name) =
            (self.options.krate(), self.output(), self.options.name_or(&self.function.sig.ident));
        let [call, params, declared, run, can_fail, system] =
            ["call", "params", "declared", "run", "can_fail", "system"].map(tokens::local);
        let body = tokens::unused(&self.function, "clutch_body");
        let (definition, callee) = self.body(&body);
        let cfgs: Vec<_> = self.params.iter().map(|param| &param.cfg).collect();
        let declarations = self.declarations();
        let fetches = self.params.iter().enumerate().map(|(index, Param { ty, .. })| {
            let index = syn::Index::from(index + 1);
            let fetch = tokens::over(ty, quote!(#krate::__private::Declared::fetch));
            tokens::over(ty, quote!(#fetch(&#declared.#index, &mut #params)))
        });
        let [outcome, fallible] = [quote!(outcome), quote!(FALLIBLE)]
            .map(|item| tokens::over(&output, quote!(<#output as #krate::__private::Output>::#item)));
        let checks = self.checks();
        let (given, taken): (Vec<_>, Vec<_>) = (self.arguments.iter().zip(self.argument_names()).enumerate())
            .map(|(index, (Param { ty, cfg, .. }, name))| {
                let with = tokens::over(ty, quote!(#krate::__private::with_argument::<_, #ty>));
                let take = tokens::over(ty, quote!(#krate::__private::Params::argument::<#ty>));
                let position = count(&self.arguments[..index]);
                (quote!(#cfg let #system = #with(#system, #name);), quote!(#cfg #take(&#params, #position),))
            })
            .unzip();
        // SAFETY: each access and the fetch at its position come from one `Declared`, and are under
        // the same `#[cfg]`. Hygiene keeps the user's code from the variables.
        self.outer(&quote! {
            #checks
            let #run: fn(#krate::__private::Call<'_>) -> _ = |#call| {
                let #declared = const { #declarations };
                if let ::core::option::Option::Some(mut #params) = #call.begin(#declared.0) {
                    #definition
                    #outcome(#callee(#(#taken)* #(#cfgs unsafe { #fetches }),*))
                } else {
                    ::core::default::Default::default()
                }
            };
            let #can_fail = #fallible;
            let #system =
                unsafe { #krate::__private::System::new(#name, ::core::any::type_name_of_val(&|| ()), #run, #can_fail) };
            #(#given)*
            #system
        })
    }

    /// Code that yields a tuple: the access of all parameters, and then a `Declared` for each.
    fn declarations(&self) -> TokenStream {
        let krate = self.options.krate();
        let cfgs = self.params.iter().map(|param| &param.cfg);
        let variables = Vec::from_iter((0..self.params.len()).map(tokens::local));
        let statements = self.params.iter().zip(&variables).map(|(Param { ty, cfg, .. }, variable)| {
            // Through `Item`, a type that is not a parameter gives one error, and not one for each use.
            let fetched = self.in_run(ty);
            let fetched = tokens::over(ty, quote!(<#fetched as #krate::SystemParam>::Item<'_>));
            let kept = probe::kept_info(&krate, &fetched, ty);
            let new = tokens::over(ty, quote!(#krate::__private::declare::<#fetched>));
            // A parameter that is compiled out keeps its place in the tuple.
            let absent = (!cfg.is_empty()).then(|| quote!(let #variable = ();));
            let value = tokens::over(ty, quote!(#new(#kept)));
            quote!(#absent #cfg let #variable = #value;)
        });
        quote!(#(#statements)* (&[#(#cfgs #krate::__private::Declared::access(&#variables)),*], #(#variables),*))
    }

    /// Whether it may be in an `impl` block, where an inner item could not name `Self`.
    fn mentions_self(&self) -> bool {
        tokens::any(&self.function, &|tokens| is_word(&tokens[0], "Self"))
            && self.function.sig.generics.lifetimes().count() == 0
    }

    /// The user's code as something named `name`, and the expression that names it in a call.
    fn body(&self, name: &syn::Ident) -> (TokenStream, TokenStream) {
        let ItemFn { attrs, sig, block, .. } = &self.function;
        if self.mentions_self() {
            let (params, output) = (&sig.inputs, self.output());
            return (quote!(let #name = |#params| -> #output #block;), quote!(#name));
        }
        let (attrs, sig) = (
            attrs.iter().filter(|attr| is_for_body(attr)),
            syn::Signature { ident: name.clone(), ..sig.clone() },
        );
        let generics = self.outer_generics();
        let turbofish = self.in_run(&generics.split_for_impl().1.as_turbofish());
        let definition = quote! {
            #(#attrs)*
            #[allow(clippy::too_many_arguments, clippy::type_complexity, clippy::needless_pass_by_value)]
            #sig #block
        };
        (definition, quote!(#name #turbofish))
    }

    /// One check for each parameter, which points at it. In items they run under `cargo check`; in a
    /// generic function they must be inline, and run under `cargo build`.
    fn checks(&self) -> TokenStream {
        let (krate, output) = (self.options.krate(), self.output());
        let cfgs: Vec<_> = self.params.iter().map(|param| &param.cfg).collect();
        let types = self.params.iter().map(|param| &param.ty);
        let names = self.params.iter().map(|param| match &*param.syntax.pat {
            Pat::Ident(pattern) => pattern.ident.to_string(),
            _ => param.syntax.ty.to_token_stream().to_string().replace(' ', "").replace("&mut", "&mut "),
        });
        let mut list = quote!(&[#(#cfgs (<#types as #krate::SystemParam>::ACCESS, #names)),*]);
        let inline = !self.outer_generics().params.is_empty()
            || tokens::any(&self.function.sig, &|tokens| is_word(&tokens[0], "Self"));
        let mut checks = TokenStream::new();
        if !inline {
            let name = tokens::unused(&self.function, "CLUTCH_PARAMS");
            checks = quote!(const #name: &[(#krate::__private::Access, &::core::primitive::str)] = #list;);
            list = quote!(#name);
        }
        for (index, Param { syntax, cfg, .. }) in self.params.iter().enumerate() {
            let position = count(&self.params[..index]);
            let verdict = quote!(#krate::__private::check_param(#list, #position, <#output as #krate::__private::Output>::CONDITION));
            let check = probe::enforce(&verdict, syntax.pat.span());
            checks.extend(if inline {
                quote!(#cfg let () = const { #check };)
            } else {
                quote!(#cfg const _: () = #check;)
            });
        }
        checks
    }
}

/// Whether an attribute is about the code of the function, and not about its name.
fn is_for_body(attr: &syn::Attribute) -> bool {
    let last = attr.path().segments.last();
    last.is_some_and(|segment| {
        ["inline", "cold", "track_caller", "instrument"].iter().any(|name| segment.ident == name)
    })
}
