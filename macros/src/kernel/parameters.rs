//! Sorts a kernel's parameters by what each is for.

use proc_macro2::{Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Error, FnArg, GenericArgument, Ident, ItemFn, Pat, PatType, PathArguments, Type,
    TypeReference, parse_quote,
};

use crate::flow::{self, Handle, Kind, names, syntax};
use crate::levels::{self, ends_with, name_of};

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
        _ if ["Where", "With", "Without"].contains(&&*type_name(ty)) => {
            return Err(Error::new_spanned(
                ty,
                "a kernel's filters go in its attribute: `#[kernel(With<A>)]`",
            ));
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

/// The parts of the generated code that come from the parameters.
#[derive(Default)]
pub(super) struct Parts {
    /// The parameters of the function that makes the kernel.
    pub(super) inputs: Vec<Tokens>,
    pub(super) terms: Vec<Type>,
    pub(super) term_names: Vec<Ident>,
    /// The members of each term that count as written before the body runs.
    pub(super) written: Vec<u64>,
    pub(super) uniforms: Vec<Type>,
    pub(super) uniform_names: Vec<Ident>,
    pub(super) lookups: Vec<Type>,
    pub(super) outputs: Vec<Tokens>,
    pub(super) output_values: Vec<Tokens>,
    /// Takes the lookups and the outputs apart, at the top of the body.
    pub(super) bindings: Tokens,
    pub(super) parameters: Vec<flow::Parameter>,
}

pub(super) fn sort(function: &ItemFn, block: &Ident) -> syn::Result<Parts> {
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
                    syntax::simple_binding(pattern).is_some_and(|it| it.mutability.is_none());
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
