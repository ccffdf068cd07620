//! What the pass knows about names, in place of types.

use proc_macro2::{Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path, Type};

use super::{Form, Kind};

/// The methods and associated functions of the lanes, other than [`SYSTEM_MATHS`]. A test compares the two lists
/// with the public API.
const LANES: &str = "
    abs abs_diff abs_diff_eq any_orthonormal_vector as_dvec2 as_dvec3 as_dvec4 as_ivec2 as_ivec3
    as_ivec4 as_uvec2 as_uvec3 as_uvec4 as_vec2 as_vec3 as_vec4 bits bits4 cast ceil
    chebyshev_distance checked_add checked_div checked_sub clamp clamp_length clamp_length_max
    clamp_length_min conjugate copied copysign count_ones cross determinant distance
    distance_squared div_euclid dot element_product element_sum eq extend floor fract fract_gl
    from_array from_bits from_halves from_quat from_scale_angle_translation
    from_scale_rotation_translation from_vec4 from_xyzw ge gt index inverse is_finite is_infinite
    is_multiple_of is_nan is_none is_normalized is_sign_negative is_sign_positive is_some le
    leading_zeros length length_recip length_squared lerp lt manhattan_distance max max_element
    midpoint min min_element move_towards mul_high mul_quat mul_vec3 ne new normal normalize
    normalize_or normalize_or_zero of or perp perp_dot pow project_onto project_onto_normalized
    range range_i32 recip reflect reject_from reject_from_normalized rem_euclid rotate rotate_left
    rotate_right round round_ties_even saturate saturating_add saturating_mul saturating_sub select
    signum splat sqrt to_array to_bits to_degrees to_f32 to_f64 to_halves to_i32 to_i64 to_lanes
    to_radians to_u32 to_u64 to_vec4 trailing_zeros transform_point2 transform_point3
    transform_vector2 transform_vector3 transpose trunc truncate uniform uniform4 unit_vector2
    unit_vector3 unsigned_abs unwrap_or widening_mul with_w with_x with_y with_z wrapping_add
    wrapping_mul wrapping_neg wrapping_sub xy xyz xz xzy yx yz zw zx zy";

/// Those that plain Rust takes from the system's maths library.
const SYSTEM_MATHS: &str = "
    acos angle_between angle_to asin atan atan2 cbrt cos exp exp2 from_angle from_axis_angle
    from_rotation_arc from_rotation_x from_rotation_y from_rotation_z from_scaled_axis hypot ln
    log10 log2 powf powi rotate_angle rotate_towards rotate_x rotate_y rotate_z sin sin_cos slerp
    tan tanh to_angle";

/// The methods of arrays and slices that give an iterator, an option or a plain number.
const HOLDERS: &str = "as_mut_slice as_slice chunks chunks_exact chunks_exact_mut chunks_mut each_mut each_ref first first_mut get get_mut
    into_iter is_empty iter iter_mut last last_mut len map split_at split_at_mut split_first split_last to_vec windows";

/// The methods that change an array, a list, a cell or an atomic.
const MUTATORS: &str = "add_assign clear copy_from_slice div_assign extend fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub fetch_xor
    fill insert mul_assign push push_back replace reverse send set store sub_assign swap";

/// The other methods of `std` that lanes are given to.
const OTHERS: &str = "clone default from into to_owned try_into";

const PRIMITIVES: &str = "bool f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize";

pub(super) fn among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|word| word == name)
}

/// Whether a call of this name stays as it is.
pub(crate) fn is_builtin(name: &str) -> bool {
    [LANES, SYSTEM_MATHS, HOLDERS, MUTATORS, OTHERS].iter().any(|list| among(list, name))
}

pub(super) fn is_of_lanes(name: &str) -> bool {
    among(LANES, name)
}

/// Whether a method is one of the lanes, which only read their receiver.
pub(super) fn only_reads(name: &str) -> bool {
    among(LANES, name) && !name.starts_with("rotate_")
        || uses_system_maths(name)
        || among("clone iter len unwrap", name)
}

pub(super) fn uses_system_maths(name: &str) -> bool {
    among(SYSTEM_MATHS, name)
}

pub(super) fn has_own_maths(owner: &Path) -> bool {
    among("f32 f64 Vec2 Vec3 Vec4 DVec2 DVec3 DVec4 Quat", &last(owner))
}

pub(super) fn is_primitive(owner: &Path) -> bool {
    among(PRIMITIVES, &last(owner))
}

/// Whether a method of a receiver of this kind gives an iterator, an option or a plain number.
pub(super) fn is_of_holders(name: &str, receiver: &Kind) -> bool {
    among(HOLDERS, name)
        || (*receiver == Kind::Uniform && among("chain flat_map fold for_each zip", name))
}

pub(super) fn is_plain_mutator(name: &str) -> bool {
    among(MUTATORS, name)
}

/// Whether a method of a cell or an atomic gives nothing.
pub(super) fn only_writes(name: &str) -> bool {
    among("set store", name)
}

pub(super) fn may_lend(name: &str) -> bool {
    name.ends_with("_mut")
}

pub(super) fn may_write(name: &str) -> bool {
    name.ends_with("_mut")
        || is_plain_mutator(name)
        || !(is_builtin(name)
            || among("copied cloned enumerate fold rev skip step_by sum zip", name))
}

/// Whether a method of an iterator chooses items by a closure.
pub(super) fn searches(name: &str) -> bool {
    among(
        "filter filter_map find find_map max_by max_by_key min_by min_by_key position skip_while take_while",
        name,
    )
}

pub(super) fn may_panic(name: &str) -> bool {
    method_divides(name) || among("clamp expect pow split_at unwrap", name)
}

pub(super) fn method_divides(name: &str) -> bool {
    among("div_euclid rem_euclid", name)
}

pub(super) fn hides_branch(name: &str) -> bool {
    among(
        "all and_then any contains fold is_none_or is_ok_and is_some_and map_or then then_some try_normalize unwrap_or_else",
        name,
    )
}

/// About how many operations a method of the lanes is.
pub(super) fn cost(name: &str) -> u32 {
    if uses_system_maths(name)
        || among(
            "bits bits4 normal range range_i32 uniform uniform4 unit_vector2 unit_vector3",
            name,
        )
    {
        30
    } else if ["sqrt", "length", "distance", "normalize", "recip", "move_towards"]
        .iter()
        .any(|slow| name.contains(slow))
    {
        8
    } else {
        2
    }
}

pub(super) fn form_of(name: &str) -> Form {
    if among("default into try_into", name) { Form::Inferred } else { Form::Value }
}

/// Whether a function isn't compiled for a level, and needn't be.
pub(super) fn takes_anything(path: &Path) -> bool {
    let owner = path.segments.iter().nth_back(1).map_or(String::new(), |it| it.ident.to_string());
    among("black_box drop from_fn philox_lanes size_of_val zip", &last(path))
        || among("Add Clone Default Div From Into Lanes Mul Neg Sub Vector", &owner)
}

pub(super) fn glam_shorthand(name: &str) -> Option<&'static str> {
    let types = [
        "Vec2", "Vec3", "Vec4", "DVec2", "DVec3", "DVec4", "IVec2", "IVec3", "IVec4", "UVec2",
        "UVec3", "UVec4",
    ];
    types.into_iter().find(|ty| ty.to_lowercase() == name)
}

/// The name of the lanes of a helper method.
pub(crate) fn helper_name(name: &str, span: Span) -> Ident {
    format_ident!("__helper_{}", name.trim_start_matches("r#"), span = span)
}

pub(super) fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub(crate) fn last(path: &Path) -> String {
    path.segments.last().map_or(String::new(), |segment| segment.ident.to_string())
}

/// The type before the last `::`, if it is one.
pub(super) fn owner(path: &Path) -> Option<Path> {
    let segments = path.segments.iter().take(path.segments.len() - 1).cloned().collect();
    Some(Path { segments, ..*path })
        .filter(|owner| is_capitalised(&last(owner)) || is_primitive(owner))
}

/// Whether some tokens name the level, or a type of lanes.
pub(crate) fn mentions_level(tokens: Tokens, level: &Ident) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Group(group) => mentions_level(group.stream(), level),
        TokenTree::Ident(name) => {
            let text = name.to_string();
            name == *level
                || text.ends_with("Lanes")
                || among("Active F32 F64 I32 I64 Mask U32 U64 Xy Xyz Xyzw", &text)
        }
        _ => false,
    })
}

/// The lanes of a plain type. `flow` is the path of the module that has `Of`.
pub(crate) fn lanes_type(ty: &Type, level: &Ident, flow: &Tokens) -> Tokens {
    let of = |ty: &Type| lanes_type(ty, level, flow);
    match ty {
        _ if mentions_level(ty.to_token_stream(), level) => ty.to_token_stream(),
        Type::Infer(_) => ty.to_token_stream(),
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => {
            of(elem)
        }
        Type::Reference(syn::TypeReference { lifetime, mutability, elem, .. }) => {
            let elem = of(elem);
            quote!(&#lifetime #mutability #elem)
        }
        Type::Array(syn::TypeArray { elem, len, .. }) => {
            let elem = of(elem);
            quote!([#elem; #len])
        }
        Type::Slice(slice) => {
            let elem = of(&slice.elem);
            quote!([#elem])
        }
        Type::Tuple(tuple) => {
            let elements = tuple.elems.iter().map(of);
            quote!((#(#elements,)*))
        }
        _ => quote_spanned!(ty.span()=> #flow::Of<#ty, #level>),
    }
}

/// Whether a method gives a guard through which shared data can be written.
pub(super) fn locks(name: &str) -> bool {
    among("borrow_mut lock try_borrow_mut try_lock try_write write", name)
}

/// Whether a macro is one of those of `std` that change nothing.
pub(super) fn is_known_macro(name: &str) -> bool {
    name.trim_start_matches("debug_").starts_with("assert")
        || among(
            "cfg eprint eprintln format matches panic print println todo unimplemented unreachable vec",
            name,
        )
}
