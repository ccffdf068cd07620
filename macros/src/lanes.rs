//! `#[derive(Lanes)]`: declares the lanes and slices structs. A macro of `harrow-kernels` writes the
//! unsafe code, from the members and their true offsets.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Error, Field, Fields, GenericParam, Generics, Ident, Index, Member, Meta,
    PathSegment, Token, Type, Visibility, parse_quote,
};

use crate::levels::generic_arguments;

pub(crate) fn derive(input: DeriveInput, kernels: &Tokens) -> syn::Result<Tokens> {
    if let Data::Enum(data) = &input.data {
        return derive_enum(&input, data, kernels);
    }
    let fields: &Fields = checked_fields(&input)?;
    let DeriveInput { vis, ident: name, .. }: &DeriveInput = &input;
    let (lanes, slices): (Ident, Ident) =
        (format_ident!("{name}Lanes"), format_ident!("{name}Slices"));

    let mut generics: Generics = input.generics.clone();
    for parameter in &mut generics.params {
        match parameter {
            GenericParam::Type(parameter) => {
                parameter.default = None;
                parameter.bounds.push(parse_quote!(#kernels::Lanes));
            }
            GenericParam::Const(parameter) => parameter.default = None,
            GenericParam::Lifetime(lifetime) => {
                return Err(Error::new_spanned(lifetime, "a type with lanes can't borrow"));
            }
        }
    }
    let parameters: Tokens = generics.params.to_token_stream();
    let arguments: Vec<Ident> = generic_arguments(&generics);
    let bounds: Option<Tokens> =
        generics.where_clause.map(|clause: syn::WhereClause| clause.predicates.to_token_stream());

    let members: Vec<Member> = fields.members().collect();
    let types: Vec<&Type> = fields.iter().map(|field: &Field| &field.ty).collect();
    let indices: Vec<Index> = (0..members.len()).map(Index::from).collect();
    let bindings: Vec<Ident> =
        (0..members.len()).map(|index: usize| format_ident!("__member_{index}")).collect();

    let declare = |mirror: &Ident, doc: String, extra: Tokens, form: Tokens| -> Tokens {
        let declared: Vec<Tokens> =
            fields.iter().map(|field: &Field| mirror_field(field, &form, kernels)).collect();
        let body: Tokens = match fields {
            Fields::Named(_) => quote!(where #bounds { #(#declared),* }),
            _ => quote!((#(#declared),*) where #bounds;),
        };
        quote! {
            #[doc = #doc]
            #[allow(dead_code)]
            #vis struct #mirror<#extra, #parameters> #body
        }
    };
    let lanes_struct: Tokens = declare(
        &lanes,
        format!("One [`{name}`] for each lane."),
        quote!(__S: #kernels::Simd),
        quote!(Of<__S>),
    );
    let slices_struct: Tokens = declare(
        &slices,
        format!("One slice for each scalar field of [`{name}`]."),
        quote!(__V: #kernels::View),
        quote!(Slices<__V>),
    );

    let plain_type: Tokens = quote!(#name<#(#arguments),*>);
    let lanes_type: Tokens = quote!(#lanes<__S, #(#arguments),*>);
    let header: Tokens = quote!(impl<__S: #kernels::Simd, #parameters>);
    Ok(quote! {
        #lanes_struct
        #slices_struct

        #header ::core::marker::Copy for #lanes_type where #bounds {}

        #header ::core::clone::Clone for #lanes_type where #bounds {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        #header ::core::fmt::Debug for #lanes_type where #bounds {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(::core::stringify!(#lanes))
                    #(.field(::core::stringify!(#members), &self.#members))*
                    .finish()
            }
        }

        #kernels::__impl_vector!(impl[#parameters] #lanes_type where [#bounds]; plain #plain_type; #(#members)*);

        #kernels::__impl_lanes! {
            unsafe impl[#parameters] #plain_type where [#bounds];
            lanes #lanes: #lanes_type;
            slices #slices: #slices<__V, #(#arguments),*>;
            make Self { #(#members: #bindings),* };
            #(#indices #members as #bindings: #types = ::core::mem::offset_of!(Self, #members);)*
        }
    })
}

fn derive_enum(input: &DeriveInput, data: &syn::DataEnum, kernels: &Tokens) -> syn::Result<Tokens> {
    let DeriveInput { vis, ident: name, .. } = input;
    if let Some(variant) =
        data.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit))
    {
        return Err(Error::new_spanned(
            variant,
            "an enum that has fields has no lanes; keep the fields beside it, in a struct",
        ));
    } else if data.variants.is_empty() || !input.generics.params.is_empty() {
        return Err(Error::new_spanned(
            name,
            "an enum with lanes has a variant, and no generic parameter",
        ));
    }
    let mut reprs = Vec::new();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        reprs.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    let integers = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"];
    let repr = match &reprs[..] {
        [Meta::Path(repr)] if integers.iter().any(|integer| repr.is_ident(integer)) => {
            repr.get_ident()
        }
        _ => {
            return Err(Error::new_spanned(
                name,
                "an enum with lanes needs `#[repr(u8)]`, or that of another integer, and no other `repr`",
            ));
        }
    };
    let (lanes, variants) =
        (format_ident!("{name}Lanes"), data.variants.iter().map(|variant| &variant.ident));
    let doc = format!("One [`{name}`] for each lane.");
    Ok(quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug)]
        #vis struct #lanes<S: #kernels::Simd>(#kernels::__private::Choice<#name, S>);

        #kernels::__impl_enum!(unsafe impl #name as #repr; lanes #lanes; #(#variants)*);
    })
}

fn mirror_field(field: &Field, form: &Tokens, kernels: &Tokens) -> Tokens {
    let Field { vis, ident, colon_token, ty, .. }: &Field = field;
    let mirrored: Tokens = quote_spanned!(ty.span()=> <#ty as #kernels::Lanes>::#form);
    quote!(#[allow(missing_docs)] #vis #ident #colon_token #mirrored)
}

fn checked_fields(input: &DeriveInput) -> syn::Result<&Fields> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(Span::call_site(), "only a struct or an enum can have lanes"));
    };
    if data.fields.is_empty() {
        return Err(Error::new(
            Span::call_site(),
            "a struct without fields has no lanes; a kernel can filter on it with `With`",
        ));
    }
    if let Some(field) = data.fields.iter().find(|field: &&Field| never_has_lanes(&field.ty)) {
        return Err(Error::new_spanned(
            &field.ty,
            "this type has no lanes; use numbers, `bool`, `Entity`, `Option<Entity>`, enums without fields, glam's types or arrays of those, or move the field to a component of its own",
        ));
    }
    // A kernel can put any value in any field, so none may guard an invariant.
    let spelling = |vis: &Visibility| -> String { vis.to_token_stream().to_string() };
    for field in &data.fields {
        let as_visible: bool = matches!(input.vis, Visibility::Inherited)
            || matches!(field.vis, Visibility::Public(_))
            || spelling(&field.vis) == spelling(&input.vis)
            || (spelling(&field.vis) == spelling(&parse_quote!(pub(crate)))
                && !matches!(input.vis, Visibility::Public(_)));
        if !as_visible {
            let message: String = format!(
                "a field of a type with lanes must be as visible as the type; mark it `{}`",
                spelling(&input.vis).replace(" (", "(")
            );
            return Err(Error::new_spanned(field, message));
        }
    }
    Ok(&data.fields)
}

/// The usual mistakes, which would draw an error from each use of the field in the generated code.
fn never_has_lanes(ty: &Type) -> bool {
    match ty {
        Type::Array(array) => never_has_lanes(&array.elem),
        Type::Reference(_) | Type::Tuple(_) => true,
        Type::Path(path) if path.qself.is_none() && path.path.segments.len() == 1 => {
            let PathSegment { ident, arguments, .. }: &PathSegment = &path.path.segments[0];
            let names: &[&str] = match arguments.is_empty() {
                true => &["String", "u128", "i128"],
                false if ident == "Option" => {
                    return ["f32", "f64", "i32", "u32", "bool"].iter().any(|name| {
                        arguments.to_token_stream().to_string() == format!("< {name} >")
                    });
                }
                false => &["Vec", "HashMap", "Rc"],
            };
            names.iter().any(|name: &&str| ident == name)
        }
        _ => false,
    }
}
