//! A session's policies at work: what its browser may send, the writes that wait for a person, and the audit log.

mod audit;
mod fields;
mod guard;
mod onward;
mod oversight;

pub(crate) use self::{audit::Event, guard::Guard, oversight::Oversight};
