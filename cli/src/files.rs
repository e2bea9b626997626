//! Reading what is under a folder. Hidden names are left out, and no link to a folder is followed.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use the_loop_core::facts::MAX_ARTIFACT_BYTES;
use the_loop_core::request::MOST_UPLOADS;

use crate::output;

/// All but the folders, by name.
pub fn under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                if entry.file_type()?.is_dir() { folders.push(entry.path()) } else { found.push(entry.path()) }
            }
        }
    }
    found.sort();
    Ok(found)
}

/// The text files under a spec folder, by their names in it. No link is followed.
pub fn artifacts(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    if folder.is_symlink() || !folder.is_dir() {
        return Ok(texts);
    }
    let cannot_read = |path: &Path| format!("cannot read {}", path.display());
    for path in under(folder).with_context(|| cannot_read(folder))? {
        let about = path.symlink_metadata().with_context(|| cannot_read(&path))?;
        if !about.is_file() {
            continue;
        }
        ensure!(about.len() <= MAX_ARTIFACT_BYTES as u64, "{} is larger than 1 MiB", path.display());
        ensure!(texts.len() < MOST_UPLOADS, "{} has more than {MOST_UPLOADS} files", folder.display());
        let parts: Vec<_> = path.strip_prefix(folder)?.iter().map(|part| part.to_string_lossy()).collect();
        match String::from_utf8(std::fs::read(&path).with_context(|| cannot_read(&path))?) {
            Ok(text) => drop(texts.insert(parts.join("/"), text)),
            Err(_) => output::note(&format!("{} is not UTF-8 text, and is left out", path.display())),
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn artifacts_are_the_visible_text_files_under_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        std::fs::create_dir(at("evidence")).unwrap();
        for name in ["design.md", "evidence/run.md", ".hidden"] {
            std::fs::write(at(name), name).unwrap();
        }
        std::os::unix::fs::symlink(at(".hidden"), at("link.md")).unwrap();
        assert_eq!(Vec::from_iter(artifacts(folder.path()).unwrap().into_keys()), ["design.md", "evidence/run.md"]);
        assert!(artifacts(&at("missing")).unwrap().is_empty());
    }

    #[test]
    fn no_more_artifacts_are_read_than_a_claim_can_upload() {
        let folder = tempfile::tempdir().unwrap();
        for count in 1..=MOST_UPLOADS + 1 {
            std::fs::write(folder.path().join(count.to_string()), "").unwrap();
            assert_eq!(artifacts(folder.path()).is_ok(), count <= MOST_UPLOADS);
        }
    }
}
