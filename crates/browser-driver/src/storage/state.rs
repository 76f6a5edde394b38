//! Stored state as data. Cookies and origins have the form of Playwright's storage state.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Cookies and per-origin storage.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the names say it")]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginState>,
}

/// A cookie.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each is the cookie attribute of that name")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// Stands in for `domain` and `path` in files that people write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default)]
    pub domain: String,
    #[serde(default)]
    pub path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    #[serde(default = "session_expiry", serialize_with = "as_javascript_number")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    /// The top-level site of a partitioned cookie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(default, rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    pub has_cross_site_ancestor: Option<bool>,
}

impl Cookie {
    /// The fields that identify a cookie within a browser context.
    pub(crate) fn identity(&self) -> (&str, &str, &str, Option<&str>) {
        (&self.name, &self.domain, &self.path, self.partition_key.as_deref())
    }

    /// Whether setting one of the two would replace the other.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// The cookie that deletes this one when it is set. It has no value.
    pub fn deletion(&self) -> Self {
        Self { value: String::new(), expires: 1.0, ..self.clone() }
    }
}

fn session_expiry() -> f64 {
    -1.0
}

fn as_javascript_number<S: serde::Serializer>(number: &f64, out: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        out.serialize_i64(*number as i64)
    } else {
        out.serialize_f64(*number)
    }
}

/// What one origin has stored.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct OriginState {
    pub origin: String,
    #[serde(default, rename = "localStorage")]
    pub local_storage: Vec<Item>,
    /// The databases, as `page/storage` encodes them. `None` leaves an origin's databases as they are.
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Option::is_none")]
    pub indexed_db: Option<Vec<Value>>,
}

impl OriginState {
    /// True if the origin has no entries and no databases.
    pub fn is_empty(&self) -> bool {
        self.local_storage.is_empty() && self.indexed_db.as_ref().is_none_or(Vec::is_empty)
    }
}

/// An entry of localStorage or sessionStorage.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Item {
    pub name: String,
    pub value: String,
    /// The exact form of an entry that is not well-formed Unicode, as `page/storage` encodes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escaped: Option<Value>,
}

/// What it takes to open a tab again.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TabState {
    /// The page id, by which the tab is found again in an attached browser that outlived the connection.
    pub id: String,
    /// The tab's URL.
    pub url: String,
    /// True if the page was the response to a form, which must not be submitted twice.
    pub from_post: bool,
    /// The tab's title, as last read.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// True if the tab's page has had input, which a reload loses.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub had_input: bool,
    /// True if the tab was a popup that could reach its opener.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub had_opener: bool,
    /// The tab's sessionStorage, by origin.
    pub session_storage: BTreeMap<String, Vec<Item>>,
    /// The name of the tab's isolated context, unless the tab is in its session's main context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolated_context: Option<String>,
}

/// One web storage area.
pub(crate) type Area = BTreeMap<String, Item>;

pub(crate) fn items_of(area: &Area) -> Vec<Item> {
    area.values().cloned().collect()
}

pub(crate) fn area_of(items: Vec<Item>) -> Area {
    items.into_iter().map(|item| (item.name.clone(), item)).collect()
}

/// The origin of a URL or storage key, if it is one whose storage can be carried.
pub(crate) fn origin_of(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}
