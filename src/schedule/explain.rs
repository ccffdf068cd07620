//! A schedule's plan, for people.

#![forbid(unsafe_code)]

use super::apart::Apart;
use super::execute::{Node, Segment, Unit, Wait, Wave};
use super::frame::{Playing, Step};
use super::{Phase, Schedule};
use crate::base::short_name;

impl<H> Schedule<H> {
    /// The plan of a frame: what runs in which order, why each system is where it is, what can run at once, what is fused, and why two
    /// neighbours are not. The wording may change between releases.
    ///
    /// Each line of systems starts with its wave. Those of one wave between two barriers can run at
    /// once, and `+` joins systems that take turns on their rows.
    pub fn explain(&self) -> String {
        let mut lines: Vec<String> = Vec::new();
        let mut current: Option<Phase> = None;
        for (phase, step) in &self.steps {
            if current.replace(*phase) != Some(*phase) {
                lines.push(match self.step.filter(|_: &_| *phase == Phase::SIMULATION) {
                    Some((step, most)) => {
                        format!("{}, once for each {step:?}, up to {most} times", phase.0)
                    }
                    None => phase.0.to_owned(),
                });
            }
            match step {
                Step::Systems(segment) => self.explain_segment(segment, &mut lines),
                Step::Exclusive { name, .. } => {
                    lines.push(format!("  exclusive: {name}"));
                    lines.push(self.reason(name));
                }
                Step::Sync(Playing { name, nodes, .. }) if nodes.is_empty() => {
                    lines.push(format!("  sync point {name}"))
                }
                Step::Sync(Playing { name, nodes, .. }) => {
                    let played: Vec<&str> =
                        nodes.iter().map(|node: &usize| &*self.nodes[*node].name).collect();
                    lines.push(format!("  sync point {name}, which plays {}", played.join(", ")));
                }
                Step::States(_) => {}
            }
        }
        lines.join("\n")
    }

    fn reason(&self, name: &str) -> String {
        format!("    `{name}` was {}", self.reasons[name])
    }

    fn explain_segment(&self, segment: &Segment, lines: &mut Vec<String>) {
        for (index, Unit { nodes, apart, wait, .. }) in segment.units.iter().enumerate() {
            let members: &[Node] = &self.nodes[nodes.clone()];
            let wave: usize = segment
                .waves
                .iter()
                .take_while(|wave: &&Wave| !wave.units.contains(&index))
                .count()
                + 1;
            let names: Vec<&str> = members.iter().map(|node: &Node| &*node.name).collect();
            lines.push(format!("  wave {wave}: {}", names.join(" + ")));
            lines.extend(names.iter().map(|name| self.reason(name)));
            if let Some(Wait { node, over }) = wait {
                let why = match over {
                    Some(what) => format!("one of them writes `{}`", short_name(what)),
                    None => "that must come first".to_owned(),
                };
                lines.push(format!("    waits for `{}`: {why}", self.nodes[*node].name));
            }
            if !matches!(apart, Apart::First) {
                lines.push(format!(
                    "    not fused with `{}`: {apart}",
                    self.nodes[nodes.start - 1].name
                ));
            }
            for node in members.iter().filter(|node: &&Node| node.has_rows) {
                lines.extend(node.serial.map(|why: &str| {
                    format!("    `{}` stays on one thread, for {why}", node.name)
                }));
            }
        }
    }
}
