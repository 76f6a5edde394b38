//! `relay.json`: where the extension finds us, the secret that both sides prove, and who has paired.

use std::{
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    path::Path,
};

use forge_primitives::random_id;
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{Error, error::Result, fs::Format};

/// Below the ports that systems give to outgoing connections, so that it stays free while no daemon runs.
const PORTS: Range<u16> = 20_000..30_000;
const MAX_PROFILES: usize = 32;

/// What `extension install` sets up.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pairing {
    /// The loopback port that the extension connects to.
    pub port: u16,
    secret: String,
    /// The names of the browser profiles that have paired. The first is the default.
    pub profiles: Vec<String>,
    /// Whether the next profile to pair becomes the default.
    pub next_is_default: bool,
    /// When the person was last shown the code, unless a profile has paired since.
    pub invited_at: Option<Timestamp>,
}

impl Pairing {
    /// A fresh secret and a free port, with nobody paired.
    pub fn generate() -> Result<Self> {
        let start = usize::from_str_radix(&random_id()[..4], 16).expect("an id is hex") % PORTS.len();
        let mut ports = PORTS.cycle().skip(start).take(PORTS.len());
        let port = ports.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok());
        Ok(Self {
            port: port.ok_or_else(|| Error::refused("No loopback port can be opened for the extension."))?,
            secret: random_id(),
            profiles: Vec::new(),
            next_is_default: false,
            invited_at: None,
        })
    }

    /// Gives `None` if the extension was never installed.
    pub fn read(file: &Path) -> Result<Option<Self>> {
        file.exists().then(|| Format::PAIRING.read(file)).transpose()
    }

    /// Replaces the file, which only the user can read.
    pub fn write(&self, file: &Path) -> Result<()> {
        Format::PAIRING.write(file, self)
    }

    /// What the person pastes into the extension.
    pub fn code(&self) -> String {
        format!("{}-{}", self.port, self.secret)
    }

    /// Notes that the person has just been shown the code.
    pub fn invite(&mut self) {
        self.invited_at = Some(Timestamp::now());
    }

    /// The paired profile of that name, in any case, or with none the default.
    pub fn profile(&self, name: Option<&str>) -> Option<&str> {
        let is_meant = |known: &&str| name.is_none_or(|name| name.eq_ignore_ascii_case(known));
        self.profiles.iter().map(String::as_str).find(is_meant)
    }

    /// Takes note of a profile that has proved the secret, and gives the name that it is known by.
    pub(super) fn admit(&mut self, name: &str) -> String {
        if let Some(known) = self.profile(Some(name)) {
            return known.to_owned();
        }
        self.profiles.truncate(MAX_PROFILES - 1);
        let place = if std::mem::take(&mut self.next_is_default) { 0 } else { self.profiles.len() };
        self.profiles.insert(place, name.to_owned());
        self.invited_at = None;
        name.to_owned()
    }

    fn mac(&self, side: &str, nonce: &str) -> Hmac<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes any key");
        mac.chain_update(format!("{side}:{nonce}"))
    }

    /// Our answer to the extension's challenge.
    pub(super) fn proof(&self, nonce: &str) -> String {
        hex::encode(self.mac("daemon", nonce).finalize().into_bytes())
    }

    /// Checks the extension's answer to ours, in constant time.
    pub(super) fn accepts(&self, nonce: &str, proof: &str) -> bool {
        hex::decode(proof).is_ok_and(|proof| self.mac("extension", nonce).verify_slice(&proof).is_ok())
    }
}
