//! Systems of every kind, each beside the same work done with plain queries.

use harrow_ecs::command::EventCursor;
use harrow_ecs::kernels::Sum;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;
use harrow_ecs::query::QueryChunk;
use harrow_ecs::{Cursor, Kernel, Scratch};

use crate::common::Tag;

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
pub struct A(pub u32);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(row_versions)]
pub struct B(pub u32);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
pub struct C(pub u32);

pub struct Total(pub u32);

#[derive(Clone, Copy)]
pub struct Ping(Entity, u32);

/// No two of these commute.
fn mix(into: &mut u32, value: u32) {
    *into = (*into ^ *into >> 13).wrapping_mul(0x9e37_79b1).wrapping_add(value);
}

#[kernel]
fn stir(me: Entity, a: &mut A, b: &B, #[uniform] random: Stream) {
    a.0 = a.0 * 3 + (b.0 ^ random.of(me).bits(0));
}

#[kernel(Changed<A>)]
fn react(a: &A, c: &mut C, tagged: &mut Enabled<Tag>, #[act] pings: EventWriter<u32>) {
    c.0 = c.0 * 5 + a.0;
    *tagged = (c.0 & 48).ne(0);
    pings.each((c.0 & 7).eq(0), c.0, |pings, value| pings.send(value));
}

#[kernel]
fn reap(me: Entity, a: &A, others: Lookup<&C>, #[act] commands: Commands) {
    let doomed = ((a.0 + others.get(me).0.0) & 63).eq(0);
    commands.each(doomed, me, |commands, entity| commands.despawn(entity));
}

#[kernel]
fn weigh(a: &A, weight: &mut f32, #[reduce] sum: &mut Sum<f32>) {
    *weight = (a.0 & 4).eq(0).select(*weight * 1.1, *weight * 0.7 + 0.3);
    sum.add(*weight);
}

fn weigh_into(sum: ResMut<Sum<f32>>) -> impl Kernel {
    weigh(sum.into_inner())
}

fn sometimes(mut b: Mut<B>, a: &A) {
    if a.0.is_multiple_of(5) {
        mix(&mut b.0, a.0);
    }
}

fn breed(entity: Entity, a: &A, random: Stream, commands: &mut Commands) {
    match random.of(entity).bits(0).wrapping_add(a.0) % 128 {
        0 => _ = commands.spawn((*a, B(1))),
        1 => {
            let child = commands.spawn((*a, 1.5_f32));
            commands.insert(child, (B(2), C(a.0), Tag));
        }
        2 => commands.insert(entity, C(a.0)),
        3 => commands.remove::<B>(entity),
        4 => commands.insert(entity, Tag),
        5 => commands.set_enabled::<C>(entity, a.0 & 256 == 0),
        6 => commands.set(entity, B(a.0)),
        _ => {}
    }
}

fn prefix(mut chunk: QueryChunk<(&mut C, &A)>, random: Stream, scratch: &mut Scratch) {
    let mut running = random.of(&chunk).bits(0);
    let (mask, (c, a)) = chunk.masked_columns();
    let mut rows = scratch.list();
    mask.ranges().flatten().for_each(|row| rows.push(row));
    for &row in rows.iter().rev() {
        mix(&mut running, a[row].0);
        mix(&mut c[row].0, running);
    }
}

fn ping(entity: Entity, b: &B, pings: &mut EventWriter<Ping>) {
    if b.0.is_multiple_of(7) {
        pings.send(Ping(entity, b.0));
    }
}

fn receive(pings: &[Ping], mut targets: Lookup<&mut A>) {
    for (place, Ping(entity, value)) in (0..).zip(pings) {
        if let Ok(mut a) = targets.get_mut(*entity) {
            mix(&mut a.0, value ^ place);
        }
    }
}

fn meddle(world: &mut World) {
    let total = world.resource::<Total>().unwrap().0;
    world.spawn((A(total), C(1), Tag));
    let nth = world.query_ref::<(Entity, &B)>().iter().nth(total as usize % 50).map(|row| row.0);
    nth.into_iter().for_each(|entity| world.despawn(entity).unwrap());
}

/// What the schedule would keep for one system.
pub struct Own {
    pub buffer: CommandBuffer,
    pub random: Stream,
    cursor: Cursor,
    local: u32,
    pings: EventCursor<Ping>,
    numbers: EventCursor<u32>,
}

impl Own {
    pub fn new(world: &mut World) -> Own {
        Own {
            buffer: CommandBuffer::new(),
            random: Stream::new(0, 0, 0),
            cursor: Cursor::new(),
            local: 0,
            pings: world.event_cursor(),
            numbers: world.event_cursor(),
        }
    }
}

fn total(world: &mut World) -> &mut u32 {
    &mut world.resource_mut::<Total>().unwrap().0
}

pub type Twins = (fn(String) -> System, fn(&mut World, &mut Own));

pub const POOL: &[Twins] = &[
    (|name| System::kernel(name, stir), |world, own| world.run(stir(own.random))),
    (
        |name| System::kernel(name, react),
        |world, own| {
            // The writer must borrow something other than the world that the kernel runs on.
            let mut post = World::new();
            let mut cursor = post.event_cursor::<u32>();
            world.query().since(&mut own.cursor).run(react(post.event_writer()));
            world.event_writer().extend(post.read_events(&mut cursor).to_vec());
        },
    ),
    (|name| System::kernel(name, reap), |world, own| world.run(reap(own.buffer.record().unwrap()))),
    (
        |name| System::kernel(name, weigh_into),
        |world, _| {
            let mut sum = world.remove_resource::<Sum<f32>>().unwrap();
            world.run(weigh(&mut sum));
            world.insert_resource(sum);
        },
    ),
    (
        |name| System::for_each::<(&mut B, &A), (), ()>(name, |(b, a), ()| sometimes(b, a)),
        |world, _| world.query::<(&mut B, &A)>().for_each(|(b, a)| sometimes(b, a)),
    ),
    (
        |name| {
            System::for_each::<(&mut A, &B), Changed<B>, ()>(name, |(mut a, b), ()| {
                mix(&mut a.0, b.0)
            })
        },
        |world, own| {
            let query = world.query::<(&mut A, &B)>().filter::<Changed<B>>();
            query.since(&mut own.cursor).for_each(|(mut a, b)| mix(&mut a.0, b.0));
        },
    ),
    (
        |name| System::for_each::<&mut C, Added<C>, ()>(name, |mut c, ()| mix(&mut c.0, 1)),
        |world, own| {
            let query = world.query::<&mut C>().filter::<Added<C>>();
            query.since(&mut own.cursor).for_each(|mut c| mix(&mut c.0, 1));
        },
    ),
    (
        |name| {
            System::for_each::<(&mut Enabled<B>, &A), (), ()>(name, |(mut on, a), ()| {
                on.set(a.0 & 96 != 0)
            })
        },
        |world, _| {
            world.query::<(&mut Enabled<B>, &A)>().for_each(|(mut on, a)| on.set(a.0 & 96 != 0));
        },
    ),
    (
        |name| {
            System::for_each::<&mut A, With<Tag>, Res<Total>>(name, |mut a, total| {
                mix(&mut a.0, total.0)
            })
        },
        |world, _| {
            let total = *total(world);
            world.query::<&mut A>().filter::<With<Tag>>().for_each(|mut a| mix(&mut a.0, total));
        },
    ),
    (
        |name| {
            System::for_each::<&C, (), ResMut<Total>>(name, |c, mut total| mix(&mut total.0, c.0))
        },
        |world, _| {
            let mut sum = *total(world);
            world.query::<&C>().for_each(|c| mix(&mut sum, c.0));
            *total(world) = sum;
        },
    ),
    (
        |name| {
            System::for_each::<&mut A, (), Local<u32>>(name, |mut a, mut last| {
                mix(&mut last, a.0);
                a.0 = *last;
            })
        },
        |world, own| {
            world.query::<&mut A>().for_each(|mut a| {
                mix(&mut own.local, a.0);
                a.0 = own.local;
            });
        },
    ),
    (
        |name| {
            System::for_each::<(Entity, &A), (), (Stream, Commands)>(
                name,
                |(me, a), (random, mut commands)| {
                    breed(me, a, random, &mut commands);
                },
            )
        },
        |world, own| {
            let mut commands = own.buffer.record().unwrap();
            world
                .query::<(Entity, &A)>()
                .for_each(|(me, a)| breed(me, a, own.random, &mut commands));
        },
    ),
    (
        |name| {
            System::for_each::<(Entity, &B), (), EventWriter<Ping>>(name, |(me, b), mut pings| {
                ping(me, b, &mut pings)
            })
        },
        |world, _| {
            let rows: Vec<_> =
                world.query::<(Entity, &B)>().iter().map(|(me, b)| (me, *b)).collect();
            rows.iter().for_each(|(me, b)| ping(*me, b, &mut world.event_writer()));
        },
    ),
    (
        // Every row reads one far away, which a fused writer would not have come to yet.
        |name| {
            System::for_each::<(&mut C, &B), (), (Lookup<&A>, Res<Entity>)>(
                name,
                |(mut c, b), (others, far)| {
                    mix(&mut c.0, others.get(*far).map_or(0, |a| a.0) ^ b.0);
                },
            )
        },
        |world, _| {
            let far = *world.resource::<Entity>().unwrap();
            let a = world.query::<&A>().get(far).map_or(0, |a| a.0);
            world.query::<(&mut C, &B)>().for_each(|(mut c, b)| mix(&mut c.0, a ^ b.0));
        },
    ),
    (
        |name| {
            System::for_each_chunk::<(&mut C, &A), (), (Stream, &mut Scratch)>(
                name,
                |chunk, (random, scratch)| prefix(chunk, random, scratch),
            )
        },
        |world, own| {
            let chunks = world.query::<(&mut C, &A)>().chunks();
            chunks.for_each(|chunk| prefix(chunk, own.random, &mut Scratch::new()));
        },
    ),
    (
        |name| {
            System::for_each_chunk::<&C, Changed<C>, Commands>(name, |chunk, mut commands| {
                commands.spawn(B(chunk.mask().count() as u32));
            })
        },
        |world, own| {
            let mut commands = own.buffer.record().unwrap();
            for chunk in world.query::<&C>().filter::<Changed<C>>().since(&mut own.cursor).chunks()
            {
                commands.spawn(B(chunk.mask().count() as u32));
            }
        },
    ),
    (
        |name| {
            System::new(name, |pings: EventReader<Ping>, targets: Lookup<&mut A>| {
                receive(&pings, targets)
            })
        },
        |world, own| {
            let pings = world.read_events(&mut own.pings).to_vec();
            receive(&pings, world.query().lookup());
        },
    ),
    (
        |name| {
            System::new(name, |numbers: EventReader<u32>, mut total: ResMut<Total>| {
                numbers.iter().for_each(|number| mix(&mut total.0, *number));
            })
        },
        |world, own| {
            let numbers = world.read_events(&mut own.numbers).to_vec();
            numbers.iter().for_each(|number| mix(total(world), *number));
        },
    ),
    (
        |name| {
            System::new(name, |query: Query<&mut B, Disabled<Tag>>, random: Stream| {
                query.par_for_each(|mut b| mix(&mut b.0, random.of(()).bits(0)));
            })
        },
        |world, own| {
            let query = world.query::<&mut B>().filter::<Disabled<Tag>>();
            query.for_each(|mut b| mix(&mut b.0, own.random.of(()).bits(0)));
        },
    ),
    (
        |name| {
            System::new(name, |query: Query<&B, Changed<B>>, mut total: ResMut<Total>| {
                query.for_each(|b| mix(&mut total.0, b.0));
            })
        },
        |world, own| {
            let mut sum = *total(world);
            let query = world.query::<&B>().filter::<Changed<B>>();
            query.since(&mut own.cursor).for_each(|b| mix(&mut sum, b.0));
            *total(world) = sum;
        },
    ),
    (|name| System::exclusive(name, |world, ()| meddle(world)), |world, _| meddle(world)),
];

pub type Condition = (fn(System) -> System, fn(&World) -> bool);

pub const CONDITIONS: &[Condition] = &[
    (
        |system| system.run_if(|total: Res<Total>| total.0 & 48 != 0),
        |world| world.resource::<Total>().unwrap().0 & 48 != 0,
    ),
    (
        |system| system.run_if(|all: Query<&A>| all.iter().last().is_some_and(|a| a.0 & 16 == 0)),
        |world| world.query_ref::<&A>().iter().last().is_some_and(|a| a.0 & 16 == 0),
    ),
    (
        |system| system.run_if(|off: Query<(), Disabled<B>>| off.count().is_multiple_of(2)),
        |world| world.query_ref::<()>().filter::<Disabled<B>>().count().is_multiple_of(2),
    ),
];
