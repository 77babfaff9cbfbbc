//! A throwaway authority, and its certificate for 127.0.0.1.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::process::write_private;

/// PEM files.
#[derive(Clone)]
pub struct Certificate {
    pub authority: PathBuf,
    pub chain: PathBuf,
    pub key: PathBuf,
}

impl Certificate {
    pub fn create(folder: &Path) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, "hotseat test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let key = KeyPair::generate()?;
        let chain = CertificateParams::new(["127.0.0.1".into()])?.signed_by(&key, &authority)?;

        let write = |name: &str, pem: String| {
            write_private(&folder.join(name), &pem).map(|()| folder.join(name))
        };
        Ok(Self {
            authority: write("authority.pem", authority.pem())?,
            chain: write("server.pem", chain.pem())?,
            key: write("server.key", key.serialize_pem())?,
        })
    }
}
