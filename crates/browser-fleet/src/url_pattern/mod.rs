//! All matching of URLs against patterns.
//!
//! | Pattern | Example | Used by |
//! |---|---|---|
//! | [`UrlGlob`] | `**/api/*` | Routes, waits, `--allowed-origins`, and a policy's `except` |
//! | [`OriginPattern`] | `https://*.shop.example` | A policy's `allow`, and stored secrets |
//! | [A recorded URL](recorded) | `/orders/*/edit` | Flows |

mod glob;
mod origin;
pub(crate) mod recorded;

pub use self::origin::OriginPattern;
pub(crate) use self::{
    glob::{AwaitedUrl, UrlGlob},
    origin::destination_of,
};
