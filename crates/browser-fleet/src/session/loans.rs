//! The logins that people have lent. A loan has no file of its own: it is in the record of each session that holds a copy.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{Session, Sessions};
use crate::{
    Error,
    activity::{Doer, Entry, Outcome, Trail},
    error::Result,
    store::Loan,
};

impl Sessions {
    /// Each loan with its latest terms, oldest first.
    pub fn loans(&self) -> Vec<Loan> {
        let holders = self.registry.select(|record| record.loan.is_some());
        let mut loans = Vec::from_iter(holders.iter().filter_map(|session| session.record().loan));
        loans.sort_by(|one, other| (&one.id, other.since).cmp(&(&other.id, one.since)));
        loans.dedup_by(|one, other| one.id == other.id);
        loans.sort_by_key(|loan| loan.since);
        loans
    }

    /// The loan with this name in the project, or else the only one with this name.
    pub fn loan_named(&self, name: &str, project: &str) -> Result<Loan> {
        let mut named = self.loans();
        named.retain(|loan| loan.name.eq_ignore_ascii_case(name));
        match (named.iter().find(|loan| loan.project == project), &named[..]) {
            (Some(loan), _) | (None, [loan]) => Ok(loan.clone()),
            (None, []) => {
                Err(Error::Refused(format!("No login is lent as {name:.80}. The dashboard lists those that are.")))
            }
            (None, all) => {
                let projects = Vec::from_iter(all.iter().map(|loan| loan.project.as_str())).join(", ");
                Err(Error::Refused(format!(
                    "Several projects have a login {name}: {projects}. Name one with --project."
                )))
            }
        }
    }

    /// The sessions that hold a copy of a lent login.
    pub fn holders_of(&self, loan: &str) -> Vec<Arc<Session>> {
        self.registry.select(|record| record.loan.as_ref().is_some_and(|own| own.id == loan))
    }

    /// Ends every session that holds a copy, and erases what it has stored. Gives the sentences for the person.
    pub async fn revoke(&self, id: &str) -> Result<String> {
        let loan = self.loans().into_iter().find(|loan| loan.id == id);
        let loan = loan.ok_or_else(|| Error::refused("That login is not lent any more."))?;
        // From here on no fork is made, also of a state that has already been read.
        self.revoked.lock().insert(loan.id.clone());
        let holders = self.holders_of(id);
        holders.iter().for_each(|session| session.runs.call_off_all());
        let outcomes = join_all(holders.iter().map(|session| self.discard(session))).await;
        let outcome = outcomes.into_iter().collect::<Result<()>>();
        let entry = Entry::new(Entry::REVOKE, if outcome.is_ok() { Outcome::Ok } else { Outcome::Error });
        Trail::add_alone(Doer::of_person(&self.registry.activity, &loan.project), entry.on(loan.origins.join(", ")));
        outcome.map_err(|error| {
            Error::Refused(format!("The sessions have ended, but not all of them were erased. {error}"))
        })?;
        Ok(format!(
            "The login {} is revoked. Sessions that were erased: {}. The site itself has not signed the copy out.",
            loan.name,
            holders.len()
        ))
    }
}
