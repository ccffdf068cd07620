//! Replaces a file so that its path always has all of the old bytes or all of the new.
//!
//! The new bytes go to a *draft* beside the file, which is then renamed. A draft is locked for as long as
//! its writer lives, so one that nobody has locked was left by a crash.

use std::fs::{self, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const PREFIX: &str = ".harrow-";
const SUFFIX: &str = ".tmp";

/// A link stays a link, and the owner and the permissions stay. After an error the old file is still there.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = follow_links(path)?;
    let old = fs::metadata(&path).ok();
    let Some(folder) = path.parent().filter(|_| old.as_ref().is_none_or(Metadata::is_file)) else {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    };
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    remove_abandoned_drafts(folder);
    let (draft, mut file) = create_draft(folder, old.as_ref())?;
    old.map_or(Ok(()), |old| inherit(&file, &old))
        .and_then(|()| file.write_all(bytes))
        .and_then(|()| file.sync_all())
        .and_then(|()| rename_durably(&draft, &path, folder))
        // If the draft can't be removed either, the first error is still the one to report.
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

/// The absolute path of the file, which need not be there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // As many as Linux follows.
    for _ in 0..=40 {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::new(io::ErrorKind::InvalidInput, "its links go round in a circle"))
}

fn is_draft(name: &str) -> bool {
    let digits = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(SUFFIX));
    digits.is_some_and(|digits| digits.len() == 16 && u64::from_str_radix(digits, 16).is_ok())
}

/// What can't be listed, opened or removed stays, and is no reason to fail a save.
fn remove_abandoned_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_draft)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock_shared().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// An empty draft, locked.
fn create_draft(folder: &Path, old: Option<&Metadata>) -> io::Result<(PathBuf, File)> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    if old.is_some() {
        // Nobody else may open it before it has the old file's permissions.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    loop {
        let path = folder.join(format!("{PREFIX}{:016x}{SUFFIX}", RandomState::new().hash_one(())));
        let file = options.open(&path)?;
        // Where there are no locks, no other save takes it for abandoned either.
        _ = file.lock();
        // Another save may have removed it just before the lock.
        if path.exists() {
            return Ok((path, file));
        }
    }
}

fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, but any member of a group may give it to the group.
        _ = fchown(file, None, Some(old.gid()));
        _ = fchown(file, Some(old.uid()), None);
    }
    file.set_permissions(old.permissions())
}

#[cfg(not(windows))]
fn rename_durably(draft: &Path, path: &Path, folder: &Path) -> io::Result<()> {
    fs::rename(draft, path)?;
    // The new file is in place, so the save has succeeded even in a folder that can't be synced.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(windows)]
fn rename_durably(draft: &Path, path: &Path, folder: &Path) -> io::Result<()> {
    // Only a path in this form may be longer than 260 characters.
    let folder = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let [draft, path] = [draft, path].map(|path| folder.join(path.file_name().unwrap_or_default()));
    atomicwrites::replace_atomic(&draft, &path)
}
