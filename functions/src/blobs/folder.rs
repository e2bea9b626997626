use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use bytes::Bytes;
use tokio::sync::Mutex;

use super::{Blob, Blobs, Version};

/// Blobs as files. Only one process may use the folder at a time.
pub struct FolderBlobs {
    root: PathBuf,
    writing: Mutex<()>,
}

impl FolderBlobs {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), writing: Mutex::default() }
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        let stays_inside = Path::new(key).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(stays_inside, "{key:?} is not the name of a blob");
        Ok(self.root.join(key))
    }

    async fn write(&self, key: &str, bytes: Bytes) -> Result<()> {
        let path = self.path(key)?;
        tokio::task::spawn_blocking(move || {
            write_atomically(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))
        })
        .await?
    }
}

/// Leaves the old file or the new one, whenever the process dies. Only the file's owner can read it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

#[async_trait]
impl Blobs for FolderBlobs {
    async fn get(&self, key: &str) -> Result<Option<Blob>> {
        let path = self.path(key)?;
        match tokio::fs::read(&path).await {
            Ok(bytes) => Ok(Some(Blob::versioned_by_content(bytes.into()))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    async fn put(&self, key: &str, bytes: Bytes) -> Result<()> {
        let _writing = self.writing.lock().await;
        self.write(key, bytes).await
    }

    async fn replace(&self, key: &str, expected: Option<&Version>, bytes: Bytes) -> Result<bool> {
        let _writing = self.writing.lock().await;
        let unchanged = self.get(key).await?.as_ref().map(|blob| &blob.version) == expected;
        if unchanged {
            self.write(key, bytes).await?;
        }
        Ok(unchanged)
    }
}
