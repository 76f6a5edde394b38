//! The activity record as the dashboard's page gets it. `page/dashboard/timeline.js` has the same shapes.

use std::path::PathBuf;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::Dashboard;
use crate::{
    activity::{self, Entry, Query},
    fs::{check_size, off_thread},
};

const MAX_ENTRIES: usize = 2000;
const MAX_PICTURE_BYTES: u64 = 32 << 20;

pub(super) async fn describe(dashboard: &Dashboard, mut query: Query) -> Value {
    query.limit = Some(query.limit.unwrap_or(MAX_ENTRIES).min(MAX_ENTRIES));
    let found = dashboard.sessions.registry.activity.find(query).await;
    let lines = Vec::from_iter(found.entries.iter().rev().map(line_of));
    json!({ "type": "timeline", "lines": lines, "hasMore": found.has_more, "problems": found.problems })
}

fn line_of(entry: &Entry) -> Value {
    let Entry { id, at, slot, outcome, reason, picture, .. } = entry;
    json!({
        "id": id,
        "at": at,
        "slot": slot,
        "outcome": outcome,
        "sentence": entry.sentence(),
        "writes": entry.write_lines(),
        "reason": reason,
        "hasPicture": picture,
    })
}

/// Where the picture of an entry is, or with `row` that of a run's row.
fn file_of(dashboard: &Dashboard, id: &str, row: Option<usize>) -> Option<PathBuf> {
    match row {
        Some(row) => dashboard.run(id)?.lock().picture_of(row),
        None => activity::picture_file(&dashboard.sessions.registry.activity.home()?, id),
    }
}

pub(super) async fn picture(dashboard: &Dashboard, id: &str, row: Option<usize>) -> Response {
    let Some(file) = file_of(dashboard, id, row) else { return StatusCode::NOT_FOUND.into_response() };
    let kind = mime_guess::from_path(&file).first_or_octet_stream().to_string();
    match off_thread(move || check_size(&file, MAX_PICTURE_BYTES).map(|()| std::fs::read(file))).await {
        Ok(Ok(bytes)) => ([(header::CONTENT_TYPE, kind)], bytes).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
