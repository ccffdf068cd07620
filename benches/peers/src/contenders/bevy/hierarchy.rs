//! The rows on a tree of entities, with `ChildOf` and `Children`.
//!
//! `bevy_ecs` has no transforms, so these are walks that a user would write with `glam`.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use glam::{Affine3A, Vec3};
use harrow_ecs::relation::Transform;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::Position;
use crate::logic;
use crate::scenes::Tree;

const PRESENT: &str = "every node has the component";

fn insert_child_of(world: &mut World, child: Entity, parent: Entity) {
    world.entity_mut(child).insert(ChildOf(parent));
}

fn spawn_tree<B: Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>>(
    tree: &Tree,
    nodes: impl Iterator<Item = B>,
) -> (World, Entity) {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(nodes).collect();
    for (child, parent) in tree.edges(&ids) {
        insert_child_of(&mut world, child, parent);
    }
    (world, ids[0])
}

fn time_link(
    tree: &Tree,
    clock: &mut Clock,
    link: impl Fn(&mut World, Entity, Entity),
) -> Checksum {
    let mut world: World = World::new();
    world.register_component::<ChildOf>();
    world.register_component::<Children>();
    let ids: Vec<Entity> = world.spawn_batch(tree.positions.iter().copied()).collect();
    clock.once(|| {
        for (child, parent) in tree.edges(&ids) {
            link(&mut world, child, parent);
        }
    });

    let mut checksum: Checksum = Checksum::default();
    for (parent, children) in world.query::<(&Position, &Children)>().iter(&world) {
        for &child in children {
            let child: Vec3 = world.get::<Position>(child).expect(PRESENT).0;
            checksum.add_edge(child, parent.0);
        }
    }
    checksum
}

pub fn set_parent_insert(tree: &Tree, clock: &mut Clock) -> Checksum {
    time_link(tree, clock, insert_child_of)
}

pub fn set_parent_add_child(tree: &Tree, clock: &mut Clock) -> Checksum {
    time_link(tree, clock, |world: &mut World, child: Entity, parent: Entity| {
        world.entity_mut(parent).add_child(child);
    })
}

type Families<'w, 's> = Query<'w, 's, &'static Children>;

fn number(node: Entity) -> u64 {
    node.index_u32().into()
}

fn time_walk(
    tree: &Tree,
    clock: &mut Clock,
    mut walk: impl FnMut(&Families<'_, '_>, Entity) -> u64,
) -> Checksum {
    let (mut world, root): (World, Entity) = spawn_tree(tree, tree.positions.iter().copied());
    let mut state: QueryState<&Children> = world.query();
    let mut total: u64 = 0;
    clock.repeat(|_: u64| total += tree.renumber(walk(&state.query(&world), root), number(root)));
    Checksum::of(total)
}

pub fn walk_breadth_first(tree: &Tree, clock: &mut Clock) -> Checksum {
    time_walk(tree, clock, |families: &Families<'_, '_>, root: Entity| {
        families.iter_descendants::<Children>(root).map(number).sum()
    })
}

pub fn walk_depth_first(tree: &Tree, clock: &mut Clock) -> Checksum {
    time_walk(tree, clock, |families: &Families<'_, '_>, root: Entity| {
        families.iter_descendants_depth_first::<Children>(root).map(number).sum()
    })
}

/// It makes no call for a leaf.
pub fn walk_recursive(tree: &Tree, clock: &mut Clock) -> Checksum {
    fn sum(families: &Families<'_, '_>, children: &[Entity]) -> u64 {
        let mut total: u64 = 0;
        for &child in children {
            total += number(child);
            if let Ok(below) = families.get(child) {
                total += sum(families, below);
            }
        }
        total
    }
    time_walk(tree, clock, |families: &Families<'_, '_>, root: Entity| {
        sum(families, families.get(root).expect("the root has children"))
    })
}

/// The same three fields as Bevy's own `Transform`.
#[derive(Component)]
struct Own(Transform);

#[derive(Component)]
struct Global(Affine3A);

fn time_propagate<W: FnMut(&mut World, Entity)>(
    tree: &Tree,
    clock: &mut Clock,
    prepare: impl FnOnce(&mut World) -> W,
) -> Checksum {
    let nodes =
        tree.locals.iter().map(|local: &Transform| (Own(*local), Global(Affine3A::IDENTITY)));
    let (mut world, root): (World, Entity) = spawn_tree(tree, nodes);
    let mut walk: W = prepare(&mut world);
    clock.repeat(|tick: u64| {
        let mut own: Mut<'_, Own> = world.get_mut(root).expect(PRESENT);
        own.bypass_change_detection().0.translation = Tree::root_at(tick);
        walk(&mut world, root);
    });

    let mut checksum: Checksum = Checksum::default();
    for global in world.query::<&Global>().iter(&world) {
        checksum.add_affine(global.0.to_cols_array());
    }
    checksum
}

const VALID: &str = "the queries don't conflict";

/// Two lookups for each node: one to read it, and one to write it.
pub fn propagate_read_write(tree: &Tree, clock: &mut Clock) -> Checksum {
    type Reads<'w, 's> = Query<'w, 's, (&'static Own, Option<&'static Children>)>;
    type Writes<'w, 's> = Query<'w, 's, &'static mut Global>;

    fn place(
        reads: &Reads<'_, '_>,
        writes: &mut Writes<'_, '_>,
        nodes: &[Entity],
        above: &Affine3A,
    ) {
        for &node in nodes {
            let (own, children): (&Own, Option<&Children>) = reads.get(node).expect(PRESENT);
            let global: Affine3A = logic::place(above, &own.0);
            writes.get_mut(node).expect(PRESENT).bypass_change_detection().0 = global;
            if let Some(children) = children {
                place(reads, writes, children, &global);
            }
        }
    }
    time_propagate(tree, clock, |world: &mut World| {
        let mut state: SystemState<(Reads<'_, '_>, Writes<'_, '_>)> = SystemState::new(world);
        move |world: &mut World, root: Entity| {
            let (reads, mut writes): (Reads<'_, '_>, Writes<'_, '_>) =
                state.get_mut(world).expect(VALID);
            place(&reads, &mut writes, &[root], &Affine3A::IDENTITY);
        }
    })
}

/// One lookup for a leaf, and a second only for a node that has children.
pub fn propagate_has_children(tree: &Tree, clock: &mut Clock) -> Checksum {
    type Nodes<'w, 's> = Query<'w, 's, (&'static Own, &'static mut Global, Has<Children>)>;

    fn place(
        families: &Families<'_, '_>,
        all: &mut Nodes<'_, '_>,
        nodes: &[Entity],
        above: &Affine3A,
    ) {
        for &node in nodes {
            let (own, mut slot, has_children): (&Own, Mut<'_, Global>, bool) =
                all.get_mut(node).expect(PRESENT);
            let global: Affine3A = logic::place(above, &own.0);
            slot.bypass_change_detection().0 = global;
            if has_children {
                place(families, all, families.get(node).expect("it has children"), &global);
            }
        }
    }
    time_propagate(tree, clock, |world: &mut World| {
        let mut state: SystemState<(Families<'_, '_>, Nodes<'_, '_>)> = SystemState::new(world);
        move |world: &mut World, root: Entity| {
            let (families, mut all): (Families<'_, '_>, Nodes<'_, '_>) =
                state.get_mut(world).expect(VALID);
            place(&families, &mut all, &[root], &Affine3A::IDENTITY);
        }
    })
}

/// One lookup for every node. The children are copied to a kept stack, which ends their borrow.
pub fn propagate_one_query(tree: &Tree, clock: &mut Clock) -> Checksum {
    type Node = (&'static Own, &'static mut Global, Option<&'static Children>);

    /// Places the nodes from `first` on, and takes them off the stack.
    fn place(
        all: &mut Query<'_, '_, Node>,
        stack: &mut Vec<Entity>,
        first: usize,
        above: &Affine3A,
    ) {
        let end: usize = stack.len();
        for index in first..end {
            let (own, mut slot, children): (&Own, Mut<'_, Global>, Option<&Children>) =
                all.get_mut(stack[index]).expect(PRESENT);
            let global: Affine3A = logic::place(above, &own.0);
            slot.bypass_change_detection().0 = global;
            if let Some(children) = children {
                stack.extend_from_slice(children);
                place(all, stack, end, &global);
            }
        }
        stack.truncate(first);
    }
    time_propagate(tree, clock, |world: &mut World| {
        let (mut state, mut stack): (QueryState<Node>, Vec<Entity>) = (world.query(), Vec::new());
        move |world: &mut World, root: Entity| {
            stack.push(root);
            place(&mut state.query_mut(world), &mut stack, 0, &Affine3A::IDENTITY);
        }
    })
}
