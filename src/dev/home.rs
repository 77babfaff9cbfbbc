//! The folder in which `hotseat dev` keeps its data and keys.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::process::write_private;

#[derive(Clone, Serialize, Deserialize)]
pub struct Secrets {
    pub admin_key: String,
    pub booking_key: String,
    pub scanner_key: String,
    pub signing_key: String,
    pub store_password: String,
}

impl Secrets {
    pub fn random() -> Self {
        let secret = |purpose| format!("{purpose}-{:032x}", rand::random::<u128>());
        Self {
            admin_key: secret("admin"),
            booking_key: secret("booking"),
            scanner_key: secret("scanner"),
            signing_key: secret("signing"),
            store_password: secret("store"),
        }
    }

    /// As `hotseat serve` takes them.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        vec![
            ("HOTSEAT_ADMIN_KEY", self.admin_key.clone()),
            ("HOTSEAT_BOOKING_KEY", self.booking_key.clone()),
            ("HOTSEAT_SCANNER_KEY", self.scanner_key.clone()),
            ("HOTSEAT_SIGNING_KEY", self.signing_key.clone()),
        ]
    }
}

pub struct Home {
    pub folder: PathBuf,
    pub secrets: Secrets,
    _lock: File,
}

impl Home {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("creating {}", folder.display()))?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock()
            .ok()
            .with_context(|| format!("another `hotseat dev` is using {}", folder.display()))?;
        let secrets_file = folder.join("secrets.json");
        if !secrets_file.exists() {
            write_private(
                &secrets_file,
                &serde_json::to_string_pretty(&Secrets::random())?,
            )?;
        }
        let secrets = serde_json::from_slice(&fs::read(&secrets_file)?)
            .with_context(|| format!("reading {}", secrets_file.display()))?;
        Ok(Self {
            folder: folder.into(),
            secrets,
            _lock: lock,
        })
    }

    /// Writes a file for a shell to source. The values need no quoting.
    pub fn write_env(&self, variables: &[(&str, &String)]) -> Result<PathBuf> {
        let path = self.folder.join("env");
        write_private(
            &path,
            &variables
                .iter()
                .map(|(name, value)| format!("export {name}={value}\n"))
                .collect::<String>(),
        )?;
        Ok(path)
    }
}
