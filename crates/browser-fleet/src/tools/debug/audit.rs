//! `browser_audit`.

use browser_driver::{Audit, AuditFinding};
use forge_primitives::catalogue;

use super::{Group, Wording, counted};
use crate::{error::Result, fs::read_text, node::find_package, tools::Context};

const IMPACTS: [&str; 4] = ["critical", "serious", "moderate", "minor"];
const WITHOUT_AXE: &str = "Only the layout was checked. For accessibility, such as names and contrast, run \
    `forge-mcp setup audit` to install axe-core, and call again.";

pub(in crate::tools) async fn audit(cx: &mut Context<'_>, catalogue::Audit { target }: catalogue::Audit) -> Result<()> {
    let page = cx.page().await?;
    let root = cx.optional_target(&page, target).await?;
    let axe = cx.caller.off_thread(|caller| {
        find_package(&caller.settings, "axe-core").ok().map(|it| read_text(&it.join("axe.min.js"))).transpose()
    });
    let axe = axe.await?;
    let Audit { faults, skipped, checked, total, too_large } =
        cx.examine(&page, page.debug.audit(root.as_ref(), axe.as_deref())).await?;

    let wording = cx.wording(&page);
    let mut groups = Vec::from_iter(faults.is_empty().then(|| {
        Group::line(format!("No faults found{}.", if checked < total { " in what was checked" } else { "" }))
    }));
    groups.extend((checked < total).then(|| {
        Group::line(format!(
            "This audit is partial. Of {total} elements it checked {checked}: the first of each kind, by their markup. \
            Give a target to check all of one part."
        ))
    }));
    groups.extend(too_large.map(|count| {
        Group::line(format!(
            "Only the layout was checked. A document of {count} elements is too large for axe-core, also with a target. \
            Open a page with less data for names and contrast."
        ))
    }));
    groups.extend(axe.is_none().then(|| Group::line(WITHOUT_AXE.into())));
    groups.extend(Group::of(
        "These frames did not answer, and were not checked",
        skipped.iter().map(|it| wording.short(it)),
    ));
    groups.extend(by_rule(&faults, &wording));
    cx.report("audit", &groups).await
}

fn by_rule(faults: &[AuditFinding], wording: &Wording) -> Vec<Group> {
    let mut rules: Vec<Vec<&AuditFinding>> = Vec::new();
    for fault in faults {
        match rules.iter_mut().find(|same| same[0].rule == fault.rule) {
            Some(same) => same.push(fault),
            None => rules.push(vec![fault]),
        }
    }
    rules.sort_by_key(|same| IMPACTS.iter().position(|impact| *impact == same[0].impact));
    let item = |AuditFinding { element, detail, other, .. }: &&AuditFinding| {
        let element = element.as_ref().map_or("an element that has left the page".into(), |it| wording.element(it));
        let other = other.as_ref().map(|it| format!(" {}", wording.element(it))).unwrap_or_default();
        if detail.is_empty() { element } else { format!("{element}: {}{other}", wording.short(detail)) }
    };
    let group = |same: &Vec<&AuditFinding>| {
        let AuditFinding { rule, impact, help, .. } = same[0];
        Group::of(format!("{rule} ({impact}, {}): {help}", counted(same.len(), "element")), same.iter().map(item))
    };
    rules.iter().filter_map(group).collect()
}
