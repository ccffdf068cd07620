//! `#[dispatch]`: a helper behind a front that takes the level as a value.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::quote;
use syn::{
    Error, FnArg, GenericParam, Generics, Ident, ItemFn, Lifetime, ReturnType, Signature, Type,
    Visibility, WherePredicate, parse_quote,
};

use crate::levels::{self, forwarding, generic_arguments, level_parameter, missing_level};

pub(crate) fn expand(function: ItemFn, kernels: &Tokens) -> syn::Result<Tokens> {
    let ItemFn { attrs, vis, sig, .. }: &ItemFn = &function;
    let level: Ident = level_parameter(&sig.generics).ok_or_else(|| missing_level(sig))?;
    let mut types: Vec<&Type> = Vec::new();
    for input in &sig.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                return Err(Error::new_spanned(receiver, "`#[dispatch]` goes on a free function"));
            }
            FnArg::Typed(typed) => {
                levels::refuse_opaque_parameter(&typed.ty)?;
                types.push(&typed.ty);
            }
        }
    }

    let (mut front, names): (Signature, Vec<Tokens>) = forwarding(sig);
    let is_other = |parameter: &GenericParam| -> bool {
        !matches!(parameter, GenericParam::Type(ty) if ty.ident == level)
    };
    front.generics.params = sig
        .generics
        .params
        .iter()
        .filter(|parameter: &&GenericParam| is_other(parameter))
        .cloned()
        .collect();
    if let Some(clause) = &mut front.generics.where_clause {
        clause.predicates = clause
            .predicates
            .iter()
            .filter(|predicate: &&WherePredicate| levels::predicate_on(&level, predicate).is_none())
            .cloned()
            .collect();
    }
    let cpu: Ident = Ident::new("cpu", Span::mixed_site());
    let entry = Ident::new("entry", Span::mixed_site());
    front.inputs.insert(0, parse_quote!(#cpu: #kernels::Cpu));

    let mut body: ItemFn = function.clone();
    body.attrs.clear();
    body.vis = Visibility::Inherited;
    body.sig.ident = parse_quote!(__body);
    let body: Tokens = levels::untouched(body, kernels)?;

    // The job gives a function pointer, whose type elides lifetimes exactly as the signature does.
    let output: &ReturnType = &sig.output;
    let all_arguments: Vec<Ident> = generic_arguments(&sig.generics);
    let arguments: Vec<Ident> = generic_arguments(&front.generics);
    let (parameters, job_arguments, bounds): (_, _, _) = front.generics.split_for_impl();
    let marker: Tokens = marker(&front.generics);
    Ok(quote! {
        #(#attrs)*
        #vis #front {
            #body

            struct __Job #parameters (#marker) #bounds;

            impl #parameters #kernels::__private::Job for __Job #job_arguments #bounds {
                type Output = fn(#(#types),*) #output;

                #[inline(always)]
                fn run<#level: #kernels::Simd>(self) -> Self::Output {
                    __body::<#(#all_arguments),*>
                }
            }

            #[allow(clippy::type_complexity)]
            let #entry: fn(#(#types),*) #output = #kernels::__private::run(#cpu, __Job::<#(#arguments),*>(::core::marker::PhantomData));
            if #kernels::__private::has_standard_floats() {
                #entry(#(#names),*)
            } else {
                #kernels::__private::with_standard_floats(move || #entry(#(#names),*))
            }
        }
    })
}

/// A `PhantomData` that uses each lifetime and type parameter.
pub(crate) fn marker(generics: &Generics) -> Tokens {
    let lifetimes: Vec<&Lifetime> =
        generics.lifetimes().map(|parameter: &syn::LifetimeParam| &parameter.lifetime).collect();
    let types: Vec<&Ident> =
        generics.type_params().map(|parameter: &syn::TypeParam| &parameter.ident).collect();
    quote!(::core::marker::PhantomData<fn() -> (#(&#lifetimes (),)* #(*const #types,)*)>)
}
