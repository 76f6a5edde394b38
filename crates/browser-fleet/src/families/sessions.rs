//! The tools of the `sessions` and `instances` families. Their results are JSON text.

use std::{sync::Arc, time::Duration};

use forge_primitives::{
    BrowserAnswer, ProfileMode, ProfileName, ProfileSource, Role, SessionName, SessionOptions, SessionRequest,
    SessionRoute, random_id,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    Error, Fleet,
    caller::Caller,
    caller::reach::{self, Profiles},
    desks::{Desks, Place},
    error::Result,
    json::extend,
    session::{DEFAULT, Kind, Landing, Record, Session, Status},
    store::{Saved, Tabs},
};

impl Fleet {
    pub(crate) async fn manage(&self, request: SessionRequest, caller: &Caller) -> Result<BrowserAnswer> {
        let find = |name: String| self.sessions().resolve(&SessionRoute::Session(name), caller);
        let mut result = match request {
            SessionRequest::Create(create) => {
                let source = match create.profile_source {
                    Some(ProfileSource::Session { session_id }) => Some(find(session_id)?),
                    _ => None,
                };
                self.create(create.name, create.options, source, false, caller).await?
            }
            SessionRequest::Fork(fork) => {
                self.create(fork.name, fork.options, Some(find(fork.source_session_id)?), true, caller).await?
            }
            SessionRequest::List(_) => {
                self.sessions().adopt_pool_states(caller);
                let listed = self.sessions().select(|record| {
                    record.project == caller.slot.project && (record.kind == Kind::Named || may_control(record, caller))
                });
                json!(listed.iter().map(|session| session.status()).collect::<Vec<_>>())
            }
            SessionRequest::Save(which) => {
                let session = find(which.session_id)?;
                let (file, not_carried) = session.save(self, caller).await?;
                json!({ "sessionId": session.id, "stateFile": file, "notCarried": not_carried })
            }
            SessionRequest::Resume(resume) => {
                let session = find(resume.session_id)?;
                self.resume(&session, caller, resume.url).await?;
                outcome("sessionId", &session)
            }
            SessionRequest::Close(close) => {
                let session =
                    controlled(self.sessions().look_up(&SessionRoute::Session(close.session_id), caller)?, caller)?;
                if close.discard == Some(true) {
                    session.discard(self).await?
                } else {
                    session.put_away(Some("This session was closed".into())).await?
                }
                json!({ "closedSessionId": session.id, "status": session.status().status, "discarded": close.discard == Some(true) })
            }
            SessionRequest::Restart(which) => {
                let session = controlled(find(which.session_id)?, caller)?;
                self.restart(&session, caller).await?;
                outcome("restartedSessionId", &session)
            }
            SessionRequest::Cleanup(cleanup) => self.cleanup(cleanup.idle_seconds, caller).await?,
            SessionRequest::PoolStatus(_) => self.pool_status(caller),
            SessionRequest::ListProfiles(list) => local_profiles(list.root, &self.sessions().profiles(caller), caller)?,
            SessionRequest::CreateInstance(create) => {
                let name = create
                    .instance_id
                    .map_or_else(|| format!("instance-{}", &random_id()[..8]), |name| name.to_string());
                let mut record = Record::new(Kind::Instance, &name, &caller.slot, &caller.settings.client_id);
                record.follow_engine(&caller.config().browser);
                record.state_file = Some(self.sessions().state_file(&record, caller));
                instance(&*self.register(record, None).await?)
            }
            SessionRequest::ListInstances(_) => {
                let sessions = [find(DEFAULT.to_owned())?].into_iter().chain(self.sessions().instances(caller));
                sessions.map(|session| instance(&session)).collect()
            }
            SessionRequest::CloseInstance(close) if close.instance_id == DEFAULT => {
                return Err(Error::refused(
                    "The default instance cannot be closed. browser_close closes its current tab.",
                ));
            }
            SessionRequest::CloseInstance(close) => {
                self.sessions()
                    .resolve(&SessionRoute::Instance(close.instance_id.clone()), caller)?
                    .discard(self)
                    .await?;
                json!({ "closedInstanceId": close.instance_id })
            }
            _ => return Err(Error::refused("This daemon does not know that request.")),
        };
        caller.redactor.redact_strings(&mut result);
        Ok(BrowserAnswer::text(format!("{result:#}")))
    }

    /// Creates a named session, with a copy of the login of `source`. A fork also opens on the source's current page.
    async fn create(
        &self,
        name: SessionName,
        options: SessionOptions,
        source: Option<Arc<Session>>,
        is_fork: bool,
        caller: &Caller,
    ) -> Result<Value> {
        caller.check_may_name_executable(options.executable_path.as_deref())?;
        self.sessions().adopt_pool_states(caller);
        let mut record = Record::new(Kind::Named, name.as_str(), &caller.slot, "");
        record.follow_engine(&caller.config().browser);
        if options.browser_type.is_some() {
            record.browser_name = crate::config::BrowserName::Chromium;
        }
        record.profile_mode = options.profile_mode.unwrap_or_default();
        let mut note = None;
        if record.profile_mode != ProfileMode::Isolated {
            let profiles = self.sessions().profiles(caller);
            let is_named = options.profile.is_some();
            let profile = options.profile.unwrap_or_else(|| name.into());
            let folder = if is_named { profiles.named(&profile) } else { profiles.implied(&profile) };
            note = profiles.note_on(&folder, &profile);
            record.owns_profile = !folder.exists() && profile != ProfileName::default();
            record.seed_pending = source.is_some();
            record.profile = Some(folder);
        } else if options.profile.is_some() {
            return Err(Error::refused(
                "An isolated session has no profile. Leave out \"profile\", or use another profileMode.",
            ));
        }
        (record.browser_type, record.headless) = (options.browser_type, options.headless);
        record.executable_path = options.executable_path.map(|path| caller.files.workspace.join(path));
        record.state_file = Some(self.sessions().state_file(&record, caller));

        let mut seed = match source {
            Some(source) => Some(source.exact_state(self, caller).await?),
            None => None,
        };
        if let Some(Saved { forge, .. }) = &mut seed {
            if !is_fork {
                forge.tabs.remove_isolated();
            }
            let Tabs { list, current, contexts, .. } = std::mem::take(&mut forge.tabs);
            forge.tabs.contexts = contexts;
            // sessionStorage is part of a login, and lives in a tab.
            forge.tabs.list.extend(list.into_iter().nth(current));
            for tab in forge.tabs.list.iter_mut().filter(|_| !is_fork) {
                (tab.url, tab.from_post) = (String::new(), false);
            }
        }
        let session = self.register(record, seed).await?;
        let mut result = json!({ "sessionId": session.id });
        extend(&mut result, json!(session.status()));
        if let Some(note) = note {
            result["notes"] = json!([note]);
        }
        Ok(result)
    }

    /// Takes the name and writes the files, or does neither.
    pub(crate) async fn register(&self, record: Record, seed: Option<Saved>) -> Result<Arc<Session>> {
        let session = self.sessions().insert(record, Status::Idle)?;
        let written = async {
            if let Some(seed) = seed {
                session.write_state(seed).await?;
            }
            session.write_record().await
        };
        if let Err(error) = written.await {
            let _ = session.discard(self).await;
            return Err(error);
        }
        Ok(session)
    }

    async fn restart(&self, session: &Arc<Session>, caller: &Caller) -> Result<()> {
        let berth = session.live().and_then(|live| live.berth());
        session.reset();
        session.put_away(Some("This session was restarted".into())).await?;
        if let Some(berth) = berth {
            berth.stop_if_empty().await;
        }
        if session.uses_child() {
            return session.resume_child(self, caller, None).await;
        }
        session.open(self, caller, Landing::AsBefore).await.map(drop)
    }

    async fn cleanup(&self, idle_seconds: Option<f64>, caller: &Caller) -> Result<Value> {
        let limit = match idle_seconds {
            Some(seconds) => Duration::try_from_secs_f64(seconds)
                .map_err(|_| Error::Argument("idleSeconds: it must be 0 or more".into()))?,
            None => caller.idle_timeout(true).unwrap_or(Duration::MAX),
        };
        let mut closed = Vec::new();
        for session in self.desks().seated() {
            let record = session.record();
            let is_idle = Timestamp::now().duration_since(record.last_used_at).unsigned_abs() >= limit;
            if is_idle
                && may_control(&record, caller)
                && session.put_away_if_idle("This session was closed while it was idle").await
            {
                closed.push(session.status());
            }
        }
        Ok(json!(closed))
    }

    fn pool_status(&self, caller: &Caller) -> Value {
        let (ours, others): (Vec<_>, Vec<_>) =
            self.desks().seated().into_iter().partition(|session| session.record().project == caller.slot.project);
        let desks = Desks::count(caller, Place::Local);
        let free = desks.saturating_sub(self.desks().seated_in(&[Place::Local]).len());
        let project_desks = caller.settings.project.desks;
        let seated = ours.iter().map(|session| {
            let status = session.status();
            json!({
                "name": status.name,
                "createdBy": status.created_by,
                "status": status.status,
                "busy": session.is_busy(),
                "tabs": status.tabs,
                "remote": status.remote,
                "lastUsedAt": status.last_used_at,
            })
        });
        json!({
            "desks": project_desks.unwrap_or(usize::MAX).min(desks),
            "free": project_desks.map_or(free, |desks| desks.saturating_sub(ours.len()).min(free)),
            "seated": seated.collect::<Vec<_>>(),
            "heldByOtherProjects": others.len(),
        })
    }
}

pub(crate) fn may_control(record: &Record, caller: &Caller) -> bool {
    record.project == caller.slot.project && (caller.slot.role == Role::Lead || record.creator == caller.slot.name)
}

pub(crate) fn controlled(session: Arc<Session>, caller: &Caller) -> Result<Arc<Session>> {
    if may_control(&session.record(), caller) {
        return Ok(session);
    }
    let what = format!("close, restart or discard the {}, which someone else created", session.label());
    Err(Error::Refused(caller.slot.refuse_unless_lead(&what).unwrap_or_default()))
}

fn outcome(key: &str, session: &Session) -> Value {
    json!({ key: session.id, "status": session.status().status, "notes": session.take_notes() })
}

fn instance(session: &Session) -> Value {
    let status = session.status();
    let name = if status.kind == Kind::Default { DEFAULT } else { &status.name };
    json!({ "instanceId": name, "status": status.status, "tabs": status.tabs })
}

fn local_profiles(root: Option<std::path::PathBuf>, known: &Profiles, caller: &Caller) -> Result<Value> {
    let profiles = match &root {
        Some(root) if caller.slot.grants.outside_files => reach::folders_in(&caller.files.workspace.join(root))?,
        Some(root) => reach::folders_in(&caller.files.resolve(root)?)?,
        None => known.list()?,
    };
    Ok(profiles.iter().map(|(name, path)| json!({ "name": name, "path": path.display().to_string() })).collect())
}
