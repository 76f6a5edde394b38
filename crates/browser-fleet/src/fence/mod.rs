//! A session's policies at work: what its browser may send, and the writes that wait for a person.

mod fields;
mod guard;
mod onward;
mod oversight;

pub(crate) use self::{guard::Guard, oversight::Oversight};
