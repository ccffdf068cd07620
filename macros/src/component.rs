//! `#[derive(Component)]`.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{DeriveInput, Generics, Ident, parse_quote};

pub(crate) fn derive(input: DeriveInput) -> syn::Result<Tokens> {
    let mut split: bool = false;
    for attribute in &input.attrs {
        if attribute.path().is_ident("harrow") {
            attribute.parse_nested_meta(|option: ParseNestedMeta<'_>| {
                if !option.path.is_ident("split") {
                    return Err(option.error("unknown option; the only one is `split`"));
                }
                split = true;
                Ok(())
            })?;
        }
    }

    let name: &Ident = &input.ident;
    let (layout, bound): (Tokens, Tokens) = if split {
        (quote!(::harrow_ecs::storage::Split), quote!(::harrow_ecs::kernels::Lanes))
    } else {
        (
            quote!(::harrow_ecs::storage::Whole),
            quote!(::core::marker::Send + ::core::marker::Sync + 'static),
        )
    };
    let mut generics: Generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: #bound));
    }
    let (parameters, arguments, bounds): (_, _, _) = generics.split_for_impl();
    Ok(quote! {
        impl #parameters ::harrow_ecs::Component for #name #arguments #bounds {
            type Layout = #layout;
        }
    })
}
