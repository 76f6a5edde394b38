//! What followed a step when it was recorded, and has to follow it again.

use std::ops::Not;

use browser_driver::Request;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::url_pattern::recorded::{fits_address, path_of_pattern};

/// What followed a step. In `address`, `dialog` and `errors`, `*` stands for any text. In a page's words, any number
/// matches any other.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ExpectedOutcome {
    /// The requests that may have changed a site.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<ExpectedWrite>,
    /// Where the tab was then: a path, with the origin if the step left the one before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The page's new heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// Lines that appeared after the writes. They have to appear again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub says: Vec<String>,
    /// True if no new line appeared after the writes. A new line then stops the run.
    #[serde(skip_serializing_if = "Not::not")]
    pub silent: bool,
    /// True if what had been typed was gone from the fields after the writes.
    #[serde(skip_serializing_if = "Not::not")]
    pub clears: bool,
    /// The error messages that appeared. Any other stops the run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// True if the page came with an error status. Otherwise such a status stops the run.
    #[serde(skip_serializing_if = "Not::not")]
    pub fails: bool,
    /// The state that a click left its toggle in. A toggle that is already in this state is not clicked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// The fields whose values the page itself had changed by this step, and which are no longer checked. `*` is all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<String>,
    /// True if the step only closed a notice. It is skipped when its element is absent.
    #[serde(skip_serializing_if = "Not::not")]
    pub dismisses: bool,
    /// The message of the browser dialog that opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub file_chooser: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub download: bool,
    /// True if the tab closed.
    #[serde(skip_serializing_if = "Not::not")]
    pub closes: bool,
}

/// A write of the recording.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ExpectedWrite {
    /// The method and the path, with the origin if that is not the page's. `SOCKET` stands for messages on a socket.
    pub request: String,
    /// The GraphQL operation or the RPC method, where one path serves many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The status of its answer, of which only the class counts. Without it, any status under 400 will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Where a request of the page's JavaScript was redirected to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirects_to: Option<String>,
    /// How long after the input the page sent it, if that was after the step had ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_ms: Option<u64>,
    /// In a script, the line and the column of the call that sent it. It is expected each time that a row makes that call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// True if a route answered the write.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub mocked: bool,
    #[serde(default, skip_serializing_if = "Necessity::is_required")]
    pub necessity: Necessity,
}

/// What a write says about a row.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Necessity {
    /// A row is done only if it has sent the write, and got the same answer.
    #[default]
    Required,
    /// A row can be done without this write, but counts as written if it sends the write.
    Optional,
    /// The page sends it by itself, as it does a poll. It says nothing about a row.
    Background,
}

impl Necessity {
    pub fn is_required(&self) -> bool {
        *self == Self::Required
    }
}

impl ExpectedOutcome {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn required_writes(&self) -> impl Iterator<Item = &ExpectedWrite> {
        self.writes.iter().filter(|write| write.necessity.is_required())
    }

    pub fn has_required_writes(&self) -> bool {
        self.required_writes().next().is_some()
    }

    /// Leaves out the page's words that `is_unwanted` picks. In a message that has to stay, `*` replaces them.
    pub fn drop_words(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.heading.take_if(|heading| is_unwanted(heading));
        self.says.retain(|line| !is_unwanted(line));
        for message in self.errors.iter_mut().chain(&mut self.dialog).filter(|message| is_unwanted(message)) {
            let words = message.split(' ').map(|word| if is_unwanted(word) { "*" } else { word });
            *message = Some(Vec::from_iter(words).join(" ")).filter(|rest| !is_unwanted(rest)).unwrap_or("*".into());
        }
    }
}

/// The name that a JSON body gives its GraphQL operation or its JSON-RPC method.
pub(super) fn operation_of(request: &Request) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        operation_name: Option<String>,
        query: Option<String>,
        jsonrpc: Option<String>,
        method: Option<String>,
    }
    let body: Body = serde_json::from_slice(request.body.bytes()).ok()?;
    let kind = body.query.and_then(|query| {
        let is_mutation = query.trim_start().starts_with("mutation");
        query.contains('{').then(|| if is_mutation { "mutation" } else { "query" }.to_owned())
    });
    body.operation_name.or(kind).or(body.jsonrpc.and(body.method)).filter(|name| name.len() <= 200)
}

impl ExpectedWrite {
    pub fn method_and_pattern(&self) -> (&str, &str) {
        self.request.split_once(' ').unwrap_or((&self.request, "/"))
    }

    /// True if a request is this write. Hosts differ between rows and between environments, so the origin counts only
    /// where the path says nothing.
    pub fn is_like(&self, request: &Request) -> bool {
        let (method, pattern) = self.method_and_pattern();
        let path = path_of_pattern(pattern);
        let has_origin = || match Url::parse(pattern) {
            Ok(own) => Url::parse(&request.url).is_ok_and(|url| url.origin() == own.origin()),
            Err(_) => !request.is_cross_site,
        };
        let has_operation = || self.operation.is_none() || self.operation == operation_of(request);
        method == request.method
            && fits_address(path, &request.url)
            && (path.contains(char::is_alphabetic) || has_origin())
            && has_operation()
    }

    /// True if an answer with this status is of the recorded kind.
    pub fn accepts(&self, status: u16) -> bool {
        self.status.map_or(status < 400, |recorded| recorded / 100 == status / 100)
    }
}
