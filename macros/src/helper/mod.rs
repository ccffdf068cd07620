//! `#[helper]`: a function that kernels can call with lanes.
//!
//! A call from a kernel or a helper passes the lanes that are running. For a function it goes to `in_lanes` of a
//! type that has the function's name, and for a method to a sibling whose name starts with `__helper_`.

mod generic;
mod plain;

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote};
use syn::{Error, Ident, Item};

use crate::levels::{level_parameter, mentions_self};

pub(crate) fn expand(item: Item, kernels: &Tokens) -> syn::Result<Tokens> {
    match item {
        Item::Fn(function)
            if mentions_self(function.sig.to_token_stream())
                || function.sig.receiver().is_some() =>
        {
            generic::method(&function, kernels)
        }
        Item::Fn(function) if level_parameter(&function.sig.generics).is_some() => {
            generic::function(&function, kernels)
        }
        Item::Fn(function) => plain::function(&function, kernels),
        Item::Impl(block)
            if block.trait_.is_none() && block.generics.type_params().next().is_none() =>
        {
            plain::methods(&block, kernels)
        }
        other => Err(Error::new(
            syn::spanned::Spanned::span(&other),
            "`#[helper]` goes on a function, or on an `impl` that has no trait and no type parameter",
        )),
    }
}

/// The parameter that says which lanes are running.
fn running() -> Ident {
    Ident::new("__running", Span::mixed_site())
}

/// Makes a call that writes all lanes of the `written` references, and puts back those that aren't running.
fn undoing(call: &Tokens, written: &[Tokens], level: &Ident, kernels: &Tokens) -> Tokens {
    if written.is_empty() {
        return call.clone();
    }
    let (running, indices) = (running(), (0..written.len()).map(syn::Index::from));
    let [kept, result] = ["kept", "result"].map(|name| Ident::new(name, Span::mixed_site()));
    quote! {
        #[allow(unused_imports)]
        use #kernels::__private::flow::methods::*;
        let #kept = (#(#kernels::__private::flow::Undo(&*#written, ::core::marker::PhantomData::<#level>).__keep(),)*);
        let #result = #call;
        #(#kept.#indices.restore(#running, &mut *#written);)*
        #result
    }
}
