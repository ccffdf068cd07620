//! `save_file` and `load_file`.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, process, thread};

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, SaveError};
use harrow_ecs::save::{Schema, Type};

use crate::common::report_skipped;
use crate::helpers::*;
use crate::sample;

/// An empty folder that goes with the test.
struct Folder(PathBuf);

impl Folder {
    fn new(test: &str) -> Folder {
        let path = env::temp_dir().join(format!("harrow-files-{}-{test}", process::id()));
        fs::create_dir(&path).unwrap();
        Folder(path)
    }

    fn len(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

#[track_caller]
fn kind_of(error: SaveError) -> ErrorKind {
    let SaveError::Io { kind, .. } = error else { panic!("{error}") };
    kind
}

#[test]
fn the_name_picks_the_format_to_write_and_the_content_the_one_to_read() {
    let (folder, world, long) = (Folder::new("names"), sample::world(), "n".repeat(255));
    let names = ["a.json", "B.JSON", ".json", "é 🌾.json", "a.bin", "json", "a.json.old", &long];
    for (index, name) in names.iter().enumerate() {
        let (path, format) = (folder.0.join(name), usize::from(index >= 4));
        fs::write(&path, [0; 10_000]).unwrap();
        world.save_file(&path).unwrap();
        assert!(fs::read(&path).unwrap() == files(&world)[format], "{name}");
        fs::write(&path, &files(&world)[1 - format]).unwrap();
        let mut other = empty(&sample::schema());
        other.load_file(&path, Load::world()).unwrap();
        assert_eq!(other.checksum(), world.checksum());
    }
    assert_eq!(folder.len(), names.len());
}

#[test]
fn a_missing_folder_or_a_folder_for_a_file_is_an_error_that_names_the_path() {
    let (folder, mut world) = (Folder::new("missing"), sample::world());
    let path = folder.0.join("absent").join("a.bin");
    let errors = [world.save_file(&path).err(), world.load_file(&path, Load::world()).err()];
    for error in errors.map(Option::unwrap) {
        assert_says(&error, path.to_str().unwrap());
        assert_eq!(kind_of(error), ErrorKind::NotFound);
    }
    assert_eq!(kind_of(world.save_file(&folder.0).unwrap_err()), ErrorKind::InvalidInput);
    assert_eq!(folder.len(), 0);
}

#[test]
fn a_save_that_fails_leaves_the_old_file_and_nothing_else() {
    let (folder, mut world) = (Folder::new("failing"), sample::world());
    let path = folder.0.join("a.bin");
    fs::write(&path, "old").unwrap();
    let writable = fs::metadata(&path).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&path, read_only).unwrap();
    assert_eq!(kind_of(world.save_file(&path).unwrap_err()), ErrorKind::PermissionDenied);
    fs::set_permissions(&path, writable).unwrap();
    world.spawn(0_u8);
    assert!(matches!(world.save_file(&path), Err(SaveError::Undeclared { .. })));
    assert_eq!((fs::read_to_string(&path).unwrap(), folder.len()), ("old".into(), 1));
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_its_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, world) = (Folder::new("link"), sample::world());
    let [link, file] = ["link.json", "file"].map(|name| folder.0.join(name));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("file", &link).unwrap();
    world.save_file(&link).unwrap();
    assert!(link.is_symlink() && fs::read(&file).unwrap() == files(&world)[0]);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(unix)]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    use std::os::unix::fs::symlink;
    let (folder, world) = (Folder::new("dangling"), sample::world());
    let [first, second, file, circle] = ["a", "b", "c", "d"].map(|name| folder.0.join(name));
    symlink("b", &first).unwrap();
    symlink("c", &second).unwrap();
    world.save_file(&first).unwrap();
    assert!(first.is_symlink() && second.is_symlink());
    assert!(fs::read(&file).unwrap() == files(&world)[1]);
    symlink("d", &circle).unwrap();
    assert!(world.save_file(&circle).is_err() && circle.is_symlink());
}

#[test]
fn a_save_removes_the_drafts_of_dead_writers_and_no_other_file() {
    let folder = Folder::new("drafts");
    let names =
        [".harrow-00000000000000aa.tmp", ".harrow-00000000000000bb.tmp", ".harrow-mine.tmp"];
    let paths = names.map(|name| folder.0.join(name));
    paths.iter().for_each(|path| fs::write(path, "half").unwrap());
    let writer = fs::File::open(&paths[1]).unwrap();
    writer.lock().unwrap();
    holding(1_u8).save_file(folder.0.join("a.bin")).unwrap();
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
}

#[test]
fn saves_to_one_path_at_the_same_time_all_succeed() {
    let folder = Folder::new("together");
    let path = &folder.0.join("a.bin");
    thread::scope(|scope| {
        for number in 0..4_u8 {
            scope.spawn(move || (0..8).for_each(|_| holding(number).save_file(path).unwrap()));
        }
    });
    world_for::<u8>().load_file(path, Load::world()).unwrap();
    assert_eq!(folder.len(), 1);
}

#[test]
#[cfg(unix)]
fn a_file_that_root_saves_over_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let folder = Folder::new("owner");
    let path = folder.0.join("a.bin");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    if chown(&path, Some(1234), Some(5678)).is_err() {
        return report_skipped("only root can save over the file of another user");
    }
    holding(1_u8).save_file(&path).unwrap();
    let new = fs::metadata(&path).unwrap();
    assert_eq!((new.uid(), new.gid(), new.mode() & 0o777), (1234, 5678, 0o600));
}

/// A folder that can't be read can't be synced. Root reads any, so it runs this test again as another user.
#[test]
#[cfg(unix)]
fn a_save_into_a_folder_that_can_not_be_synced_succeeds() {
    use std::os::unix::{fs::PermissionsExt, process::CommandExt};
    const NAME: &str = "paths::a_save_into_a_folder_that_can_not_be_synced_succeeds";
    let (folder, world) = (Folder::new("unsynced"), holding(1_u8));
    let path = folder.0.join("a.bin");
    fs::write(&path, "old").unwrap();
    let set_mode = |mode| fs::set_permissions(&folder.0, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o300);
    let (is_root, outcome) = (fs::File::open(&folder.0).is_ok(), world.save_file(&path));
    set_mode(0o700);
    assert_eq!(outcome, Ok(()));
    assert!(fs::read(&path).unwrap() == files(&world)[1]);
    if is_root && env::var_os("HARROW_TEST_NOT_ROOT").is_none() {
        let passes = |argument| {
            let mut child = Command::new(env::current_exe().unwrap());
            child.args([argument, NAME]).env("HARROW_TEST_NOT_ROOT", "1").uid(65_534);
            child.output().is_ok_and(|output| output.status.success())
        };
        if !passes("--list") {
            return report_skipped(&format!("no other user can run this here: {NAME}"));
        }
        assert!(passes("--exact"));
    }
}

/// The child is this same test, with a path in its environment.
#[test]
fn a_killed_save_leaves_the_old_file_whole_and_the_next_tidies_up() {
    const NAME: &str = "paths::a_killed_save_leaves_the_old_file_whole_and_the_next_tidies_up";
    const PATH: &str = "HARROW_TEST_SAVE_TO";
    let world = holding("new".repeat(3 << 20));
    if let Some(path) = env::var_os(PATH) {
        return world.save_file(path).unwrap();
    }
    let child = || {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", NAME]).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    if !child().arg("--list").status().is_ok_and(|status| status.success()) {
        return report_skipped(&format!("no child process can start here: {NAME}"));
    }
    let (old, new) = (sample::world().to_binary().unwrap(), world.to_binary().unwrap());
    for _ in 0..50 {
        let folder = Folder::new("killed");
        let path = folder.0.join("a.bin");
        fs::write(&path, &old).unwrap();
        let mut saver = child().env(PATH, &path).spawn().unwrap();
        let is_as_it_was = || {
            folder.len() == 1 && fs::metadata(&path).is_ok_and(|it| it.len() == old.len() as u64)
        };
        while is_as_it_was() && saver.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        saver.kill().unwrap();
        saver.wait().unwrap();
        if folder.len() == 2 {
            assert!(fs::read(&path).unwrap() == old);
            world.save_file(&path).unwrap();
            return assert!(fs::read(&path).unwrap() == new && folder.len() == 1);
        }
        assert!(fs::read(&path).unwrap() == new);
    }
    report_skipped(&format!("each child finished before it was killed: {NAME}"));
}

#[test]
fn a_value_that_would_not_load_again_replaces_no_file() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Bag {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }

    let mut world = World::new();
    world.set_schema(&Schema::new().with(Type::<Bag>::component("bag"))).unwrap();
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("bag-{}", std::process::id()));
    let bag = world.spawn(Bag { items: vec![1] });
    world.save_file(&path).unwrap();
    world.get_mut::<Bag>(bag).unwrap().items.clear();
    let message = world.save_file(&path).unwrap_err().to_string();
    assert!(
        message.contains("entity 0v1, `bag`") && message.contains("would not load"),
        "{message}"
    );
    world.load_file(&path, Load::world()).unwrap();
    assert_eq!(world.get::<Bag>(bag).unwrap().items, [1]);
    std::fs::remove_file(path).unwrap();
}
