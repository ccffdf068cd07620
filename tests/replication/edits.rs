//! Random edits of a host's world.

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, Blobs};
use harrow_ecs::save::{Load, Snapshot};

use crate::game::NAMES;
use crate::naive::rules;
use crate::types::*;

/// The start of each text that the edits make. Six digits and a `;` follow.
pub const MARK: &str = "MARK#";
pub const MARKER_BYTES: usize = MARK.len() + 7;

#[derive(Default)]
pub struct Dice {
    pub rng: Rng,
    pub blobs: Blobs,
    /// Whether hiding is noted for the naive model, but the world isn't told.
    pub forgets_to_hide: bool,
    markers: u32,
    alive: Vec<Entity>,
    snapshot: Option<Snapshot>,
    file: Option<Vec<u8>>,
}

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice { rng: Rng::with_seed(seed), ..Dice::default() }
    }

    /// A text that is like no other.
    pub fn marker(&mut self) -> String {
        self.markers += 1;
        format!("{MARK}{:06};", self.markers)
    }

    /// The first few come up most, so that they have long lists of edges.
    pub fn entity(&mut self) -> Entity {
        let most = if self.rng.bool() { 5 } else { usize::MAX };
        *self.rng.choice(&self.alive[..most.min(self.alive.len())]).unwrap_or(&Entity::DANGLING)
    }

    /// Makes one edit, and returns its name if the world took it.
    pub fn edit(&mut self, world: &mut World) -> Option<&'static str> {
        self.alive = entities(world);
        self.alive.sort();
        let (a, b) = (self.entity(), self.entity());
        let (sort, kind) = (self.rng.choice(&SORTS).unwrap(), self.rng.choice(&KINDS).unwrap());
        let has_room = self.alive.len() < 30;
        let (name, is_done) = match self.rng.u8(..if self.alive.len() < 6 { 12 } else { 120 }) {
            0..12 if has_room => {
                let new = world.spawn(Diary(self.marker()));
                (0..self.rng.u8(..4))
                    .for_each(|_| _ = (self.rng.choice(&SORTS).unwrap().insert)(world, new, self));
                if self.rng.u8(..4) == 0 {
                    self.change_rules(world, new, None, true);
                }
                ("spawn", true)
            }
            0..15 => ("despawn", world.despawn(a).is_ok()),
            15..25 => ("insert", (sort.insert)(world, a, self)),
            25..31 => ("remove", (sort.remove)(world, a)),
            31..36 => ("write", world.get_mut::<Position>(a).map(|mut at| at.0 += 1.0).is_ok()),
            36..42 => {
                let splice = |sheet: &mut Sheet, dice: &mut Dice| {
                    let at = dice.rng.usize(..=sheet.0.len());
                    let end = sheet.0.len().min(at + dice.rng.usize(..3));
                    sheet.0.splice(at..end, [dice.marker()]);
                };
                ("patch", world.get_mut::<Sheet>(a).map(|mut own| splice(&mut own, self)).is_ok())
            }
            42..50 => ("enable", (sort.set_enabled)(world, a, self.rng.bool())),
            50..70 => ("relate", (kind.relate)(world, a, b).is_ok()),
            70..76 => {
                let target = self.rng.choice((kind.targets)(world, a)).unwrap_or(b);
                ("unrelate", (kind.unrelate)(world, a, target) == Ok(true))
            }
            76..79 => {
                // An edge that is made again goes to the end of both lists.
                let source = self.rng.choice((kind.sources)(world, a)).unwrap_or(b);
                let was_there = (kind.unrelate)(world, source, a) == Ok(true);
                ("relate again", was_there && (kind.relate)(world, source, a).is_ok())
            }
            79..83 => ("insert child", world.set_parent_at(a, b, 0).is_ok()),
            83..87 => {
                let mut order = Vec::from_iter(world.hierarchy().children(a));
                self.rng.shuffle(&mut order);
                ("reorder", order.len() > 1 && world.reorder_children(a, &order).is_ok())
            }
            87..92 => ("instance", has_room && (sort.add_instance)(world, a, self)),
            92..94 => ("clone", has_room && world.spawn_clone(a).is_ok()),
            94..98 => {
                let mut log = world.remove_resource::<Turn>().map_or(Vec::new(), |turn| turn.log);
                log.push(self.marker());
                if self.rng.u8(..12) > 0 {
                    world.insert_resource(Turn { log, of: a });
                }
                ("resource", true)
            }
            98..102 => ("hide", self.change_rules(world, a, None, true)),
            102..109 => ("reveal", self.change_rules(world, a, None, false)),
            109..117 => {
                let (sort, hide) = (self.rng.usize(..SORTS.len()), self.rng.bool());
                let name = if hide { "hide component" } else { "reveal component" };
                (name, self.change_rules(world, a, Some(sort), hide))
            }
            _ => self.upheaval(world),
        };
        is_done.then_some(name)
    }

    fn upheaval(&mut self, world: &mut World) -> (&'static str, bool) {
        let load = |world: &mut World, file: &Vec<u8>, how| world.load(file, how).unwrap();
        match self.rng.u8(..14) {
            0 => {
                world.clear();
                ("clear", true)
            }
            1..3 => {
                world.shrink();
                ("shrink", true)
            }
            3..5 => ("snapshot", self.snapshot.replace(world.snapshot().unwrap()).is_some()),
            5..8 => {
                ("restore", self.snapshot.as_ref().map(|old| world.restore(old).unwrap()).is_some())
            }
            8..10 => ("save", self.file.replace(world.to_binary().unwrap()).is_some()),
            10..13 => {
                ("load", self.file.as_ref().map(|file| load(world, file, Load::world())).is_some())
            }
            _ => {
                ("scene", self.file.as_ref().map(|file| load(world, file, Load::scene())).is_some())
            }
        }
    }

    fn change_rules(
        &mut self,
        world: &mut World,
        entity: Entity,
        sort: Option<usize>,
        hide: bool,
    ) -> bool {
        let some = self.rng.u8(..1 << NAMES.len());
        let names = (0..NAMES.len()).filter(|at| some >> at & 1 != 0).map(|at| NAMES[at]);
        let (audience, bits) = match self.rng.u8(..4) {
            0 => (Audience::of(names), some),
            1 => (Audience::all_but(names), !some),
            _ => (Audience::all(), u8::MAX),
        };
        let mut own = rules(world, entity);
        let mask = sort.map_or(&mut own.entity, |sort| &mut own.sorts[sort]);
        *mask = if hide { *mask | bits } else { *mask & !bits };
        if world.insert(entity, own).is_err() || self.forgets_to_hide {
            return false;
        }
        match (sort, hide) {
            (None, true) => world.hide(entity, audience).unwrap(),
            (None, false) => world.reveal(entity, audience).unwrap(),
            (Some(sort), true) => (SORTS[sort].hide)(world, entity, audience).unwrap(),
            (Some(sort), false) => (SORTS[sort].reveal)(world, entity, audience).unwrap(),
        }
        true
    }
}
