use harrow_ecs::prelude::*;
use harrow_ecs::relation::{Link, shape, OfTarget, Relation};

struct Follows;

impl Relation for Follows {
    type Shape = shape::OneTarget;
}

struct Likes;

impl Relation for Likes {
    type Shape = shape::ManyTargets;
}

fn tree_walks_where_there_may_be_cycles(world: &World, entity: Entity) {
    world.relations::<Follows>().target(entity);
    world.relations::<Follows>().ancestors(entity); //~ Tree
    world.relations::<Likes>().descendants(entity); //~ Tree
    world.relations::<Link>().breadth_first(entity); //~ Tree
}

fn the_one_target_of_many(world: &World, entity: Entity) {
    world.relations::<Likes>().target(entity); //~ a source can have many targets
    world.relations::<Link>().target(entity); //~ a source can have many targets
    world.query_ref::<OfTarget<Likes, u8>>(); //~ Single
}

fn not_a_kind(world: &mut World, entity: Entity) {
    world.relate::<u8>(entity, entity); //~ is not a kind of relation
}

fn main() {}
