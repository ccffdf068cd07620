//! What the example promises: one world in either format, and errors that name the file.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use xxhash_rust::xxh3::xxh3_64;

use super::{Command, campaign, read, run};

/// A folder for one test, which goes when the test ends.
struct Folder(PathBuf);

impl Folder {
    fn new(test: &str) -> Folder {
        let path: PathBuf = env::temp_dir().join(format!("harrow-saves-{}-{test}", process::id()));
        fs::create_dir_all(&path).unwrap();
        Folder(path)
    }

    /// Writes the demo under a name.
    fn demo(&self, name: &str) -> PathBuf {
        assert_eq!(printed(Command::New { out: self.0.join(name) }).unwrap(), "");
        self.0.join(name)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

/// What a command prints, or its error. One that fails prints nothing.
fn printed(command: Command) -> Result<String, String> {
    let mut stdout: Vec<u8> = Vec::new();
    run(&command, &mut stdout).map_err(|error: Box<dyn Error>| {
        assert!(stdout.is_empty());
        error.to_string()
    })?;
    Ok(String::from_utf8(stdout).unwrap())
}

fn show(file: &Path) -> Result<String, String> {
    printed(Command::Show { file: file.into() })
}

fn convert(input: &Path, out: &Path) -> Result<String, String> {
    printed(Command::Convert { input: input.into(), out: out.into() })
}

fn edit(file: &Path, old: &str, new: &str) {
    let text: String = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(file, text.replace(old, new)).unwrap();
}

#[test]
fn both_formats_hold_the_demo_and_show_the_same_text() {
    let folder: Folder = Folder::new("formats");
    let [json, binary]: [PathBuf; 2] = ["inn.json", "inn"].map(|name: &str| folder.demo(name));
    assert!(fs::read_to_string(&json).is_ok() && fs::read_to_string(&binary).is_err());
    assert_eq!(show(&json).unwrap(), show(&binary).unwrap());
    for file in [json, binary] {
        assert_eq!(read(&file).unwrap().diff(&campaign::demo().unwrap()).unwrap(), None);
    }
}

#[test]
fn the_demo_is_the_same_file_and_shows_the_same_text_on_every_architecture() {
    let folder = Folder::new("architecture");
    let file = folder.demo("inn.bin");
    assert_eq!(xxh3_64(&fs::read(&file).unwrap()), 0xfc85_9311_d055_511b);
    assert_eq!(xxh3_64(show(&file).unwrap().as_bytes()), 0x1a4d_2602_aa33_a242);
}

#[test]
fn converting_gives_the_bytes_of_a_new_file() {
    let folder: Folder = Folder::new("convert");
    for (from, to) in [("json", "bin"), ("bin", "json")] {
        let out: PathBuf = folder.0.join(format!("out.{to}"));
        convert(&folder.demo(&format!("in.{from}")), &out).unwrap();
        assert_eq!(fs::read(out).unwrap(), fs::read(folder.demo(&format!("new.{to}"))).unwrap());
    }
}

#[test]
fn an_edit_by_hand_survives_a_conversion() {
    let folder: Folder = Folder::new("edit");
    let (json, binary): (PathBuf, PathBuf) = (folder.demo("inn.json"), folder.0.join("inn.bin"));
    let before: String = show(&json).unwrap();
    edit(&json, "17.5", "9");
    convert(&json, &binary).unwrap();
    assert_eq!(show(&binary).unwrap(), before.replace("17.5", "9.0"));
}

#[test]
fn a_bad_file_is_named_once_in_an_error_and_is_not_converted() {
    let folder: Folder = Folder::new("bad");
    let [wrong, cut, empty, out]: [PathBuf; 4] =
        ["wrong.json", "cut.bin", "empty.json", "out.bin"].map(|name: &str| folder.demo(name));
    edit(&wrong, "17.5", "\"plenty\"");
    fs::write(&cut, &fs::read(&cut).unwrap()[..100]).unwrap();
    fs::write(&empty, "").unwrap();
    let before: Vec<u8> = fs::read(&out).unwrap();

    for file in [&wrong, &cut, &empty, &folder.0.join("missing.json")] {
        let message: String = show(file).unwrap_err();
        assert_eq!(message.matches(file.to_str().unwrap()).count(), 1, "{message}");
        assert_eq!(convert(file, &out), Err(message));
    }
    assert_eq!(fs::read(&out).unwrap(), before);
    assert!(show(&wrong).unwrap_err().contains("entity 1v1, `health.now`"));
}

#[test]
fn a_file_that_cannot_be_written_is_named_in_an_error() {
    let folder: Folder = Folder::new("unwritable");
    let message: String = printed(Command::New { out: folder.0.join("no/inn.json") }).unwrap_err();
    assert!(message.contains("inn.json"), "{message}");
}
