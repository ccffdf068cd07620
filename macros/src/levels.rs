//! One copy of a function for each set of target features, and a front that picks one.
//!
//! Closures inherit the features of the function that they are written in, so a body that may have any is
//! copied. Any other is written once, and inlined into each copy. The choice is constant, so each level
//! compiles only its own copy.

use proc_macro2::{Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Error, FnArg, GenericParam, Generics, Ident, ItemFn, Pat, PatIdent, PredicateType,
    ReturnType, Safety, Signature, Type, TypeParam, TypeParamBound, WherePredicate, parse_quote,
};

/// The levels whose features are not in their architecture's baseline. All are x86-64's.
const DETECTED_LEVELS: [&str; 3] = ["Sse42", "Avx2", "Avx512"];

/// For a body that stays as it is written.
pub(crate) fn untouched(mut function: ItemFn, kernels: &Tokens) -> syn::Result<Tokens> {
    let block = crate::conditions::check(function.block.to_token_stream(), kernels);
    function.block.stmts.clear();
    expand(&function, &block, true, kernels)
}

/// `block` is the function's body.
pub(crate) fn expand(
    function: &ItemFn,
    block: &Tokens,
    has_closures: bool,
    kernels: &Tokens,
) -> syn::Result<Tokens> {
    let ItemFn { attrs, vis, sig, .. } = function;
    check_plain(sig)?;
    refuse_opaque_result(sig)?;
    let is_method: bool = sig.receiver().is_some() || mentions_self(sig.to_token_stream());
    let level: Ident = match level_parameter(&sig.generics) {
        Some(level) => level,
        None if is_method => Ident::new("S", Span::call_site()),
        None => return Err(missing_level(sig)),
    };

    let (front, names): (Signature, Vec<Tokens>) = forwarding(sig);
    let arguments: Vec<Ident> = generic_arguments(&sig.generics);
    let scope: Option<Tokens> = is_method.then(|| quote!(Self::));
    let inherited: Vec<&Attribute> =
        attrs.iter().filter(|attribute: &&Attribute| applies_to_body(attribute)).collect();
    let named = |suffix: &str| {
        let ident = format_ident!("__{}_{}", sig.ident, suffix.to_lowercase());
        (quote!(#scope #ident::<#(#arguments),*>(#(#names),*)), ident)
    };
    let attributes = quote!(#(#inherited)* #[allow(clippy::extra_unused_type_parameters, clippy::too_many_arguments)]);
    let (call_shared, shared) = named("body");
    let copy = |suffix: &str| {
        let (call, ident) = named(suffix);
        let (sig, block) =
            if has_closures { (sig, block.clone()) } else { (&front, quote!({ #call_shared })) };
        let sig = Signature { ident, ..sig.clone() };
        (quote!(#attributes #[inline] #sig #block), call)
    };

    let (mut copies, baseline): (Tokens, Tokens) = copy("baseline");
    if !has_closures {
        let sig = Signature { ident: shared, ..sig.clone() };
        copies.extend(quote!(#attributes #[inline(always)] #sig #block));
    }
    let mut choices: Tokens = Tokens::new();
    for name in DETECTED_LEVELS {
        let (function, call): (Tokens, Tokens) = copy(name);
        let name: Ident = Ident::new(name, Span::call_site());
        copies.extend(quote!(#kernels::__compile_for! { #name #function }));
        choices.extend(quote! {
            #[cfg(target_arch = "x86_64")]
            if const { ::core::matches!(<#level as #kernels::Simd>::LEVEL, #kernels::Level::#name) } {
                // SAFETY: the copy needs only this level's features, and code that knows a level's
                // type runs only on a CPU that has them.
                return unsafe { #call };
            }
        });
    }

    // A nested function can't use `Self`, so a method's copies are its siblings.
    let (siblings, nested): (Option<Tokens>, Option<Tokens>) =
        if is_method { (Some(copies), None) } else { (None, Some(copies)) };
    let attrs: Vec<&Attribute> = attrs
        .iter()
        .filter(|attribute: &&Attribute| !attribute.path().is_ident("inline"))
        .collect();
    Ok(quote! {
        #siblings
        #(#attrs)*
        #[inline(always)]
        #vis #front {
            #nested
            #choices
            #baseline
        }
    })
}

pub(crate) fn mentions_self(tokens: Tokens) -> bool {
    tokens.into_iter().any(|token: TokenTree| match token {
        TokenTree::Ident(ident) => ident == "Self",
        TokenTree::Group(group) => mentions_self(group.stream()),
        _ => false,
    })
}

fn refuse_opaque_result(sig: &Signature) -> syn::Result<()> {
    match &sig.output {
        ReturnType::Type(_, ty) if matches!(**ty, Type::ImplTrait(_)) => Err(Error::new_spanned(
            ty,
            "this function can't return `impl Trait`: each level's copy would have its own type",
        )),
        _ => Ok(()),
    }
}

/// For the macros that must write a parameter's type outside a signature.
pub(crate) fn refuse_opaque_parameter(ty: &Type) -> syn::Result<()> {
    match ty {
        Type::ImplTrait(_) => {
            Err(Error::new_spanned(ty, "use a named type parameter here in place of `impl Trait`"))
        }
        Type::Reference(reference) => refuse_opaque_parameter(&reference.elem),
        _ => Ok(()),
    }
}

pub(crate) fn applies_to_body(attribute: &Attribute) -> bool {
    ["allow", "warn", "deny", "cfg", "track_caller"]
        .iter()
        .any(|name: &&str| attribute.path().is_ident(name))
}

/// Refuses the kinds of function that can't be copied and forwarded to.
pub(crate) fn check_plain(sig: &Signature) -> syn::Result<()> {
    if sig.constness.is_some()
        || sig.asyncness.is_some()
        || sig.abi.is_some()
        || !matches!(sig.safety, Safety::Default)
    {
        return Err(Error::new_spanned(
            sig.fn_token,
            "this function can't be `const`, `async`, `unsafe` or `extern`",
        ));
    }
    Ok(())
}

pub(crate) fn missing_level(sig: &Signature) -> Error {
    Error::new_spanned(
        &sig.ident,
        format!("this function needs a level: write `fn {}<S: Simd>(…)`", sig.ident),
    )
}

/// The type parameter that is bounded by `Simd`.
pub(crate) fn level_parameter(generics: &Generics) -> Option<Ident> {
    let is_simd = |bound: &TypeParamBound| -> bool {
        matches!(bound, TypeParamBound::Trait(bound) if ends_with(&bound.path, "Simd"))
    };
    let is_level = |parameter: &&TypeParam| -> bool {
        let predicates =
            generics.where_clause.iter().flat_map(|clause: &syn::WhereClause| &clause.predicates);
        let in_where_clause = predicates
            .filter_map(|predicate: &WherePredicate| predicate_on(&parameter.ident, predicate))
            .flat_map(|predicate: &PredicateType| &predicate.bounds);
        parameter.bounds.iter().chain(in_where_clause).any(is_simd)
    };
    let level: &TypeParam = generics.type_params().find(is_level)?;
    Some(level.ident.clone())
}

/// The predicate, if it bounds the type parameter `name`.
pub(crate) fn predicate_on<'a>(
    name: &Ident,
    predicate: &'a WherePredicate,
) -> Option<&'a PredicateType> {
    let WherePredicate::Type(predicate) = predicate else { return None };
    (*name == predicate.bounded_ty.to_token_stream().to_string()).then_some(predicate)
}

pub(crate) fn ends_with(path: &syn::Path, name: &str) -> bool {
    path.segments.last().is_some_and(|segment: &syn::PathSegment| segment.ident == name)
}

/// The names of the type and const parameters, as a turbofish takes them.
pub(crate) fn generic_arguments(generics: &Generics) -> Vec<Ident> {
    let name = |parameter: &GenericParam| -> Option<Ident> {
        match parameter {
            GenericParam::Type(parameter) => Some(parameter.ident.clone()),
            GenericParam::Const(parameter) => Some(parameter.ident.clone()),
            GenericParam::Lifetime(_) => None,
        }
    };
    generics.params.iter().filter_map(name).collect()
}

/// A plain name for the parameter at `index`: its own, if it has one.
pub(crate) fn name_of(pattern: &Pat, index: usize) -> Ident {
    match pattern {
        Pat::Ident(PatIdent { ident, .. }) => ident.clone(),
        _ => format_ident!("__argument_{index}"),
    }
}

/// The signature with a plain name for each parameter, and those names.
pub(crate) fn forwarding(sig: &Signature) -> (Signature, Vec<Tokens>) {
    let mut front: Signature = sig.clone();
    let mut names: Vec<Tokens> = Vec::new();
    for (index, input) in front.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) => {
                receiver.mutability = None;
                let name: syn::Token![self] = receiver.self_token;
                names.push(quote!(#name));
            }
            FnArg::Typed(typed) => {
                let name: Ident = name_of(&typed.pat, index);
                typed.pat = parse_quote!(#name);
                names.push(quote!(#name));
            }
        }
    }
    (front, names)
}
