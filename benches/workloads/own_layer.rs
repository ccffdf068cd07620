//! A query layer of a user's own, on the raw chunk API alone. Its counts stand beside those of Harrow's.

use harrow_ecs::kernels::{Lanes, Simd, dispatch};
use harrow_ecs::storage::{Borrowed, RawColumn, RawColumnMut};
use harrow_ecs::{Component, Entity, Mutable, World};

/// Gives `work` the columns and the length of each slab that has an `A` and a `B`, with `A` marked as changed.
fn each_slab<A: Mutable, B: Component>(
    world: &mut World,
    mut work: impl FnMut(RawColumnMut<A>, RawColumn<B>, usize),
) {
    for table in world.tables() {
        let (Some(a), Some(b)) = (table.column::<A>(), table.column::<B>()) else { continue };
        assert_ne!(a, b, "a column can't be written and read at once");
        for slab in table.slabs() {
            slab.mark_chunks(a, world.now());
            // SAFETY: they are those columns of this table.
            unsafe { work(slab.column_mut(a, world.now()), slab.column(b), slab.len()) };
        }
    }
}

/// Works on lanes of an `A` and a `B`.
pub trait Step<A: Lanes, B: Lanes> {
    fn step<S: Simd>(a: A::Of<S>, b: B::Of<S>) -> A::Of<S>;
}

/// Steps every entity that has both, enabled or not.
pub fn run<A: Mutable + Lanes, B: Component + Lanes, K: Step<A, B>>(world: &mut World) {
    #[dispatch]
    fn slab<S: Simd, A: Mutable + Lanes, B: Component + Lanes, K: Step<A, B>>(
        a: RawColumnMut<A>,
        b: RawColumn<B>,
        len: usize,
    ) {
        for row in (0..len).step_by(S::LANES) {
            let live = u32::MAX >> (32 - S::LANES.min(len - row));
            // SAFETY: the one caller has the world mutably, and gives two columns of a slab of that length.
            unsafe {
                a.store::<S>(row, K::step::<S>(a.read().load::<S>(row), b.load::<S>(row)), live)
            };
        }
    }
    let cpu = world.cpu();
    each_slab(world, |a, b, len| slab::<A, B, K>(cpu, a, b, len));
}

/// An entity's `T`, if it is alive and has one.
#[inline]
pub fn get<T: Component>(world: &World, entity: Entity) -> Option<Borrowed<'_, T>> {
    let row = world.row(entity).ok()?;
    // SAFETY: that is the column of `T`, and nothing writes it while the world is shared.
    Some(unsafe { row.column::<T>(row.table().column::<T>()?).get(0) })
}
