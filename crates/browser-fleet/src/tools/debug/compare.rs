//! `browser_compare`.

use std::{path::Path, sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use browser_driver::{FrozenPage, ImageFormat, NamedElement, Page, ScreenshotArea, ScreenshotOptions};
use forge_primitives::catalogue::Compare;

use super::{
    Group, counted,
    pixels::{Picture, Region, check_size},
};
use crate::{
    Error,
    answer::Line,
    error::Result,
    fs::{self, off_thread},
    tools::{Context, capture::MAX_INLINE_SIDE},
};

const MAX_BASELINE_BYTES: u64 = 128 << 20;
const MOST_REGIONS: usize = 100;
/// What differs between two pictures that are this far apart is in motion.
const SECOND_LOOK: Duration = Duration::from_millis(250);

pub(in crate::tools) async fn compare(cx: &mut Context<'_>, Compare { baseline, update }: Compare) -> Result<()> {
    if !baseline.to_lowercase().ends_with(".png") {
        return Err(Error::Argument("baseline: it is the name of a .png file".into()));
    }
    let path = cx.caller.off_thread(move |caller| caller.files.resolve(baseline)).await?;
    let shown = cx.caller.files.show(&path);
    let file = path.clone();
    let name = shown.clone();
    let old = if update == Some(true) { None } else { off_thread(move || read_baseline(&file, &name)).await? };

    let page = cx.page().await?;
    let looking = async { Ok(look(cx, &page, old.clone()).await) };
    let Look { picture, regions, elements, left_out } = cx.examine(&page, looking).await??;
    let wording = cx.wording(&page);
    let left_out = Group::of("Left out, since it keeps moving", left_out.iter().map(|it| wording.element(it)));
    let size = |picture: &Picture| format!("{}x{}", picture.width, picture.height);

    let Some(old) = old else {
        let head = format!("Wrote the baseline {shown} ({}). Nothing was compared.", size(&picture));
        off_thread(move || fs::replace(&path, &encoded(&picture)?)).await?;
        if cx.is_step() {
            // A flow shows no step's answer, and its run must not look as if a check had passed.
            cx.session.note(head.clone());
        }
        return cx.report("compare", &Vec::from_iter([Group::line(head)].into_iter().chain(left_out))).await;
    };
    if regions.is_empty() && size(&old) == size(&picture) {
        cx.result(Line::own("No differences."));
        cx.reply.results.extend(left_out.map(|group| Line::own(group.text(3))));
        return Ok(());
    }
    let resized = format!("The page is {}, and the baseline {}", size(&picture), size(&old));
    let mut groups = Vec::from_iter((size(&old) != size(&picture)).then(|| Group::line(resized)));
    let items = regions.iter().zip(&elements).map(|(Region { area, .. }, elements)| {
        let names: String = elements.iter().map(|it| format!(" {},", wording.element(it))).collect();
        let place = format!("{}x{} at {},{}:", area.right - area.left, area.bottom - area.top, area.left, area.top);
        (place + &names).trim_end_matches([',', ':']).to_owned()
    });
    groups.extend(Group::of(counted(regions.len(), "region"), items));
    groups.extend(left_out);
    let mut lines =
        vec![Line::own(format!("The page differs from {shown}. If it should, call again with update: true."))];
    lines.extend(cx.list("compare", &groups).await?);

    let (whole, inline) = off_thread(move || {
        let marked = picture.marked(&old, &regions);
        let inline = regions.first().map(|largest| encoded(&marked.window(largest.area, MAX_INLINE_SIDE as usize)));
        Ok((encoded(&marked)?, inline.transpose()?))
    })
    .await?;
    lines.push(cx.save("The differences in red", None, ("differences", "png"), whole).await?.1);
    cx.reply.images.extend(inline.map(|bytes| ("image/png".to_owned(), BASE64_STANDARD.encode(bytes))));
    Err(Error::Reported(Line::join(lines, &cx.caller.redactor)))
}

/// Reads the baseline picture, or returns `None` if the file does not exist.
fn read_baseline(path: &Path, shown: &str) -> Result<Option<Arc<Picture>>> {
    if !path.try_exists().map_err(Error::file("read", path))? {
        return Ok(None);
    }
    fs::check_size(path, MAX_BASELINE_BYTES)?;
    let picture = Picture::decode(&std::fs::read(path).map_err(Error::file("read", path))?).map_err(|cause| {
        let cause = cause.trim_end_matches('.');
        Error::Refused(format!(
            "{shown} cannot be read as a PNG: {cause}. Name another file, or replace it with update: true."
        ))
    });
    Ok(Some(Arc::new(picture?)))
}

fn encoded(picture: &Picture) -> Result<Vec<u8>> {
    picture.encode().map_err(|error| Error::Refused(format!("The picture could not be encoded: {error}")))
}

fn refusal(cause: String) -> Error {
    Error::Refused(format!("The page cannot be compared: {cause}."))
}

struct Look {
    picture: Picture,
    regions: Vec<Region>,
    /// The elements in each of the first changed regions.
    elements: Vec<Vec<NamedElement>>,
    left_out: Vec<NamedElement>,
}

async fn look(cx: &Context<'_>, page: &Page, baseline: Option<Arc<Picture>>) -> Result<Look> {
    // Measuring fails while a font is still loading. `hold_still` then gives the clearer error.
    if let Ok((width, height)) = page.capture.full_size(cx.timeouts().action()).await {
        check_size(width as usize, height as usize).map_err(refusal)?;
    }
    let mut stillness = page.debug.hold_still().await?;
    if !stillness.is_loaded {
        return Err(Error::refused(
            "A font or an image is still loading after 10 s, so nothing was compared or written.",
        ));
    }
    let picture = steady_picture(cx, page, &mut stillness).await?;
    let differences = move || Ok((baseline.map(|old| picture.differences(&old)).unwrap_or_default(), picture));
    let (regions, picture) = off_thread(differences).await?;
    let areas: Vec<_> = regions.iter().take(MOST_REGIONS).map(|region| region.area).collect();
    let elements = if areas.is_empty() { Vec::new() } else { stillness.elements_in(&areas).await? };
    let left_out = std::mem::take(&mut stillness.left_out);
    stillness.end().await;
    Ok(Look { picture, regions, elements, left_out })
}

/// The whole page, without the videos, canvases and images that are in motion.
async fn steady_picture(cx: &Context<'_>, page: &Page, stillness: &mut FrozenPage) -> Result<Picture> {
    let take = async || {
        let area = ScreenshotArea::FullPage;
        let format = ImageFormat::Png;
        let options = ScreenshotOptions { area, format, device_pixels: false, reduce_to: None };
        let bytes = page.capture.screenshot(options, cx.timeouts().action()).await?.bytes;
        off_thread(move || Picture::decode(&bytes).map_err(refusal)).await
    };
    let first = take().await?;
    tokio::time::sleep(SECOND_LOOK).await;
    let second = take().await?;
    let (motion, mut picture) = off_thread(move || Ok((second.differences(&first), second))).await?;
    for (element, area) in stillness.pictures_in(&Vec::from_iter(motion.iter().map(|region| region.area))).await? {
        picture.leave_out(area);
        stillness.left_out.push(element);
    }
    Ok(picture)
}
