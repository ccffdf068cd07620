//! Saving a world: as text, as bytes, or to a path so that a crash can't damage what was there.

use std::path::Path;
use std::{fs, io};

use harrow_kernels::__private::StandardFloats;

use super::codec::Purpose;
use super::outline::Outline;
use super::{Load, Loaded, SaveError, disk};
use crate::World;

/// Each of these saves gives an error if the [`Schema`](super::Schema) says nothing about a component, a
/// resource or a relation that the world has, or if a value can't be serialised. What they return
/// loads: a value that its own type can't read back is an error, and so is a required resource that is missing.
/// Nor do they lose what is on its way: unread events need a [name](super::Type::event), and commands
/// must not [wait](crate::Schedule::flush) in a schedule.
impl World {
    /// The world as JSON, for people to read, compare and edit. The same world always gives the same text.
    ///
    /// # Errors
    /// As above.
    pub fn to_json(&self) -> Result<String, SaveError> {
        let _floats = StandardFloats::enter();
        Outline::of(self, Purpose::Json)?.to_json()
    }

    /// The world in the binary format, which is smaller and many times as fast, and has a checksum.
    ///
    /// # Errors
    /// As above.
    pub fn to_binary(&self) -> Result<Vec<u8>, SaveError> {
        let mut bytes: Vec<u8> = Vec::new();
        self.to_binary_into(&mut bytes).map(|()| bytes)
    }

    /// The same, in place of what `bytes` has. A buffer that is used again saves the system's time for new
    /// pages, which for a large world is most of it.
    ///
    /// # Errors
    /// As above. Then the buffer may hold anything.
    pub fn to_binary_into(&self, bytes: &mut Vec<u8>) -> Result<(), SaveError> {
        let _floats = StandardFloats::enter();
        Outline::of(self, Purpose::Binary)?.write(bytes).map(drop)
    }

    /// Writes the world to a file: as JSON if the name ends in `.json`, and otherwise as binary.
    ///
    /// At any moment the path has all of the old file or all of the new, and when this returns the new one
    /// is on the disk. After an error the old file is still there. A crash may leave a hidden file whose name
    /// ends in `.tmp`, which the next save into that folder removes. On Unix the file keeps its permissions
    /// and, as far as the process may set it, its owner.
    ///
    /// # Errors
    /// As above, or if the file can't be written.
    pub fn save_file(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path: &Path = path.as_ref();
        let is_json: bool =
            path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(b".json");
        let bytes: Vec<u8> = if is_json { self.to_json()?.into_bytes() } else { self.to_binary()? };
        disk::replace(path, &bytes).map_err(|error: io::Error| failed("write", path, &error))
    }

    /// As [`load`](Self::load), from a file of either format.
    ///
    /// # Errors
    /// As for that, or if the file can't be read.
    pub fn load_file(&mut self, path: impl AsRef<Path>, how: Load) -> Result<Loaded, SaveError> {
        let path: &Path = path.as_ref();
        self.load(&fs::read(path).map_err(|error: io::Error| failed("read", path, &error))?, how)
    }
}

fn failed(action: &'static str, path: &Path, error: &io::Error) -> SaveError {
    SaveError::Io { action, path: path.to_owned(), kind: error.kind(), cause: error.to_string() }
}
