//! Helpers that are generic in the level, and name the types of lanes themselves.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, Ident, ItemFn, ReceiverKind, Signature, Type, parse_quote};

use super::{running, undoing};
use crate::flow::{self, Dialect, Handle, Kind, Parameter, names};
use crate::levels::{self, forwarding, generic_arguments, level_parameter};

fn handle(ty: &Type) -> Option<Handle> {
    match ty {
        Type::Reference(reference) => handle(&reference.elem)
            .map(|_| if reference.mutability.is_some() { Handle::Mutable } else { Handle::Shared }),
        Type::Path(path) => match &*names::last(&path.path) {
            "Active" => Some(Handle::Active),
            "LookupLanes" => Some(Handle::Lookup),
            "Accumulator" | "ActLanes" | "ExtractLanes" | "LazyLanes" => Some(Handle::Value),
            _ => None,
        },
        _ => None,
    }
}

/// The signature of what a kernel calls, and its body, which goes on to `call`.
fn entry(sig: &Signature, name: Ident, level: &Ident, call: &Tokens, kernels: &Tokens) -> Tokens {
    let (mut entry, names) = forwarding(sig);
    let is_written = |input: &FnArg| match input {
        FnArg::Receiver(receiver) => matches!(receiver.kind, ReceiverKind::Reference(.., Some(_))),
        FnArg::Typed(typed) => {
            matches!(&*typed.ty, Type::Reference(it) if it.mutability.is_some())
                && handle(&typed.ty).is_none()
        }
    };
    // What is written through a reference that it returns is blended where that happens.
    let lends = sig.output.to_token_stream().to_string().contains('&');
    let written = Vec::from_iter(
        sig.inputs.iter().zip(names).filter(|it| is_written(it.0) && !lends).map(|it| it.1),
    );
    let (running, body) = (running(), undoing(call, &written, level, kernels));
    entry.inputs.insert(
        usize::from(sig.receiver().is_some()),
        parse_quote!(#running: impl #kernels::__private::flow::Running<#level>),
    );
    entry.ident = name;
    quote!(#entry { #body })
}

fn hidden(attributes: &[Attribute]) -> Tokens {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)* #[doc(hidden)] #[allow(dead_code, non_camel_case_types, unused_variables, clippy::all)])
}

/// The macro can't see which fields of `Self` are lanes, so the body stays as it is.
pub(super) fn method(function: &ItemFn, kernels: &Tokens) -> syn::Result<Tokens> {
    let ItemFn { attrs, vis, sig, .. } = function;
    let level = level_parameter(&sig.generics).unwrap_or(Ident::new("S", Span::call_site()));
    let (name, names, generics) = (&sig.ident, forwarding(sig).1, generic_arguments(&sig.generics));
    let call = quote!(Self::#name::<#(#generics),*>(#(#names),*));
    let entry =
        entry(sig, names::helper_name(&name.to_string(), name.span()), &level, &call, kernels);
    let (original, hidden) = (levels::untouched(function.clone(), kernels)?, hidden(attrs));
    Ok(quote!(#original #hidden #[inline(always)] #vis #entry))
}

pub(super) fn function(function: &ItemFn, kernels: &Tokens) -> syn::Result<Tokens> {
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let level = level_parameter(&sig.generics).expect("it has one");
    let ((front, names), active, running) = (forwarding(sig), flow::active(), running());
    let vectors = Vec::from_iter(
        sig.generics
            .type_params()
            .filter(|it| names::mentions_level(it.bounds.to_token_stream(), &level)),
    );
    let mut parameters = Vec::new();
    for (input, name) in sig.inputs.iter().zip(&names) {
        let FnArg::Typed(typed) = input else { unreachable!("it is no method") };
        let ty = typed.ty.to_token_stream();
        let is_lanes = names::mentions_level(ty.clone(), &level)
            || vectors.iter().any(|other| names::mentions_level(ty.clone(), &other.ident));
        let kind = match handle(&typed.ty) {
            Some(handle) => Kind::Handle(handle),
            None if is_lanes && ty.to_string().contains("Option <") => {
                Kind::Holder(Box::new(Kind::Lanes))
            }
            None => {
                if is_lanes {
                    Kind::Lanes
                } else {
                    Kind::Uniform
                }
            }
        };
        parameters.push(Parameter {
            pattern: (*typed.pat).clone(),
            value: name.clone(),
            kind,
            is_lent: matches!(&*typed.ty, Type::Reference(it) if it.mutability.is_some()),
            term: None,
        });
    }
    let flow::Body { tokens, has_closures, .. } =
        if parameters.iter().all(|parameter| parameter.kind == Kind::Uniform) {
            // No lanes come in, so it is an ordinary function that gets the level's instructions.
            let (patterns, block) = (
                parameters.iter().map(|it| &it.pattern),
                crate::conditions::check(block.to_token_stream(), kernels),
            );
            flow::Body {
                tokens: quote!(#(let #patterns = #names;)* #block),
                has_closures: true,
                ..Default::default()
            }
        } else {
            flow::lower(block, &parameters, Dialect::Lanes, &level, kernels)
        };

    let mut inner =
        ItemFn { sig: front.clone(), vis: syn::Visibility::Inherited, ..function.clone() };
    inner.attrs.retain(levels::applies_to_body);
    inner.sig.ident = parse_quote!(__lanes);
    inner.sig.inputs.insert(0, parse_quote!(#active: #kernels::Mask<#level>));
    let inner = levels::expand(&inner, &quote!({ #tokens }), has_closures, kernels)?;

    let (name, generics, flow, hidden) = (
        &sig.ident,
        generic_arguments(&sig.generics),
        quote!(#kernels::__private::flow),
        hidden(attrs),
    );
    let call =
        quote!({ #inner __lanes::<#(#generics),*>(#flow::Running::lanes(#running), #(#names),*) });
    let entry = entry(sig, parse_quote!(in_lanes), &level, &call, kernels);
    let tracks = Vec::from_iter(attrs.iter().filter(|it| it.path().is_ident("track_caller")));
    let attrs = attrs.iter().filter(|attribute| !attribute.path().is_ident("inline"));
    Ok(quote! {
        #(#attrs)*
        #[inline(always)]
        #[allow(dead_code)]
        #vis #front {
            #name::<()>::in_lanes::<#(#generics),*>(#flow::Everyone(#flow::all::<#level>()), #(#names),*)
        }

        #hidden
        #vis struct #name<__S> {
            level: ::core::marker::PhantomData<__S>,
        }

        #hidden
        impl<__S> #name<__S> {
            #vis fn check() {}
        }

        #hidden
        impl #name<()> {

            #(#tracks)*
            #[inline(always)]
            #vis #entry
        }
    })
}
