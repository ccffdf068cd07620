use harrow_ecs::prelude::*;

fn items_of_two_walks_of_one_lookup(world: &mut World, entity: Entity) {
    let mut lookup = world.query::<&mut u8>().lookup();
    let (mut first, _) = lookup.hierarchy().descendants(entity).next().unwrap();
    let mut second = lookup.hierarchy().children(entity).next().unwrap(); //~ more than once
    std::mem::swap(&mut *first, &mut *second);
}

fn items_of_walks_of_two_queries(world: &mut World, entity: Entity) {
    let mut first = world.query::<&mut u8>().hierarchy().parent(entity).unwrap();
    let mut second = world.query::<&mut u8>().hierarchy().parent(entity).unwrap(); //~ more than once
    std::mem::swap(&mut *first, &mut *second);
}

fn two_walks_of_one_view(values: Query<&mut u8>, entity: Entity) {
    let tree = values.hierarchy();
    let mut first = tree.parent(entity).unwrap();
    let mut second = tree.parent(entity).unwrap(); //~ use of moved value
    std::mem::swap(&mut *first, &mut *second);
}

fn edge_changed_during_a_walk(world: &mut World, entity: Entity) {
    for child in world.hierarchy().children(entity) {
        world.clear_parent(child).unwrap(); //~ cannot borrow `*world` as mutable
    }
}

fn main() {}
