//! The workloads that depend on the level.

use harrow_ecs::kernels::Level;

use crate::workloads::{Work, drivers, relations, searches, stock, styles};

type SetUp = fn(Level) -> Work;

/// Each function with its name.
macro_rules! named {
    ($module:ident as $kind:ty: $($name:ident),*) => { [$((stringify!($name), $module::$name as $kind)),*] };
}
pub(crate) use named;

pub fn all() -> Vec<(&'static str, SetUp)> {
    let drivers = named! {
        drivers as SetUp: for_loop, for_each_whole, for_each_split, chunks, kernel_whole, kernel_split,
        own_kernel, kernel_disabled, kernel_fragmented, follow, of_parent, helper_and_closure, particles
    };
    [
        &named!(stock as SetUp: add_scaled, sum, bounds, frustum)[..],
        &named!(styles as SetUp: fly_by_if, fly_by_select, wear_by_if, wear_by_select),
        &drivers,
        &named!(searches as SetUp: within, seldom_nearest),
        &named!(relations as SetUp: propagate),
    ]
    .concat()
}
