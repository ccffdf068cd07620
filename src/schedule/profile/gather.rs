//! Makes a profile from a schedule's history and its plan.

use std::time::Duration;

use super::advice;
use super::figures::{Profile, SystemProfile};
use crate::World;
use crate::base::Map;
use crate::query::tally::Tally;
use crate::schedule::apart::Apart;
use crate::schedule::execute::{Node, Unit};
use crate::schedule::frame::Step;
use crate::schedule::{Label, Schedule};

impl<H> Schedule<H> {
    /// Records each frame from now on, and keeps the last so many for [`profile`](Self::profile). With 0 it stops, and
    /// forgets them. A paused frame isn't recorded, and in a browser none is.
    pub fn keep_profile(&mut self, frames: usize) {
        self.history.resize(frames);
        self.meters.iter().for_each(|(_, meter)| _ = meter.track.restart(false));
    }

    /// How many frames it keeps.
    pub fn profile_capacity(&self) -> usize {
        self.history.capacity
    }

    /// The frames that it has [kept](Self::keep_profile). [`Profile`] has an example.
    pub fn profile(&self, world: &World) -> Profile {
        let frames = &self.history.frames;
        let mut sums = vec![(Duration::ZERO, Tally::default()); self.meters.len()];
        for (sum, (time, tally)) in frames.iter().flat_map(|it| it.1.iter().enumerate()) {
            sums[sum].0 += *time;
            sums[sum].1 += *tally;
        }
        let (count, all) =
            (frames.len().max(1) as u32, sums.iter().map(|it| it.0).sum::<Duration>());
        let (places, mean) = (self.places(), |sum: u64| sum as f64 / f64::from(count));
        let system = |((name, _), (time, tally)): (&(Label, _), (Duration, Tally))| {
            let place = places.get(&**name);
            let (fused_with, why_not_fused) = self.fusion_of(place);
            let mut system = SystemProfile {
                name: name.to_string(),
                time: time / count,
                share: if all.is_zero() { 0.0 } else { time.div_duration_f64(all) },
                entities: mean(tally.entities[0]),
                skipped_entities: mean(tally.entities[1] - tally.entities[0]),
                chunks: mean(tally.chunks[0]),
                skipped_chunks: mean(tally.chunks[1] - tally.chunks[0]),
                level: tally.level,
                lone_entities: mean(tally.alone),
                fused_with,
                why_not_fused,
                advice: Vec::new(),
            };
            system.advice =
                advice::on_system(&system, place.map_or(&[], |it| &it.0.columns), world);
            system
        };
        Profile {
            frames: frames.iter().map(|it| it.0.clone()).collect(),
            frame_time: frames.iter().map(|it| it.0.length).sum::<Duration>() / count,
            systems: self.meters.iter().zip(sums).map(system).collect(),
            advice: advice::on_world(world),
        }
    }

    /// Each system that isn't exclusive, with its unit and the next.
    fn places(&self) -> Map<&str, Place<'_>> {
        let mut places = Map::default();
        for (_, step) in &self.steps {
            let Step::Systems(segment) = step else { continue };
            for (index, unit) in segment.units.iter().enumerate() {
                for node in &self.nodes[unit.nodes.clone()] {
                    places.insert(&*node.name, (node, unit, segment.units.get(index + 1)));
                }
            }
        }
        places
    }

    fn fusion_of(&self, place: Option<&Place<'_>>) -> (Vec<String>, Option<String>) {
        let Some(&(own, unit, next)) = place else {
            return (Vec::new(), Some("it is exclusive".to_owned()));
        };
        let others = self.nodes[unit.nodes.clone()].iter().filter(|it| it.name != own.name);
        let others = Vec::from_iter(others.map(|it| it.name.to_string()));
        let is_routed = [Some(unit), next]
            .into_iter()
            .flatten()
            .any(|it| matches!(&it.apart, Apart::Routed(name) if *name == own.name));
        let beside = |other: usize, apart: &Apart| match apart {
            Apart::Plain(_) | Apart::Routed(_) => format!("its neighbour {apart}"),
            Apart::Off => apart.to_string(),
            Apart::Resource(name, _) | Apart::Random(name, _) if *name != own.name => {
                apart.to_string()
            }
            _ => format!("not with `{}`: {apart}", self.nodes[other].name),
        };
        let why = match (&unit.apart, next) {
            _ if !own.has_rows => "it is a plain function, which owns its loops".to_owned(),
            _ if is_routed => "it goes in the order of a spatial index".to_owned(),
            (Apart::First, None) => "it is alone between two barriers".to_owned(),
            (Apart::First, Some(next)) => beside(next.nodes.start, &next.apart),
            (apart, _) => beside(unit.nodes.start - 1, apart),
        };
        let why = others.is_empty().then_some(why);
        (others, why)
    }
}

type Place<'a> = (&'a Node, &'a Unit, Option<&'a Unit>);
