//! Every shape with each policy, in a table that a random number can index.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::shape::{ManyTargets, OneTarget, Pairs, Shape, Symmetric, Tree};
use harrow_ecs::relation::{Link, OnTargetDespawn, OwnedBy, Relation};

/// A kind whose sources outlive their targets.
pub struct Loose<S>(PhantomData<S>);

impl<S: Shape + 'static> Relation for Loose<S> {
    type Shape = S;
}

/// A kind whose sources go with their targets.
pub struct Bound<S>(PhantomData<S>);

impl<S: Shape + 'static> Relation for Bound<S> {
    type Shape = S;
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DespawnSource;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Tree,
    OneTarget,
    ManyTargets,
    Pairs,
    Symmetric,
}

/// What observers heard: the kind's place in [`KINDS`], the event, the source and the target.
pub type Calls = Arc<Mutex<Vec<(usize, On, Entity, Entity)>>>;

pub struct Kind {
    pub name: fn() -> &'static str,
    pub form: Form,
    pub dependent: bool,
    pub relate: fn(&mut World, Entity, Entity) -> Result<(), Error>,
    pub unrelate: fn(&mut World, Entity, Entity) -> Result<bool, Error>,
    pub unrelate_all: fn(&mut World, Entity) -> Result<usize, Error>,
    pub record_relate: fn(&mut Commands, Entity, Entity),
    pub record_unrelate: fn(&mut Commands, Entity, Entity),
    pub record_unrelate_all: fn(&mut Commands, Entity),
    pub targets: fn(&World, Entity) -> Vec<Entity>,
    pub sources: fn(&World, Entity) -> Vec<Entity>,
    pub contains: fn(&World, Entity, Entity) -> bool,
    pub observe: fn(&mut World, usize, &Calls),
}

impl Kind {
    const fn of<R: Relation>(form: Form, dependent: bool) -> Kind {
        Kind {
            name: type_name::<R>,
            form,
            dependent,
            relate: World::relate::<R>,
            unrelate: World::unrelate::<R>,
            unrelate_all: World::unrelate_all::<R>,
            record_relate: |commands, source, target| commands.relate::<R>(source, target),
            record_unrelate: |commands, source, target| commands.unrelate::<R>(source, target),
            record_unrelate_all: |commands, source| commands.unrelate_all::<R>(source),
            targets: |world, source| world.relations::<R>().targets(source).collect(),
            sources: |world, target| world.relations::<R>().sources(target).collect(),
            contains: |world, source, target| world.relations::<R>().contains(source, target),
            observe: observe::<R>,
        }
    }

    pub fn is_symmetric(&self) -> bool {
        matches!(self.form, Form::Pairs | Form::Symmetric)
    }

    pub fn makes_parts(&self) -> bool {
        self.form == Form::Tree && self.dependent
    }
}

fn observe<R: Relation>(world: &mut World, kind: usize, calls: &Calls) {
    for on in [On::Add, On::Set, On::Remove, On::Despawn] {
        let calls = calls.clone();
        world.observe_relation::<R>(on, "listen", move |world, source, target, _| {
            assert!(world.relations::<R>().contains(source, target), "{on:?} of no edge");
            calls.lock().unwrap().push((kind, on, source, target));
        });
    }
}

pub const CHILD_OF: usize = 0;
pub const OWNED_BY: usize = 1;
pub const LOOSE_TREE: usize = 2;
pub const LINK: usize = 3;
pub const LOOSE_MANY: usize = 4;

pub static KINDS: [Kind; 11] = [
    Kind::of::<ChildOf>(Form::Tree, true),
    Kind::of::<OwnedBy>(Form::Tree, true),
    Kind::of::<Loose<Tree>>(Form::Tree, false),
    Kind::of::<Link>(Form::Symmetric, false),
    Kind::of::<Loose<ManyTargets>>(Form::ManyTargets, false),
    Kind::of::<Loose<OneTarget>>(Form::OneTarget, false),
    Kind::of::<Loose<Pairs>>(Form::Pairs, false),
    Kind::of::<Bound<OneTarget>>(Form::OneTarget, true),
    Kind::of::<Bound<ManyTargets>>(Form::ManyTargets, true),
    Kind::of::<Bound<Pairs>>(Form::Pairs, true),
    Kind::of::<Bound<Symmetric>>(Form::Symmetric, true),
];
