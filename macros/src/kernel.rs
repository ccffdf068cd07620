//! `#[kernel]`: sorts the parameters, and wraps the body in a helper that holds the loop over rows.
//!
//! The body becomes a closure with one call site in that helper, so it is always inlined. A short one
//! has two.

use proc_macro2::{Delimiter, Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, FnArg, GenericArgument, Generics, Ident, ItemFn, Pat, PatType, PathArguments,
    ReturnType, Token, Type, TypeReference, parse_quote,
};

use crate::dispatch::marker;
use crate::flow::{self, Dialect, Handle, Kind, names};
use crate::levels::{self, check_plain, ends_with, generic_arguments, level_parameter, name_of};

/// The terms that aren't references.
const TERMS: [&str; 7] =
    ["Entity", "Option", "IncludeDisabled", "Lazy", "OfChunk", "OfParent", "OfTarget"];

/// What a parameter is for.
enum Role {
    /// Fetched from the world, as this term of a query.
    Term(Box<Type>),
    Lookup(Box<Type>),
    Active,
    Uniform,
    Reduce,
    Extract,
    Act,
}

struct Parameter<'a> {
    role: Role,
    name: Ident,
    pattern: &'a Pat,
    ty: &'a Type,
}

fn parameter(index: usize, input: &FnArg) -> syn::Result<Parameter<'_>> {
    let FnArg::Typed(PatType { attrs, pat, ty, .. }) = input else {
        return Err(Error::new_spanned(input, "a kernel can't take `self`"));
    };
    levels::refuse_opaque_parameter(ty)?;
    let marked = |name: &str| -> bool {
        attrs.iter().any(|attribute: &Attribute| attribute.path().is_ident(name))
    };
    if attrs.len() > usize::from(["uniform", "reduce", "extract", "act"].into_iter().any(marked)) {
        return Err(Error::new_spanned(
            input,
            "a kernel's parameter takes one attribute at most: `#[uniform]`, `#[reduce]`, `#[extract]` or `#[act]`",
        ));
    }
    let role: Role = match ungrouped(ty) {
        Type::Reference(TypeReference { mutability: Some(_), .. }) if marked("uniform") => {
            return Err(Error::new_spanned(
                ty,
                "a uniform can't be written; to get a result out, take `#[reduce] total: &mut Sum<T>`",
            ));
        }
        _ if marked("uniform") => Role::Uniform,
        _ if marked("act") => Role::Act,
        Type::Reference(TypeReference { mutability: Some(_), .. }) if marked("reduce") => {
            Role::Reduce
        }
        _ if marked("reduce") => {
            return Err(Error::new_spanned(
                ty,
                "a reduction is `&mut Sum<T>`, `&mut Min<T>` or `&mut Max<T>`",
            ));
        }
        Type::Reference(TypeReference { mutability: Some(_), .. }) if marked("extract") => {
            Role::Extract
        }
        _ if marked("extract") => {
            return Err(Error::new_spanned(ty, "a buffer to extract into is `&mut Extractor<T>`"));
        }
        _ if ["Commands", "EventWriter"].contains(&&*type_name(ty)) => Role::Act,
        Type::Reference(_) => Role::Term(Box::new(made_static(ty))),
        Type::Path(path) if ends_with(&path.path, "Active") => Role::Active,
        Type::Path(path) if ends_with(&path.path, "Lookup") => {
            Role::Lookup(Box::new(made_static(ty)))
        }
        Type::Path(path) if TERMS.iter().any(|name: &&str| ends_with(&path.path, name)) => {
            Role::Term(Box::new(made_static(ty)))
        }
        _ => {
            return Err(Error::new_spanned(
                ty,
                "a kernel takes `&Component`, `&mut Component`, `Entity`, `Active` or another term of a query; mark a value from the caller `#[uniform]`",
            ));
        }
    };
    Ok(Parameter { role, name: name_of(pat, index), pattern: pat, ty })
}

/// The last name of a type, or of what it refers to.
fn type_name(ty: &Type) -> String {
    match ungrouped(ty) {
        Type::Reference(reference) => type_name(&reference.elem),
        Type::Path(path) => names::last(&path.path),
        _ => String::new(),
    }
}

/// For each use of a variable in some tokens: the method that it calls, [`PASSED`], or nothing.
fn uses(tokens: Tokens, name: &Ident) -> Vec<String> {
    let trees = Vec::from_iter(tokens);
    let of = |(index, tree): (usize, &TokenTree)| match (&trees[..index], tree, &trees[index + 1..])
    {
        (_, TokenTree::Group(group), _) => uses(group.stream(), name),
        ([.., TokenTree::Punct(dot)], ..) if dot.as_char() == '.' => Vec::new(),
        (_, TokenTree::Ident(ident), [TokenTree::Punct(dot), method, ..])
            if ident == name && dot.as_char() == '.' =>
        {
            vec![method.to_string()]
        }
        (
            [] | [.., TokenTree::Punct(_)],
            TokenTree::Ident(ident),
            [] | [TokenTree::Punct(_), ..],
        ) if ident == name
            && [trees[..index].last(), trees.get(index + 1)]
                .iter()
                .flatten()
                .all(|mark| ",;=".contains(&mark.to_string())) =>
        {
            vec![PASSED.into()]
        }
        (_, TokenTree::Ident(ident), _) if ident == name => vec![String::new()],
        _ => Vec::new(),
    };
    trees.iter().enumerate().flat_map(of).collect()
}

/// The use of a variable that is an argument, as it is.
const PASSED: &str = ",";

const MOST_SHORT_TOKENS: usize = 64;

/// A longer body has too many values to keep two registers for each.
const MOST_DOUBLED_TOKENS: u32 = 100;

/// The number of tokens. A call of a plain function weighs more than a short body may: with two call sites,
/// the function might not be inlined.
fn weight(tokens: Tokens) -> usize {
    let tokens = Vec::from_iter(tokens);
    let of = |(index, token): (usize, &TokenTree)| match (&tokens[..index], token) {
        ([.., TokenTree::Punct(dot), _], TokenTree::Group(inner)) if dot.as_char() == '.' => {
            weight(inner.stream())
        }
        ([.., TokenTree::Ident(name)], TokenTree::Group(inner))
            if inner.delimiter() == Delimiter::Parenthesis
                && name.to_string().starts_with(char::is_lowercase) =>
        {
            MOST_SHORT_TOKENS + 1
        }
        (_, TokenTree::Group(inner)) => weight(inner.stream()),
        _ => 1,
    };
    tokens.iter().enumerate().map(of).sum()
}

fn size(tokens: Tokens) -> u32 {
    tokens
        .into_iter()
        .map(|token| if let TokenTree::Group(inner) = token { size(inner.stream()) } else { 1 })
        .sum()
}

/// A term or a lookup, with `'static` for each lifetime that it borrows the world for.
fn made_static(ty: &Type) -> Type {
    let mut ty: Type = ungrouped(ty).clone();
    if let Type::Reference(reference) = &mut ty {
        reference.lifetime = Some(parse_quote!('static));
    } else if let Type::Tuple(tuple) = &mut ty {
        tuple.elems.iter_mut().for_each(|member| *member = made_static(member));
    } else if let Type::Path(path) = &mut ty
        && let Some(last) = path.path.segments.last_mut()
        && last.ident != "OfChunk"
        && let PathArguments::AngleBracketed(bracketed) = &mut last.arguments
    {
        let is_type =
            |argument: &&GenericArgument| !matches!(argument, GenericArgument::Lifetime(_));
        bracketed.args = bracketed.args.iter().filter(is_type).cloned().collect();
        if let Some(GenericArgument::Type(inner)) = bracketed.args.first_mut() {
            *inner = made_static(inner);
        }
        if last.ident == "Lookup" {
            bracketed.args.insert(0, parse_quote!('static));
        }
    }
    ty
}

/// The type inside the invisible brackets that a `macro_rules` fragment has.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        _ => ty,
    }
}

/// `(a, (b, ()))`: a list that traits can walk at any length.
fn nested<T: ToTokens>(items: impl DoubleEndedIterator<Item = T>) -> Tokens {
    items.rev().fold(quote!(()), |rest: Tokens, item: T| quote!((#item, #rest)))
}

/// The parts of the generated code that come from the parameters.
#[derive(Default)]
struct Parts {
    /// The parameters of the function that makes the kernel.
    inputs: Vec<Tokens>,
    terms: Vec<Type>,
    term_names: Vec<Ident>,
    /// The members of each term that count as written before the body runs.
    written: Vec<u64>,
    uniforms: Vec<Type>,
    uniform_names: Vec<Ident>,
    lookups: Vec<Type>,
    outputs: Vec<Tokens>,
    output_values: Vec<Tokens>,
    /// Takes the lookups and the outputs apart, at the top of the body.
    bindings: Tokens,
    parameters: Vec<flow::Parameter>,
}

fn sort(function: &ItemFn, block: &Ident) -> syn::Result<Parts> {
    let ecs = crate::paths::ecs();
    let mut parts: Parts = Parts::default();
    let text = function.block.to_token_stream().to_string();
    let hides_writes = text.split_whitespace().any(|word| {
        word.ends_with("ref") || word.ends_with("macro_rules") || word.ends_with("macro_rules!")
    });
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let Parameter { role, name, pattern, ty }: Parameter<'_> = parameter(index, input)?;
        let value: Ident = Ident::new(&format!("value_{index}"), Span::mixed_site());
        let mut lazy = None;
        let (value, kind) = match role {
            Role::Term(term) => {
                let is_written = matches!(&*term, Type::Reference(it) if it.mutability.is_some())
                    && type_name(ty) != "Enabled";
                let is_name =
                    names::simple_binding(pattern).is_some_and(|it| it.mutability.is_none());
                lazy = (is_written && is_name && !hides_writes).then_some(parts.terms.len());
                parts.written.push(if lazy.is_some() { 0 } else { u64::MAX });
                parts.terms.push(*term);
                parts.term_names.push(value.clone());
                let is_reference = matches!(ungrouped(ty), Type::Reference(_));
                let kind = match &*type_name(ty) {
                    "OfChunk" if !is_reference => Kind::Uniform,
                    "Lazy" if !is_reference => Kind::Handle(Handle::Value),
                    "Option" | "OfParent" | "OfTarget" if !is_reference => Kind::Optional,
                    _ => Kind::Lanes,
                };
                (quote!(#value), kind)
            }
            Role::Lookup(lookup) => {
                parts.lookups.push(*lookup);
                parts.bindings.extend(
                    quote!(let (#value, __lookups) = (__lookups.0.at(#block), &__lookups.1);),
                );
                (quote!(#value), Kind::Handle(Handle::Lookup))
            }
            Role::Active => {
                let mut ty: Type = ungrouped(ty).clone();
                if let Type::Path(path) = &mut ty
                    && let Some(last) = path.path.segments.last_mut()
                {
                    last.arguments = PathArguments::AngleBracketed(parse_quote!(<S>));
                }
                parts.bindings.extend(quote!(let #value: #ty = #block.active();));
                (quote!(#value), Kind::Handle(Handle::Active))
            }
            Role::Uniform => {
                parts.inputs.push(quote!(#name: #ty));
                parts.uniforms.push(ty.clone());
                parts.uniform_names.push(name);
                let position: syn::Index = syn::Index::from(parts.uniforms.len() - 1);
                (quote!(__uniforms.#position), Kind::Uniform)
            }
            Role::Reduce => {
                parts.inputs.push(quote!(#name: #ty));
                parts.outputs.push(quote!(#ty));
                parts.output_values.push(quote!(#name));
                parts.bindings.extend(quote!(let (mut #value, __outputs) = __outputs;));
                (quote!(&mut #value), Kind::Handle(Handle::Mutable))
            }
            Role::Extract | Role::Act => {
                let uses = uses(function.block.to_token_stream(), &name);
                let is_marked = matches!(input, FnArg::Typed(typed) if !typed.attrs.is_empty());
                let (wrapper, kind) = match role {
                    Role::Act
                        if uses.iter().any(|it| it == "each")
                            || uses.iter().all(|it| it == PASSED && is_marked) =>
                    {
                        (quote!(Acting), Kind::Handle(Handle::Value))
                    }
                    Role::Act => (
                        quote!(Acting),
                        Kind::Target(
                            1 + usize::from(
                                matches!(ungrouped(ty), Type::Reference(it) if it.mutability.is_some()),
                            ),
                        ),
                    ),
                    _ if uses.iter().any(|it| it != "push") => {
                        (quote!(Extracting), Kind::Handle(Handle::Value))
                    }
                    _ if uses.len() > 1 => (quote!(Extracting), Kind::Target(0)),
                    _ => (quote!(Extracting), Kind::Handle(Handle::Extractor)),
                };
                parts.inputs.push(quote!(#name: #ty));
                parts.outputs.push(quote!(#ecs::__private::#wrapper<#ty>));
                parts.output_values.push(quote!(#ecs::__private::#wrapper(#name)));
                parts.bindings.extend(quote!(let (#value, __outputs) = __outputs;));
                (quote!(#value), kind)
            }
        };
        let is_lent = kind == Kind::Lanes
            && matches!(ungrouped(ty), Type::Reference(it) if it.mutability.is_some());
        parts.parameters.push(flow::Parameter {
            pattern: pattern.clone(),
            value,
            kind,
            is_lent,
            term: lazy,
        });
    }
    Ok(parts)
}

pub(crate) fn expand(filters: Tokens, function: ItemFn, kernels: &Tokens) -> syn::Result<Tokens> {
    let ItemFn { attrs, vis, sig, block: body, .. }: &ItemFn = &function;
    check_plain(sig)?;
    if let ReturnType::Type(..) = &sig.output {
        return Err(Error::new_spanned(
            &sig.output,
            "a kernel returns nothing; to get a result out, take `#[reduce] total: &mut Sum<T>`",
        ));
    }
    if let Some(level) = level_parameter(&sig.generics) {
        return Err(Error::new_spanned(
            level,
            "a kernel declares no level; its body can use `S` as it is",
        ));
    }
    let filters: Tokens =
        nested(Punctuated::<Type, Token![,]>::parse_terminated.parse2(filters)?.into_iter());
    let block: Ident = Ident::new("block", Span::mixed_site());
    let Parts {
        inputs,
        terms,
        term_names,
        written,
        uniforms,
        uniform_names,
        lookups,
        outputs,
        output_values,
        bindings,
        parameters,
    }: Parts = sort(&function, &block)?;

    let statements: &[syn::Stmt] = &body.stmts;

    let flow::Body { tokens: body, has_closures, may_diverge, has_chain, members } =
        flow::lower(body, &parameters, Dialect::Kernel, &parse_quote!(S), kernels);
    let is_short = !may_diverge && weight(quote!(#(#statements)*)) <= MOST_SHORT_TOKENS;
    // About how many instructions an entity takes when it runs alone.
    let cost = match (is_short, may_diverge) {
        (true, _) => 0,
        (_, false) => u32::MAX,
        _ => size(quote!(#(#statements)*)) / 8 + 8,
    };
    let inline = (is_short || !has_closures).then(|| quote!(#[inline(always)]));
    let root = crate::paths::ecs();
    let ecs: Tokens = quote!(#root::__private);
    let query: Tokens = nested(terms.iter());
    let term_names: Tokens = nested(term_names.iter());
    let lookups: Tokens = nested(lookups.iter());
    let outputs: Tokens = nested(outputs.iter());
    let output_values: Tokens = nested(output_values.iter());
    let uniforms: Tokens = quote_spanned!(sig.inputs.span()=> (#(#uniforms,)*));

    let mut generics: Generics = sig.generics.clone();
    generics.params.insert(generics.lifetimes().count(), parse_quote!(S: #kernels::Simd));
    let (parameters, type_arguments, bounds): (_, _, _) = sig.generics.split_for_impl();
    let (active, notes, count) = (flow::active(), flow::written(), written.len());
    let run = levels::expand(
        &parse_quote! {
            fn __run #generics(__work: &#ecs::Work<'_, #query>, __lookups: &#ecs::Open<'_, #lookups>, __uniforms: #uniforms, __outputs: #ecs::Out<'_, #outputs>) #bounds {}
        },
        &quote!({
            #ecs::drive::<S, #query, _, __Members, #count, #is_short>(__work, __lookups, __outputs, #inline move |#term_names, #block, __outputs| {
                let #active = #kernels::__private::flow::settled(#block.__lanes());
                #[allow(unused_mut)]
                let mut #notes = [#(#written),*];
                #bindings
                #body;
                #notes
            });
        }),
        has_closures,
        kernels,
    )?;

    let is_doubled = has_chain
        && size(quote!(#(#statements)*)) <= MOST_DOUBLED_TOKENS
        && !names::mentions_level(quote!(#(#statements)*), &parse_quote!(S));
    let level = if is_doubled { quote!(#kernels::__private::flow::Doubled<S>) } else { quote!(S) };
    let name: &Ident = &sig.ident;
    // The compiler works on each of these modules apart, and in a rebuild only on those that changed.
    let hash = name
        .to_string()
        .bytes()
        .fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let unit = (!is_short)
        .then(|| quote::format_ident!("u{}", hash % 32))
        .map(|unit| quote!(units::#unit::));
    let arguments: Vec<Ident> = generic_arguments(&sig.generics);
    let marker: Tokens = marker(&sig.generics);
    let must_use: String = format!("a kernel does nothing until it is run: `world.run({name}(…))`");
    Ok(quote! {
        #(#attrs)*
        #[must_use = #must_use]
        #vis fn #name #parameters(#(#inputs),*) -> impl #root::Kernel<Terms = #query, Filter = #filters> #bounds {
            #run

            struct __Members;

            impl #kernels::__private::flow::Members for __Members {
                const NAMES: &'static [&'static str] = &[#(#members),*];
            }

            struct __Job #parameters (#marker) #bounds;

            impl #parameters #kernels::__private::Job for __Job #type_arguments #bounds {
                // A function pointer elides lifetimes exactly as the signature does.
                type Output = fn(&#ecs::Work<'_, #query>, &#ecs::Open<'_, #lookups>, #uniforms, #ecs::Out<'_, #outputs>);

                #[inline(always)]
                fn run<S: #kernels::Simd>(self) -> Self::Output {
                    __run::<#level, #(#arguments),*>
                }
            }

            #ecs::bind::<#query, #filters, #lookups, _, _, #cost>((#(#uniform_names,)*), #output_values, |cpu| {
                #kernels::__private::#unit run(cpu, __Job::<#(#arguments),*>(::core::marker::PhantomData))
            })
        }
    })
}
