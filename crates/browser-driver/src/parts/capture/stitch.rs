//! Joins the strips of a large screenshot into one image.

use std::io::{Cursor, Write};

use png::{ColorType, Transformations};

use super::ImageFormat;

pub(super) const JPEG_QUALITY: u8 = 90;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Whether the stitched image keeps its alpha channel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alpha {
    Dropped,
    /// Keeps transparency, which JPEG does not support.
    Kept,
}

/// Stacks PNGs of one width, the first on top. This takes seconds, so it belongs on the blocking pool.
pub(super) fn stitch(strips: &[Vec<u8>], format: ImageFormat, alpha: Alpha) -> Result<Vec<u8>> {
    let sizes = strips.iter().map(|strip| Ok(reader(strip)?.info().size())).collect::<Result<Vec<_>>>()?;
    let width = sizes.first().ok_or("it has no strips")?.0;
    let height = sizes.iter().map(|(_, height)| height).sum();
    if sizes.iter().any(|(other, _)| *other != width) {
        return Err("its strips differ in width".into());
    }
    let all_pixels = || {
        let mut pixels = Vec::new();
        strips.iter().try_for_each(|strip| write_pixels(strip, alpha, &mut pixels)).map(|()| pixels)
    };
    let mut image = Vec::new();
    match format {
        ImageFormat::Png => {
            let mut encoder = png::Encoder::new(&mut image, width, height);
            encoder.set_color(if alpha == Alpha::Kept { ColorType::Rgba } else { ColorType::Rgb });
            encoder.set_compression(png::Compression::Balanced);
            encoder.set_filter(png::Filter::Up);
            let mut writer = encoder.write_header()?;
            let mut rows = writer.stream_writer()?;
            strips.iter().try_for_each(|strip| write_pixels(strip, alpha, &mut rows))?;
            rows.finish()?;
            writer.finish()?;
        }
        ImageFormat::Jpeg => {
            let encoder = jpeg_encoder::Encoder::new(&mut image, JPEG_QUALITY);
            encoder.encode(&all_pixels()?, width.try_into()?, height.try_into()?, jpeg_encoder::ColorType::Rgb)?;
        }
        ImageFormat::Webp => {
            let encoder = image_webp::WebPEncoder::new(&mut image);
            let colors = if alpha == Alpha::Kept { image_webp::ColorType::Rgba8 } else { image_webp::ColorType::Rgb8 };
            encoder.encode(&all_pixels()?, width, height, colors)?;
        }
    }
    Ok(image)
}

fn reader(strip: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(strip));
    decoder.set_transformations(Transformations::normalize_to_color8());
    Ok(decoder.read_info()?)
}

/// The browser leaves the alpha channel out of a strip that is opaque, so strips of one image can differ in it.
fn write_pixels(strip: &[u8], alpha: Alpha, pixels: &mut impl Write) -> Result<()> {
    let mut reader = reader(strip)?;
    let (colors, _) = reader.output_color_type();
    while let Some(row) = reader.next_row()? {
        match (colors, alpha) {
            (ColorType::Rgb, Alpha::Dropped) | (ColorType::Rgba, Alpha::Kept) => pixels.write_all(row.data())?,
            (ColorType::Rgb, Alpha::Kept) => {
                let opaque =
                    row.data().as_chunks().0.iter().flat_map(|&[red, green, blue]| [red, green, blue, u8::MAX]);
                pixels.write_all(&Vec::from_iter(opaque))?;
            }
            (ColorType::Rgba, Alpha::Dropped) => {
                let opaque: Vec<u8> = row.data().chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
                pixels.write_all(&opaque)?;
            }
            (other, _) => return Err(format!("a strip has the colour type {other:?}").into()),
        }
    }
    Ok(())
}
