//! An entry in words, as the command line, the report and the dashboard show it.

use forge_primitives::catalogue::{HAND_OFF, Role, Tool};

use super::{Entry, Outcome, Write, WriteOutcome};

impl Entry {
    /// Who did what on which page.
    pub fn sentence(&self) -> String {
        let Self { slot, tool, outcome, .. } = self;
        let target = self.target.as_deref().unwrap_or_default();
        let went_well = *outcome == Outcome::Ok;
        let deed = match tool.as_str() {
            Self::GAP => return "The record has a gap here.".to_owned(),
            Self::PAGE => format!("A page of {slot} wrote by itself"),
            Self::BLOCKED => format!("The policy of {slot} blocked {target}"),
            Self::APPROVAL => match outcome {
                Outcome::Ok => format!("A person approved {target} for {slot}"),
                Outcome::Declined => format!("A person declined {target} for {slot}"),
                Outcome::Cancelled => format!("{target} of {slot} was given up before a person approved it"),
                _ => format!("A person was asked to approve {target} for {slot}"),
            },
            Self::SECRET if went_well => format!("{slot} typed the secret {target}"),
            Self::SECRET => format!("{slot} was not allowed to type the secret {target}"),
            Self::PAUSE => format!("A person paused {slot}"),
            Self::TAKEOVER => format!("A person took over the tabs of {slot}"),
            Self::LEND if went_well => format!("A person lent the login of {target}"),
            Self::REVOKE => format!("A person revoked the login of {target}"),
            Self::FLOW_RUN if self.target.is_some() => format!("{slot} ran the flow {target}"),
            HAND_OFF if self.target.is_some() => format!("{slot} asked a person: {target:?}"),
            _ => {
                let verb = Tool::named(tool).and_then(|tool| tool.verb);
                let opens_page = Tool::named(tool).is_some_and(|tool| tool.roles.has(Role::Url) && tool.navigates());
                let (to_do, did) = verb.unwrap_or(("call", "called"));
                let object = match (verb, &self.target) {
                    (Some(_), None) if opens_page => "a page".to_owned(),
                    (Some(_), _) => target.to_owned(),
                    (None, Some(target)) => format!("{tool} ({target})"),
                    (None, None) => tool.clone(),
                };
                match outcome {
                    Outcome::Ok => format!("{slot} {did} {object}"),
                    Outcome::Unfinished => format!("{slot} began to {to_do} {object}"),
                    _ => format!("{slot} tried to {to_do} {object}"),
                }
            }
        };
        let is_news = |page: &&String| self.target.as_ref() != Some(page) && *page != "about:blank";
        let page = self.page.as_ref().filter(is_news).map(|page| format!(" on {page}"));
        let session = self.session.as_ref().filter(|name| *name != slot).map(|name| format!(" in session {name}"));
        let part = self.part_of.as_ref().map(|whole| format!(", as a step of {whole}"));
        let rest = String::from_iter([page, session, part].into_iter().flatten());
        format!("{}{rest}.", deed.trim_end())
    }

    /// A line for each write.
    pub fn write_lines(&self) -> Vec<String> {
        let left_out = (self.writes_left_out > 0).then(|| format!("{} more writes are left out", self.writes_left_out));
        let unseen = self.writes_unseen.then(|| "Its writes, if any, were not seen".to_owned());
        self.writes.iter().map(Write::line).chain(left_out).chain(unseen).collect()
    }
}

impl Write {
    fn line(&self) -> String {
        let Self { method, url, outcome, status, reason } = self;
        match (outcome, status) {
            (WriteOutcome::NotSent, _) => {
                format!("Not sent: {method} {url} ({})", reason.as_deref().unwrap_or_default())
            }
            (WriteOutcome::Held, _) => format!("Held for approval: {method} {url}"),
            (WriteOutcome::Sent, _) => format!("Sent: {method} {url} => no answer"),
            (WriteOutcome::Answered, Some(status)) => format!("Sent: {method} {url} => {status}"),
            (WriteOutcome::Answered, None) => format!("Sent: {method} {url}"),
        }
    }
}

impl Outcome {
    /// The word that the record has for it.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}
