//! Viewers that have been sent the same and may see the same share one view, so a tick is encoded once for
//! all of them. A group parts when a rule or a backlog tells its members apart, and groups join again once
//! nothing does.

use super::changes::Changes;
use super::view::View;
use super::{Connection, Hidden};
use crate::query::IncludeDisabled;
use crate::{Entity, World};

pub(super) struct Group {
    /// Never empty between ticks. Each has its viewer's name.
    pub(super) members: Vec<(Connection, String)>,
    pub(super) view: View,
    /// Whether it may have become the same as another.
    may_join: bool,
    /// The ticks that it must still keep up for before it does. Parting costs a copy of the view.
    probation: u32,
}

const PROBATION: u32 = 120;

#[derive(Default)]
pub(super) struct Groups(pub(super) Vec<Group>);

fn all_rules(world: &World) -> impl Iterator<Item = &Hidden> {
    world.query_ref::<IncludeDisabled<&Hidden>>().iter()
}

impl Groups {
    pub(super) fn view_of(&self, connection: Connection) -> Option<&View> {
        let has = |group: &&Group| {
            group.members.iter().any(|(own, _): &(Connection, String)| *own == connection)
        };
        Some(&self.0.iter().find(has)?.view)
    }

    pub(super) fn retain(&mut self, is_there: impl Fn(Connection) -> bool) {
        self.0.retain_mut(|group: &mut Group| {
            group.members.retain(|(connection, _): &(Connection, String)| is_there(*connection));
            !group.members.is_empty()
        });
    }

    /// Parts each group until all its members are `alike`.
    pub(super) fn part(
        &mut self,
        alike: impl Fn(&(Connection, String), &(Connection, String)) -> bool,
    ) {
        let mut index: usize = 0;
        while let Some(group) = self.0.get_mut(index) {
            let first: (Connection, String) = group.members[0].clone();
            let members: Vec<(Connection, String)> = group
                .members
                .extract_if(1.., |other: &mut (Connection, String)| !alike(&first, other))
                .collect();
            if !members.is_empty() {
                let view: View = group.view.clone();
                self.0.push(Group { members, view, may_join: true, probation: 0 });
            }
            index += 1;
        }
    }

    /// Takes in the changes of one tick.
    pub(super) fn follow(&mut self, world: &World, changes: &Changes) {
        let rules: Vec<&Hidden> = match changes.everything {
            true => all_rules(world).collect(),
            false => changes
                .rules
                .iter()
                .filter_map(|entity: &Entity| world.get::<Hidden>(*entity).ok())
                .collect(),
        };
        self.part(|(_, a): &(Connection, String), (_, b): &(Connection, String)| {
            rules.iter().all(|hidden: &&Hidden| hidden.treats_alike(a, b))
        });
        for group in &mut self.0 {
            group.may_join |= changes.everything || !changes.rules.is_empty();
            group.view.stale.add(&changes.stale);
            if changes.everything {
                group.view.make_all_stale(world);
            }
        }
    }

    /// Puts a viewer that has just joined with the others who have had no tick and may see the same.
    pub(super) fn add(
        &mut self,
        world: &World,
        connection: Connection,
        name: &str,
        known_seed: Option<u64>,
    ) {
        let fits = |group: &&mut Group| {
            group.view.is_blank()
                && group.view.known_seed == known_seed
                && all_rules(world)
                    .all(|hidden: &Hidden| hidden.treats_alike(&group.members[0].1, name))
        };
        match self.0.iter_mut().find(fits) {
            Some(group) => group.members.push((connection, name.to_owned())),
            None => self.0.push(Group {
                members: vec![(connection, name.to_owned())],
                view: View::new(known_seed),
                may_join: true,
                probation: 0,
            }),
        }
    }

    /// Joins the groups that have just been brought to the same tick and are the same.
    pub(super) fn join(&mut self, world: &World, is_current: impl Fn(&View) -> bool) {
        for index in (1..self.0.len()).rev() {
            let (earlier, [group, ..]): (&mut [Group], &mut [Group]) = self.0.split_at_mut(index)
            else {
                continue;
            };
            let fits = |other: &&mut Group| {
                (group.may_join || other.may_join)
                    && group.probation + other.probation == 0
                    && is_current(&group.view)
                    && all_rules(world).all(|hidden: &Hidden| {
                        hidden.treats_alike(&group.members[0].1, &other.members[0].1)
                    })
                    && group.view.is_same(&other.view)
            };
            if let Some(other) = earlier.iter_mut().find(fits) {
                other.members.append(&mut group.members);
                self.0.remove(index);
            }
        }
        for group in &mut self.0 {
            group.may_join = group.probation > 0;
            group.probation =
                if is_current(&group.view) { group.probation.saturating_sub(1) } else { PROBATION };
        }
    }
}
