//! What a system can take as a parameter.

mod by_value;
mod local;
mod named;
mod producers;
mod provide;
mod query;
mod recording;
mod resource;

use super::ScheduleError;
use super::access::Setup;
pub(super) use local::Alone;
pub use local::Local;
pub(super) use producers::Awaited;
pub use producers::{Producer, Producers};
use provide::Lent;
pub use provide::Param;
pub use provide::{Moment, Provide};
pub(super) use query::QueryState;
pub use resource::{Res, ResMut};
