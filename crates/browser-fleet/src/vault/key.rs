//! The one key of a home: in a file, or in the system's keyring.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::{
    AeadCore, KeyInit, XChaCha20Poly1305,
    aead::{Aead, OsRng, Payload},
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    Error,
    config::VaultSettings,
    error::Result,
    fs::{Format, read_text, write_private},
};

const SERVICE: &str = "forge-mcp";
/// The file that says which key the home uses, so that a missing key is reported and not silently replaced.
const MARKER: &str = "key.json";
const NONCE_BYTES: usize = 24;

#[derive(Clone)]
pub(super) struct Key([u8; 32]);

/// Bytes encrypted with XChaCha20-Poly1305.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sealed {
    key_id: String,
    /// The nonce and then the ciphertext, in base64.
    data: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Marker {
    key_id: String,
}

/// Where a home's key is kept: in `file`, or else in the system's keyring.
pub(super) struct KeyStore<'a> {
    home: &'a Path,
    file: Option<&'a Path>,
}

impl Key {
    pub fn generate() -> Self {
        Self(XChaCha20Poly1305::generate_key(OsRng).into())
    }

    fn id(&self) -> String {
        hex::encode(&Sha256::digest(self.0)[..8])
    }

    /// Encrypts `msg`. `context` is authenticated but not encrypted, and must be the same for [`open`](Self::open).
    pub fn seal(&self, msg: &[u8], context: &str) -> Sealed {
        let nonce = XChaCha20Poly1305::generate_nonce(OsRng);
        let payload = Payload { msg, aad: context.as_bytes() };
        let ciphertext = XChaCha20Poly1305::new(&self.0.into()).encrypt(&nonce, payload).expect("a vector has room");
        Sealed { key_id: self.id(), data: BASE64_STANDARD.encode([&nonce[..], &ciphertext].concat()) }
    }

    pub fn has_sealed(&self, sealed: &Sealed) -> bool {
        sealed.key_id == self.id()
    }

    /// Decrypts `sealed`. Returns `None` if the data or the context has been changed.
    pub fn open(&self, sealed: &Sealed, context: &str) -> Option<Vec<u8>> {
        let bytes = BASE64_STANDARD.decode(&sealed.data).ok()?;
        let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        XChaCha20Poly1305::new(&self.0.into()).decrypt(nonce.into(), Payload { msg, aad: context.as_bytes() }).ok()
    }
}

impl<'a> KeyStore<'a> {
    pub fn of(settings: &'a VaultSettings) -> Result<Self> {
        let home = settings.home.as_deref().ok_or_else(|| Error::refused("This fleet has no home, and so no key."))?;
        Ok(Self { home, file: settings.key_file.as_deref() })
    }

    fn location(&self) -> String {
        self.file.map_or("the system's keyring".into(), |file| file.display().to_string())
    }

    fn in_keyring<T>(&self, work: impl FnOnce(keyring::Entry) -> keyring::Result<T>) -> Result<Option<T>> {
        match keyring::Entry::new(SERVICE, &self.home.to_string_lossy()).and_then(work) {
            Err(keyring::Error::NoEntry) => Ok(None),
            done => done.map(Some).map_err(|error| {
                let config = self.home.join("config.toml");
                Error::Refused(format!(
                    "The system's keyring cannot be used ({error}). Unlock it, or set key_file in {}.",
                    config.display()
                ))
            }),
        }
    }

    fn find(&self) -> Result<Option<Key>> {
        let text = match self.file.map(read_text) {
            Some(Err(error)) if error.is_not_found() => None,
            Some(Err(Error::Encoding { .. })) => Some(String::new()),
            Some(read) => Some(read?),
            None => self.in_keyring(|entry| entry.get_password())?,
        };
        let parse = |text: String| {
            let mut key = [0; 32];
            let refusal = |_| {
                Error::Refused(format!(
                    "What {} holds is no key, which is 64 hex digits. Nothing was changed.",
                    self.location()
                ))
            };
            hex::decode_to_slice(text.trim(), &mut key).map(|()| Key(key)).map_err(refusal)
        };
        text.map(parse).transpose()
    }

    /// Reads `key.json`. A damaged file is not set aside, or the next write could make a second key.
    fn marker(&self) -> Result<Option<Marker>> {
        let path = self.home.join(MARKER);
        path.exists().then(|| Format::KEY_MARKER.read(&path)).transpose()
    }

    /// The key that `sealed` was encrypted with.
    pub fn key_for(&self, sealed: &Sealed) -> Result<Key> {
        // `sealed` names its own key, so a damaged marker is no reason to refuse.
        if let Err(newer @ Error::Newer { .. }) = self.marker() {
            return Err(newer);
        }
        match self.find()? {
            Some(key) if key.has_sealed(sealed) => Ok(key),
            other => Err(self.wrong_key_error(other.is_some(), "")),
        }
    }

    fn wrong_key_error(&self, has_another: bool, advice: &str) -> Error {
        let fault = if has_another { "is not the one that was used" } else { "is missing" };
        Error::Refused(format!(
            "The key in {} {fault}. Put the right one back: nothing was changed.{advice}",
            self.location()
        ))
    }

    /// The key to seal with, which is made if the home has never had one.
    pub fn key(&self) -> Result<Key> {
        forge_system::create_private_folder(self.home).map_err(Error::file("create", self.home))?;
        let lock_file = self.home.join("key.lock");
        let lock = std::fs::File::create(&lock_file).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(Error::file("lock", lock_file))?;
        let path = self.home.join(MARKER);
        let key = match (self.find()?, self.marker()?) {
            (Some(key), Some(marker)) if key.id() == marker.key_id => return Ok(key),
            (found, Some(_)) => {
                return Err(self.wrong_key_error(
                    found.is_some(),
                    &format!(" If it is lost, delete {} to go on with a new one.", path.display()),
                ));
            }
            (Some(key), None) => key,
            (None, None) => self.make()?,
        };
        Format::KEY_MARKER.write(&path, &Marker { key_id: key.id() })?;
        Ok(key)
    }

    fn make(&self) -> Result<Key> {
        let key = Key::generate();
        let text = hex::encode(key.0);
        match self.file {
            Some(file) => write_private(file, format!("{text}\n").as_bytes())?,
            None => drop(self.in_keyring(|entry| entry.set_password(&text))?),
        }
        // Read the key back, so that nothing is encrypted with a key that was not stored.
        self.find()?.ok_or_else(|| self.wrong_key_error(false, ""))
    }
}
