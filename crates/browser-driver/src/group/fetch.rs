//! Sends a request from the browser, so that it has the group's cookies, routes and fence.

use std::{collections::BTreeMap, time::Duration};

use serde::Serialize;
use serde_json::{Value, json};

use super::PageGroup;
use crate::{Error, MAX_RESULT_BYTES, Page, Result, scripts::Bundle, storage::origin_of};

/// An HTTP request with a body of text.
#[derive(Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct FetchRequest {
    pub url: String,
    pub method: String,
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
}

impl PageGroup {
    /// Gives `{ status, statusText, url, headers, body }`.
    ///
    /// The request comes from `page` if that is on its origin and may send it. Otherwise it comes from an empty page of
    /// its origin in a hidden tab, where neither CORS nor a content security policy stands in its way.
    pub async fn fetch(&self, page: &Page, request: &FetchRequest, limit: Duration) -> Result<Value> {
        let argument = json!({ "request": request, "timeout": limit.as_millis() as u64, "limit": MAX_RESULT_BYTES });
        let origin = origin_of(&request.url).ok_or_else(|| Error::Refused("The URL has no origin.".into()))?;
        if origin_of(&page.url()).as_ref() == Some(&origin) {
            let response = page.call(Bundle::Support, page.id(), "fetch", argument.clone()).await?;
            if !response.is_null() {
                return Ok(response);
            }
        }
        let hidden = self.hidden_tab().await?;
        hidden.0.storage.show_seed_page(&origin).await?;
        hidden.0.storage.set_seeding(false).await;
        hidden.0.call(Bundle::Support, hidden.0.id(), "fetch", argument).await
    }
}
