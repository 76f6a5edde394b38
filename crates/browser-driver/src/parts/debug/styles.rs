//! The rules behind an element's styles, and where they were written.

use std::{collections::HashMap, time::Duration};

use serde::Deserialize;
use serde_json::json;

use super::{Diagnostics, NamedElement};
use crate::{
    Error, Result, SourceLocation, Target,
    cdp::{self, CdpSession},
    parts::source_maps::{Mapped, WantedLocations},
    tab::document_gone,
};

const MAPPING_LIMIT: Duration = Duration::from_secs(10);

/// An element's styles, explained.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Styles {
    pub element: NamedElement,
    pub r#box: String,
    /// The reasons why the element cannot be seen or clicked.
    pub causes: Vec<Cause>,
    pub values: Vec<StyleValue>,
    /// The URL of each sheet whose source map could not be read, and the reason.
    #[serde(skip)]
    pub unread_maps: Vec<(String, String)>,
}

/// One reason why an element cannot be seen or clicked.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Cause {
    pub text: String,
    /// The other element that causes this, if any.
    pub by: Option<NamedElement>,
    pub rules: Vec<Rule>,
}

/// A property's computed value.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct StyleValue {
    pub property: String,
    pub value: String,
    pub is_animated: bool,
    /// The winning rule, or `None` for the initial value.
    pub rule: Option<Rule>,
    /// The rules that lost, strongest first.
    pub beats: Vec<Rule>,
}

/// Where a rule comes from.
#[derive(Clone, Copy, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum RuleOrigin {
    Browser,
    Attributes,
    Inline,
    Sheet,
}

/// A declaration in its rule.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Rule {
    /// The selector, with its layers and conditions.
    pub selector: String,
    /// The declaration.
    pub text: String,
    pub origin: RuleOrigin,
    /// The ancestor that the value is inherited from.
    pub from: Option<NamedElement>,
    /// The rule's position, or `None` in a sheet that a script made. The line is 0 if only the file is known.
    #[serde(skip)]
    pub place: Option<SourceLocation>,
    sheet: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
}

/// Disables the CSS and DOM domains when it is dropped, because they slow the page.
struct Inspection(CdpSession);

impl Drop for Inspection {
    fn drop(&mut self) {
        self.0.post(cdp::DisableCss {});
        self.0.post(cdp::DisableDom {});
    }
}

impl Diagnostics {
    /// Explains these properties of an element, or with none those that the page sets.
    pub async fn styles(&self, target: &Target, properties: &[String]) -> Result<Styles> {
        let (frame, selector) = self.tab.frame_of(Some(target)).await?;
        let element = self.tab.element(&frame, selector.unwrap_or_default()).await?;
        let element = element.ok_or_else(|| Error::NoMatch(target.locator.clone()))?;
        let session = &element.session;
        let _inspection = Inspection(session.clone());
        session.post(cdp::GetDocument { depth: 0 });
        session.send(cdp::EnableCss {}).await?;
        let object_id = element.object_id.clone();
        let node_id = session.send(cdp::RequestNode { object_id }).await.map_err(document_gone)?.node_id;
        let matches = session.send(cdp::GetMatchedStylesForNode { node_id }).await.map_err(document_gone)?;
        let question = json!({ "matches": matches, "properties": properties });
        let explained = self.call_bundle(&frame, "explainStyles", Some(&element), question).await;
        let sheets = std::mem::take(&mut self.reports.lock().sheets);
        let mut styles: Styles = explained?;

        let of_values = styles.values.iter_mut().flat_map(|value| value.rule.iter_mut().chain(&mut value.beats));
        let mut by_sheet = HashMap::<_, Vec<_>>::new();
        for rule in styles.causes.iter_mut().flat_map(|cause| &mut cause.rules).chain(of_values) {
            by_sheet.entry(rule.sheet.clone().filter(|_| rule.origin == RuleOrigin::Sheet)).or_default().push(rule);
        }
        for (header, rules) in by_sheet.into_iter().filter_map(|(id, rules)| Some((sheets.get(&id?)?, rules))) {
            styles.unread_maps.extend(self.place_rules(session, header, rules).await);
        }
        Ok(styles)
    }

    /// Sets the source positions of one sheet's rules. Returns the URL and the reason if its map cannot be read.
    async fn place_rules(
        &self,
        session: &CdpSession,
        header: &cdp::StyleSheetHeader,
        mut rules: Vec<&mut Rule>,
    ) -> Vec<(String, String)> {
        let url = Some(header.source_url.as_str()).filter(|url| !url.is_empty());
        let in_sheet = |rule: &Rule| {
            let url = url.map_or_else(|| self.tab.url(), str::to_owned);
            SourceLocation { url, line: rule.line.unwrap_or(0) + 1, column: rule.column.unwrap_or(0) + 1 }
        };
        // A sheet that scripts have changed is written out anew by the browser, so its lines are those of no file.
        let has_lines = !header.is_mutable || header.is_constructed;
        let is_file = url.is_some() && !header.is_constructed;
        let development_file = development_file(session, header).await;
        for rule in &mut rules {
            let SourceLocation { url, line, column } = in_sheet(rule);
            rule.place = match &development_file {
                Some(file) => {
                    Some(SourceLocation { url: file.clone(), line: line * u32::from(file.ends_with(".css")), column })
                }
                None if is_file && has_lines => {
                    Some(SourceLocation { url, line: line + header.start_line as u32, column })
                }
                None => is_file.then_some(SourceLocation { url, line: 0, column }),
            };
        }
        let Some(first) = rules.first().filter(|_| has_lines && !header.source_map_url.is_empty()) else {
            return Vec::new();
        };
        let sheet = Mapped {
            url: in_sheet(first).url,
            map_url: header.source_map_url.clone(),
            lines: (0, u32::MAX),
            column: 0,
            session: session.clone(),
            frame: header.frame_id.clone(),
        };
        let sought: WantedLocations = rules.iter().map(|rule| (in_sheet(rule), String::new())).collect();
        let sources = sheet.trace(sought, MAPPING_LIMIT).await;
        for rule in rules {
            rule.place = sources.places.get(&in_sheet(rule)).cloned().or(rule.place.take());
        }
        sources.unread
    }
}

/// The file that Vite's development server has put into a style element.
async fn development_file(session: &CdpSession, header: &cdp::StyleSheetHeader) -> Option<String> {
    let owner =
        session.send(cdp::DescribeNode { object_id: None, backend_node_id: Some(header.owner_node?) }).await.ok()?;
    let attribute = owner.node.attributes.chunks(2).find(|pair| pair[0] == "data-vite-dev-id")?;
    Some(attribute.get(1)?.split('?').next()?.to_owned())
}
