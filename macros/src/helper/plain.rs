//! Helpers with plain signatures.
//!
//! The function that plain code calls runs the lanes at the scalar level, so it gives the same bits. The body is
//! also kept as it is written, where nothing calls it, so that the compiler checks it as plain Rust.

use proc_macro2::{Group, Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Error, FnArg, Ident, ImplItem, ImplItemFn, ItemFn, ItemImpl, ReceiverKind,
    ReturnType, Signature, Type, parse_quote,
};

use super::{running, undoing};
use crate::flow::{self, Dialect, Kind, Parameter, names};
use crate::levels::{self, forwarding, generic_arguments};

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Uniform,
    Value,
    Shared,
    Mutable,
}

/// What the generated functions of one helper are made from.
struct Parts<'a> {
    level: Ident,
    flow: Tokens,
    /// The name, the way and the type of each parameter. That of a reference is what it refers to.
    inputs: Vec<(Tokens, Passing, &'a Type)>,
    output: Tokens,
}

fn is_uniform(attribute: &Attribute) -> bool {
    attribute.path().is_ident("uniform")
}

fn without_attributes(sig: &Signature) -> Signature {
    let mut sig = sig.clone();
    for input in &mut sig.inputs {
        let (FnArg::Receiver(syn::Receiver { attrs, .. })
        | FnArg::Typed(syn::PatType { attrs, .. })) = input;
        attrs.retain(|attribute| !is_uniform(attribute));
    }
    sig
}

impl<'a> Parts<'a> {
    fn new(sig: &'a Signature, kernels: &Tokens) -> syn::Result<Self> {
        levels::check_plain(sig)?;
        let (level, flow) = (Ident::new("S", Span::call_site()), quote!(#kernels::__private::flow));
        if names::mentions_level(sig.to_token_stream(), &level) {
            return Err(levels::missing_level(sig));
        } else if let Some(parameter) = sig.generics.type_params().next() {
            return Err(Error::new_spanned(
                parameter,
                "a helper with a plain signature can't be generic in a type; write one for each type",
            ));
        }
        let mut inputs = Vec::new();
        for (input, name) in sig.inputs.iter().zip(forwarding(sig).1) {
            let FnArg::Typed(typed) = input else { unreachable!("`self` has been replaced") };
            let (passing, ty) = match &*typed.ty {
                Type::Reference(it)
                    if it.mutability.is_some()
                        && (typed.attrs.iter().any(is_uniform)
                            || matches!(*it.elem, Type::Slice(_))) =>
                {
                    return Err(Error::new_spanned(
                        it,
                        "a helper can't write what all entities share; return a value, and act on it in the kernel",
                    ));
                }
                ty if typed.attrs.iter().any(is_uniform) => (Passing::Uniform, ty),
                ty @ Type::Reference(it) if matches!(*it.elem, Type::Slice(_)) => {
                    (Passing::Uniform, ty)
                }
                ty @ Type::Path(it) if names::last(&it.path) == "Stream" => (Passing::Uniform, ty),
                Type::Reference(it) => (
                    if it.mutability.is_some() { Passing::Mutable } else { Passing::Shared },
                    &*it.elem,
                ),
                ty => (Passing::Value, ty),
            };
            inputs.push((name, passing, ty));
        }
        let output = match &sig.output {
            ReturnType::Type(_, ty) if ty.to_token_stream().to_string().contains('&') => {
                return Err(Error::new_spanned(
                    ty,
                    "a helper can't return a reference; return the value",
                ));
            }
            ReturnType::Type(_, ty) => names::lanes_type(ty, &level, &flow),
            ReturnType::Default => quote!(()),
        };
        Ok(Self { level, flow, inputs, output })
    }

    fn lanes(&self, ty: &Type) -> Tokens {
        names::lanes_type(ty, &self.level, &self.flow)
    }

    /// The parameters of what a kernel calls, which take plain values as well as lanes.
    fn lenient(&self) -> Vec<Tokens> {
        let Self { level, flow, .. } = self;
        let parameter =
            |(name, passing, ty): &(Tokens, Passing, &Type)| match (passing, self.lanes(ty)) {
                (Passing::Uniform, _) => quote!(#name: #ty),
                (Passing::Value, lanes) => quote!(#name: impl #flow::Widen<#level, Lanes = #lanes>),
                (Passing::Shared, lanes) => {
                    quote!(#name: &impl #flow::Widen<#level, Lanes = #lanes>)
                }
                (Passing::Mutable, lanes) => quote!(#name: &mut #lanes),
            };
        self.inputs.iter().map(parameter).collect()
    }

    fn named(&self, wanted: Passing) -> Vec<Tokens> {
        self.inputs.iter().filter(|input| input.1 == wanted).map(|input| input.0.clone()).collect()
    }

    /// The body of the function that plain code calls.
    fn scalar_call(&self, entry: &Tokens) -> Tokens {
        let (flow, written) = (&self.flow, self.named(Passing::Mutable));
        let [copies, result] =
            ["copies", "result"].map(|name| Ident::new(name, Span::mixed_site()));
        let mut indices = (0..).map(syn::Index::from);
        let arguments =
            Vec::from_iter(self.inputs.iter().map(|(name, passing, _)| match passing {
                Passing::Mutable => {
                    indices.next().map_or(Tokens::new(), |index| quote!(&mut #copies.#index))
                }
                _ => name.clone(),
            }));
        let indices = (0..written.len()).map(syn::Index::from);
        quote! {
            #[allow(unused_mut, unused_variables, clippy::let_unit_value)]
            let mut #copies = (#(#flow::widen::<#flow::Scalar, _>(*#written),)*);
            #[allow(clippy::let_unit_value)]
            let #result = #entry(#flow::Everyone(#flow::all::<#flow::Scalar>()), #(#arguments),*);
            #(*#written = #flow::Plain::<#flow::Scalar>::from_lane(&#copies.#indices, 0);)*
            #flow::Plain::<#flow::Scalar>::from_lane(&#result, 0)
        }
    }
}

/// The type that has the function's name, with its lanes.
fn companion(function: &ItemFn, parts: &Parts<'_>, kernels: &Tokens) -> syn::Result<Tokens> {
    let (ItemFn { attrs, vis, sig, block, .. }, Parts { level, flow, inputs, output }) =
        (function, parts);
    let (active, running, name) = (flow::active(), running(), &sig.ident);
    let (mut parameters, mut exact, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (input, (name, passing, ty)) in sig.inputs.iter().zip(inputs) {
        let FnArg::Typed(typed) = input else { unreachable!("`self` has been replaced") };
        let (lanes, kind) = (
            parts.lanes(ty),
            if *passing == Passing::Uniform { Kind::Uniform } else { Kind::Lanes },
        );
        let (ty, argument) = match passing {
            Passing::Uniform => (quote!(#ty), quote!(#name)),
            Passing::Value => (lanes, quote!(#flow::widen::<#level, _>(#name))),
            Passing::Shared => (quote!(&#lanes), quote!(&#flow::widen::<#level, _>(*#name))),
            Passing::Mutable => (quote!(&mut #lanes), quote!(#name)),
        };
        exact.push(quote!(#name: #ty));
        arguments.push(argument);
        parameters.push(Parameter {
            pattern: (*typed.pat).clone(),
            value: name.clone(),
            kind,
            is_lent: *passing == Passing::Mutable,
            term: None,
        });
    }
    let flow::Body { tokens, has_closures, .. } =
        flow::lower(block, &parameters, Dialect::Plain, level, kernels);

    let (generics, constants) = (&sig.generics.params, generic_arguments(&sig.generics));
    let mut with_level = sig.generics.clone();
    with_level
        .params
        .insert(sig.generics.lifetimes().count(), parse_quote!(#level: #kernels::Simd));
    let inherited = Vec::from_iter(attrs.iter().filter(|it| levels::applies_to_body(it)));
    let inner = parse_quote!(#(#inherited)* #[allow(unused_variables)] fn __lanes #with_level(#active: #kernels::Mask<#level>, #(#exact),*) -> #output {});
    let inner = levels::expand(&inner, &quote!({ #tokens }), has_closures, kernels)?;
    let call = quote!(__lanes::<#level, #(#constants),*>(#flow::Running::lanes(#running), #(#arguments),*));
    let (body, lenient) =
        (undoing(&call, &parts.named(Passing::Mutable), level, kernels), parts.lenient());
    let checked = Signature { ident: parse_quote!(__checked), ..without_attributes(sig) };
    let conditions = Vec::from_iter(attrs.iter().filter(|it| it.path().is_ident("cfg")));
    Ok(quote! {
        #(#conditions)*
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #vis struct #name<#level> {
            level: ::core::marker::PhantomData<#level>,
        }

        #(#conditions)*
        #[doc(hidden)]
        #[allow(dead_code, clippy::too_many_arguments, clippy::unused_unit)]
        impl<#level: #kernels::Simd> #name<#level> {
            #vis fn check() {}

            #[inline(always)]
            #vis fn in_lanes<#generics>(#running: impl #flow::Running<#level>, #(#lenient),*) -> #output {
                #(#inherited)*
                #checked #block
                #inner
                #body
            }
        }
    })
}

fn front(
    attributes: &[Attribute],
    vis: &syn::Visibility,
    sig: &Signature,
    body: &Tokens,
) -> Tokens {
    let (attributes, sig) = (
        attributes
            .iter()
            .filter(|it| !it.path().is_ident("inline") && !it.path().is_ident("helper")),
        forwarding(&without_attributes(sig)).0,
    );
    quote!(#(#attributes)* #[inline] #[allow(dead_code)] #vis #sig { #body })
}

pub(super) fn function(function: &ItemFn, kernels: &Tokens) -> syn::Result<Tokens> {
    let ItemFn { attrs, vis, sig, .. } = function;
    let (parts, name, constants) =
        (Parts::new(sig, kernels)?, &sig.ident, generic_arguments(&sig.generics));
    let front =
        front(attrs, vis, sig, &parts.scalar_call(&quote!(#name::in_lanes::<#(#constants),*>)));
    let companion = companion(function, &parts, kernels)?;
    Ok(quote!(#front #companion))
}

/// Replaces `Self` with `ty`, and the value `self` with `this`.
fn without_self(tokens: Tokens, ty: &Tokens, this: &Ident) -> Tokens {
    let trees = Vec::from_iter(tokens);
    let replaced =
        trees.iter().enumerate().map(|(index, tree)| match (tree, trees.get(index + 1)) {
            (TokenTree::Ident(name), _) if name == "Self" => ty.clone(),
            (TokenTree::Ident(name), Some(TokenTree::Punct(next)))
                if name == "self" && next.as_char() == ':' =>
            {
                tree.to_token_stream()
            }
            (TokenTree::Ident(name), _) if name == "self" => {
                Ident::new(&this.to_string(), this.span().located_at(name.span())).to_token_stream()
            }
            (TokenTree::Group(old), _) => {
                let mut new = Group::new(old.delimiter(), without_self(old.stream(), ty, this));
                new.set_span(old.span());
                new.to_token_stream()
            }
            _ => tree.to_token_stream(),
        });
    replaced.collect()
}

/// A method as a function whose first parameter is `this`.
fn freed(method: &ImplItemFn, block: &ItemImpl, this: &Ident) -> syn::Result<ItemFn> {
    let (mut sig, ImplItemFn { attrs, block: body, .. }) = (method.sig.clone(), method);
    if let Some(syn::Receiver { attrs, mutability, kind, .. }) = method.sig.receiver() {
        sig.inputs[0] = match kind {
            ReceiverKind::Value => parse_quote!(#(#attrs)* #mutability #this: Self),
            ReceiverKind::Reference(_, lifetime, mutability) => {
                parse_quote!(#(#attrs)* #this: &#lifetime #mutability Self)
            }
            _ => {
                return Err(Error::new_spanned(
                    &sig.inputs[0],
                    "a helper takes `self`, `&self` or `&mut self`",
                ));
            }
        };
    }
    sig.ident = format_ident!("__method_{}", sig.ident);
    for parameter in block.generics.params.iter().rev() {
        sig.generics.params.insert(0, parameter.clone());
    }
    // In an expression, the arguments of a type need `::`.
    let mut ty = (*block.self_ty).clone();
    if let Type::Path(path) = &mut ty
        && let Some(syn::PathArguments::AngleBracketed(arguments)) =
            path.path.segments.last_mut().map(|last| &mut last.arguments)
    {
        arguments.colon2_token = Some(Default::default());
    }
    let attrs = attrs.iter().filter(|it| levels::applies_to_body(it));
    syn::parse2(without_self(quote!(#(#attrs)* #sig #body), &ty.to_token_stream(), this))
}

/// Each method becomes a function, which the plain type and its lanes both forward to.
pub(super) fn methods(block: &ItemImpl, kernels: &Tokens) -> syn::Result<Tokens> {
    let (this, running, ty) = (Ident::new("this", Span::mixed_site()), running(), &block.self_ty);
    let Type::Path(syn::TypePath { path, .. }) = &**ty else {
        return Err(Error::new_spanned(
            ty,
            "`#[helper]` goes on the `impl` of a struct or an enum",
        ));
    };
    if let Some(constant) = block.generics.const_params().next() {
        return Err(Error::new_spanned(
            constant,
            "`#[helper]` can't go on an `impl` that is generic",
        ));
    }
    let (mut companions, mut on_plain, mut on_lanes) =
        (Tokens::new(), Tokens::new(), Tokens::new());
    for item in &block.items {
        let ImplItem::Fn(method @ ImplItemFn { attrs, vis, sig, .. }) = item else {
            on_plain.extend(item.to_token_stream());
            continue;
        };
        let function = freed(method, block, &this)?;
        let parts = Parts::new(&function.sig, kernels)?;
        companions.extend(companion(&function, &parts, kernels)?);
        let (Parts { level, flow, output, inputs }, free, name) =
            (&parts, &function.sig.ident, &sig.ident);
        let (constants, generics) = (generic_arguments(&sig.generics), &sig.generics.params);
        let entry = quote!(#free::in_lanes::<#(#constants),*>);
        let (receiver, skipped) = (sig.receiver(), usize::from(sig.receiver().is_some()));
        let alias = receiver.map(|it| it.self_token).map(|token| quote!(let #this = #token;));
        let call = parts.scalar_call(&entry);
        on_plain.extend(front(attrs, vis, sig, &quote!(#alias #call)));

        let first = receiver.and_then(|_| {
            forwarding(&without_attributes(sig)).0.inputs.first().map(|it| quote!(#it,))
        });
        let (lenient, all) =
            (&parts.lenient()[skipped..], Vec::from_iter(inputs.iter().map(|input| &input.0)));
        let conditions = attrs.iter().filter(|it| it.path().is_ident("cfg"));
        let head = quote!(#(#conditions)* #[doc(hidden)] #[inline(always)] #[allow(dead_code, clippy::all)] #vis fn);
        let helper = names::helper_name(&name.to_string(), name.span());
        let rest = quote!((#first #running: impl #flow::Running<#level>, #(#lenient),*) -> #output { #alias #entry(#running, #(#all),*) });
        let passing = receiver.map(|_| inputs[0].1);
        if passing != Some(Passing::Mutable) {
            let mut generics = sig.generics.clone();
            generics
                .params
                .insert(generics.lifetimes().count(), parse_quote!(#level: #kernels::Simd));
            on_plain.extend(quote!(#head #helper #generics #rest));
        }
        if passing.is_some_and(|passing| passing != Passing::Uniform) {
            on_lanes.extend(quote!(#head #helper<#generics> #rest));
        }
        if names::is_builtin(&name.to_string()) {
            if passing == Some(Passing::Uniform) {
                return Err(Error::new_spanned(
                    name,
                    format!(
                        "lanes have a method `{name}`, so one that takes a uniform `self` needs another name"
                    ),
                ));
            }
            on_lanes.extend(quote! {
                #head #name<#generics>(#first #(#lenient),*) -> #flow::Deferred<impl ::core::ops::FnOnce(#flow::Only<#level>) -> #output> {
                    #alias
                    #flow::Deferred(#[inline(always)] move |#running| #entry(#running, #(#all),*))
                }
            });
        }
    }

    let mut lanes = path.clone();
    if let Some(last) = lanes.segments.last_mut() {
        last.ident = format_ident!("{}Lanes", last.ident, span = last.ident.span());
    }
    let on_lanes =
        (!on_lanes.is_empty()).then(|| quote!(impl<S: #kernels::Simd> #lanes<S> { #on_lanes }));
    let (attrs, generics) = (&block.attrs, &block.generics);
    Ok(quote! {
        const _: () = {
            #companions
            #(#attrs)*
            impl #generics #ty { #on_plain }
            #on_lanes
        };
    })
}
