//! The derives and attributes of `harrow-ecs` and `harrow-kernels`. Use them through those crates.
//!
//! Generated code has to name the crate that the user depends on, so what both crates export comes
//! twice: the `standalone` forms name `harrow_kernels`.

#![forbid(unsafe_code)]

mod component;
mod conditions;
mod dispatch;
mod entities;
mod flow;
mod helper;
mod kernel;
mod lanes;
mod levels;
mod named;
mod paths;
mod place;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use syn::parse::Parse;

use paths::{standalone, through_ecs};

fn expand<T: Parse>(
    input: TokenStream,
    with: impl FnOnce(T) -> syn::Result<Tokens>,
) -> TokenStream {
    syn::parse(input).and_then(with).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Expands an attribute that takes no arguments.
fn attribute<T: Parse>(
    arguments: TokenStream,
    function: TokenStream,
    kernels: &Tokens,
    with: fn(T, &Tokens) -> syn::Result<Tokens>,
) -> TokenStream {
    expand(function, |function: T| {
        syn::parse::<syn::parse::Nothing>(arguments)?;
        with(function, kernels)
    })
}

/// Makes a type a component. The trait of the same name lists the options of `#[harrow(…)]`.
#[proc_macro_derive(Component, attributes(harrow))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, component::derive)
}

/// Makes a struct of components and other bundles a bundle. The trait of the same name has an example.
#[proc_macro_derive(Bundle)]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    expand(input, named::bundle)
}

/// Lets a query fetch a struct `Foo` of terms. It makes `FooItem<'w>` for one entity and `FooColumns<'w>` for one
/// chunk, with the same fields. The page on queries in the manual has an example.
#[proc_macro_derive(Terms)]
pub fn derive_terms(input: TokenStream) -> TokenStream {
    expand(input, named::terms)
}

/// Lets a system take a struct of parameters. The page on systems in the manual has an example.
#[proc_macro_derive(Params)]
pub fn derive_params(input: TokenStream) -> TokenStream {
    expand(input, named::params)
}

/// Blends a struct field by field, for drawing between two ticks.
#[proc_macro_derive(Blend)]
pub fn derive_blend(input: TokenStream) -> TokenStream {
    expand(input, named::blend)
}

/// Implements `MapEntities` through each field whose type has it.
#[proc_macro_derive(MapEntities)]
pub fn derive_map_entities(input: TokenStream) -> TokenStream {
    expand(input, entities::derive)
}

/// Lets a spatial index go by a struct's only field, or by the one named `position`.
#[proc_macro_derive(Place)]
pub fn derive_place(input: TokenStream) -> TokenStream {
    expand(input, place::derive)
}

/// Lets kernels hold a struct `Foo`, or an enum without fields. It makes `FooLanes<S>`, and for a struct `FooSlices<V>`.
#[proc_macro_derive(Lanes)]
pub fn derive_lanes(input: TokenStream) -> TokenStream {
    expand(input, |input: syn::DeriveInput| lanes::derive(input, &through_ecs()))
}

/// Lets kernels hold a struct `Foo`, or an enum without fields. It makes `FooLanes<S>`, and for a struct `FooSlices<V>`.
#[proc_macro_derive(StandaloneLanes)]
pub fn derive_standalone_lanes(input: TokenStream) -> TokenStream {
    expand(input, |input: syn::DeriveInput| lanes::derive(input, &standalone()))
}

/// Turns a function about one entity into one that makes a kernel, for `World::run`.
///
/// The body is ordinary Rust, and runs for several entities at once. The page on kernels in the manual says what
/// it can use.
///
/// | parameter | is |
/// |---|---|
/// | `&T`, `&mut T` | the component `T`, which derives `Lanes` |
/// | `Option<&T>`, `Option<&mut T>`, `OfParent<T>`, `OfTarget<R, T>` | a component that may be absent |
/// | `&Enabled<T>`, `&mut Enabled<T>` | a reference to a `bool` |
/// | `IncludeDisabled<&T>`, `IncludeDisabled<&mut T>` | as without it |
/// | `Lazy<&T>`, `Lazy<&mut T>` | `LazyLanes`, which loads and stores on request |
/// | `OfChunk<C>` | `Option<&C>` |
/// | `Lookup<&T, Filter>` | `LookupLanes`, which reads other entities |
/// | `Entity` | the id |
/// | `Active` | the lanes that hold entities |
/// | `#[uniform] name: T` | the caller's `Copy` value, the same for every entity |
/// | `#[reduce] name: &mut Sum<T>` (or `Min`, `Max`) | the caller's reduction, to `add` to |
/// | `#[extract] name: &mut Extractor<T>` | the caller's buffer, to `push` to |
/// | `Commands`, `EventWriter<E>`, `#[act] name: X` | the caller's value, for statements that run as plain code |
///
/// The function that comes out takes the parameters of the last four rows, in order. In the
/// body, `S` is the level. Filters go in the attribute: `#[kernel(With<Player>, Without<Frozen>)]`.
#[proc_macro_attribute]
pub fn kernel(filters: TokenStream, function: TokenStream) -> TokenStream {
    expand(function, |function: syn::ItemFn| {
        kernel::expand(filters.into(), function, &through_ecs())
    })
}

/// Lets kernels call a function, or all the methods of an `impl`, with values that differ between entities.
///
/// With a plain signature, the body is as a kernel's, and plain code can call it too and gets the same bits. Mark
/// a parameter `#[uniform]` if it is the same for every entity; a slice or a `Stream` always is.
///
/// A function that is generic in `S: Simd` takes lanes as its signature says, and is compiled with the instructions
/// of each level. So is a method of an `impl<S: Simd>` that has this attribute, and `self` or `Self` in its
/// signature.
#[proc_macro_attribute]
pub fn helper(arguments: TokenStream, function: TokenStream) -> TokenStream {
    attribute(arguments, function, &through_ecs(), helper::expand)
}

/// Lets kernels call a function, or all the methods of an `impl`, with values that differ between entities.
///
/// With a plain signature, the body is as a kernel's, and plain code can call it too and gets the same bits. Mark
/// a parameter `#[uniform]` if it is the same for every entity; a slice or a `Stream` always is.
///
/// A function that is generic in `S: Simd` takes lanes as its signature says, and is compiled with the instructions
/// of each level. So is a method of an `impl<S: Simd>` that has this attribute, and `self` or `Self` in its
/// signature.
#[proc_macro_attribute]
pub fn standalone_helper(arguments: TokenStream, function: TokenStream) -> TokenStream {
    attribute(arguments, function, &standalone(), helper::expand)
}

/// Turns `fn f<S: Simd>(…)` into `fn f(cpu: Cpu, …)`, which runs the body at the level of `cpu`.
///
/// The parameters and the result can't mention `S`.
#[proc_macro_attribute]
pub fn dispatch(arguments: TokenStream, function: TokenStream) -> TokenStream {
    attribute(arguments, function, &through_ecs(), dispatch::expand)
}

/// Turns `fn f<S: Simd>(…)` into `fn f(cpu: Cpu, …)`, which runs the body at the level of `cpu`.
///
/// The parameters and the result can't mention `S`.
#[proc_macro_attribute]
pub fn standalone_dispatch(arguments: TokenStream, function: TokenStream) -> TokenStream {
    attribute(arguments, function, &standalone(), dispatch::expand)
}

/// As `helper`, for the lanes' own methods, whose bodies stay as they are and which no kernel calls by name.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn for_each_level(arguments: TokenStream, function: TokenStream) -> TokenStream {
    attribute(arguments, function, &standalone(), levels::untouched)
}
