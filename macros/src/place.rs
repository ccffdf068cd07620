//! `#[derive(Place)]`.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields};

pub(crate) fn derive(input: DeriveInput) -> syn::Result<Tokens> {
    let fields = if let Data::Struct(data) = &input.data { &data.fields } else { &Fields::Unit };
    let is_named = |field: &syn::Field| field.ident.as_ref().is_some_and(|it| it == "position");
    let mut all = fields.iter().zip(fields.members());
    let Some((field, member)) = all.find(|it| fields.len() == 1 || is_named(it.0)) else {
        return Err(Error::new_spanned(
            &input.ident,
            "`Place` takes a struct's only field, or the one named `position`; for any other type, implement it by hand",
        ));
    };
    let (ecs, name, point) = (crate::paths::ecs(), &input.ident, &field.ty);
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        impl #parameters #ecs::spatial::Place for #name #arguments #bounds {
            type Point = #point;

            #[inline(always)]
            fn point(&self) -> #point {
                self.#member
            }
        }
    })
}
