//! A world and its schedule: the whole game, without a window.

use std::{error::Error, path::Path, time::Duration};

use harrow_ecs::prelude::*;
use harrow_ecs::save::Load;

use crate::state::{self, Input};
use crate::{combat, motion, spawning};

const STEP: Duration = Duration::from_millis(10);
const MOST_TICKS_PER_FRAME: u32 = 10;

pub struct Game {
    pub world: World,
    schedule: Schedule,
}

impl Game {
    pub fn new(config: Config) -> Result<Self, Box<dyn Error>> {
        let mut world = World::with_config(config)?;
        let schedule = Schedule::builder()
            .fixed_step(STEP, MOST_TICKS_PER_FRAME)
            .add_schema(state::declare)
            .add_plugin(motion::Motion)
            .add_plugin(spawning::Spawning)
            .add_plugin(combat::Combat)
            .build(&mut world)?;
        Ok(Self { world, schedule })
    }

    pub fn advance(&mut self, input: Input, elapsed: Duration) {
        self.world.insert_resource(input);
        // Skipped commands are harmless here: a bullet that hits as it expires is despawned twice.
        self.schedule.run(&mut self.world, elapsed);
        // Orbs that the last tick spawned, or a load brought, have no place yet to be drawn at.
        self.world.propagate_transforms();
    }

    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        Ok(self.world.save_file(path)?)
    }

    /// A load that fails leaves the game as it was.
    pub fn load(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        self.world.load_file(path, Load::world())?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs, process};

    use harrow_ecs::glam::Vec2;

    use super::*;
    use crate::state::{Body, FIELD, Progress, Rock};

    fn play(game: &mut Game, input: Input, frames: u32) {
        (0..frames).for_each(|_| game.advance(input, Duration::from_millis(16)));
    }

    #[test]
    fn a_bullet_destroys_a_rock_and_scores() {
        let mut game = Game::new(Config::new().seed(1)).unwrap();
        let ahead = Body { position: FIELD / 2.0 - Vec2::Y * 100.0, velocity: Vec2::ZERO };
        let rock = game.world.spawn((Rock { radius: 11.0 }, ahead));
        play(&mut game, Input { fire: true, ..Input::default() }, 15);
        assert!(game.world.get::<Rock>(rock).is_err());
        assert_eq!(game.world.resource::<Progress>().unwrap().score, combat::POINTS);
    }

    #[test]
    fn a_loaded_game_goes_on_exactly_as_the_original() {
        let path = env::temp_dir().join(format!("harrow-game-{}.json", process::id()));
        let input = Input { turn: 0.3, thrust: true, fire: true };
        let [mut original, mut copy] = [1, 2].map(|n| Game::new(Config::new().seed(n)).unwrap());
        play(&mut original, input, 101);
        original.save(&path).unwrap();
        copy.load(&path).unwrap();
        fs::remove_file(path).unwrap();

        let saved_score = original.world.resource::<Progress>().unwrap().score;
        play(&mut original, input, 600);
        play(&mut copy, input, 600);
        assert!(original.world.resource::<Progress>().unwrap().score > saved_score);
        assert_eq!(original.world.to_json().unwrap(), copy.world.to_json().unwrap());
    }

    #[test]
    fn a_save_without_progress_is_refused_and_the_game_goes_on() {
        let path = env::temp_dir().join(format!("harrow-game-empty-{}.json", process::id()));
        World::new().save_file(&path).unwrap();
        let mut game = Game::new(Config::new()).unwrap();
        assert!(game.load(&path).unwrap_err().to_string().contains("progress"));
        fs::remove_file(path).unwrap();
        play(&mut game, Input::default(), 1);
    }
}
