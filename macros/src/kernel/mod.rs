//! `#[kernel]`: wraps the body in a function for each level that holds the loop over rows.
//!
//! The body becomes a closure with one call site in that function, so it is always inlined. A short one
//! has two.

mod length;
mod parameters;
mod postpone;

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Generics, Ident, ItemFn, ReturnType, Token, Type, parse_quote};

use crate::dispatch::marker;
use crate::flow::syntax::size;
use crate::flow::{self, Dialect, names};
use crate::levels::{self, check_plain, generic_arguments, level_parameter};
use length::{MOST_DOUBLED_TOKENS, MOST_SHORT_TOKENS, weight};
use parameters::{Parts, sort};

/// `(a, (b, ()))`: a list that traits can walk at any length.
pub(crate) fn nested<T: ToTokens>(items: impl DoubleEndedIterator<Item = T>) -> Tokens {
    items.rev().fold(quote!(()), |rest: Tokens, item: T| quote!((#item, #rest)))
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

    let mut marked = (**body).clone();
    postpone::mark(&mut marked, &uniform_names);
    let flow::Body {
        tokens: body,
        has_closures,
        may_diverge,
        has_chain,
        members,
        is_ordered,
        postpones,
    } = flow::lower(&marked, &parameters, Dialect::Kernel, &parse_quote!(S), kernels);
    let is_short =
        !may_diverge && !postpones && weight(quote!(#(#statements)*)) <= MOST_SHORT_TOKENS;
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
    let later = flow::later();
    let later = postpones.then(|| quote!(let #later = __work.later(#block);));
    let run = levels::expand(
        &parse_quote! {
            fn __run #generics(__work: &#ecs::Work<'_, #query>, __lookups: &#ecs::Open<'_, #lookups>, __uniforms: #uniforms, __outputs: #ecs::Out<'_, #outputs>) #bounds {}
        },
        &quote!({
            #ecs::drive::<S, #query, _, __Members, #count, #is_short, #postpones>(__work, __lookups, __outputs, #inline move |#term_names, #block, __outputs| {
                let #active = #kernels::__private::flow::settled(#block.__lanes());
                #[allow(unused_mut)]
                let mut #notes = [#(#written),*];
                #bindings
                #later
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
    let places = (0..uniform_names.len()).map(syn::Index::from);
    let routes = nested(places.map(|place| quote!(#ecs::Uniform(&__uniforms.#place).__routes())));
    let routes = (!is_ordered && !uniform_names.is_empty())
        .then(|| quote!(#[allow(unused_imports)] use #ecs::NoRoutes as _; #routes));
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

            #ecs::bind::<#query, #filters, #lookups, _, _, _, #cost, #postpones>((#(#uniform_names,)*), #output_values, |cpu| {
                #kernels::__private::#unit run(cpu, __Job::<#(#arguments),*>(::core::marker::PhantomData))
            }, |__uniforms| {
                #routes
            })
        }
    })
}
