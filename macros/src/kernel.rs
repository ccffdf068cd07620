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
use crate::helper::{self, check_plain, ends_with, generic_arguments, level_parameter, name_of};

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
    helper::refuse_opaque_parameter(ty)?;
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

const MOST_SHORT_TOKENS: usize = 64;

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
    uniforms: Vec<Type>,
    uniform_names: Vec<Ident>,
    lookups: Vec<Type>,
    outputs: Vec<Tokens>,
    output_values: Vec<Tokens>,
    /// Gives each of the user's patterns its value, at the top of the body.
    bindings: Vec<Tokens>,
}

fn sort(function: &ItemFn, block: &Ident) -> syn::Result<Parts> {
    let ecs = crate::paths::ecs();
    let mut parts: Parts = Parts::default();
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let Parameter { role, name, pattern, ty }: Parameter<'_> = parameter(index, input)?;
        let value: Ident = Ident::new(&format!("value_{index}"), Span::mixed_site());
        let binding: Tokens = match role {
            Role::Term(term) => {
                parts.terms.push(*term);
                parts.term_names.push(value.clone());
                quote!(let #pattern = #value;)
            }
            Role::Lookup(lookup) => {
                parts.lookups.push(*lookup);
                quote!(let (#pattern, __lookups) = (__lookups.0.at(#block), &__lookups.1);)
            }
            Role::Active => {
                let mut ty: Type = ungrouped(ty).clone();
                if let Type::Path(path) = &mut ty
                    && let Some(last) = path.path.segments.last_mut()
                {
                    last.arguments = PathArguments::AngleBracketed(parse_quote!(<S>));
                }
                quote!(let #pattern: #ty = #block.active();)
            }
            Role::Uniform => {
                parts.inputs.push(quote!(#name: #ty));
                parts.uniforms.push(ty.clone());
                parts.uniform_names.push(name);
                let position: syn::Index = syn::Index::from(parts.uniforms.len() - 1);
                quote!(let #pattern = __uniforms.#position;)
            }
            Role::Reduce => {
                parts.inputs.push(quote!(#name: #ty));
                parts.outputs.push(quote!(#ty));
                parts.output_values.push(quote!(#name));
                quote!(let (mut #value, __outputs) = __outputs; let #pattern = &mut #value;)
            }
            Role::Extract | Role::Act => {
                let wrapper: Tokens =
                    if matches!(role, Role::Act) { quote!(Acting) } else { quote!(Extracting) };
                parts.inputs.push(quote!(#name: #ty));

                parts.outputs.push(quote!(#ecs::__private::#wrapper<#ty>));
                parts.output_values.push(quote!(#ecs::__private::#wrapper(#name)));
                quote!(let (#pattern, __outputs) = __outputs;)
            }
        };
        parts.bindings.push(binding);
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
        uniforms,
        uniform_names,
        lookups,
        outputs,
        output_values,
        bindings,
    }: Parts = sort(&function, &block)?;

    let statements: &[syn::Stmt] = &body.stmts;
    let is_short = weight(quote!(#(#statements)*)) <= MOST_SHORT_TOKENS;
    let inline = is_short.then(|| quote!(#[inline(always)]));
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
    let run: Tokens = helper::expand(
        parse_quote! {
            fn __run #generics(__work: &#ecs::Work<'_, #query>, __lookups: &#ecs::Open<'_, #lookups>, __uniforms: #uniforms, __outputs: #ecs::Out<'_, #outputs>) #bounds {
                #ecs::drive::<S, #query, _, #is_short>(__work, __lookups, __outputs, #inline move |#term_names, #block, __outputs| {
                    #(#bindings)*
                    #(#statements)*
                });
            }
        },
        kernels,
    )?;

    let name: &Ident = &sig.ident;
    let arguments: Vec<Ident> = generic_arguments(&sig.generics);
    let marker: Tokens = marker(&sig.generics);
    let must_use: String = format!("a kernel does nothing until it is run: `world.run({name}(…))`");
    Ok(quote! {
        #(#attrs)*
        #[must_use = #must_use]
        #vis fn #name #parameters(#(#inputs),*) -> impl #root::Kernel<Terms = #query, Filter = #filters> #bounds {
            #run

            struct __Job #parameters (#marker) #bounds;

            impl #parameters #kernels::__private::Job for __Job #type_arguments #bounds {
                // A function pointer elides lifetimes exactly as the signature does.
                type Output = fn(&#ecs::Work<'_, #query>, &#ecs::Open<'_, #lookups>, #uniforms, #ecs::Out<'_, #outputs>);

                #[inline(always)]
                fn run<S: #kernels::Simd>(self) -> Self::Output {
                    __run::<S, #(#arguments),*>
                }
            }

            #ecs::bind::<#query, #filters, #lookups, _, _>((#(#uniform_names,)*), #output_values, |cpu| {
                #kernels::__private::run(cpu, __Job::<#(#arguments),*>(::core::marker::PhantomData))
            })
        }
    })
}
