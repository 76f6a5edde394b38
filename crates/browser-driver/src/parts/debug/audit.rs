//! Audits a tab across its frames, with axe-core and with our own checks of the layout.

use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Diagnostics, NamedElement};
use crate::{
    Error, Result, Target,
    cdp::{CallArgument, Fields},
    scripts::{Bundle, OWN_SOURCE},
    tab::{Handle, call_in, document_gone},
};

const FRAME_AUDIT_LIMIT: Duration = Duration::from_secs(20);
/// axe-core measures every element of a document, also those that it does not check, and the page waits meanwhile.
const MAX_AXE_ELEMENTS: usize = 100_000;

/// What an audit has found.
#[derive(Default)]
pub struct Audit {
    /// The findings, with those of our layout checks first.
    pub faults: Vec<AuditFinding>,
    /// The URLs of the frames that did not answer.
    pub skipped: Vec<String>,
    /// How many elements were checked. In a large document those are a sample.
    pub checked: usize,
    /// How many elements there are to check.
    pub total: usize,
    /// The number of elements of a document that is too large for axe-core, which then has not run.
    pub too_large: Option<usize>,
}

/// What our own checks have found in one frame.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LayoutCheck {
    faults: Vec<AuditFinding>,
    checked: usize,
    total: usize,
    in_document: usize,
}

/// One element that breaks one rule.
#[derive(Deserialize)]
pub struct AuditFinding {
    /// The rule's id.
    pub rule: String,
    /// `critical`, `serious`, `moderate` or `minor`.
    pub impact: String,
    /// What the rule is about.
    pub help: String,
    /// The element, unless it has since left the page.
    pub element: Option<NamedElement>,
    /// The details of this finding.
    pub detail: String,
    /// The element that `detail` ends with.
    pub other: Option<NamedElement>,
    /// The selectors of axe-core: one for each frame on the way, and the element's.
    #[serde(default)]
    path: Vec<Value>,
}

/// The partial result of axe-core for one frame.
struct Partial {
    /// The selectors that lead to the frame.
    path: Vec<Value>,
    frame: Option<String>,
    json: Value,
}

impl Diagnostics {
    /// Audits the page or an element. `axe` is the source of axe-core, without which only our own checks run.
    pub async fn audit(&self, root: Option<&Target>, axe: Option<&str>) -> Result<Audit> {
        let (top, selector) = self.tab.frame_of(root).await?;
        let mut frames = vec![top.clone()];
        for frame in self.shown_frames().await {
            if frame != top && self.lies_within(&frame, &top, selector).await {
                frames.push(frame);
            }
        }
        let scope = |frame: &str| json!({ "selector": selector.filter(|_| frame == top) });
        let mut audit = Audit::default();
        for frame in &frames {
            match self.call_bundle::<LayoutCheck>(frame, "layoutFaults", None, scope(frame)).await {
                Ok(LayoutCheck { faults, checked, total, in_document }) => {
                    audit.faults.extend(faults);
                    audit.checked += checked;
                    audit.total += total;
                    audit.too_large = audit.too_large.max(Some(in_document).filter(|it| *it > MAX_AXE_ELEMENTS));
                }
                Err(error) if *frame == top => return Err(error),
                Err(_) => audit.skipped.extend(self.address_of(frame)),
            }
        }
        let Some(axe) = axe.filter(|_| audit.too_large.is_none()) else { return Ok(audit) };
        let partials = self.axe_partials(axe, &top, scope(&top), Vec::new()).await?;
        let found = partials.iter().map(|partial| partial.json.clone()).collect();
        let mut faults: Vec<AuditFinding> = self.call_bundle(&top, "axeFinish", None, found).await?;
        for Partial { path, frame, json } in partials {
            let Some(frame) = frame else { continue };
            if json.is_null() {
                audit.skipped.extend(self.address_of(&frame).filter(|url| !audit.skipped.contains(url)));
                continue;
            }
            let is_here = |fault: &&mut AuditFinding| fault.path.split_last().is_some_and(|(_, way)| way == path);
            let own: Vec<_> = faults.iter_mut().filter(is_here).collect();
            let selectors = own.iter().filter_map(|fault| fault.path.last().cloned()).collect();
            let mentions: Vec<_> = self.call_bundle(&frame, "axeMentions", None, selectors).await.unwrap_or_default();
            own.into_iter().zip(mentions).for_each(|(fault, mention)| fault.element = mention);
        }
        audit.faults.extend(faults);
        Ok(audit)
    }

    fn address_of(&self, frame: &str) -> Option<String> {
        self.tab.frames.lock().get(frame).map(|frame| frame.url.clone())
    }

    /// Whether a frame lies in `top`, and there in the element that `selector` matches.
    async fn lies_within(&self, frame: &str, top: &str, selector: Option<&str>) -> bool {
        let mut frame = frame.to_owned();
        while let Ok(Some((parent, iframe))) = self.tab.owner(&frame).await {
            if parent == top {
                return self.call_bundle(top, "isWithin", Some(&iframe), json!(selector)).await.unwrap_or(false);
            }
            frame = parent;
        }
        false
    }

    /// The partial results of a frame and then of its child frames, in the order that axe-core expects.
    fn axe_partials<'a>(
        &'a self,
        axe: &'a str,
        frame: &'a str,
        scope: Value,
        path: Vec<Value>,
    ) -> BoxFuture<'a, Result<Vec<Partial>>> {
        Box::pin(async move {
            self.load_axe(axe, frame).await?;
            let mut own: Value = self.call_bundle(frame, "axePartial", None, scope).await?;
            let inner = own.list("frames").iter().map(async |inner| {
                let path = [&path[..], &[inner["frameSelector"].clone()]].concat();
                let child = self.axe_frame(frame, &inner["frameSelector"]).await.ok().flatten();
                if let Some(child) = &child {
                    let running =
                        self.axe_partials(axe, child, json!({ "context": inner["frameContext"] }), path.clone());
                    if let Ok(Ok(partials)) = tokio::time::timeout(FRAME_AUDIT_LIMIT, running).await {
                        return partials;
                    }
                }
                vec![Partial { path, frame: child, json: Value::Null }]
            });
            let inner = join_all(inner).await;
            let first = Partial { path, frame: Some(frame.to_owned()), json: own["partial"].take() };
            Ok([first].into_iter().chain(inner.into_iter().flatten()).collect())
        })
    }

    async fn load_axe(&self, axe: &str, frame: &str) -> Result<()> {
        let world = self.tab.world_with(Bundle::Debug, frame).await?;
        if self.tab.evaluate_isolated(frame, "typeof globalThis.axe?.runPartial").await? == "function" {
            return Ok(());
        }
        let timer = format!("{}.axeTimer", Bundle::Debug.global());
        let expression = format!("void (setTimeout => {{{axe}\n}})({timer})\n//# sourceURL={OWN_SOURCE}");
        world.session.send(world.evaluation(expression)).await.map_err(document_gone)?;
        if self.tab.evaluate_isolated(frame, "typeof globalThis.axe?.runPartial").await? != "function" {
            let advice = "Run `forge-mcp setup audit`, and call again.";
            return Err(Error::Refused(format!("The axe-core that was found is damaged, or older than 4.3. {advice}")));
        }
        call_in(&world, Bundle::Debug, "axePrepare", Vec::new(), true).await.map(drop)
    }

    async fn axe_frame(&self, parent: &str, selector: &Value) -> Result<Option<String>> {
        let world = self.tab.world_with(Bundle::Debug, parent).await?;
        let found =
            call_in(&world, Bundle::Debug, "axeFrame", vec![CallArgument::Value(selector.clone())], false).await?;
        let Some(iframe) = Handle::of(&world.session, found) else { return Ok(None) };
        Ok(iframe.describe().await?.frame_id)
    }
}
