//! How a soak ended, as text and as JSON.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
pub struct Report {
    pub viewers: usize,
    /// Those in which tokens moved.
    pub ticks: usize,
    pub ticks_per_second: f64,
    pub blob_bytes: usize,
    /// The ticks until every viewer had the map, unless one never did.
    pub blob_ticks: Option<usize>,
    /// What the host sent of the map, to all viewers together.
    pub host_blob_bytes: u64,
    /// The viewers whose world equals their part of the host's, and who have the map's bytes.
    pub converged: usize,
    /// The markers of secrets in the bytes that viewers received, but for each one's own.
    pub hidden_bytes_seen: usize,
    /// The host's tick when a viewer had a move, less the tick in which it was made: the most of
    /// all moves and viewers.
    pub max_delta_lag_ticks: u64,
}

impl Report {
    pub fn to_json(&self) -> Value {
        json!(self)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "ticks                {}, at {:.1} a second",
            self.ticks, self.ticks_per_second
        )?;
        match self.blob_ticks {
            Some(ticks) => {
                writeln!(f, "map                  {} bytes in {ticks} ticks", self.blob_bytes)?
            }
            None => writeln!(f, "map                  did not reach every viewer")?,
        }
        writeln!(f, "host_blob_bytes      {}", self.host_blob_bytes)?;
        writeln!(f, "converged            {} of {}", self.converged, self.viewers)?;
        writeln!(f, "hidden_bytes_seen    {}", self.hidden_bytes_seen)?;
        write!(f, "max_delta_lag_ticks  {}", self.max_delta_lag_ticks)
    }
}
