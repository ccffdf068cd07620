//! A profile as text, and as a trace.

use std::fmt;
use std::time::Duration;

use serde_json::json;

use super::figures::Profile;

impl Profile {
    /// Its frames in the JSON format of Chrome's traces, which Perfetto opens.
    pub fn to_trace(&self) -> String {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        // Frames have the track 0, so that no span has to nest in one.
        let event = |name: &str, track: usize, start, length| json!({"name": name, "ph": "X", "pid": 1, "tid": track, "ts": micros(start), "dur": micros(length)});
        let (mut events, mut tracks) = (Vec::new(), 0);
        for frame in &self.frames {
            events.push(event("frame", 0, frame.start, frame.length));
            for span in &frame.spans {
                events.push(event(
                    &self.systems[span.system].name,
                    span.thread + 1,
                    frame.start + span.start,
                    span.length,
                ));
                tracks = tracks.max(span.thread + 1);
            }
        }
        for track in 0..=tracks {
            let name = track
                .checked_sub(1)
                .map_or("frames".to_owned(), |thread| format!("thread {thread}"));
            events.push(json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": track, "args": {"name": name}}));
        }
        json!({"traceEvents": events, "displayTimeUnit": "ms"}).to_string()
    }
}

/// The slowest system first.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{} frames of {:.3} ms",
            self.frames.len(),
            self.frame_time.as_secs_f64() * 1e3
        )?;
        let mut systems = Vec::from_iter(&self.systems);
        systems.sort_by_key(|system| std::cmp::Reverse(system.time));
        let width = systems.iter().map(|system| system.name.chars().count()).fold(6, usize::max);
        write!(
            f,
            "{:width$}        ms  share  ns each  entities   skipped  chunks skipped  lanes    fusion",
            "system"
        )?;
        for system in &systems {
            let (name, ms, share) =
                (&system.name, system.time.as_secs_f64() * 1e3, system.share * 100.0);
            let each = system.ns_per_entity().map_or(String::new(), |ns| format!("{ns:.2}"));
            write!(
                f,
                "\n{name:width$} {ms:9.3} {share:5.0}% {each:>8} {:9.0} {:9.0}",
                system.entities, system.skipped_entities
            )?;
            let fusion = system
                .why_not_fused
                .clone()
                .unwrap_or_else(|| format!("with {}", system.fused_with.join(", ")));
            let lanes = system.level.map_or("no", |level| level.name());
            write!(f, " {:7.0} {:7.0}  {lanes:8} {fusion}", system.chunks, system.skipped_chunks)?;
        }
        for system in systems {
            system
                .advice
                .iter()
                .try_for_each(|advice| write!(f, "\n`{}`: {advice}", system.name))?;
        }
        self.advice.iter().try_for_each(|advice| write!(f, "\n{advice}"))
    }
}
