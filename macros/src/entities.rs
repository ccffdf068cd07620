//! `#[derive(MapEntities)]`, and the same walk over the fields for `#[derive(Component)]`.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Fields, Ident, Member, Variant};

/// The statements that pass `map` to each field of `self` that can take it.
pub(crate) fn map_fields(input: &DeriveInput) -> Tokens {
    let is_packed: bool = input.attrs.iter().any(|attribute: &Attribute| {
        attribute.path().is_ident("repr")
            && attribute.to_token_stream().to_string().contains("packed")
    });
    let arm = |path: Tokens, fields: &Fields| -> Tokens {
        let members: Vec<Member> = fields.members().collect();
        let names: Vec<Ident> =
            (0..members.len()).map(|index: usize| format_ident!("__field_{index}")).collect();
        quote!(#path { #(#members: #names),* } => { #(::harrow_ecs::__private::Field(#names).try_map(map);)* })
    };
    let arms: Vec<Tokens> = match &input.data {
        // Nothing can borrow the fields of a packed struct or a union.
        Data::Struct(data) if !is_packed => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let of = |Variant { ident, fields, .. }: &Variant| arm(quote!(Self::#ident), fields);
            data.variants.iter().map(of).collect()
        }
        _ => Vec::new(),
    };
    if arms.is_empty() { quote!(let _ = map;) } else { quote!(match self { #(#arms)* }) }
}

pub(crate) fn derive(input: DeriveInput) -> syn::Result<Tokens> {
    let (name, body): (&Ident, Tokens) = (&input.ident, map_fields(&input));
    let (parameters, arguments, bounds): (_, _, _) = input.generics.split_for_impl();
    Ok(quote! {
        impl #parameters ::harrow_ecs::MapEntities for #name #arguments #bounds {
            #[allow(unused_imports, unused_variables)]
            fn map_entities(&mut self, map: &mut dyn FnMut(::harrow_ecs::Entity) -> ::harrow_ecs::Entity) {
                use ::harrow_ecs::__private::NoEntities as _;
                #body
            }
        }
    })
}
