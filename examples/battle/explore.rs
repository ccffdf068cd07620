//! Runs a battle until it is stopped, with a page that shows it.

use std::time::{Duration, Instant};

use harrow_ecs::{Schedule, World, explorer::Explorer, save::Schema};

use super::game::{Camera, Hit};
use super::rules::Field;

pub fn run(
    mut world: World,
    mut schedule: Schedule,
    port: u16,
) -> Result<(), Box<dyn std::error::Error>> {
    // With this, the page can step back.
    world.set_schema(&Schema::new().local::<Camera>().local::<Field>().events::<Hit>())?;
    Explorer::open(port)?.attach(&mut schedule);
    loop {
        let next = Instant::now() + Duration::from_millis(16);
        schedule.run(&mut world, Duration::ZERO);
        std::thread::sleep(next - Instant::now());
    }
}
