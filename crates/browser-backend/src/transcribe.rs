//! `--save-session`: writes down the calls that pass through a facade, in a transcript for each caller.

use std::{collections::VecDeque, sync::Arc};

use async_trait::async_trait;
use browser_fleet::{Error, Settings, Transcript};
use forge_mcp::{BrowserFacade, FleetLoad, SessionSlot};
use forge_primitives::{
    Arguments, BrowserAnswer, BrowserCall, BrowserPart, BrowserRequest, Progress, SessionRoute, catalogue,
};
use parking_lot::Mutex;

/// Beyond this many callers, the one that has been silent longest starts a new transcript if it calls again.
const MAX_TRANSCRIPTS: usize = 1024;

/// Project, slot name and session.
type Key = (String, String, SessionRoute);

struct Transcribing {
    inner: Arc<dyn BrowserFacade>,
    settings: Arc<Settings>,
    open: Mutex<VecDeque<(Key, Arc<Transcript>)>>,
}

/// The facade to serve: `inner` itself, unless the settings ask for transcripts.
pub fn around(inner: Arc<dyn BrowserFacade>, settings: &Settings) -> Arc<dyn BrowserFacade> {
    if !settings.config.save_session {
        return inner;
    }
    Arc::new(Transcribing { inner, settings: Arc::new(settings.clone()), open: Mutex::default() })
}

impl Transcribing {
    fn transcript(&self, call: &BrowserCall) -> Result<Arc<Transcript>, Error> {
        let key = (call.slot.project.clone(), call.slot.name.clone(), call.route.clone());
        let mut open = self.open.lock();
        let transcript = match open.iter().position(|(known, _)| *known == key).and_then(|index| open.remove(index)) {
            Some((_, transcript)) => transcript,
            None => {
                let transcript = Transcript::create(self.settings.clone(), call)?;
                // Scripts find the folder by this line.
                eprintln!("Session: {}", transcript.folder().display());
                Arc::new(transcript)
            }
        };
        open.push_front((key, transcript.clone()));
        open.truncate(MAX_TRANSCRIPTS);
        Ok(transcript)
    }
}

#[async_trait]
impl BrowserFacade for Transcribing {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        let (tool, arguments) = match &call.request {
            BrowserRequest::Tool { name, arguments } => (name.clone(), arguments.clone()),
            BrowserRequest::HandOff { reason, tab } => {
                let arguments = [("reason".into(), reason.as_str().into()), ("tab".into(), tab.as_str().into())];
                (catalogue::HAND_OFF.to_owned(), Arguments::from_iter(arguments))
            }
            _ => return self.inner.call(call, progress).await,
        };
        let transcript = self.transcript(&call);
        let mut answer = self.inner.call(call, progress).await;
        if let Err(error) = transcript.and_then(|transcript| transcript.add(&tool, arguments, &answer)) {
            answer.parts.push(BrowserPart::Text(format!("### Notes\n- This call is missing from session.md. {error}")));
        }
        answer
    }

    async fn release(&self, slot: &SessionSlot) {
        self.inner.release(slot).await;
    }

    async fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        self.inner.note_refusal(slot, tool, reason).await;
    }

    async fn load(&self) -> Option<FleetLoad> {
        self.inner.load().await
    }
}
