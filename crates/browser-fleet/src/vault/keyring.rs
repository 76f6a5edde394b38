//! Asks the system's keyring for the key, one request at a time.
//!
//! A locked keyring answers only when a person has unlocked it. So the request runs on a thread of its own, and those
//! who need the key wait for a limited time.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::key::{Key, Sealed};
use crate::{Error, error::Result};

/// A keyring that has refused may prompt its user each time, so it is left alone for this long.
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(30);

pub(super) struct KeyringClient {
    /// How long callers wait for a request, from when it began.
    timeout: Duration,
    state: Mutex<State>,
    answered: Condvar,
}

#[derive(Default)]
struct State {
    key: Option<Key>,
    /// When the request began that is still open.
    asked_at: Option<Instant>,
    refusal: Option<(Instant, String)>,
}

impl KeyringClient {
    pub fn new(timeout: Duration) -> Arc<Self> {
        Arc::new(Self { timeout, state: Mutex::default(), answered: Condvar::new() })
    }

    /// The key that opens `sealed`, or else the key to seal with. `fetch` asks the keyring for that key. This blocks.
    pub fn key(
        self: &Arc<Self>,
        sealed: Option<&Sealed>,
        fetch: impl FnOnce() -> Result<Key> + Send + 'static,
    ) -> Result<Key> {
        let mut fetch = Some(fetch);
        let mut state = self.state.lock();
        loop {
            if let Some(key) = state.key.as_ref().filter(|key| sealed.is_none_or(|it| key.has_sealed(it))) {
                return Ok(key.clone());
            }
            if let Some((_, refusal)) = state.refusal.as_ref().filter(|(at, _)| at.elapsed() < RETRY_AFTER) {
                return Err(Error::refused(refusal));
            }
            let asked_at = match state.asked_at {
                Some(asked_at) => asked_at,
                None => {
                    self.ask(fetch.take().ok_or_else(|| Error::refused("The key in the keyring has changed."))?)?;
                    *state.asked_at.insert(Instant::now())
                }
            };
            if self.answered.wait_until(&mut state, asked_at + self.timeout).timed_out() {
                return Err(Error::refused("The system's keyring does not answer. Unlock it, and try again."));
            }
        }
    }

    fn ask(self: &Arc<Self>, fetch: impl FnOnce() -> Result<Key> + Send + 'static) -> Result<()> {
        let client = self.clone();
        let request = move || {
            let answer = fetch();
            let mut state = client.state.lock();
            state.asked_at = None;
            match answer {
                Ok(key) => state.key = Some(key),
                Err(error) => state.refusal = Some((Instant::now(), error.to_string())),
            }
            client.answered.notify_all();
        };
        let started = std::thread::Builder::new().name("keyring".into()).spawn(request);
        started.map(drop).map_err(|error| Error::Refused(format!("The system's keyring was not asked: {error}")))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_late_unlock_is_used_and_prompts_only_once() {
        let client = KeyringClient::new(Duration::from_millis(20));
        let (unlock, prompt) = mpsc::channel();
        let refusal = client.key(None, move || Ok(prompt.recv().unwrap())).err().unwrap();
        assert!(refusal.to_string().contains("does not answer"));
        let second_prompt = || Err(Error::refused("asked twice"));
        assert!(client.key(None, second_prompt).err().unwrap().to_string().contains("does not answer"));

        let key = Key::generate();
        let sealed = key.seal(b"tulip", "");
        let mut state = client.state.lock();
        assert!(unlock.send(key).is_ok());
        client.answered.wait(&mut state);
        drop(state);
        assert_eq!(client.key(Some(&sealed), second_prompt).unwrap().open(&sealed, "").unwrap(), b"tulip");
    }
}
